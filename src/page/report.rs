//! Telling the caller what its call brought about, and what else has happened since it last heard.

use std::rc::Rc;

use url::Url;

use super::news::Item;
use super::run::{Call, Part};
use super::tabs::MAX_SHOWN_URL_CHARS;
use super::{Tab, inside, perform, tabs};
use crate::operation::action::{Outcome, PageEvent, TabAction, Tabs};
use crate::operation::{Action, Effect, Report};
use crate::port::{Millis, unless};

/// How long a popup is given to reach its first page, so that its URL can be told.
const POPUP_MS: Millis = 2_000;
/// Lets a report without a look come before the call's own timeout.
const MARGIN_MS: Millis = 25;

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
    let (pages, news) = (call.pages, &call.desk.news);
    if call.is_basic {
        news.clear();
        return Report { outcome, events: Vec::new(), changes: None };
    }
    let limit = part.deadline.saturating_sub(MARGIN_MS);
    let has_blank_popup = || news.has_popup(|id| pages.tab(id).is_some_and(|tab| tab.is_blank_popup.get()));
    if call.whole.action.spec().effect != Effect::Reads && has_blank_popup() {
        let shown = pages.changed.until(|| (!has_blank_popup()).then_some(()));
        pages.runtime.before(limit.min(pages.runtime.now() + POPUP_MS), shown).await;
    }
    // A selected tab that closed under this very call gives way to the one before, which the report says.
    let last_selected = pages.roster.borrow().last_selected(call.caller.number);
    if last_selected.is_some_and(|id| call.has_entered(id) && news.has(&Item::Closed(id))) {
        tabs::go_back(pages, call.caller);
    }
    let mut seen = None;
    if call.observes && !matches!(call.whole.action, Action::Tabs(Tabs { action: TabAction::List, .. })) {
        let looked = pages.runtime.before(limit, unless(pages.browser.closed(), look(call, part))).await;
        call.is_busy.set(call.is_busy.get() || looked.is_none());
        seen = looked.and_then(Result::ok).flatten();
    }

    let marks = call.marks.borrow();
    let mut events: Vec<_> =
        marks.last().filter(|mark| !news.has(&Item::Popup(mark.tab.id))).and_then(Mark::surprise).into_iter().collect();
    events.extend(news.take(call));
    events.extend(marks.iter().filter_map(|mark| Some(mark.tab.dialog.borrow().as_ref()?.event(&*pages.keeper, None))));
    events.extend(call.is_busy.get().then_some(PageEvent::Busy));
    let changes = call.observes.then(|| events.iter().map(PageEvent::line).chain(seen).collect::<Vec<_>>().join("\n"));
    Report { outcome, events, changes }
}

/// What has changed in the tab that the caller's next step will meet, if it can be read.
async fn look(call: &Call<'_>, part: Part<'_>) -> Option<String> {
    let tab_id = call.tab_id(call.whole).filter(|_| !matches!(call.whole.action, Action::Tabs(_)));
    let tab = call.current_tab(tab_id).await.ok()??;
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
