//! Sending a tab somewhere, and waiting for it to get there.

use std::mem::DropGuard;

use serde::Deserialize;
use serde_json::json;

use super::loading::Arrival;
use super::tab::Life;
use super::{Cx, Tab, clipped, dialog, guard, shown};
use crate::cdp::Error;
use crate::operation::action::{History, Navigate, NavigateResult, WaitUntil};
use crate::operation::bounds::MAX_URL_CHARS;
use crate::operation::{Failure, Obstacle, Recovery};
use crate::port::{Millis, unless};

pub const MAX_TITLE_CHARS: usize = 300;
/// A 4xx or 5xx answer with no body. It is the site's answer, and so a success, though Chromium shows its own page.
pub const EMPTY_ERROR_PAGE: &str = "net::ERR_HTTP_RESPONSE_CODE_FAILURE";
/// How long a page that is being left may keep its process to itself.
const SPIN_MS: Millis = 2_000;
const DIALOG_LOOP_MS: Millis = 1_000;
const MAX_PARTING_DIALOGS: u32 = 5;
/// How long a download that is the tab's own navigation may delay the next.
const DOWNLOAD_MS: Millis = 10_000;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Trail {
    current_index: usize,
    entries: Vec<Visit>,
}

#[derive(Deserialize)]
struct Visit {
    id: i64,
    url: String,
    title: String,
}

/// Ends when the tab has committed to the page, or it has turned out to be a download.
pub async fn navigate(cx: &Cx<'_>, navigate: &Navigate) -> Result<(), Failure> {
    let tab = cx.tab;
    tab.is_blank_popup.set(false);
    tab.leaving.set(true);
    let _leaving = DropGuard::new((), |()| tab.leaving.set(false));
    if let Some(open) = tab.dialog.take() {
        dialog::answer_unasked(cx.pages, tab, &open);
    }
    let (method, params) = match (&navigate.url, navigate.history) {
        (Some(url), _) => ("Page.navigate", json!({"url": cx.pages.keeper.admit(url).await?})),
        (_, Some(History::Back)) => ("Page.navigateToHistoryEntry", json!({"entryId": visit(cx, -1).await?})),
        (_, Some(History::Forward)) => ("Page.navigateToHistoryEntry", json!({"entryId": visit(cx, 1).await?})),
        _ => ("Page.reload", json!({})),
    };
    // Leaving cuts such a download short, but one that never ends must not keep the tab.
    let limit = cx.started + DOWNLOAD_MS.min(cx.deadline.saturating_sub(cx.started) / 2);
    tab.sees(limit, || cx.pages.downloads.holding(tab.id).is_none()).await;

    if tab.is_navigating() {
        tab.session.tell("Page.stopLoading", json!({}));
    }
    end_dialog_loop(tab).await;
    // Chromium holds back every command to a tab that is navigating, so one that we give up on must be stopped.
    let unfinished = DropGuard::new((), |()| {
        if tab.dialog.borrow().is_none() {
            tab.session.tell("Page.stopLoading", json!({}));
        }
    });
    tab.start_afresh();
    cx.pages.downloads.let_go(tab.id);
    let (document, downloads) = (tab.document(), cx.pages.downloads.count());
    let is_download = || cx.pages.downloads.began_since(downloads, tab.id);
    let rescue = interrupt_spinning(tab);
    let going = async {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Answer {
            loader_id: Option<String>,
            error_text: Option<String>,
            #[serde(default)]
            is_download: bool,
        }
        let answer = match tab.session.send(method, params).await {
            // A reload is answered by the very document that it replaces.
            Err(error) if error.is_gone() && tab.life.get() != Life::Closed => None,
            answer => Some(answer?),
        };
        if let Some(Answer { is_download: true, .. }) = answer {
            tab.sees(cx.runtime.now() + SPIN_MS, is_download).await;
            return Ok(None);
        }
        match &answer {
            Some(Answer { loader_id: Some(loader_id), error_text, .. }) => {
                if error_text.is_none() {
                    tab.loading.borrow_mut().promised(loader_id);
                }
                tab.until(|| (!tab.loading.borrow().is_pending(loader_id)).then_some(())).await;
            }
            _ => tab.until(|| (tab.document() != document || !tab.is_navigating()).then_some(())).await,
        }
        Ok::<_, Error>(answer.and_then(|answer| answer.error_text))
    };
    let downloading = tab.until(|| is_download().then_some(()));
    let Ok(gone) = unless(rescue, unless(downloading, going)).await;
    DropGuard::dismiss(unfinished);
    let error = gone.unwrap_or(Ok(None))?;
    let failure = tab.loading.borrow_mut().failure.take();
    match (failure, error) {
        (Some(failure), _) => Err(failure),
        (None, Some(error)) if !is_download() && error != EMPTY_ERROR_PAGE => Err(unreachable(&error)),
        _ => Ok(()),
    }
}

