//! Waiting for what a step set going: the page's own work, a navigation, a popup or a download.

use super::run::{self, Call};
use super::tab::Expected;
use super::{Cx, inside, navigate};
use crate::operation::action::WaitUntil;
use crate::operation::{Cause, Failure, Obstacle, Recovery};
use crate::port::{Millis, unless};

/// Settling bounds itself, but only on a page that answers.
const SILENCE_MS: Millis = 8_000;
const POPUP_MS: Millis = 1_000;
const DOWNLOAD_START_MS: Millis = 5_000;
/// Long enough for a small download to be told of as complete.
const DOWNLOAD_END_MS: Millis = 2_000;
/// Past this many documents in a row, the page is taken to be redirecting for ever.
const MAX_HOPS: usize = 10;

/// The step itself is done, so a dialog or a closed tab is now news and not a failure.
pub async fn wait(call: &Call<'_>, cx: &Cx<'_>, goal: Option<WaitUntil>, settles: bool) -> Result<(), Failure> {
    let tab = cx.tab;
    call.is_silent.set(false);
    let within = |duration: Millis| (cx.runtime.now() + duration).min(cx.patience());
    let following = async {
        call.is_busy.set(!follow(call, cx, goal, settles).await?);
        let grace = match *tab.expecting.borrow() {
            Some(Expected::Popup { .. }) => POPUP_MS,
            Some(Expected::Download { .. }) => DOWNLOAD_START_MS,
            None => 0,
        };
        tab.sees(within(grace), || tab.expecting.borrow().is_none()).await;
        Ok(())
    };
    match run::watched(cx, following).await {
        Err(failure) if !is_news(&failure) => return Err(failure),
        _ => {}
    }
    tab.sees(within(DOWNLOAD_END_MS), || cx.pages.downloads.all_ended_since(call.first_download, tab.holder)).await;
    let Some(failure) = tab.loading.borrow_mut().failure.take() else { return Ok(()) };
    let message = format!("The {} was done, but the navigation that followed failed. {}", cx.kind, failure.message);
    let recovery = if failure.retryable() { Recovery::Observe } else { failure.recovery };
    Err(Failure { message, recovery, ..failure })
}

pub fn is_news(failure: &Failure) -> bool {
    matches!(failure.cause, Cause::ActionFailed { reason: Obstacle::DialogOpen | Obstacle::TabClosed })
}

/// Follows the tab from document to document, and tells whether it came to rest.
async fn follow(call: &Call<'_>, cx: &Cx<'_>, goal: Option<WaitUntil>, settles: bool) -> Result<bool, Failure> {
    let tab = cx.tab;
    for _ in 0..MAX_HOPS {
        let is_new = tab.is_navigating() || !tab.loading.borrow().awaited;
        let arrived = !(is_new || goal.is_some()) || navigate::arrive(cx, goal).await;
        if tab.is_navigating() {
            // A download says for itself that it is not over.
            return Ok(cx.pages.downloads.holding(tab.id).is_some());
        }
        if !arrived || !settles {
            return Ok(arrived);
        }
        let document = tab.document();
        let moved_on = tab.until(|| (tab.is_navigating() || tab.document() != document).then_some(()));
        let limit = (cx.runtime.now() + SILENCE_MS).min(cx.patience());
        match cx.runtime.before(limit, unless(moved_on, inside::settle(cx))).await {
            Some(Ok(Ok(is_busy))) if !tab.is_navigating() => return Ok(!is_busy),
            Some(_) => {}
            None => {
                call.is_silent.set(true);
                return Ok(false);
            }
        }
    }
    Ok(false)
}
