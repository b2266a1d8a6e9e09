//! A parcel as an HTTP message between a Worker and an object: JSON as the body, or a file with the JSON in a header.

use js_sys::{Promise, Uint8Array};
use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde::{Deserialize, Serialize};
use wasm_bindgen::prelude::*;
use web_sys::Headers;

use super::body;
use super::js::settled;
use crate::browser::Parcel;
use crate::operation::{Body, File, Shelved};

const HEADER: &str = "oyster-file";

#[wasm_bindgen]
extern "C" {
    /// A request or a response.
    pub type Message;
    #[wasm_bindgen(method, getter)]
    fn headers(this: &Message) -> Headers;
    #[wasm_bindgen(method, getter)]
    fn body(this: &Message) -> Option<web_sys::ReadableStream>;
    #[wasm_bindgen(method, catch)]
    fn bytes(this: &Message) -> Result<Promise, JsValue>;
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Label {
    json: String,
    name: String,
    content_type: String,
    whole: bool,
    shelved: Option<Shelved>,
}

pub fn pack(Parcel { json, file, .. }: Parcel) -> Result<(Headers, JsValue), JsValue> {
    let Some(File { name, content_type, body, shelved }) = file else {
        return Ok((Headers::new()?, body::of_text(json)));
    };
    let label = serde_json::json!(Label { json, name, content_type, whole: matches!(body, Body::Whole(_)), shelved })
        .to_string();
    Ok((body::headers([(HEADER, &*utf8_percent_encode(&label, NON_ALPHANUMERIC).to_string())])?, body::to_js(body)))
}

pub async fn unpack(message: &Message) -> Result<Parcel, JsValue> {
    let bytes = async || settled::<Uint8Array>(message.bytes()).await.map(|bytes| bytes.to_vec());
    let Some(label) = message.headers().get(HEADER)? else {
        return Ok(Parcel::new(String::from_utf8(bytes().await?).map_err(JsError::from)?));
    };
    let label: Vec<u8> = percent_decode_str(&label).collect();
    let Label { json, name, content_type, whole, shelved } = serde_json::from_slice(&label).map_err(JsError::from)?;
    let body = if whole { Body::Whole(bytes().await?) } else { body::from_stream(message.body()) };
    Ok(Parcel { file: Some(File { name, content_type, body, shelved }), ..Parcel::new(json) })
}
