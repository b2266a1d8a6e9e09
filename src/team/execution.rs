//! One hold, from the slot to the last word with the meter.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Position;
use crate::operation::{Control, EndReason, Ending, ExecutionId, LeaseId, LeaseOwner, Name};
use crate::port::Millis;

/// An alarm may be a minute late, and a lease should get to end itself.
const SILENCE_MS: Millis = 90_000;

/// A request for a slot and a hold.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Application {
    pub execution_id: ExecutionId,
    pub lease_id: LeaseId,
    pub owner: LeaseOwner,
    /// `lease`, or the kind of Quick Read.
    pub kind: String,
    /// The id of the attachment that it uses.
    pub attachment: Option<Name>,
    pub max_ms: Millis,
    pub start_by: Millis,
    /// The revision of the team's host lists that it knows.
    pub rules_revision: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Execution {
    pub execution_id: ExecutionId,
    pub lease_id: LeaseId,
    pub position: Position,
    pub owner: LeaseOwner,
    pub kind: String,
    pub attachment: Option<Name>,
    pub max_ms: Millis,
    pub start_by: Millis,
    pub rules_revision: u64,
    pub stage: Stage,
    pub started_at: Option<Millis>,
    pub ending: Option<Ending>,
    pub control: Control,
    pub handoff_reason: Option<String>,
    pub(super) notes_heard: u32,
    pub(super) last_heard_at: Millis,
}

/// How far the meter has got.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Stage {
    Holding,
    /// The meter may or may not have the hold.
    HoldUnanswered,
    Held,
    Starting,
    StartDenied,
    Started,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum MeterCall {
    Hold,
    Start,
    Settle,
    Release,
}

/// Leases and Quick Reads each have as many slots as the cap.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pool {
    Leases,
    Reads,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum ExecutionState {
    Held,
    Started,
    Settled,
    Released,
}

/// One line of a team's usage.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Statement {
    pub execution_id: ExecutionId,
    /// A Quick Read has none.
    pub lease_id: Option<LeaseId>,
    pub kind: String,
    pub agent_id: Name,
    pub session_id: Name,
    pub state: ExecutionState,
    pub max_ms: Millis,
    pub used_ms: Millis,
    pub created_at: Millis,
    pub started_at: Option<Millis>,
    pub ended_at: Option<Millis>,
    pub end_reason: Option<EndReason>,
}

impl Pool {
    pub const LEASE_KIND: &str = "lease";

    pub fn of(kind: &str) -> Self {
        if kind == Self::LEASE_KIND { Self::Leases } else { Self::Reads }
    }
}

impl MeterCall {
    pub fn name(self) -> &'static str {
        match self {
            Self::Hold => "hold",
            Self::Start => "start",
            Self::Settle => "settle",
            Self::Release => "release",
        }
    }
}

impl Execution {
    pub(super) fn new(application: Application, position: Position) -> Self {
        let Application { execution_id, lease_id, owner, kind, attachment, max_ms, start_by, rules_revision } =
            application;
        Self {
            execution_id,
            lease_id,
            position,
            owner,
            kind,
            attachment,
            max_ms,
            start_by,
            rules_revision,
            stage: Stage::Holding,
            started_at: None,
            ending: None,
            control: Control::Agent,
            handoff_reason: None,
            notes_heard: 0,
            last_heard_at: position.at,
        }
    }

    pub fn pool(&self) -> Pool {
        Pool::of(&self.kind)
    }

    /// The one call that the meter is owed. An ending waits for the call before it to be answered.
    pub fn owed(&self) -> Option<MeterCall> {
        match self.stage {
            Stage::Holding => Some(MeterCall::Hold),
            Stage::Starting => Some(MeterCall::Start),
            Stage::Started => self.ending.map(|_| MeterCall::Settle),
            Stage::HoldUnanswered | Stage::Held | Stage::StartDenied => self.ending.map(|_| MeterCall::Release),
        }
    }

    pub fn state(&self) -> ExecutionState {
        match self.owed() {
            Some(MeterCall::Settle) => ExecutionState::Settled,
            Some(MeterCall::Release) => ExecutionState::Released,
            _ if self.stage == Stage::Started => ExecutionState::Started,
            _ => ExecutionState::Held,
        }
    }

    pub(super) fn held_ms(&self) -> Millis {
        if matches!(self.state(), ExecutionState::Held | ExecutionState::Started) { self.max_ms } else { 0 }
    }

    pub fn settled_ms(&self) -> Millis {
        self.ending.filter(|_| self.stage == Stage::Started).map_or(0, |ending| ending.used_ms)
    }

    /// When the team stops waiting for the lease to end itself.
    pub(super) fn silent_at(&self) -> Millis {
        let life = if matches!(self.stage, Stage::Starting | Stage::Started) { self.max_ms } else { 0 };
        self.start_by + life + SILENCE_MS
    }

    pub fn statement(&self) -> Statement {
        Statement {
            execution_id: self.execution_id.clone(),
            lease_id: (self.pool() == Pool::Leases).then(|| self.lease_id.clone()),
            kind: self.kind.clone(),
            agent_id: self.owner.agent_id.clone(),
            session_id: self.owner.session_id.clone(),
            state: self.state(),
            max_ms: self.max_ms,
            used_ms: self.settled_ms(),
            created_at: self.position.at,
            started_at: self.started_at,
            ended_at: self.ending.map(|ending| ending.at),
            end_reason: self.ending.map(|ending| ending.reason),
        }
    }
}
