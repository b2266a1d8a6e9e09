//! A queue of messages that is bounded in bytes and never makes its writer wait: one slow reader must not stall
//! the pipe that all leases share.

use std::cell::{Cell, RefCell};

use tokio::sync::Notify;

const MAX_BACKLOG_BYTES: usize = 64 << 20;

#[derive(Default)]
pub struct Outbox {
    messages: RefCell<Vec<String>>,
    bytes: Cell<usize>,
    closed: Cell<bool>,
    changed: Notify,
}

impl Outbox {
    pub fn is_full(&self) -> bool {
        self.bytes.get() > MAX_BACKLOG_BYTES
    }

    pub fn is_closed(&self) -> bool {
        self.closed.get()
    }

    pub fn push(&self, message: String) {
        if !self.is_closed() {
            self.bytes.set(self.bytes.get() + message.len());
            self.messages.borrow_mut().push(message);
            self.changed.notify_waiters();
        }
    }

    pub fn close(&self) {
        self.closed.set(true);
        self.changed.notify_waiters();
    }

    pub async fn closed(&self) {
        while !self.is_closed() {
            self.changed.notified().await;
        }
    }

    /// All that is queued, so that a burst costs one write. `None` once it is closed and empty.
    pub async fn take(&self) -> Option<Vec<String>> {
        while self.messages.borrow().is_empty() {
            if self.is_closed() {
                return None;
            }
            self.changed.notified().await;
        }
        self.bytes.set(0);
        Some(self.messages.take())
    }
}
