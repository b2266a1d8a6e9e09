//! Where a tab's main frame is in going from one document to the next.

use std::collections::VecDeque;

use crate::operation::Failure;
use crate::operation::action::WaitUntil;
use crate::port::Millis;

/// By default, how long `load` is awaited once the document is parsed.
const LOAD_GRACE_MS: Millis = 2_000;
/// By default, how long a document that has committed may take to be parsed.
const PARSE_GRACE_MS: Millis = 10_000;
/// A navigation that a page asks for may come to nothing, and then Chromium says no more of it.
const START_GRACE_MS: Millis = 1_000;
const KNOWN_LOADERS: usize = 8;

#[derive(Default)]
pub struct Loading {
    pending: Option<Pending>,
    stage: Stage,
    /// The latest response for the main frame: its loader and its status.
    answer: Option<(String, u16)>,
    /// Of the latest few documents.
    loader_ids: VecDeque<String>,
    /// The HTTP status of the current document.
    pub status: Option<u16>,
    /// Whether a step has waited for the current document, so that the next need not.
    pub awaited: bool,
    /// Why the latest navigation did not arrive.
    pub failure: Option<Failure>,
}

enum Pending {
    Requested { at: Millis },
    Started { loader_id: String, course: Course },
}

#[derive(Clone, Copy, PartialEq)]
pub enum Course {
    SameDocument,
    /// Chromium may say that loading has stopped before it commits, as for the back-forward cache or a new tab.
    Certain,
    NewDocument,
}

#[derive(Clone, Copy, Default)]
enum Stage {
    Committed {
        at: Millis,
    },
    Parsed {
        at: Millis,
    },
    #[default]
    Loaded,
}

/// Whether a wait for the page is over.
#[derive(Debug, PartialEq)]
pub enum Arrival {
    Arrived,
    /// Still loading, and not worth waiting for.
    Overdue,
    /// Ask again on any news, or at this instant.
    Coming(Millis),
}

impl Loading {
    pub fn requested(&mut self, at: Millis) {
        if !matches!(self.pending, Some(Pending::Started { .. })) {
            self.pending = Some(Pending::Requested { at });
        }
    }

    pub fn started(&mut self, loader_id: &str, course: Course) {
        if !self.is_pending(loader_id) {
            self.pending = Some(Pending::Started { loader_id: loader_id.into(), course });
            self.failure = None;
        }
    }

    /// The browser has said that this navigation will commit, whatever was heard of the document before it.
    pub fn promised(&mut self, id: &str) {
        if !self.loader_ids.iter().any(|known| known == id) {
            self.pending = Some(Pending::Started { loader_id: id.into(), course: Course::Certain });
        }
    }

    pub fn answered(&mut self, loader_id: &str, status: u16) {
        self.answer = Some((loader_id.into(), status));
    }

    /// `restored` is for a document that comes back whole from the back-forward cache.
    pub fn committed(&mut self, loader_id: &str, restored: bool, at: Millis) {
        self.status = self.answer.take_if(|(id, _)| id == loader_id).map(|(_, status)| status);
        if restored || self.is_pending(loader_id) || matches!(self.pending, Some(Pending::Requested { .. })) {
            self.pending = None;
        }
        self.loader_ids.truncate(KNOWN_LOADERS - 1);
        self.loader_ids.push_front(loader_id.into());
        self.stage = if restored { Stage::Loaded } else { Stage::Committed { at } };
        self.awaited = false;
    }

    pub fn moved_within_document(&mut self) {
        self.pending.take_if(|pending| match pending {
            Pending::Requested { .. } => true,
            Pending::Started { course, .. } => *course == Course::SameDocument,
        });
    }

    pub fn parsed(&mut self, at: Millis) {
        if let Stage::Committed { .. } = self.stage {
            self.stage = Stage::Parsed { at };
        }
    }

    pub fn loaded(&mut self) {
        self.stage = Stage::Loaded;
    }

    pub fn stopped(&mut self) {
        self.loaded();
        self.pending
            .take_if(|pending| matches!(pending, Pending::Started { course, .. } if *course != Course::Certain));
    }

    pub fn cancelled(&mut self) {
        self.pending = None;
    }

    pub fn is_pending(&self, id: &str) -> bool {
        matches!(&self.pending, Some(Pending::Started { loader_id, .. }) if loader_id == id)
    }

    pub fn is_navigating(&self, now: Millis) -> bool {
        match self.pending {
            Some(Pending::Requested { at }) => now < at + START_GRACE_MS,
            Some(Pending::Started { .. }) => true,
            None => false,
        }
    }

    pub fn arrival(&self, goal: Option<WaitUntil>, now: Millis) -> Arrival {
        let by = |limit: Millis| if now < limit { Arrival::Coming(limit) } else { Arrival::Overdue };
        match (&self.pending, self.stage, goal) {
            (Some(Pending::Requested { at }), ..) if self.is_navigating(now) => Arrival::Coming(at + START_GRACE_MS),
            (Some(Pending::Started { .. }), ..) => Arrival::Coming(Millis::MAX),
            (_, Stage::Loaded, _)
            | (_, _, Some(WaitUntil::Commit))
            | (_, Stage::Parsed { .. }, Some(WaitUntil::DomContentLoaded)) => Arrival::Arrived,
            (_, _, Some(_)) => Arrival::Coming(Millis::MAX),
            (_, Stage::Committed { at }, None) => by(at + PARSE_GRACE_MS),
            (_, Stage::Parsed { at }, None) => by(at + LOAD_GRACE_MS),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn by_default_load_is_awaited_for_two_seconds_past_parsing() {
        let mut loading = Loading::default();
        loading.started("a", Course::NewDocument);
        loading.answered("a", 404);
        loading.moved_within_document();
        assert_eq!(loading.arrival(Some(WaitUntil::Commit), 0), Arrival::Coming(Millis::MAX));
        loading.committed("a", false, 100);
        loading.parsed(300);
        assert_eq!(loading.status, Some(404));
        assert_eq!(loading.arrival(None, 2_299), Arrival::Coming(2_300));
        assert_eq!(loading.arrival(None, 2_300), Arrival::Overdue);
        assert_eq!(loading.arrival(Some(WaitUntil::Load), 2_300), Arrival::Coming(Millis::MAX));
        loading.loaded();
        assert_eq!(loading.arrival(None, 400), Arrival::Arrived);
    }

    #[test]
    fn an_earlier_commit_does_not_pass_for_the_navigation_under_way() {
        let mut loading = Loading::default();
        loading.started("second", Course::NewDocument);
        loading.committed("first", false, 0);
        loading.loaded();
        assert!(loading.is_navigating(0));
    }

    #[test]
    fn the_end_of_a_new_tabs_blank_page_does_not_pass_for_an_arrival() {
        let mut loading = Loading::default();
        loading.started("page", Course::NewDocument);
        loading.committed("blank", false, 0);
        loading.stopped();
        loading.promised("page");
        loading.stopped();
        assert!(loading.is_navigating(0));
        loading.committed("page", false, 0);
        loading.promised("page");
        assert!(!loading.is_navigating(0));
    }

    #[test]
    fn a_request_that_never_starts_is_forgotten() {
        let mut loading = Loading::default();
        loading.requested(0);
        assert!(loading.is_navigating(START_GRACE_MS - 1));
        assert_eq!(loading.arrival(None, START_GRACE_MS), Arrival::Arrived);
    }
}
