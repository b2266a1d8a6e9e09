//! The service as a person uses it. The caller must have checked that they are a member of the team.

use super::context::address_lease;
use super::lease::Message;
use super::{Address, Browser, LeaseDetail, Parcel, Watcher};
use crate::operation::{Failure, File, LeaseId, MemberCall, Name, Operation, Recovery, Takeover};

impl Browser {
    /// Only a screenshot gives a file.
    pub async fn member(
        &self,
        team_id: &Name,
        member_id: &Name,
        lease_id: &LeaseId,
        call: impl Into<MemberCall>,
    ) -> Result<Option<File>, Failure> {
        self.pace(team_id)?;
        let call = call.into();
        let step = call.action.step()?;
        let recovery = step.as_ref().map_or(Recovery::Retry, |step| step.action.spec().effect.recovery());
        let message = Message::Member { member_id: member_id.clone(), call };
        let reply = self.context.ask_lease(team_id, lease_id, message, None).await;
        let reply = reply.map_err(|unreached| unreached.failure("member", recovery))?;
        reply.map(|parcel| parcel.file).map_err(|failure| match step {
            Some(step) => Operation::Page { lease_id: lease_id.clone(), step }.fit(failure),
            None => failure,
        })
    }

    /// Takes control, asked or not, or renews it. Answers once the agent's work in flight has ended.
    pub async fn take_over(
        &self,
        team_id: &Name,
        member_id: &Name,
        lease_id: &LeaseId,
        takeover: Takeover,
    ) -> Result<LeaseDetail, Failure> {
        let message = Message::Takeover { member_id: member_id.clone(), takeover };
        self.ask("takeover", team_id, lease_id, message, None).await?.read()
    }

    /// Swaps the lease's browser for a clean one, at the same address.
    pub async fn reopen(&self, team_id: &Name, member_id: &Name, lease_id: &LeaseId) -> Result<LeaseDetail, Failure> {
        self.ask("reopen", team_id, lease_id, Message::Reopen { member_id: member_id.clone() }, None).await?.read()
    }

    /// What to deliver, with the viewer's socket added, to start a live view.
    pub fn watch(team_id: &Name, lease_id: &LeaseId, watcher: Watcher) -> Result<(Address, Parcel), Failure> {
        address_lease(team_id, lease_id, Message::Watch(watcher))
    }
}
