//! One screencast of the selected tab, which runs only while some viewer has room for a picture.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use serde::Deserialize;
use serde_json::json;
use serde_json::value::RawValue;

use crate::cdp::{Event, Session};
use crate::page::Tab;
use crate::page::pages::Pages;
use crate::page::roster::TabId;
use crate::port::{Millis, unless};

const JPEG_QUALITY: u8 = 80;
const MAX_SIDE_PIXELS: u32 = 1_920;
/// Between pictures of an agent's work, which they would otherwise slow.
const REST_MS: Millis = 250;
const STILL_MS: Millis = 150;
/// Chromium drops frames, even the last of a movement, while this many are on their way.
const CROWD: u32 = 3;

#[derive(Default)]
pub struct Cast {
    /// The viewers that have room.
    ready: Cell<usize>,
    /// The viewers that are in control.
    steering: Cell<usize>,
    is_running: Cell<bool>,
    source: RefCell<Option<Rc<Tab>>>,
    frames: Cell<u32>,
    latest: RefCell<Option<Rc<Picture>>>,
}

#[derive(PartialEq)]
pub struct Picture {
    pub tab: TabId,
    pub json: String,
}

impl Cast {
    pub(super) fn latest(&self) -> Option<Rc<Picture>> {
        self.latest.borrow().clone()
    }
}

/// Keeps pictures coming until it is dropped.
pub fn demand(pages: &Pages) -> impl Drop {
    pages.cast.ready.update(|ready| ready + 1);
    if !pages.cast.is_running.replace(true) {
        pages.spawn(async |pages| run(pages).await);
    }
    scopeguard::guard((), |()| {
        pages.cast.ready.update(|ready| ready - 1);
        pages.changed.notify();
    })
}

/// Makes pictures come as fast as they are drawn, until it is dropped.
pub fn hurry(pages: &Pages) -> impl Drop {
    pages.cast.steering.update(|steering| steering + 1);
    pages.changed.notify();
    scopeguard::guard((), |()| pages.cast.steering.update(|steering| steering - 1))
}

pub fn pictured(pages: &Pages, from: &Session, event: &Event<'_>) -> Option<()> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Frame<'a> {
        #[serde(borrow)]
        data: &'a RawValue,
        metadata: Metadata,
        session_id: i64,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Metadata {
        device_width: f64,
        device_height: f64,
    }
    let Frame { data, metadata: Metadata { device_width: width, device_height: height }, session_id } =
        event.params()?;
    from.tell("Page.screencastFrameAck", json!({"sessionId": session_id}));
    let cast = &pages.cast;
    let tab = cast.source.borrow().as_ref().filter(|tab| tab.session == *from)?.id;
    let picture =
        Picture { tab, json: format!(r#"{{"tab":"{tab}","width":{width},"height":{height},"jpeg":{data}}}"#) };
    cast.frames.update(|frames| frames.wrapping_add(1));
    if cast.latest().as_deref() != Some(&picture) {
        cast.latest.replace(Some(Rc::new(picture)));
    }
    Some(())
}

async fn run(pages: &Pages) {
    let cast = &pages.cast;
    let is_unwanted = || cast.ready.get() == 0;
    while let Some(tab) =
        pages.changed.until(|| if is_unwanted() { Some(None) } else { pages.selected().map(Some) }).await
    {
        if cast.source.replace(Some(tab.clone())).is_none_or(|last| last.id != tab.id) && pages.tabs.borrow().len() > 1
        {
            tab.session.tell("Page.bringToFront", json!({}));
        }
        let is_over = || is_unwanted() || pages.roster.borrow().selected() != Some(tab.id);
        unless(pages.changed.until(|| is_over().then_some(())), film(pages, &tab)).await.ok();
    }
    cast.source.take();
    cast.latest.take();
    cast.is_running.set(false);
}

/// A screencast begins with a picture of the page as it is, so starting anew makes up for all that was missed.
async fn film(pages: &Pages, tab: &Tab) {
    let frames = || pages.cast.frames.get();
    let is_steered = || pages.cast.steering.get() > 0;
    let after = |seen: u32, more: u32| pages.changed.until(move || (frames().wrapping_sub(seen) >= more).then_some(()));
    let params =
        json!({"format": "jpeg", "quality": JPEG_QUALITY, "maxWidth": MAX_SIDE_PIXELS, "maxHeight": MAX_SIDE_PIXELS});
    let started = tab.session.call("Page.startScreencast", params);
    let rolling = scopeguard::guard((), |()| tab.session.tell("Page.stopScreencast", json!({})));
    let mut seen = frames();
    let has_started = started.await.is_ok();
    if has_started {
        after(seen, 2).await;
        while is_steered() {
            while is_steered() && pages.runtime.within(STILL_MS, after(frames(), 1)).await.is_some() {}
            if frames().wrapping_sub(seen) >= CROWD {
                return;
            }
            seen = frames();
            after(seen, 1).await;
        }
    }
    drop(rolling);
    pages.runtime.within(REST_MS, pages.changed.until(|| (has_started && is_steered()).then_some(()))).await;
}
