//! One driver at a time: the agent, or one person.

use oyster_browser::operation::Cause;
use oyster_browser::port::Millis;

use super::evidence::{Deed, Execution};
use super::{Evidence, Verdict};
use crate::callers::{Call, Role};

/// How long a member keeps control, unless they ask for another span.
const CONTROL_MS: Millis = 300_000;
/// An action that would renew control by less does not.
const LEAST_RENEWAL_MS: Millis = 1_000;
/// The longest that a message is on its way.
const DELAY_MS: Millis = 16_000;

/// The calls that can have moved one lease between hands.
struct Claims<'a> {
    handoffs: Vec<&'a Call>,
    /// Takeovers, and the actions that take or renew control.
    grips: Vec<&'a Call>,
    resumes: Vec<&'a Call>,
}

fn asked_ms(call: &Call) -> Option<Millis> {
    call.body["seconds"].as_u64().map(|seconds| seconds * 1_000)
}

impl<'a> Claims<'a> {
    fn on(execution: &Execution<'a>, evidence: &Evidence<'a>) -> Self {
        let handoffs = evidence.calls_on(execution).filter(|call| call.kind() == "handoff");
        let by_members = evidence.calls_on(execution).filter(|call| matches!(call.role, Role::Member(_)));
        let (resumes, grips) = by_members.partition(|call| call.kind() == "resume");
        Self { handoffs: handoffs.collect(), grips, resumes }
    }

    fn takeovers(&self) -> impl Iterator<Item = &'a Call> {
        self.grips.iter().copied().filter(|call| call.kind() == "takeover")
    }

    /// Whether what `claim` was given must still have stood at `at`.
    fn stands(&self, claim: &Call, at: Millis) -> bool {
        let shortest = self.takeovers().filter_map(asked_ms).min().unwrap_or(CONTROL_MS);
        let has_lapsed = |grip: &Call| grip.began + shortest <= at + LEAST_RENEWAL_MS;
        let may_have_lapsed = match claim.role {
            Role::Member(_) => has_lapsed(claim),
            _ => self.grips.iter().any(|grip| has_lapsed(grip)),
        };
        let may_be_resumed =
            self.resumes.iter().any(|resume| resume.began <= at && !resume.was_done_before(claim.began));
        claim.was_done_before(at) && !may_have_lapsed && !may_be_resumed
    }

    fn allow(&self, deed: &Deed<'_>) -> bool {
        let mut standing = self.handoffs.iter().chain(&self.grips).filter(|claim| self.stands(claim, deed.began));
        if !deed.by_member {
            return standing.next().is_none();
        }
        let was_asked = self.handoffs.iter().copied().chain(self.takeovers()).any(|call| call.began <= deed.began);
        let Some(call) = deed.call else { return was_asked };
        let has_rival = standing.any(|claim| matches!(claim.role, Role::Member(_)) && claim.role != call.role);
        let is_stale = call.body["turn"].as_u64().is_some_and(|turn| {
            let mut resumed = self.resumes.iter().filter(|resume| resume.body["turn"] == turn);
            resumed.any(|resume| resume.was_done_before(deed.began))
        });
        was_asked && !has_rival && !is_stale
    }
}

pub fn agent_and_member_never_overlap(evidence: &Evidence<'_>) -> Verdict {
    for execution in evidence.leases.values() {
        for (index, first) in execution.deeds.iter().enumerate() {
            let is_members = first.call.map(|call| matches!(call.role, Role::Member(_)));
            ensure!(
                is_members.is_none_or(|is_members| is_members == first.by_member),
                "{} is misattributed",
                first.mark
            );
            for second in &execution.deeds[index + 1..] {
                let clash = first.by_member != second.by_member && second.began < first.ended;
                ensure!(!clash, "deeds {} and {} ran at once on {}", first.number, second.number, execution.id);
            }
        }
        for takeover in Claims::on(execution, evidence).takeovers().filter(|call| call.result().is_some()) {
            let outlasts =
                |deed: &Deed<'_>| !deed.by_member && deed.began < takeover.began && deed.ended > takeover.ended;
            ensure!(!execution.deeds.iter().any(outlasts), "{} was taken over before it had drained", execution.id);
        }
    }
    Ok(())
}

pub fn only_whoever_has_control_acts(evidence: &Evidence<'_>) -> Verdict {
    for execution in evidence.leases.values() {
        let claims = Claims::on(execution, evidence);
        for deed in &execution.deeds {
            ensure!(claims.allow(deed), "deed {} ran on {} while another had control", deed.number, execution.id);
        }
    }
    Ok(())
}

pub fn control_that_is_not_renewed_lapses(evidence: &Evidence<'_>) -> Verdict {
    for execution in evidence.leases.values() {
        // A handoff waits for as long as it takes.
        let claims = Claims::on(execution, evidence);
        let longest = claims.takeovers().map(|call| asked_ms(call).unwrap_or(CONTROL_MS)).max().unwrap_or(0);
        let until = claims.grips.iter().map(|grip| grip.ended + DELAY_MS + longest).max().unwrap_or(0);
        for call in evidence.calls_on(execution).filter(|call| claims.handoffs.is_empty() && call.began > until) {
            let is_paused =
                matches!(&call.answer, Some(Err(failure)) if matches!(failure.cause, Cause::LeasePaused { .. }));
            let is_agents = matches!(call.role, Role::Agent(_));
            ensure!(!(is_paused && is_agents), "{} was still paused after control had run out", execution.id);
        }
    }
    Ok(())
}
