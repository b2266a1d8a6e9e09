//! Alerts, confirmations and prompts. One stops its page's process until it is answered.

use serde::Deserialize;
use serde_json::json;

use super::guest::visit;
use super::news::{self, Item};
use super::pages::Pages;
use super::tab::Life;
use super::{Cx, Keeper, Tab, clipped, guard, shown};
use crate::cdp::Event;
use crate::operation::action::{Dialog, Dialogs, PageEvent};
use crate::operation::{Failure, Obstacle, Recovery};
use crate::port::Millis;

const MAX_MESSAGE_CHARS: usize = 500;
const MAX_DEFAULT_CHARS: usize = 10_000;
/// How long a page may be silent before a dialog that we cannot see is suspected.
const SILENCE_MS: Millis = 1_500;

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct OpenDialog {
    /// That of the frame which opened it.
    pub url: String,
    pub r#type: String,
    pub message: String,
    #[serde(default)]
    pub default_prompt: String,
}

impl OpenDialog {
    pub fn event(&self, keeper: &dyn Keeper, accepted: Option<bool>) -> PageEvent {
        PageEvent::Dialog { r#type: self.r#type.clone(), message: keeper.mask().apply(&self.message).into(), accepted }
    }

    fn asks_to_leave(&self) -> bool {
        self.r#type == "beforeunload"
    }
}

pub fn opened(pages: &Pages, tab: &Tab, event: &Event<'_>) -> Option<()> {
    let OpenDialog { url, r#type, message, default_prompt } = event.params()?;
    let (message, default_prompt) =
        (shown(&*pages.keeper, &message, MAX_MESSAGE_CHARS), clipped(&default_prompt, MAX_DEFAULT_CHARS));
    let dialog = OpenDialog { url: clipped(&url, MAX_DEFAULT_CHARS), r#type, message, default_prompt };
    tab.dialogs_opened.update(|count| count.saturating_add(1));
    let asks = pages.options.dialogs == Some(Dialogs::Ask) || pages.is_hushed.get() || visit::is_unattended(pages, tab);
    if asks && (dialog.asks_to_leave() || !tab.leaving.get()) {
        tab.dialog.replace(Some(dialog));
    } else {
        answer_unasked(pages, tab, &dialog);
    }
    Some(())
}

pub fn answer_unasked(pages: &Pages, tab: &Tab, dialog: &OpenDialog) {
    let accept = dialog.r#type == "alert" || dialog.asks_to_leave();
    tab.session.tell("Page.handleJavaScriptDialog", json!({"accept": accept}));
    news::tell(pages, tab, &Item::InTab(tab.id, dialog.event(&*pages.keeper, Some(accept))));
}

/// Answers a dialog that a person left open, unless the agent can.
pub fn take_back(pages: &Pages, tab: &Tab) {
    let left = tab
        .dialog
        .borrow_mut()
        .take_if(|_| pages.options.dialogs != Some(Dialogs::Ask) && !visit::is_unattended(pages, tab));
    if let Some(dialog) = left {
        answer_unasked(pages, tab, &dialog);
    }
}

pub fn closed(tab: &Tab, event: &Event<'_>) -> Option<()> {
    #[derive(Deserialize)]
    struct Closed {
        result: bool,
    }
    if tab.dialog.take()?.asks_to_leave() && !event.params::<Closed>()?.result {
        tab.loading.borrow_mut().cancelled();
    }
    Some(())
}

pub async fn answer(cx: &Cx<'_>, Dialog { accept, text }: &Dialog) -> Result<(), Failure> {
    let Some(dialog) = cx.tab.dialog.take() else {
        let elsewhere = cx.pages.find_tab(|tab| tab.holder.is_seen_by(cx.caller) && tab.dialog.borrow().is_some());
        let hint = elsewhere.map_or_default(|tab| format!(" There is one in tab {}: give its `tabId`.", tab.id));
        let message = format!("No dialog is open in tab {}.{hint}", cx.tab.id);
        return Err(Failure::action_failed(Obstacle::NoDialog, Recovery::Observe, message));
    };
    if dialog.asks_to_leave() && !accept {
        cx.tab.loading.borrow_mut().cancelled();
    }
    let text = text.as_deref().unwrap_or(&dialog.default_prompt);
    cx.acted();
    cx.tab.session.call("Page.handleJavaScriptDialog", json!({"accept": accept, "promptText": text})).await?;
    Ok(())
}

pub fn in_the_way(tab: &Tab) -> Option<Failure> {
    let OpenDialog { r#type, message, .. } = tab.dialog.borrow().clone()?;
    let message = tab.keeper.mask().apply(&message);
    let message = format!("A dialog is open in tab {} ({type}): {message:?}. Answer it with `dialog` first.", tab.id);
    Some(Failure::action_failed(Obstacle::DialogOpen, Recovery::None, message))
}

/// Ends if a dialog in another tab that the caller sees has stopped this one too, by sharing its process.
pub async fn next_door(cx: &Cx<'_>) -> Failure {
    let is_asking =
        |tab: &Tab| tab.id != cx.tab.id && tab.holder.is_seen_by(cx.caller) && tab.dialog.borrow().is_some();
    let other = || in_the_way(&*cx.pages.find_tab(is_asking)?);
    loop {
        cx.tab.until(other).await;
        if cx.tab.is_navigating() || cx.tab.responds_within(SILENCE_MS).await {
            cx.runtime.sleep(SILENCE_MS).await;
        } else if let Some(failure) = other() {
            return failure;
        }
    }
}

/// Waits for a tab's first answer on this connection.
///
/// A dialog left from an earlier connection keeps the tab silent, and Chromium lets no new one see or answer it. But
/// it dismisses a dialog when a navigation starts, and one that is cancelled at once leaves the page as it was.
pub async fn wake(cx: &Cx<'_>) {
    let is_awake = || cx.tab.life.get() != Life::Waking;
    while !cx.tab.sees(cx.runtime.now() + SILENCE_MS, is_awake).await {
        if cx.tab.is_inherited {
            cx.tab.session.tell("Page.navigate", json!({"url": guard::NOWHERE}));
        }
    }
}
