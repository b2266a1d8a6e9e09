//! The service as agents and members call it. Dropping a future aborts its call.

use std::rc::Rc;

use async_trait::async_trait;
use futures::future::join_all;
use schemars::JsonSchema;
use serde::Serialize;

use super::context::Context;
use super::lease::{Agent, AgentRequest, Message};
use super::team::Message as TeamMessage;
use super::{BrowserHost, BrowserLimits, Grants, LeaseSummary, Parcel, Registry, Reply, RestingLease};
use crate::operation::{
    AgentBrowserDoor, Failure, File, HandedOff, Handoff, IfMatch, LeaseId, LeaseOwner, LeaseStatus, Lifecycle, Name,
    Operation, Output, Recovery, ShareChange, Shares, Shelved, Status, StatusResult, Step, Unshare,
};

#[derive(Clone)]
pub struct Browser {
    pub(super) context: Rc<Context>,
    pub(super) grants: Rc<Grants>,
    pub(super) if_match: IfMatch,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Features {
    pub quick_reads: bool,
    pub extract: bool,
}

impl Browser {
    /// A door to objects that live wherever `registry` finds them. They must have been given the same host and limits.
    pub fn new(host: BrowserHost, limits: BrowserLimits, registry: Rc<dyn Registry>) -> Self {
        Self {
            context: Rc::new(Context { host, limits, registry }),
            grants: Rc::default(),
            if_match: IfMatch::default(),
        }
    }

    /// The same service, for an agent that may do only this much.
    pub fn granting(&self, grants: Grants) -> Self {
        Self { grants: Rc::new(grants), ..self.clone() }
    }

    /// The same service, which changes settings, shares and attachments only if they are still as their tag says.
    pub fn if_match(self, if_match: IfMatch) -> Self {
        Self { if_match, ..self }
    }

    pub fn features(&self) -> Features {
        let host = &self.context.host;
        // A provider with no Quick Reads of its own reads through a session.
        Features { quick_reads: true, extract: host.quick_reads.is_some() || host.model.is_some() }
    }

    pub async fn call(&self, owner: &LeaseOwner, operation: Operation) -> Result<Output, Failure> {
        let kinds =
            if let Operation::Page { step, .. } = &operation { step.kinds() } else { vec![operation.spec().kind] };
        kinds.into_iter().try_for_each(|kind| self.grants.check(kind))?;
        // Closing only ever lightens the load.
        if !matches!(operation, Operation::Lifecycle(Lifecycle::Close(_))) {
            self.pace(&owner.team_id)?;
        }
        let result = match &operation {
            Operation::Read(read) => self.quick_read(owner, read).await,
            Operation::Lifecycle(lifecycle) => self.lifecycle(owner, lifecycle).await,
            Operation::Page { lease_id, step } => self.step(owner, lease_id, step).await,
        };
        result.map_err(|failure| operation.fit(failure))
    }

    /// Answers once the lease is paused.
    pub async fn handoff(
        &self,
        owner: &LeaseOwner,
        Handoff { lease_id, reason }: Handoff,
    ) -> Result<HandedOff, Failure> {
        self.grants.check("handoff")?;
        self.pace(&owner.team_id)?;
        let request = AgentRequest::Handoff { reason: reason.map(|reason| reason.to_string()) };
        let status = self.as_agent(owner, &lease_id, "handoff", request, None).await?.read()?;
        Ok(HandedOff {
            status,
            link: self.context.host.console_link.as_ref().map(|link| link(&owner.team_id, &lease_id)),
        })
    }

    /// Whom a lease is lent to, after the change if there is one.
    pub async fn shares(
        &self,
        owner: &LeaseOwner,
        lease_id: &LeaseId,
        change: Option<ShareChange>,
    ) -> Result<Shares, Failure> {
        let kind = match change {
            Some(ShareChange::Lend(_)) => "share",
            Some(ShareChange::TakeBack { .. }) => "unshare",
            None => "status",
        };
        self.grants.check(kind)?;
        let request = AgentRequest::Shares { change, if_match: self.if_match.clone() };
        self.as_agent(owner, lease_id, kind, request, None).await?.read()
    }

    /// Keeps a file with the lease, so that `upload` can name it.
    pub async fn upload(&self, owner: &LeaseOwner, lease_id: &LeaseId, file: File) -> Result<Shelved, Failure> {
        self.grants.check("upload")?;
        self.pace(&owner.team_id)?;
        self.shelve(owner, lease_id, file).await
    }

    /// Keeps a file that an operation gave, so that [`Self::file`] can give it again.
    pub async fn shelve(&self, owner: &LeaseOwner, lease_id: &LeaseId, file: File) -> Result<Shelved, Failure> {
        self.as_agent(owner, lease_id, "upload", AgentRequest::Shelve, Some(file)).await?.read()
    }

    /// The caller must have checked that whoever asks may have it.
    pub async fn file(&self, team_id: &Name, lease_id: &LeaseId, file_id: String) -> Result<File, Failure> {
        self.pace(team_id)?;
        let parcel = self.ask("download", team_id, lease_id, Message::File { file_id }, None).await?;
        parcel.file.ok_or_else(|| Failure::lease_not_found(lease_id))
    }

