//! The outside services, each behind a trait that a host may implement in its own way.

mod chromium;
mod debugger;
mod doh;
mod model;
mod quick_actions;
mod service;
mod session_api;

use async_trait::async_trait;
use url::Url;

pub use chromium::BareChromium;
pub use debugger::Debugger;
pub use doh::DohResolver;
pub use model::{ChatCompletions, Model, extract, no_model};
pub use quick_actions::QuickActions;
pub use service::Service;
pub use session_api::SessionApi;

use crate::egress::HostRules;
use crate::operation::{Failure, Output, ProviderState, Read, Recovery};
use crate::page::Link;
use crate::port::{HttpError, Millis};

/// Where browsers come from. The steps are separate so that a session's id is stored before anything else can fail.
#[async_trait(?Send)]
pub trait BrowserSessions {
    /// Refuses host lists that this provider could not enforce.
    fn check(&self, rules: &HostRules) -> Result<(), Failure>;
    /// Gives the session's id. The browser should end by itself after `keep_alive` with no command.
    async fn create(&self, rules: &HostRules, keep_alive: Millis) -> Result<String, ProviderError>;
    async fn connect(&self, session_id: &str) -> Result<Link, ProviderError>;
    /// Replaces a session's host lists. `Ok(false)` if they were fixed when it was created.
    async fn restrict(&self, session_id: &str, rules: &HostRules) -> Result<bool, ProviderError>;
    /// Safe to repeat. A session that is unknown is closed.
    async fn close(&self, session_id: &str) -> Result<ProviderState, ProviderError>;
}

/// A provider's own way to read a page with no session.
#[async_trait(?Send)]
pub trait QuickReads {
    async fn read(&self, read: &Read, url: &Url, timeout: Millis) -> QuickRead;
}

pub struct QuickRead {
    pub result: Result<Output, ProviderError>,
    /// The browser time that the provider will charge for.
    pub browser_ms: Option<Millis>,
    /// Where redirects led. The result is withheld unless the policy admits them all.
    pub visited: Vec<String>,
}

/// Holds no provider's words, which can quote URLs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum ProviderError {
    #[error("no longer has this browser")]
    Gone,
    #[error("is at its limits")]
    Throttled { retry_after: Option<Millis> },
    #[error("answered with status {0}")]
    Refused(u16),
    #[error("could not be reached")]
    Unreachable,
    #[error("sent a malformed answer")]
    Malformed,
    #[error("sent too large an answer")]
    TooLarge,
    #[error(transparent)]
    Unfit(#[from] Unfit),
}

/// Why what answers at an attachment's address cannot be used.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Unfit {
    #[error("has an address that is neither public and wss://, nor listed in OYSTER_ALLOW_ATTACH")]
    Forbidden,
    #[error("answered with a redirect, which is never followed")]
    Redirect,
    #[error("did not answer as a browser's own socket does; it may be a page's, or a discovery URL")]
    NotABrowser,
    #[error("is too old a Chromium to tell from another")]
    Anonymous,
    #[error("is gone, and a different browser answers at its address")]
    Replaced,
    #[error("has been released")]
    Released,
}

impl From<HttpError> for ProviderError {
    fn from(HttpError: HttpError) -> Self {
        Self::Unreachable
    }
}

impl ProviderError {
    /// Whether the request may have been carried out all the same.
    pub fn leaves_doubt(self) -> bool {
        matches!(self, Self::Unreachable | Self::Malformed | Self::TooLarge | Self::Refused(408 | 500 | 502 | 504..))
    }

    /// For events and logs.
    pub fn code(self) -> String {
        match self {
            Self::Gone => "gone".into(),
            Self::Throttled { .. } => "status_429".into(),
            Self::Refused(status) => format!("status_{status}"),
            Self::Unreachable => "unreachable".into(),
            Self::Malformed => "malformed".into(),
            Self::TooLarge => "too_large".into(),
            Self::Unfit(_) => "unfit".into(),
        }
    }

    /// `who` is the subject of the message, such as "The browser provider".
    pub fn failure(self, who: &str, op: &str) -> Failure {
        let (status, recovery, advice) = match self {
            Self::Throttled { .. } => (Some(429), Recovery::Wait, "Try again later."),
            Self::Refused(status @ (401 | 403)) => (Some(status), Recovery::None, "The operator must check its key."),
            Self::Refused(422) => (Some(422), Recovery::None, "The page did not load, or a selector is not valid."),
            Self::Refused(status @ (408 | 500..)) => (Some(status), Recovery::Retry, "Try again."),
            Self::Refused(status) => (Some(status), Recovery::None, "The same call will fail again."),
            Self::TooLarge => (None, Recovery::None, "Ask for less, as with narrower selectors."),
            Self::Unfit(Unfit::Anonymous) => (None, Recovery::None, "Update it."),
            Self::Unfit(_) => (None, Recovery::None, "An admin must register it again."),
            Self::Gone | Self::Unreachable | Self::Malformed => (None, Recovery::Retry, "Try again."),
        };
        Failure::upstream(op, status, recovery, format!("{who} {self}. {advice}"))
    }
}
