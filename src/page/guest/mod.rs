//! Being a guest in someone's own browser. The host's tabs are left alone until a step names one.

pub mod visit;

use std::rc::Rc;

use futures::future::join_all;
use serde::Deserialize;
use serde_json::json;
use url::Url;

use super::navigate::MAX_TITLE_CHARS;
use super::pages::Pages;
use super::roster::{Holder, Origin, Seat, TabId};
use super::tabs::MAX_SHOWN_URL_CHARS;
use super::targets::{self, TargetInfo};
use super::{Caller, Tab, guard, shown, tabs};
use crate::cdp::Error;
use crate::operation::Failure;
use crate::operation::action::TabSummary;

/// How many of the host's tabs a lease knows of.
pub const MAX_HOSTS_TABS: usize = 50;
pub const VISIT_SCRIPT: &str = include_str!("visit.js");
/// Shorter than a lease's own, since there are more of them.
const MAX_LISTED_URL_CHARS: usize = MAX_SHOWN_URL_CHARS / 10;

/// The host's tabs that the lease is not in, without those whose pages the egress policy forbids.
pub async fn list(pages: &Pages, caller: Caller) -> Result<Vec<TabSummary>, Failure> {
    if !pages.guest.is_some_and(|guest| guest.sees_existing) {
        return Ok(Vec::new());
    }
    // Other contexts are private windows, and other people's profiles.
    let mut found = browsers_pages(pages).await?;
    found.retain(|page| page.browser_context_id == *pages.home.borrow());
    let verdicts = join_all(found.iter().map(|page| guard::admit_origin(pages, &page.url))).await;
    let admitted: Vec<_> =
        found.into_iter().zip(verdicts).filter_map(|(page, verdict)| verdict.ok().and(Some(page))).collect();

    let is_gone =
        |seat: &&Seat| seat.origin == Origin::Listed && !admitted.iter().any(|page| page.target_id == seat.target_id);
    let gone: Vec<_> = pages.roster.borrow().seats().iter().filter(is_gone).map(|seat| seat.id).collect();
    gone.into_iter().for_each(|id| pages.roster.borrow_mut().remove(id, false));
    let summary = |page: &TargetInfo| {
        let id = listed_id(pages, &page.target_id)?;
        Some(TabSummary {
            tab_id: id.to_string(),
            url: shown(&*pages.keeper, &page.url, MAX_LISTED_URL_CHARS),
            title: shown(&*pages.keeper, &page.title, MAX_TITLE_CHARS),
            selected: pages.roster.borrow().selected(caller.number) == Some(id),
            crashed: false,
        })
    };
    let summaries = admitted.iter().filter_map(summary).collect();
    pages.remember();
    Ok(summaries)
}

/// Gives `None` for a page that the lease is or was attached to, and for one past the bound.
fn listed_id(pages: &Pages, target_id: &str) -> Option<TabId> {
    let mut roster = pages.roster.borrow_mut();
    if let Some(seat) = roster.find(target_id) {
        return (seat.origin == Origin::Listed).then_some(seat.id);
    }
    let has_room = roster.seats().iter().filter(|seat| seat.holder == Holder::Host).count() < MAX_HOSTS_TABS;
    (has_room && !is_ours(pages, target_id)).then(|| roster.add(target_id, Holder::Host, Origin::Listed).id)
}

/// Also a page of the lease's that has yet to finish closing.
fn is_ours(pages: &Pages, target_id: &str) -> bool {
    pages.arrivals.is_turned_away(target_id)
        || targets::tab_of(pages, target_id).is_some_and(|tab| tab.holder != Holder::Host)
}

/// Makes one of the host's tabs ready for a step, if the egress policy admits its page.
pub async fn enter(pages: &Pages, seat: &Seat) -> Result<Rc<Tab>, Failure> {
    if let Some(tab) = pages.tab(seat.id) {
        return visit::check(pages, &tab).await.and(Ok(tab));
    }
    let found = browsers_pages(pages).await?.into_iter().find(|page| page.target_id == seat.target_id);
    guard::admit_origin(pages, &found.ok_or_else(|| tabs::is_closed(seat.id))?.url).await?;
    if let Some(seat) = pages.roster.borrow_mut().seat_mut(seat.id) {
        seat.origin = Origin::Entered;
    }
    pages.remember();
    // Chromium announces the session before it answers.
    pages.browser.call("Target.attachToTarget", json!({"targetId": seat.target_id, "flatten": true})).await?;
    pages.tab(seat.id).ok_or_else(|| tabs::is_closed(seat.id))
}

/// Whether a tab of the lease may have started a worker. Chromium does not say, so it goes by their sites.
pub fn may_be_ours(pages: &Pages, worker_url: &str) -> bool {
    let origin = |url: &str| Url::parse(url).ok().map(|url| url.origin()).filter(url::Origin::is_tuple);
    let Some(site) = origin(worker_url) else { return true };
    let is_there = |tab: &Tab| tab.frames().iter().any(|frame| origin(&frame.url).as_ref() == Some(&site));
    pages.find_tab(is_there).is_some()
}

/// Closes the lease's own tabs. All else that we did to the browser ends with our sessions.
pub async fn withdraw(pages: &Pages) -> Result<(), Error> {
    let is_own = |tab: &Tab| tab.holder != Holder::Host;
    // A browser may exit with its last page.
    if browsers_pages(pages).await?.iter().all(|page| is_ours(pages, &page.target_id)) {
        pages.browser.call("Target.createTarget", json!({"url": "about:blank"})).await?;
    }
    // A page may open another as it goes.
    let is_left = || pages.attached.borrow().values().any(|target| target.tab.as_deref().is_some_and(is_own));
    let sweep = || {
        std::iter::from_fn(|| pages.find_tab(is_own)).for_each(|tab| tabs::discard(pages, &tab));
        (!is_left()).then_some(())
    };
    pages.changed.until(sweep).await;
    let off = json!({"autoAttach": false, "waitForDebuggerOnStart": false, "flatten": true});
    pages.browser.call("Target.setAutoAttach", off).await?;
    let entered: Vec<_> = pages.tabs.borrow().values().cloned().collect();
    let leave = |tab: &Rc<Tab>| pages.browser.call("Target.detachFromTarget", json!({"sessionId": tab.session.id()}));
    join_all(entered.iter().map(leave)).await;
    Ok(())
}

async fn browsers_pages(pages: &Pages) -> Result<Vec<TargetInfo>, Error> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Found {
        target_infos: Vec<TargetInfo>,
    }
    let Found { mut target_infos } =
        pages.browser.send("Target.getTargets", json!({"filter": [{"type": "page"}]})).await?;
    target_infos.retain(|page| page.subtype.is_none());
    Ok(target_infos)
}
