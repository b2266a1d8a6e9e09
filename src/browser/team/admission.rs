//! Getting a slot: the key of an `open`, the queue, the hold and the start.

use std::cell::{Cell, RefCell};
use std::mem::DropGuard;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::{TeamObject, memos};
use crate::lease::{MEMORY_MS, TeamRules};
use crate::operation::{Attachment, ExecutionId, Failure, LeaseId, Recovery, Slug};
use crate::port::Millis;
use crate::team::{Application, Event, Execution, Pool, Stage};

const MAX_QUEUED: usize = 1_000;

/// Asks which lease an idempotency key stands for.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Claim {
    /// Digests of the owner and key, and of the operation.
    pub key: String,
    pub body: String,
    /// What it shall stand for if it is new, or if it still stands for `spent`, which failed to open.
    pub lease_id: LeaseId,
    pub spent: Option<LeaseId>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Brief {
    pub rules: TeamRules,
    pub claimed: Option<LeaseId>,
    pub attachment: Option<Attachment>,
}

/// Callers waiting for a slot, first come first served. Nothing of them is stored, so giving up costs nothing.
#[derive(Default)]
pub struct Queue {
    waiting: RefCell<Vec<(u64, Pool)>>,
    tickets: Cell<u64>,
}

impl Queue {
    pub fn len(&self) -> usize {
        self.waiting.borrow().len()
    }

    fn join(&self, pool: Pool) -> u64 {
        let ticket = self.tickets.replace(self.tickets.get() + 1);
        self.waiting.borrow_mut().push((ticket, pool));
        ticket
    }

    fn leave(&self, ticket: u64) {
        self.waiting.borrow_mut().retain(|(other, _)| *other != ticket);
    }

    /// Whether `free` slots are enough for this ticket and all who are ahead of it.
    fn is_served(&self, ticket: u64, pool: Pool, free: usize) -> bool {
        let waiting = self.waiting.borrow();
        waiting.iter().filter(|(_, other)| *other == pool).take(free).any(|(other, _)| *other == ticket)
    }
}

fn void_memo(id: &ExecutionId) -> String {
    format!("void/{id}")
}

impl TeamObject {
    pub(super) fn brief(&self, claim: Option<Claim>, attachment: Option<Slug>) -> Result<Brief, Failure> {
        let claimed = claim.map(|claim| self.claim(claim)).transpose()?;
        Ok(Brief { rules: self.rules(), claimed, attachment: attachment.and_then(|name| self.attachment(&name)) })
    }

    fn claim(&self, Claim { key, body, lease_id, spent }: Claim) -> Result<LeaseId, Failure> {
        let (name, now) = (format!("key/{key}"), self.context.now());
        match memos::get::<(String, LeaseId)>(&self.records, &name, now) {
            Some((first_body, _)) if first_body != body => Err(Failure::key_reused()),
            Some((_, claimed)) if Some(&claimed) != spent.as_ref() => Ok(claimed),
            _ => {
                memos::keep(&self.records, &name, (body, &lease_id), now + MEMORY_MS);
                Ok(lease_id)
            }
        }
    }

    pub(super) fn void(&self, id: &ExecutionId, until: Millis) {
        let denied = self.denied.borrow_mut().remove(id);
        if !denied && !self.team.borrow().live.contains_key(id) && self.context.now() < until {
            memos::keep(&self.records, &void_memo(id), (), until);
        }
    }

    pub(super) async fn admit(self: &Rc<Self>, application: Application, queue_until: Millis) -> Result<(), Failure> {
        let (id, team_id) = (application.execution_id.clone(), application.owner.team_id.clone());
        self.take_slot(application, queue_until).await?;
        let held = || match self.team.borrow().live.get(&id) {
            Some(execution) if execution.stage == Stage::Holding => None,
            execution => Some(execution.is_some_and(|execution| execution.ending.is_none())),
        };
        match (self.changed.until(held).await, self.denied.borrow_mut().remove(&id)) {
            (true, _) => Ok(()),
            (false, true) => Err(Failure::credit_denied(&team_id)),
            (false, false) => {
                Err(Failure::upstream("hold", None, Recovery::Retry, "The meter did not answer. Try again."))
            }
        }
    }

    async fn take_slot(self: &Rc<Self>, application: Application, queue_until: Millis) -> Result<(), Failure> {
        let pool = Pool::of(&application.kind);
        let is_void =
            || memos::get::<()>(&self.records, &void_memo(&application.execution_id), self.context.now()).is_some();
        let ticket = self.queue.join(pool);
        let _ending = DropGuard::new((), |()| {
            self.queue.leave(ticket);
            self.changed.notify();
        });
        let is_served = || self.queue.is_served(ticket, pool, self.team.borrow().free(pool));
        if !is_served() && self.queue.len() <= MAX_QUEUED && self.team.borrow().cap() > 0 {
            self.context.runtime().before(queue_until, self.changed.until(|| is_served().then_some(()))).await;
        }
        // From here to the step there is no await.
        if !is_served() || is_void() {
            return Err(Failure::capacity_exceeded(&application.owner.team_id, self.team.borrow().cap()));
        }
        if self.is_released(application.attachment.as_ref()) {
            return Err(Attachment::unknown());
        }
        self.team.borrow().check_admission(&application, self.context.now())?;
        self.step(Event::Apply(application));
        Ok(())
    }

    pub(super) async fn start(self: &Rc<Self>, id: ExecutionId) -> Result<(), Failure> {
        self.step(Event::Start(id.clone()));
        // Host lists may have changed while it was asking for its slot, and nobody waited for it to hear of them.
        let is_behind =
            |execution: &Execution| execution.rules_revision < self.team.borrow().books.settings.rules_revision;
        let verdict = || match self.team.borrow().live.get(&id).filter(|execution| execution.ending.is_none()) {
            Some(execution) if execution.stage == Stage::Starting || is_behind(execution) => None,
            Some(execution) if execution.stage == Stage::Started => Some(Ok(())),
            Some(execution) => Some(Err(Failure::credit_denied(&execution.owner.team_id))),
            None => Some(Err(Failure::upstream("start", None, Recovery::Retry, "The slot expired. Try again."))),
        };
        self.changed.until(verdict).await
    }
}
