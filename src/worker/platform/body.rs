//! Bodies, between Rust and the runtime.

use futures::{AsyncReadExt, StreamExt, TryStreamExt, stream};
use js_sys::Uint8Array;
use wasm_bindgen::prelude::*;
use wasm_streams::ReadableStream;
use web_sys::{Headers, Response, ResponseInit};

use crate::operation::{Body, Failure, Recovery};

/// The buffer grows with what the reads bring.
const FIRST_CHUNK_BYTES: usize = 16 << 10;
const MAX_CHUNK_BYTES: usize = 256 << 10;

pub fn cut_off() -> Failure {
    Failure::upstream("body", None, Recovery::Retry, "The body was cut off on its way. Try again.")
}

pub fn from_stream(stream: Option<web_sys::ReadableStream>) -> Body {
    let Some(stream) = stream else { return Body::Whole(Vec::new()) };
    // A reader that brings no buffer of its own is given 4 KB at a time.
    let reader = ReadableStream::from_raw(stream.unchecked_into()).try_into_async_read().or(Err(cut_off()));
    let chunks = stream::try_unfold((reader, FIRST_CHUNK_BYTES), async |(reader, room)| {
        let (mut reader, mut chunk) = (reader?, vec![0; room]);
        let length = reader.read(&mut chunk).await.or(Err(cut_off()))?;
        chunk.truncate(length);
        Ok((length > 0).then_some((chunk, (Ok(reader), room.max(2 * length).min(MAX_CHUNK_BYTES)))))
    });
    Body::Stream(chunks.boxed_local())
}

pub fn to_js(body: Body) -> JsValue {
    match body {
        Body::Whole(bytes) => Uint8Array::from(&bytes[..]).into(),
        Body::Stream(chunks) => {
            let chunks = chunks.map_ok(|chunk| Uint8Array::from(&chunk[..]).into());
            ReadableStream::from_stream(chunks.map_err(|failure| JsError::new(&failure.message).into()))
                .into_raw()
                .into()
        }
    }
}

/// As a string, it would be decoded on its way out of Rust and then encoded again.
pub fn of_text(text: String) -> JsValue {
    to_js(Body::Whole(text.into_bytes()))
}

pub fn headers<'a>(pairs: impl IntoIterator<Item = (&'a str, &'a str)>) -> Result<Headers, JsValue> {
    let headers = Headers::new()?;
    pairs.into_iter().try_for_each(|(name, value)| headers.append(name, value)).and(Ok(headers))
}

pub fn response(status: u16, headers: &Headers, body: &JsValue) -> Result<Response, JsValue> {
    let init = ResponseInit::new();
    init.set_status(status);
    init.set_headers(headers);
    // The constructor takes any body, whatever this binding of it says.
    Response::new_with_opt_buffer_source_and_init(Some(body.unchecked_ref()), &init)
}

/// Leaves out a header that is not valid in Rust.
pub fn header_map(headers: &Headers) -> http::HeaderMap {
    let entries = js_sys::try_iter(headers).ok().flatten().into_iter().flatten().flatten();
    let pair = |entry: JsValue| {
        let entry: js_sys::Array = entry.unchecked_into();
        Some((entry.get(0).as_string()?.parse::<http::HeaderName>().ok()?, entry.get(1).as_string()?.parse().ok()?))
    };
    entries.filter_map(pair).collect()
}

pub fn header_pairs(headers: &http::HeaderMap) -> impl Iterator<Item = (&str, &str)> {
    headers.iter().filter_map(|(name, value)| Some((name.as_str(), value.to_str().ok()?)))
}
