//! Dragging, for pages that follow the pointer and for those that use HTML drag and drop.

use std::mem::DropGuard;

use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::landing::{Event, Purpose, aim, confirm, send};
use super::pointer::{at_point, in_viewport, mouse, point_for};
use crate::operation::action::{Aim, Drag};
use crate::operation::{Failure, Obstacle, Recovery};
use crate::page::Cx;
use crate::page::inside::{self, Point, Trouble, Why, attempt, wait_for_work};
use crate::port::Millis;

/// Pages start a drag only once the pointer has gone a few pixels.
const NUDGE_PX: f64 = 12.0;
const STEPS: u8 = 5;
const MAX_APPROACHES: usize = 4;
/// Enough for a page that starts a drag only after a hold, and too little for one that waits for a long press.
const HOLD_MS: Millis = 270;
/// Enough for a page that looks where the pointer is on a timer.
const DWELL_MS: Millis = 120;
/// A list puts an item before or after the one under it, and neither in its very middle.
const SHORT_OF_MIDDLE_PX: f64 = 3.0;

pub async fn drag(cx: &Cx<'_>, drag: &Drag) -> Result<(), Failure> {
    let (from, to) = drag.aims().map_err(Failure::invalid)?;
    // Nothing is picked up until there is a place to put it.
    point_for(cx, to).await?;
    let session = &cx.tab.session;
    cx.tab.take_drag();
    session.call("Input.setInterceptDrags", json!({ "enabled": true })).await?;
    let _restore = DropGuard::new((), |()| session.tell("Input.setInterceptDrags", json!({ "enabled": false })));

    let start = pick_up(cx, from).await?;
    // However the call ends, the button must not stay down.
    let held = DropGuard::new(start, |start| {
        let Event(method, params) = button("mouseReleased", start);
        session.tell("Input.cancelDragging", json!({}));
        session.tell(method, params);
    });
    cx.runtime.within(HOLD_MS, wait_for_work(cx)).await;
    let toward_room = |at: f64| if at > 2.0 * NUDGE_PX { -NUDGE_PX } else { NUDGE_PX };
    glide(cx, start, Point { x: start.x + toward_room(start.x), ..start }, 2).await?;
    let (near, end) = carry(cx, start, to).await?;
    // Some pages notice what is under the pointer only on a further move, or in their next frame.
    glide(cx, near, end, 1).await?;
    cx.acted();
    let dropped = match cx.tab.take_drag() {
        Some(data) => drop_at(cx, near, end, &data).await,
        None => Ok(()),
    };
    DropGuard::dismiss(held);
    send(cx, [button("mouseReleased", end)]).await?;
    dropped
}

async fn pick_up(cx: &Cx<'_>, from: Aim<'_>) -> Result<Point, Failure> {
    let press = async |point| send(cx, [mouse("mouseMoved", point, json!({})), button("mousePressed", point)]).await;
    match from {
        Aim::Point { x, y } => {
            let point = at_point(cx, x, y).await?;
            press(point).await?;
            Ok(point)
        }
        Aim::Element(target) => {
            attempt(cx, target, async |element, tries| {
                let point = aim(cx, &element, Purpose::Press, tries).await?;
                press(point).await?;
                confirm(cx, &element.document).await.map(|()| point)
            })
            .await
        }
    }
}

/// Takes the pointer nearly to its destination. Gives where it is then, and where it is to end.
async fn carry(cx: &Cx<'_>, start: Point, to: Aim<'_>) -> Result<(Point, Point), Failure> {
    let hover = async |from, to| {
        glide(cx, from, to, STEPS).await?;
        cx.runtime.within(DWELL_MS, wait_for_work(cx)).await;
        Ok::<_, Trouble>(to)
    };
    let target = match to {
        Aim::Point { x, y } => return Ok(hover(start, in_viewport(cx, x, y)?).await.map(|end| (end, end))?),
        Aim::Element(target) => target,
    };
    // What is being dragged may well cover it, so that is not tested for.
    let [x, y, width, height] = inside::bounds(cx, target).await?;
    let element = attempt(cx, target, async |element, _| Ok(element)).await?;
    let middle = |start: f64, length: f64, limit: u32| start.max(0.0).midpoint((start + length).min(limit.into()));
    let mut end = Point { x: middle(x, width, cx.viewport().0), y: middle(y, height, cx.viewport().1) };
    let short = |at: f64, length: f64| (at - SHORT_OF_MIDDLE_PX.min(length / 4.0)).max(0.0);
    let scrolled_by = async || element.ask::<Point>("scrolledBy", json!([])).await;
    let (mut at, mut scrolled) = (start, scrolled_by().await?);
    for _ in 0..MAX_APPROACHES {
        at = hover(at, Point { x: short(end.x, width), y: short(end.y, height) }).await?;
        if scrolled_by().await.ok().is_none_or(|now| now == scrolled) {
            return Ok((at, end));
        }
        // A list scrolls while the pointer is near its edge. Its items also make way, so their boxes no longer tell.
        element.ask::<IgnoredAny>("bringIntoView", json!([true])).await?;
        let now = scrolled_by().await?;
        (end, scrolled) = (Point { x: end.x + scrolled.x - now.x, y: end.y + scrolled.y - now.y }, now);
    }
    Err(Trouble::from(Why::Moving).about(target))
}

/// Each move is awaited, or the browser would merge them into one.
async fn glide(cx: &Cx<'_>, from: Point, to: Point, steps: u8) -> Result<(), Trouble> {
    for step in 1..=steps {
        let share = f64::from(step) / f64::from(steps);
        let point = Point { x: from.x + (to.x - from.x) * share, y: from.y + (to.y - from.y) * share };
        send(cx, [mouse("mouseMoved", point, json!({ "button": "left", "buttons": 1 }))]).await?;
    }
    Ok(())
}

async fn drop_at(cx: &Cx<'_>, near: Point, end: Point, data: &Value) -> Result<(), Failure> {
    let document = super::landing::watch(cx, Some(end)).await?;
    document.ask::<()>("guardDrop", json!([])).await?;
    // Never `files`, which are paths on the browser's host.
    let data = json!({ "items": data["items"], "dragOperationsMask": data["dragOperationsMask"] });
    for (kind, point) in [("dragEnter", near), ("dragOver", near), ("dragOver", end), ("drop", end)] {
        let params = json!({ "type": kind, "x": point.x, "y": point.y, "data": data });
        send(cx, [Event("Input.dispatchDragEvent", params)]).await?;
    }
    document.next_frames(cx).await;
    confirm(cx, &document).await.map_err(|_| {
        let message = "The destination did not accept the drop. Take a snapshot, and look for one that is `droppable`.";
        Failure::action_failed(Obstacle::ValueRejected, Recovery::Observe, message)
    })
}

fn button(kind: &str, point: Point) -> Event {
    mouse(kind, point, json!({ "button": "left", "buttons": u8::from(kind == "mousePressed"), "clickCount": 1 }))
}
