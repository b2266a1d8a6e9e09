//! Takes a browser for a moment, to see that one can be had, driven and watched. It visits no site.

use std::cell::Cell;
use std::rc::Rc;

use async_trait::async_trait;
use futures::{StreamExt, stream};
use url::Url;

use super::{Findings, Part, prober};
use crate::browser::context::Context;
use crate::browser::gate::{self, throttled};
use crate::browser::{Address, Parcel};
use crate::egress::HostRules;
use crate::lease::{CREATE_MS, KEEP_ALIVE_MS};
use crate::operation::action::Snapshot;
use crate::operation::{Body, Failure, File, ProviderState, Recovery, Shelved, Slug, Step};
use crate::page::{Caller, Driver, Keeper, Link, Memory, Seat, Setup, Turn, Viewer};
use crate::port::{Millis, Signal, unless};
use crate::provider::ProviderError;
use crate::vault::Mask;

/// Each needs those before it.
const STAGES: [Part; 3] = [Part::Provider, Part::Automation, Part::LiveView];
const CLOSE_ATTEMPTS: u32 = 5;

/// The lease of a page that may do nothing, and the seat of a viewer who may only watch.
#[derive(Default)]
struct Nobody {
    mask: Rc<Mask>,
    changed: Signal,
}

struct Trial<'a> {
    context: &'a Rc<Context>,
    parts: &'a [Part],
    findings: &'a Findings,
    deadline: Millis,
}

pub async fn run(context: &Rc<Context>, parts: &[Part], findings: &Findings, deadline: Millis) {
    if STAGES.iter().any(|stage| parts.contains(stage))
        && let Err(failure) = (Trial { context, parts, findings, deadline }).within_the_account().await
    {
        STAGES.iter().for_each(|&stage| findings.note(stage, Err(failure.clone()), context.now()));
    }
}

fn provider_failure(error: ProviderError) -> Failure {
    error.failure("The browser provider", "probe")
}

impl Trial<'_> {
    /// The browser passes the launch gate, like any other.
    async fn within_the_account(&self) -> Result<(), Failure> {
        let Self { context, deadline, .. } = *self;
        context.check_serving()?;
        if context.limits.account.is_none() {
            return self.with_a_browser().await;
        }
        let tell = async |message| context.registry.send(&Address::Gate, Parcel::of(&message)).await;
        let (execution_id, over_by) = (context.new_id(), deadline + CREATE_MS + KEEP_ALIVE_MS);
        let enter = gate::Message::Enter {
            team_id: prober()?,
            execution_id: execution_id.clone(),
            pause_until: 0,
            start_by: deadline,
            over_by,
        };
        let verdict = match tell(enter).await {
            Ok(Ok(_)) => self.with_a_browser().await,
            _ => Err(throttled("probe")),
        };
        // If this is lost, the place lapses at `over_by`.
        context.patiently(tell(gate::Message::Leave { execution_id, at: 0, void_until: deadline })).await;
        verdict
    }

    async fn with_a_browser(&self) -> Result<(), Failure> {
        let (context, sessions, rules) = (self.context, &self.context.host.sessions, HostRules::default());
        let created = context.runtime().within(CREATE_MS, sessions.create(&rules, KEEP_ALIVE_MS)).await;
        let session_id = created.unwrap_or(Err(ProviderError::Unreachable)).map_err(provider_failure)?;
        let trying = async { self.try_out(sessions.connect(&session_id).await.map_err(provider_failure)?).await };
        let verdict = context.runtime().before(self.deadline, trying).await;
        for attempt in 0..CLOSE_ATTEMPTS {
            context.back_off(attempt).await;
            if context.patiently(sessions.close(&session_id)).await == Some(Ok(ProviderState::Closed)) {
                break;
            }
        }
        verdict.unwrap_or(Ok(()))
    }

    async fn try_out(&self, link: Link) -> Result<(), Failure> {
        let Self { context, parts, findings, deadline } = *self;
        findings.note(Part::Provider, Ok(()), context.now());
        if !STAGES[1..].iter().any(|stage| parts.contains(stage)) {
            return Ok(());
        }
        let (runtime, keeper) = (context.host.runtime.clone(), Rc::new(Nobody::default()));
        let (options, generation, memory, asker) = Default::default();
        let driver = (context.host.attach)(Setup { runtime, link, options, generation, memory, keeper, asker }).await?;
        let step = Step { action: Snapshot::default().into(), options: Default::default() };
        let timeout_ms = deadline.saturating_sub(context.now());
        driver
            .run(step, Turn { caller: Caller::OWNER, deadline, timeout_ms, may_run: &|| Ok(()), by_member: false })
            .await?;
        findings.note(Part::Automation, Ok(()), context.now());
        if parts.contains(&Part::LiveView) {
            findings.note(Part::LiveView, first_picture(&*driver).await, context.now());
        }
        Ok(())
    }
}

async fn first_picture(driver: &dyn Driver) -> Result<(), Failure> {
    let (seat, has_come) = (Nobody::default(), Cell::new(false));
    let send = |message: &str| {
        let fields = serde_json::from_str::<serde_json::Value>(message).unwrap_or_default();
        has_come.update(|has_come| has_come || fields.get("picture").is_some());
        seat.changed.notify();
    };
    let viewing = driver.view(Viewer { send: &send, messages: stream::pending().boxed_local(), seat: &seat });
    let watching = unless(viewing, seat.changed.until(|| has_come.get().then_some(())));
    unless(driver.lost(), watching).await.flatten().map_err(|()| provider_failure(ProviderError::Gone))
}

fn refusal<T>() -> Result<T, Failure> {
    Err(Failure::upstream("probe", None, Recovery::None, "A probe's page may do nothing."))
}

#[async_trait(?Send)]
impl Keeper for Nobody {
    async fn admit(&self, _: &str) -> Result<Url, Failure> {
        refusal()
    }

    fn remember(&self, _: Memory) {}

    async fn shelve(&self, _: File) -> Result<Shelved, Failure> {
        refusal()
    }

    fn unshelve(&self, _: &str) -> Result<File, Failure> {
        refusal()
    }

    async fn gather(&self, _: Body, _: usize) -> Result<Vec<u8>, Failure> {
        refusal()
    }

    async fn secret(&self, _: &Slug, _: &str) -> Result<String, Failure> {
        refusal()
    }

    fn conceal(&self, _: &str) {}

    fn mask(&self) -> Rc<Mask> {
        self.mask.clone()
    }
}

impl Seat for Nobody {
    fn has_turn(&self, _: u32) -> bool {
        false
    }

    fn changed(&self) -> &Signal {
        &self.changed
    }

    fn renew(&self, _: u32) {}

    fn grip(&self) {}

    fn release(&self) {}
}
