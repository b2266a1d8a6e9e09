//! What a browser was taken for: a lease's first page, or a Quick Read.

use std::rc::Rc;

use serde::{Deserialize, Serialize};
use url::Url;

use super::runner::Runner;
use crate::browser::Parcel;
use crate::browser::records::put;
use crate::lease::{Event, Job};
use crate::operation::action::{Outcome, TabAction, Tabs};
use crate::operation::{Cause, Failure, OpenResult, Output, Read, Recovery, Report, Step};
use crate::page::{Caller, Driver, Turn, Yield};
use crate::port::{Millis, Write};
use crate::provider::{self, ProviderError, QuickRead};

const OPENED_KEY: &str = "opened";
const ORDER_KEY: &str = "order";
/// What a Quick Read keeps of its time for starting the meter.
const METER_SHARE: Millis = 20;

/// Its URLs have passed the policy.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Order {
    Open { url: Option<Url>, observe: Option<bool> },
    Read { read: Read, url: Url },
}

fn list_tabs() -> Step {
    Step { action: Tabs { action: TabAction::List, url: None }.into(), options: Default::default() }
}

/// From the answer to [`list_tabs`].
fn selected_url(answer: Result<Yield, Failure>) -> Option<String> {
    let Ok(Yield::Report(Report { outcome: Outcome::Tabs(result), .. })) = answer else { return None };
    result.tabs.into_iter().find(|tab| tab.selected).map(|tab| tab.url)
}

impl Runner {
    /// A reservation's order must last until it is first used.
    pub fn take_order(&self, order: Order) {
        if self.lease().is_reserved() {
            self.records.write(vec![put(ORDER_KEY, &order)]);
        } else if !self.lease().is_known {
            self.order.borrow_mut().get_or_insert(order);
            self.changed.notify();
        }
    }

    pub async fn visit(self: &Rc<Self>) -> Event {
        if self.lease().is_suspended() {
            return self.bring_back().await.map_or_else(Event::Failed, |()| Event::Visited);
        }
        let stored = self.lease().is_reserved().then(|| self.records.get(ORDER_KEY)).flatten();
        match self.changed.until(|| stored.clone().or_else(|| self.order.borrow().clone())).await {
            Order::Open { url, observe } => {
                self.first_page(url, observe).await.map_or_else(Event::Failed, |()| Event::Visited)
            }
            Order::Read { read, url } => self.quick_read(&read, &url).await,
        }
    }

    async fn first_page(self: &Rc<Self>, url: Option<Url>, observe: Option<bool>) -> Result<(), Failure> {
        self.restore_profile().await?;
        if self.lease().is_reserved() {
            // A page that fails must not keep the lease from ever starting.
            let failure = self.arrive(url, None).await.err().map(|failure| {
                let message =
                    format!("The lease has started, but its first page failed, and nothing more was done. {failure}");
                failure.with_message(message)
            });
            self.outcome.replace(failure.map(Err));
            return Ok(());
        }
        let json = Parcel::of(&Output::Opened(self.arrive(url, observe).await?)).json;
        if self.lease().outlives_its_caller() {
            self.step(Event::Stored);
            self.records.write(vec![put(OPENED_KEY, &json)]);
        } else {
            self.outcome.replace(Some(Ok(json)));
        }
        Ok(())
    }

    async fn arrive(&self, url: Option<Url>, observe: Option<bool>) -> Result<OpenResult, Failure> {
        let lease_id = self.lease().charter.id.clone();
        let Some(url) = url else { return Ok(OpenResult { lease_id, url: None, changes: None }) };
        let deadline = self.context.now() + self.lease().charter.terms.navigation_ms;
        let Report { outcome, changes, .. } =
            self.navigate(&*self.linked_driver().await, &url, observe, deadline).await?;
        let landed = if let Outcome::Navigated(navigated) = outcome { navigated.url } else { url.into() };
        Ok(OpenResult { lease_id, url: Some(landed), changes })
    }

    /// The answer to `open`, the first time or again.
    pub async fn opened(self: &Rc<Self>) -> Parcel {
        let charter = self.charter();
        let answer = |url| Parcel::of(&Output::Opened(OpenResult { lease_id: charter.id.clone(), url, changes: None }));
        if charter.job.reserved_until().is_some() {
            return answer(None);
        }
        self.order.take();
        if let Some(json) = self.outcome.take().and_then(Result::ok).or_else(|| self.records.get(OPENED_KEY)) {
            return Parcel::new(json);
        }
        // A restart took the first answer, so say where the page is now.
        answer(selected_url(
            self.drive_as_agent(&charter.owner, list_tabs(), self.deadline_of(&list_tabs()), &|| {}).await,
        ))
    }

