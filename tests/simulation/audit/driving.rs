//! Who may touch a lease's pages, and when.

use oyster_browser::operation::Cause;
use oyster_browser::port::Millis;
use serde_json::Value;

use super::lending::loans_for;
use super::{Evidence, Verdict};
use crate::callers::{Call, Role};
use crate::moves::DOUBTFUL_HOST;

pub fn only_the_owner_and_borrowers_are_answered(evidence: &Evidence<'_>) -> Verdict {
    for (number, call) in evidence.run.calls.iter().enumerate() {
        let is_stranger_to = |id: &str| {
            let owner = evidence.leases[id].owner;
            call.team_id != owner.team_id || matches!(&call.role, Role::Agent(agent) if agent != owner)
        };
        let listed = call.result().and_then(|result| result.get("leases")?.as_array()).into_iter().flatten();
        let mut given = listed.filter_map(|status| status["leaseId"].as_str()).chain(call.opened());
        ensure!(!given.any(is_stranger_to), "call {number} was given another's lease");

        let Some(id) = call.lease().filter(|id| is_stranger_to(id) && loans_for(evidence, call).is_empty()) else {
            continue;
        };
        let learns_nothing = match &call.answer {
            Some(Err(failure)) => match failure.cause {
                Cause::LeaseNotFound { .. } => failure.message.starts_with("You hold no open lease"),
                _ => failure.message.starts_with("The service was interrupted"),
            },
            answer => answer.is_none(),
        };
        ensure!(learns_nothing, "call {number} was a stranger's, and heard {:?}", call.answer);
        let acted = evidence.leases[id].deeds.iter().any(|deed| Some(deed.mark) == call.mark());
        let was_lent = |retry: &Call| retry.body == call.body && !loans_for(evidence, retry).is_empty();
        ensure!(!acted || evidence.run.calls.iter().any(was_lent), "call {number} was a stranger's, and ran");
    }
    Ok(())
}

pub fn nothing_runs_after_the_end(evidence: &Evidence<'_>) -> Verdict {
    for (execution, line) in evidence.admitted() {
        let closes = evidence
            .calls_on(execution)
            .filter(|call| matches!(call.kind(), "close" | "end") && call.result().is_some());
        let end = closes.map(|call| call.ended).chain(line.ended_at).min().unwrap_or(Millis::MAX);
        // The alarm that ends it may be late, so a step that its caller began in time may still be under way.
        let late = execution.deeds.iter().find(|deed| deed.call.is_some_and(|call| call.began > end));
        ensure!(late.is_none(), "{} was used after it had ended", execution.id);
    }
    Ok(())
}

pub fn generations_are_never_reused(evidence: &Evidence<'_>) -> Verdict {
    for execution in evidence.leases.values() {
        for (first, second) in execution.deeds.iter().zip(execution.deeds.iter().skip(1)) {
            let must_differ = first.socket != second.socket || (first.by_member && !second.by_member);
            let is_fresh = second.generation >= first.generation + u32::from(must_differ);
            ensure!(is_fresh, "deed {} on {} could take an old ref", second.number, execution.id);
        }
    }
    Ok(())
}

pub fn host_lists_bind_once_confirmed(evidence: &Evidence<'_>) -> Verdict {
    for execution in evidence.executions.values() {
        for deed in execution.deeds.iter().filter(|deed| deed.mark.contains(DOUBTFUL_HOST)) {
            let asked_at = deed.call.unwrap_or(execution.call).began;
            for list in ["denyHosts", "allowHosts"] {
                let lists = evidence.settings(&execution.owner.team_id, list, asked_at, deed.began);
                ensure!(lists.contains(&&Value::Null), "{} went to {} against {list}", execution.id, deed.mark);
            }
        }
    }
    Ok(())
}
