//! From a caller's `open` or Quick Read to a browser and a started meter.

use std::mem::DropGuard;
use std::rc::Rc;

use super::runner::Runner;
use super::visit::Order;
use crate::browser::gate::{self, throttled};
use crate::browser::team::Message as TeamMessage;
use crate::browser::{Address, Parcel, Reply, Unreached, attached};
use crate::lease::{Browser, CREATE_MS, Charter, Event, Job, KEEP_ALIVE_MS, Lease, Phase, TEARDOWN_MS};
use crate::operation::{EndReason, Failure, Recovery};
use crate::port::Millis;
use crate::provider::{BrowserSessions, ProviderError};
use crate::team::{Application, Pool};

/// Lets the team and the gate give their own reason before the lease's deadline gives none.
const HEAD_START_MS: Millis = 100;

impl Runner {
    pub async fn open(self: &Rc<Self>, order: Order) -> Reply {
        self.take_order(order);
        self.attend(|lease| lease.is_known || lease.end.is_some()).await;
        if self.lease().is_known {
            return Ok(self.opened().await);
        }
        // Whoever tries again at once should find the slot free.
        let is_clean = |lease: &Lease| !lease.slot && (self.outcome.borrow().is_some() || !lease.has_browser());
        self.context.runtime().within(self.context.limits.close_confirm_ms, self.until(is_clean)).await;
        match (self.lease().end.map(|(_, reason)| reason), self.outcome.take()) {
            (Some(EndReason::Read), Some(outcome)) => outcome.map(Parcel::new),
            (reason, _) => Err(self.why_not(reason.unwrap_or(EndReason::Failed))),
        }
    }

    /// Waits on a lease that is opening, which stops if nobody does.
    pub async fn attend(self: &Rc<Self>, is_over: impl Fn(&Lease) -> bool) {
        self.openers.update(|openers| openers + 1);
        let _leaving = DropGuard::new((), |()| self.opener_left());
        while !is_over(&self.lease()) {
            // An alarm is too coarse for a caller who is waiting, so this keeps the time itself.
            let (phase, wake_at) = (self.lease().phase, self.lease().wake_at(self.context.now()));
            self.context.runtime().before(wake_at, self.until(|lease| lease.phase != phase || is_over(lease))).await;
            self.catch_up();
        }
    }

    fn opener_left(self: &Rc<Self>) {
        self.openers.update(|openers| openers - 1);
        let is_wanted = match self.lease().phase {
            Phase::Open | Phase::Ended { .. } => true,
            Phase::Unstarted if self.lease().is_known => true,
            // Once it has its slot, a lease with a key is kept for the caller's next try.
            phase => self.openers.get() > 0 || (self.lease().outlives_its_caller() && phase != Phase::Admitting),
        };
        if !is_wanted {
            self.step(Event::Stop(EndReason::Aborted));
        }
    }

    pub fn why_not(&self, reason: EndReason) -> Failure {
        let lease = self.lease();
        let (op, terms) = (lease.charter.job.operation(), lease.charter.terms);
        lease.failure.clone().unwrap_or_else(|| match reason {
            EndReason::Failed => Failure::timeout(op, terms.start_by - terms.asked_at, Recovery::Retry),
            _ => Failure::upstream(op, None, Recovery::Retry, format!("{op} was cut short: {}.", reason.explanation())),
        })
    }

    pub fn charter(&self) -> Charter {
        self.lease().charter.clone()
    }

