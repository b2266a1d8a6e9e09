//! Finding, opening, listing and closing tabs.

use std::rc::Rc;

use futures::future::join_all;
use serde::Deserialize;
use serde_json::json;

use super::pages::Pages;
use super::roster::{MAX_TABS, TabId};
use super::tab::Life;
use super::{Tab, navigate, targets};
use crate::operation::action::{PageEvent, TabSummary, TabsResult};
use crate::operation::{Failure, Obstacle, Recovery};

/// Keeps a list of tabs within what a model may be sent.
pub const MAX_SHOWN_URL_CHARS: usize = 2_000;

/// The tab that a step names, or else the selected one.
pub async fn named(pages: &Pages, tab_id: Option<&str>) -> Result<Rc<Tab>, Failure> {
    let Some(tab_id) = tab_id else { return selected(pages).await };
    match TabId::parse(tab_id).filter(|id| pages.roster.borrow().has_issued(*id)) {
        Some(id) => pages.tab(id).ok_or_else(|| is_closed(id)),
        None => {
            let message = format!("There is no tab {tab_id:?}. List the tabs with `tabs`.");
            Err(Failure::action_failed(Obstacle::NotFound, Recovery::Observe, message))
        }
    }
}

/// A lease whose pages have all closed gets a blank one.
pub async fn selected(pages: &Pages) -> Result<Rc<Tab>, Failure> {
    match pages.selected() {
        Some(tab) => Ok(tab),
        None => open(pages).await,
    }
}

pub async fn open(pages: &Pages) -> Result<Rc<Tab>, Failure> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Created {
        target_id: String,
    }
    let too_many = || {
        let message = format!("A lease may have {MAX_TABS} tabs. Close one first.");
        Failure::action_failed(Obstacle::TooManyTabs, Recovery::None, message)
    };
    if pages.tabs.borrow().len() >= MAX_TABS {
        return Err(too_many());
    }
    pages.opening.update(|count| count + 1);
    let _opening = scopeguard::guard((), |()| pages.opening.update(|count| count - 1));
    let params = targets::in_context(pages, json!({"url": "about:blank"}));
    // Chromium attaches to the page before it answers.
    let Created { target_id } = pages.browser.send("Target.createTarget", params).await?;
    pages.find_tab(|tab| tab.target_id == target_id).ok_or_else(too_many)
}

pub fn select(pages: &Pages, tab: &Tab) {
    pages.roster.borrow_mut().select(tab.id);
    pages.remember();
    pages.changed.notify();
}

pub async fn close(pages: &Pages, tab: &Tab) -> Result<(), Failure> {
    // A browser may exit with its last page.
    if pages.tabs.borrow().len() == 1 {
        open(pages).await?;
    }
    discard(pages, tab);
    Ok(())
}

/// Closes a tab without telling the caller. It is gone at once, though a page that hangs takes Chromium longer.
pub fn discard(pages: &Pages, tab: &Tab) {
    pages.browser.tell("Target.closeTarget", json!({"targetId": tab.target_id}));
    unseat(pages, tab);
}

/// The page has closed itself.
pub fn closed(pages: &Pages, tab: &Tab) {
    if tab.life.get() != Life::Closed {
        unseat(pages, tab);
        let selected = pages.roster.borrow().selected().map(|id| id.to_string());
        pages.news.tell_anyone(PageEvent::TabClosed { tab_id: tab.id.to_string(), selected });
    }
}

fn unseat(pages: &Pages, tab: &Tab) {
    tab.life.set(Life::Closed);
    pages.tabs.borrow_mut().remove(&tab.id);
    pages.roster.borrow_mut().retain(|id| id != tab.id);
    pages.remember();
    pages.changed.notify();
}

pub async fn list(pages: &Pages) -> TabsResult {
    let tabs: Vec<_> = pages.tabs.borrow().values().cloned().collect();
    let summaries = tabs.iter().map(async |tab| TabSummary {
        title: navigate::title(tab).await.unwrap_or_default(),
        tab_id: tab.id.to_string(),
        url: tab.shown_url(MAX_SHOWN_URL_CHARS),
        selected: pages.roster.borrow().selected() == Some(tab.id),
        crashed: tab.life.get() == Life::Crashed,
    });
    TabsResult { tabs: join_all(summaries).await }
}

pub fn is_closed(id: TabId) -> Failure {
    let message = format!("Tab {id} is closed. List the tabs with `tabs`.");
    Failure::action_failed(Obstacle::TabClosed, Recovery::Observe, message)
}

pub fn has_crashed(id: TabId) -> Failure {
    let message = format!("The page in tab {id} crashed. The lease goes on: navigate the tab, or close it.");
    Failure::action_failed(Obstacle::Crashed, Recovery::None, message)
}
