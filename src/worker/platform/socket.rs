use std::mem::DropGuard;

use futures::StreamExt;
use futures::channel::mpsc;
use js_sys::JsString;
use wasm_bindgen::prelude::*;

use super::js::{Listener, object, property};
use crate::port::{Frame, MAX_FRAME_BYTES, Socket};

const END_UNITS: u32 = 64 << 10;
/// wasm-bindgen copies a string in one character at a time, which is the quicker way only for a short one.
const LONG_UNITS: u32 = 4 << 10;

#[wasm_bindgen]
extern "C" {
    #[derive(Clone)]
    type WebSocket;
    #[wasm_bindgen(method, catch)]
    fn accept(this: &WebSocket) -> Result<(), JsValue>;
    #[wasm_bindgen(method, catch)]
    fn send(this: &WebSocket, text: &str) -> Result<(), JsValue>;
    #[wasm_bindgen(method, catch)]
    fn close(this: &WebSocket, code: u16) -> Result<(), JsValue>;

    type WebSocketPair;
    #[wasm_bindgen(constructor, catch)]
    fn new() -> Result<WebSocketPair, JsValue>;

    type TextEncoder;
    #[wasm_bindgen(constructor, catch)]
    fn new() -> Result<TextEncoder, JsValue>;
    #[wasm_bindgen(method, catch, js_name = encodeInto)]
    fn encode_into(this: &TextEncoder, text: &JsString, bytes: &mut [u8]) -> Result<Encoded, JsValue>;

    type Encoded;
    #[wasm_bindgen(method, getter)]
    fn read(this: &Encoded) -> u32;

    type Message;
    #[wasm_bindgen(method, getter)]
    fn data(this: &Message) -> JsValue;
}

/// Our end of a new socket, and the response that gives the caller theirs.
pub fn answer_upgrade() -> Result<(Socket, web_sys::Response), JsValue> {
    let pair = WebSocketPair::new()?;
    let end = |index| property(&pair, index).unwrap_or_default();
    let init = object(&[("status", 101.into()), ("webSocket", end("0"))]);
    Ok((accept(end("1"))?, web_sys::Response::new_with_opt_str_and_init(None, init.unchecked_ref())?))
}

pub fn accept(socket: JsValue) -> Result<Socket, JsValue> {
    let socket: WebSocket = socket.unchecked_into();
    // The reader runs after each message and before the next, so nothing piles up here.
    let (sender, frames) = mpsc::unbounded();
    let on_end = |event| {
        let sender = sender.clone();
        Listener::new(&socket, event, move |_| sender.close_channel())
    };
    let ends = [on_end("close")?, on_end("error")?];
    let messages = Listener::new(&socket, "message", move |message| {
        if let Some(text) = message.unchecked_into::<Message>().data().dyn_ref() {
            let _ = sender.unbounded_send(frame(text));
        }
    })?;
    socket.accept()?;
    let open = DropGuard::new((socket.clone(), ends, messages), |(socket, ..)| _ = socket.close(1000));
    let frames = frames.inspect(move |_| {
        let _held = &open;
    });
    Ok(Socket { send: Box::new(move |text| _ = socket.send(text)), frames: frames.boxed_local() })
}

/// The length is checked before the text is copied in.
fn frame(text: &JsString) -> Frame {
    if text.length() as usize > MAX_FRAME_BYTES {
        let ends = [text.slice(0, END_UNITS), text.slice(text.length() - END_UNITS, text.length())];
        Frame::TooLarge(ends.map(String::from).concat())
    } else {
        Frame::Text(long_ascii(text).unwrap_or_else(|| text.into()))
    }
}

/// Chromium escapes all else, so its messages fit in a byte for each character.
fn long_ascii(text: &JsString) -> Option<String> {
    let length = Some(text.length()).filter(|length| *length > LONG_UNITS)?;
    let mut bytes = vec![0; length as usize];
    let is_whole = TextEncoder::new().ok()?.encode_into(text, &mut bytes).ok()?.read() == length;
    String::from_utf8(bytes).ok().filter(|_| is_whole)
}