/// Chromium takes no answer to a dialog once a navigation is about to commit, so a loop of them must end first. No
/// interrupt reaches a script that spends all its time in dialogs, and only the end of its process stops it.
async fn end_dialog_loop(tab: &Tab) {
    let before = tab.dialogs_opened.get();
    while before > 0 && tab.life.get() == Life::Alive && !tab.responds_within(DIALOG_LOOP_MS).await {
        let is_endless = tab.dialogs_opened.get().saturating_sub(before) >= MAX_PARTING_DIALOGS;
        tab.session.tell(if is_endless { "Page.crash" } else { "Runtime.terminateExecution" }, json!({}));
    }
}

/// A script that never yields would keep the next page out of its process. The question goes out at once.
fn interrupt_spinning(tab: &Tab) -> impl Future<Output = !> {
    let responds = (tab.life.get() != Life::Crashed).then(|| tab.responds_within(SPIN_MS));
    async move {
        if let Some(responds) = responds
            && !responds.await
        {
            tab.session.tell("Runtime.terminateExecution", json!({}));
        }
        std::future::pending().await
    }
}

async fn visit(cx: &Cx<'_>, offset: isize) -> Result<i64, Failure> {
    let Trail { current_index, entries } = trail(cx.tab).await?;
    let Some(visit) = current_index.checked_add_signed(offset).and_then(|index| entries.get(index)) else {
        let message = format!("There is no page to go {} to.", if offset < 0 { "back" } else { "forward" });
        return Err(Failure::action_failed(Obstacle::NoHistory, Recovery::None, message));
    };
    // The page may come from a cache, with no request for a guard to judge.
    guard::admit_shown(cx.pages, &visit.url).await?;
    Ok(visit.id)
}

async fn trail(tab: &Tab) -> Result<Trail, Error> {
    tab.session.send("Page.getNavigationHistory", json!({})).await
}

/// Asks the browser, which answers even when the page cannot.
pub async fn title(tab: &Tab) -> Option<String> {
    let Trail { current_index, entries } = trail(tab).await.ok()?;
    Some(shown(&*tab.keeper, &entries.get(current_index)?.title, MAX_TITLE_CHARS)).filter(|title| !title.is_empty())
}

pub async fn whereabouts(tab: &Tab) -> NavigateResult {
    let title = title(tab).await;
    NavigateResult { url: tab.shown_url(MAX_URL_CHARS), status: tab.loading.borrow().status, title }
}

/// Waits for the page that is on its way, if any, and tells whether it got as far as `goal`.
pub async fn arrive(cx: &Cx<'_>, goal: Option<WaitUntil>) -> bool {
    let tab = cx.tab;
    let arrival = || {
        let now = cx.runtime.now();
        let idle_at = if goal == Some(WaitUntil::NetworkIdle) { tab.traffic.borrow().idle_at() } else { now };
        match tab.loading.borrow().arrival(goal, now) {
            _ if cx.pages.downloads.holding(tab.id).is_some() => Arrival::Overdue,
            Arrival::Arrived if now < idle_at => Arrival::Coming(idle_at),
            arrival => arrival,
        }
    };
    loop {
        match arrival() {
            Arrival::Coming(until) if cx.runtime.now() < cx.patience() => {
                tab.sees(until.min(cx.patience()), || arrival() != Arrival::Coming(until)).await;
            }
            arrival => {
                tab.loading.borrow_mut().awaited = true;
                return arrival == Arrival::Arrived;
            }
        }
    }
}

pub fn unreachable(error: &str) -> Failure {
    let (recovery, advice) = match error {
        "net::ERR_ABORTED" => (Recovery::Observe, "The navigation was cancelled, or the server sent no page."),
        _ => (Recovery::Retry, "Check the URL, or try again."),
    };
    Failure::upstream("", None, recovery, format!("The page did not load ({}). {advice}", clipped(error, 100)))
}
