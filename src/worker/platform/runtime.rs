use std::mem::DropGuard;

use futures::FutureExt;
use futures::channel::oneshot;
use futures::future::LocalBoxFuture;
use js_sys::{Date, Function};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::future_to_promise;

use super::js::Lifetime;
use crate::port::{Millis, Runtime};

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(catch, js_name = setTimeout)]
    fn set_timeout(callback: &Function, delay: f64) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(catch, js_name = clearTimeout)]
    fn clear_timeout(timer: &JsValue) -> Result<(), JsValue>;
}

/// Belongs to one request or one object, since the platform lets neither do I/O for another.
pub struct WorkerRuntime(Lifetime);

impl WorkerRuntime {
    /// Takes a request's context or an object's state.
    pub fn new(lifetime: &JsValue) -> Self {
        Self(lifetime.clone().unchecked_into())
    }
}

impl Runtime for WorkerRuntime {
    fn now(&self) -> Millis {
        Date::now() as Millis
    }

    // Not `worker::Delay`, which wakes only the first task to poll it.
    fn sleep(&self, duration: Millis) -> LocalBoxFuture<'static, ()> {
        Box::pin(async move {
            let (sender, rung) = oneshot::channel::<()>();
            let ring = Closure::once(move || drop(sender));
            let Ok(timer) = set_timeout(ring.as_ref().unchecked_ref(), duration as f64) else {
                // The request or object is over, and a sleep that ended at once would make a retry loop spin.
                return std::future::pending().await;
            };
            let _cancel = DropGuard::new((), |()| _ = clear_timeout(&timer));
            let _ = rung.await;
        })
    }

    fn spawn(&self, task: LocalBoxFuture<'static, ()>) {
        let _ = self.0.wait_until(&future_to_promise(task.map(|()| Ok(JsValue::UNDEFINED))));
    }

    #[expect(clippy::expect_used, reason = "an id that could be guessed is worse than a failed call")]
    fn random(&self) -> [u8; 16] {
        let mut bytes = [0; 16];
        getrandom::fill(&mut bytes).expect("Workers always have crypto.getRandomValues");
        bytes
    }
}
