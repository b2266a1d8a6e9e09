//! The two bindings that are called by method, not by `fetch`.

use async_trait::async_trait;
use js_sys::{JSON, Promise};
use serde_json::Value;
use wasm_bindgen::prelude::*;

use super::js::settled;
use crate::port::{Http, HttpError, Request, Response, Upgrade};
use crate::provider::{Model, ProviderError};

#[wasm_bindgen]
extern "C" {
    type Binding;
    #[wasm_bindgen(method, catch, js_name = quickAction)]
    fn quick_action(this: &Binding, action: &str, options: &JsValue) -> Result<Promise, JsValue>;
    #[wasm_bindgen(method, catch)]
    fn run(this: &Binding, model: &str, input: &JsValue) -> Result<Promise, JsValue>;
}

/// Makes the `BROWSER` binding's `quickAction` look like the REST routes, so that one client serves both.
pub struct BindingQuickActions(pub JsValue);

#[async_trait(?Send)]
impl Http for BindingQuickActions {
    async fn send(&self, request: Request) -> Result<Response, HttpError> {
        let mut options: Value = serde_json::from_slice(request.body()).or(Err(HttpError))?;
        options["cacheTTL"] = 0.into();
        let action = request.uri().path().trim_start_matches('/');
        let call = JSON::parse(&options.to_string())
            .and_then(|options| self.0.unchecked_ref::<Binding>().quick_action(action, &options));
        // What a method of a binding returns is only like a promise.
        let response = settled(call.map(|call| Promise::resolve(&JsValue::from(call)))).await;
        super::http::read(response.or(Err(HttpError))?).await
    }

    async fn upgrade(&self, _: Request) -> Result<Upgrade, HttpError> {
        Err(HttpError)
    }
}

pub struct WorkersAi {
    pub binding: JsValue,
    pub model: String,
}

#[async_trait(?Send)]
impl Model for WorkersAi {
    async fn complete(&self, request: Value) -> Result<Value, ProviderError> {
        let call = JSON::parse(&request.to_string())
            .and_then(|input| self.binding.unchecked_ref::<Binding>().run(&self.model, &input));
        let answer: JsValue = settled(call.map(|call| Promise::resolve(&JsValue::from(call))))
            .await
            .or(Err(ProviderError::Unreachable))?;
        let json = JSON::stringify(&answer).ok().and_then(|json| json.as_string()).unwrap_or_default();
        let mut answer: Value = serde_json::from_str(&json).or(Err(ProviderError::Malformed))?;
        answer.get_mut("response").map(Value::take).ok_or(ProviderError::Malformed)
    }
}
