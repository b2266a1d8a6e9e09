//! Every way in which a call can fail.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::action::Obstacle;

/// Its message says what to do next.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    #[serde(flatten)]
    pub cause: Cause,
    pub message: String,
    pub recovery: Recovery,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "_tag", rename_all_fields = "camelCase")]
pub enum Cause {
    /// The egress policy refused a URL.
    #[serde(rename = "CloudBrowserUrlDenied")]
    UrlDenied { reason: UrlDenial },
    /// The provider, the meter or the page failed, or could not be reached.
    #[serde(rename = "CloudBrowserUpstreamError")]
    Upstream { op: String, status: Option<u16> },
    /// The call outlasted its deadline.
    #[serde(rename = "CloudBrowserTimeout")]
    Timeout { op: String, timeout_ms: u64 },
    /// The caller holds no open lease with this id.
    #[serde(rename = "CloudBrowserLeaseNotFound")]
    LeaseNotFound { lease_id: String },
    /// The lease is with a person, or waiting for one.
    #[serde(rename = "CloudBrowserLeasePaused")]
    LeasePaused { lease_id: String },
    /// Every one of the team's slots is taken.
    #[serde(rename = "CloudBrowserCapacityExceeded")]
    CapacityExceeded { team_id: String, limit: u32 },
    /// The team's credit does not cover the hold.
    #[serde(rename = "CloudBrowserCreditDenied")]
    CreditDenied { team_id: String },
    /// The operator has paused the service, or not set up what the call needs.
    #[serde(rename = "CloudBrowserUnavailable")]
    Unavailable { reason: Unavailable },
    /// Something on the page was in the way.
    #[serde(rename = "CloudBrowserActionFailed")]
    ActionFailed { reason: Obstacle },
    /// `If-Match` names a version that is no longer the current one.
    PreconditionFailed,
    /// The request is malformed, or out of bounds.
    InvalidInput {
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        too_large: bool,
    },
    /// The token is missing or bad, or (`forbidden`) does not grant this.
    Unauthorized {
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        forbidden: bool,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Recovery {
    None,
    Retry,
    Wait,
    Observe,
    Reopen,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum UrlDenial {
    InvalidUrl,
    UnsupportedScheme,
    CredentialsInUrl,
    NotPublic,
    DnsUnavailable,
    NotAllowed,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Unavailable {
    Paused,
    Unconfigured,
}

impl Failure {
    pub fn new(cause: Cause, recovery: Recovery, message: impl Into<String>) -> Self {
        Self { cause, message: message.into(), recovery }
    }

    pub fn url_denied(reason: UrlDenial, message: impl Into<String>) -> Self {
        let recovery = if reason == UrlDenial::DnsUnavailable { Recovery::Retry } else { Recovery::None };
        Self::new(Cause::UrlDenied { reason }, recovery, message)
    }

    pub fn upstream(op: &str, status: Option<u16>, recovery: Recovery, message: impl Into<String>) -> Self {
        Self::new(Cause::Upstream { op: op.into(), status }, recovery, message)
    }

    /// For a call that may have changed the page, `recovery` is `Observe`.
    pub fn timeout(op: &str, timeout_ms: u64, recovery: Recovery) -> Self {
        let advice = match recovery {
            Recovery::Observe => "It may still have happened: take a snapshot before you repeat it.",
            _ => "Try again.",
        };
        let message = format!("{op} did not finish within {timeout_ms} ms. {advice}");
        Self::new(Cause::Timeout { op: op.into(), timeout_ms }, recovery, message)
    }

    pub fn lease_not_found(lease_id: &str) -> Self {
        let message = "You hold no open lease with this id. Open a new one.";
        Self::new(Cause::LeaseNotFound { lease_id: lease_id.into() }, Recovery::Reopen, message)
    }

    pub fn lease_paused(lease_id: &str) -> Self {
        let message = "This lease has been handed to a person. Wait until they hand it back.";
        Self::new(Cause::LeasePaused { lease_id: lease_id.into() }, Recovery::Wait, message)
    }

    pub fn capacity_exceeded(team_id: &str, limit: u32) -> Self {
        let message = format!("The team may use {limit} browsers at once and has none free. Close a lease, or wait.");
        Self::new(Cause::CapacityExceeded { team_id: team_id.into(), limit }, Recovery::Wait, message)
    }

    pub fn credit_denied(team_id: &str) -> Self {
        let message = "The team's credit does not cover this. Close unused leases, or ask an admin for more credit.";
        Self::new(Cause::CreditDenied { team_id: team_id.into() }, Recovery::None, message)
    }

    pub fn paused() -> Self {
        let message = "The operator has paused new browser work. Try again later.";
        Self::new(Cause::Unavailable { reason: Unavailable::Paused }, Recovery::Wait, message)
    }

    pub fn unconfigured(message: impl Into<String>) -> Self {
        Self::new(Cause::Unavailable { reason: Unavailable::Unconfigured }, Recovery::None, message)
    }

    pub fn action_failed(reason: Obstacle, recovery: Recovery, message: impl Into<String>) -> Self {
        Self::new(Cause::ActionFailed { reason }, recovery, message)
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(Cause::InvalidInput { too_large: false }, Recovery::None, message)
    }

    pub fn key_reused() -> Self {
        Self::invalid("This idempotencyKey was first used with another body. Use a new key for a new call.")
    }

    pub fn too_large(message: impl Into<String>) -> Self {
        Self::new(Cause::InvalidInput { too_large: true }, Recovery::None, message)
    }

    pub fn body_too_large(max_bytes: u64) -> Self {
        Self::too_large(format!("The body is larger than the limit of {max_bytes} bytes."))
    }

    pub fn unauthorized(message: impl Into<String>) -> Self {
        Self::new(Cause::Unauthorized { forbidden: false }, Recovery::None, message)
    }

    pub fn forbidden(message: impl Into<String>) -> Self {
        Self::new(Cause::Unauthorized { forbidden: true }, Recovery::None, message)
    }

    pub fn with_message(self, message: impl Into<String>) -> Self {
        Self { message: message.into(), ..self }
    }

    pub fn is_lease_not_found(&self) -> bool {
        matches!(self.cause, Cause::LeaseNotFound { .. })
    }

    /// Whether the same call, unchanged, is safe to repeat and may then succeed.
    pub fn retryable(&self) -> bool {
        matches!(self.recovery, Recovery::Retry | Recovery::Wait)
    }

    pub fn http_status(&self) -> u16 {
        match self.cause {
            Cause::InvalidInput { too_large: false } => 400,
            Cause::Unauthorized { forbidden: false } => 401,
            Cause::CreditDenied { .. } => 402,
            Cause::UrlDenied { .. } | Cause::Unauthorized { forbidden: true } => 403,
            Cause::LeaseNotFound { .. } => 404,
            Cause::ActionFailed { .. } => 409,
            Cause::PreconditionFailed => 412,
            Cause::InvalidInput { too_large: true } => 413,
            Cause::LeasePaused { .. } => 423,
            Cause::CapacityExceeded { .. } => 429,
            Cause::Upstream { .. } => 502,
            Cause::Unavailable { .. } => 503,
            Cause::Timeout { .. } => 504,
        }
    }

    /// The public form: `{_tag, message, retryable, recovery}` and the tag's own fields.
    pub fn to_json(&self) -> Value {
        let mut json = json!(self);
        json["retryable"] = self.retryable().into();
        json
    }
}
