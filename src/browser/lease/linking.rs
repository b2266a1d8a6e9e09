//! Keeping a socket to the browser, and the browser to its rules.

use std::rc::Rc;

use super::keeper::{self, LeaseKeeper};
use super::runner::Runner;
use crate::browser::context::PATIENCE_MS;
use crate::lease::{Event, Job, Phase, TeamRules};
use crate::operation::{EndReason, Ending};
use crate::page::{Driver, Setup};
use crate::port::unless;
use crate::provider::{ProviderError, Unfit};

/// A new browser may need a moment, but a caller is waiting.
const ATTEMPTS_WHILE_OPENING: u32 = 3;
const RESTRICT_ATTEMPTS: u32 = 3;

impl Runner {
    /// The driver, if pages may be used now.
    pub fn ready_driver(&self) -> Option<Rc<dyn Driver>> {
        self.driver.borrow().clone().filter(|_| self.lease().linked && self.lease().rules_are_in_force())
    }

    pub fn session_id(&self) -> String {
        self.lease().session_id().unwrap_or_default().into()
    }

    pub async fn connect(self: &Rc<Self>) -> Event {
        loop {
            let attempt = self.connections.replace(self.connections.get() + 1);
            // The first connection, and the first after it, are made at once. So is one that a new call is waiting for.
            unless(self.knock.next(), self.context.back_off(attempt.saturating_sub(1))).await.ok();
            let linked = self.context.patiently(self.link()).await.unwrap_or(Err(ProviderError::Unreachable));
            self.link_error.set(linked.as_ref().err().copied());
            let error = match linked {
                Ok(driver) => {
                    self.driver.replace(Some(driver));
                    return Event::Linked;
                }
                Err(error) => error,
            };
            let lease = self.lease();
            let is_hopeless = match (lease.phase == Phase::Open, error) {
                (true, ProviderError::Unfit(Unfit::Replaced)) => return Event::End(EndReason::BrowserReplaced),
                (true, ProviderError::Unfit(Unfit::Released)) => return Event::End(EndReason::Released),
                // An attached browser does not end for want of hearing from us.
                (true, _) if lease.attachment().is_some() => false,
                (_, ProviderError::Gone | ProviderError::Unfit(_)) => true,
                (true, _) => self.context.now() >= lease.reachable_until(),
                (false, _) => attempt + 1 >= ATTEMPTS_WHILE_OPENING,
            };
            if is_hopeless {
                return Event::Failed(self.provider_failure(error));
            }
        }
    }

    pub async fn link(self: &Rc<Self>) -> Result<Rc<dyn Driver>, ProviderError> {
        let host = &self.context.host;
        let link = self.sessions().connect(&self.session_id()).await?;
        let options =
            if let Job::Browse { page, .. } = &self.lease().charter.job { page.clone() } else { Default::default() };
        let setup = Setup {
            runtime: host.runtime.clone(),
            link,
            options,
            generation: self.fresh_generation(),
            memory: keeper::memory(&self.records),
            keeper: Rc::new(LeaseKeeper::new(self)),
            asker: self.asker(),
        };
        (host.attach)(setup).await.or(Err(ProviderError::Unreachable))
    }

    pub fn fresh_generation(self: &Rc<Self>) -> u32 {
        let generation = self.lease().generation;
        self.step(Event::GenerationUsed);
        generation
    }

    pub async fn watch(&self) -> Event {
        let driver = self.driver.borrow().clone();
        if let Some(driver) = driver {
            driver.lost().await;
        }
        Event::Unlinked { silent: false }
    }

    pub async fn beat(&self) -> Event {
        let Some(driver) = self.driver.borrow().clone() else { return Event::Unlinked { silent: true } };
        if self.context.patiently(driver.ping()).await != Some(true) {
            return Event::Unlinked { silent: true };
        }
        self.connections.set(1);
        Event::Alive
    }

    pub async fn restrict(&self) -> Event {
        let (session_id, rules) = (self.session_id(), self.lease().charter.rules.combined());
        for attempt in 0..RESTRICT_ATTEMPTS {
            self.context.back_off(attempt).await;
            if let Some(Ok(applied)) = self.context.patiently(self.sessions().restrict(&session_id, &rules)).await {
                return Event::Restricted { rules, applied };
            }
        }
        // The provider may have either set of rules now, so nothing can be vouched for.
        Event::Stop(EndReason::RulesTightened)
    }

    pub async fn sync(self: &Rc<Self>, rules: TeamRules, is_released: bool) -> Option<Ending> {
        self.step(Event::TeamRules(rules));
        let asked_of = self.charter().execution_id;
        if is_released {
            self.close(EndReason::Released).await;
            self.context.runtime().within(PATIENCE_MS / 2, self.until(|lease| !lease.has_browser())).await;
        }
        self.until(|lease| !lease.is_running() || lease.rules_are_in_force()).await;
        self.lease().ending().filter(|_| self.lease().charter.execution_id == asked_of)
    }
}
