//! Counts what the schedules reached, since a check on what never happens proves nothing.

use std::collections::BTreeMap;
use std::fmt;

use oyster_browser::operation::{Cause, EndReason, Happening, Obstacle};
use oyster_browser::team::ExecutionState;

use crate::callers::{Call, Role};
use crate::schedule::Run;
use crate::world::{Fact, Fault, ODDS};

/// Every ending, failure, event and situation that the checks are about. Each fault is required too.
const REQUIRED: &[(&str, &[&str])] = &[
    (
        "ending",
        &[
            "Closed",
            "Idle",
            "Lifetime",
            "Admin",
            "BrowserLost",
            "RulesTightened",
            "Failed",
            "Aborted",
            "Interrupted",
            "Read",
            "Silent",
            "Suspended",
            "Released",
            "BrowserReplaced",
        ],
    ),
    (
        "failure",
        &[
            "UrlDenied",
            "Upstream",
            "Timeout",
            "LeaseNotFound",
            "LeasePaused",
            "CapacityExceeded",
            "CreditDenied",
            "ActionFailed",
            "OutcomeUnknown",
            "NotStarted",
            "Suspended",
            "Unauthorized",
            "InvalidInput",
        ],
    ),
    (
        "log",
        &[
            "settled",
            "released",
            "storage_failed",
            "reap_close_failed",
            "reap_settle_failed",
            "settle_failed",
            "open_cleanup_failed",
            "read_release_failed",
            "teardown_failed",
            "teardown_abandoned",
        ],
    ),
    (
        "success",
        &[
            "open",
            "markdown",
            "type",
            "navigate",
            "screenshot",
            "wait",
            "close",
            "status",
            "handoff",
            "resume",
            "takeover",
            "reopen",
            "fill",
            "upload",
            "configure",
            "end",
            "prepare",
            "suspend",
            "share",
            "unshare",
            "attach",
            "release",
        ],
    ),
    ("trail", &["Opened", "Handoff", "Takeover", "Handback", "Lapse", "Ended"]),
    (
        "seen",
        &[
            "abort",
            "closing",
            "member acted",
            "notice",
            "open repeated",
            "step repeated",
            "queued",
            "released",
            "read by provider",
            "read in session",
            "stranger",
            "throttled",
            "logins restored",
            "resumed",
            "borrower acted",
            "withdrew",
            "expired",
        ],
    ),
];

#[derive(Default)]
pub struct Coverage {
    reached: BTreeMap<&'static str, BTreeMap<String, u64>>,
    faults: BTreeMap<Fault, u64>,
}

impl Coverage {
    pub fn count(&mut self, run: &Run) {
        for entry in &run.history {
            match &entry.fact {
                Fact::Struck(fault) => *self.faults.entry(*fault).or_default() += 1,
                Fact::Logged(line) => self.add("log", line["event"].as_str().unwrap_or_default(), 1),
                Fact::Restored { cookies } => self.add("seen", "logins restored", cookies.len() as u64),
                Fact::Began { caller, .. } => self.add("seen", "borrower acted", (caller.number > 0).into()),
                Fact::Withdrew => self.add("seen", "withdrew", 1),
                Fact::Noticed(_) => self.add("seen", "notice", 1),
                Fact::Throttled { .. } => self.add("seen", "throttled", 1),
                Fact::ReadByProvider { .. } => self.add("seen", "read by provider", 1),
                _ => {}
            }
        }
        (0..run.calls.len()).for_each(|number| self.count_call(&run.calls[number], &run.calls[..number], run));
        for books in run.remains.iter().flat_map(|remains| &remains.teams) {
            for line in &books.usage.executions {
                line.end_reason.iter().for_each(|reason| self.add("ending", &variant(reason), 1));
                self.add("seen", "released", (line.state == ExecutionState::Released).into());
                let is_in_session = line.end_reason == Some(EndReason::Read) && !run.deployment.has_quick_reads;
                self.add("seen", "read in session", is_in_session.into());
                let asked_at = run.history.iter().find(|entry| {
                    entry.who.lease() == Some(&line.execution_id) && matches!(entry.fact, Fact::Delivered { .. })
                });
                self.add("seen", "queued", asked_at.is_some_and(|entry| entry.at < line.created_at).into());
            }
            for entry in &books.trail.entries {
                let has_lapsed = entry.what == Happening::Handback(Default::default());
                self.add("trail", &if has_lapsed { "Lapse".into() } else { variant(&entry.what) }, 1);
            }
        }
    }

    fn count_call(&mut self, call: &Call, earlier: &[Call], run: &Run) {
        let opener = run.calls.iter().find(|open| call.lease().is_some() && open.opened() == call.lease());
        let is_stranger = matches!(call.role, Role::Agent(_)) && opener.is_some_and(|open| open.role != call.role);
        self.add("seen", "stranger", is_stranger.into());
        match &call.answer {
            None => self.add("seen", "abort", 1),
            Some(Err(failure)) => match &failure.cause {
                Cause::ActionFailed {
                    reason: reason @ (Obstacle::OutcomeUnknown | Obstacle::NotStarted | Obstacle::Suspended),
                } => self.add("failure", &variant(reason), 1),
                cause => self.add("failure", &variant(cause), 1),
            },
            Some(Ok(result)) => {
                self.add("success", call.kind(), 1);
                self.add("seen", "resumed", result.get("lost").is_some().into());
                self.add("seen", "expired", (result["endReason"] == "expired").into());
                self.add("seen", "closing", (result["provider"] == "closing").into());
                self.add(
                    "seen",
                    "member acted",
                    (matches!(call.role, Role::Member(_)) && call.mark().is_some()).into(),
                );
                let is_repeat = call.key().is_some()
                    && earlier.iter().any(|first| first.body == call.body && first.result().is_some());
                self.add(
                    "seen",
                    if call.kind() == "open" { "open repeated" } else { "step repeated" },
                    is_repeat.into(),
                );
            }
        }
    }

    pub fn absorb(&mut self, other: Self) {
        for (group, counts) in other.reached {
            counts.iter().for_each(|(name, count)| self.add(group, name, *count));
        }
        other.faults.into_iter().for_each(|(fault, count)| *self.faults.entry(fault).or_default() += count);
    }

    pub fn missing(&self) -> Vec<String> {
        let required = REQUIRED.iter().flat_map(|(group, names)| names.iter().map(move |name| (*group, *name)));
        let unreached =
            required.filter(|(group, name)| self.reached.get(group).is_none_or(|counts| !counts.contains_key(*name)));
        let unstruck = ODDS.iter().filter(|(fault, _)| !self.faults.contains_key(fault));
        unreached
            .map(|(group, name)| format!("{group} {name}"))
            .chain(unstruck.map(|(fault, _)| variant(fault)))
            .collect()
    }

    fn add(&mut self, group: &'static str, name: &str, count: u64) {
        if count > 0 {
            *self.reached.entry(group).or_default().entry(name.into()).or_default() += count;
        }
    }
}

fn variant(value: &impl fmt::Debug) -> String {
    format!("{value:?}").chars().take_while(char::is_ascii_alphabetic).collect()
}

impl fmt::Display for Coverage {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.reached.iter().try_for_each(|(group, counts)| writeln!(formatter, "{group}: {counts:?}"))?;
        write!(formatter, "fault: {:?}", self.faults)
    }
}
