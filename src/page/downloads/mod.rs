//! A lease's downloads. Their bytes are on the keeper's shelf.

mod kind;
mod receive;

use std::cell::RefCell;
use std::collections::VecDeque;

pub use receive::{asked_for, began_in_browser, take_response};
use serde::{Deserialize, Serialize};

use super::news::{self, Item};
use super::pages::Pages;
use super::roster::{Holder, TabId};
use super::{Caller, Tab, request_key};
use crate::operation::action::{DownloadState, DownloadSummary, DownloadsResult, PageEvent};
use crate::operation::{Failure, File, Obstacle, Recovery, Shelved};
use crate::vault::Mask;

/// What `hold.js` calls.
pub const BINDING: &str = "oysterExpectDownload";
/// What it calls for a download from the page's own memory. Chromium would lose some of several, and a host's would
/// save them to its disk.
pub const KEEP_BINDING: &str = "oysterKeepDownload";
const MAX_DOWNLOADS: usize = 100;
const MAX_AT_ONCE: usize = 8;

type Outcome = Result<Shelved, Failure>;

/// Its place in the list gives its id.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Received {
    name: String,
    /// Its tab's.
    holder: Holder,
    shelved: Option<Shelved>,
    failure: Option<String>,
    #[serde(skip)]
    tab: Option<TabId>,
    /// It is the tab's navigation, so Chromium holds back the tab's commands until it ends.
    #[serde(skip)]
    holds_tab: bool,
}

impl Received {
    fn is_in_progress(&self) -> bool {
        self.shelved.is_none() && self.failure.is_none()
    }

    fn summary(&self, index: usize, mask: &Mask) -> DownloadSummary {
        DownloadSummary {
            download_id: id_of(index),
            name: mask.apply(&self.name).into(),
            bytes: self.shelved.as_ref().map_or(0, |shelved| shelved.bytes),
            state: match (&self.shelved, &self.failure) {
                (Some(_), _) => DownloadState::Completed,
                (None, Some(_)) => DownloadState::Failed,
                (None, None) => DownloadState::InProgress,
            },
            failure: self.failure.clone(),
        }
    }
}

pub struct Downloads {
    records: RefCell<Vec<Received>>,
    /// The URLs of `download` links whose responses we took. Chromium still announces each, once we cancel it.
    claimed: RefCell<VecDeque<String>>,
}

impl Downloads {
    pub fn resume(mut records: Vec<Received>) -> Self {
        for record in records.iter_mut().filter(|record| record.is_in_progress()) {
            record.failure = Some("The connection to the browser was lost.".into());
        }
        Self { records: RefCell::new(records), claimed: RefCell::default() }
    }

    pub fn records(&self) -> Vec<Received> {
        self.records.borrow().clone()
    }

    /// The ids of those that would be lost with the browser.
    pub fn in_progress(&self) -> Vec<String> {
        let records = self.records.borrow();
        records
            .iter()
            .enumerate()
            .filter(|(_, record)| record.is_in_progress())
            .map(|(index, _)| id_of(index))
            .collect()
    }

    pub fn count(&self) -> usize {
        self.records.borrow().len()
    }

    /// Whether the tab has begun one since there were `count`.
    pub fn began_since(&self, count: usize, tab: TabId) -> bool {
        self.records.borrow().iter().skip(count).any(|record| record.tab == Some(tab))
    }

    pub fn all_ended_since(&self, count: usize, holder: Holder) -> bool {
        !self.records.borrow().iter().skip(count).any(|record| record.holder == holder && record.is_in_progress())
    }

    /// The id of the download that keeps a tab from answering.
    pub fn holding(&self, tab: TabId) -> Option<String> {
        self.records.borrow().iter().position(|record| record.holds_tab && record.tab == Some(tab)).map(id_of)
    }

