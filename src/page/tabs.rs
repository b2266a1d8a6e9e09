//! Finding, selecting, listing and closing tabs, as each caller sees them.

use std::rc::Rc;

use futures::future::join_all;
use serde_json::json;

use super::news::{self, Item};
use super::pages::Pages;
use super::roster::{Holder, Origin, Seat, TabId};
use super::tab::Life;
use super::{Caller, Tab, arrivals, guest, navigate, person, run};
use crate::operation::action::{TabSummary, TabsResult};
use crate::operation::{Failure, Obstacle, Recovery};

/// Keeps a list of tabs within what a model may be sent.
pub const MAX_SHOWN_URL_CHARS: usize = 2_000;

/// To a caller that may not see it, a tab is the same as one that never existed.
pub async fn named(pages: &Pages, caller: Caller, tab_id: &str) -> Result<Rc<Tab>, Failure> {
    let missing = || {
        let message = format!("There is no tab {tab_id:?}. List the tabs with `tabs`.");
        Failure::action_failed(Obstacle::NotFound, Recovery::Observe, message)
    };
    let id = TabId::parse(tab_id).ok_or_else(missing)?;
    let seat = pages.roster.borrow().seat(id).cloned();
    match seat {
        Some(seat) if !seat.holder.is_seen_by(caller) => Err(missing()),
        Some(seat) => seated(pages, &seat).await,
        None => {
            let roster = pages.roster.borrow();
            let was_seen =
                (caller.sees_all && roster.has_issued(id)) || roster.last_selected(caller.number) == Some(id);
            Err(if was_seen { is_closed(id) } else { missing() })
        }
    }
}

async fn seated(pages: &Pages, seat: &Seat) -> Result<Rc<Tab>, Failure> {
    match seat.holder {
        Holder::Host => Box::pin(guest::enter(pages, seat)).await,
        Holder::Caller(_) => pages.tab(seat.id).ok_or_else(|| is_closed(seat.id)),
    }
}

/// The caller's selected tab. With none, a step that `goes_somewhere` gets a new one, once the caller knows that its
/// last has closed.
pub async fn selected(pages: &Pages, caller: Caller, goes_somewhere: bool) -> Result<Rc<Tab>, Failure> {
    let last = pages.roster.borrow().last_selected(caller.number);
    let seat = last.and_then(|id| pages.roster.borrow().seat(id).cloned());
    if let Some(seat) = seat.as_ref().filter(|seat| seat.holder.is_seen_by(caller)) {
        return seated(pages, seat).await;
    }
    let desk = pages.desks.take_up(caller.number);
    let lost = last.filter(|_| seat.is_none());
    let knows = desk.known_loss.replace(lost) == lost;
    if !(caller == Caller::PERSON || (goes_somewhere && knows)) {
        return Err(none_selected(lost));
    }
    let place = desk.door.join().ok_or_else(run::queue_is_full)?;
    place.turn().await;
    match pages.selected_by(caller) {
        Some(tab) => Ok(tab),
        None => Box::pin(open_selected(pages, caller)).await,
    }
}

fn none_selected(lost: Option<TabId>) -> Failure {
    let advice = "Open one with `navigate`, or pick one with `tabs`.";
    let (reason, message) = match lost {
        Some(id) => (Obstacle::TabClosed, format!("Tab {id} is closed, and no other is selected. {advice}")),
        None => (Obstacle::NotFound, format!("No tab is selected yet. {advice}")),
    };
    Failure::action_failed(reason, Recovery::Observe, message)
}

pub async fn open_selected(pages: &Pages, caller: Caller) -> Result<Rc<Tab>, Failure> {
    let tab = arrivals::open(pages, pages.holder_for(caller)).await?;
    select(pages, caller, &tab);
    Ok(tab)
}

pub fn select(pages: &Pages, caller: Caller, tab: &Tab) {
    pages.roster.borrow_mut().select(caller.number, tab.id);
    pages.remember();
    pages.changed.notify();
}

