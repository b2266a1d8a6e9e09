//! The course of one call: for each of its steps a turn in the tab's queue, the work, and then a report.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::desk::Desk;
use super::guest::visit;
use super::pages::Pages;
use super::queue::{MAX_QUEUED, Place};
use super::report::Mark;
use super::roster::TabId;
use super::tab::Life;
use super::{Caller, Cx, Tab, Turn, Yield, dialog, perform, report, tabs};
use crate::operation::action::{Batch, Navigate, Outcome};
use crate::operation::{Action, Cause, Effect, Failure, File, Obstacle, Recovery, Step};
use crate::port::{Millis, unless};

/// What one step gives.
pub enum Done {
    Outcome(Outcome),
    File(File),
}

pub struct Call<'a> {
    pub pages: &'a Pages,
    pub caller: Caller,
    pub desk: Rc<Desk>,
    turn: &'a Turn<'a>,
    /// The step that the caller sent, which may be a batch.
    pub whole: &'a Step,
    pub is_basic: bool,
    pub observes: bool,
    /// How many downloads there were before it.
    pub first_download: usize,
    /// Kept from one step to the next, so that no other call comes between those on one tab.
    place: RefCell<Option<Place>>,
    /// Each tab that it has had a turn on, as it was then. The latest is last.
    pub marks: RefCell<Vec<Mark>>,
    /// Whether the step under way has left the queue.
    has_begun: Cell<bool>,
    /// The call stopped waiting before the page stopped working.
    pub is_busy: Cell<bool>,
    /// The page stopped answering after the step was done.
    pub is_silent: Cell<bool>,
}

/// One step's share of a call.
#[derive(Clone, Copy)]
pub struct Part<'a> {
    pub step: &'a Step,
    pub is_last: bool,
    pub deadline: Millis,
    pub timeout_ms: Millis,
}

pub async fn run(pages: &Pages, whole: &Step, turn: &Turn<'_>) -> Result<Yield, Failure> {
    let inner = if let Action::Batch(batch) = &whole.action { &batch.steps[..] } else { &[] };
    let caller = if turn.by_member { Caller::PERSON } else { turn.caller };
    let call = Call {
        pages,
        caller,
        desk: pages.desks.take_up(caller.number),
        turn,
        whole,
        is_basic: whole.is_basic(),
        observes: whole
            .options
            .observe
            .unwrap_or_else(|| inner.iter().any(|step| step.0.options.observe == Some(true))),
        first_download: pages.downloads.count(),
        place: RefCell::default(),
        marks: RefCell::default(),
        has_begun: Cell::default(),
        is_busy: Cell::default(),
        is_silent: Cell::default(),
    };
    let part = Part { step: whole, is_last: true, deadline: turn.deadline, timeout_ms: turn.timeout_ms };
    let outcome = match &whole.action {
        Action::Batch(batch) => call.batch(batch, part).await?,
        _ => match call.step(part).await? {
            Done::Outcome(outcome) => outcome,
            Done::File(file) => return Ok(Yield::File(file)),
        },
    };
    Ok(Yield::Report(report::compose(&call, part, outcome).await))
}

