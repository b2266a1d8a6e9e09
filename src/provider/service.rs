use std::rc::Rc;

use http::Method;
use http::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE, RETRY_AFTER};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::ProviderError;
use crate::port::{Http, Oversized, Request, Response, Socket, Upgrade};

/// A JSON API under one base URL.
#[derive(Clone)]
pub struct Service {
    http: Rc<dyn Http>,
    base: String,
    token: Option<String>,
}

impl Service {
    pub fn new(http: Rc<dyn Http>, base: &str, token: Option<String>) -> Self {
        Self { http, base: base.trim_end_matches('/').into(), token }
    }

    /// Gives any answer, whatever its status.
    pub async fn send(&self, method: Method, path: &str, body: Option<&Value>) -> Result<Response, ProviderError> {
        Ok(self.http.send(self.request(method, path, body)?).await?)
    }

    /// Gives only a successful answer.
    pub async fn call(&self, method: Method, path: &str, body: Option<&Value>) -> Result<Response, ProviderError> {
        successful(self.send(method, path, body).await?)
    }

    pub async fn json<T: DeserializeOwned>(
        &self,
        method: Method,
        path: &str,
        body: Option<&Value>,
    ) -> Result<T, ProviderError> {
        parse(&self.call(method, path, body).await?)
    }

    pub async fn socket(&self, path: &str) -> Result<Socket, ProviderError> {
        match self.http.upgrade(self.request(Method::GET, path, None)?).await? {
            Upgrade::Accepted(socket) => Ok(socket),
            Upgrade::Refused(response) => successful(response).and(Err(ProviderError::Malformed)),
        }
    }

    fn request(&self, method: Method, path: &str, body: Option<&Value>) -> Result<Request, ProviderError> {
        let uri = format!("{}{path}", self.base);
        let mut request = http::Request::builder().method(method).uri(uri).header(ACCEPT, "application/json");
        if let Some(token) = &self.token {
            request = request.header(AUTHORIZATION, format!("Bearer {token}"));
        }
        if body.is_some() {
            request = request.header(CONTENT_TYPE, "application/json");
        }
        request.body(body.map_or_default(|body| body.to_string().into())).or(Err(ProviderError::Unreachable))
    }
}

pub(super) fn successful(response: Response) -> Result<Response, ProviderError> {
    match response.status().as_u16() {
        200..300 if response.extensions().get::<Oversized>().is_some() => Err(ProviderError::TooLarge),
        200..300 => Ok(response),
        429 => Err(ProviderError::Throttled { retry_after: number(&response, RETRY_AFTER.as_str(), 1_000.0) }),
        status => Err(ProviderError::Refused(status)),
    }
}

pub(super) fn parse<T: DeserializeOwned>(response: &Response) -> Result<T, ProviderError> {
    serde_json::from_slice(response.body()).or(Err(ProviderError::Malformed))
}

/// A header's number times `scale`, rounded up. It is capped, so that adding it to a time cannot overflow.
pub(super) fn number(response: &Response, header: &str, scale: f64) -> Option<u64> {
    let value: f64 = response.headers().get(header)?.to_str().ok()?.trim().parse().ok()?;
    (value >= 0.0).then(|| u64::from((value * scale).ceil() as u32))
}
