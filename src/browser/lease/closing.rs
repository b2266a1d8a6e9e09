//! Ending a lease, and all that must follow.

use std::mem::DropGuard;
use std::rc::Rc;

use super::keeper::{self, MEMORY_KEY};
use super::runner::Runner;
use crate::browser::team::Message as TeamMessage;
use crate::browser::{Address, BrowserEvent, EventKind, Parcel, gate};
use crate::lease::{Browser, Event, Phase, TEARDOWN_MS};
use crate::operation::{Closed, EndReason, ProviderState};
use crate::page::Memory;
use crate::port::Write;
use crate::provider::{ProviderError, Unfit};

impl Runner {
    pub async fn close(self: &Rc<Self>, reason: EndReason) -> Closed {
        let (runtime, patience) = (self.context.runtime(), self.context.limits.close_confirm_ms);
        let ending = DropGuard::new((), |()| self.step(Event::End(reason)));
        // Just after a restart, only a new socket can show that the browser has lived until now.
        runtime.within(patience / 2, self.until(|lease| lease.phase != Phase::Open || lease.linked)).await;
        drop(ending);
        self.until_let_go().await;
        let lease = self.lease();
        let provider = if lease.browser == Browser::None { ProviderState::Closed } else { ProviderState::Closing };
        Closed { lease_id: lease.charter.id.clone(), closed: true, provider }
    }

    /// Waits a while for what follows an execution's end.
    pub async fn until_let_go(&self) {
        // Whoever opens the profile next should find this lease's logins in it.
        self.until_saved().await;
        let has_let_go = self.until(|lease| !lease.slot && !lease.has_browser() && lease.is_listed());
        self.context.runtime().within(self.context.limits.close_confirm_ms, has_let_go).await;
    }

    pub async fn tell_team(&self) -> Event {
        let lease = self.lease().clone();
        let told = Event::Told {
            up_to_note: lease.untold.last().map_or(0, |note| note.number),
            ending: lease.ending().is_some(),
        };
        let tell = || TeamMessage::Tell {
            id: lease.charter.execution_id.clone(),
            notes: lease.untold.clone(),
            ending: lease.ending(),
            void_until: lease.admission_in_doubt.then_some(lease.charter.terms.start_by),
        };
        self.tell(tell).await;
        told
    }

    pub async fn tear_down(self: &Rc<Self>) -> Event {
        let mut first_failure = Some(match self.lease().phase {
            Phase::Ended { ending, was_open: false } if ending.reason != EndReason::Read => {
                EventKind::OpenCleanupFailed
            }
            Phase::Ended { ending, .. } if ending.reason.is_reaping() => EventKind::ReapCloseFailed,
            _ => EventKind::TeardownFailed,
        });
        // Counted from now, so that a provider gets all its time even if we were down for a while.
        let give_up_at = self.context.now() + TEARDOWN_MS;
        let mut attempt = 0;
        loop {
            let cause = match self.context.patiently(self.close_browser()).await {
                Some(Ok(ProviderState::Closed)) => return Event::TornDown { confirmed: true },
                Some(Ok(ProviderState::Closing)) => None,
                Some(Err(error)) => Some(error.code()),
                None => Some("timeout".into()),
            };
            if let Some(cause) = &cause
                && let Some(kind) = first_failure.take()
            {
                self.report(kind, cause.clone());
            }
            if self.context.now() >= give_up_at {
                self.report(EventKind::TeardownAbandoned, cause.unwrap_or_else(|| "closing".into()));
                return Event::TornDown { confirmed: false };
            }
            attempt += 1;
            self.context.back_off(attempt).await;
        }
    }

    async fn close_browser(self: &Rc<Self>) -> Result<ProviderState, ProviderError> {
        if self.lease().attachment().is_some() && keeper::memory(&self.records) != Memory::default() {
            self.withdraw().await?;
        }
        self.sessions().close(&self.session_id()).await
    }

    /// Closes the lease's own tabs in an attached browser.
    async fn withdraw(self: &Rc<Self>) -> Result<(), ProviderError> {
        let driver = match self.driver.take() {
            Some(driver) => driver,
            None => match self.link().await {
                Err(ProviderError::Unfit(Unfit::Replaced | Unfit::Released)) => return Ok(()),
                linked => linked?,
            },
        };
        driver.withdraw().await;
        driver.ping().await.ok_or(ProviderError::Unreachable)
    }

    pub async fn leave_gate(&self) -> Event {
        let at = if let Browser::Stray { until } = self.lease().browser { until } else { 0 };
        let (execution_id, void_until) = (self.charter().execution_id, self.lease().launch_by);
        let leave = gate::Message::Leave { execution_id, at, void_until };
        let mut attempt = 0;
        while !matches!(
            self.context.patiently(self.context.registry.send(&Address::Gate, Parcel::of(&leave))).await,
            Some(Ok(Ok(_)))
        ) {
            attempt += 1;
            self.context.back_off(attempt).await;
        }
        Event::LeftGate
    }

    /// Removes all that came from pages and callers. The record of how the lease ended stays.
    pub fn purge(&self) -> Event {
        self.purge_shelf();
        self.purge_keys();
        self.forget_first_page();
        self.purge_suspension();
        self.purge_profile();
        self.purge_masks();
        self.records.write(vec![self.timeline.purge(), Write::Delete(MEMORY_KEY.into())]);
        Event::Purged
    }

    fn report(&self, kind: EventKind, cause: String) {
        let charter = self.charter();
        self.context.report(BrowserEvent {
            kind,
            team_id: charter.owner.team_id,
            execution_id: charter.execution_id,
            cause,
        });
    }
}
