//! The auditor. It shares no logic with the service: it reads what callers, the provider, the pages and the Hub saw,
//! and holds the service's own books up against that. A new check is one function and one line of [`CHECKS`].

/// Fails the check, with a message, unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err(format!($($message)+));
        }
    };
}

mod admission;
mod custody;
mod driving;
mod evidence;
mod hygiene;
mod keys;
mod lending;
mod money;
mod vault;

use evidence::Evidence;

use crate::schedule::Run;

type Verdict = Result<(), String>;
type Check = fn(&Evidence<'_>) -> Verdict;

const CHECKS: &[(&str, Check)] = &[
    ("ownership", driving::only_the_owner_and_borrowers_are_answered),
    ("shares", lending::borrowers_keep_to_their_share),
    ("starts", lending::a_lease_starts_only_when_asked),
    ("suspension", lending::a_suspension_keeps_the_logins),
    ("attachments", lending::an_attachment_is_one_browser_with_one_lease),
    ("one driver", custody::agent_and_member_never_overlap),
    ("custody", custody::only_whoever_has_control_acts),
    ("control lapses", custody::control_that_is_not_renewed_lapses),
    ("nothing after the end", driving::nothing_runs_after_the_end),
    ("fresh refs", driving::generations_are_never_reused),
    ("host lists", driving::host_lists_bind_once_confirmed),
    ("no action twice", keys::no_action_runs_twice),
    ("one result a key", keys::a_step_key_has_one_result),
    ("one lease a key", keys::an_open_key_has_one_lease),
    ("cap", admission::no_team_exceeds_its_cap),
    ("credit", admission::no_team_exceeds_its_credit),
    ("first come, first served", admission::the_queue_keeps_its_order),
    ("launch rate", admission::launches_keep_their_distance),
    ("browsers at once", admission::the_account_has_room_for_every_browser),
    ("one ending a hold", money::every_hold_ends_once_and_in_order),
    ("no work unpaid", money::work_waits_for_its_hold_and_start),
    ("fair bills", money::bills_fit_what_was_used),
    ("true endings", money::endings_have_their_cause),
    ("books add up", money::the_books_add_up),
    ("secrets", vault::secrets_stay_hidden),
    ("profiles", vault::profiles_keep_their_own_logins),
    ("nothing left", hygiene::nothing_is_left),
    ("every browser closed", hygiene::every_known_browser_is_closed),
    ("all forgotten", hygiene::all_is_forgotten),
    ("every call ends", hygiene::every_call_ends_in_time),
    ("files intact", hygiene::files_come_back_whole),
    ("quiet", hygiene::logs_are_quiet),
];

#[derive(Debug, PartialEq)]
pub struct Violation {
    pub check: &'static str,
    pub detail: String,
}

pub fn audit(run: &Run) -> Result<(), Violation> {
    let remains = run.remains.as_ref().map_err(|panic| Violation { check: "no panic", detail: panic.clone() })?;
    let evidence = Evidence::gather(run, remains);
    CHECKS.iter().try_for_each(|(check, verdict)| verdict(&evidence).map_err(|detail| Violation { check, detail }))
}
