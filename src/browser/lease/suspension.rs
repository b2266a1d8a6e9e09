//! Putting a lease's logins and tabs away, and bringing them back in a new browser.

use std::mem::DropGuard;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::runner::Runner;
use crate::browser::Counters;
use crate::browser::team::{Message as TeamMessage, too_many_resting};
use crate::lease::{Event, Standing};
use crate::operation::{Failure, Name, Recovery, Resumed};
use crate::page::{Driver, Layout};
use crate::port::Write;
use crate::vault::Logins;

const LOGINS: &str = "suspended-logins";
const TABS: &str = "suspended-tabs";

#[derive(Default, Serialize, Deserialize)]
struct Tabs {
    layout: Layout,
    profile_edition: Option<Name>,
    /// What the last resumption could not bring back, for a caller who asks again.
    lost: Vec<String>,
}

fn interrupted(op: &str) -> Failure {
    let message = format!("The browser did not answer, so {op} did nothing. Try again.");
    Failure::upstream(op, None, Recovery::Retry, message)
}

impl Runner {
    /// If anything fails, the lease stays open.
    pub async fn suspend(self: &Rc<Self>) -> Result<(), Failure> {
        if self.lease().attachment().is_some() {
            let message = "An attached browser cannot be suspended. Close the lease: the browser keeps its logins.";
            return Err(Failure::invalid(message));
        }
        let _call = self.begin_call(false)?;
        let patience = self.lease().charter.terms.navigation_ms;
        let is_steady = self.until(|lease| !lease.is_suspending && (lease.rest.is_none() || !lease.is_running()));
        self.context.runtime().within(patience, is_steady).await.ok_or_else(|| interrupted("suspend"))?;
        if self.lease().rest.is_none() {
            self.lease().check_agent_may_drive()?;
            self.lease.borrow_mut().is_suspending = true;
            self.changed.notify();
            let _ending = DropGuard::new((), |()| {
                self.lease.borrow_mut().is_suspending = false;
                self.changed.notify();
            });
            self.context.runtime().within(patience, self.put_away()).await.ok_or_else(|| interrupted("suspend"))??;
            self.step(Event::Suspend { until: self.context.now() + self.context.limits.suspension_ms });
        }
        self.until_let_go().await;
        self.lease().check_not_ended()
    }

    async fn put_away(self: &Rc<Self>) -> Result<(), Failure> {
        let (team_id, limit) = (self.charter().owner.team_id, self.context.limits.max_resting_per_team);
        let Counters { resting, .. } = self.context.query_team("suspend", &team_id, TeamMessage::Counters).await?;
        if resting >= limit as usize {
            return Err(too_many_resting(&team_id, limit));
        }
        let turn = self.lease().turn;
        let is_still = || self.traffic.agent_steps.get() + self.traffic.member_steps.get() == 0;
        let driver = self.changed.until(|| match self.lease().check_not_paused() {
            Ok(()) => self.ready_driver().filter(|_| is_still()).map(Ok),
            Err(failure) => Some(Err(failure)),
        });
        let driver = driver.await?;
        let logins = self.logins_to_keep(&*driver).await?;
        // A person may have signed in since the logins were read.
        self.lease().check_not_paused()?;
        if self.lease().turn != turn || self.ready_driver().is_none_or(|current| !Rc::ptr_eq(&current, &driver)) {
            return Err(interrupted("suspend"));
        }
        let layout = driver.layout();
        if let [site, ..] = layout.unread_sites() {
            let message =
                format!("The storage of {site} could not be read in time, so the lease stays open. Try again.");
            return Err(interrupted("suspend").with_message(self.masks.mask().apply(&message)));
        }
        let tabs = Tabs { layout, profile_edition: self.profile_edition(), lost: Vec::new() };
        self.records.write([self.seal(LOGINS, &logins)?, self.seal(TABS, &tabs)?].concat());
        self.check_stored()
    }

    /// A lease with a profile keeps its logins there.
    async fn logins_to_keep(self: &Rc<Self>, driver: &dyn Driver) -> Result<Logins, Failure> {
        if self.lease().profile().is_some() {
            self.step(Event::Save);
            self.until(|lease| lease.saving.is_done()).await;
            return if self.has_saved.get() { Ok(Logins::default()) } else { Err(interrupted("suspend")) };
        }
        let patience = self.lease().charter.terms.navigation_ms / 3 * 2;
        let mut logins = driver.capture(patience).await.map_err(|_| interrupted("suspend"))?;
        // A capture leaves out the sites that this browser has not shown.
        let mut earlier = self.unseal::<Logins>(LOGINS)?.unwrap_or_default().origins;
        earlier.retain(|old| logins.origins.iter().all(|site| site.origin != old.origin));
        logins.origins.extend(earlier);
        Ok(logins)
    }

    pub async fn resume(self: &Rc<Self>) -> Result<Resumed, Failure> {
        self.context.patiently(self.until(|lease| !lease.is_suspending)).await;
        // With the wrong key, this fails before anything is billed.
        self.unseal::<Tabs>(TABS)?;
        self.start_execution(&|lease| lease.check_not_ended().and(Ok(Standing::OWNER))).await?;
        Ok(Resumed { status: self.status(Standing::OWNER), lost: self.unseal::<Tabs>(TABS)?.unwrap_or_default().lost })
    }

    /// If anything fails, the lease stays suspended.
    pub async fn bring_back(self: &Rc<Self>) -> Result<(), Failure> {
        let deadline = self.context.now() + self.lease().charter.terms.navigation_ms;
        let Tabs { layout, profile_edition, .. } = self.unseal(TABS)?.unwrap_or_default();
        let driver = self.linked_driver().await;
        if self.lease().profile().is_some() {
            self.restore_profile().await?;
        } else {
            driver.restore(&self.unseal(LOGINS)?.unwrap_or_default()).await?;
        }
        let mut lost = driver.reopen(&layout, deadline).await;
        if self.profile_edition() != profile_edition {
            lost.insert(0, "An admin has deleted the lease's profile, and its logins with it.".into());
        }
        // Tabs that a lost socket cut short can still be had by trying again.
        if !driver.ping().await {
            return Err(interrupted("resume"));
        }
        self.seal(TABS, &Tabs { layout, profile_edition, lost }).map(|writes| self.records.write(writes))
    }

    pub fn forget_suspended_logins(&self) -> Vec<Write> {
        self.erase(LOGINS)
    }

    pub fn purge_suspension(&self) {
        self.records.write([self.erase(LOGINS), self.erase(TABS)].concat());
    }
}
