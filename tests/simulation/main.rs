//! The real machines and objects, under seeded faults and before an auditor.
//!
//! | Command | Runs |
//! | --- | --- |
//! | `cargo test --test simulation` | 2,000 schedules |
//! | `SCHEDULES=1000000 cargo test --release --test simulation -- --nocapture` | a million, on all cores; `FROM` sets the first seed |
//! | `SEED=7 cargo test --test simulation -- --nocapture schedules` | one, and prints its trace |

#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used, reason = "all of this is a test")]

mod audit;
mod callers;
mod coverage;
mod lending;
mod members;
mod moves;
mod schedule;
mod world;

use std::collections::BTreeMap;
use std::thread;

use audit::{Violation, audit};
use coverage::Coverage;

const DEFAULT_SCHEDULES: u64 = 2_000;

fn setting(name: &str) -> Option<u64> {
    let text = std::env::var(name).ok()?.trim().replace([',', '_'], "");
    Some(text.parse().unwrap_or_else(|_| panic!("{name} must be a whole number")))
}

fn explore(seeds: impl Iterator<Item = u64>) -> (Coverage, Vec<(u64, Violation)>) {
    let (mut coverage, mut violations) = (Coverage::default(), Vec::new());
    for seed in seeds {
        let run = schedule::run(seed);
        coverage.count(&run);
        violations.extend(audit(&run).err().map(|violation| (seed, violation)));
    }
    (coverage, violations)
}

#[test]
fn schedules_break_no_rule() {
    if let Some(seed) = setting("SEED") {
        let run = schedule::run(seed);
        println!("{}", run.trace());
        return assert_eq!(audit(&run), Ok(()));
    }
    let (first, schedules) = (setting("FROM").unwrap_or(0), setting("SCHEDULES").unwrap_or(DEFAULT_SCHEDULES));
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let (mut coverage, mut broken) = (Coverage::default(), BTreeMap::<_, BTreeMap<_, _>>::new());
    thread::scope(|scope| {
        let start = |core| scope.spawn(move || explore((first + core as u64..first + schedules).step_by(cores)));
        for explorer in (0..cores).map(start).collect::<Vec<_>>() {
            let (reached, violations) = explorer.join().unwrap();
            coverage.absorb(reached);
            for (seed, Violation { check, detail }) in violations {
                broken.entry(check).or_default().insert(seed, detail);
            }
        }
    });
    println!("{schedules} schedules\n{coverage}");
    for (check, seeds) in &broken {
        println!("\n\"{check}\" is broken in {} schedules:", seeds.len());
        seeds.iter().take(5).for_each(|(seed, detail)| println!("  SEED={seed}: {detail}"));
    }
    assert!(broken.is_empty(), "rules were broken: set SEED to see how");
    let missing = coverage.missing();
    assert!(schedules < DEFAULT_SCHEDULES || missing.is_empty(), "no schedule reached {missing:?}");
}

#[test]
fn a_seed_replays_exactly() {
    for seed in 0..50 {
        let (first, again) = (schedule::run(seed), thread::spawn(move || schedule::run(seed).trace()));
        assert_eq!(first.trace(), again.join().unwrap(), "seed {seed}");
        assert_ne!(first.history, schedule::run(seed + 50).history);
    }
}
