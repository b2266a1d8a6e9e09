//! Holds, bills and the books.

use oyster_browser::operation::{EndReason, Happening};
use oyster_browser::port::Millis;
use oyster_browser::team::ExecutionState::{Released, Settled};
use oyster_browser::team::MeterCall::{self, Hold, Release, Settle, Start};

use super::evidence::Execution;
use super::{Evidence, Verdict};
use crate::callers::Role;
use crate::world::{Errand, Fact};

fn granted_at(execution: &Execution<'_>, wanted: MeterCall) -> Option<Millis> {
    execution.times(move |fact| matches!(fact, Fact::HubAnswered { call, granted: true, .. } if *call == wanted)).next()
}

pub fn every_hold_ends_once_and_in_order(evidence: &Evidence<'_>) -> Verdict {
    for execution in evidence.executions.values().filter(|_| evidence.run.deployment.has_hub) {
        let id = execution.id;
        let mut charges = Vec::new();
        for entry in &execution.entries {
            let Fact::Charged { call, charge } = &entry.fact else { continue };
            ensure!(charge.owner == *execution.owner, "{id} was charged to {:?}", charge.owner);
            ensure!(charge.used_ms.is_some() == (*call == Settle), "{id} had {call:?} with {:?}", charge.used_ms);
            // Anything but a hold may be repeated, word for word.
            if *call == Hold || charges.last() != Some(&(*call, charge)) {
                charges.push((*call, charge));
            }
        }
        let calls: Vec<_> = charges.iter().map(|(call, _)| *call).collect();
        let state = match (&calls[..], granted_at(execution, Start)) {
            ([] | [Hold], _) if granted_at(execution, Hold).is_none() => None,
            ([Hold, Start, Settle], Some(_)) => Some(Settled),
            ([Release] | [Hold, Release] | [Hold, Start, Release], None) => Some(Released),
            _ => return Err(format!("the Hub was sent {calls:?} for {id}")),
        };
        let last = charges.last().filter(|_| state.is_some());
        ensure!(
            last.is_none_or(|(call, _)| granted_at(execution, *call).is_some()),
            "the Hub never heard how {id} ended"
        );
        let told = state.zip(last).map(|(state, (_, charge))| (state, charge.max_ms, charge.used_ms.unwrap_or(0)));
        let booked = execution.statement.map(|line| (line.state, line.max_ms, line.used_ms));
        ensure!(told == booked, "for {id} the Hub has {told:?} and the ledger {booked:?}");
    }
    Ok(())
}

pub fn work_waits_for_its_hold_and_start(evidence: &Evidence<'_>) -> Verdict {
    for execution in evidence.executions.values() {
        let (id, line) = (execution.id, execution.statement);
        let (held_at, started_at) = match evidence.run.deployment.has_hub {
            true => (granted_at(execution, Hold), granted_at(execution, Start)),
            false => (line.map(|line| line.created_at), line.and_then(|line| line.started_at)),
        };
        let follows = |first: Option<Millis>, then: Millis| first.is_some_and(|first| first <= then);
        ensure!(execution.signs_of_work().all(|at| follows(held_at, at)), "{id} took a browser with no hold");
        let browses_unstarted = execution.deeds.iter().any(|deed| !follows(started_at, deed.began));
        ensure!(!(execution.is_lease() && browses_unstarted), "{id} was used before it started");
        let was_given = match execution.is_lease() {
            true => !execution.was_reserved() && evidence.run.calls.iter().any(|call| call.opened() == Some(id)),
            false => execution.call.result().is_some(),
        };
        ensure!(!was_given || line.is_some_and(|line| line.state == Settled), "{id} was given, and not billed");
    }
    Ok(())
}

