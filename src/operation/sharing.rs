//! Lending a lease to other agents of its team.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Effect, Kind, LeaseId, LeaseOwner, Name, Spec};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum TabAccess {
    #[default]
    Own,
    All,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Borrower {
    pub agent_id: Name,
    pub session_id: Name,
    pub tabs: TabAccess,
}

impl Borrower {
    pub fn is(&self, agent: &LeaseOwner) -> bool {
        self.agent_id == agent.agent_id && self.session_id == agent.session_id
    }
}

/// Lend your lease, cookies and all, to another agent of your team. By default it sees only tabs that it opens.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Share {
    pub lease_id: LeaseId,
    pub agent_id: Name,
    pub session_id: Name,
    pub tabs: Option<TabAccess>,
}

impl Kind for Share {
    const SPEC: Spec = Spec::new("share", Effect::Acts);
    type Result = Shares;
}

/// Take your lease back from a borrower or, naming nobody, leave one that you borrowed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Unshare {
    pub lease_id: LeaseId,
    pub agent_id: Option<Name>,
    pub session_id: Option<Name>,
}

impl Kind for Unshare {
    const SPEC: Spec = Spec::new("unshare", Effect::Moves);
    type Result = Shares;

    fn check(&self) -> Result<(), String> {
        if self.agent_id.is_some() == self.session_id.is_some() {
            Ok(())
        } else {
            Err("give `agentId` and `sessionId` together".into())
        }
    }
}

/// A borrower is told only of its own share.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Shares {
    pub shares: Vec<Borrower>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum ShareChange {
    Lend(Borrower),
    TakeBack { agent_id: Name, session_id: Name },
}

impl From<Share> for ShareChange {
    fn from(Share { agent_id, session_id, tabs, .. }: Share) -> Self {
        Self::Lend(Borrower { agent_id, session_id, tabs: tabs.unwrap_or_default() })
    }
}
