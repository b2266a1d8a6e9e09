//! Waiting for the work that a step started, and for nothing else.

use std::cell::Cell;
use std::rc::Rc;

use futures::future::{LocalBoxFuture, OptionFuture, join_all, ready};
use futures::{FutureExt, join};
use serde::Deserialize;
use serde_json::json;

use super::document::Document;
use super::obstacles::{Patience, Trouble};
use crate::operation::Failure;
use crate::page::Cx;
use crate::port::Millis;

const AFTER_INPUT_MS: Millis = 3_000;
const AFTER_LOAD_MS: Millis = 1_500;

#[derive(Default, Deserialize)]
struct Pulse {
    /// A request, a short timer or a render is under way.
    working: bool,
    animating: bool,
    /// A timer that is too long to wait for.
    later: bool,
    copied: Option<Copied>,
}

#[derive(Deserialize)]
struct Copied {
    text: String,
    /// All the text that it was selected from.
    around: String,
}

type Pulses = LocalBoxFuture<'static, Vec<Result<Pulse, Trouble>>>;

/// A pulse that follows a step's latest input, which spares the next wait a round trip.
#[derive(Default)]
pub struct LatestPulse(Cell<Option<Pulses>>);

impl LatestPulse {
    /// Like [`Document::ask_soon`]. It must not reach the page before the input does. A question that follows it in its
    /// message finds that the page has run the tasks that the input queued.
    pub fn ask_soon(&self, cx: &Cx<'_>) {
        self.0.set(Some(ask_for_pulses(&cx.tab.sight.watched(), true)));
    }

    /// Call before anything that may give the page more to do.
    pub fn forget(&self) {
        self.0.take();
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Settled {
    AtOnce,
    AfterWaiting,
    StillBusy,
}

/// Tells whether the page is still busy.
pub async fn settle(cx: &Cx<'_>) -> Result<bool, Failure> {
    // The look that follows would begin with a round trip for this.
    let preparing = cx.observe.then_some(async { Document::main(cx).await?.page_handle(cx).await });
    let (settled, _) = join!(wait_for_work(cx), OptionFuture::from(preparing));
    Ok(settled? == Settled::StillBusy)
}

pub async fn wait_for_work(cx: &Cx<'_>) -> Result<Settled, Failure> {
    let main = match Document::main(cx).await {
        Err(trouble) if trouble.is_stale() => return Ok(Settled::AfterWaiting),
        main => main?,
    };
    let mut documents = cx.tab.sight.watched();
    let watched_at = cx.tab.sight.watched_at.get();
    let follows_input = watched_at >= cx.started && documents.iter().any(|document| Rc::ptr_eq(document, &main));
    let end = if follows_input { watched_at + AFTER_INPUT_MS } else { cx.runtime.now() + AFTER_LOAD_MS };
    if !follows_input {
        documents = vec![main];
        cx.pulse.forget();
    }

    let mut patience = Patience::until(cx, end);
    let mut settled = Settled::AtOnce;
    // What one frame tells another, or a script that has just arrived, shows only on a second asking.
    let mut ask_again = documents.len() > 1;
    loop {
        let ask = || ask_for_pulses(&documents, follows_input && settled == Settled::AtOnce);
        let pulse = take_pulse(cx, cx.pulse.0.take().unwrap_or_else(ask)).await?;
        let loading = is_loading(cx);
        if cx.tab.is_navigating() {
            return Ok(Settled::AfterWaiting);
        }
        let is_quiet = !(pulse.working || loading || ask_again || (pulse.animating && cx.observe));
        if is_quiet || !patience.pause(cx).await {
            let is_busy = pulse.working || pulse.later || loading;
            cx.pulse.0.set(Some(ready(vec![Ok(pulse)]).boxed_local()));
            return Ok(if is_busy { Settled::StillBusy } else { settled });
        }
        (settled, ask_again) = (Settled::AfterWaiting, loading);
    }
}

/// The probe cannot count every kind of task, so the first pulse after input waits for those that are queued.
fn ask_for_pulses(documents: &[Rc<Document>], is_first: bool) -> Pulses {
    let ask = |document: &Rc<Document>| {
        let _answered = is_first.then(|| document.ask_soon::<()>("letPageAnswer", json!([])));
        document.ask_soon("pulse", json!([]))
    };
    join_all(documents.iter().map(ask)).boxed_local()
}

async fn take_pulse(cx: &Cx<'_>, pulses: Pulses) -> Result<Pulse, Trouble> {
    let mut all = Pulse::default();
    for pulse in pulses.await {
        let pulse = pulse.or_else(|trouble| if trouble.is_stale() { Ok(Pulse::default()) } else { Err(trouble) })?;
        all.working |= pulse.working;
        all.animating |= pulse.animating;
        all.later |= pulse.later;
        if let Some(Copied { text, around }) = pulse.copied {
            // Part of a secret could not be masked where it was pasted, and all of one could be pasted on any host.
            let mask = cx.pages.keeper.mask();
            let is_harmless = cx.by_member || [&text, &around].iter().all(|text| mask.apply(text) == **text);
            cx.clipboard.write(if is_harmless { text } else { String::new() });
        }
    }
    Ok(all)
}

/// The probe sees `fetch` and its kin, but not code, styles and frames on their way.
fn is_loading(cx: &Cx<'_>) -> bool {
    cx.tab.requests().iter().filter(|request| request.started >= cx.started).any(|request| match &*request.kind {
        "Script" | "Stylesheet" => true,
        "Document" => request.frame_id != cx.tab.main_frame().id,
        _ => false,
    })
}
