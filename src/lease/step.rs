//! How each event moves a lease on.

use super::clock::STRAY_MS;
use super::{Browser, Chore, Custody, Job, LAUNCH_MS, Lease, Phase, Rest, TeamRules, Terms};
use crate::egress::{HostList, HostRules};
use crate::operation::{Attachment, EndReason, ExecutionId, Failure, Handback, Name, ShareChange};
use crate::port::Millis;

#[derive(Debug, Clone)]
#[rustfmt::skip]
pub enum Event {
    /// The record has just been loaded: whatever was under way died with the object.
    Woke,
    Tick,

    /// The team's answer to this change of rest. It refuses only a new reservation.
    Listed { change: u32, verdict: Result<(), Failure> },
    /// Starts a resting lease.
    Begin { execution_id: ExecutionId, terms: Terms },
    /// The team's answer. `in_doubt` if there was none. It is asked only once, so that nothing is held twice.
    Admission { verdict: Result<TeamRules, Failure>, in_doubt: bool },
    PassedGate,
    Created { session_id: String },
    Throttled { until: Millis },
    NotCreated { failure: Failure, may_exist: bool },
    GenerationUsed,
    Linked,
    /// The socket closed just now, or (`silent`) was found to have stopped answering.
    Unlinked { silent: bool },
    Started,
    Visited,
    /// A Quick Read has run, and is to be billed for this long.
    Read { used_ms: Millis },
    /// The browser cannot be had, or is gone, or its first page failed.
    Failed(Failure),
    Alive,

    TeamRules(TeamRules),
    TokenRules(HostList),
    Restricted { rules: HostRules, applied: bool },
    Handoff { reason: Option<String>, asker: u32 },
    /// Takes control or renews it.
    Takeover { member_id: Name, span_ms: Option<Millis> },
    Handback(Handback),
    /// Swaps the browser for a clean one.
    Replace,
    Share(ShareChange),
    Stored,

    /// The profile is in the browser.
    Restored,
    Save,
    Captured(u32),
    Delivered(u32),

    Suspend { until: Millis },
    /// Ends the execution, and the lease too unless it has a rest to go back to.
    Stop(EndReason),
    End(EndReason),
    Told { up_to_note: u32, ending: bool },
    TornDown { confirmed: bool },
    LeftGate,
    Purged,
}

impl Lease {
    /// The state must be stored before the chores run.
    pub fn step(&mut self, event: Event, now: Millis) -> Vec<Chore> {
        if let Event::Woke = event {
            self.wake(now);
        }
        // A deadline that has passed came first, however late we learn of it.
        self.expire(now);
        self.apply(event, now);
        self.chores(now)
    }

