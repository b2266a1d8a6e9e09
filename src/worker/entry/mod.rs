//! What the Worker's module exports.

mod answer;
mod caller;
mod console;
mod exchange;
mod links;
mod objects;
mod openapi;
mod route;
mod routes;
mod token;

use js_sys::Promise;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::future_to_promise;
use web_sys::Request;

use self::answer::Answer;
use self::exchange::{Exchange, Trust};
use super::platform::js::{Lifetime, aborted};
use crate::port::unless;

/// The public door, where a token says who is calling.
#[wasm_bindgen]
pub fn fetch(request: Request, env: JsValue, context: JsValue) -> Promise {
    serve(request, env, context, Trust::Token)
}

/// The named entrypoint's door, where a header does. No request from outside can reach it.
#[wasm_bindgen]
pub fn door(request: Request, env: JsValue, context: JsValue) -> Promise {
    serve(request, env, context, Trust::Header)
}

fn serve(request: Request, env: JsValue, context: JsValue, trust: Trust) -> Promise {
    let lifetime: Lifetime = context.clone().unchecked_into();
    let response = future_to_promise(async move {
        let abort = aborted(request.signal());
        let exchange = Exchange::new(request, &env, &context, trust)?;
        let answer = unless(abort, routes::answer(&exchange)).await.unwrap_or(Answer::Abandoned);
        if let Answer::Failed(_) | Answer::NoRoute(_) = answer {
            exchange.discard_unread_body().await;
        }
        answer.into_response().map(JsValue::from)
    });
    // Otherwise a caller's going away would stop this code before it could pass the abort on.
    let _ = lifetime.wait_until(&response);
    response
}
