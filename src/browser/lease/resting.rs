//! Starting a lease that is reserved or suspended.

use std::rc::Rc;

use super::keeper::{self, MEMORY_KEY};
use super::runner::Runner;
use crate::browser::records::put;
use crate::browser::team::{Brief, Message as TeamMessage, RestNews};
use crate::lease::{Event, Lease, Phase, Rest, Standing};
use crate::operation::action::{DownloadsResult, LogsResult, Navigate, Outcome, Tabs, TabsResult};
use crate::operation::{Action, Failure, LeaseOwner, Recovery, Report, Step, TabAccess};
use crate::port::Millis;

impl Runner {
    /// Starts a reserved lease, and leaves an open one as it is.
    pub async fn prepare(self: &Rc<Self>, agent: &LeaseOwner) -> Result<(), Failure> {
        let may_start = |lease: &Lease| {
            let standing = lease.standing_of(agent)?;
            if lease.is_reserved() { Ok(standing) } else { lease.check_open().and(Ok(standing)) }
        };
        self.start_execution(&may_start).await
    }

    /// Joins the execution that is opening, or begins one.
    pub async fn start_execution(
        self: &Rc<Self>,
        may_start: &dyn Fn(&Lease) -> Result<Standing, Failure>,
    ) -> Result<(), Failure> {
        may_start(&self.lease())?;
        if self.lease().phase == Phase::Open {
            return Ok(());
        }
        let _call = self.begin_call(false)?;
        self.context
            .patiently(self.until(|lease| lease.is_running() || lease.is_wound_down() || lease.end.is_some()))
            .await;
        self.catch_up();
        let standing = may_start(&self.lease())?;
        if !self.lease().is_running() {
            self.begin_execution()?;
        }
        self.attend(|lease| lease.phase == Phase::Open || !lease.is_running()).await;
        self.lease().check_not_ended()?;
        if let Some(ending) = self.lease().ending() {
            return Err(self.why_not(ending.reason));
        }
        // The first page is the owner's, and so is the news that it failed.
        let first_page = self.outcome.borrow().clone().filter(|_| standing.tabs == TabAccess::All);
        first_page.transpose().map(drop)
    }

    fn begin_execution(self: &Rc<Self>) -> Result<(), Failure> {
        self.context.check_serving()?;
        if !self.lease().may_begin() {
            let message = "The lease's last browser is still closing. Try again.";
            return Err(Failure::upstream("open", None, Recovery::Retry, message));
        }
        let charter = self.charter();
        let terms = self.context.lease_terms(&charter.job, charter.terms.queue_until - charter.terms.asked_at);
        self.records.write(vec![put(MEMORY_KEY, &keeper::memory(&self.records).for_new_browser())]);
        self.outcome.take();
        self.step(Event::Begin { execution_id: self.context.new_id(), terms });
        Ok(())
    }

    /// Starts a reserved lease for a step that needs a page, and answers any other as a browser with no tabs would.
    pub async fn meet_unstarted(
        self: &Rc<Self>,
        agent: &LeaseOwner,
        step: &Step,
        deadline: Millis,
    ) -> Result<Option<Report>, Failure> {
        let Some(rest) = self.lease().rest.filter(|rest| !rest.is_suspension) else { return Ok(None) };
        let waits = step.parts().any(|part| matches!(&part.action, Action::Wait(wait) if wait.is_about_the_page()));
        if !(step.needs_page() || waits && self.lease().is_running()) {
            return Ok(Some(Report { outcome: with_no_tabs(step, rest)?, events: Vec::new(), changes: None }));
        }
        let timeout = || Failure::timeout(step.action.spec().kind, self.timeout_of(step), Recovery::Retry);
        let starting = async {
            self.check_first_url(step).await?;
            self.prepare(agent).await
        };
        self.context.runtime().before(deadline, starting).await.ok_or_else(timeout)?.and(Ok(None))
    }

    /// A URL that will be refused must not cost a browser.
    async fn check_first_url(self: &Rc<Self>, step: &Step) -> Result<(), Failure> {
        let first = step.parts().find(|part| part.needs_page() && !matches!(part.action, Action::Batch(_)));
        let Some(Action::Navigate(Navigate { url: Some(url), .. }) | Action::Tabs(Tabs { url: Some(url), .. })) =
            first.map(|part| &part.action)
        else {
            return Ok(());
        };
        // Nobody tells a resting lease of new host lists.
        let (team_id, brief) = (self.charter().owner.team_id, TeamMessage::Brief { claim: None, attachment: None });
        let Brief { rules, .. } = self.context.query_team("open", &team_id, brief).await?;
        self.step(Event::TeamRules(rules));
        self.context.admit(url, self.charter().rules.combined(), &*self.context.host.resolver).await.map(drop)
    }

    pub async fn list(&self) -> Event {
        let lease = self.lease().clone();
        let (change, may_refuse) = (lease.listing.changes, !lease.is_known && lease.rest.is_some());
        let news = RestNews { lease_id: lease.charter.id, owner: lease.charter.owner, change, rest: lease.rest };
        let message = || TeamMessage::Rest { news: news.clone(), may_refuse };
        if may_refuse {
            return Event::Listed { change, verdict: self.insist(message()).await.map(drop) };
        }
        self.tell(message).await;
        Event::Listed { change, verdict: Ok(()) }
    }
}

fn with_no_tabs(step: &Step, rest: Rest) -> Result<Outcome, Failure> {
    Ok(match &step.action {
        Action::Batch(batch) => {
            Outcome::Batch(batch.steps.iter().map(|inner| with_no_tabs(&inner.0, rest)).collect::<Result<_, _>>()?)
        }
        Action::Tabs(_) => Outcome::Tabs(TabsResult { tabs: Vec::new() }),
        Action::Logs(_) => Outcome::Logs(LogsResult { entries: Vec::new(), omitted: 0 }),
        Action::Download(download) if download.download_id.is_none() => {
            Outcome::Downloads(DownloadsResult { downloads: Vec::new() })
        }
        Action::Wait(wait) if !wait.is_about_the_page() => Outcome::Done,
        _ => return Err(rest.refusal()),
    })
}
