//! What a connection keeps for each caller of the lease.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use super::input::Clipboard;
use super::news::News;
use super::queue::Queue;
use super::roster::TabId;

#[derive(Default)]
pub struct Desk {
    pub news: News,
    pub clipboard: RefCell<Rc<Clipboard>>,
    /// The selected tab whose closing the caller has been told of.
    pub known_loss: Cell<Option<TabId>>,
    /// Calls that find no tab selected take turns, so that they open only one.
    pub door: Rc<Queue>,
}

/// By the caller's number.
pub struct Desks(RefCell<BTreeMap<u32, Rc<Desk>>>);

impl Desks {
    pub fn for_callers(numbers: impl Iterator<Item = u32>) -> Self {
        Self(RefCell::new(numbers.map(|number| (number, Rc::default())).collect()))
    }

    pub fn take_up(&self, number: u32) -> Rc<Desk> {
        self.0.borrow_mut().entry(number).or_default().clone()
    }

    /// Gives `None` for a caller that has left, or has yet to come.
    pub fn get(&self, number: u32) -> Option<Rc<Desk>> {
        self.0.borrow().get(&number).cloned()
    }

    pub fn dismiss(&self, number: u32) {
        self.0.borrow_mut().remove(&number);
    }

    pub fn clear(&self) {
        for desk in self.0.borrow().values() {
            desk.clipboard.take();
            desk.news.clear();
        }
    }
}
