//! How much of the debugger pipe a lease's pages may fill with events. All leases' replies queue behind them.

use std::cell::Cell;
use std::time::{Duration, Instant};

const BURST_BYTES: u32 = 64 << 20;
const BYTES_PER_SECOND: u32 = 2 << 20;

/// A leaky bucket, kept as the time at which it will be empty.
pub struct Allowance(Cell<Instant>);

impl Allowance {
    pub fn new(now: Instant) -> Self {
        Self(now.into())
    }

    /// Tells whether the bytes were within the allowance.
    pub fn spend(&self, bytes: usize, now: Instant) -> bool {
        let time_for = |bytes: u32| Duration::from_secs(bytes.into()) / BYTES_PER_SECOND;
        self.0.set(self.0.get().max(now) + time_for(bytes.try_into().unwrap_or(u32::MAX)));
        self.0.get() <= now + time_for(BURST_BYTES)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_steady_rate_lasts_and_quiet_saves_up_one_burst_at_most() {
        let start = Instant::now();
        let (allowance, at) = (Allowance::new(start), |second| start + Duration::from_secs(second));
        assert!((0..100).all(|second| allowance.spend(2 << 20, at(second))));
        assert!(allowance.spend(64 << 20, at(1_000)));
        assert!(!allowance.spend(1, at(1_000)));
        assert!(allowance.spend(1 << 20, at(1_001)));
    }
}
