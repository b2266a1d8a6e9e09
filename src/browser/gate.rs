//! The object around the launch gate. There is one, and only `open` and `close` touch it.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::mem::DropGuard;
use std::rc::Rc;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::chores::Chores;
use super::context::Context;
use super::object::Resident;
use super::readiness::{Board, Posting};
use super::records::{Records, put};
use super::{Parcel, Reply};
use crate::gate::{AccountLimits, Event, Gate, Launch};
use crate::operation::{ExecutionId, Failure, Name};
use crate::port::{Millis, Signal};
use crate::provider::ProviderError;

const KEY: &str = "gate";
const READINESS_KEY: &str = "readiness";
/// One odd `Retry-After` must not stop every team for days. If it still holds, the provider says so again.
const MAX_PAUSE_MS: Millis = 10 * 60_000;
/// For leases that were at the gate when an operator took its limits away.
const NO_LIMITS: AccountLimits = AccountLimits { launch_interval_ms: 0, max_browsers: u32::MAX };

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Message {
    /// Answers when the browser may launch. `pause_until` passes on a `Retry-After`.
    Enter {
        team_id: Name,
        execution_id: ExecutionId,
        pause_until: Millis,
        start_by: Millis,
        over_by: Millis,
    },
    /// Until `void_until`, an `Enter` for this execution may yet arrive, and must be refused.
    Leave {
        execution_id: ExecutionId,
        at: Millis,
        void_until: Millis,
    },
    Counters,
    Readiness(Posting),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct GateCounters {
    pub browsers: usize,
    pub waiting: usize,
}

pub struct GateObject {
    context: Rc<Context>,
    records: Rc<Records>,
    gate: RefCell<Gate>,
    tickets: Cell<u64>,
    passed: RefCell<BTreeSet<u64>>,
    changed: Signal,
    /// Only callers who are waiting need the time, so a timer does, where others need an alarm.
    timer: Chores<Millis>,
}

pub fn throttled(op: &str) -> Failure {
    ProviderError::Throttled { retry_after: None }.failure("The browser provider", op)
}

impl GateObject {
    pub fn load(context: Rc<Context>, records: Rc<Records>) -> Rc<Self> {
        let gate = RefCell::new(records.get(KEY).unwrap_or_default());
        let (tickets, passed, changed) = Default::default();
        Rc::new(Self { context, records, gate, tickets, passed, changed, timer: Chores::new() })
    }

    fn step(self: &Rc<Self>, event: Event) {
        let now = self.context.now();
        let is_news = matches!(event, Event::Pause { .. } | Event::Leave { .. });
        let mut gate = self.gate.borrow_mut();
        let passed = gate.step(event, self.context.limits.account.unwrap_or(NO_LIMITS), now);
        if is_news || !passed.is_empty() {
            self.records.write(vec![put(KEY, &*gate)]);
            self.passed.borrow_mut().extend(passed);
            self.changed.notify();
        }
        self.timer.keep(gate.wake_at(now).into_iter().collect(), self.context.runtime(), |at| {
            let this = self.clone();
            Box::pin(async move {
                this.context.runtime().sleep(at - now).await;
                this.timer.finished(&at);
                this.step(Event::Tick);
            })
        });
    }

    async fn enter(
        self: &Rc<Self>,
        team_id: Name,
        execution_id: ExecutionId,
        start_by: Millis,
        over_by: Millis,
    ) -> Reply {
        if self.context.now() >= start_by {
            return Err(throttled("open"));
        }
        let ticket = self.tickets.replace(self.tickets.get() + 1);
        let _leaving = DropGuard::new((), |()| {
            self.passed.borrow_mut().remove(&ticket);
            self.step(Event::Withdraw { ticket });
        });
        self.step(Event::Arrive { team_id, launch: Launch { ticket, execution_id, over_by } });
        let verdict = self.changed.until(|| {
            let has_passed = self.passed.borrow().contains(&ticket);
            (has_passed || self.gate.borrow().next_launch_at() >= start_by).then_some(has_passed)
        });
        match self.context.runtime().before(start_by, verdict).await {
            Some(true) => Ok(Parcel::of(&())),
            _ => Err(throttled("open")),
        }
    }
}

#[async_trait(?Send)]
impl Resident for GateObject {
    async fn receive(self: Rc<Self>, parcel: Parcel) -> Reply {
        match parcel.read()? {
            Message::Enter { team_id, execution_id, pause_until, start_by, over_by } => {
                if pause_until > self.context.now() {
                    self.step(Event::Pause { until: pause_until.min(self.context.now() + MAX_PAUSE_MS) });
                }
                self.enter(team_id, execution_id, start_by, over_by).await
            }
            Message::Leave { execution_id, at, void_until } => {
                self.step(Event::Leave { execution_id, at, void_until });
                Ok(Parcel::of(&()))
            }
            Message::Readiness(posting) => {
                let (mut board, is_probe) =
                    (self.records.get::<Board>(READINESS_KEY).unwrap_or_default(), posting.is_news());
                board.take(posting);
                self.records.write(is_probe.then(|| put(READINESS_KEY, &board)).into_iter().collect());
                Ok(Parcel::of(&board))
            }
            Message::Counters => {
                self.step(Event::Tick);
                let gate = self.gate.borrow();
                Ok(Parcel::of(&GateCounters { browsers: gate.browsers(), waiting: gate.waiting() }))
            }
        }
    }

    fn tick(self: Rc<Self>) {
        self.step(Event::Tick);
    }
}
