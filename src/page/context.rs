use std::cell::Cell;

use super::input::Clipboard;
use super::inside::LatestPulse;
use super::pages::Pages;
use super::{Caller, Tab};
use crate::port::{Millis, Runtime};

/// One step on one tab. Whoever made it watches for the deadline, a dialog, a crash and a lost socket.
pub struct Cx<'a> {
    pub(super) pages: &'a Pages,
    pub tab: &'a Tab,
    pub caller: Caller,
    pub runtime: &'a (dyn Runtime + 'static),
    pub clipboard: &'a Clipboard,
    pub kind: &'static str,
    pub started: Millis,
    pub deadline: Millis,
    /// Whether the caller chose the deadline.
    pub timeout_given: bool,
    pub generation: u32,
    /// Whether a look at the page follows this step.
    pub observe: bool,
    /// A person is driving, and no secret is kept from them.
    pub by_member: bool,
    /// Whether the step waits for the work that it starts. A basic call does not.
    pub settles: bool,
    pub(super) has_acted: Cell<bool>,
    pub(super) pulse: LatestPulse,
}

impl<'a> Cx<'a> {
    pub(super) fn new(pages: &'a Pages, tab: &'a Tab, clipboard: &'a Clipboard, deadline: Millis) -> Self {
        Self {
            pages,
            tab,
            caller: pages.watched(),
            runtime: &*pages.runtime,
            clipboard,
            kind: "",
            started: pages.runtime.now(),
            deadline,
            timeout_given: false,
            generation: pages.generation.get(),
            observe: false,
            by_member: pages.is_hushed.get(),
            settles: true,
            has_acted: Cell::default(),
            pulse: LatestPulse::default(),
        }
    }

    /// Call just before an action's last input. A dialog after that is the action's result; before, an obstacle.
    pub fn acted(&self) {
        self.has_acted.set(true);
    }

    /// Width and height, in CSS pixels.
    pub fn viewport(&self) -> (u32, u32) {
        let viewport = self.pages.options.viewport.unwrap_or_default();
        (viewport.width.get(), viewport.height.get())
    }

    /// Unique on this connection.
    pub fn next_serial(&self) -> u32 {
        self.tab.serials.next()
    }

    /// When to stop waiting on the page, so as to leave time for an answer.
    pub(super) fn patience(&self) -> Millis {
        const MAX_RESERVE_MS: Millis = 2_000;
        self.deadline - (self.deadline.saturating_sub(self.started) / 5).min(MAX_RESERVE_MS)
    }
}
