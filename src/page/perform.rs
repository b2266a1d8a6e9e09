//! Which code does each kind of step, and what is awaited before and after it.

use std::mem::DropGuard;

use super::inside::Medium;
use super::run::{self, Call, Done, Part};
use super::tab::Life;
use super::{Cx, aftermath, arrivals, capture, dialog, downloads, input, inside, logs, navigate, tabs, upload, wait};
use crate::operation::action::{Download, Navigate, Outcome, ReadPage, Snapshot, TabAction, Tabs};
use crate::operation::{Action, Cause, Effect, Failure, Recovery, Whole};
use crate::port::{Millis, unless};

/// A read is tried again when a navigation cuts it short.
const MAX_READS: usize = 4;
/// How long a navigation waits for a page from an earlier connection, which may be spinning.
const WAKE_MS: Millis = 5_000;
/// The steps of a batch share one answer.
const BATCH_CHARS: usize = 16_000;

pub async fn perform(call: &Call<'_>, part: Part<'_>) -> Result<Done, Failure> {
    let pages = call.pages;
    // These ask nothing of a page, so they work on a tab that is stuck.
    let outcome = match &part.step.action {
        Action::Tabs(tabs) => manage_tabs(call, part, tabs).await?,
        Action::Logs(logs) => {
            call.begin()?;
            Outcome::Logs(logs::read(&*call.tab(part.step).await?, logs))
        }
        Action::Download(Download { download_id }) => {
            call.begin()?;
            match download_id {
                Some(download_id) => return downloads::fetch(pages, call.caller, download_id).await.map(Done::File),
                None => Outcome::Downloads(pages.downloads.list(call.caller, &pages.keeper.mask())),
            }
        }
        // The lease has waited for the handback, and whatever the person left open or closed must not withhold the news.
        Action::Wait(conditions) if !conditions.is_about_the_page() => {
            call.begin()?;
            if let Some(tab) = call.current_tab(call.tab_id(part.step)).await? {
                call.enter(&tab).await?;
            }
            Outcome::Done
        }
        _ => {
            let tab = call.tab(part.step).await?;
            call.enter(&tab).await?;
            // A screenshot does this in its turn at the camera, so as not to spoil another.
            if !matches!(part.step.action, Action::Screenshot(_)) {
                tabs::uncover(pages, &tab);
            }
            if part.step.action.spec().effect != Effect::Reads {
                tab.actor.set(Some(call.caller.number));
            }
            return call.with(&tab, part, async |cx| on_page(call, cx, part).await).await;
        }
    };
    Ok(Done::Outcome(outcome))
}

async fn on_page(call: &Call<'_>, cx: &Cx<'_>, part: Part<'_>) -> Result<Done, Failure> {
    match &part.step.action {
        Action::Navigate(navigate) => go(call, cx, navigate).await?,
        Action::Wait(conditions) => {
            let waiting = async {
                dialog::wake(cx).await;
                wait::wait(cx, conditions, part.timeout_ms).await
            };
            run::watched(cx, waiting).await?;
            return Ok(Done::Outcome(Outcome::Done));
        }
        Action::Dialog(answer) => {
            cx.tab.start_afresh();
            dialog::answer(cx, answer).await?;
            aftermath::wait(call, cx, None, true).await?;
            return Ok(Done::Outcome(Outcome::Done));
        }
        action @ (Action::Snapshot(_)
        | Action::ReadPage(_)
        | Action::Inspect(_)
        | Action::Screenshot(_)
        | Action::Pdf(_)) => {
            return steadily(cx, part.timeout_ms, async || read(call, cx, action).await).await;
        }
        action => {
            run::watched(cx, ready_to_act(cx, part.timeout_ms)).await?;
            // What the page did before this instant is not the step's doing.
            call.with(cx.tab, part, async |cx| act(call, cx, action).await).await?;
            return Ok(Done::Outcome(Outcome::Done));
        }
    }
    Ok(Done::Outcome(Outcome::Navigated(navigate::whereabouts(cx.tab).await)))
}

/// Waits for a page that is on its way, so that the step meets the page that the caller means.
async fn ready(cx: &Cx<'_>, timeout_ms: Millis) -> Result<(), Failure> {
    let tab = cx.tab;
    dialog::wake(cx).await;
    tab.sees(cx.patience(), || cx.pages.downloads.holding(tab.id).is_none()).await;
    if tab.is_navigating() || !tab.loading.borrow().awaited {
        navigate::arrive(cx, None).await;
    }
    let message = match cx.pages.downloads.holding(tab.id) {
        Some(download_id) => format!("The tab is still receiving download {download_id}. Try again, or close the tab."),
        None if tab.is_navigating() => "The tab is still waiting for a page. Try again, or navigate elsewhere.".into(),
        None => return Ok(()),
    };
    Err(Failure::new(Cause::Timeout { op: cx.kind.into(), timeout_ms }, Recovery::Retry, message))
}

async fn ready_to_act(cx: &Cx<'_>, timeout_ms: Millis) -> Result<(), Failure> {
    if cx.tab.pace.has_room_at() >= cx.deadline {
        let message = "Nothing was done: the page has been downloading or changing its address so fast that Chromium \
            might drop the next. Try again, with a `timeoutMs` of over 10 s.";
        return Err(Failure::timeout(cx.kind, timeout_ms, Recovery::Retry).with_message(message));
    }
    cx.tab.pace.wait_for_room(cx.runtime).await;
    ready(cx, timeout_ms).await
}

