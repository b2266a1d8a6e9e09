//! One thread and a made-up clock. Time moves only when no task can.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, VecDeque};
use std::future::poll_fn;
use std::mem::DropGuard;
use std::rc::Rc;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Wake, Waker};

use futures::future::LocalBoxFuture;
use oyster_browser::port::Millis;

pub const DAWN: Millis = 1_800_000_000_000;
/// Far more than any schedule takes, unless something spins.
const MAX_TURNS: u64 = 500_000;

#[derive(Default)]
pub struct Executor {
    elapsed: Cell<Millis>,
    turn: Cell<u64>,
    tasks: RefCell<Vec<Option<Task>>>,
    ready: Arc<Mutex<VecDeque<usize>>>,
    timers: Rc<RefCell<BTreeMap<(Millis, u64), Waker>>>,
    timers_set: Cell<u64>,
}

/// What tasks belong to. Once it is over, none of them is polled again.
#[derive(Default)]
pub struct Life {
    over: Cell<bool>,
}

struct Task {
    life: Rc<Life>,
    work: LocalBoxFuture<'static, ()>,
    waker: Waker,
}

struct Bell {
    task: usize,
    ready: Arc<Mutex<VecDeque<usize>>>,
}

impl Wake for Bell {
    fn wake(self: Arc<Self>) {
        self.ready.lock().unwrap().push_back(self.task);
    }
}

impl Life {
    pub fn is_over(&self) -> bool {
        self.over.get()
    }
}

impl Executor {
    pub fn now(&self) -> Millis {
        DAWN + self.elapsed.get()
    }

    /// Counts polls. Whatever happens within one turn has no await inside it.
    pub fn turn(&self) -> u64 {
        self.turn.get()
    }

    pub fn spawn(&self, life: &Rc<Life>, work: LocalBoxFuture<'static, ()>) {
        let mut tasks = self.tasks.borrow_mut();
        let waker = Waker::from(Arc::new(Bell { task: tasks.len(), ready: self.ready.clone() }));
        waker.wake_by_ref();
        tasks.push(Some(Task { life: life.clone(), work, waker }));
    }

    pub fn end(&self, life: &Rc<Life>) {
        life.over.set(true);
        let tasks = self.tasks.borrow();
        tasks.iter().flatten().filter(|task| Rc::ptr_eq(&task.life, life)).for_each(|task| task.waker.wake_by_ref());
    }

    pub fn sleep(&self, duration: Millis) -> LocalBoxFuture<'static, ()> {
        let key = (self.elapsed.get() + duration, self.timers_set.replace(self.timers_set.get() + 1));
        self.timers.borrow_mut().insert(key, Waker::noop().clone());
        let timers = DropGuard::new(self.timers.clone(), move |timers| drop(timers.borrow_mut().remove(&key)));
        Box::pin(poll_fn(move |context| match timers.borrow_mut().get_mut(&key) {
            Some(waker) => {
                waker.clone_from(context.waker());
                Poll::Pending
            }
            None => Poll::Ready(()),
        }))
    }

    /// Runs every task until `work` ends.
    pub fn block_on<T>(&self, work: impl Future<Output = T>) -> T {
        let mut work = std::pin::pin!(work);
        let this = usize::MAX;
        let waker = Waker::from(Arc::new(Bell { task: this, ready: self.ready.clone() }));
        waker.wake_by_ref();
        loop {
            let task = self.next_task().expect("a call never ends: nothing is left to wake it");
            if task != this {
                self.poll(task);
            } else if let Poll::Ready(value) = work.as_mut().poll(&mut Context::from_waker(&waker)) {
                return value;
            }
        }
    }

    /// Whether no timer is left, so that nothing will ever happen again.
    pub fn is_at_rest(&self) -> bool {
        self.timers.borrow().is_empty()
    }

    /// Drops every task, and any that their destructors start.
    pub fn clear(&self) {
        while !self.tasks.take().is_empty() {}
    }

    fn next_task(&self) -> Option<usize> {
        self.turn.update(|turn| turn + 1);
        assert!(self.turn() < MAX_TURNS, "something spins");
        loop {
            if let Some(task) = self.ready.lock().unwrap().pop_front() {
                return Some(task);
            }
            let ((at, _), waker) = self.timers.borrow_mut().pop_first()?;
            self.elapsed.set(at);
            waker.wake();
        }
    }

    fn poll(&self, index: usize) {
        let task = self.tasks.borrow_mut().get_mut(index).and_then(Option::take);
        let Some(mut task) = task.filter(|task| !task.life.is_over()) else { return };
        if task.work.as_mut().poll(&mut Context::from_waker(&task.waker)).is_pending() && !task.life.is_over() {
            self.tasks.borrow_mut()[index] = Some(task);
        }
    }
}
