//! The service as agents and members call it. Dropping a future aborts its call.

use std::rc::Rc;

use async_trait::async_trait;
use futures::future::join_all;
use serde::{Deserialize, Serialize};

use super::context::Context;
use super::lease::{AgentRequest, Message};
use super::team::Message as TeamMessage;
use super::{BrowserHost, BrowserLimits, LeaseSummary, Parcel, Registry, Reply};
use crate::egress::HostList;
use crate::operation::{
    Action, AgentBrowserDoor, Close, Failure, File, HandedOff, Handoff, LeaseId, LeaseOwner, LeaseStatus, Lifecycle,
    Name, Operation, Output, Recovery, Slug, Status, StatusResult, Step,
};
use crate::page::Shelved;

#[derive(Clone)]
pub struct Browser {
    pub(super) context: Rc<Context>,
    pub(super) grants: Rc<Grants>,
}

/// What an agent's token allows.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Grants {
    /// The kinds of operation that it may call. `None` is all of them.
    pub tools: Option<Vec<String>>,
    /// Narrows the team's host lists.
    pub allow_hosts: Option<HostList>,
    /// The names that it may use. `None` is none.
    pub secrets: Option<Vec<Slug>>,
    pub profiles: Option<Vec<Slug>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Features {
    pub quick_reads: bool,
    pub extract: bool,
}

impl Grants {
    fn check(&self, kind: &str) -> Result<(), Failure> {
        match &self.tools {
            Some(tools) if !tools.iter().any(|tool| tool.trim().eq_ignore_ascii_case(kind)) => {
                Err(Failure::forbidden(format!("Your token does not list `{kind}` among its tools.")))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn check_profile(&self, name: &Slug) -> Result<(), Failure> {
        check_listed("profiles", self.profiles.as_deref(), name)
    }
}

fn check_listed(what: &str, listed: Option<&[Slug]>, name: &Slug) -> Result<(), Failure> {
    let names: Vec<&str> = listed.unwrap_or_default().iter().map(|name| &**name).collect();
    if names.contains(&&**name) {
        return Ok(());
    }
    let names = if names.is_empty() { "none".into() } else { names.join(", ") };
    Err(Failure::forbidden(format!("Your token does not list that name. Its {what} are: {names}.")))
}

/// The secrets that a step names, in a batch too.
fn secrets_of(step: &Step) -> Vec<Slug> {
    let inner = if let Action::Batch(batch) = &step.action { &batch.steps[..] } else { &[] };
    let steps = [step].into_iter().chain(inner.iter().map(|inner| &inner.0));
    steps.filter_map(|step| step.action.fields().get("secret")?.as_str()?.parse().ok()).collect()
}

impl Browser {
    /// A door to objects that live wherever `registry` finds them. They must have been given the same host and limits.
    pub fn new(host: BrowserHost, limits: BrowserLimits, registry: Rc<dyn Registry>) -> Self {
        Self { context: Rc::new(Context { host, limits, registry }), grants: Rc::default() }
    }

    /// The same service, for an agent that may do only this much.
    pub fn granting(&self, grants: Grants) -> Self {
        Self { context: self.context.clone(), grants: Rc::new(grants) }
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
            Operation::Lifecycle(Lifecycle::Open(open)) => self.open(owner, open).await,
            Operation::Lifecycle(Lifecycle::Close(Close { lease_id })) => {
                self.as_agent(owner, lease_id, "close", AgentRequest::Close, None).await?.read().map(Output::Closed)
            }
            Operation::Lifecycle(Lifecycle::Status(Status { lease_id })) => match lease_id {
                Some(lease_id) => self.status(owner, lease_id).await.map(StatusResult::One),
                None => self.statuses(owner).await.map(|leases| StatusResult::All { leases }),
            }
            .map(Output::Status),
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
        secrets_of(step).iter().try_for_each(|name| check_listed("secrets", self.grants.secrets.as_deref(), name))?;
        let request = AgentRequest::Step { step: Box::new(step.clone()), allow_hosts: self.grants.allow_hosts.clone() };
        let message = Message::Agent { owner: owner.clone(), request };
        let reply = self.context.ask_lease(&owner.team_id, lease_id, message, None).await;
        let recovery = if step.options.idempotency_key.is_some() { Recovery::Retry } else { spec.effect.recovery() };
        match reply.map_err(|unreached| unreached.failure(spec.kind, recovery))?? {
            Parcel { file: Some(file), .. } => Ok(Output::File { lease_id: lease_id.clone(), file }),
            parcel => parcel.read(),
        }
    }

    async fn status(&self, owner: &LeaseOwner, lease_id: &LeaseId) -> Result<LeaseStatus, Failure> {
        self.as_agent(owner, lease_id, "status", AgentRequest::Status, None).await?.read()
    }

    async fn statuses(&self, owner: &LeaseOwner) -> Result<Vec<LeaseStatus>, Failure> {
        let leases: Vec<LeaseSummary> = self.context.query_team("status", &owner.team_id, TeamMessage::Leases).await?;
        let own =
            leases.iter().filter(|lease| lease.agent_id == owner.agent_id && lease.session_id == owner.session_id);
        let statuses = join_all(own.map(|lease| self.status(owner, &lease.lease_id))).await;
        // One that is still opening is not yet its owner's.
        statuses.into_iter().filter(|status| !status.as_ref().is_err_and(Failure::is_lease_not_found)).collect()
    }

    async fn as_agent(
        &self,
        owner: &LeaseOwner,
        lease_id: &LeaseId,
        op: &str,
        request: AgentRequest,
        file: Option<File>,
    ) -> Reply {
        self.ask(op, &owner.team_id, lease_id, Message::Agent { owner: owner.clone(), request }, file).await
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
