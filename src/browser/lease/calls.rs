//! Calls on an open lease, from its agent or from the member who has taken it over.

use std::cell::Cell;
use std::mem::DropGuard;
use std::rc::Rc;

use super::runner::Runner;
use super::timeline::Moment;
use crate::browser::context::PATIENCE_MS;
use crate::browser::{Parcel, Reply};
use crate::lease::{Custody, Event, Lease};
use crate::operation::{
    Effect, Failure, File, Handback, LeaseOwner, Name, Obstacle, Output, Recovery, Step, TabAccess,
};
use crate::page::{Caller, Driver, Turn, Yield};
use crate::port::{Millis, unless};
use crate::provider::ProviderError;

const MAX_CALLS: u32 = 256;
/// The driver keeps its own deadline, and can say more about why it passed. This is only the backstop.
const GRACE_MS: Millis = 1_000;

/// What is under way on the lease.
#[derive(Default)]
pub struct Traffic {
    calls: Cell<u32>,
    /// The steps that have left their queue. One side's wait until the other has none.
    pub agent_steps: Cell<u32>,
    pub member_steps: Cell<u32>,
    /// The turn of control whose refs the driver has.
    turn: Cell<u32>,
}

/// Who is driving.
struct Hand<'a> {
    caller: Caller,
    member_id: Option<&'a Name>,
    may_drive: &'a dyn Fn(&Lease) -> Result<(), Failure>,
    own_steps: &'a Cell<u32>,
    other_steps: &'a Cell<u32>,
    /// Called once, just before the step touches the page.
    on_start: &'a dyn Fn(),
}

impl Runner {
    pub async fn agent_step(self: &Rc<Self>, agent: &LeaseOwner, step: Step) -> Reply {
        let deadline = self.deadline_of(&step);
        let yielded = match step.options.idempotency_key.clone() {
            Some(key) => self.drive_once(agent, &key, step, deadline).await?,
            None => self.drive_as_agent(agent, step, deadline, &|| {}).await?,
        };
        Ok(match yielded {
            Yield::Report(report) => Parcel::of(&Output::Page { lease_id: self.lease().charter.id.clone(), report }),
            Yield::File(file) => self.carry(file)?,
        })
    }

    pub fn carry(&self, file: File) -> Reply {
        self.context
            .host
            .budget
            .carry(&self.lease().charter.owner.team_id, file, self.context.now())
            .map(Parcel::holding)
    }

    pub async fn drive_as_agent(
        self: &Rc<Self>,
        agent: &LeaseOwner,
        step: Step,
        deadline: Millis,
        on_start: &dyn Fn(),
    ) -> Result<Yield, Failure> {
        let standing = self.lease().standing_of(agent)?;
        if let Some(report) = self.meet_unstarted(agent, &step, deadline).await? {
            return Ok(Yield::Report(report));
        }
        let Traffic { agent_steps, member_steps, .. } = &self.traffic;
        let caller = Caller { number: standing.number, sees_all: standing.tabs == TabAccess::All };
        let may_drive = &|lease: &Lease| match lease.standing_of(agent)? == standing {
            true => lease.check_agent_may_drive(),
            false => Err(Failure::action_failed(Obstacle::Busy, Recovery::Observe, "Your share has just changed.")),
        };
        let awaits_handback = step.waits_for_handback();
        let hand =
            Hand { caller, member_id: None, may_drive, own_steps: agent_steps, other_steps: member_steps, on_start };
        let mut yielded = self.drive(step, deadline, hand).await?;
        if let (Yield::Report(report), true, Some(handback)) = (&mut yielded, awaits_handback, &self.lease().handback) {
            // A note may speak of tabs that a bystander cannot see.
            let is_for_them = caller.sees_all || caller.number == self.lease().asker;
            report.tell_of(Handback { note: handback.note.clone().filter(|_| is_for_them), ..handback.clone() });
        }
        Ok(yielded)
    }

    /// The member must be in control, and the step runs only while that turn lasts.
    pub async fn drive_as_member(self: &Rc<Self>, step: Step, member_id: &Name) -> Result<Yield, Failure> {
        let turn = self.lease().turn;
        let may_drive = &|lease: &Lease| lease.check_member_may_drive(member_id, Some(turn));
        let Traffic { agent_steps, member_steps, .. } = &self.traffic;
        let hand = Hand {
            caller: Caller::OWNER,
            member_id: Some(member_id),
            may_drive,
            own_steps: member_steps,
            other_steps: agent_steps,
            on_start: &|| {},
        };
        let deadline = self.deadline_of(&step);
        self.drive(step, deadline, hand).await
    }

