//! Who drives a lease: its agent, or one person.

use serde::{Deserialize, Serialize};

use super::{Lease, Standing};
use crate::operation::{Control, Failure, Handback, Happening, Name, Note, Obstacle, Recovery};
use crate::port::Millis;

/// How long a member keeps control after their last action, unless they ask for another span.
const CONTROL_MS: Millis = 300_000;
/// A moving mouse should not write to storage all the while.
const LEAST_RENEWAL_MS: Millis = 1_000;
/// Far more than can pile up unless the team is unreachable and the lease is passed to and fro all the while.
const MAX_UNTOLD: usize = 64;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Custody {
    Agent,
    Requested { reason: Option<String> },
    Member { member_id: Name, reason: Option<String>, span_ms: Millis, until: Millis },
}

impl Custody {
    pub fn control(&self) -> Control {
        match self {
            Self::Agent => Control::Agent,
            Self::Requested { .. } => Control::Requested,
            Self::Member { .. } => Control::Human,
        }
    }

    pub fn until(&self) -> Option<Millis> {
        if let Self::Member { until, .. } = self { Some(*until) } else { None }
    }

    pub fn member_id(&self) -> Option<&Name> {
        if let Self::Member { member_id, .. } = self { Some(member_id) } else { None }
    }

    /// What the agent has asked a person to do.
    pub fn reason(&self) -> Option<String> {
        match self {
            Self::Agent => None,
            Self::Requested { reason } | Self::Member { reason, .. } => reason.clone(),
        }
    }
}

impl Lease {
    pub fn check_agent_may_drive(&self) -> Result<(), Failure> {
        self.check_open()?;
        if self.is_suspending {
            let message = "This lease is being suspended. Ask for its status in a moment.";
            return Err(Failure::action_failed(Obstacle::Suspended, Recovery::Wait, message));
        }
        self.check_not_paused()
    }

    pub fn check_not_paused(&self) -> Result<(), Failure> {
        self.check_not_ended()?;
        if self.custody == Custody::Agent { Ok(()) } else { Err(Failure::lease_paused(&self.charter.id)) }
    }

    pub fn check_agent_may_close(&self) -> Result<(), Failure> {
        self.custody.member_id().map_or(Ok(()), |_| Err(Failure::lease_paused(&self.charter.id)))
    }

    /// With a `turn`, only if that turn of control has not ended.
    pub fn check_member_may_take(&self, member: &Name, turn: Option<u32>) -> Result<(), Failure> {
        self.check_open()?;
        let refuse = |message| Err(Failure::lease_paused(&self.charter.id).with_message(message));
        if turn.is_some_and(|turn| turn != self.turn) {
            return refuse("That turn of control has ended. Take the lease over again.");
        }
        match self.custody.member_id() {
            Some(other) if other != member => refuse("Another member controls this lease. Wait for them."),
            _ => Ok(()),
        }
    }

    pub fn check_member_may_drive(&self, member: &Name, turn: Option<u32>) -> Result<(), Failure> {
        self.check_member_may_take(member, turn)?;
        if self.custody == Custody::Agent {
            let message = "The agent has not handed this lease to a person. Take it over first.";
            return Err(Failure::lease_not_found(&self.charter.id).with_message(message));
        }
        Ok(())
    }

    pub(super) fn hand_off(&mut self, reason: Option<String>, asker: u32, now: Millis) {
        if self.check_agent_may_drive().is_ok() {
            self.asker = asker;
            self.custody = Custody::Requested { reason: reason.clone() };
            self.note(Happening::Handoff { reason }, now);
        }
    }

    /// A renewal never shortens control, and control never outlasts the lease.
    pub(super) fn take_control(&mut self, member_id: Name, asked_ms: Option<Millis>, now: Millis) {
        if self.check_member_may_take(&member_id, None).is_err() {
            return;
        }
        if self.custody == Custody::Agent {
            self.asker = Standing::OWNER.number;
        }
        let (had_ms, had_until) = match self.custody {
            Custody::Member { span_ms, until, .. } => (span_ms, until),
            _ => {
                self.note(Happening::Takeover { member_id: member_id.clone() }, now);
                (CONTROL_MS, 0)
            }
        };
        let span_ms = asked_ms.unwrap_or(had_ms);
        let until = (now + span_ms).min(self.expires_at().unwrap_or(now)).max(had_until);
        if asked_ms.is_some() || until >= had_until + LEAST_RENEWAL_MS {
            self.custody = Custody::Member { member_id, reason: self.custody.reason(), span_ms, until };
        }
    }

    pub(super) fn hand_back(&mut self, handback: Handback, at: Millis) {
        self.custody = Custody::Agent;
        self.turn += 1;
        self.last_used = at;
        self.handback = Some(handback.clone());
        self.saving.ask(at);
        self.note(Happening::Handback(handback), at);
    }

    fn note(&mut self, what: Happening, at: Millis) {
        if self.untold.len() == MAX_UNTOLD {
            self.untold.remove(0);
        }
        self.notes += 1;
        self.untold.push(Note { number: self.notes, at, what });
    }
}
