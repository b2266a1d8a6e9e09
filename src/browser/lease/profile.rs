//! A lease's profile: restoring it, and saving what has changed.
//!
//! Each capture becomes a batch of changes, stored with the lease until the team has it. So a save survives a restart,
//! and one that fails changes nothing.

use std::collections::VecDeque;
use std::rc::Rc;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::runner::Runner;
use crate::browser::team::{Edition, Message as TeamMessage, VaultRequest};
use crate::lease::Event;
use crate::operation::{Failure, Name, Slug};
use crate::port::Millis;
use crate::vault::{Changes, Logins, Seen, Weight};

const LEDGER: &str = "logins";
/// Leaves `close` time to deliver what was captured.
const CAPTURE_MS: Millis = 8_000;
/// A capture gives what it has by then, so that slow sites cannot cost the cookies.
const READ_SITES_MS: Millis = 6_000;
/// While the team is unreachable, later changes wait in the browser.
const MAX_UNSENT: usize = 3;

#[derive(Serialize, Deserialize)]
struct Ledger {
    edition: Name,
    /// What the browser held at the last capture. With none, the next capture is only looked at.
    seen: Option<Seen>,
    unsent: VecDeque<Changes>,
}

impl Runner {
    pub fn vault_message(&self, request: VaultRequest) -> TeamMessage {
        TeamMessage::Vault { team_id: self.lease().charter.owner.team_id.clone(), request }
    }

    fn ledger(&self) -> Option<Ledger> {
        self.unseal(LEDGER).ok()?
    }

    fn keep_ledger(&self, ledger: &Ledger) -> Result<(), Failure> {
        self.seal(LEDGER, ledger).map(|writes| self.records.write(writes))
    }

    /// Of the profile that its logins have been saved to.
    pub fn profile_edition(&self) -> Option<Name> {
        self.ledger().map(|ledger| ledger.edition)
    }

    fn profile_name(&self) -> Option<Slug> {
        self.lease().profile().cloned()
    }

    pub async fn restore_profile(self: &Rc<Self>) -> Result<(), Failure> {
        let Some(name) = self.profile_name() else { return Ok(()) };
        let Edition { id: edition, profile } =
            self.insist(self.vault_message(VaultRequest::Profile { name })).await?.read()?;
        let logins = profile.logins();
        let driver = self.linked_driver().await;
        driver.restore(&logins).await?;
        // A browser rewrites or refuses some cookies. Taken for this lease's changes, that would undo another's.
        let seen = Some(Seen::of(Logins { cookies: driver.capture(READ_SITES_MS).await?.cookies, ..logins }));
        self.keep_ledger(&Ledger { edition, seen, unsent: VecDeque::new() })?;
        self.step(Event::Restored);
        Ok(())
    }

    pub async fn capture(&self) -> Event {
        let (number, driver) = (self.lease().saving.asked, self.driver.borrow().clone());
        let captured = match &driver {
            Some(driver) => {
                self.context.runtime().within(CAPTURE_MS, driver.capture(READ_SITES_MS)).await.and_then(Result::ok)
            }
            None => None,
        };
        let saved = captured.and_then(|logins| self.note_changes(logins)).and(driver);
        self.has_saved.set(saved.is_some());
        match saved {
            Some(driver) => driver.confirm_capture(),
            None => self.log("profile_not_saved"),
        }
        Event::Captured(number)
    }

    fn note_changes(&self, logins: Logins) -> Option<()> {
        let mut ledger =
            self.ledger().filter(|ledger| ledger.unsent.len() < MAX_UNSENT || !self.lease().is_running())?;
        match &mut ledger.seen {
            Some(seen) => match seen.update(logins, self.weight()) {
                Some(changes) => ledger.unsent.push_back(changes),
                None => return Some(()),
            },
            None => ledger.seen = Some(Seen::of(logins)),
        }
        self.keep_ledger(&ledger).ok()
    }

    /// How likely this lease is to have signed in, by what has been done on it.
    fn weight(&self) -> Weight {
        let had_person = self.lease().turn > 0 || self.lease().custody.member_id().is_some();
        match had_person || !self.masks.mask().is_empty() {
            true => Weight::Trusted,
            false if self.timeline.has_typing() => Weight::Typed,
            false => Weight::Passive,
        }
    }

    pub async fn deliver(&self) -> Event {
        let number = self.lease().saving.captured;
        while let (Some(name), Some(Ledger { edition, mut unsent, .. })) = (self.profile_name(), self.ledger())
            && let Some(changes) = unsent.pop_front()
        {
            if self.insist(self.vault_message(VaultRequest::SaveProfile { name, edition, changes })).await.is_err() {
                self.has_saved.set(false);
                self.log("profile_not_saved");
                break;
            }
            // Read anew, since a capture may have added to it meanwhile.
            let Some(mut ledger) = self.ledger() else { break };
            ledger.unsent.pop_front();
            if self.keep_ledger(&ledger).is_err() || self.records.is_broken() {
                break;
            }
        }
        Event::Delivered(number)
    }

    /// For a clean browser: what it lacks was not signed out of, and what its first page gives it is no login.
    pub fn forget_logins(&self) -> Result<(), Failure> {
        self.records.write(self.forget_suspended_logins());
        self.ledger().map_or(Ok(()), |ledger| self.keep_ledger(&Ledger { seen: None, ..ledger }))
    }

    pub fn purge_profile(&self) {
        self.records.write(self.erase(LEDGER));
    }

    fn log(&self, event: &str) {
        let charter = self.charter();
        (self.context.host.log)(
            json!({ "event": event, "teamId": charter.owner.team_id, "executionId": charter.execution_id }),
        );
    }
}