    async fn step(&self, owner: &LeaseOwner, lease_id: &LeaseId, step: &Step) -> Result<Output, Failure> {
        let spec = step.action.spec();
        self.grants.check_secrets(step)?;
        let message = self.agent_message(owner, AgentRequest::Step(Box::new(step.clone())));
        let reply = self.context.ask_lease(&owner.team_id, lease_id, message, None).await;
        let recovery = if step.options.idempotency_key.is_some() { Recovery::Retry } else { spec.effect.recovery() };
        match reply.map_err(|unreached| unreached.failure(spec.kind, recovery))?? {
            Parcel { file: Some(file), .. } => Ok(Output::File { lease_id: lease_id.clone(), file }),
            parcel => parcel.read(),
        }
    }

    async fn lifecycle(&self, owner: &LeaseOwner, lifecycle: &Lifecycle) -> Result<Output, Failure> {
        let ask = |lease_id, request| self.as_agent(owner, lease_id, lifecycle.spec().kind, request, None);
        let status = |status| Output::Status(StatusResult::One(status));
        match lifecycle {
            Lifecycle::Open(open) => self.open(owner, open).await,
            Lifecycle::Close(close) => ask(&close.lease_id, AgentRequest::Close).await?.read().map(Output::Closed),
            Lifecycle::Status(Status { lease_id: Some(lease_id) }) => self.status(owner, lease_id).await.map(status),
            Lifecycle::Status(_) => Ok(Output::Status(StatusResult::All { leases: self.statuses(owner).await? })),
            Lifecycle::Prepare(prepare) => ask(&prepare.lease_id, AgentRequest::Prepare).await?.read().map(status),
            Lifecycle::Suspend(suspend) => ask(&suspend.lease_id, AgentRequest::Suspend).await?.read().map(status),
            Lifecycle::Resume(resume) => ask(&resume.lease_id, AgentRequest::Resume).await?.read().map(Output::Resumed),
            Lifecycle::Share(share) => {
                self.shares(owner, &share.lease_id, Some(share.clone().into())).await.map(Output::Shares)
            }
            Lifecycle::Unshare(Unshare { lease_id, agent_id, session_id }) => {
                let agent_id = agent_id.as_ref().unwrap_or(&owner.agent_id).clone();
                let session_id = session_id.as_ref().unwrap_or(&owner.session_id).clone();
                self.shares(owner, lease_id, Some(ShareChange::TakeBack { agent_id, session_id }))
                    .await
                    .map(Output::Shares)
            }
        }
    }

    async fn status(&self, owner: &LeaseOwner, lease_id: &LeaseId) -> Result<LeaseStatus, Failure> {
        self.as_agent(owner, lease_id, "status", AgentRequest::Status, None).await?.read()
    }

    async fn statuses(&self, owner: &LeaseOwner) -> Result<Vec<LeaseStatus>, Failure> {
        let mut running: Vec<LeaseSummary> =
            self.context.query_team("status", &owner.team_id, TeamMessage::Leases).await?;
        running.retain(|lease| lease.agent_id == owner.agent_id && lease.session_id == owner.session_id);
        let mut statuses = join_all(running.iter().map(|lease| self.status(owner, &lease.lease_id))).await;
        // One that is still opening is not yet its owner's.
        statuses.retain(|status| !status.as_ref().is_err_and(Failure::is_lease_not_found));

        // There may be thousands, so the team speaks for them.
        let message = TeamMessage::Resting { of: Some(owner.clone()) };
        let mut resting: Vec<RestingLease> = self.context.query_team("status", &owner.team_id, message).await?;
        resting.retain(|rest| running.iter().all(|lease| lease.lease_id != rest.lease_id));
        let resting = resting.into_iter().map(|RestingLease { lease_id, state, expires_at, .. }| {
            Ok(LeaseStatus { expires_at: Some(expires_at), ..LeaseStatus::new(lease_id, state) })
        });
        statuses.into_iter().chain(resting).collect()
    }

    async fn as_agent(
        &self,
        owner: &LeaseOwner,
        lease_id: &LeaseId,
        op: &str,
        request: AgentRequest,
        file: Option<File>,
    ) -> Reply {
        self.ask(op, &owner.team_id, lease_id, self.agent_message(owner, request), file).await
    }

    fn agent_message(&self, owner: &LeaseOwner, request: AgentRequest) -> Message {
        let (profiles, allow_hosts) =
            (self.grants.profiles.clone().unwrap_or_default(), self.grants.allow_hosts.clone());
        Message::Agent { agent: Agent { identity: owner.clone(), profiles, allow_hosts }, request }
    }

    /// For a message that is safe to repeat.
    pub(super) async fn ask(
        &self,
        op: &str,
        team_id: &Name,
        lease_id: &LeaseId,
        message: Message,
        file: Option<File>,
    ) -> Reply {
        let reply = self.context.ask_lease(team_id, lease_id, message, file).await;
        reply.map_err(|unreached| unreached.failure(op, Recovery::Retry))?
    }

    pub(super) fn pace(&self, team_id: &Name) -> Result<(), Failure> {
        self.context.host.pace.admit(team_id, self.context.limits.calls_per_second, self.context.now())
    }
}

#[async_trait(?Send)]
impl AgentBrowserDoor for Browser {
    async fn call(&self, owner: &LeaseOwner, operation: Operation) -> Result<Output, Failure> {
        Browser::call(self, owner, operation).await
    }

    async fn handoff(&self, owner: &LeaseOwner, handoff: Handoff) -> Result<Option<String>, Failure> {
        Browser::handoff(self, owner, handoff).await.map(|handed_off| handed_off.link)
    }

    async fn upload(&self, owner: &LeaseOwner, lease_id: &LeaseId, file: File) -> Result<String, Failure> {
        Browser::upload(self, owner, lease_id, file).await.map(|shelved| shelved.file_id)
    }
}
