//! Secrets stay hidden, and logins stay saved.

use std::collections::BTreeSet;

use oyster_browser::operation::EndReason::{Admin, Closed, Idle, Lifetime, Suspended};

use super::{Evidence, Verdict};
use crate::world::Fact;

pub fn secrets_stay_hidden(evidence: &Evidence<'_>) -> Verdict {
    for entry in &evidence.run.history {
        ensure!(!matches!(entry.fact, Fact::StoredInTheClear { .. }), "{}: {}", entry.who, entry.fact);
    }
    for execution in evidence.leases.values() {
        let mut since = execution.deeds.iter().skip_while(|deed| deed.call.is_none_or(|call| call.kind() != "fill"));
        ensure!(since.all(|deed| deed.hides_password), "{} stopped masking a secret that it had typed", execution.id);
    }
    Ok(())
}

/// No page removes a cookie, so a profile only ever grows.
pub fn profiles_keep_their_own_logins(evidence: &Evidence<'_>) -> Verdict {
    for books in &evidence.remains.teams {
        let leases = || {
            let teams = evidence.executions.values().filter(|lease| lease.owner.team_id == books.team_id);
            teams.filter(|lease| lease.call.text("profile").is_some())
        };
        let set: BTreeSet<_> = leases().flat_map(|lease| &lease.deeds).map(|deed| deed.mark).collect();
        let mut saved = BTreeSet::new();
        for lease in leases() {
            let is_calm = !lease.was_disturbed(evidence.run);
            // What a replacement browser holds at its first capture is taken for the site's doing, and is not saved.
            let (mut browsers, mut baseline) = (0, Some(&[][..]));
            for entry in &lease.entries {
                match &entry.fact {
                    Fact::Restored { cookies } => saved.extend(cookies.iter().map(String::as_str)),
                    Fact::Attached { .. } => {
                        browsers += 1;
                        baseline = baseline.filter(|_| browsers == 1);
                    }
                    Fact::Captured { cookies } if is_calm => {
                        let baseline = baseline.get_or_insert(cookies);
                        saved.extend(cookies.iter().filter(|cookie| !baseline.contains(cookie)).map(String::as_str));
                    }
                    _ => {}
                }
            }
            let ended_well = matches!(
                lease.statement.and_then(|line| line.end_reason),
                Some(Admin | Closed | Idle | Lifetime | Suspended)
            );
            if is_calm && ended_well && evidence.calls_on(lease).all(|call| call.kind() != "reopen") {
                let typed = lease
                    .deeds
                    .iter()
                    .filter_map(|deed| deed.call)
                    .filter(|call| call.kind() == "type" && call.result().is_some());
                saved.extend(typed.filter_map(|call| call.mark()));
            }
        }
        ensure!(saved.is_subset(&set), "{} was given the logins {saved:?}", books.team_id);
        let kept = books.cookies;
        ensure!(
            (saved.len()..=set.len()).contains(&kept),
            "{} has {kept} logins, and should have {saved:?}",
            books.team_id
        );
    }
    Ok(())
}