pub fn bills_fit_what_was_used(evidence: &Evidence<'_>) -> Verdict {
    for (execution, line) in evidence.admitted() {
        let (id, used_ms) = (execution.id, line.used_ms);
        ensure!(used_ms <= line.max_ms, "{id} was billed {used_ms} ms on a hold of {}", line.max_ms);
        let Some(started_at) = line.started_at else {
            ensure!(line.state == Released && used_ms == 0, "{id} never started, and is {:?}", line.state);
            continue;
        };
        ensure!(line.state == Settled, "{id} started, and is {:?}", line.state);
        let (least, most) = if execution.is_lease() {
            let (browser, launched_at) = execution.last_browser().ok_or_else(|| format!("{id} had no browser"))?;
            let closes = execution.times(|fact| matches!(fact, Fact::Sent(Errand::Close) | Fact::Withdrew));
            let lost_at = closes.filter(|&at| at > launched_at).fold(evidence.died_at(browser), Millis::min);
            let seen =
                execution.deeds.first().zip(execution.deeds.last()).filter(|_| !execution.was_disturbed(evidence.run));
            (seen.map_or(0, |(first, last)| last.began - first.began), lost_at.saturating_sub(started_at))
        } else {
            let reported = execution.entries.iter().find_map(|entry| match entry.fact {
                Fact::ReadByProvider { browser_ms } => browser_ms,
                _ => None,
            });
            let least = reported.filter(|_| line.end_reason != Some(EndReason::Silent)).unwrap_or(0).min(line.max_ms);
            (least, reported.unwrap_or(started_at - line.created_at))
        };
        ensure!((least..=most).contains(&used_ms), "{id} was billed {used_ms} ms, and used {least} to {most}");
    }
    Ok(())
}

pub fn endings_have_their_cause(evidence: &Evidence<'_>) -> Verdict {
    let limits = evidence.run.deployment.limits;
    for (execution, line) in evidence.admitted() {
        let (Some(reason), Some(at)) = (line.end_reason, line.ended_at) else { continue };
        let was_asked = |kind: &str, role: Role| {
            evidence.calls_on(execution).any(|call| call.kind() == kind && call.role == role && call.began <= at)
        };
        let has_cause = match reason {
            EndReason::Closed => was_asked("close", Role::Agent(execution.owner.clone())),
            EndReason::Suspended => was_asked("suspend", Role::Agent(execution.owner.clone())),
            EndReason::Admin => was_asked("end", Role::Admin),
            EndReason::Lifetime => line.started_at.is_some_and(|started_at| at >= started_at + line.max_ms),
            EndReason::Idle => {
                let last_use = execution
                    .deeds
                    .iter()
                    .map(|deed| deed.ended)
                    .max()
                    .filter(|_| !execution.was_disturbed(evidence.run));
                last_use.or(line.started_at).is_some_and(|last_use| at >= last_use + limits.idle_timeout_ms)
            }
            _ => true,
        };
        ensure!(has_cause, "{} ended as {reason:?} for no reason", execution.id);
    }
    Ok(())
}

pub fn the_books_add_up(evidence: &Evidence<'_>) -> Verdict {
    for books in &evidence.remains.teams {
        let (totals, lines) = (books.usage.totals, &books.usage.executions);
        let billed: Millis = lines.iter().map(|line| line.used_ms).sum();
        ensure!(
            totals.settled_ms == billed,
            "{} has settled {} ms, on bills of {billed}",
            books.team_id,
            totals.settled_ms
        );
        for line in lines {
            let id = &line.execution_id;
            let is_theirs = |Execution { owner, .. }: &Execution<'_>| {
                (&owner.team_id, &owner.agent_id, &owner.session_id)
                    == (&books.team_id, &line.agent_id, &line.session_id)
            };
            ensure!(evidence.executions.get(&**id).is_some_and(is_theirs), "{id} is booked to the wrong owner");
            ensure!(lines.iter().filter(|other| other.execution_id == *id).count() == 1, "{id} is booked twice");
            let Some(lease_id) = &line.lease_id else { continue };
            let trail = books.trail.entries.iter().filter(|entry| entry.lease_id == *lease_id).map(|entry| &entry.what);
            let billed = lines.iter().filter(|other| other.lease_id == line.lease_id && other.state == Settled);
            let endings = billed.filter_map(|line| line.end_reason);
            // With a slow Hub, the entries of two executions can come in any order.
            let sorted = |mut bounds: Vec<Happening>| {
                bounds.sort_by_key(|what| format!("{what:?}"));
                bounds
            };
            let bounds = sorted(
                trail.filter(|what| matches!(what, Happening::Opened | Happening::Ended { .. })).cloned().collect(),
            );
            let expected =
                sorted(endings.flat_map(|reason| [Happening::Opened, Happening::Ended { reason }]).collect());
            ensure!(bounds == expected, "the trail of {lease_id} has {bounds:?}");
        }
    }
    Ok(())
}
