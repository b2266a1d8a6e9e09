//! The debugger of a browser that somebody else runs.

use std::collections::BTreeMap;

use http::{HeaderMap, HeaderName, HeaderValue};
use serde::{Deserialize, Serialize};
use serde_json::json;
use url::Url;

use super::chromium::{Version, ask};
use super::service::{parse, successful};
use super::{ProviderError, Unfit};
use crate::operation::Failure;
use crate::port::{Http, Request, Socket, Upgrade};

const MAX_HEADERS: usize = 32;
const MAX_HEADER_BYTES: usize = 8 << 10;
/// They would send the request elsewhere, or make another kind of request of it.
const RESERVED_HEADERS: [&str; 6] =
    ["host", "connection", "upgrade", "content-length", "transfer-encoding", "sec-websocket-"];

/// All of it is secret, so it has no `Debug`, and no message quotes it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Debugger {
    pub url: Url,
    headers: BTreeMap<String, String>,
}

impl Debugger {
    pub fn new(url: &str, headers: BTreeMap<String, String>) -> Result<Self, Failure> {
        let invalid = |problem: &str| Failure::invalid(format!("Invalid attachment: {problem}"));
        let url = Url::parse(url.trim()).map_err(|_| invalid("url: must be a whole ws:// or wss:// address"))?;
        if let Some(problem) = fault_in(&url) {
            return Err(invalid(&format!("url: {problem}")));
        }
        let debugger = Self { url, headers };
        debugger.header_map().map_err(|problem| invalid(&format!("headers: {problem}"))).and(Ok(debugger))
    }

    /// A socket to the browser, and what tells that browser from any other. The caller must have checked the address.
    pub async fn connect(&self, http: &dyn Http) -> Result<(Socket, String), ProviderError> {
        let mut socket = match http.upgrade(self.request(&self.url)?).await? {
            Upgrade::Accepted(socket) => socket,
            Upgrade::Refused(response) if response.status().is_redirection() => return Err(Unfit::Redirect.into()),
            Upgrade::Refused(response) if response.status() == 404 && self.has_successor(http).await => {
                return Err(Unfit::Replaced.into());
            }
            Upgrade::Refused(response) => return successful(response).and(Err(Unfit::NotABrowser.into())),
        };
        // A page's own socket refuses this.
        let contexts = match ask(&mut socket, "Target.getBrowserContexts", json!({})).await {
            Err(ProviderError::Malformed) => return Err(Unfit::NotABrowser.into()),
            contexts => contexts?,
        };
        let identity = contexts["defaultBrowserContextId"].as_str().filter(|id| id.len() <= 256);
        Ok((socket, identity.ok_or(Unfit::Anonymous)?.into()))
    }

    /// Each run of Chromium has a path of its own. But a tunnel whose far end is away answers 404 too.
    async fn has_successor(&self, http: &dyn Http) -> bool {
        let asking = async {
            let mut url = Some(self.url.clone()).filter(|url| url.path().starts_with("/devtools/browser/"))?;
            url.set_path("/json/version");
            parse::<Version>(&http.send(self.request(&url).ok()?).await.ok()?).ok()
        };
        asking.await.is_some_and(|version| version.web_socket_debugger_url.path() != self.url.path())
    }

    fn request(&self, url: &Url) -> Result<Request, ProviderError> {
        let mut request = Request::default();
        *request.uri_mut() = url.as_str().replacen("ws", "http", 1).parse().or(Err(ProviderError::Unreachable))?;
        *request.headers_mut() = self.header_map().or(Err(ProviderError::Unreachable))?;
        Ok(request)
    }

    fn header_map(&self) -> Result<HeaderMap, String> {
        if self.headers.len() > MAX_HEADERS {
            return Err(format!("there may be {MAX_HEADERS} at most"));
        }
        let header = |(name, value): (&String, &String)| {
            let name = HeaderName::try_from(name.trim()).or(Err("a name holds a character that no header's can"))?;
            if RESERVED_HEADERS.iter().any(|reserved| name.as_str().starts_with(reserved)) {
                return Err(format!("`{name}` cannot be set"));
            }
            let value = HeaderValue::try_from(value.trim()).ok();
            let value = value.filter(|value| value.len() <= MAX_HEADER_BYTES && value.to_str().is_ok());
            let problem = format!("`{name}` must be one line of ASCII, of {MAX_HEADER_BYTES} bytes at most");
            Ok((name, value.ok_or(problem)?))
        };
        self.headers.iter().map(header).collect()
    }
}

fn fault_in(url: &Url) -> Option<&'static str> {
    let path = url.path().to_ascii_lowercase();
    if matches!(url.scheme(), "http" | "https") || path == "/json" || path.starts_with("/json/") {
        Some("this is a discovery URL, which is not followed; give the `webSocketDebuggerUrl` that /json/version shows")
    } else if !matches!(url.scheme(), "ws" | "wss") {
        Some("must start with wss:// or ws://")
    } else if path.contains("/devtools/page/") {
        Some("this is one page's socket; give the browser's, which /json/version shows")
    } else if !url.username().is_empty() || url.password().is_some() {
        Some("may not hold a user name or password; give an `Authorization` header")
    } else {
        url.fragment().map(|_| "may not hold a #fragment")
    }
}
