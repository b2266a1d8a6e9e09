//! A tab's console and network logs.

use std::collections::VecDeque;

use super::Tab;
use crate::operation::action::{ConsoleEntry, LogEntry, LogSource, Logs, LogsResult, MAX_LOG_ENTRIES, NetworkEntry};

const DEFAULT_ENTRIES: u32 = 50;
/// Keeps an answer within what a model may be sent, in any script.
const MAX_ANSWER_BYTES: usize = 20_000;

/// The latest entries.
pub struct Log<T> {
    entries: VecDeque<T>,
    written: u64,
}

impl<T> Default for Log<T> {
    fn default() -> Self {
        Self { entries: VecDeque::new(), written: 0 }
    }
}

impl<T> Log<T> {
    /// Gives the entry's number.
    pub fn push(&mut self, entry: T) -> u64 {
        if self.entries.len() == MAX_LOG_ENTRIES as usize {
            self.entries.pop_front();
        }
        self.entries.push_back(entry);
        self.written += 1;
        self.written - 1
    }

    pub fn get_mut(&mut self, number: Option<u64>) -> Option<&mut T> {
        let dropped = self.written - self.entries.len() as u64;
        self.entries.get_mut(usize::try_from(number?.checked_sub(dropped)?).ok()?)
    }

    fn latest(&self, limit: u32, wrap: impl Fn(&T) -> LogEntry) -> LogsResult {
        let mut bytes = 0;
        let fits = |entry: &LogEntry| {
            bytes += entry.line().len();
            bytes <= MAX_ANSWER_BYTES
        };
        let mut entries: Vec<_> = self.entries.iter().rev().take(limit as usize).map(wrap).take_while(fits).collect();
        entries.reverse();
        LogsResult { omitted: self.written - entries.len() as u64, entries }
    }
}

pub fn read(tab: &Tab, Logs { source, limit }: &Logs) -> LogsResult {
    let limit = limit.map_or(DEFAULT_ENTRIES, |limit| limit.get());
    // Again, for secrets that the lease has met since.
    let masked = |text: &str| tab.keeper.mask().apply(text).into_owned();
    match source {
        LogSource::Console => tab
            .console
            .borrow()
            .log
            .latest(limit, |entry| LogEntry::Console(ConsoleEntry { text: masked(&entry.text), ..entry.clone() })),
        LogSource::Network => tab.traffic.borrow().log.latest(limit, |entry| {
            let (method, url, failure) =
                (masked(&entry.method), masked(&entry.url), entry.failure.as_deref().map(masked));
            LogEntry::Network(NetworkEntry { method, url, failure, ..entry.clone() })
        }),
    }
}
