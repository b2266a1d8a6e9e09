//! The bounds on one team's calls. They are kept in memory, so that no shared object sits on the path of a call.

use std::cell::RefCell;
use std::collections::HashMap;

use crate::operation::{Failure, Name, Recovery};
use crate::port::Millis;

/// A team may spend this many seconds' worth of calls at once.
const BURST_SECONDS: f64 = 2.0;
const MIN_TEAMS_BEFORE_SWEEP: usize = 1_024;

#[derive(Default)]
pub struct Pace(RefCell<Buckets>);

#[derive(Default)]
struct Buckets {
    /// When each team will have earned back all that it has spent.
    rested_at: HashMap<Name, f64>,
    sweep_at_len: usize,
}

impl Pace {
    pub(super) fn admit(&self, team_id: &Name, per_second: u32, now: Millis) -> Result<(), Failure> {
        let now = now as f64;
        let buckets = &mut *self.0.borrow_mut();
        if buckets.rested_at.len() >= buckets.sweep_at_len {
            buckets.rested_at.retain(|_, rested_at| *rested_at > now);
            buckets.sweep_at_len = MIN_TEAMS_BEFORE_SWEEP.max(2 * buckets.rested_at.len());
        }
        let rested_at = buckets.rested_at.entry(team_id.clone()).or_default();
        if *rested_at - now >= BURST_SECONDS * 1_000.0 {
            let message = format!("The team is making more than {per_second} calls a second. Slow down and try again.");
            let failure = Failure::capacity_exceeded(team_id, per_second).with_message(message);
            return Err(Failure { recovery: Recovery::Retry, ..failure });
        }
        *rested_at = rested_at.max(now) + 1_000.0 / f64::from(per_second);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_team_gets_a_burst_and_then_its_rate_whatever_others_do() {
        let pace = Pace::default();
        let admitted =
            |team: &str, now| (0..99).filter(|_| pace.admit(&team.parse().unwrap(), 10, now).is_ok()).count();
        assert_eq!(admitted("loud", 5_000), 20);
        assert_eq!(admitted("loud", 5_500), 5);
        assert_eq!(admitted("quiet", 5_500), 20);
        assert_eq!(admitted("loud", 60_000), 20);
    }
}
