//! The three Durable Object classes. It is they that call the meter.

use std::rc::Rc;

use oyster_browser::BrowserHost;
use oyster_browser::browser::Class;
use oyster_browser::worker::{Deployment, DurableHost};
use wasm_bindgen::prelude::*;
use worker::{Env, web_sys};

use crate::meter::Bills;

macro_rules! class {
    ($name:ident) => {
        #[wasm_bindgen]
        pub struct $name(DurableHost);

        #[wasm_bindgen]
        impl $name {
            #[wasm_bindgen(constructor)]
            pub fn new(state: &JsValue, env: &Env) -> Result<Self, JsValue> {
                let deployment = Deployment::of(env);
                let host = BrowserHost { meter: Some(Rc::new(Bills::of(env)?)), ..deployment.host(state) };
                Ok(Self(DurableHost::new(Class::$name, state, env, host, deployment.limits)))
            }

            pub async fn fetch(&self, request: web_sys::Request) -> Result<web_sys::Response, JsValue> {
                self.0.fetch(&request).await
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