    fn apply(&mut self, event: Event, now: Millis) {
        let ended = !self.is_running();
        match event {
            Event::Woke | Event::Tick => {}

            Event::Listed { change, verdict } => {
                self.listing.told = change;
                match verdict {
                    Ok(()) => self.is_known |= self.rest.is_some(),
                    Err(failure) => self.fail(failure, now),
                }
            }
            Event::Begin { execution_id, terms } if self.may_begin() => self.begin(execution_id, terms, now),
            Event::Admission { verdict, in_doubt } => {
                self.admission_in_doubt = in_doubt;
                match verdict {
                    Ok(rules) if self.phase == Phase::Admitting => {
                        self.apply(Event::TeamRules(rules), now);
                        self.after_admission(now);
                    }
                    Ok(_) => {}
                    Err(failure) => {
                        self.slot = in_doubt;
                        // Its attachment is gone, so it could never start.
                        if self.is_known && failure == Attachment::unknown() {
                            self.end(EndReason::Released, now);
                        }
                        self.fail(failure, now);
                    }
                }
            }
            Event::PassedGate if matches!(self.browser, Browser::Wanted { .. }) => self.request_browser(),
            Event::Created { session_id } => {
                if let Browser::Requested { rules } = std::mem::replace(&mut self.browser, Browser::None) {
                    self.browser = Browser::Known { session_id, enforced: rules.clone(), asked: rules };
                }
            }
            Event::Throttled { until } => {
                self.browser = if ended { Browser::None } else { Browser::Wanted { not_before: until } };
            }
            Event::NotCreated { failure, may_exist } => {
                self.browser = if may_exist { Browser::Stray { until: now + STRAY_MS } } else { Browser::None };
                self.fail(failure, now);
            }
            Event::GenerationUsed => self.generation += 1,
            Event::Linked if !ended => {
                self.linked = true;
                self.note_alive(now);
                if self.phase == Phase::Launching {
                    self.phase = if self.is_read() { Phase::Visiting } else { Phase::Starting };
                }
            }
            Event::Unlinked { silent } => {
                if self.linked && !silent {
                    self.last_alive = now;
                }
                self.linked = false;
            }
            Event::Started if self.phase == Phase::Starting && self.is_read() => self.end(EndReason::Read, now),
            Event::Started if self.phase == Phase::Starting => {
                self.started_at = Some(now);
                self.last_used = now;
                self.phase = Phase::Visiting;
            }
            Event::Visited if self.phase == Phase::Visiting => {
                (self.phase, self.last_used, self.holds_data, self.is_known) = (Phase::Open, now, true, true);
                self.set_rest(None);
            }
            Event::Read { used_ms } if self.phase == Phase::Visiting => {
                self.read_ms = used_ms;
                self.phase = Phase::Starting;
            }
            Event::Failed(failure) => self.fail(failure, now),
            Event::Alive => {
                self.note_alive(now);
                self.saving.ask_if_due(self.last_used, now);
            }

            Event::TeamRules(rules) if rules.revision > self.charter.rules.team.revision => {
                self.charter.rules.team = rules;
            }
            Event::TokenRules(hosts) => self.charter.rules.tokens.push(hosts),
            Event::Restricted { rules, applied } => self.restricted(rules, applied, now),
            Event::Handoff { reason, asker } => self.hand_off(reason, asker, now),
            Event::Takeover { member_id, span_ms } => self.take_control(member_id, span_ms, now),
            Event::Handback(handback) if self.custody != Custody::Agent => self.hand_back(handback, now),
            Event::Replace if self.phase == Phase::Open && self.linked => {
                self.browser = Browser::Retiring { session_id: self.session_id().unwrap_or_default().into() };
                (self.linked, self.last_alive) = (false, now);
            }
            Event::Share(change) if self.check_share(&change).is_ok() => self.share(change),
            Event::Stored => self.holds_data = true,

            Event::Restored => (self.saving.is_on, self.holds_data) = (true, true),
            Event::Save => self.saving.ask(now),
            Event::Captured(number) => self.saving.captured = number,
            Event::Delivered(number) => self.saving.delivered = number,

            Event::Suspend { until } if self.check_open().is_ok() && self.custody == Custody::Agent => {
                self.set_rest(Some(Rest { is_suspension: true, until }));
                self.stop(EndReason::Suspended, now);
            }
            Event::Stop(reason) => self.stop(reason, now),
            Event::End(reason) => self.end(reason, now),
            Event::Told { up_to_note, ending } => {
                self.untold.retain(|note| note.number > up_to_note);
                self.slot &= !ending;
            }
            Event::TornDown { confirmed: true } if ended => self.browser = Browser::None,
            Event::TornDown { confirmed: true } => {
                self.launch_by = now + LAUNCH_MS;
                self.want_browser(now);
            }
            Event::TornDown { confirmed: false } => self.lose_track(now),
            Event::LeftGate => self.permit = false,
            Event::Purged => (self.holds_data, self.handback) = (false, None),

            // News that the lease has outrun.
            Event::Begin { .. }
            | Event::Share(_)
            | Event::Suspend { .. }
            | Event::PassedGate
            | Event::Linked
            | Event::Started
            | Event::Visited
            | Event::Read { .. }
            | Event::TeamRules(_)
            | Event::Handback(_)
            | Event::Replace => {}
        }
    }