    pub async fn admit(&self) -> Event {
        let Charter { id, execution_id, owner, job, terms, rules } = self.charter();
        let application = Application {
            execution_id,
            lease_id: id,
            owner: owner.clone(),
            kind: if let Job::Read { kind, .. } = &job { kind.clone() } else { Pool::LEASE_KIND.into() },
            attachment: job.attachment().map(|attachment| attachment.id.clone()),
            max_ms: terms.max_ms,
            start_by: terms.start_by,
            rules_revision: rules.team.revision,
        };
        let queue_until = terms.queue_until.min(terms.start_by - HEAD_START_MS);
        let reply = self.context.ask_team(&owner.team_id, &TeamMessage::Admit { application, queue_until }).await;
        let in_doubt = reply.is_err();
        let reply = reply.unwrap_or_else(|unreached| Err(unreached.failure(job.operation(), Recovery::Retry)));
        Event::Admission { verdict: reply.and_then(|parcel| parcel.read()), in_doubt }
    }

    pub async fn pass_gate(&self) -> Event {
        let Charter { execution_id, owner, job, terms, .. } = self.charter();
        let Browser::Wanted { not_before } = self.lease().browser else { return Event::Tick };
        let start_by = self.lease().launch_by - HEAD_START_MS;
        let passed = if terms.gated {
            let over_by = terms.over_by() + TEARDOWN_MS + KEEP_ALIVE_MS;
            let enter = gate::Message::Enter {
                team_id: owner.team_id,
                execution_id,
                pause_until: not_before,
                start_by,
                over_by,
            };
            let mut attempt = 0;
            loop {
                match self.context.registry.send(&Address::Gate, Parcel::of(&enter)).await {
                    Ok(reply) => break reply.is_ok(),
                    Err(Unreached) => attempt += 1,
                }
                self.context.back_off(attempt).await;
            }
        } else if not_before < start_by {
            self.context.runtime().sleep(not_before.saturating_sub(self.context.now())).await;
            true
        } else {
            false
        };
        if passed { Event::PassedGate } else { Event::Failed(throttled(job.operation())) }
    }

    pub async fn create(&self) -> Event {
        let Browser::Requested { rules } = self.lease().browser.clone() else { return Event::Tick };
        let sessions = self.sessions();
        // The host lists may have changed since `open` checked them.
        if let Err(failure) = sessions.check(&rules) {
            return Event::NotCreated { failure, may_exist: false };
        }
        self.connections.set(0);
        let creating = sessions.create(&rules, KEEP_ALIVE_MS);
        match self.context.runtime().within(CREATE_MS, creating).await.unwrap_or(Err(ProviderError::Unreachable)) {
            Ok(session_id) => Event::Created { session_id },
            Err(ProviderError::Throttled { retry_after: Some(wait) }) => {
                Event::Throttled { until: self.context.now() + wait.max(HEAD_START_MS) }
            }
            Err(error) => Event::NotCreated { failure: self.provider_failure(error), may_exist: error.leaves_doubt() },
        }
    }

    pub fn provider_failure(&self, error: ProviderError) -> Failure {
        let who = if self.lease().attachment().is_some() { attached::WHO } else { "The browser provider" };
        error.failure(who, self.lease().charter.job.operation())
    }

    pub fn sessions(&self) -> Rc<dyn BrowserSessions> {
        self.context.sessions_for(&self.lease().charter)
    }

    pub async fn start_meter(&self) -> Event {
        let id = self.lease().charter.execution_id.clone();
        self.insist(TeamMessage::Start { id }).await.map_or_else(Event::Failed, |_| Event::Started)
    }

    /// Repeats a message until the team accepts it.
    pub async fn tell(&self, message: impl Fn() -> TeamMessage) {
        let mut attempt = 0;
        while self.insist(message()).await.is_err() {
            attempt += 1;
            self.context.back_off(attempt).await;
        }
    }

    /// Repeats a message until the team answers it.
    pub async fn insist(&self, message: TeamMessage) -> Reply {
        let team_id = self.lease().charter.owner.team_id.clone();
        let mut attempt = 0;
        loop {
            if let Some(Ok(reply)) = self.context.patiently(self.context.ask_team(&team_id, &message)).await {
                return reply;
            }
            attempt += 1;
            self.context.back_off(attempt).await;
        }
    }
}
