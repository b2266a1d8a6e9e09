//! Making sure that input lands where it is meant to. Each document on the way watches for it, and stops a stray event.

use std::rc::Rc;

use futures::future::{Ready, join_all, ok};
use futures::try_join;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::operation::Obstacle;
use crate::page::Cx;
use crate::page::inside::{DRAW_MS, Document, Element, Origin, Point, Trouble, Why};
use crate::port::Millis;

const MAX_FRAME_DEPTH: usize = 16;
/// How long after the browser has taken input its document may still tell of it.
const STRAY_MS: Millis = 15;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Purpose {
    /// It must be enabled, and [`confirm`] must follow.
    Press,
    Point,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Aimed {
    point: Point,
    scrolled: bool,
    may_move: bool,
}

/// A point of the tab's viewport at which the pointer hits the element, once that is visible and still.
pub async fn aim(cx: &Cx<'_>, element: &Element, purpose: Purpose, tries: u32) -> Result<Point, Trouble> {
    // Its own frame may show it while the page around that frame does not.
    let reveal = if element.document.owner.is_some() { tries } else { 0 };
    let aimed: Aimed = element.ask("aim", json!([purpose, reveal])).await?;
    steady(cx, element, purpose, Aimed { scrolled: aimed.scrolled || reveal > 0, ..aimed }).await
}

/// The rest of [`aim`], once the element's own document has given a point.
pub async fn steady(cx: &Cx<'_>, element: &Element, purpose: Purpose, mut aimed: Aimed) -> Result<Point, Trouble> {
    let document = &element.document;
    if aimed.scrolled && cx.tab.frames().len() > 1 {
        // The browser routes input to frames by what was last drawn.
        Document::main(cx).await?.next_frames(cx).await;
        aimed = element.ask("aim", json!([purpose, 0])).await?;
    }
    if aimed.may_move && !cx.runtime.within(DRAW_MS, element.ask("staysStill", json!([]))).await.unwrap_or(Ok(true))? {
        return Err(Why::Moving.into());
    }
    let mut point = aimed.point;
    for owner in document.owners() {
        point = owner.ask("aimThrough", json!([point, purpose])).await?;
    }
    document.expect_input(cx).await?;
    Ok(point)
}

#[derive(Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Verdict {
    Landed,
    Missed,
    Unseen,
}

/// Whatever is asked before it is awaited goes in the same message.
pub fn confirm<'a>(cx: &'a Cx<'a>, document: &Document) -> impl Future<Output = Result<(), Trouble>> + use<'a> {
    let around = document.owners().map(|owner| &*owner.document);
    let asked: Vec<_> = [document].into_iter().chain(around).map(|each| each.ask_soon("verdict", json!([]))).collect();
    async move {
        // A document that has gone took the input, and left because of it.
        let landed_if_gone = |trouble: Trouble| if trouble.is_stale() { Ok(Verdict::Landed) } else { Err(trouble) };
        let verdicts = join_all(asked).await.into_iter().map(|verdict| verdict.or_else(landed_if_gone));
        let verdicts = verdicts.collect::<Result<Vec<_>, _>>()?;
        match verdicts.first() {
            Some(Verdict::Landed) => Ok(()),
            _ if verdicts.contains(&Verdict::Missed) || cx.tab.frames().len() == 1 => Err(Why::Moving.into()),
            _ => {
                let message = "The input did not reach the element, and may have gone to a frame. Take a snapshot.";
                Err(Trouble::refused(Obstacle::OutcomeUnknown, message.into()))
            }
        }
    }
}

/// Starts to watch the document under a point, or else the one that has the focus.
pub async fn watch(cx: &Cx<'_>, mut point: Option<Point>) -> Result<Rc<Document>, Trouble> {
    let mut document = Document::main(cx).await?;
    for _ in 0..MAX_FRAME_DEPTH {
        let Some((number, origin)) = document.ask::<Option<(u32, Origin)>>("watchAt", json!([point])).await? else {
            break;
        };
        let Ok(inner) = document.element(number).content(cx).await else { break };
        document = inner;
        point =
            point.map(|Point { x, y }| Point { x: (x - origin.x) / origin.scale, y: (y - origin.y) / origin.scale });
    }
    document.expect_input(cx).await?;
    Ok(document)
}

/// Input with no target is watched only to settle, to guard secrets and to follow a person's copying.
pub async fn watch_if_needed(cx: &Cx<'_>, point: Option<Point>) -> Result<(), Trouble> {
    if cx.settles || cx.by_member || !cx.pages.keeper.mask().is_empty() {
        watch(cx, point).await?;
    }
    Ok(())
}

/// Sends events at once and in one go, so that they take one round trip and little can come between them.
pub fn send<Events: IntoIterator<Item = Event>>(
    cx: &Cx<'_>,
    events: Events,
) -> impl Future<Output = Result<(), Trouble>> + use<Events> {
    cx.pulse.forget();
    let replies: Vec<_> = events.into_iter().map(|Event(method, params)| cx.tab.session.call(method, params)).collect();
    async {
        for reply in replies {
            match reply.await {
                Err(error) if !error.is_gone() => return Err(error.into()),
                _ => {}
            }
        }
        Ok(())
    }
}

/// Sends the one lot of input that follows a [`watch`], an [`aim`] or a focusing. `check` puts its questions about it
/// with `ask_soon`, and gives the future that judges the answers. With no frame on the way, those questions go with the
/// input, and the page answers them once it has handled that.
pub async fn send_and_check<Judging: Future<Output = Result<(), Trouble>>>(
    cx: &Cx<'_>,
    events: Vec<Event>,
    check: impl FnOnce() -> Judging,
) -> Result<(), Trouble> {
    let (Some(document), Some(last)) = (cx.tab.sight.only_watched(), events.last().and_then(Event::as_heard)) else {
        send(cx, events).await?;
        return check().await;
    };
    let count = events.iter().filter(|event| event.as_heard() == Some(last)).count();
    let sent = send(cx, events);
    let handled = document.ask_soon::<()>("untilHandled", json!([last, count]));
    let judging = check();
    document.send_round();
    let delivering = async {
        sent.await?;
        if cx.runtime.within(STRAY_MS, handled).await.is_none() {
            drop(document.ask::<()>("endDelivery", json!([])));
        }
        Ok(())
    };
    try_join!(delivering, judging).map(drop)
}

/// Sends a step's only input, after [`watch_if_needed`] or [`aim`].
pub async fn send_last(cx: &Cx<'_>, events: Vec<Event>) -> Result<(), Trouble> {
    cx.acted();
    if cx.settles { send_and_check(cx, events, || pulse_only(cx)).await } else { send(cx, events).await }
}

/// The check for input that has no other: what the page is doing is asked now, and read when the step settles.
pub fn pulse_only(cx: &Cx<'_>) -> Ready<Result<(), Trouble>> {
    cx.pulse.ask_soon(cx);
    ok(())
}

/// A command of the Input domain.
pub struct Event(pub &'static str, pub Value);

impl Event {
    /// The type of the DOM event that it causes, for those with which a lot of input can end.
    fn as_heard(&self) -> Option<&'static str> {
        match (self.0, self.1["type"].as_str()) {
            ("Input.insertText", _) => Some("beforeinput"),
            (_, Some("mouseMoved")) => Some("pointermove"),
            (_, Some("mouseReleased")) => Some("pointerup"),
            (_, Some("keyUp")) => Some("keyup"),
            _ => None,
        }
    }
}
