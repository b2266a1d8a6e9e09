//! The runtime's own objects. An exception through an import without `catch` would destroy the isolate.

use futures::channel::oneshot;
use js_sys::{Function, Object, Promise, Reflect};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;

#[wasm_bindgen]
extern "C" {
    /// The global scope, a service binding or an object's stub.
    #[derive(Clone)]
    pub type Fetcher;
    #[wasm_bindgen(method, catch)]
    pub fn fetch(this: &Fetcher, url: &str, init: &web_sys::RequestInit) -> Result<Promise, JsValue>;

    /// A request's context, or an object's state.
    #[derive(Clone)]
    pub type Lifetime;
    #[wasm_bindgen(method, catch, js_name = waitUntil)]
    pub fn wait_until(this: &Lifetime, promise: &Promise) -> Result<(), JsValue>;

    #[derive(Clone)]
    pub type Target;
    #[wasm_bindgen(method, catch, js_name = addEventListener)]
    fn add_event_listener(this: &Target, event: &str, listener: &Function) -> Result<(), JsValue>;
    #[wasm_bindgen(method, catch, js_name = removeEventListener)]
    fn remove_event_listener(this: &Target, event: &str, listener: &Function) -> Result<(), JsValue>;

    #[wasm_bindgen(js_name = String)]
    pub fn to_text(value: &JsValue) -> String;
}

/// A property, if it is set.
pub fn property(object: &JsValue, name: &str) -> Option<JsValue> {
    Reflect::get(object, &name.into()).ok().filter(|value| !value.is_null_or_undefined())
}

pub fn object(fields: &[(&str, JsValue)]) -> Object {
    let object = Object::new();
    for (name, value) in fields {
        // Setting a property of a plain object cannot fail.
        let _ = Reflect::set(&object, &(*name).into(), value);
    }
    object
}

pub async fn settled<T: JsCast>(promise: Result<Promise, JsValue>) -> Result<T, JsValue> {
    JsFuture::from(promise?).await.map(JsCast::unchecked_into)
}

/// Listens until it is dropped.
pub struct Listener {
    target: Target,
    event: &'static str,
    closure: Closure<dyn FnMut(JsValue)>,
}

impl Listener {
    pub fn new(target: &JsValue, event: &'static str, handle: impl FnMut(JsValue) + 'static) -> Result<Self, JsValue> {
        let listener = Self { target: target.clone().unchecked_into(), event, closure: Closure::new(handle) };
        listener.target.add_event_listener(event, listener.closure.as_ref().unchecked_ref()).and(Ok(listener))
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        let _ = self.target.remove_event_listener(self.event, self.closure.as_ref().unchecked_ref());
    }
}

/// Ends when the signal fires.
#[cfg_attr(not(feature = "entry"), expect(dead_code, reason = "only the entry point has a caller to lose"))]
pub async fn aborted(signal: web_sys::AbortSignal) {
    let (sender, fired) = oneshot::channel::<()>();
    let mut sender = Some(sender);
    if !signal.aborted() {
        let _listener = Listener::new(&signal, "abort", move |_| drop(sender.take()));
        let _ = fired.await;
    }
}
