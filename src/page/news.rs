//! What has happened in a tab, kept for those who work in it until their next report.

use std::cell::RefCell;
use std::collections::{BTreeSet, VecDeque};

use super::Tab;
use super::pages::Pages;
use super::roster::{Holder, TabId};
use super::run::Call;
use super::tabs::MAX_SHOWN_URL_CHARS;
use crate::operation::action::PageEvent;

const MAX_NEWS: usize = 12;

#[derive(Clone, PartialEq)]
pub enum Item {
    /// It waits for a call on that tab.
    InTab(TabId, PageEvent),
    Event(PageEvent),
    /// These are put into words when they are told, as they then stand.
    Popup(TabId),
    Closed(TabId),
    Download(usize),
}

/// The latest things that one caller has not been told, each with the holder of its tab.
#[derive(Default)]
pub struct News(RefCell<VecDeque<(Holder, Item)>>);

/// Tells those who work in the tab.
pub fn tell(pages: &Pages, tab: &Tab, item: &Item) {
    tell_each(pages, audience(pages, tab), tab.holder, item);
}

/// The tab's holder, whoever last acted in it, and those who have it selected.
pub fn audience(pages: &Pages, tab: &Tab) -> BTreeSet<u32> {
    pages.roster.borrow().selectors(tab.id).chain(tab.holder.number()).chain(tab.actor.get()).collect()
}

pub fn tell_each(pages: &Pages, numbers: impl IntoIterator<Item = u32>, holder: Holder, item: &Item) {
    for desk in numbers.into_iter().filter_map(|number| pages.desks.get(number)) {
        if !desk.news.has(item) {
            let mut items = desk.news.0.borrow_mut();
            if items.len() == MAX_NEWS {
                items.pop_front();
            }
            items.push_back((holder, item.clone()));
        }
    }
}

impl News {
    pub fn clear(&self) {
        self.0.take();
    }

    pub fn has(&self, item: &Item) -> bool {
        self.0.borrow().iter().any(|(_, known)| known == item)
    }

    pub fn has_popup(&self, wanted: impl Fn(TabId) -> bool) -> bool {
        self.0.borrow().iter().any(|(_, item)| matches!(item, Item::Popup(id) if wanted(*id)))
    }

    /// Takes all but what waits for a call on another tab.
    pub fn take(&self, call: &Call<'_>) -> Vec<PageEvent> {
        let waits = |id: TabId| call.pages.tab(id).is_some() && !call.has_entered(id);
        let (waiting, due): (VecDeque<_>, _) =
            self.0.take().into_iter().partition(|(_, item)| matches!(item, Item::InTab(id, _) if waits(*id)));
        self.0.replace(waiting);
        // A share may have been narrowed since.
        let seen = due.into_iter().filter(|(holder, _)| holder.is_seen_by(call.caller));
        seen.filter_map(|(_, item)| in_words(call, item)).collect()
    }
}

fn in_words(Call { pages, caller, desk, .. }: &Call<'_>, item: Item) -> Option<PageEvent> {
    let selected = pages.selected_by(*caller).map(|tab| tab.id);
    match item {
        Item::InTab(_, event) | Item::Event(event) => Some(event),
        Item::Download(index) => pages.downloads.summary(index, &pages.keeper.mask()).map(PageEvent::Download),
        Item::Popup(id) => pages.tab(id).map(|tab| PageEvent::Popup {
            tab_id: id.to_string(),
            url: tab.shown_url(MAX_SHOWN_URL_CHARS),
            selected: selected == Some(id),
        }),
        Item::Closed(id) => {
            if pages.roster.borrow().last_selected(caller.number) == Some(id) {
                desk.known_loss.set(Some(id));
            }
            Some(PageEvent::TabClosed { tab_id: id.to_string(), selected: selected.map(|id| id.to_string()) })
        }
    }
}
