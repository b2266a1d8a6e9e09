//! Telling the caller what its call brought about, and what else has happened since it last heard.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use url::Url;

use super::pages::Pages;
use super::roster::TabId;
use super::run::{Call, Part};
use super::tabs::MAX_SHOWN_URL_CHARS;
use super::{Tab, inside, perform};
use crate::operation::action::{Outcome, PageEvent, TabAction, Tabs};
use crate::operation::{Action, Effect, Report};
use crate::port::{Millis, unless};

const MAX_NEWS: usize = 12;
/// How long a popup is given to reach its first page, so that its URL can be told.
const POPUP_MS: Millis = 2_000;
/// Lets a report without a look come before the call's own timeout.
const MARGIN_MS: Millis = 25;

#[derive(PartialEq)]
enum Item {
    /// For a call on that tab, or on any.
    Event(Option<TabId>, PageEvent),
    /// Put into words when it is told, as it then stands.
    Popup(TabId),
    Download(usize),
}

/// The latest things that the caller has not been told.
#[derive(Default)]
pub struct News(RefCell<VecDeque<Item>>);

impl News {
    pub fn tell(&self, tab: TabId, event: PageEvent) {
        self.push(Item::Event(Some(tab), event));
    }

    pub fn tell_anyone(&self, event: PageEvent) {
        self.push(Item::Event(None, event));
    }

    pub fn tell_of_popup(&self, tab: TabId) {
        self.push(Item::Popup(tab));
    }

    pub fn tell_of_download(&self, index: usize) {
        self.push(Item::Download(index));
    }

    pub fn clear(&self) {
        self.0.take();
    }

    fn push(&self, item: Item) {
        let mut items = self.0.borrow_mut();
        if !items.contains(&item) {
            if items.len() == MAX_NEWS {
                items.pop_front();
            }
            items.push_back(item);
        }
    }

    fn has_blank_popup(&self, pages: &Pages) -> bool {
        let is_blank = |id| pages.tab(id).is_some_and(|tab| tab.is_blank_popup.get());
        self.0.borrow().iter().any(|item| matches!(item, Item::Popup(id) if is_blank(*id)))
    }

    fn take(&self, pages: &Pages, marks: &[Mark]) -> Vec<PageEvent> {
        let is_ours = |id: TabId| pages.tab(id).is_none() || marks.iter().any(|mark| mark.tab.id == id);
        let (ours, others): (VecDeque<_>, _) =
            self.0.take().into_iter().partition(|item| !matches!(item, Item::Event(Some(id), _) if !is_ours(*id)));
        self.0.replace(others);
        let event = |item| match item {
            Item::Event(_, event) => Some(event),
            Item::Download(index) => pages.downloads.summary(index, &pages.keeper.mask()).map(PageEvent::Download),
            Item::Popup(id) => pages.tab(id).map(|tab| PageEvent::Popup {
                tab_id: id.to_string(),
                url: tab.shown_url(MAX_SHOWN_URL_CHARS),
                selected: pages.roster.borrow().selected() == Some(id),
            }),
        };
        ours.into_iter().filter_map(event).collect()
    }
}

/// Where the caller believes a tab to be.
pub struct Mark {
    pub tab: Rc<Tab>,
    url: String,
    document: u32,
}

impl Mark {
    pub fn of(tab: &Rc<Tab>) -> Self {
        Self { tab: tab.clone(), url: tab.url(), document: tab.document() }
    }

    fn surprise(&self) -> Option<PageEvent> {
        let (url, status) = (self.tab.url(), self.tab.loading.borrow().status);
        let is_error = self.tab.document() != self.document && status.is_some_and(|status| status >= 400);
        (url != self.url || is_error)
            .then(|| PageEvent::Navigated { url: self.tab.shown_url(MAX_SHOWN_URL_CHARS), status })
    }
}

impl Call<'_> {
    /// A tab that is just where the caller sent it is no news.
    pub fn note_navigation(&self, tab: &Tab, url: Option<&str>) {
        if let Some(mark) = self.marks.borrow_mut().last_mut()
            && url.and_then(|url| Url::parse(url).ok()).is_some_and(|url| url.as_str() == tab.url())
        {
            mark.url = tab.url();
        }
    }
}

/// The steps are done, so nothing that goes wrong here fails the call.
pub async fn compose(call: &Call<'_>, part: Part<'_>, outcome: Outcome) -> Report {
    let pages = call.pages;
    if call.is_basic {
        pages.news.clear();
        return Report { outcome, events: Vec::new(), changes: None };
    }
    let limit = part.deadline.saturating_sub(MARGIN_MS);
    if call.whole.action.spec().effect != Effect::Reads && pages.news.has_blank_popup(pages) {
        let shown = pages.changed.until(|| (!pages.news.has_blank_popup(pages)).then_some(()));
        pages.runtime.before(limit.min(pages.runtime.now() + POPUP_MS), shown).await;
    }
    let mut seen = None;
    if call.observes && !matches!(call.whole.action, Action::Tabs(Tabs { action: TabAction::List, .. })) {
        let looked = pages.runtime.before(limit, unless(pages.browser.closed(), look(call, part))).await;
        call.is_busy.set(call.is_busy.get() || looked.is_none());
        seen = looked.and_then(Result::ok).flatten();
    }

    let marks = call.marks.borrow();
    let is_popup = |id: TabId| pages.news.0.borrow().contains(&Item::Popup(id));
    let mut events: Vec<_> =
        marks.last().filter(|mark| !is_popup(mark.tab.id)).and_then(Mark::surprise).into_iter().collect();
    events.extend(pages.news.take(pages, &marks));
    events.extend(marks.iter().filter_map(|mark| Some(mark.tab.dialog.borrow().as_ref()?.event(&*pages.keeper, None))));
    events.extend(call.is_busy.get().then_some(PageEvent::Busy));
    let changes = call.observes.then(|| events.iter().map(PageEvent::line).chain(seen).collect::<Vec<_>>().join("\n"));
    Report { outcome, events, changes }
}

/// What has changed in the tab that the caller's next step will meet, if it can be read.
async fn look(call: &Call<'_>, part: Part<'_>) -> Option<String> {
    let tab = match call.whole.action {
        Action::Tabs(_) => call.pages.selected()?,
        _ => call.tab(call.whole).await.ok()?,
    };
    let is_worked_on = call.marks.borrow().last().is_some_and(|mark| mark.tab.id == tab.id);
    if is_worked_on && (call.is_silent.get() || tab.is_navigating()) {
        return None;
    }
    call.enter(&tab).await.ok()?;
    let changes = call
        .with(&tab, part, async |cx| perform::steadily(cx, part.timeout_ms, async || inside::changes(cx).await).await);
    match changes.await {
        Ok(changes) => Some(changes),
        Err(_) if tab.dialog.borrow().is_some() => None,
        Err(failure) => Some(format!("The page could not be read. {}", failure.message)),
    }
}
