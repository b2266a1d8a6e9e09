//! Whose each new page is, and whether there is room for it. Chromium holds it still meanwhile.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::rc::Rc;

use futures::channel::oneshot;
use serde::Deserialize;
use serde_json::json;

use super::guest::visit;
use super::logins::backstage;
use super::news::{self, Item};
use super::pages::Pages;
use super::roster::{Holder, Origin, Seat};
use super::tab::Expected;
use super::targets::{self, Target};
use super::{Caller, Tab, guest, tabs};
use crate::cdp::Error;
use crate::operation::action::PageEvent;
use crate::operation::{Failure, Obstacle, Recovery};
use crate::port::Millis;

/// Borrowers have bounds of their own, so that they cannot leave the owner without a tab.
const MAX_OWNERS_TABS: usize = 8;
const MAX_BORROWERS_TABS: usize = 4;
const MAX_BORROWED_TABS: usize = 16;
/// How soon a link's tab appears after the link is followed.
const LINK_MS: Millis = 2_000;

#[derive(Default)]
pub struct Arrivals {
    /// How many pages we have asked for. Only the answer tells ours from any other that appears meanwhile.
    asked: Cell<usize>,
    undecided: RefCell<Vec<Target>>,
    /// Those that a guest's survey found, which it can place only once it knows its tabs.
    workers: RefCell<Vec<Target>>,
    /// Pages that are being closed unseen, and may open others until then.
    turned_away: RefCell<BTreeSet<String>>,
}

impl Arrivals {
    pub fn is_turned_away(&self, target_id: &str) -> bool {
        self.turned_away.borrow().contains(target_id)
    }

    pub fn forget(&self, session_id: &str) {
        self.undecided.borrow_mut().retain(|page| page.session.id() != Some(session_id));
    }
}

pub fn appeared(pages: &Pages, page: Target) {
    let known = pages.roster.borrow().find(&page.info.target_id).cloned();
    let has_opener = page.info.opener_id.is_some();
    // A survey may come upon a popup before its opener.
    let must_wait = if has_opener { !pages.is_surveyed.get() } else { pages.arrivals.asked.get() > 0 };
    match known {
        Some(seat) if seat.origin == Origin::Listed || pages.tab(seat.id).is_some() => targets::let_go(pages, page),
        Some(seat) => drop(targets::adopt_page(pages, &page, &seat)),
        None if !has_opener && pages.guest.is_none() && backstage::is_marked(&page.info.url) => {
            backstage::attached(pages, page.session, &page.info.target_id);
        }
        None if must_wait => pages.arrivals.undecided.borrow_mut().push(page),
        None => place(pages, page),
    }
}

/// Places the pages that were kept waiting, each after its opener.
pub fn place_undecided(pages: &Pages) {
    let mut undecided = pages.arrivals.undecided.take();
    let is_next = |page: &Target, all: &[Target]| {
        !all.iter().any(|other| page.info.opener_id.as_ref() == Some(&other.info.target_id))
    };
    while !undecided.is_empty() {
        let next = undecided.iter().position(|page| is_next(page, &undecided));
        place(pages, undecided.remove(next.unwrap_or_default()));
    }
}

/// For a shared worker or a service worker in a host's browser.
pub fn worker_appeared(pages: &Pages, worker: Target) {
    pages.arrivals.workers.borrow_mut().push(worker);
    if pages.is_surveyed.get() {
        place_workers(pages);
    }
}

pub fn place_workers(pages: &Pages) {
    for worker in pages.arrivals.workers.take() {
        match guest::may_be_ours(pages, &worker.info.url) {
            true => targets::adopt(pages, &worker, None),
            false => targets::let_go(pages, worker),
        }
    }
}

/// Opens a blank tab.
pub async fn open(pages: &Pages, holder: Holder) -> Result<Rc<Tab>, Failure> {
    check_room(pages, holder)?;
    create(pages, move |pages, target_id| {
        check_room(pages, holder)?;
        Ok(pages.roster.borrow_mut().add(target_id, holder, Origin::Opened))
    })
    .await
}

/// Opens a blank tab in the seat that `seat` gives it. A call that is aborted leaves no tab.
pub async fn create(
    pages: &Pages,
    seat: impl FnOnce(&Pages, &str) -> Result<Seat, Failure> + 'static,
) -> Result<Rc<Tab>, Failure> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Created {
        target_id: String,
    }
    // Of the tabs in one window, only one is drawn promptly. A host keeps the window that they are looking at.
    let params = json!({"url": "about:blank", "newWindow": true, "background": pages.guest.is_some()});
    let params = targets::in_context(pages, params);
    pages.arrivals.asked.update(|count| count + 1);
    let created = pages.browser.send("Target.createTarget", params);
    let (answer, answered) = oneshot::channel();
    pages.spawn(async move |pages| {
        // Chromium attaches to the page before it answers.
        let opened = created.await.map_err(Failure::from).and_then(|Created { target_id }| {
            let is_it = |page: &mut Target| page.info.target_id == target_id;
            let page = pages.arrivals.undecided.borrow_mut().extract_if(.., is_it).next().ok_or(Error::Detached)?;
            let seat = seat(pages, &target_id).inspect_err(|_| turn_away(pages, &page))?;
            Ok(targets::adopt_page(pages, &page, &seat))
        });
        pages.arrivals.asked.update(|count| count - 1);
        if pages.arrivals.asked.get() == 0 {
            place_undecided(pages);
        }
        if let Err(Ok(unwanted)) = answer.send(opened) {
            tabs::discard(pages, &unwanted);
        }
        pages.remember();
    });
    answered.await.map_err(|_| Error::Closed)?
}