/// Reads a page that has arrived.
pub async fn steadily<T>(
    cx: &Cx<'_>,
    timeout_ms: Millis,
    read: impl AsyncFn() -> Result<T, Failure>,
) -> Result<T, Failure> {
    let mut tries = 1..MAX_READS;
    let reading = async {
        loop {
            ready(cx, timeout_ms).await?;
            let document = cx.tab.document();
            match read().await {
                Err(failure) if run::is_overtaken(cx.tab, document, &failure) && tries.next().is_some() => {}
                outcome => return outcome,
            }
        }
    };
    run::watched(cx, reading).await
}

async fn read(call: &Call<'_>, cx: &Cx<'_>, action: &Action) -> Result<Done, Failure> {
    let share = || {
        let Action::Batch(batch) = &call.whole.action else { return None };
        let reads =
            batch.steps.iter().filter(|step| matches!(step.0.action, Action::Snapshot(_) | Action::ReadPage(_)));
        Whole::try_from((BATCH_CHARS / reads.count().max(1)) as f64).ok()
    };
    Ok(Done::Outcome(match action {
        Action::Snapshot(snapshot) => {
            let snapshot = Snapshot { max_chars: snapshot.max_chars.or_else(share), ..snapshot.clone() };
            Outcome::Snapshot(inside::snapshot(cx, &snapshot).await?)
        }
        Action::ReadPage(read) => Outcome::Read(
            inside::read(cx, &ReadPage { max_chars: read.max_chars.or_else(share), ..read.clone() }).await?,
        ),
        Action::Inspect(inspect) => Outcome::Inspected(inside::inspect(cx, inspect).await?),
        Action::Screenshot(screenshot) => {
            let capture = async || capture::screenshot(cx, screenshot).await;
            return inside::covered(cx, Medium::Screen, capture).await.map(Done::File);
        }
        _ => return inside::covered(cx, Medium::Paper, async || capture::pdf(cx).await).await.map(Done::File),
    }))
}

async fn act(call: &Call<'_>, cx: &Cx<'_>, action: &Action) -> Result<(), Failure> {
    cx.tab.start_afresh();
    let document = cx.tab.document();
    let acting = async {
        let _action = cx.tab.pace.begin_action();
        match action {
            Action::Click(click) => Box::pin(input::click(cx, click)).await,
            Action::Fill(fill) => Box::pin(input::fill(cx, fill)).await,
            Action::Type(text) => Box::pin(input::type_text(cx, text)).await,
            Action::Press(press) => Box::pin(input::press(cx, press)).await,
            Action::Scroll(scroll) => Box::pin(input::scroll(cx, scroll)).await,
            Action::Hover(hover) => Box::pin(input::hover(cx, hover)).await,
            Action::Drag(drag) => Box::pin(input::drag(cx, drag)).await,
            Action::Upload(files) => Box::pin(upload::upload(cx, files)).await,
            other => Err(Failure::invalid(format!("A {} cannot be run here.", other.spec().kind))),
        }
    };
    let unfinished = DropGuard::new((), |()| cx.tab.sight.disarm());
    match run::watched(cx, acting).await {
        Ok(()) => DropGuard::dismiss(unfinished),
        Err(failure) if cx.has_acted.get() && aftermath::is_news(&failure) => {}
        Err(failure) if cx.has_acted.get() && run::is_overtaken(cx.tab, document, &failure) => {}
        Err(failure) => return Err(failure),
    }
    if call.is_basic { Ok(()) } else { aftermath::wait(call, cx, None, true).await }
}

/// A navigation is the way out of a crash or a dialog, so neither is in its way.
async fn go(call: &Call<'_>, cx: &Cx<'_>, navigate: &Navigate) -> Result<(), Failure> {
    let tab = cx.tab;
    // A page that commits before its tab has answered our first commands runs without our scripts, and unheard.
    let patience = if tab.is_inherited { cx.started + WAKE_MS } else { cx.deadline };
    cx.runtime.before(patience, dialog::wake(cx)).await;
    let document = tab.document();
    let is_old_crash = || tab.life.get() == Life::Crashed && tab.document() == document;
    let blocked = run::blocked(cx, || run::obstacle(tab).filter(|_| !is_old_crash()));
    // `navigate` is polled first, and has dealt with an open dialog by the time `blocked` looks.
    match unless(blocked, navigate::navigate(cx, navigate)).await {
        Ok(outcome) => outcome?,
        Err(failure) if tab.document() == document || !aftermath::is_news(&failure) => return Err(failure),
        Err(_) => {}
    }
    call.note_navigation(tab, navigate.url.as_deref());
    aftermath::wait(call, cx, navigate.wait_until, cx.observe && navigate.wait_until.is_none()).await
}

async fn manage_tabs(call: &Call<'_>, part: Part<'_>, Tabs { action, url }: &Tabs) -> Result<Outcome, Failure> {
    let (pages, caller) = (call.pages, call.caller);
    call.begin()?;
    match action {
        TabAction::List => {}
        TabAction::Select => tabs::select(pages, caller, &*call.tab(part.step).await?),
        TabAction::Close => tabs::close(pages, caller, &*call.tab(part.step).await?).await?,
        TabAction::Open => {
            if let Some(url) = url {
                pages.keeper.admit(url).await?;
            }
            let tab = arrivals::open(pages, pages.holder_for(caller)).await?;
            // A failed call leaves no tab.
            let unfinished = DropGuard::new((), |()| tabs::discard(pages, &tab));
            call.enter(&tab).await?;
            if url.is_some() {
                let navigate = Navigate { url: url.clone(), ..Navigate::default() };
                call.with(&tab, part, async |cx| go(call, cx, &navigate).await).await?;
            }
            DropGuard::dismiss(unfinished);
            tabs::select(pages, caller, &tab);
        }
    }
    Ok(Outcome::Tabs(tabs::list(pages, caller).await?))
}
