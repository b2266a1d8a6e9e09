//! One screencast of the selected tab, which runs only while some viewer has room for a picture.

use std::cell::{Cell, RefCell};
use std::mem::DropGuard;
use std::rc::Rc;

use serde::Deserialize;
use serde_json::json;
use serde_json::value::RawValue;

use super::scene::origin;
use crate::cdp::{Event, Session};
use crate::page::Tab;
use crate::page::pages::Pages;
use crate::page::roster::TabId;
use crate::port::{Millis, unless};

const JPEG_QUALITY: u8 = 80;
const MAX_SIDE_PIXELS: u32 = 1_920;
/// Pictures would slow an agent's work, so each is followed by a rest of several times as long as it took.
const REST_FACTOR: Millis = 8;
const MIN_REST_MS: Millis = 200;
const MAX_REST_MS: Millis = 1_000;
/// A tab that has crashed, or is changing process, may send none.
const FIRST_FRAME_MS: Millis = 2_000;
const STILL_MS: Millis = 150;
/// A still page is pictured anew this often, so that no missed frame can leave a person with an old one.
const REFRESH_MS: Millis = 2_000;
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
    pub origin: Option<String>,
    pub json: String,
}

impl Cast {
    pub(super) fn latest(&self) -> Option<Rc<Picture>> {
        self.latest.borrow().clone()
    }

    fn is_steered(&self) -> bool {
        self.steering.get() > 0
    }
}

/// Keeps pictures coming until it is dropped.
pub fn demand(pages: &Pages) -> impl Drop {
    pages.cast.ready.update(|ready| ready + 1);
    if !pages.cast.is_running.replace(true) {
        pages.spawn(async |pages| run(pages).await);
    }
    DropGuard::new((), |()| {
        pages.cast.ready.update(|ready| ready - 1);
        pages.changed.notify();
    })
}

/// Makes pictures come as fast as they are drawn, until it is dropped.
pub fn hurry(pages: &Pages) -> impl Drop {
    pages.cast.steering.update(|steering| steering + 1);
    pages.changed.notify();
    DropGuard::new((), |()| pages.cast.steering.update(|steering| steering - 1))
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
    let source = cast.source.borrow().clone().filter(|tab| tab.session == *from)?;
    let (tab, origin) = (source.id, origin(&source.url()));
    let picture =
        Picture { tab, origin, json: format!(r#"{{"tab":"{tab}","width":{width},"height":{height},"jpeg":{data}}}"#) };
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
        let (document, site) = (tab.document(), origin(&tab.url()));
        let has_left_site = || tab.document() != document && origin(&tab.url()) != site;
        let is_over = || is_unwanted() || has_left_site() || pages.selected().map(|tab| tab.id) != Some(tab.id);
        unless(pages.changed.until(|| is_over().then_some(())), film(pages, &tab)).await.ok();
    }
    cast.source.take();
    cast.latest.take();
    cast.is_running.set(false);
}

/// One run of the screencast. Each begins with a picture of the page as it is, which makes up for all that was missed.
async fn film(pages: &Pages, tab: &Tab) {
    let (cast, runtime) = (&pages.cast, &pages.runtime);
    let (before, seen, began) = (cast.latest(), cast.frames.get(), runtime.now());
    let params =
        json!({"format": "jpeg", "quality": JPEG_QUALITY, "maxWidth": MAX_SIDE_PIXELS, "maxHeight": MAX_SIDE_PIXELS});
    tab.session.tell("Page.startScreencast", params);
    let rolling = DropGuard::new((), |()| tab.session.tell("Page.stopScreencast", json!({})));
    if runtime.within(FIRST_FRAME_MS, frame_after(pages, seen)).await.is_none() {
        return;
    }
    let cost_ms = runtime.now().saturating_sub(began);
    if !cast.is_steered() && cast.latest() == before {
        frame_after(pages, cast.frames.get()).await;
    }
    if cast.is_steered() {
        return follow(pages, seen).await;
    }
    drop(rolling);
    let rest_ms = cost_ms.saturating_mul(REST_FACTOR).clamp(MIN_REST_MS, MAX_REST_MS);
    runtime.within(rest_ms, pages.changed.until(|| cast.is_steered().then_some(()))).await;
}

/// Lets frames flow while a person steers, until the page is still after a burst whose end may have been dropped.
async fn follow(pages: &Pages, mut seen: u32) {
    let cast = &pages.cast;
    while cast.is_steered() {
        if pages.runtime.within(STILL_MS, frame_after(pages, cast.frames.get())).await.is_none() {
            if cast.frames.get().wrapping_sub(seen) >= CROWD {
                return;
            }
            seen = cast.frames.get();
            if pages.runtime.within(REFRESH_MS, frame_after(pages, seen)).await.is_none() {
                return;
            }
        }
    }
}

async fn frame_after(pages: &Pages, seen: u32) {
    pages.changed.until(|| (pages.cast.frames.get() != seen).then_some(())).await;
}
