//! A parcel as an HTTP message between a Worker and an object: JSON as the body, or a file with the JSON in a header.

use js_sys::{ArrayBuffer, Promise, Uint8Array};
use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde::{Deserialize, Serialize};
use wasm_bindgen::prelude::*;
use web_sys::Headers;

use super::body;
use super::js::settled;
use crate::browser::Parcel;
use crate::operation::{Body, File};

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
    fn text(this: &Message) -> Result<Promise, JsValue>;
    #[wasm_bindgen(method, catch, js_name = arrayBuffer)]
    fn array_buffer(this: &Message) -> Result<Promise, JsValue>;
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Label {
    json: String,
    name: String,
    content_type: String,
    whole: bool,
}

pub fn pack(Parcel { json, file, .. }: Parcel) -> Result<(Headers, JsValue), JsValue> {
    let Some(File { name, content_type, body }) = file else { return Ok((Headers::new()?, json.into())) };
    let label =
        serde_json::json!(Label { json, name, content_type, whole: matches!(body, Body::Whole(_)) }).to_string();
    Ok((body::headers([(HEADER, &*utf8_percent_encode(&label, NON_ALPHANUMERIC).to_string())])?, body::to_js(body)))
}

pub async fn unpack(message: &Message) -> Result<Parcel, JsValue> {
    let Some(label) = message.headers().get(HEADER)? else {
        return Ok(Parcel::new(settled::<JsValue>(message.text()).await?.as_string().unwrap_or_default()));
    };
    let label: Vec<u8> = percent_decode_str(&label).collect();
    let Label { json, name, content_type, whole } = serde_json::from_slice(&label).map_err(JsError::from)?;
    let body = if whole {
        Body::Whole(Uint8Array::new(&settled::<ArrayBuffer>(message.array_buffer()).await?.into()).to_vec())
    } else {
        body::from_stream(message.body())
    };
    Ok(Parcel { file: Some(File { name, content_type, body }), ..Parcel::new(json) })
}
