//! A team's chores: each is one message to the Hub or to a lease, repeated until it has its answer.

use super::TeamObject;
use crate::browser::lease::Message as LeaseMessage;
use crate::browser::{BrowserEvent, Charge, EventKind, MeterError};
use crate::operation::{Ending, ExecutionId};
use crate::port::Millis;
use crate::team::{Answer, Chore, Event, Execution, MeterCall, Notice, Pool};

/// After this, nobody is waiting for the news.
const NOTICE_MS: Millis = 3_600_000;
const PROBES: u32 = 3;

impl TeamObject {
    pub(super) async fn run(&self, chore: &Chore) -> Event {
        let live = |id: &ExecutionId| self.team.borrow().live.get(id).cloned();
        let event = match chore {
            Chore::Meter(id, call) => async { Some(self.meter(live(id)?, *call).await) }.await,
            Chore::Inform(id, revision) => async { Some(self.inform(live(id)?, *revision).await) }.await,
            Chore::Probe(id) => async { Some(self.probe(live(id)?).await) }.await,
            Chore::Notify => {
                let first = self.team.borrow().notices.first().cloned();
                async { Some(self.notify(first?).await) }.await
            }
        };
        event.unwrap_or(Event::Tick)
    }

    async fn meter(&self, execution: Execution, call: MeterCall) -> Event {
        let charge = Charge {
            execution_id: execution.execution_id.clone(),
            owner: execution.owner.clone(),
            kind: execution.kind.clone(),
            max_ms: execution.max_ms,
            used_ms: (call == MeterCall::Settle).then(|| execution.settled_ms()),
        };
        let mut attempt = 0;
        let answer = loop {
            // With the Hub no longer set up, the ledger is the only meter left to tell.
            let Some(meter) = &self.context.host.meter else { break Answer::Done };
            let cause = match self.context.patiently(meter.charge(call, &charge)).await {
                Some(Ok(())) => break Answer::Done,
                Some(Err(MeterError::Denied)) if call <= MeterCall::Start => break Answer::Denied,
                _ if call == MeterCall::Hold => break Answer::Unanswered,
                Some(Err(MeterError::Denied)) => "denied".into(),
                Some(Err(MeterError::Failed(code))) => code,
                None => "timeout".into(),
            };
            if let Some(kind) = failure_event(&execution, call).filter(|_| attempt == 0) {
                let (team_id, execution_id) = (execution.owner.team_id.clone(), execution.execution_id.clone());
                self.context.report(BrowserEvent { kind, team_id, execution_id, cause });
            }
            attempt += 1;
            self.context.back_off(attempt).await;
        };
        Event::Answered { id: execution.execution_id, call, answer }
    }

    /// Gives a lease the host lists, and learns whether it has ended. `None` if it could not be asked.
    pub(super) async fn tell_lease(&self, execution: &Execution, is_released: bool) -> Option<Option<Ending>> {
        let message =
            LeaseMessage::Sync { execution_id: execution.execution_id.clone(), rules: self.rules(), is_released };
        let asking = self.context.ask_lease(&execution.owner.team_id, &execution.lease_id, message, None);
        self.context.patiently(asking).await?.ok()?.ok()?.read().ok()
    }

    async fn sync(&self, execution: &Execution, attempt: u32) -> Option<Option<Ending>> {
        self.context.back_off(attempt).await;
        self.tell_lease(execution, self.is_released(execution.attachment.as_ref())).await
    }

    async fn inform(&self, execution: Execution, revision: u64) -> Event {
        let mut attempt = 0;
        while self.sync(&execution, attempt).await.is_none() {
            attempt += 1;
        }
        Event::Informed { id: execution.execution_id, revision }
    }

    /// The lease knows its last sign of life better than we do, so it gets to say how it ended.
    async fn probe(&self, execution: Execution) -> Event {
        let id = execution.execution_id.clone();
        for attempt in 0..PROBES {
            match self.sync(&execution, attempt).await {
                Some(None) => break,
                Some(ending) => return Event::Tell { id, notes: Vec::new(), ending },
                None => {}
            }
        }
        Event::Silent(id)
    }

    async fn notify(&self, notice: Notice) -> Event {
        let mut attempt = 0;
        while let Some(meter) = &self.context.host.meter
            && self.context.now() < notice.note.at + NOTICE_MS
            && self.context.patiently(meter.notice(&notice)).await != Some(Ok(()))
        {
            attempt += 1;
            self.context.back_off(attempt).await;
        }
        Event::Notified(notice)
    }
}

fn failure_event(execution: &Execution, call: MeterCall) -> Option<EventKind> {
    let reaped = execution.ending.is_some_and(|ending| ending.reason.is_reaping());
    match (call, execution.pool()) {
        (MeterCall::Hold | MeterCall::Start, _) => None,
        (MeterCall::Settle, _) if reaped => Some(EventKind::ReapSettleFailed),
        (MeterCall::Settle, _) => Some(EventKind::SettleFailed),
        (MeterCall::Release, Pool::Leases) => Some(EventKind::OpenCleanupFailed),
        (MeterCall::Release, Pool::Reads) => Some(EventKind::ReadReleaseFailed),
    }
}
