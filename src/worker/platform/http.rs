use std::mem::DropGuard;

use async_trait::async_trait;
use wasm_bindgen::prelude::*;
use web_sys::{AbortController, RequestInit, RequestRedirect};

use super::js::{Fetcher, property, settled};
use super::{body, socket};
use crate::operation::Body;
use crate::port::{Http, HttpError, MAX_RESPONSE_BYTES, Millis, Oversized, Request, Response, Upgrade};

pub struct WorkerHttp(Fetcher);

impl WorkerHttp {
    pub fn internet() -> Self {
        Self::binding(js_sys::global().into())
    }

    /// Takes anything with a `fetch` method.
    pub fn binding(binding: JsValue) -> Self {
        Self(binding.unchecked_into())
    }

    /// Aborts the request if `finish` is not reached, or does not end.
    async fn exchange<T>(
        &self,
        request: Request,
        finish: impl AsyncFnOnce(web_sys::Response) -> Result<T, HttpError>,
    ) -> Result<T, HttpError> {
        let unreachable = |_| HttpError;
        let (head, bytes) = request.into_parts();
        let controller = DropGuard::new(AbortController::new().map_err(unreachable)?, |controller| controller.abort());
        let init = RequestInit::new();
        init.set_method(head.method.as_str());
        init.set_headers(&body::headers(body::header_pairs(&head.headers)).map_err(unreachable)?.into());
        init.set_redirect(RequestRedirect::Manual);
        init.set_signal(Some(&controller.signal()));
        if !bytes.is_empty() {
            init.set_body(&body::to_js(Body::Whole(bytes)));
        }
        let response = settled(self.0.fetch(&head.uri.to_string(), &init)).await.map_err(unreachable)?;
        let finished = finish(response).await?;
        DropGuard::dismiss(controller);
        Ok(finished)
    }
}

pub(super) async fn read(response: web_sys::Response) -> Result<Response, HttpError> {
    // No team is known here, so all answers together have one team's share.
    let (whose, now) = ("answers".parse().or(Err(HttpError))?, js_sys::Date::now() as Millis);
    let mut answer = Response::default();
    match super::budget().collect(&whose, body::from_stream(response.body()), MAX_RESPONSE_BYTES, now).await {
        Ok(bytes) => *answer.body_mut() = bytes,
        Err(failure) if failure.retryable() => return Err(HttpError),
        Err(_) => _ = answer.extensions_mut().insert(Oversized),
    }
    *answer.status_mut() = response.status().try_into().or(Err(HttpError))?;
    *answer.headers_mut() = body::header_map(&response.headers());
    Ok(answer)
}

#[async_trait(?Send)]
impl Http for WorkerHttp {
    async fn send(&self, request: Request) -> Result<Response, HttpError> {
        self.exchange(request, read).await
    }

    async fn upgrade(&self, mut request: Request) -> Result<Upgrade, HttpError> {
        request.headers_mut().insert(http::header::UPGRADE, http::HeaderValue::from_static("websocket"));
        let finish = async |response: web_sys::Response| match property(&response, "webSocket") {
            Some(socket) => socket::accept(socket).map(Upgrade::Accepted).or(Err(HttpError)),
            None => read(response).await.map(Upgrade::Refused),
        };
        self.exchange(request, finish).await
    }
}
