//! Nothing hangs, leaks or is left behind.

use oyster_browser::browser::{Counters, GateCounters};
use oyster_browser::port::Millis;
use serde_json::json;

use super::{Evidence, Verdict};
use crate::world::{Errand, Fact, Fault, PASSWORD, Party};

/// What a call may take beyond its own `waitMs`, and what each delayed message may add.
const CALL_MS: Millis = 60_000;
const DELAY_MS: Millis = 15_000;
/// The rows that a team or the gate keeps for good.
const LASTING: &[&str] =
    &["format", "books", "notices", "usage", "trail", "secret", "profile", "attachment", "sealed", "gate"];

pub fn nothing_is_left(evidence: &Evidence<'_>) -> Verdict {
    let remains = evidence.remains;
    for books in &remains.teams {
        let none = Counters { leases: 0, quick_reads: 0, resting: 0, queued: 0, outbox: 0, notices: 0 };
        ensure!(books.counters == none, "{} still has {:?}", books.team_id, books.counters);
        ensure!(books.usage.totals.held_ms == 0, "{} still has {:?}", books.team_id, books.usage.totals);
    }
    ensure!(remains.gate == GateCounters { browsers: 0, waiting: 0 }, "the gate still has {:?}", remains.gate);
    ensure!(remains.browsers.is_empty(), "browsers {:?} still run", remains.browsers);
    Ok(())
}

pub fn every_known_browser_is_closed(evidence: &Evidence<'_>) -> Verdict {
    for execution in evidence.executions.values() {
        let has = |is_it: &dyn Fn(&Fact) -> bool| execution.times(is_it).next().is_some();
        let gave_up = has(&|fact| matches!(fact, Fact::Logged(line) if line["event"] == "teardown_abandoned"));
        let mut newest = None;
        for entry in &execution.entries {
            match (&entry.fact, newest) {
                (Fact::Launched { browser, twin: false }, _) => newest = Some(*browser),
                (Fact::Sent(Errand::Connect), Some(browser)) => {
                    let is_closed = has(&|fact| *fact == Fact::ConfirmedClosed { browser });
                    ensure!(is_closed || gave_up, "{} left browser {browser} to time out", execution.id);
                }
                _ => {}
            }
        }
    }
    Ok(())
}

pub fn all_is_forgotten(evidence: &Evidence<'_>) -> Verdict {
    for (object, key) in &evidence.remains.rows {
        let lasts = !object.starts_with("lease") && LASTING.iter().any(|prefix| key.starts_with(prefix));
        ensure!(lasts, "{object} still stores {key}");
    }
    ensure!(evidence.remains.is_at_rest, "an alarm or a timer is still set");
    Ok(())
}

pub fn every_call_ends_in_time(evidence: &Evidence<'_>) -> Verdict {
    for (number, call) in evidence.run.calls.iter().enumerate() {
        let delays = evidence.run.history.iter().filter(|entry| matches!(entry.fact, Fact::Struck(Fault::Delay)));
        let delays = delays.filter(|entry| entry.who == Party::Caller(number)).count() as Millis;
        // A key's first lease may be another call's, and fail. Some calls wait for one browser to go and another to come.
        let tries = if call.key().is_some() || matches!(call.kind(), "reopen" | "prepare" | "resume" | "handoff") {
            2
        } else {
            1
        };
        let allowed = tries * (call.body["waitMs"].as_u64().unwrap_or(0) + CALL_MS);
        let took = call.ended - call.began;
        ensure!(took <= allowed + delays * DELAY_MS, "call {number} took {took} ms");
    }
    Ok(())
}

pub fn files_come_back_whole(evidence: &Evidence<'_>) -> Verdict {
    let mut uploads = evidence.run.calls.iter().filter(|call| call.kind() == "upload").filter_map(|call| call.result());
    ensure!(uploads.all(|result| result["intact"] == true), "a file came back changed");
    Ok(())
}

pub fn logs_are_quiet(evidence: &Evidence<'_>) -> Verdict {
    let lines = evidence.run.history.iter().filter_map(|entry| match &entry.fact {
        Fact::Logged(line) => Some(line.to_string()),
        Fact::Reported(event) => Some(json!(event).to_string()),
        _ => None,
    });
    let trails = evidence.remains.teams.iter().map(|books| serde_json::to_string(&books.trail).unwrap());
    for line in lines.chain(trails) {
        ensure!(
            !["secret", "example.com", PASSWORD].iter().any(|private| line.contains(private)),
            "this says too much: {line}"
        );
    }
    Ok(())
}
