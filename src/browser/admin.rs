//! The service as members and admins oversee it. The caller must have checked who is asking.

use super::lease::Message as LeaseMessage;
use super::team::Message;
use super::{
    Address, Browser, Counters, GateCounters, LeaseSummary, PageQuery, Parcel, TeamSettings, Trail, Usage, gate,
};
use crate::operation::{Closed, Failure, LeaseId, Name, Recovery};
use crate::team::SettingsChange;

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

    /// Ends a lease, whoever controls it.
    pub async fn end(&self, team_id: &Name, lease_id: &LeaseId) -> Result<Closed, Failure> {
        self.ask("close", team_id, lease_id, LeaseMessage::AdminEnd, None).await?.read()
    }
}
