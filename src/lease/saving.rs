use serde::{Deserialize, Serialize};

use crate::port::Millis;

/// The least time between two saves that nothing but use has called for.
const EVERY_MS: Millis = 25_000;

/// How far a lease's logins have got on their way to its profile. Each save has a number, so none is overlooked.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Saving {
    /// Not until the profile is in the browser, whose emptiness would otherwise read as signing out of everything.
    pub is_on: bool,
    pub asked: u32,
    /// Read from the browser and stored with the lease.
    pub captured: u32,
    pub delivered: u32,
    asked_at: Millis,
}

impl Saving {
    pub(super) fn ask(&mut self, now: Millis) {
        if self.is_on {
            self.asked += 1;
            self.asked_at = now;
        }
    }

    pub(super) fn ask_if_due(&mut self, last_used: Millis, now: Millis) {
        // A page goes on working for a moment after a call, so use shortly before the last save counts too.
        if now >= self.asked_at + EVERY_MS && last_used + EVERY_MS >= self.asked_at {
            self.ask(now);
        }
    }

    pub fn is_done(&self) -> bool {
        self.delivered == self.asked
    }
}
