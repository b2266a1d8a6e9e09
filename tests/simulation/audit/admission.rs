//! Who gets a slot, a hold and a launch, and when.

use oyster_browser::operation::Cause;
use oyster_browser::port::Millis;
use oyster_browser::team::Statement;

use super::evidence::Execution;
use super::{Evidence, Verdict};
use crate::world::{Errand, Fact};

/// Whether it had a slot both before and after `at`, by the ledger or by what it was seen to do.
fn runs_at(execution: &Execution<'_>, statement: &Statement, at: Millis) -> bool {
    statement.created_at <= at && execution.signs_of_work().chain(statement.ended_at).any(|later| later > at)
}

fn share_slots(one: &Execution<'_>, other: &Execution<'_>) -> bool {
    one.id != other.id && one.owner.team_id == other.owner.team_id && one.is_lease() == other.is_lease()
}

/// Those that the team had admitted before it.
fn earlier<'a>(
    evidence: &'a Evidence<'_>,
    execution: &'a Execution<'_>,
) -> impl Iterator<Item = (&'a Execution<'a>, &'a Statement)> {
    let books = evidence.remains.teams.iter().filter(|books| books.team_id == execution.owner.team_id);
    let ledger = books.flat_map(|books| books.usage.executions.iter().rev());
    ledger
        .take_while(|line| *line.execution_id != *execution.id)
        .map(|line| (&evidence.executions[&*line.execution_id], line))
}

pub fn no_team_exceeds_its_cap(evidence: &Evidence<'_>) -> Verdict {
    let default = evidence.run.deployment.limits.max_concurrent_per_team.into();
    for (execution, &Statement { created_at: at, .. }) in evidence.admitted() {
        let caps = evidence.settings(&execution.owner.team_id, "maxConcurrent", at, at);
        let cap = caps.iter().map(|cap| cap.as_u64().unwrap_or(default)).max().unwrap();
        let rivals = earlier(evidence, execution)
            .filter(|(other, line)| share_slots(execution, other) && runs_at(other, line, at));
        let taken = rivals.count() as u64;
        ensure!(taken < cap, "{} got a slot when {taken} of {cap} were taken", execution.id);
    }
    Ok(())
}

pub fn no_team_exceeds_its_credit(evidence: &Evidence<'_>) -> Verdict {
    for (execution, &Statement { created_at: at, max_ms, .. }) in evidence.admitted() {
        let credits = evidence.settings(&execution.owner.team_id, "creditMs", at, at);
        let credit = credits.iter().map(|credit| credit.as_u64().unwrap_or(Millis::MAX)).max().unwrap();
        let bound = earlier(evidence, execution)
            .map(|(other, line)| if runs_at(other, line, at) { line.max_ms } else { line.used_ms });
        let needed = bound.sum::<Millis>() + max_ms;
        ensure!(needed <= credit, "{} brought its team to {needed} ms of {credit}", execution.id);
    }
    Ok(())
}

pub fn the_queue_keeps_its_order(evidence: &Evidence<'_>) -> Verdict {
    let joined_at = |execution: &Execution<'_>| {
        execution.times(|fact| matches!(fact, Fact::Delivered { subject, .. } if subject == "admit")).next()
    };
    let is_refusal = |fact: &Fact| matches!(fact, Fact::Replied { refusal: Some(Cause::CapacityExceeded { .. }), subject, .. } if subject == "admit");
    for first in evidence.executions.values() {
        let admitted_at = first.statement.map(|statement| statement.created_at);
        let Some(waited_until) = admitted_at.or_else(|| first.times(is_refusal).next()) else { continue };
        // One that has told its team of its end is no longer waiting, though its request may still be in the queue.
        let withdrew_at =
            first.times(|fact| matches!(fact, Fact::Delivered { subject, .. } if subject == "tell")).next();
        let waited_until = waited_until.min(withdrew_at.unwrap_or(Millis::MAX));
        for (second, statement) in evidence.admitted().filter(|(second, _)| share_slots(first, second)) {
            let overtook = joined_at(first) < joined_at(second) && statement.created_at < waited_until;
            ensure!(!overtook, "{} overtook {} in the queue", second.id, first.id);
        }
    }
    Ok(())
}

pub fn launches_keep_their_distance(evidence: &Evidence<'_>) -> Verdict {
    let account = evidence.run.deployment.limits.account;
    let is_pass = |fact: &Fact| matches!(fact, Fact::Replied { subject, refusal: None, .. } if subject == "enter");
    let passes: Vec<_> = evidence.run.history.iter().filter(|entry| is_pass(&entry.fact)).collect();
    for pair in passes.windows(2) {
        let gap = pair[1].at - pair[0].at;
        ensure!(
            account.is_some_and(|account| gap >= account.launch_interval_ms),
            "{} passed after {gap} ms",
            pair[1].who
        );
    }
    for execution in evidence.executions.values() {
        let (mut has_passed, mut not_before) = (false, 0);
        for entry in &execution.entries {
            match entry.fact {
                Fact::Throttled { until } => not_before = until,
                Fact::Sent(errand @ (Errand::Create | Errand::Read)) => {
                    let is_gated = account.is_some() && errand == Errand::Create;
                    ensure!(std::mem::take(&mut has_passed) || !is_gated, "{} went round the gate", execution.id);
                    ensure!(entry.at >= not_before, "{} did not heed Retry-After", execution.id);
                }
                _ => has_passed |= is_pass(&entry.fact),
            }
        }
    }
    Ok(())
}

pub fn the_account_has_room_for_every_browser(evidence: &Evidence<'_>) -> Verdict {
    let Some(account) = evidence.run.deployment.limits.account else { return Ok(()) };
    let mut living = Vec::new();
    for entry in &evidence.run.history {
        match entry.fact {
            Fact::Launched { browser, twin: false } => living.push((browser, entry.at)),
            Fact::Died { browser } => living.retain(|(other, _)| *other != browser),
            _ => continue,
        }
        // One may end in the very millisecond in which another begins.
        let at_once = living.iter().filter(|(browser, _)| evidence.died_at(*browser) > entry.at).count();
        ensure!(at_once <= account.max_browsers as usize, "{} launched with {living:?} running", entry.who);
    }
    Ok(())
}
