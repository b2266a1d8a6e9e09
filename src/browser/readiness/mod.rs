//! Whether each part of the service works: as last known, or by a probe.

mod board;
mod trial;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use futures::FutureExt;
use futures::future::join3;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::board::Finding;
pub(super) use self::board::{Board, Posting};
use super::context::Context;
use super::{Address, Browser, Charge, MeterError, Parcel, Unreached, gate};
use crate::operation::{Failure, LeaseOwner, List, Name, Recovery, Whole};
use crate::port::{Millis, Signal};
use crate::team::{MeterCall, Pool};

const DEFAULT_PROBE_MS: Millis = 10_000;
/// Lets the findings be kept without much outlasting the probe's deadline.
const POSTING_MS: Millis = 2_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Part {
    Storage,
    Provider,
    Automation,
    Meter,
    LiveView,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Health {
    Unknown,
    Checking,
    Ready,
    Failed,
    /// Of the whole: some parts are ready, and the rest unknown.
    Partial,
    /// Of the whole: some parts are ready, and some have failed.
    Degraded,
}

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Probe {
    /// By default, all.
    pub parts: Option<List<Part, 1, 5>>,
    pub timeout_ms: Option<Whole<1, 60_000>>,
}

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct ServiceReadiness {
    pub state: Health,
    pub parts: BTreeMap<Part, PartReadiness>,
}

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PartReadiness {
    pub state: Health,
    pub checked_at: Option<Millis>,
    /// Why it failed, and what to do.
    pub problem: Option<String>,
    pub advice: Option<&'static str>,
}

impl Part {
    const ALL: [Self; 5] = [Self::Storage, Self::Provider, Self::Automation, Self::Meter, Self::LiveView];

    fn advice(self) -> &'static str {
        match self {
            Self::Storage => "Check the LEASES, TEAMS and GATE bindings, and that no older release has been deployed.",
            Self::Provider => "Check OYSTER_PROVIDER, its address and key, and the account's limits.",
            Self::Automation => "Check that the provider works, and runs a current Chromium.",
            Self::Meter => "Check the HUB binding, or OYSTER_HUB_URL and OYSTER_HUB_TOKEN.",
            Self::LiveView => "Check that automation works, and that the provider permits screencasts.",
        }
    }
}

/// What a probe has found so far.
#[derive(Default)]
struct Findings {
    found: RefCell<BTreeMap<Part, Finding>>,
    changed: Signal,
}

impl Findings {
    /// The first word on a part stands.
    fn note(&self, part: Part, verdict: Result<(), Failure>, now: Millis) {
        self.found
            .borrow_mut()
            .entry(part)
            .or_insert(Finding { at: now, problem: verdict.err().map(|why| why.message) });
        self.changed.notify();
    }
}

impl Browser {
    /// Probes nothing.
    pub async fn readiness(&self) -> ServiceReadiness {
        self.context.publish(BTreeMap::new()).await
    }

    /// A part that has not answered by the deadline has failed.
    pub async fn probe(&self, Probe { parts, timeout_ms }: Probe) -> ServiceReadiness {
        let (context, findings) = (self.context.clone(), Rc::new(Findings::default()));
        let parts = parts.map_or(Part::ALL.into(), |parts| parts.to_vec());
        let timeout_ms = timeout_ms.map_or(DEFAULT_PROBE_MS, |timeout| timeout.get().into());
        let deadline = context.now() + timeout_ms;
        // It runs on by itself, so that neither the deadline nor an abort can strand a browser.
        context.runtime().spawn(context.clone().examine(parts.clone(), findings.clone(), deadline).boxed_local());
        let is_complete = || parts.iter().all(|part| findings.found.borrow().contains_key(part)).then_some(());
        context.runtime().before(deadline, findings.changed.until(is_complete)).await;
        for &part in &parts {
            findings.note(part, Err(Failure::timeout("The probe", timeout_ms, Recovery::Retry)), context.now());
        }
        let mut found = findings.found.take();
        found.retain(|part, _| parts.contains(part));
        context.publish(found).await
    }
}

impl Context {
    async fn examine(self: Rc<Self>, parts: Vec<Part>, findings: Rc<Findings>, deadline: Millis) {
        let storage = async {
            let written =
                self.post(Posting::Checking { parts: parts.clone(), since: self.now(), until: deadline }).await;
            findings.note(Part::Storage, written.map(drop), self.now());
        };
        let meter = async {
            if parts.contains(&Part::Meter) {
                findings.note(Part::Meter, self.try_meter().await, self.now());
            }
        };
        join3(storage, meter, trial::run(&self, &parts, &findings, deadline)).await;
    }

    /// A meter must accept the release of a hold that it never had, which changes nobody's books.
    async fn try_meter(&self) -> Result<(), Failure> {
        let name = prober()?;
        let Some(meter) = &self.host.meter else {
            return self
                .query_team("The ledger's probe", &name, super::team::Message::Counters)
                .await
                .map(|_: super::Counters| ());
        };
        let owner = LeaseOwner { team_id: name.clone(), agent_id: name.clone(), session_id: name };
        let charge =
            Charge { execution_id: self.new_id(), owner, kind: Pool::LEASE_KIND.into(), max_ms: 0, used_ms: None };
        let code = match self.patiently(meter.charge(MeterCall::Release, &charge)).await {
            Some(Ok(())) => return Ok(()),
            Some(Err(MeterError::Failed(code))) => code,
            Some(Err(MeterError::Denied)) => "denied".into(),
            None => "timeout".into(),
        };
        Err(Failure::upstream("probe", None, Recovery::Retry, format!("The meter did not accept a release ({code}).")))
    }

    async fn post(&self, posting: Posting) -> Result<Board, Failure> {
        let sending = self.registry.send(&Address::Gate, Parcel::of(&gate::Message::Readiness(posting)));
        let reply = self.patiently(sending).await.unwrap_or(Err(Unreached));
        reply.map_err(|unreached| unreached.failure("a call to storage", Recovery::Retry))??.read()
    }

    /// Adds findings to what is known, and gives the whole.
    async fn publish(&self, found: BTreeMap<Part, Finding>) -> ServiceReadiness {
        let now = self.now();
        let kept = self.runtime().within(POSTING_MS, self.post(Posting::Found(found.clone()))).await;
        let failed = |failure: Failure| Finding { at: now, problem: Some(failure.message) };
        let late = || Err(Failure::timeout("A call to storage", POSTING_MS, Recovery::Retry));
        let mut board = kept
            .unwrap_or_else(late)
            .unwrap_or_else(|failure| Board::of(found.into_iter().chain([(Part::Storage, failed(failure))]).collect()));
        // A pause, or a fault in the settings, is known without a probe.
        board.take(Posting::Found(
            self.host.refusal.clone().map(|why| (Part::Provider, failed(why))).into_iter().collect(),
        ));
        board.view(now)
    }
}

/// Stands for the team, the agent and the session of a probe.
fn prober() -> Result<Name, Failure> {
    "oyster:readiness".parse().map_err(Failure::invalid)
}
