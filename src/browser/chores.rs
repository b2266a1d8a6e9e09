use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use futures::FutureExt;
use futures::future::{AbortHandle, LocalBoxFuture, abortable};

use crate::port::Runtime;

/// Keeps exactly one task running for each chore that a machine calls for.
pub struct Chores<Chore>(RefCell<BTreeMap<Chore, AbortHandle>>);

impl<Chore: Ord + Clone> Chores<Chore> {
    pub fn new() -> Self {
        Self(RefCell::default())
    }

    /// Drops the tasks that are no longer wanted, and starts those that are missing.
    pub fn keep(&self, wanted: Vec<Chore>, runtime: &dyn Runtime, task: impl Fn(Chore) -> LocalBoxFuture<'static, ()>) {
        let wanted = BTreeSet::from_iter(wanted);
        let mut running = self.0.borrow_mut();
        running.extract_if(.., |chore, _| !wanted.contains(chore)).for_each(|(_, task)| task.abort());
        for chore in wanted {
            running.entry(chore.clone()).or_insert_with(|| {
                let (task, handle) = abortable(task(chore));
                runtime.spawn(task.map(drop).boxed_local());
                handle
            });
        }
    }

    /// A task calls this as it ends. If its chore is still wanted after that, it runs again.
    pub fn finished(&self, chore: &Chore) {
        self.0.borrow_mut().remove(chore);
    }
}