    /// These tell of a page, so they go when the lease's files do.
    pub fn forget_first_page(&self) {
        self.records.write([OPENED_KEY, ORDER_KEY].map(|key| Write::Delete(key.into())).into());
    }

    pub async fn linked_driver(&self) -> Rc<dyn Driver> {
        self.changed.until(|| self.ready_driver()).await
    }

    async fn navigate(
        &self,
        driver: &dyn Driver,
        url: &Url,
        observe: Option<bool>,
        deadline: Millis,
    ) -> Result<Report, Failure> {
        let op = self.lease().charter.job.operation().to_owned();
        let step = Step::first(
            url.as_str().parse().map_err(|problem| Failure::invalid(format!("Invalid {op}: url: {problem}")))?,
            observe,
        );
        let timeout_ms = deadline.saturating_sub(self.context.now());
        match driver
            .run(step, Turn { caller: Caller::OWNER, deadline, timeout_ms, may_run: &|| Ok(()), by_member: false })
            .await
        {
            Ok(Yield::Report(report)) => Ok(report),
            Ok(Yield::File(_)) => Err(self.provider_failure(ProviderError::Malformed)),
            // There is no lease left to observe.
            Err(failure) => Err(match failure.cause {
                Cause::Timeout { timeout_ms, .. } => Failure::timeout(&op, timeout_ms, Recovery::Retry),
                _ if failure.recovery == Recovery::Observe => Failure { recovery: Recovery::Retry, ..failure },
                _ => failure,
            }),
        }
    }

    async fn quick_read(&self, read: &Read, url: &Url) -> Event {
        let (began, terms) = (self.context.now(), self.lease().charter.terms);
        let deadline = terms.start_by - terms.max_ms / METER_SHARE;
        let in_session = matches!(self.lease().charter.job, Job::Read { in_session: true, .. });
        let reading = async {
            if in_session {
                self.read_in_session(read, url, deadline).await
            } else {
                self.read_by_provider(read, url, deadline).await
            }
        };
        let timeout = || Failure::timeout(read.spec().kind, terms.max_ms, Recovery::Retry);
        let (result, reported_ms) =
            self.context.runtime().before(deadline, reading).await.unwrap_or_else(|| (Err(timeout()), None));
        let used_ms = match (&result, reported_ms) {
            (Err(failure), None | Some(0)) if matches!(failure.cause, Cause::Timeout { .. }) => {
                return Event::Failed(timeout());
            }
            (Err(failure), None | Some(0)) => return Event::Failed(failure.clone()),
            (_, reported_ms) => reported_ms.unwrap_or(self.context.now().saturating_sub(began)),
        };
        self.outcome.replace(Some(result.map(|output| Parcel::of(&output).json)));
        Event::Read { used_ms }
    }

    async fn read_in_session(
        &self,
        read: &Read,
        url: &Url,
        deadline: Millis,
    ) -> (Result<Output, Failure>, Option<Millis>) {
        let reading = async {
            let driver = self.linked_driver().await;
            self.navigate(&*driver, url, None, deadline).await?;
            match (driver.read(read, url).await?, read, &self.context.host.model) {
                (Output::Markdown(page), Read::Extract(extract), Some(model)) => {
                    provider::extract(&**model, &extract.prompt, page).await.map(Output::Extract)
                }
                (_, Read::Extract(_), None) => Err(provider::no_model()),
                (output, ..) => Ok(output),
            }
        };
        (reading.await, None)
    }

    async fn read_by_provider(
        &self,
        read: &Read,
        url: &Url,
        deadline: Millis,
    ) -> (Result<Output, Failure>, Option<Millis>) {
        let Some(quick_reads) = &self.context.host.quick_reads else {
            return (Err(self.provider_failure(ProviderError::Unreachable)), None);
        };
        let QuickRead { result, browser_ms, visited } = loop {
            let answer = quick_reads.read(read, url, deadline.saturating_sub(self.context.now())).await;
            match answer.result {
                Err(ProviderError::Throttled { retry_after: Some(wait) }) if self.context.now() + wait < deadline => {
                    self.context.runtime().sleep(wait.max(100)).await;
                }
                _ => break answer,
            }
        };
        let checked = async {
            let output = result.map_err(|error| self.provider_failure(error))?;
            // Redirects are known only now, and the host lists may have been tightened meanwhile.
            let has_lists = !self.lease().charter.rules.combined().is_empty();
            for place in visited
                .iter()
                .map(String::as_str)
                .chain([url.as_str()])
                .filter(|&place| has_lists || place != url.as_str())
            {
                let rules = self.lease().charter.rules.combined();
                self.context.admit(place, rules, &*self.context.host.resolver).await?;
            }
            Ok(output)
        };
        (checked.await, browser_ms)
    }
}
