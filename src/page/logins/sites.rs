//! Which sites a lease has shown, and so may have written to their storage.

use std::cell::RefCell;

use serde::{Deserialize, Serialize};
use url::Url;

use crate::page::pages::Pages;

/// Of the sites shown since the last capture, only the latest are read, and those that fill a tab.
const MAX_SITES: usize = 50;
const MAX_ORIGIN_BYTES: usize = 300;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Unsaved {
    /// Latest first.
    pub(super) origins: Vec<String>,
    /// Some were left off.
    is_cut: bool,
}

#[derive(Default)]
pub struct Sites {
    pub(super) unsaved: RefCell<Unsaved>,
    /// Those that the last capture read after they had closed.
    pub(super) captured: RefCell<Vec<String>>,
    pub(super) missed: RefCell<Missed>,
}

/// What the last capture could not give.
#[derive(Clone, Default)]
pub struct Missed {
    /// In sentences.
    pub for_good: Vec<String>,
    /// The origins that it ran out of time for.
    pub for_now: Vec<String>,
}

impl Sites {
    pub fn resume(unsaved: Unsaved) -> Self {
        Self { unsaved: RefCell::new(unsaved), ..Self::default() }
    }

    pub fn unsaved(&self) -> Unsaved {
        self.unsaved.borrow().clone()
    }

    pub fn missed(&self) -> Missed {
        let mut missed = self.missed.borrow().clone();
        let cut = || format!("Only the storage of the latest {MAX_SITES} sites was saved.");
        missed.for_good.extend(self.unsaved.borrow().is_cut.then(cut));
        missed
    }

    /// The last capture is safe, so the sites in it that cannot have changed since need not be read again.
    pub fn confirm_capture(&self) {
        let captured = self.captured.take();
        self.unsaved.borrow_mut().origins.retain(|origin| !captured.contains(origin));
    }
}

/// A guest saves nothing of the host's browser, so it keeps no list.
pub fn visited(pages: &Pages, url: &str) {
    let Some(origin) = origin_of(url).filter(|_| pages.guest.is_none()) else { return };
    pages.sites.captured.borrow_mut().retain(|captured| *captured != origin);
    let Unsaved { origins, is_cut } = &mut *pages.sites.unsaved.borrow_mut();
    if origins.extract_if(.., |known| *known == origin).count() == 0 {
        pages.remember_soon();
    }
    origins.insert(0, origin);
    if origins.len() > MAX_SITES {
        let shown: Vec<_> = pages.tabs.borrow().values().filter_map(|tab| origin_of(&tab.url())).collect();
        origins.sort_by_key(|origin| !shown.contains(origin));
        origins.truncate(MAX_SITES);
        *is_cut = true;
    }
}

pub(super) fn is_open(pages: &Pages, origin: &str) -> bool {
    pages.find_tab(|tab| tab.frames().iter().any(|frame| is_at(&frame.url, origin))).is_some()
}

pub(super) fn is_at(url: &str, origin: &str) -> bool {
    origin_of(url).as_deref() == Some(origin)
}

fn origin_of(url: &str) -> Option<String> {
    let url = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
    Some(url.origin().ascii_serialization()).filter(|origin| origin.len() <= MAX_ORIGIN_BYTES)
}
