//! A lease that stands with no execution: reserved, or suspended.

use serde::{Deserialize, Serialize};

use super::{Browser, Lease, Phase, Saving, Terms};
use crate::operation::{ExecutionId, Failure, Obstacle, Readiness, Recovery};
use crate::port::Millis;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Rest {
    pub is_suspension: bool,
    pub until: Millis,
}

/// How far the team has heard of a lease's rests.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Listing {
    pub changes: u32,
    pub(super) told: u32,
}

impl Rest {
    pub fn state(self) -> Readiness {
        if self.is_suspension { Readiness::Suspended } else { Readiness::Reserved }
    }

    /// For a call that needs a browser, and does not start one.
    pub fn refusal(self) -> Failure {
        let (obstacle, message) = match self.is_suspension {
            true => (Obstacle::Suspended, "This lease is suspended. Its owner must `resume` it first."),
            false => (Obstacle::NotStarted, "This lease has no browser yet. Navigate, or `prepare` it, first."),
        };
        Failure::action_failed(obstacle, Recovery::None, message)
    }
}

impl Lease {
    pub fn is_reserved(&self) -> bool {
        self.rest.is_some_and(|rest| !rest.is_suspension)
    }

    pub fn is_suspended(&self) -> bool {
        self.rest.is_some_and(|rest| rest.is_suspension)
    }

    /// Whether nothing more is owed for its last execution.
    pub fn is_wound_down(&self) -> bool {
        !self.is_running() && !self.slot && !self.permit && !self.has_browser() && self.saving.is_done()
    }

    pub fn may_begin(&self) -> bool {
        self.is_known && self.rest.is_some() && self.is_wound_down()
    }

    pub fn is_listed(&self) -> bool {
        self.listing.told == self.listing.changes
    }

    pub(super) fn set_rest(&mut self, rest: Option<Rest>) {
        self.listing.changes += u32::from(self.rest != rest);
        self.rest = rest;
    }

    /// The rest stands until the execution is open, so that one that fails leaves the lease as it was.
    pub(super) fn begin(&mut self, execution_id: ExecutionId, terms: Terms, now: Millis) {
        (self.charter.execution_id, self.charter.terms) = (execution_id, terms);
        (self.phase, self.browser, self.saving) = (Phase::Admitting, Browser::None, Saving::default());
        (self.slot, self.admission_in_doubt) = (true, true);
        (self.launch_by, self.next_beat) = (terms.start_by, now + terms.beat_ms());
        (self.started_at, self.last_used, self.last_alive) = (None, now, now);
        self.failure = None;
    }
}
