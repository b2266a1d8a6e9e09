//! What a host's own books are told.

use async_trait::async_trait;
use serde::Serialize;

use crate::operation::{ExecutionId, LeaseOwner, Name};
use crate::port::Millis;
use crate::team::{MeterCall, Notice};

#[async_trait(?Send)]
pub trait BrowserMeter {
    /// For one execution, calls come in order: `Hold`, then `Start` and `Settle`, or `Release`. All but `Hold` are
    /// repeated until they succeed, so they must be safe to repeat. A `Release` may follow a `Hold` that never arrived.
    async fn charge(&self, call: MeterCall, charge: &Charge) -> Result<(), MeterError>;

    /// A lease has changed hands. It is repeated, for up to an hour, until it succeeds.
    async fn notice(&self, _notice: &Notice) -> Result<(), MeterError> {
        Ok(())
    }

    /// Something went wrong in the background. It is sent once.
    async fn report(&self, _event: &BrowserEvent) {}
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Charge {
    pub execution_id: ExecutionId,
    pub owner: LeaseOwner,
    /// `lease`, or the kind of Quick Read.
    pub kind: String,
    pub max_ms: Millis,
    /// Only on `Settle`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub used_ms: Option<Millis>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum MeterError {
    /// The team has no credit. Only `Hold` and `Start` can be denied.
    Denied,
    /// With a code for the log.
    Failed(String),
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct BrowserEvent {
    pub kind: EventKind,
    pub team_id: Name,
    pub execution_id: ExecutionId,
    /// A code, such as `unreachable` or `status_503`.
    pub cause: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum EventKind {
    ReapCloseFailed,
    ReapSettleFailed,
    SettleFailed,
    OpenCleanupFailed,
    ReadReleaseFailed,
    TeardownFailed,
    TeardownAbandoned,
}
