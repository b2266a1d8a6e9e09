//! Who drives a lease: its agent, or one person.

use serde::{Deserialize, Serialize};

use super::Lease;
use crate::operation::{Control, Failure, Happening, Name, Note};
use crate::port::Millis;

/// How long a member keeps control after their last action.
const CONTROL_MS: Millis = 300_000;
/// Far more than can pile up unless the team is unreachable and the lease is passed to and fro all the while.
const MAX_UNTOLD: usize = 64;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Custody {
    Agent,
    Requested,
    Member { member_id: Name, until: Millis },
}

impl Custody {
    pub fn control(&self) -> Control {
        match self {
            Self::Agent => Control::Agent,
            Self::Requested => Control::Requested,
            Self::Member { .. } => Control::Member,
        }
    }

    pub(super) fn until(&self) -> Option<Millis> {
        match self {
            Self::Member { until, .. } => Some(*until),
            _ => None,
        }
    }
}

impl Lease {
    pub fn check_agent_may_drive(&self) -> Result<(), Failure> {
        self.check_open()?;
        if self.custody == Custody::Agent { Ok(()) } else { Err(Failure::lease_paused(&self.charter.id)) }
    }

    pub fn check_agent_may_close(&self) -> Result<(), Failure> {
        match self.custody {
            Custody::Member { .. } => Err(Failure::lease_paused(&self.charter.id)),
            _ => Ok(()),
        }
    }

    pub fn check_member_may_drive(&self, member: &Name) -> Result<(), Failure> {
        self.check_open()?;
        let id = &self.charter.id;
        match &self.custody {
            Custody::Agent => {
                Err(Failure::lease_not_found(id).with_message("The agent has not handed this lease to a person."))
            }
            Custody::Member { member_id, .. } if member_id != member => {
                Err(Failure::lease_paused(id).with_message("Another member controls this lease. Wait for them."))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn hand_off(&mut self, reason: Option<String>, now: Millis) {
        if self.check_agent_may_drive().is_ok() {
            self.custody = Custody::Requested;
            self.note(Happening::Handoff { reason }, now);
        }
    }

    pub(super) fn take_control(&mut self, member_id: Name, now: Millis) {
        if self.check_member_may_drive(&member_id).is_err() {
            return;
        }
        if self.custody == Custody::Requested {
            self.note(Happening::Takeover { member_id: member_id.clone() }, now);
        }
        self.custody = Custody::Member { member_id, until: now + CONTROL_MS };
    }

    pub(super) fn hand_back(&mut self, member_id: Option<Name>, at: Millis) {
        self.custody = Custody::Agent;
        self.turn += 1;
        self.last_used = at;
        self.note(Happening::Handback { member_id }, at);
    }

    fn note(&mut self, what: Happening, at: Millis) {
        if self.untold.len() == MAX_UNTOLD {
            self.untold.remove(0);
        }
        self.notes += 1;
        self.untold.push(Note { number: self.notes, at, what });
    }
}
