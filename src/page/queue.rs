//! Taking turns, first come first served.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;

use crate::port::Signal;

pub const MAX_QUEUED: usize = 64;

#[derive(Default)]
pub struct Queue {
    issued: Cell<u64>,
    tickets: RefCell<VecDeque<u64>>,
    moved: Signal,
}

/// Dropping it leaves the queue, whether or not its turn has come.
pub struct Place {
    queue: Rc<Queue>,
    ticket: u64,
}

impl Queue {
    /// Gives `None` when the queue is full.
    pub fn join(self: &Rc<Self>) -> Option<Place> {
        let mut tickets = self.tickets.borrow_mut();
        (tickets.len() < MAX_QUEUED).then(|| {
            let ticket = self.issued.replace(self.issued.get() + 1);
            tickets.push_back(ticket);
            Place { queue: self.clone(), ticket }
        })
    }
}

impl Place {
    pub async fn turn(&self) {
        self.queue.moved.until(|| (self.queue.tickets.borrow().front() == Some(&self.ticket)).then_some(())).await;
    }

    pub fn is_in(&self, queue: &Rc<Queue>) -> bool {
        Rc::ptr_eq(&self.queue, queue)
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        self.queue.tickets.borrow_mut().retain(|ticket| *ticket != self.ticket);
        self.queue.moved.notify();
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    #[test]
    fn turns_come_in_order_past_those_who_left_and_a_full_queue_refuses() {
        let queue = Rc::new(Queue::default());
        let mut places: VecDeque<_> = std::iter::from_fn(|| queue.join()).collect();
        assert_eq!(places.len(), MAX_QUEUED);
        let has_turn = |place: &Place| place.turn().now_or_never().is_some();
        places.remove(1);
        assert!(has_turn(&places[0]) && !has_turn(&places[1]));
        places.pop_front();
        assert!(has_turn(&places[0]) && !has_turn(&places[1]));
    }
}