fn check_room(pages: &Pages, holder: Holder) -> Result<(), Failure> {
    let count = |wanted: &dyn Fn(Holder) -> bool| pages.tabs.borrow().values().filter(|tab| wanted(tab.holder)).count();
    let own = count(&|other| other == holder);
    let message = match holder {
        Holder::OWNER if own >= MAX_OWNERS_TABS => format!("A lease may have {MAX_OWNERS_TABS} tabs. Close one first."),
        Holder::Host if own >= guest::MAX_HOSTS_TABS => {
            format!("A lease may drive {} of the browser's own tabs.", guest::MAX_HOSTS_TABS)
        }
        Holder::OWNER | Holder::Host => return Ok(()),
        _ if own >= MAX_BORROWERS_TABS => format!("A borrower may have {MAX_BORROWERS_TABS} tabs. Close one first."),
        _ if count(&Holder::is_borrower) >= MAX_BORROWED_TABS => {
            format!("A lease's borrowers may have {MAX_BORROWED_TABS} tabs among them. Its owner can close any.")
        }
        _ => return Ok(()),
    };
    Err(Failure::action_failed(Obstacle::TooManyTabs, Recovery::None, message))
}

/// Deals with a page that we did not ask for.
fn place(pages: &Pages, page: Target) {
    let is_new = pages.is_surveyed.get();
    let mut openers: Vec<_> = match &page.info.opener_id {
        Some(id) if pages.arrivals.is_turned_away(id) => return turn_away(pages, &page),
        Some(id) => targets::tab_of(pages, id).into_iter().collect(),
        None => linkers(pages),
    };
    openers.retain(|opener| !visit::is_unguarded(pages, opener));
    let opener = openers.first().filter(|first| openers.iter().all(|other| other.holder == first.holder));
    let holder = match opener {
        Some(opener) => opener.holder,
        None if openers.is_empty() && pages.guest.is_some() => return targets::let_go(pages, page),
        // Better that a borrower misses its own tab than that it gets another's.
        None => Holder::OWNER,
    };
    let expected = opener.and_then(|opener| {
        opener.followed_link_at.take();
        opener.expecting.take()
    });
    let audience = opener.map_or_else(|| [Caller::OWNER.number].into(), |opener| news::audience(pages, opener));
    if check_room(pages, holder).is_err() {
        turn_away(pages, &page);
        return news::tell_each(pages, audience, holder, &Item::Event(PageEvent::PopupRefused));
    }
    let origin = if is_new || opener.is_some() { Origin::Popup } else { Origin::Opened };
    let seat = pages.roster.borrow_mut().add(&page.info.target_id, holder, origin);
    let popup = targets::seat_page(pages, &page, &seat);
    if is_new {
        if !matches!(expected, Some(Expected::Popup { blank: true })) {
            popup.loading.borrow_mut().requested(pages.runtime.now());
            popup.is_blank_popup.set(true);
        }
        opener.inspect(|opener| follow(pages, opener, &popup));
        news::tell_each(pages, audience, holder, &Item::Popup(popup.id));
        pages.remember();
    }
    targets::adopt(pages, &page, Some(popup));
}

/// The tabs in which a link has just been opened in the background. Chromium names no opener for its page.
fn linkers(pages: &Pages) -> Vec<Rc<Tab>> {
    let is_recent = |at: Millis| pages.runtime.now() <= at + LINK_MS;
    pages.tabs.borrow().values().filter(|tab| tab.followed_link_at.get().is_some_and(is_recent)).cloned().collect()
}

/// Selects a popup for whoever brought it about, if they follow popups.
fn follow(pages: &Pages, opener: &Tab, popup: &Tab) {
    let is_persons = pages.is_hushed.get();
    let actor = if is_persons { Some(Caller::PERSON.number) } else { opener.actor.get() };
    popup.actor.set(actor);
    if let Some(number) =
        actor.filter(|number| is_persons || (pages.follows_popups() && pages.desks.get(*number).is_some()))
    {
        pages.roster.borrow_mut().select(number, popup.id);
    }
}

/// Closes a page without letting any of its requests through.
fn turn_away(pages: &Pages, page: &Target) {
    let target_id = page.info.target_id.clone();
    pages.arrivals.turned_away.borrow_mut().insert(target_id.clone());
    page.session.tell("Fetch.enable", json!({}));
    let resumed = targets::resume(pages, &page.session);
    pages.spawn(async move |pages| {
        resumed.await;
        pages.browser.call("Target.closeTarget", json!({"targetId": target_id})).await.ok();
        pages.arrivals.turned_away.borrow_mut().remove(&target_id);
    });
}
