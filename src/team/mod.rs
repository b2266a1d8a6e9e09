//! One team's slots and money.
//!
//! [`Team::step`] runs with no await inside it, which is what makes checking the cap and taking a slot one act.
//! Its entries are stored in one transaction before any of its chores runs.

mod execution;
mod notices;
mod settings;
mod step;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use execution::{Application, Execution, ExecutionState, MeterCall, Pool, Stage, Statement};
pub use notices::{Notice, Notices};
pub use settings::{Settings, SettingsChange};
pub use step::{Answer, Event};

use crate::operation::{ExecutionId, Failure, Happening, LeaseId, Name, Recovery};
use crate::port::Millis;

/// Executions that have ended while the meter was away. More would only pile up behind them.
const MAX_OUTBOX: usize = 1_000;

#[derive(Debug, Clone, PartialEq)]
pub struct Team {
    pub books: Books,
    /// Every execution that the meter has not yet heard the end of.
    pub live: BTreeMap<ExecutionId, Execution>,
    pub notices: Notices,
    pub setup: Setup,
}

/// What the operator has chosen for all teams.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Setup {
    pub default_cap: u32,
    /// Whether a Hub hears of each step. If not, the ledger alone decides, at once.
    pub has_hub: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Books {
    pub settings: Settings,
    /// Of the executions that are no longer live.
    settled_ms: Millis,
    last: Position,
}

/// A place in the ledger or the trail. Later entries have greater positions, even if the clock steps back.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Position {
    pub at: Millis,
    pub number: u64,
}

/// Who did what to a lease.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TrailEntry {
    pub at: Millis,
    pub lease_id: LeaseId,
    pub agent_id: Name,
    pub session_id: Name,
    #[serde(flatten)]
    pub what: Happening,
}

/// What a step has changed, beside the books and the notices.
#[derive(Debug, Clone, PartialEq)]
pub enum Entry {
    Admitted(Execution),
    Changed(Execution),
    Finished(Execution),
    /// The Hub refused its hold, so it never was.
    Struck(Execution),
    Trail(Position, TrailEntry),
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Chore {
    Meter(ExecutionId, MeterCall),
    /// Gives a lease this revision of the team's host lists.
    Inform(ExecutionId, u64),
    /// Asks after a lease that should have ended by now.
    Probe(ExecutionId),
    Notify,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Totals {
    pub credit_ms: Option<Millis>,
    pub held_ms: Millis,
    pub settled_ms: Millis,
}

impl Team {
    pub fn cap(&self) -> u32 {
        self.books.settings.max_concurrent.unwrap_or(self.setup.default_cap)
    }

    pub fn running(&self) -> impl Iterator<Item = &Execution> {
        self.live.values().filter(|execution| execution.ending.is_none())
    }

    pub fn in_use(&self, pool: Pool) -> impl Iterator<Item = &Execution> {
        self.running().filter(move |execution| execution.pool() == pool)
    }

    pub fn free(&self, pool: Pool) -> usize {
        (self.cap() as usize).saturating_sub(self.in_use(pool).count())
    }

    pub fn outbox(&self) -> usize {
        self.live.len() - self.running().count()
    }

    pub fn totals(&self) -> Totals {
        let live = || self.live.values();
        Totals {
            credit_ms: self.books.settings.credit_ms,
            held_ms: live().map(Execution::held_ms).sum(),
            settled_ms: self.books.settled_ms + live().map(Execution::settled_ms).sum::<Millis>(),
        }
    }

    pub fn check_admission(&self, application: &Application, now: Millis) -> Result<(), Failure> {
        let team_id = &application.owner.team_id;
        let Totals { credit_ms, held_ms, settled_ms } = self.totals();
        if self.free(Pool::of(&application.kind)) == 0 {
            return Err(Failure::capacity_exceeded(team_id, self.cap()));
        }
        // Two leases would see, and guard, each other's tabs.
        if application.attachment.is_some() && self.running().any(|other| other.attachment == application.attachment) {
            let message = "Another lease is using this attached browser. Wait for it, or ask its owner to share it.";
            return Err(Failure::capacity_exceeded(team_id, 1).with_message(message));
        }
        if now >= application.start_by {
            return Err(Failure::upstream("hold", None, Recovery::Retry, "The request came too late. Try again."));
        }
        if credit_ms.is_some_and(|credit_ms| held_ms + settled_ms + application.max_ms > credit_ms) {
            return Err(Failure::credit_denied(team_id));
        }
        if self.outbox() >= MAX_OUTBOX {
            return Err(Failure::upstream(
                "hold",
                None,
                Recovery::Wait,
                "The meter is not answering. Try again later.",
            ));
        }
        Ok(())
    }

    pub fn chores(&self, now: Millis) -> Vec<Chore> {
        let revision = self.books.settings.rules_revision;
        let owed = self.live.iter().filter_map(|(id, execution)| Some(Chore::Meter(id.clone(), execution.owed()?)));
        let behind = self.running().filter(|execution| execution.rules_revision < revision);
        let overdue = self.running().filter(|execution| now >= execution.silent_at());
        owed.chain(behind.map(|execution| Chore::Inform(execution.execution_id.clone(), revision)))
            .chain(overdue.map(|execution| Chore::Probe(execution.execution_id.clone())))
            .chain(self.notices.first().map(|_| Chore::Notify))
            .collect()
    }

    /// When a slot next expires.
    pub fn wake_at(&self, now: Millis) -> Option<Millis> {
        self.running().map(Execution::silent_at).filter(|&at| at > now).min()
    }
}

impl Books {
    fn next_position(&mut self, now: Millis) -> Position {
        self.last = Position { at: now.max(self.last.at), number: self.last.number + 1 };
        self.last
    }
}