impl Call<'_> {
    async fn batch(&self, batch: &Batch, whole: Part<'_>) -> Result<Outcome, Failure> {
        let mut outcomes = Vec::new();
        for (index, step) in batch.steps.iter().enumerate() {
            let mut part = Part { step: &step.0, is_last: index + 1 == batch.steps.len(), ..whole };
            if let Some(timeout_ms) = step.0.options.timeout_ms.map(|timeout| Millis::from(timeout.get())) {
                let deadline = self.pages.runtime.now() + timeout_ms;
                if deadline < whole.deadline {
                    part = Part { deadline, timeout_ms, ..part };
                }
            }
            match self.step(part).await.map_err(|failure| stopped(batch, index, failure))? {
                Done::Outcome(outcome) => outcomes.push(outcome),
                Done::File(_) => outcomes.push(Outcome::Done),
            }
        }
        Ok(Outcome::Batch(outcomes))
    }

    async fn step(&self, part: Part<'_>) -> Result<Done, Failure> {
        self.has_begun.set(false);
        let spec = part.step.action.spec();
        let work = unless(self.pages.browser.closed(), perform::perform(self, part));
        let outcome = self.pages.runtime.before(part.deadline, work).await;
        let is_repeatable = spec.effect == Effect::Reads || !self.has_begun.get();
        let recovery = if is_repeatable { Recovery::Retry } else { Recovery::Observe };
        match outcome {
            Some(Ok(Ok(done))) => Ok(done),
            Some(Ok(Err(failure))) if !self.pages.browser.is_closed() => Err(named(spec.kind, failure)),
            Some(_) => {
                let advice = if is_repeatable { "Try again." } else { "It may still have happened: take a snapshot." };
                let message = format!("The connection to the browser was lost during {}. {advice}", spec.kind);
                Err(Failure::upstream(spec.kind, None, recovery, message))
            }
            None => Err(Failure::timeout(spec.kind, part.timeout_ms, recovery)),
        }
    }

    /// Marks the point from which the step may have had an effect.
    pub fn begin(&self) -> Result<(), Failure> {
        (self.turn.may_run)()?;
        self.has_begun.set(true);
        Ok(())
    }

    /// The tab that the step names, or its batch does, or else the selected one.
    pub async fn tab(&self, step: &Step) -> Result<Rc<Tab>, Failure> {
        let goes_somewhere = matches!(step.action, Action::Navigate(Navigate { url: Some(_), .. }));
        match self.tab_id(step) {
            Some(tab_id) => tabs::named(self.pages, self.caller, tab_id).await,
            None => tabs::selected(self.pages, self.caller, goes_somewhere).await,
        }
    }

    /// The same, for one who can do without.
    pub async fn current_tab(&self, tab_id: Option<&str>) -> Result<Option<Rc<Tab>>, Failure> {
        match tab_id {
            Some(tab_id) => tabs::named(self.pages, self.caller, tab_id).await.map(Some),
            None => Ok(self.pages.selected_by(self.caller)),
        }
    }

    pub fn tab_id<'a>(&'a self, step: &'a Step) -> Option<&'a str> {
        step.options.tab_id.as_deref().or(self.whole.options.tab_id.as_deref())
    }

    pub fn has_entered(&self, id: TabId) -> bool {
        self.marks.borrow().iter().any(|mark| mark.tab.id == id)
    }

    /// Waits for a turn on the tab, and gives up any other.
    pub async fn enter(&self, tab: &Rc<Tab>) -> Result<(), Failure> {
        let kept = self.place.take().filter(|place| place.is_in(&tab.queue));
        let place = kept.or_else(|| tab.queue.join()).ok_or_else(queue_is_full)?;
        place.turn().await;
        self.place.replace(Some(place));
        let mut marks = self.marks.borrow_mut();
        let earlier = marks.iter().position(|mark| mark.tab.id == tab.id).map(|index| marks.remove(index));
        marks.push(earlier.unwrap_or_else(|| Mark::of(tab)));
        self.begin()
    }

    /// Runs `work` with the context of a step that starts now.
    pub async fn with<T>(&self, tab: &Tab, part: Part<'_>, work: impl AsyncFnOnce(&Cx<'_>) -> T) -> T {
        let clipboard = self.desk.clipboard.borrow().clone();
        let cx = Cx {
            caller: self.caller,
            kind: part.step.action.spec().kind,
            timeout_given: part.step.options.timeout_ms.or(self.whole.options.timeout_ms).is_some(),
            observe: self.observes && part.is_last,
            by_member: self.turn.by_member,
            settles: !self.is_basic,
            ..Cx::new(self.pages, tab, &clipboard, part.deadline)
        };
        let _attending = visit::attend(self.pages, tab);
        work(&cx).await
    }
}

/// Says how far a batch got. Once a step has acted, repeating the whole batch is no longer safe.
fn stopped(batch: &Batch, index: usize, mut failure: Failure) -> Failure {
    let (number, count) = (index + 1, batch.steps.len());
    let kind = batch.steps.get(index).map_or("", |step| step.0.action.spec().kind);
    let ran = match index {
        0 => "No step ran before it".to_owned(),
        1 => "Step 1 ran".to_owned(),
        _ => format!("Steps 1 to {index} ran"),
    };
    let rest = if number < count { "; none after it did" } else { "" };
    failure.message = format!("Step {number} of {count} ({kind}) failed: {} {ran}{rest}.", failure.message);
    if failure.retryable() && batch.steps.iter().take(index).any(|step| step.0.action.spec().effect != Effect::Reads) {
        failure.recovery = Recovery::Observe;
    }
    failure
}

/// What keeps a tab from answering, for good or until the caller steps in.
pub fn obstacle(tab: &Tab) -> Option<Failure> {
    match tab.life.get() {
        Life::Closed => Some(tabs::is_closed(tab.id)),
        Life::Crashed => Some(tabs::has_crashed(tab.id)),
        Life::Waking | Life::Alive => dialog::in_the_way(tab),
    }
}

/// Ends with what `obstacle` finds, or with another tab's dialog that has stopped this one.
pub async fn blocked(cx: &Cx<'_>, obstacle: impl FnMut() -> Option<Failure>) -> Failure {
    let (Ok(failure) | Err(failure)) = unless(dialog::next_door(cx), cx.tab.until(obstacle)).await;
    failure
}

/// Runs `work` for as long as the tab can answer.
pub fn watched<T>(
    cx: &Cx<'_>,
    work: impl Future<Output = Result<T, Failure>>,
) -> impl Future<Output = Result<T, Failure>> {
    // Boxed out here, since an `async fn` would hold `work` twice over.
    let racing = unless(blocked(cx, || obstacle(cx.tab)), work);
    async {
        if let Some(failure) = obstacle(cx.tab) {
            return Err(failure);
        }
        racing.await?.map_err(|failure| match failure.cause {
            Cause::Upstream { .. } => obstacle(cx.tab).unwrap_or(failure),
            _ => failure,
        })
    }
}

/// Whether a failure says only that the tab has moved on from `document`.
pub fn is_overtaken(tab: &Tab, document: u32, failure: &Failure) -> bool {
    matches!(failure.cause, Cause::Upstream { .. }) && (tab.document() != document || tab.is_navigating())
}

/// Fills in the operation's name, which the code that met the failure did not know.
pub fn named(kind: &str, mut failure: Failure) -> Failure {
    if let Cause::Upstream { op, .. } = &mut failure.cause
        && op.is_empty()
    {
        *op = kind.into();
    }
    failure
}

pub fn queue_is_full() -> Failure {
    let message = format!("{MAX_QUEUED} calls are already waiting for this tab. Let them finish.");
    Failure::action_failed(Obstacle::Busy, Recovery::Wait, message)
}
