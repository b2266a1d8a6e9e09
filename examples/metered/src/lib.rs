//! A Worker that lends browsers through the oyster-browser crate, and keeps its own bills.
//!
//! - `POST /{team}` runs one operation, such as `{"kind": "open", "url": "https://example.com/"}`.
//! - `GET /{team}` lists the team's bills.
#![cfg(target_arch = "wasm32")]

mod meter;
mod objects;

use oyster_browser::operation::{Failure, LeaseOwner, Operation, Output, parse_fields, parse_json};
use oyster_browser::worker::Deployment;
use serde_json::json;
use wasm_bindgen::prelude::*;
use worker::{Env, Method, Request, Response, web_sys};

use crate::meter::Bills;

const MAX_FILE_BYTES: usize = 10 << 20;

#[wasm_bindgen]
pub async fn fetch(request: web_sys::Request, env: Env, context: JsValue) -> Result<web_sys::Response, JsValue> {
    Ok(answer(request.into(), &env, &context).await?.into())
}

async fn answer(mut request: Request, env: &Env, context: &JsValue) -> worker::Result<Response> {
    // A real Worker takes the team from its own sign-in.
    let team = request.path().trim_matches('/').to_owned();
    if request.method() != Method::Post {
        return Response::from_json(&Bills::of(env)?.list(&team).await?);
    }
    match call(&team, &request.bytes().await?, env, context).await {
        Ok(body) => Response::from_bytes(body),
        Err(failure) => Ok(Response::from_json(&json!({ "error": failure }))?.with_status(failure.http_status())),
    }
}

async fn call(team: &str, body: &[u8], env: &Env, context: &JsValue) -> Result<Vec<u8>, Failure> {
    let owner = [("teamId", team), ("agentId", "agent"), ("sessionId", "session")];
    let owner: LeaseOwner =
        parse_fields("owner", owner.into_iter().map(|(key, id)| (key.into(), id.into())).collect())?;
    let deployment = Deployment::of(env);
    let browser = deployment.browser(deployment.host(context));
    match browser.call(&owner, Operation::parse(parse_json(body)?)?).await? {
        Output::File { file, .. } => file.body.collect(MAX_FILE_BYTES).await,
        output => Ok(json!(output.fields()).to_string().into()),
    }
}
