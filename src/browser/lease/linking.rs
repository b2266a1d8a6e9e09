//! Keeping a socket to the browser, and the browser to its rules.

use std::rc::Rc;

use super::keeper::{self, LeaseKeeper};
use super::runner::Runner;
use crate::egress::{HostList, HostRules};
use crate::lease::{Event, Job, TeamRules};
use crate::operation::{EndReason, Ending, Failure};
use crate::page::{Driver, Setup};
use crate::provider::ProviderError;

/// A new browser may need a moment, but a caller is waiting.
const ATTEMPTS_WHILE_OPENING: u32 = 3;
const RESTRICT_ATTEMPTS: u32 = 3;
const MAX_TOKEN_LISTS: usize = 16;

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
            // The first connection, and the first after it, are made at once.
            self.context.back_off(attempt.saturating_sub(1)).await;
            let error = match self.context.patiently(self.link()).await.unwrap_or(Err(ProviderError::Unreachable)) {
                Ok(driver) => {
                    self.driver.replace(Some(driver));
                    return Event::Linked;
                }
                Err(error) => error,
            };
            let is_hopeless = match self.lease().was_opened() {
                true => self.context.now() >= self.lease().reachable_until(),
                false => attempt + 1 >= ATTEMPTS_WHILE_OPENING,
            };
            if error == ProviderError::Gone || is_hopeless {
                return Event::Failed(self.provider_failure(error));
            }
        }
    }

    async fn link(self: &Rc<Self>) -> Result<Rc<dyn Driver>, ProviderError> {
        let host = &self.context.host;
        let link = host.sessions.connect(&self.session_id()).await?;
        let options =
            if let Job::Browse { page, .. } = &self.lease().charter.job { page.clone() } else { Default::default() };
        let setup = Setup {
            runtime: host.runtime.clone(),
            link,
            options,
            generation: self.fresh_generation(),
            memory: keeper::memory(&self.records),
            keeper: Rc::new(LeaseKeeper::new(self)),
            hushed: self.is_with_person(),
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
            if let Some(Ok(applied)) =
                self.context.patiently(self.context.host.sessions.restrict(&session_id, &rules)).await
            {
                return Event::Restricted { rules, applied };
            }
        }
        // The provider may have either set of rules now, so nothing can be vouched for.
        Event::End(EndReason::RulesTightened)
    }

    pub async fn sync(self: &Rc<Self>, rules: TeamRules) -> Option<Ending> {
        self.step(Event::TeamRules(rules));
        self.until(|lease| lease.ending().is_some() || lease.rules_are_in_force()).await;
        self.lease().ending()
    }

    /// Binds the lease, for good, by a token's `allowHosts`.
    pub fn narrow(self: &Rc<Self>, hosts: HostList) -> Result<(), Failure> {
        let tokens = HostRules { allow: self.lease().charter.rules.tokens.clone(), ..HostRules::default() };
        if tokens.allow.contains(&hosts)
            || tokens.is_within(&HostRules { allow: vec![hosts.clone()], ..HostRules::default() })
        {
            return Ok(());
        }
        if tokens.allow.len() == MAX_TOKEN_LISTS {
            let message =
                format!("This lease has met {MAX_TOKEN_LISTS} tokens with different allowHosts. Open a new one.");
            return Err(Failure::forbidden(message));
        }
        self.step(Event::TokenRules(hosts));
        Ok(())
    }
}
