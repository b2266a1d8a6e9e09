//! Leases that rest, are lent, or are in an attached browser.

use std::collections::BTreeSet;

use oyster_browser::operation::EndReason;
use oyster_browser::page::Caller;

use super::evidence::Execution;
use super::{Evidence, Verdict};
use crate::callers::{Call, Role};
use crate::world::Fact;

/// The owner's `share` calls that may have stood at some time during a call.
pub fn loans_for<'a>(evidence: &Evidence<'a>, call: &Call) -> Vec<&'a Call> {
    let (Role::Agent(agent), Some(lease)) = (&call.role, call.lease().and_then(|id| evidence.leases.get(id))) else {
        return Vec::new();
    };
    let naming = |kind: &'static str| {
        let names = |other: &Call| {
            [other.text("agentId"), other.text("sessionId")] == [Some(&*agent.agent_id), Some(&*agent.session_id)]
        };
        evidence.calls_on(lease).filter(move |other| other.kind() == kind && names(other))
    };
    let is_revoked = |share: &Call| {
        naming("unshare").any(|unshare| share.was_done_before(unshare.began) && unshare.was_done_before(call.began))
    };
    let by_owner = naming("share").filter(|share| share.role == Role::Agent(lease.owner.clone()));
    // A call with no result may arrive at any time.
    let may_stand = |share: &&Call| !is_revoked(share) && (share.began <= call.ended || call.result().is_none());
    by_owner.filter(may_stand).filter(|_| agent.team_id == lease.owner.team_id).collect()
}

pub fn borrowers_keep_to_their_share(evidence: &Evidence<'_>) -> Verdict {
    for lease in evidence.leases.values() {
        let is_borrowers = |call: &Call| matches!(&call.role, Role::Agent(agent) if agent != lease.owner);
        for call in evidence.calls_on(lease).filter(|call| is_borrowers(call) && call.result().is_some()) {
            ensure!(
                !matches!(call.kind(), "close" | "suspend" | "resume" | "share"),
                "a borrower could {}",
                call.kind()
            );
        }
        for (deed, call) in lease.deeds.iter().filter_map(|deed| Some((deed, deed.call?))) {
            ensure!(is_borrowers(call) == (deed.caller != Caller::OWNER), "deed {} is misattributed", deed.number);
            let may_see_all = || {
                evidence
                    .calls_on(lease)
                    .filter(|retry| retry.body == call.body)
                    .flat_map(|retry| loans_for(evidence, retry))
                    .any(|share| share.text("tabs") == Some("all"))
            };
            ensure!(!is_borrowers(call) || !deed.caller.sees_all || may_see_all(), "deed {} saw all", deed.number);
        }
    }
    Ok(())
}

fn applied_at(execution: &Execution<'_>) -> u64 {
    execution.times(|fact| matches!(fact, Fact::Applied { .. })).next().unwrap()
}

pub fn a_lease_starts_only_when_asked(evidence: &Evidence<'_>) -> Verdict {
    const PAGELESS: [&str; 9] = ["status", "wait", "close", "suspend", "share", "unshare", "upload", "end", "takeover"];
    for lease in evidence.leases.values() {
        let (mut is_suspended, mut is_over) = (false, false);
        for (number, execution) in evidence.executions_of(lease).enumerate() {
            let at = applied_at(execution);
            let earlier = || evidence.calls_on(lease).filter(|call| call.began <= at);
            let is_closed = earlier().any(|call| matches!(call.kind(), "close" | "end") && call.was_done_before(at));
            ensure!(!is_over && !is_closed, "{} started again after its end", lease.id);
            let asks = |call: &Call| match call.role {
                Role::Agent(_) if is_suspended => call.kind() == "resume",
                Role::Agent(_) => !PAGELESS.contains(&call.kind()),
                _ => false,
            };
            let is_asked = earlier().any(|call| asks(call) && !call.was_done_before(at));
            ensure!(is_asked || (number == 0 && !lease.was_reserved()), "{} started unasked", execution.id);
            let reason = execution.statement.and_then(|line| line.end_reason);
            let was_used = execution.deeds.iter().any(|deed| deed.call.is_some_and(|call| call.lease().is_some()));
            is_suspended |= reason == Some(EndReason::Suspended);
            is_over = was_used && !matches!(reason, Some(EndReason::Suspended | EndReason::Silent));
        }
    }
    Ok(())
}

/// No page removes a cookie, so all that was ever typed should be there.
pub fn a_suspension_keeps_the_logins(evidence: &Evidence<'_>) -> Verdict {
    for lease in evidence.leases.values().filter(|lease| evidence.calls_on(lease).all(|call| call.kind() != "reopen")) {
        let mut typed = BTreeSet::new();
        for execution in evidence.executions_of(lease) {
            let restored = execution.entries.iter().rev().find_map(|entry| match &entry.fact {
                Fact::Restored { cookies } => Some(cookies.iter().map(String::as_str).collect()),
                _ => None,
            });
            let is_used = !execution.deeds.is_empty();
            ensure!(
                !is_used || typed.is_subset(&restored.unwrap_or_default()),
                "{} lacks some of {typed:?}",
                execution.id
            );
            let typing = execution.deeds.iter().filter(|deed| deed.call.is_some_and(|call| call.kind() == "type"));
            typed.extend(typing.map(|deed| deed.mark));
        }
    }
    Ok(())
}

pub fn an_attachment_is_one_browser_with_one_lease(evidence: &Evidence<'_>) -> Verdict {
    for books in &evidence.remains.teams {
        let calls =
            |kind| evidence.run.calls.iter().filter(move |call| call.team_id == books.team_id && call.kind() == kind);
        let users: Vec<_> =
            evidence.admitted().filter(|(user, _)| user.is_attached() && user.owner.team_id == books.team_id).collect();
        let met = users.iter().flat_map(|(user, _)| &user.entries).filter_map(|entry| match entry.fact {
            Fact::Attached { browser } => Some(browser),
            _ => None,
        });
        let (met, registrations) = (met.collect::<BTreeSet<_>>(), calls("attach").count());
        ensure!(met.len() <= registrations, "{} adopted one of {met:?}", books.team_id);

        for (user, line) in &users {
            let overlaps = users.iter().any(|(other, its)| {
                other.id != user.id && its.created_at < line.created_at && its.ended_at > Some(line.created_at)
            });
            ensure!(!overlaps || registrations > 1, "{} got an attachment that was in use", user.id);
            for call in user.deeds.iter().filter_map(|deed| deed.call.filter(|call| call.lease().is_some())) {
                let stands = |attach: &Call| {
                    !calls("release")
                        .any(|release| attach.was_done_before(release.began) && release.was_done_before(call.began))
                };
                ensure!(calls("attach").any(stands), "{} used a browser that had been released", user.id);
            }
            let is_tidy = user.times(|fact| *fact == Fact::Withdrew).next().is_some();
            let must_be = line.end_reason == Some(EndReason::Closed)
                && !user.deeds.is_empty()
                && !user.was_disturbed(evidence.run);
            let may_be_cut = evidence
                .run
                .history
                .iter()
                .any(|entry| matches!(entry.fact, Fact::Died { browser } if met.contains(&browser)));
            ensure!(is_tidy || !must_be || may_be_cut, "{} left its tabs behind", user.id);
        }
    }
    Ok(())
}
