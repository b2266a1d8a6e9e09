//! A tab's requests: those in flight, and the log.

use std::collections::VecDeque;

use super::logs::Log;
use super::{Keeper, clipped, shown};
use crate::operation::action::NetworkEntry;
use crate::port::Millis;

const MAX_IN_FLIGHT: usize = 500;
const MAX_LOGGED_URL_CHARS: usize = 500;
/// How long the network must be silent to be idle.
const IDLE_MS: Millis = 500;

/// A request in flight.
#[derive(Debug, Clone)]
pub struct Request {
    pub started: Millis,
    /// Chromium's resource type, such as `Fetch`.
    pub kind: String,
    pub url: String,
    pub frame_id: String,
    /// Its headers have come.
    pub answered: bool,
}

impl Request {
    /// Streams are meant to stay open.
    fn should_end(&self) -> bool {
        !matches!(self.kind.as_str(), "EventSource" | "Media" | "WebSocket")
    }
}

struct Flight {
    id: String,
    loader_id: String,
    entry: Option<u64>,
    request: Request,
}

#[derive(Default)]
pub struct Traffic {
    flights: VecDeque<Flight>,
    last_ended: Millis,
    pub log: Log<NetworkEntry>,
    /// Nothing is logged meanwhile.
    pub is_hushed: bool,
    /// Whether the latest request for a document was one that cannot safely be made again.
    pub last_document_was_posted: bool,
}

impl Traffic {
    pub fn start(&mut self, keeper: &dyn Keeper, id: &str, loader_id: &str, method: &str, mut request: Request) {
        let entry = (!self.is_hushed).then(|| {
            self.log.push(NetworkEntry {
                method: shown(keeper, method, 20),
                url: shown(keeper, &request.url, MAX_LOGGED_URL_CHARS),
                status: None,
                r#type: request.kind.to_ascii_lowercase(),
                failure: None,
            })
        });
        if request.kind == "Document" {
            self.last_document_was_posted = method != "GET";
        }
        request.url = clipped(&request.url, MAX_LOGGED_URL_CHARS);
        if self.flights.len() == MAX_IN_FLIGHT {
            self.flights.pop_front();
        }
        self.flights.push_back(Flight { id: id.into(), loader_id: loader_id.into(), entry, request });
    }

    pub fn get(&self, id: &str) -> Option<&Request> {
        self.flights.iter().find(|flight| flight.id == id).map(|flight| &flight.request)
    }

    pub fn answer(&mut self, id: &str, status: u16) {
        let Some(flight) = self.flights.iter_mut().find(|flight| flight.id == id) else { return };
        flight.request.answered = true;
        if let Some(entry) = self.log.get_mut(flight.entry) {
            entry.status = Some(status);
        }
    }

    pub fn end(&mut self, id: &str, failure: Option<String>, now: Millis) {
        let index = self.flights.iter().position(|flight| flight.id == id);
        let Some(flight) = index.and_then(|index| self.flights.remove(index)) else { return };
        self.last_ended = now;
        if let Some(entry) = self.log.get_mut(flight.entry) {
            entry.failure = failure;
        }
    }

    /// A new page has come, and nothing more will be heard of the old one's requests.
    pub fn keep_only(&mut self, loader_id: &str) {
        self.flights.retain(|flight| flight.loader_id == loader_id);
    }

    pub fn forget_frame(&mut self, frame_id: &str) {
        self.flights.retain(|flight| flight.request.frame_id != frame_id);
    }

    pub fn in_flight(&self) -> impl Iterator<Item = &Request> {
        self.flights.iter().map(|flight| &flight.request).filter(|request| request.kind != "WebSocket")
    }

    /// When the network will count as idle, if nothing else starts. Never, while a request is in flight.
    pub fn idle_at(&self) -> Millis {
        if self.in_flight().any(Request::should_end) { Millis::MAX } else { self.last_ended + IDLE_MS }
    }
}
