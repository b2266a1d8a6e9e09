//! What the doors and the objects all work with.

use std::rc::Rc;

use serde::de::DeserializeOwned;
use serde_json::json;
use url::Url;

use super::lease::{Letter, Message as LeaseMessage};
use super::team::Message as TeamMessage;
use super::{Address, BrowserEvent, BrowserHost, BrowserLimits, Parcel, Registry, Reply, Unreached, id};
use crate::egress::{HostRules, Policy, Resolver};
use crate::operation::{Failure, File, LeaseId, Name, Recovery, UrlDenial};
use crate::port::{Millis, Runtime};

/// How long any one request to a provider, a meter, a resolver or another object is given.
pub const PATIENCE_MS: Millis = 10_000;

pub struct Context {
    pub host: BrowserHost,
    pub limits: BrowserLimits,
    pub registry: Rc<dyn Registry>,
}

pub fn address_lease(team_id: &Name, lease_id: &LeaseId, message: LeaseMessage) -> Result<(Address, Parcel), Failure> {
    let lease_id = &id::parse(lease_id).ok_or_else(|| Failure::lease_not_found(lease_id))?;
    let to = Address::Lease { team_id: team_id.clone(), lease_id: lease_id.clone() };
    Ok((to, Parcel::sparse(&Letter { lease_id: lease_id.clone(), message })))
}

impl Context {
    pub fn runtime(&self) -> &(dyn Runtime + 'static) {
        &*self.host.runtime
    }

    pub fn now(&self) -> Millis {
        self.host.runtime.now()
    }

    /// Gives `None` if `work` outlasts our patience.
    pub fn patiently<T>(&self, work: impl Future<Output = T>) -> impl Future<Output = Option<T>> {
        self.runtime().within(PATIENCE_MS, work)
    }

    /// Waits before an attempt: not at all before attempt 0, and ever longer after that.
    pub async fn back_off(&self, attempt: u32) {
        if attempt > 0 {
            self.runtime().sleep((100 << attempt.min(9)).min(30_000)).await;
        }
    }

    pub fn new_id(&self) -> Name {
        id::from_random(self.runtime().random())
    }

    pub async fn admit(&self, url: &str, rules: HostRules, resolver: &dyn Resolver) -> Result<Url, Failure> {
        let policy = Policy { exceptions: self.host.exceptions.clone(), rules };
        self.patiently(policy.admit(url, resolver)).await.unwrap_or_else(|| {
            Err(Failure::url_denied(UrlDenial::DnsUnavailable, "DNS did not answer in time. Try again."))
        })
    }

    pub async fn ask_lease(
        &self,
        team_id: &Name,
        lease_id: &LeaseId,
        message: LeaseMessage,
        file: Option<File>,
    ) -> Result<Reply, Unreached> {
        match address_lease(team_id, lease_id, message) {
            Ok((to, parcel)) => self.registry.send(&to, Parcel { file, ..parcel }).await,
            Err(failure) => Ok(Err(failure)),
        }
    }

    pub async fn ask_team(&self, team_id: &Name, message: &TeamMessage) -> Result<Reply, Unreached> {
        self.registry.send(&Address::Team(team_id.clone()), Parcel::of(message)).await
    }

    /// For a message that is safe to repeat, on behalf of a caller of `op`.
    pub async fn query_team<T: DeserializeOwned>(
        &self,
        op: &str,
        team_id: &Name,
        message: TeamMessage,
    ) -> Result<T, Failure> {
        let reply = self.runtime().within(2 * PATIENCE_MS, self.ask_team(team_id, &message)).await;
        reply.unwrap_or(Err(Unreached)).map_err(|unreached| unreached.failure(op, Recovery::Retry))??.read()
    }

    pub fn report(self: &Rc<Self>, event: BrowserEvent) {
        let BrowserEvent { kind, team_id, execution_id, cause } = &event;
        (self.host.log)(json!({ "event": kind, "teamId": team_id, "executionId": execution_id, "cause": cause }));
        if let Some(meter) = self.host.meter.clone() {
            let context = self.clone();
            self.runtime().spawn(Box::pin(async move { _ = context.patiently(meter.report(&event)).await }));
        }
    }
}
