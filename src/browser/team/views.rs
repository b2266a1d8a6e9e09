//! A team as its members and admins see it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::TeamObject;
use crate::egress::HostList;
use crate::operation::{Control, LeaseId, Name};
use crate::port::Millis;
use crate::team::{Execution, Pool};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TeamSettings {
    pub max_concurrent: u32,
    pub credit_ms: Option<Millis>,
    pub allow_hosts: Option<HostList>,
    pub deny_hosts: HostList,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct LeaseSummary {
    pub lease_id: LeaseId,
    pub agent_id: Name,
    pub session_id: Name,
    pub control: Control,
    /// What the agent has asked a person to do.
    pub reason: Option<String>,
    pub created_at: Millis,
    /// Null while it is opening.
    pub started_at: Option<Millis>,
    pub expires_at: Option<Millis>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Counters {
    pub leases: usize,
    pub quick_reads: usize,
    /// Reserved and suspended leases.
    pub resting: usize,
    /// Callers waiting for a slot.
    pub queued: usize,
    /// Executions whose ending the Hub has yet to hear.
    pub outbox: usize,
    pub notices: usize,
}

impl TeamObject {
    pub(super) fn settings(&self) -> TeamSettings {
        let team = self.team.borrow();
        let settings = team.books.settings.clone();
        TeamSettings {
            max_concurrent: team.cap(),
            credit_ms: settings.credit_ms,
            allow_hosts: settings.allow_hosts,
            deny_hosts: settings.deny_hosts,
        }
    }

    /// Those that need a person come first, and then the oldest.
    pub(super) fn leases(&self) -> Vec<LeaseSummary> {
        let team = self.team.borrow();
        let mut leases: Vec<_> = team.in_use(Pool::Leases).collect();
        leases.sort_by_key(|lease| (lease.control != Control::Requested, lease.position));
        leases.into_iter().map(summary).collect()
    }

    pub(super) fn counters(&self) -> Counters {
        let team = self.team.borrow();
        Counters {
            leases: team.in_use(Pool::Leases).count(),
            quick_reads: team.in_use(Pool::Reads).count(),
            resting: self.rests().len(),
            queued: self.queue.len(),
            outbox: team.outbox(),
            notices: team.notices.waiting(),
        }
    }
}

fn summary(execution: &Execution) -> LeaseSummary {
    LeaseSummary {
        lease_id: execution.lease_id.clone(),
        agent_id: execution.owner.agent_id.clone(),
        session_id: execution.owner.session_id.clone(),
        control: execution.control,
        reason: execution.handoff_reason.clone(),
        created_at: execution.position.at,
        started_at: execution.started_at,
        expires_at: execution.started_at.map(|started_at| started_at + execution.max_ms),
    }
}