    pub fn timeout_of(&self, step: &Step) -> Millis {
        step.options.timeout_ms.map_or(self.lease().charter.terms.navigation_ms, |timeout| timeout.get().into())
    }

    pub fn deadline_of(&self, step: &Step) -> Millis {
        self.context.now() + self.timeout_of(step)
    }

    async fn drive(self: &Rc<Self>, step: Step, deadline: Millis, hand: Hand<'_>) -> Result<Yield, Failure> {
        let (runtime, spec, timeout_ms) = (self.context.runtime(), step.action.spec(), self.timeout_of(&step));
        let _call = self.begin_call(hand.member_id.is_some())?;
        if step.waits_for_handback() {
            let handback = self.until(|lease| lease.custody == Custody::Agent);
            runtime.before(deadline, handback).await.ok_or_else(|| {
                let message = "Nobody has handed the lease back yet. Wait again.";
                Failure::timeout(spec.kind, timeout_ms, Recovery::Wait).with_message(message)
            })?;
        }
        let driver = self.take_the_wheel(&hand, spec.kind, deadline).await?;

        let started = Cell::new(false);
        let _ending = DropGuard::new((), |()| {
            hand.own_steps.update(|steps| steps - u32::from(started.get()));
            // The pages stay hushed until a member's last step has ended.
            if hand.member_id.is_some() { self.step(Event::Tick) } else { self.changed.notify() }
        });
        let may_run = || {
            (hand.may_drive)(&self.lease())?;
            if !started.replace(true) {
                hand.own_steps.update(|steps| steps + 1);
                (hand.on_start)();
            }
            self.check_stored()
        };
        // An action that has begun is seen through a change of hands. Anything else is answered at once.
        let interruption = self.changed.until(|| {
            let is_acting = started.get() && spec.effect != Effect::Reads;
            if is_acting { self.lease().check_open().err() } else { (hand.may_drive)(&self.lease()).err() }
        });
        let moment = Moment::of(&step, hand.member_id, self.context.now());
        let running = driver.run(
            step,
            Turn { caller: hand.caller, deadline, timeout_ms, may_run: &may_run, by_member: hand.member_id.is_some() },
        );
        let result = match runtime.before(deadline + GRACE_MS, unless(interruption, running)).await {
            Some(result) => result.flatten(),
            None => Err(Failure::timeout(spec.kind, timeout_ms, spec.effect.recovery())),
        };
        self.timeline.add(moment.ended(result.as_ref().err(), self.context.now()));
        result
    }

    pub fn begin_call(&self, by_member: bool) -> Result<impl Drop, Failure> {
        // An agent's waiting calls must not shut a person out.
        if self.traffic.calls.get() >= if by_member { 2 * MAX_CALLS } else { MAX_CALLS } {
            let message = format!("{MAX_CALLS} calls are already under way on this lease. Wait for them.");
            return Err(Failure::action_failed(Obstacle::Busy, Recovery::Wait, message));
        }
        self.traffic.calls.update(|calls| calls + 1);
        self.lease.borrow_mut().call_began(self.context.now());
        Ok(DropGuard::new((), |()| {
            self.traffic.calls.update(|calls| calls - 1);
            self.lease.borrow_mut().call_ended(self.context.now());
        }))
    }

    /// Waits for a socket, and for the other side to let go.
    async fn take_the_wheel(
        self: &Rc<Self>,
        hand: &Hand<'_>,
        op: &str,
        deadline: Millis,
    ) -> Result<Rc<dyn Driver>, Failure> {
        let ready = || match (hand.may_drive)(&self.lease()) {
            Ok(()) => self.ready_driver().filter(|_| hand.other_steps.get() == 0).map(Ok),
            Err(failure) => Some(Err(failure)),
        };
        if !self.lease().linked {
            self.knock.notify();
        }
        let deadline =
            if hand.other_steps.get() > 0 { deadline } else { deadline.min(self.context.now() + PATIENCE_MS) };
        let driver = self.context.runtime().before(deadline, self.changed.until(ready)).await.unwrap_or_else(|| {
            if let Some(unfit @ ProviderError::Unfit(_)) = self.link_error.get() {
                return Err(self.provider_failure(unfit));
            }
            let message = "The browser cannot be reached just now, and nothing was done. Try again.";
            Err(Failure::upstream(op, None, Recovery::Retry, message))
        })?;
        let turn = self.lease().turn;
        if self.traffic.turn.replace(turn) != turn {
            driver.renew(self.fresh_generation());
        }
        Ok(driver)
    }
}
