//! Every deadline of a lease, and what its time costs.

use serde::{Deserialize, Serialize};

use super::{Custody, Lease, Phase};
use crate::operation::{EndReason, Ending};
use crate::port::Millis;

const LONGEST_BEAT_MS: Millis = 30_000;
/// How long a provider keeps a browser that hears nothing from us: a few beats.
pub const KEEP_ALIVE_MS: Millis = 4 * LONGEST_BEAT_MS;
/// How long a lease has, once it has stopped queueing, to get its browser and start its meter.
pub const LAUNCH_MS: Millis = 30_000;
/// How long a provider has to say which browser it made. Giving up sooner would strand more of them.
pub const CREATE_MS: Millis = 60_000;
/// How long a browser that we have lost track of may last. The request for it may still be on its way.
pub(super) const STRAY_MS: Millis = CREATE_MS + KEEP_ALIVE_MS;
/// How long a provider is asked to confirm that a browser is gone.
pub const TEARDOWN_MS: Millis = 10 * 60_000;
/// How long a link to a file works. Files outlast their lease by as much.
pub const LINK_MS: Millis = 15 * 60_000;
/// How long an ended lease, or an idempotency key of `open`, is remembered.
pub const MEMORY_MS: Millis = 24 * 3_600_000;
/// Lets a navigation time out by itself, with the better message.
const VISIT_GRACE_MS: Millis = 5_000;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Terms {
    pub asked_at: Millis,
    /// Until when it may queue for a slot.
    pub queue_until: Millis,
    /// By when it must have started.
    pub start_by: Millis,
    /// The hold, and a lease's lifetime.
    pub max_ms: Millis,
    pub idle_ms: Millis,
    pub navigation_ms: Millis,
    /// Whether its browser must pass the launch gate.
    pub gated: bool,
}

impl Terms {
    /// Use is saved once a beat, so a beat must be short beside the idle limit.
    pub(super) fn beat_ms(&self) -> Millis {
        (self.idle_ms / 4).clamp(100, LONGEST_BEAT_MS)
    }

    /// After this, the lease has surely ended itself.
    pub fn over_by(&self) -> Millis {
        self.start_by + self.max_ms
    }
}

impl Lease {
    /// A call is use from its start to its end. This need not be stored: the next beat sees to that.
    pub fn call_began(&mut self, now: Millis) {
        self.calls += 1;
        self.last_used = now;
    }

    pub fn call_ended(&mut self, now: Millis) {
        self.calls = self.calls.saturating_sub(1);
        self.last_used = now;
    }

    /// When to step again if nothing happens before then.
    pub fn wake_at(&self, now: Millis) -> Millis {
        let (purge_at, forget_at) = (self.purge_at(), self.forget_at());
        // Chores retry by themselves. For them, the alarm only revives an object that died meanwhile.
        let revival = (!self.is_wound_down() || !self.is_listed()).then_some(now + LONGEST_BEAT_MS);
        let beat = self.is_running().then_some(self.next_beat);
        let times = [self.deadline().map(|(at, _)| at), self.custody.until(), beat, purge_at, forget_at, revival];
        times.into_iter().flatten().filter(|&at| at > now).min().unwrap_or(now + LONGEST_BEAT_MS)
    }

    /// When it ends by itself, and why.
    pub(super) fn deadline(&self) -> Option<(Millis, EndReason)> {
        let terms = &self.charter.terms;
        let own = match (self.phase, self.started_at) {
            _ if self.end.is_some() => return None,
            (Phase::Unstarted | Phase::Ended { .. }, _) if self.is_known => {
                return self.rest.map(|rest| (rest.until, EndReason::Expired));
            }
            (Phase::Open, _) => self.idle_at().map(|at| (at, EndReason::Idle)),
            (Phase::Visiting, Some(started_at)) => {
                Some((started_at + terms.navigation_ms + VISIT_GRACE_MS, EndReason::Failed))
            }
            _ => Some((terms.start_by, EndReason::Failed)),
        };
        let lifetime = self.expires_at().map(|at| (at, EndReason::Lifetime));
        lifetime.into_iter().chain(own).min_by_key(|(at, _)| *at)
    }

    /// Whether a deadline or a beat has passed that no step has yet acted on.
    pub fn is_overdue(&self, now: Millis) -> bool {
        let beat = self.linked.then_some(self.next_beat);
        [self.deadline().map(|(at, _)| at), self.custody.until(), beat].into_iter().flatten().any(|at| now >= at)
    }

    pub(super) fn expires_at(&self) -> Option<Millis> {
        self.started_at.map(|started_at| started_at + self.charter.terms.max_ms)
    }

    pub(super) fn idle_at(&self) -> Option<Millis> {
        let unattended = self.phase == Phase::Open && self.calls == 0 && self.custody == Custody::Agent;
        unattended.then_some(self.last_used + self.charter.terms.idle_ms)
    }

    /// After this, a browser that cannot be reached is taken as lost.
    pub fn reachable_until(&self) -> Millis {
        self.last_alive + KEEP_ALIVE_MS
    }

    pub(super) fn ending_at(&self, at: Millis, reason: EndReason) -> Ending {
        // With no socket, we cannot vouch for the browser past its last sign of life.
        let stopped_at = if self.linked { at } else { at.min(self.last_alive) };
        let used_ms = self.started_at.map_or(self.read_ms, |started_at| stopped_at.saturating_sub(started_at));
        Ending { at, reason, used_ms: used_ms.min(self.charter.terms.max_ms) }
    }

    pub(super) fn purge_at(&self) -> Option<Millis> {
        self.end.filter(|_| self.holds_data && self.saving.is_done()).map(|(at, _)| at + LINK_MS)
    }

    pub(super) fn forget_at(&self) -> Option<Millis> {
        let (at, _) = self.end.filter(|_| self.is_wound_down() && self.is_listed())?;
        // Only a caller who knows the id, or holds the key to it, can come asking.
        Some(if self.is_known || self.charter.job.is_keyed() { at + MEMORY_MS } else { at })
    }
}
