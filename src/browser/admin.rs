//! The service as members and admins oversee it. The caller must have checked who is asking.

use serde::de::DeserializeOwned;

use super::lease::Message as LeaseMessage;
use super::team::{Message, VaultRequest};
use super::{
    Address, Browser, Counters, GateCounters, LeaseDetail, LeaseSummary, PageQuery, Parcel, ProfileSummary,
    SecretSummary, TeamSettings, Trail, Usage, gate,
};
use crate::operation::{Closed, Failure, LeaseId, Name, Recovery, Slug};
use crate::team::SettingsChange;
use crate::vault::{Logins, NewSecret};

impl Browser {
    pub async fn settings(&self, team_id: &Name) -> Result<TeamSettings, Failure> {
        self.context.query_team("settings", team_id, Message::Settings).await
    }

    /// Answers once the team's open leases are bound by the change.
    pub async fn configure(&self, team_id: &Name, change: SettingsChange) -> Result<TeamSettings, Failure> {
        self.context.query_team("settings", team_id, Message::Configure { change }).await
    }

    /// Those that hold a slot.
    pub async fn leases(&self, team_id: &Name) -> Result<Vec<LeaseSummary>, Failure> {
        self.context.query_team("leases", team_id, Message::Leases).await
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
