//! The lease's side of a live view. The viewer's socket outlasts any one connection to the browser.

use std::cell::Cell;
use std::future::ready;
use std::mem::DropGuard;
use std::rc::Rc;

use futures::stream::FusedStream;
use futures::{FutureExt, StreamExt};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::control::LeaseDetail;
use super::runner::Runner;
use crate::lease::{Event, Standing};
use crate::operation::bounds::MAX_BODY_BYTES;
use crate::operation::{Control, Failure, Name};
use crate::page::{Seat, Viewer};
use crate::port::{Frame, Millis, Signal, Socket, unless};

const MAX_VIEWERS: usize = 8;
/// The console answers each status, so one that has gone without a word gives up its place.
const STATUS_MS: Millis = 15_000;
const SILENCE_MS: Millis = 45_000;
/// A renewal is a write, which holds back the pictures that follow it.
const RENEWAL_MS: Millis = 5_000;

/// Who is watching.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Watcher {
    /// An admin has none, and can only watch.
    pub member_id: Option<Name>,
    /// When their token expires.
    pub until: Millis,
}

/// How many are watching.
#[derive(Default)]
pub struct Viewers(Cell<usize>);

struct Visitor {
    runner: Rc<Runner>,
    watcher: Watcher,
    heard_at: Cell<Millis>,
    renewed_at: Cell<Millis>,
}

impl Runner {
    /// Refuses the viewer, or spawns the task that serves them.
    pub fn welcome(self: &Rc<Self>, watcher: Watcher, socket: Socket) -> Result<(), Failure> {
        self.lease().check_open()?;
        let (heard_at, renewed_at) = (self.context.now().into(), Cell::default());
        let visitor = Visitor { runner: self.clone(), watcher, heard_at, renewed_at };
        self.context.runtime().spawn(visitor.serve(socket).boxed_local());
        Ok(())
    }
}

impl Visitor {
    async fn serve(self, Socket { send, mut frames }: Socket) {
        // A browser cannot read why an upgrade was refused, so the reason goes over the socket.
        let close = |why: &str| send(&json!({ "closed": why }).to_string());
        let Viewers(count) = &self.runner.viewers;
        if count.get() == MAX_VIEWERS {
            return close(&format!("{MAX_VIEWERS} people are already watching this lease. Waiting for a place…"));
        }
        count.update(|count| count + 1);
        let _counted = DropGuard::new((), |()| count.update(|count| count - 1));
        let messages = frames.by_ref().scan((), |(), frame| {
            self.heard_at.set(self.runner.context.now());
            ready(match frame {
                Frame::Text(text) if text.len() <= MAX_BODY_BYTES => Some(text),
                _ => None,
            })
        });
        // Ending the messages, and not the view, lets input that is on its way land first.
        let dismissal = Box::pin(self.tell_status(&*send).map(close));
        self.show_pages(&*send, messages.take_until(dismissal).fuse()).await;
    }

    /// Ends when the socket does.
    async fn show_pages(&self, send: &dyn Fn(&str), mut messages: impl FusedStream<Item = String> + Unpin) {
        let runner = &self.runner;
        while let Ok(driver) = unless(messages.by_ref().count(), runner.changed.until(|| runner.ready_driver())).await {
            let is_current = || runner.driver.borrow().as_ref().is_some_and(|current| Rc::ptr_eq(current, &driver));
            let viewer = Viewer { send, messages: messages.by_ref().boxed_local(), seat: self };
            if unless(runner.until(|_| !is_current()), driver.view(viewer)).await.is_ok() {
                return;
            }
        }
    }

    /// Ends, with the reason, when the viewer may stay no longer.
    async fn tell_status(&self, send: &dyn Fn(&str)) -> &'static str {
        let (runner, context) = (&self.runner, &self.runner.context);
        let gist = || (runner.control(), runner.lease().custody.clone(), runner.lease().status(Standing::OWNER).state);
        loop {
            let now = context.now();
            if now >= self.watcher.until {
                return "Your token has expired.";
            } else if now >= self.heard_at.get() + SILENCE_MS {
                return "The console stopped answering.";
            }
            let mut lease = json!(LeaseDetail { timeline: Vec::new(), ..runner.detail() });
            lease["now"] = now.into();
            send(&json!({ "lease": lease }).to_string());
            if runner.lease().is_suspended() {
                return "The lease has been suspended.";
            } else if !runner.lease().is_running() {
                return "The lease has ended.";
            }
            let told = gist();
            context.runtime().before(self.watcher.until.min(now + STATUS_MS), runner.until(|_| gist() != told)).await;
        }
    }
}

impl Seat for Visitor {
    fn has_turn(&self, turn: u32) -> bool {
        let (runner, lease, now) = (&self.runner, self.runner.lease(), self.runner.context.now());
        // An alarm may be late, so the deadlines are asked too.
        runner.control() == Control::Human
            && lease.custody.until().is_some_and(|until| now < until.min(self.watcher.until))
            && self.watcher.member_id.as_ref().is_some_and(|id| lease.check_member_may_drive(id, Some(turn)).is_ok())
            && runner.ready_driver().is_some()
    }

    fn changed(&self) -> &Signal {
        &self.runner.changed
    }

    fn renew(&self, turn: u32) {
        let now = self.runner.context.now();
        if let Some(member_id) = &self.watcher.member_id
            && now >= self.renewed_at.get() + RENEWAL_MS
        {
            self.renewed_at.set(now);
            self.runner.member_acts(member_id, Some(turn)).ok();
        }
    }

    fn grip(&self) {
        self.runner.traffic.member_steps.update(|steps| steps + 1);
    }

    fn release(&self) {
        self.runner.traffic.member_steps.update(|steps| steps - 1);
        self.runner.step(Event::Tick);
    }
}
