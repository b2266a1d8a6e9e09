//! A Chromium with no box around it: one browser context for each lease, guarded only by interception.

use async_trait::async_trait;
use futures::StreamExt;
use http::Method;
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use super::{BrowserSessions, ProviderError, Service};
use crate::egress::HostRules;
use crate::operation::{Failure, ProviderState};
use crate::page::{Guard, Link};
use crate::port::{Frame, Millis, Socket};

pub struct BareChromium(pub Service);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Version {
    pub web_socket_debugger_url: Url,
}

impl BareChromium {
    async fn socket(&self) -> Result<Socket, ProviderError> {
        let version: Version = self.0.json(Method::GET, "/json/version", None).await?;
        // Its host is where Chromium thinks that it is, which need not be where we reach it.
        self.0.socket(version.web_socket_debugger_url.path()).await
    }

    /// A socket to the browser, if it still has this context.
    async fn socket_with(&self, context: &str) -> Result<Socket, ProviderError> {
        let mut socket = self.socket().await?;
        let contexts = ask(&mut socket, "Target.getBrowserContexts", json!({})).await?;
        let contexts = contexts["browserContextIds"].as_array().ok_or(ProviderError::Malformed)?;
        if contexts.iter().any(|id| id == context) { Ok(socket) } else { Err(ProviderError::Gone) }
    }
}

/// One command on a socket that has subscribed to nothing, so that the next frame is its reply.
pub(super) async fn ask(socket: &mut Socket, method: &str, params: Value) -> Result<Value, ProviderError> {
    (socket.send)(&json!({ "id": 0, "method": method, "params": params }).to_string());
    let Frame::Text(reply) = socket.frames.next().await.ok_or(ProviderError::Unreachable)? else {
        return Err(ProviderError::Malformed);
    };
    let mut reply: Value = serde_json::from_str(&reply).or(Err(ProviderError::Malformed))?;
    reply.get_mut("result").map(Value::take).ok_or(ProviderError::Malformed)
}

#[async_trait(?Send)]
impl BrowserSessions for BareChromium {
    fn check(&self, _: &HostRules) -> Result<(), Failure> {
        Ok(())
    }

    async fn create(&self, _: &HostRules, _: Millis) -> Result<String, ProviderError> {
        let created = ask(&mut self.socket().await?, "Target.createBrowserContext", json!({})).await?;
        created["browserContextId"].as_str().map(String::from).ok_or(ProviderError::Malformed)
    }

    async fn connect(&self, context: &str) -> Result<Link, ProviderError> {
        let socket = self.socket_with(context).await?;
        Ok(Link { socket, context: Some(context.into()), guard: Guard::Intercept, guest: None })
    }

    /// Interception always follows the lease's rules as they stand.
    async fn restrict(&self, _: &str, _: &HostRules) -> Result<bool, ProviderError> {
        Ok(true)
    }

    async fn close(&self, context: &str) -> Result<ProviderState, ProviderError> {
        match self.socket_with(context).await {
            Ok(mut socket) => {
                ask(&mut socket, "Target.disposeBrowserContext", json!({ "browserContextId": context })).await?;
            }
            Err(ProviderError::Gone) => {}
            Err(error) => return Err(error),
        }
        Ok(ProviderState::Closed)
    }
}
