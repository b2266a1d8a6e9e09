//! Retries are safe.

use std::collections::{BTreeMap, BTreeSet};

use oyster_browser::operation::EndReason::{BrowserLost, Closed, Idle};

use super::{Evidence, Verdict};
use crate::callers::Call;

pub fn no_action_runs_twice(evidence: &Evidence<'_>) -> Verdict {
    for execution in evidence.leases.values() {
        let mut marks = BTreeSet::new();
        for deed in execution.deeds.iter().filter(|deed| !deed.mark.is_empty()) {
            // Each browser that a reservation is given goes to its first page.
            let is_first_page = execution.was_reserved() && execution.call.mark() == Some(deed.mark);
            ensure!(
                marks.insert(deed.mark) || is_first_page || deed.call.is_some_and(Call::only_looks),
                "{} ran twice on {}",
                deed.mark,
                execution.id
            );
        }
        for mark in evidence.calls_on(execution).filter(|call| call.result().is_some()).filter_map(Call::mark) {
            ensure!(marks.contains(mark), "{mark} succeeded on {} without running", execution.id);
        }
    }
    Ok(())
}

/// Each agent's keys are its own.
fn own_key(call: &Call) -> Option<String> {
    call.key().map(|key| format!("{key} of {:?}", call.role))
}

pub fn a_step_key_has_one_result(evidence: &Evidence<'_>) -> Verdict {
    for execution in evidence.leases.values() {
        let mut used = BTreeSet::new();
        let acts = execution
            .deeds
            .iter()
            .filter_map(|deed| deed.call)
            .filter(|call| call.lease().is_some() && !call.only_looks());
        for key in acts.filter_map(own_key) {
            ensure!(used.insert(key.clone()), "two steps ran on {} under the key {key}", execution.id);
        }
        let mut results = BTreeMap::new();
        for (key, result) in evidence.calls_on(execution).filter_map(|call| own_key(call).zip(call.result())) {
            ensure!(
                *results.entry(key.clone()).or_insert(result) == result,
                "the key {key} gave two results on {}",
                execution.id
            );
        }
    }
    Ok(())
}

pub fn an_open_key_has_one_lease(evidence: &Evidence<'_>) -> Verdict {
    let calls = &evidence.run.calls;
    for first in calls.iter().filter(|call| call.kind() == "open" && call.key().is_some()) {
        let is_retry = |call: &Call| call.kind() == "open" && call.role == first.role && call.key() == first.key();
        let answered = || calls.iter().filter(|call| is_retry(call) && call.result().is_some());
        // A try that failed to open makes way for another. These endings come only to a lease that did open.
        let opened =
            evidence.admitted().filter(|(_, line)| matches!(line.end_reason, Some(Closed | Idle | BrowserLost)));
        let billed = opened.filter(|(execution, _)| is_retry(execution.call)).map(|(execution, _)| execution.lease);
        let leases: BTreeSet<_> = billed.chain(answered().filter_map(Call::opened)).collect();
        ensure!(leases.len() <= 1, "the key {:?} opened {leases:?}", first.key());
        ensure!(
            first.result().is_none() || answered().all(|call| call.body == first.body),
            "the key {:?} took two bodies",
            first.key()
        );
    }
    Ok(())
}
