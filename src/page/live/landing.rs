//! Seeing an input through. Chromium cannot take one back, so the agent must not go on while one is on its way.

use serde_json::json;

use crate::operation::Failure;
use crate::page::{Cx, run, tabs};
use crate::port::{Millis, unless};

const GRACE_MS: Millis = 10_000;
const INTERRUPT_MS: Millis = 5_000;

/// Waits for `input` as long as it takes, until `left` says that the person is done with the tab. A page that still
/// does not take it has its script interrupted, and at last its tab closed.
pub async fn land(cx: &Cx<'_>, left: impl Future<Output = ()>, input: impl Future<Output = Result<(), Failure>>) {
    let patience = async {
        left.await;
        cx.runtime.sleep(GRACE_MS).await;
        cx.tab.session.tell("Page.stopLoading", json!({}));
        cx.tab.session.tell("Runtime.terminateExecution", json!({}));
        cx.runtime.sleep(INTERRUPT_MS).await;
    };
    // A failure means that the page has moved on or put up a dialog, which the person can see.
    if unless(patience, run::watched(cx, input)).await.is_err() {
        tabs::close(cx.pages, cx.caller, cx.tab).await.ok();
    }
}