/// A popup may share its opener's window, and whichever is behind then gets about one animation frame a second.
pub fn uncover(pages: &Pages, tab: &Tab) {
    let has_popups = pages.roster.borrow().seats().iter().any(|seat| seat.origin == Origin::Popup);
    // It would take the focus from whatever a host is doing.
    if has_popups && pages.guest.is_none() {
        tab.session.tell("Page.bringToFront", json!({}));
    }
}

/// For a caller whose selected tab has closed, and who is about to see which it has now.
pub fn go_back(pages: &Pages, caller: Caller) {
    if pages.selected_by(caller).is_none() {
        pages.roster.borrow_mut().go_back(caller.number);
        pages.remember();
        pages.changed.notify();
    }
}

pub async fn close(pages: &Pages, caller: Caller, tab: &Tab) -> Result<(), Failure> {
    // A browser may exit with its last page.
    if pages.find_tab(|other| other.holder == Holder::OWNER && other.id != tab.id).is_none() {
        arrivals::open(pages, Holder::OWNER).await?;
    }
    let others = news::audience(pages, tab).into_iter().filter(|number| *number != caller.number);
    let was_selected = pages.roster.borrow().selected(caller.number) == Some(tab.id);
    news::tell_each(pages, others, tab.holder, &Item::Closed(tab.id));
    discard(pages, tab);
    if was_selected {
        pages.desks.take_up(caller.number).known_loss.set(Some(tab.id));
        go_back(pages, caller);
    }
    Ok(())
}

/// Closes a tab without telling anyone. It is gone at once, though a page that hangs takes Chromium longer.
pub fn discard(pages: &Pages, tab: &Tab) {
    pages.browser.tell("Target.closeTarget", json!({"targetId": tab.target_id}));
    unseat(pages, tab);
}

/// The page has closed itself, or the host has closed it.
pub fn closed(pages: &Pages, tab: &Tab) {
    if tab.life.get() != Life::Closed {
        news::tell(pages, tab, &Item::Closed(tab.id));
        unseat(pages, tab);
    }
}

fn unseat(pages: &Pages, tab: &Tab) {
    tab.life.set(Life::Closed);
    pages.tabs.borrow_mut().remove(&tab.id);
    pages.roster.borrow_mut().remove(tab.id, pages.follows_popups());
    person::keep_in_a_tab(pages);
    pages.remember();
    pages.changed.notify();
}

/// Gives up the seats of the tabs that closed while there was no connection.
pub fn unseat_missing(pages: &Pages) {
    let mut roster = pages.roster.borrow_mut();
    let seats = roster.seats().iter().filter(|seat| seat.origin != Origin::Listed && pages.tab(seat.id).is_none());
    for id in seats.map(|seat| seat.id).collect::<Vec<_>>() {
        roster.remove(id, pages.follows_popups());
    }
}

pub async fn list(pages: &Pages, caller: Caller) -> Result<TabsResult, Failure> {
    let mut listed =
        if Holder::Host.is_seen_by(caller) { Box::pin(guest::list(pages, caller)).await? } else { Vec::new() };
    let tabs: Vec<_> = pages.tabs.borrow().values().filter(|tab| tab.holder.is_seen_by(caller)).cloned().collect();
    let summaries = tabs.iter().map(async |tab| TabSummary {
        title: navigate::title(tab).await.unwrap_or_default(),
        tab_id: tab.id.to_string(),
        url: tab.shown_url(MAX_SHOWN_URL_CHARS),
        selected: pages.roster.borrow().selected(caller.number) == Some(tab.id),
        crashed: tab.life.get() == Life::Crashed,
    });
    listed.extend(join_all(summaries).await);
    listed.sort_by_key(|tab| TabId::parse(&tab.tab_id));
    Ok(TabsResult { tabs: listed })
}

pub fn is_closed(id: TabId) -> Failure {
    let message = format!("Tab {id} is closed. List the tabs with `tabs`.");
    Failure::action_failed(Obstacle::TabClosed, Recovery::Observe, message)
}

pub fn has_crashed(id: TabId) -> Failure {
    let message = format!("The page in tab {id} crashed. The lease goes on: navigate the tab, or close it.");
    Failure::action_failed(Obstacle::Crashed, Recovery::None, message)
}
