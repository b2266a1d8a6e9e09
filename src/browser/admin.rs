//! The service as members and admins oversee it. The caller must have checked who is asking.

use serde::de::DeserializeOwned;

use super::attached::{self, Attached};
use super::lease::Message as LeaseMessage;
use super::team::{AttachmentRequest, Message, VaultRequest};
use super::{
    Address, Browser, Counters, GateCounters, LeaseDetail, LeaseSummary, NewAttachment, PageQuery, Parcel,
    ProfileSummary, RestingLease, SecretSummary, TeamSettings, Trail, Usage, gate,
};
use crate::operation::{Attachment, Closed, Failure, LeaseId, Name, Recovery, ShareChange, Shares, Slug};
use crate::page::Guest;
use crate::provider::{BrowserSessions, Debugger, ProviderError};
use crate::team::SettingsChange;
use crate::vault::{Logins, NewSecret};

impl Browser {
    pub async fn settings(&self, team_id: &Name) -> Result<TeamSettings, Failure> {
        self.context.query_team("settings", team_id, Message::Settings).await
    }

    /// Answers once the team's open leases are bound by the change.
    pub async fn configure(&self, team_id: &Name, change: SettingsChange) -> Result<TeamSettings, Failure> {
        self.context
            .query_team("settings", team_id, Message::Configure { change, if_match: self.if_match.clone() })
            .await
    }

    /// Those that hold a slot.
    pub async fn leases(&self, team_id: &Name) -> Result<Vec<LeaseSummary>, Failure> {
        self.context.query_team("leases", team_id, Message::Leases).await
    }

    /// Those that are reserved or suspended.
    pub async fn resting(&self, team_id: &Name) -> Result<Vec<RestingLease>, Failure> {
        self.context.query_team("leases", team_id, Message::Resting { of: None }).await
    }

    pub async fn usage(&self, team_id: &Name, query: PageQuery) -> Result<Usage, Failure> {
        self.context.query_team("usage", team_id, Message::Usage { query }).await
    }

    pub async fn trail(&self, team_id: &Name, query: PageQuery) -> Result<Trail, Failure> {
        self.context.query_team("trail", team_id, Message::Trail { query }).await
    }

    pub async fn counters(&self, team_id: &Name) -> Result<Counters, Failure> {
        self.context.query_team("counters", team_id, Message::Counters).await
    }

    pub async fn gate_counters(&self) -> Result<GateCounters, Failure> {
        let reply = self.context.registry.send(&Address::Gate, Parcel::of(&gate::Message::Counters)).await;
        reply.map_err(|unreached| unreached.failure("counters", Recovery::Retry))??.read()
    }

    pub async fn lease(&self, team_id: &Name, lease_id: &LeaseId) -> Result<LeaseDetail, Failure> {
        self.ask("status", team_id, lease_id, LeaseMessage::Detail, None).await?.read()
    }

    /// [`Self::shares`], for any of the team's leases.
    pub async fn shares_of(
        &self,
        team_id: &Name,
        lease_id: &LeaseId,
        change: Option<ShareChange>,
    ) -> Result<Shares, Failure> {
        let message = LeaseMessage::Shares { change, if_match: self.if_match.clone() };
        self.ask("share", team_id, lease_id, message, None).await?.read()
    }

    pub async fn attachments(&self, team_id: &Name) -> Result<Vec<Attachment>, Failure> {
        self.about_attachments(team_id, AttachmentRequest::List).await
    }

    /// Does not connect. A lease on an earlier registration of the name ends.
    pub async fn attach(&self, team_id: &Name, name: Slug, new: NewAttachment) -> Result<Attachment, Failure> {
        let (debugger, (_, policy)) = (Debugger::new(&new.url, new.headers)?, self.context.debuggers()?);
        let admitted = self.context.patiently(policy.admit(&debugger.url, &*self.context.host.resolver)).await;
        admitted.unwrap_or_else(|| Err(ProviderError::Unreachable.failure("DNS", "attach")))?;
        let request = AttachmentRequest::Put { name, debugger, agents: new.agents, if_match: self.if_match.clone() };
        self.about_attachments(team_id, request).await
    }

    /// Connects once, with no lease, to see that the browser answers and is the one that it was.
    pub async fn prepare_attachment(&self, team_id: &Name, attachment: Attachment) -> Result<(), Failure> {
        let (context, guest) = (self.context.clone(), Guest { sees_existing: false });
        let attached = Attached { context, team_id: team_id.clone(), attachment, guest };
        let link = self.context.patiently(attached.connect("")).await.unwrap_or(Err(ProviderError::Unreachable));
        link.map(drop).map_err(|error| error.failure(attached::WHO, "prepare"))
    }

    pub async fn release(&self, team_id: &Name, name: Slug) -> Result<(), Failure> {
        self.about_attachments(team_id, AttachmentRequest::Delete { name, if_match: self.if_match.clone() }).await
    }

    async fn about_attachments<T: DeserializeOwned>(
        &self,
        team_id: &Name,
        request: AttachmentRequest,
    ) -> Result<T, Failure> {
        self.context.query_team("attach", team_id, Message::Attachments { team_id: team_id.clone(), request }).await
    }

    pub async fn secrets(&self, team_id: &Name) -> Result<Vec<SecretSummary>, Failure> {
        self.vault(team_id, VaultRequest::Secrets).await
    }

    pub async fn put_secret(&self, team_id: &Name, name: Slug, secret: NewSecret) -> Result<SecretSummary, Failure> {
        self.vault(team_id, VaultRequest::PutSecret { name, secret: secret.try_into()? }).await
    }

    pub async fn delete_secret(&self, team_id: &Name, name: Slug) -> Result<(), Failure> {
        self.vault(team_id, VaultRequest::DeleteSecret { name }).await
    }

    pub async fn profiles(&self, team_id: &Name) -> Result<Vec<ProfileSummary>, Failure> {
        self.vault(team_id, VaultRequest::Profiles).await
    }

    /// Adds to the profile, and makes it if need be.
    pub async fn import_profile(&self, team_id: &Name, name: Slug, logins: Logins) -> Result<ProfileSummary, Failure> {
        self.vault(team_id, VaultRequest::ImportProfile { name, logins: logins.checked()? }).await
    }

    pub async fn delete_profile(&self, team_id: &Name, name: Slug) -> Result<(), Failure> {
        self.vault(team_id, VaultRequest::DeleteProfile { name }).await
    }

    async fn vault<T: DeserializeOwned>(&self, team_id: &Name, request: VaultRequest) -> Result<T, Failure> {
        self.context.query_team("vault", team_id, Message::Vault { team_id: team_id.clone(), request }).await
    }

    /// Ends a lease, whoever controls it.
    pub async fn end(&self, team_id: &Name, lease_id: &LeaseId) -> Result<Closed, Failure> {
        self.ask("close", team_id, lease_id, LeaseMessage::AdminEnd, None).await?.read()
    }
}
