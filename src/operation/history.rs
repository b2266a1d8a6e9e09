//! What can happen to a lease, in the words that its owner, its team and the Hub are told.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Name;

/// Who may drive a lease.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Control {
    #[default]
    Agent,
    /// Nobody: the agent has asked for a person.
    Requested,
    /// Nobody: the agent's last action is ending.
    Draining,
    Human,
    /// Nobody: the person's last action is ending.
    Returning,
}

/// How a person's turn ended.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Handback {
    /// Null if their time ran out.
    pub member_id: Option<Name>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// They would not do what the agent asked.
    pub refused: bool,
}

impl Handback {
    /// For a model.
    pub fn line(&self) -> String {
        let how = match (&self.member_id, self.refused) {
            (None, _) => "The person's time ran out, and the lease is yours again.",
            (_, true) => "The person refused, and handed the lease back.",
            (_, false) => "The person handed the lease back.",
        };
        self.note.as_ref().map_or_else(|| how.into(), |note| format!("{how} Their note: {note:?}"))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum EndReason {
    Closed,
    Idle,
    Lifetime,
    Admin,
    BrowserLost,
    RulesTightened,
    Failed,
    Aborted,
    Interrupted,
    Read,
    Silent,
    Suspended,
    Expired,
    Released,
    BrowserReplaced,
}

impl EndReason {
    /// Completes "This lease has ended: ".
    pub fn explanation(self) -> &'static str {
        match self {
            Self::Closed => "it was closed",
            Self::Idle => "it went unused for too long",
            Self::Lifetime => "it reached its longest allowed life",
            Self::Admin => "an admin ended it",
            Self::BrowserLost => "its browser was lost",
            Self::RulesTightened => "its host lists were tightened, and its browser could not follow",
            Self::Failed => "it failed to open",
            Self::Aborted => "its caller gave up",
            Self::Interrupted => "the service restarted while it was opening",
            Self::Read => "its page was read",
            Self::Silent => "it stopped answering",
            Self::Suspended => "it was suspended",
            Self::Expired => "it was reserved or suspended for too long",
            Self::Released => "an admin released its attached browser",
            Self::BrowserReplaced => "a different browser answers at its attachment's address",
        }
    }

    /// Whether the service ended it, with nobody asking.
    pub fn is_reaping(self) -> bool {
        use EndReason::*;
        matches!(self, Idle | Lifetime | BrowserLost | BrowserReplaced | RulesTightened | Silent)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Ending {
    pub at: u64,
    pub reason: EndReason,
    /// What to bill, if the execution started.
    pub used_ms: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case", rename_all_fields = "camelCase")]
pub enum Happening {
    Opened,
    Handoff {
        #[serde(skip_serializing_if = "Option::is_none")]
        reason: Option<String>,
    },
    Takeover {
        member_id: Name,
    },
    Handback(Handback),
    Ended {
        reason: EndReason,
    },
}

/// A happening on its way from a lease to its team.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Note {
    /// Counts from 1 in each lease, so that a repeat is recognised.
    pub number: u32,
    pub at: u64,
    #[serde(flatten)]
    pub what: Happening,
}
