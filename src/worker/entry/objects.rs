//! The Durable Object classes. Their names are in every deployment's migrations.

use std::rc::Rc;

use js_sys::Promise;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::future_to_promise;

use crate::browser::Class;
use crate::worker::{Deployment, DurableHost};

// Not `#[durable_object]`, which would take every response apart and build it again.
macro_rules! class {
    ($name:ident) => {
        #[wasm_bindgen]
        pub struct $name(Rc<DurableHost>);

        #[wasm_bindgen]
        impl $name {
            #[wasm_bindgen(constructor)]
            pub fn new(state: &JsValue, env: &JsValue) -> Self {
                let deployment = Deployment::of(env);
                Self(Rc::new(DurableHost::new(Class::$name, state, env, deployment.host(state), deployment.limits)))
            }

            pub fn fetch(&self, request: web_sys::Request) -> Promise {
                let host = self.0.clone();
                future_to_promise(async move { host.fetch(&request).await.map(JsValue::from) })
            }

            pub fn alarm(&self) -> Result<(), JsError> {
                self.0.alarm()
            }
        }
    };
}

class!(Lease);
class!(Team);
class!(Gate);