    fn wake(&mut self, now: Millis) {
        // Calls since the last beat were never stored. Assume the latest that there can have been.
        self.last_used = self.last_used.max(now.min(self.next_beat));
        // A clean browser's first capture is only a baseline, and the restart may have taken the call that asks for it.
        if self.phase == Phase::Open {
            self.saving.ask(now);
        }
        let lacks_profile = self.profile().is_some() && !self.saving.is_on;
        match (self.phase, self.outlives_its_caller()) {
            (Phase::Open | Phase::Ended { .. }, _) | (Phase::Unstarted | Phase::Starting, true) => {}
            (Phase::Unstarted, _) if self.is_known => {}
            // It may be billed by now, and its caller will be back with the key. The navigation is not repeated.
            (Phase::Visiting, true) if lacks_profile => {}
            (Phase::Visiting, true) => (self.phase, self.is_known) = (Phase::Open, true),
            _ => self.stop(EndReason::Interrupted, now),
        }
        if let Browser::Requested { .. } = self.browser {
            self.lose_track(now);
        }
    }

    fn expire(&mut self, now: Millis) {
        let in_time = |until: &Millis| *until <= now && self.expires_at().is_none_or(|end| *until < end);
        if let Some(until) = self.custody.until().filter(in_time) {
            self.hand_back(Handback::default(), until);
        }
        // An execution that ends may leave a rest that has run out too.
        while let Some((at, reason)) = self.deadline().filter(|(at, _)| *at <= now) {
            if self.is_running() { self.stop(reason, at) } else { self.end(reason, at) }
        }
    }

    fn after_admission(&mut self, now: Millis) {
        if let Job::Read { in_session, .. } = &mut self.charter.job {
            *in_session |= !self.charter.rules.combined().is_empty();
        }
        if let Job::Read { in_session: false, .. } = self.charter.job {
            self.phase = Phase::Visiting;
        } else {
            self.phase = Phase::Launching;
            self.want_browser(now);
        }
    }

    fn want_browser(&mut self, now: Millis) {
        self.permit = self.charter.terms.gated;
        if self.permit { self.browser = Browser::Wanted { not_before: now } } else { self.request_browser() }
    }

    fn request_browser(&mut self) {
        self.browser = Browser::Requested { rules: self.charter.rules.combined() };
    }

    fn lose_track(&mut self, now: Millis) {
        self.browser = Browser::Stray { until: now + STRAY_MS };
        self.stop(EndReason::BrowserLost, now);
    }

    fn note_alive(&mut self, now: Millis) {
        self.last_alive = now;
        self.next_beat = now + self.charter.terms.beat_ms();
        if self.calls > 0 || self.custody != Custody::Agent {
            self.last_used = now;
        }
    }

    fn restricted(&mut self, rules: HostRules, applied: bool, now: Millis) {
        let Browser::Known { enforced, asked, .. } = &mut self.browser else { return };
        if applied {
            enforced.clone_from(&rules);
        }
        let is_safe = applied || enforced.is_within(&rules);
        *asked = rules;
        if !is_safe {
            self.stop(EndReason::RulesTightened, now);
        }
    }

    fn fail(&mut self, failure: Failure, now: Millis) {
        match self.phase {
            Phase::Ended { .. } => {}
            Phase::Open => self.end(EndReason::BrowserLost, now),
            _ => {
                self.failure = Some(failure);
                self.stop(EndReason::Failed, now);
            }
        }
    }

    fn end(&mut self, reason: EndReason, at: Millis) {
        self.set_rest(None);
        self.stop(reason, at);
    }

    /// The first ending wins.
    fn stop(&mut self, reason: EndReason, at: Millis) {
        if self.rest.is_none() || !self.is_known {
            self.set_rest(None);
            self.end.get_or_insert((at, reason));
        }
        if !self.is_running() {
            return;
        }
        if self.linked {
            self.saving.ask(at);
        }
        if let Browser::Wanted { .. } = self.browser {
            self.browser = Browser::None;
        }
        self.phase = Phase::Ended { ending: self.ending_at(at, reason), was_open: self.phase == Phase::Open };
        self.custody = Custody::Agent;
        self.linked = false;
    }
}
