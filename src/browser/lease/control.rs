//! Passing a lease between its agent and a person: agent → draining → human → returning → agent.
//!
//! The machine changes custody at once, which turns new work away. The steps already under way then drain.

use std::cell::Cell;
use std::mem::DropGuard;
use std::rc::Rc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::keeper;
use super::runner::Runner;
use super::timeline::Moment;

use crate::browser::{Parcel, Reply};
use crate::lease::{Event, LAUNCH_MS, Standing};
use crate::operation::{
    Control, Failure, Handback, LeaseStatus, MemberAction, MemberCall, Name, Recovery, Step, Takeover, Whole,
};
use crate::page::Yield;
use crate::port::Millis;

/// A lease as its team sees it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct LeaseDetail {
    #[serde(flatten)]
    pub status: LeaseStatus,
    pub agent_id: Name,
    pub session_id: Name,
    /// What the agent has asked a person to do.
    pub reason: Option<String>,
    /// Who is in control, and until when.
    pub member_id: Option<Name>,
    pub control_until: Option<Millis>,
    /// Grows with each handback.
    pub turn: u32,
    /// Oldest first.
    pub timeline: Vec<Moment>,
}

impl Runner {
    pub fn control(&self) -> Control {
        match self.lease().custody.control() {
            Control::Agent if self.traffic.member_steps.get() > 0 => Control::Returning,
            Control::Requested | Control::Human if self.traffic.agent_steps.get() > 0 => Control::Draining,
            control => control,
        }
    }

    pub fn status(&self, asker: Standing) -> LeaseStatus {
        let is_open = self.lease().check_open().is_ok();
        let selected_tab_id = is_open.then(|| keeper::memory(&self.records).selected_tab(asker.number)).flatten();
        LeaseStatus { selected_tab_id, control: self.control(), ..self.lease().status(asker) }
    }

    pub fn detail(&self) -> LeaseDetail {
        let lease = self.lease();
        LeaseDetail {
            status: self.status(Standing::OWNER),
            agent_id: lease.charter.owner.agent_id.clone(),
            session_id: lease.charter.owner.session_id.clone(),
            reason: lease.custody.reason(),
            member_id: lease.custody.member_id().cloned(),
            control_until: lease.custody.until(),
            turn: lease.turn,
            timeline: self.timeline.moments(),
        }
    }

    pub async fn hand_off(self: &Rc<Self>, reason: Option<String>, asker: Standing) -> Result<(), Failure> {
        self.lease().check_open()?;
        if self.lease().custody.control() == Control::Agent {
            self.lease().check_agent_may_drive()?;
        }
        self.step(Event::Handoff { reason, asker: asker.number });
        self.drain(&self.traffic.agent_steps).await;
        self.lease().check_open()
    }

    pub async fn take_over(
        self: &Rc<Self>,
        member_id: Name,
        Takeover { seconds, turn }: Takeover,
    ) -> Result<LeaseDetail, Failure> {
        self.lease().check_member_may_take(&member_id, turn.map(Whole::get))?;
        let (turn, span_ms) = (self.lease().turn, seconds.map(|seconds| Millis::from(seconds.get()) * 1_000));
        self.step(Event::Takeover { member_id: member_id.clone(), span_ms });
        self.drain(&self.traffic.agent_steps).await;
        self.lease().check_member_may_drive(&member_id, Some(turn)).map(|()| self.detail())
    }

    /// A member's action takes control of a lease that was handed off, and renews it.
    pub fn member_acts(self: &Rc<Self>, member_id: &Name, turn: Option<u32>) -> Result<(), Failure> {
        self.catch_up();
        self.lease().check_member_may_drive(member_id, turn)?;
        self.step(Event::Takeover { member_id: member_id.clone(), span_ms: None });
        Ok(())
    }

    pub async fn member(self: &Rc<Self>, member_id: &Name, MemberCall { action, turn }: MemberCall) -> Reply {
        if let MemberAction::Resume { note, refused } = &action {
            self.lease().check_member_may_drive(member_id, turn)?;
            let note = note
                .as_ref()
                .map(|note| self.masks.mask().apply(note.trim()).into_owned())
                .filter(|note| !note.is_empty());
            self.step(Event::Handback(Handback {
                member_id: Some(member_id.clone()),
                note,
                refused: *refused == Some(true),
            }));
            self.drain(&self.traffic.member_steps).await;
            self.until_saved().await;
        }
        let Some(step) = action.step()? else { return Ok(Parcel::of(&())) };
        self.member_acts(member_id, turn)?;
        match self.drive_as_member(step, member_id).await? {
            Yield::File(file) => self.carry(file),
            Yield::Report(_) => Ok(Parcel::of(&())),
        }
    }

    /// A site that has taken against a browser remembers it, so only the address carries over.
    pub async fn reopen(self: &Rc<Self>, member_id: &Name) -> Result<LeaseDetail, Failure> {
        let unready = || Failure::upstream("reopen", None, Recovery::Retry, "The browser is not ready. Try again.");
        if self.lease().attachment().is_some() {
            return Err(Failure::invalid("An attached browser cannot be swapped for a clean one."));
        }
        self.member_acts(member_id, None)?;
        let turn = self.lease().turn;
        let url = self.ready_driver().and_then(|driver| driver.address()).ok_or_else(unready)?;
        self.step(Event::Save);
        self.until_saved().await;
        self.lease().check_member_may_drive(member_id, Some(turn))?;
        if !self.lease().linked || !self.lease().saving.is_done() {
            return Err(unready());
        }
        self.forget_logins()?;
        self.step(Event::Replace);
        // The first capture is only a baseline. However this call ends, it must come before anyone signs in.
        let baseline = DropGuard::new((), |()| self.step(Event::Save));
        self.context.runtime().within(2 * LAUNCH_MS, self.until(|lease| lease.linked || !lease.is_running())).await;
        self.lease().check_member_may_drive(member_id, Some(turn))?;
        let arrival = match url.parse().ok().filter(|_| url.starts_with("http")) {
            Some(url) => self.drive_as_member(Step::first(url, None), member_id).await.map(drop),
            None => Ok(()),
        };
        drop(baseline);
        self.until_saved().await;
        arrival.map(|()| self.detail())
    }

    /// Ends once the other side's steps have, and the team knows of the change.
    async fn drain(&self, steps: &Cell<u32>) {
        let turn = (self.lease().turn, self.lease().custody.control() == Control::Agent);
        self.until(|lease| steps.get() == 0 || (lease.turn, lease.custody.control() == Control::Agent) != turn).await;
        self.context.patiently(self.until(|lease| lease.untold.is_empty())).await;
    }

    pub async fn until_saved(&self) {
        self.context.patiently(self.until(|lease| lease.saving.is_done())).await;
    }
}