    /// The tab has gone elsewhere, which ends any download that held it.
    pub fn let_go(&self, tab: TabId) {
        self.records
            .borrow_mut()
            .iter_mut()
            .filter(|record| record.tab == Some(tab))
            .for_each(|record| record.holds_tab = false);
    }

    pub fn summary(&self, index: usize, mask: &Mask) -> Option<DownloadSummary> {
        self.records.borrow().get(index).map(|record| record.summary(index, mask))
    }

    pub fn list(&self, caller: Caller, mask: &Mask) -> DownloadsResult {
        DownloadsResult { downloads: self.seen_by(caller).filter_map(|index| self.summary(index, mask)).collect() }
    }

    fn seen_by(&self, caller: Caller) -> impl Iterator<Item = usize> {
        let is_seen = move |index: &usize| {
            self.records.borrow().get(*index).is_some_and(|record| record.holder.is_seen_by(caller))
        };
        (0..self.count()).filter(is_seen)
    }

    fn claim(&self, url: &str) {
        let mut claimed = self.claimed.borrow_mut();
        claimed.truncate(MAX_DOWNLOADS);
        claimed.push_front(request_key(url));
    }

    fn was_claimed(&self, url: &str) -> bool {
        let mut claimed = self.claimed.borrow_mut();
        let key = request_key(url);
        claimed.iter().position(|claim| *claim == key).and_then(|index| claimed.remove(index)).is_some()
    }

    /// Gives the new download's index, or `None` if it is past a bound.
    fn begin(&self, pages: &Pages, tab: &Tab, name: &str, holds_tab: bool) -> Option<usize> {
        let index = self.count();
        if index >= MAX_DOWNLOADS {
            let message = format!("It was a download, and a lease may make only {MAX_DOWNLOADS}.");
            news::tell(pages, tab, &Item::InTab(tab.id, PageEvent::NavigationFailed { message }));
            return None;
        }
        let has_room = self.in_progress().len() < MAX_AT_ONCE;
        self.records.borrow_mut().push(Received {
            name: name.into(),
            holder: tab.holder,
            shelved: None,
            failure: (!has_room).then(|| format!("{MAX_AT_ONCE} others were in progress.")),
            tab: Some(tab.id),
            holds_tab: holds_tab && has_room,
        });
        news::tell(pages, tab, &Item::Download(index));
        pages.remember();
        has_room.then_some(index)
    }

    fn end(&self, pages: &Pages, tab: &Tab, index: usize, outcome: Outcome) {
        if let Some(record) = self.records.borrow_mut().get_mut(index) {
            record.holds_tab = false;
            match outcome {
                Ok(shelved) => record.shelved = Some(shelved),
                Err(failure) => record.failure = Some(failure.message),
            }
        }
        news::tell(pages, tab, &Item::Download(index));
        pages.remember();
    }
}

/// Waits for a download to end, and gives its file.
pub async fn fetch(pages: &Pages, caller: Caller, download_id: &str) -> Result<File, Failure> {
    let wanted = download_id.trim().to_ascii_lowercase();
    let Some(index) = pages.downloads.seen_by(caller).find(|index| id_of(*index) == wanted) else {
        let message = format!("There is no download {download_id:?}. List them with `download`.");
        return Err(Failure::action_failed(Obstacle::NotFound, Recovery::Observe, message));
    };
    let ended = || pages.downloads.records.borrow().get(index).filter(|record| !record.is_in_progress()).cloned();
    match pages.changed.until(ended).await {
        Received { shelved: Some(shelved), name, .. } => {
            Ok(File { name: pages.keeper.mask().apply(&name).into(), ..pages.keeper.unshelve(&shelved.file_id)? })
        }
        Received { failure, .. } => Err(failed(&format!("The download failed. {}", failure.unwrap_or_default()))),
    }
}

fn id_of(index: usize) -> String {
    format!("d{}", index + 1)
}

fn failed(message: &str) -> Failure {
    Failure::action_failed(Obstacle::DownloadFailed, Recovery::None, message)
}
