//! Browser Run's session API, which its REST service, its binding and the box all speak.

use async_trait::async_trait;
use http::Method;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use serde_json::json;

use super::{BrowserSessions, ProviderError, Service};
use crate::egress::HostRules;
use crate::operation::{Failure, Name, ProviderState};
use crate::page::{Guard, Link};
use crate::port::Millis;

const SEGMENT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_');

pub struct SessionApi {
    service: Service,
    guard: Guard,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Created {
    session_id: Name,
}

#[derive(Deserialize)]
struct Closing {
    status: ProviderState,
}

impl SessionApi {
    /// The base ends in `/browser-rendering` over REST, and in `/v1` on the binding.
    pub fn browser_run(service: Service) -> Self {
        Self { service, guard: Guard::Intercept }
    }

    pub fn on_box(service: Service) -> Self {
        Self { service, guard: Guard::Wire }
    }

    async fn is_forgotten(&self, session_id: &str) -> bool {
        let session = self.service.json::<serde_json::Value>(Method::GET, &path("session", session_id), None).await;
        session.map_or_else(is_gone, |session| session.is_null())
    }
}

fn path(resource: &str, session_id: &str) -> String {
    format!("/devtools/{resource}/{}", utf8_percent_encode(session_id, SEGMENT))
}

fn is_gone(error: ProviderError) -> bool {
    matches!(error, ProviderError::Refused(404 | 410))
}

#[async_trait(?Send)]
impl BrowserSessions for SessionApi {
    fn check(&self, rules: &HostRules) -> Result<(), Failure> {
        match self.guard {
            Guard::Wire => Ok(()),
            Guard::Intercept => rules.guardrails().map(drop),
        }
    }

    async fn create(&self, rules: &HostRules, keep_alive: Millis) -> Result<String, ProviderError> {
        let body = match self.guard {
            Guard::Wire => Some(json!({ "rules": rules })),
            Guard::Intercept => {
                let guardrails = rules.guardrails().or(Err(ProviderError::Refused(400)))?;
                guardrails.map(|guardrails| json!({ "guardrails": guardrails }))
            }
        };
        let path = format!("/devtools/browser?keep_alive={keep_alive}");
        let created: Created = self.service.json(Method::POST, &path, body.as_ref()).await?;
        Ok(created.session_id.to_string())
    }

    async fn connect(&self, session_id: &str) -> Result<Link, ProviderError> {
        match self.service.socket(&path("browser", session_id)).await {
            Ok(socket) => Ok(Link { socket, context: None, guard: self.guard, guest: None }),
            Err(error) if is_gone(error) => Err(ProviderError::Gone),
            // The local binding answers 500 for a session that has ended.
            Err(ProviderError::Refused(500)) if self.is_forgotten(session_id).await => Err(ProviderError::Gone),
            Err(error) => Err(error),
        }
    }

    async fn restrict(&self, session_id: &str, rules: &HostRules) -> Result<bool, ProviderError> {
        if self.guard == Guard::Intercept {
            return Ok(false);
        }
        let path = path("browser", session_id) + "/rules";
        self.service.call(Method::PUT, &path, Some(&json!(rules))).await.and(Ok(true))
    }

    async fn close(&self, session_id: &str) -> Result<ProviderState, ProviderError> {
        match self.service.json::<Closing>(Method::DELETE, &path("browser", session_id), None).await {
            Err(error) if is_gone(error) => Ok(ProviderState::Closed),
            closing => closing.map(|closing| closing.status),
        }
    }
}
