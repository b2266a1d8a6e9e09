//! Chromium's limits on how fast a page may download and navigate. No person reaches them, but an agent does, and
//! Chromium then drops the next download or navigation without a word.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::mem::DropGuard;

use crate::port::{Millis, Runtime};

#[derive(Default)]
pub struct Pace {
    /// Chromium allows 10, and one click may begin several.
    downloads: Window<5, 1_000>,
    /// Chromium allows 200, and also counts those that are not an action's doing.
    moves: Window<150, 10_000>,
    is_acting: Cell<bool>,
}

/// The times of the latest `COUNT` events.
#[derive(Default)]
struct Window<const COUNT: usize, const MS: Millis>(RefCell<VecDeque<Millis>>);

impl<const COUNT: usize, const MS: Millis> Window<COUNT, MS> {
    fn add(&self, now: Millis) {
        let mut times = self.0.borrow_mut();
        times.truncate(COUNT - 1);
        times.push_front(now);
    }

    fn has_room_at(&self) -> Millis {
        self.0.borrow().get(COUNT - 1).map_or(0, |oldest| oldest + MS)
    }
}

impl Pace {
    pub fn downloaded(&self, now: Millis) {
        self.downloads.add(now);
    }

    /// A page that changes its address all by itself must not hold up every action.
    pub fn moved_within_document(&self, now: Millis) {
        if self.is_acting.get() {
            self.moves.add(now);
        }
    }

    pub fn has_moved_since(&self, then: Millis) -> bool {
        self.moves.0.borrow().front().is_some_and(|latest| *latest >= then)
    }

    /// Lasts while its input is being sent.
    pub fn begin_action(&self) -> impl Drop {
        self.is_acting.set(true);
        DropGuard::new((), |()| self.is_acting.set(false))
    }

    pub fn has_room_at(&self) -> Millis {
        self.downloads.has_room_at().max(self.moves.has_room_at())
    }

    pub async fn wait_for_room(&self, runtime: &dyn Runtime) {
        let rest = self.has_room_at().saturating_sub(runtime.now());
        if rest > 0 {
            runtime.sleep(rest).await;
        }
    }
}
