//! A lease's tabs in a form that outlasts its browser, and opening them again in another.

use std::collections::BTreeMap;
use std::rc::Rc;

use futures::future::join_all;
use serde::{Deserialize, Serialize};

use super::logins::Missed;
use super::news::{self, Item};
use super::pages::Pages;
use super::roster::{Roster, Seat, TabId};
use super::tabs::MAX_SHOWN_URL_CHARS;
use super::{Caller, Tab, Turn, arrivals, run, shown, tabs};
use crate::operation::action::PageEvent;
use crate::operation::{Cause, Failure, Step};
use crate::port::Millis;

const BLANK: &str = "about:blank";

/// It holds whole addresses, so it is sealed before it is stored.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Layout {
    roster: Roster,
    /// Of the tabs that are not blank.
    addresses: BTreeMap<TabId, String>,
    /// A sentence for each download, and each part of the sites' storage, that ends with the browser.
    unsaved: Vec<String>,
    #[serde(skip)]
    unread_sites: Vec<String>,
}

impl Layout {
    /// The origins that the last capture ran out of time for. Another may get their storage.
    pub fn unread_sites(&self) -> &[String] {
        &self.unread_sites
    }
}

pub fn of(pages: &Pages) -> Layout {
    let tabs = pages.tabs.borrow();
    let addresses = tabs.values().map(|tab| (tab.id, tab.url())).filter(|(_, url)| url != BLANK).collect();
    let Missed { for_good, for_now: unread_sites } = pages.sites.missed();
    let downloads = pages.downloads.in_progress().into_iter().map(|id| format!("Download {id} had not finished."));
    Layout {
        roster: pages.roster.borrow().clone(),
        addresses,
        unsaved: downloads.chain(for_good).collect(),
        unread_sites,
    }
}

/// Every tab comes back under its id, blank if its page cannot. It is safe to repeat after a restart.
pub async fn reopen(pages: &Pages, layout: &Layout, deadline: Millis) -> Vec<String> {
    let Layout { roster, addresses, unsaved, .. } = layout;
    roster.callers().for_each(|number| drop(pages.desks.take_up(number)));
    let strays: Vec<_> = pages.tabs.borrow().values().filter(|tab| roster.seat(tab.id).is_none()).cloned().collect();
    let tabs = roster.seats().iter().map(async |seat| {
        let opened = pages.runtime.before(deadline, blank_tab(pages, seat)).await.and_then(Result::ok);
        let Some(tab) = opened else { return Some(format!("Tab {} could not be opened again.", seat.id)) };
        let message = revisit(pages, &tab, seat, addresses.get(&seat.id)?, deadline).await?;
        // Only the owner gets the answer to a resume.
        if tab.holder.is_borrower() {
            news::tell(pages, &tab, &Item::InTab(tab.id, PageEvent::NavigationFailed { message: message.clone() }));
        }
        Some(message)
    });
    let mut lost: Vec<_> = join_all(tabs).await.into_iter().flatten().collect();
    // The new browser's own blank tab goes last, since a browser may exit with its last page.
    if pages.find_tab(|tab| roster.seat(tab.id).is_some()).is_some() {
        strays.iter().for_each(|tab| tabs::discard(pages, tab));
        pages.roster.borrow_mut().select_as(roster);
        pages.remember();
    }
    lost.extend(unsaved.iter().cloned());
    if !addresses.is_empty() {
        lost.push("The tabs' history, sessionStorage and unsent input are gone.".into());
    }
    lost.iter().map(|sentence| pages.keeper.mask().apply(sentence).into()).collect()
}

async fn blank_tab(pages: &Pages, seat: &Seat) -> Result<Rc<Tab>, Failure> {
    if let Some(tab) = pages.tab(seat.id) {
        return Ok(tab);
    }
    let seat = Seat { answers_form: false, ..seat.clone() };
    arrivals::create(pages, move |pages, target_id| {
        Ok(pages.roster.borrow_mut().put(Seat { target_id: target_id.into(), ..seat }))
    })
    .await
}

/// Gives a sentence if the tab does not show what it did.
async fn revisit(pages: &Pages, tab: &Tab, seat: &Seat, url: &str, deadline: Millis) -> Option<String> {
    let (id, was) = (tab.id, shown(&*pages.keeper, url, MAX_SHOWN_URL_CHARS));
    if seat.answers_form {
        return Some(format!("Tab {id} is blank. It showed the answer to a form, which is not sent again: {was}"));
    }
    if !url.starts_with("http") {
        let scheme = was.split(':').next().unwrap_or_default();
        return Some(format!("Tab {id} is blank. Its {scheme}: page existed only in the old browser."));
    }
    let outcome = navigate(pages, tab, url, deadline).await;
    let now = tab.shown_url(MAX_SHOWN_URL_CHARS);
    match (outcome, tab.loading.borrow().status) {
        (Err(Failure { cause: Cause::Timeout { .. }, .. }), _) => Some(format!("Tab {id} did not load in time: {was}")),
        (Err(failure), _) => Some(format!("Tab {id} did not come back to {was}. {}", failure.message)),
        _ if now == BLANK => Some(format!("Tab {id} is blank. Its address now gives a download: {was}")),
        (_, Some(status @ 400..)) => Some(format!("Tab {id} was answered with HTTP {status}: {now}")),
        _ => (now != was).then(|| format!("Tab {id} was at {was}, and the site has sent it to {now}")),
    }
}

async fn navigate(pages: &Pages, tab: &Tab, url: &str, deadline: Millis) -> Result<(), Failure> {
    let mut step = Step::first(url.parse().map_err(Failure::invalid)?, None);
    step.options.tab_id = Some(tab.id.to_string().parse().map_err(Failure::invalid)?);
    let caller = Caller { number: tab.holder.number().unwrap_or_default(), sees_all: true };
    let timeout_ms = deadline.saturating_sub(pages.runtime.now());
    run::run(pages, &step, &Turn { caller, deadline, timeout_ms, may_run: &|| Ok(()), by_member: false }).await?;
    Ok(())
}
