//! Which sites a lease has shown, and so may have written to their storage.

use std::cell::RefCell;

use serde::{Deserialize, Serialize};
use url::Url;

use crate::page::pages::Pages;
use crate::vault::Site;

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
    missed: RefCell<Vec<String>>,
}

impl Sites {
    pub fn resume(unsaved: Unsaved) -> Self {
        Self { unsaved: RefCell::new(unsaved), ..Self::default() }
    }

    pub fn unsaved(&self) -> Unsaved {
        self.unsaved.borrow().clone()
    }

    /// A sentence for each part that the last capture could not give.
    pub fn missed(&self) -> Vec<String> {
        self.missed.borrow().clone()
    }

    pub(super) fn note_capture(&self, wanted: &[String], read: &[Site]) {
        let find = |origin: &String| read.iter().find(|site| site.origin == *origin);
        self.captured.borrow_mut().retain(|origin| find(origin).is_some());
        let sentence = |origin| match find(origin) {
            None => Some(format!("The storage of {origin} could not be read.")),
            Some(site) if site.skipped.is_empty() => None,
            Some(_) => {
                Some(format!("Part of the storage of {origin} was too large, or of a kind that cannot be saved."))
            }
        };
        let cut = || format!("Only the storage of the latest {MAX_SITES} sites was saved.");
        self.missed.replace(wanted.iter().filter_map(sentence).chain(self.unsaved.borrow().is_cut.then(cut)).collect());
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
    pages.find_tab(|tab| tab.frames().iter().any(|frame| origin_of(&frame.url).as_deref() == Some(origin))).is_some()
}

fn origin_of(url: &str) -> Option<String> {
    let url = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
    Some(url.origin().ascii_serialization()).filter(|origin| origin.len() <= MAX_ORIGIN_BYTES)
}
