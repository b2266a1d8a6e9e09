//! Clicking and hovering.

use futures::TryFutureExt;
use serde_json::{Value, json};

use super::keys::bit_of;
use super::landing::{Event, Purpose, aim, confirm, pulse_only, send, send_and_check, send_last, watch_if_needed};
use crate::operation::action::{Aim, Button, Click, Hover};
use crate::operation::{Failure, Whole};
use crate::page::Cx;
use crate::page::inside::{Element, Point, Trouble, attempt};

pub async fn click(cx: &Cx<'_>, click: &Click) -> Result<(), Failure> {
    match click.aim().map_err(Failure::invalid)? {
        Aim::Element(target) => {
            attempt(cx, target, async |element, tries| click_on(cx, &element, click, tries).await).await
        }
        Aim::Point { x, y } => {
            let point = at_point(cx, x, y).await?;
            Ok(send_last(cx, clicks(point, click)).await?)
        }
    }
}

async fn click_on(cx: &Cx<'_>, element: &Element, click: &Click, tries: u32) -> Result<(), Trouble> {
    let point = aim(cx, element, Purpose::Press, tries).await?;
    click_and_check(cx, element, point, click, || pulse_only(cx)).await
}

/// Clicks where [`aim`] has said to. `check` is as for [`send_and_check`].
pub(super) async fn click_and_check<Judging: Future<Output = Result<(), Trouble>>>(
    cx: &Cx<'_>,
    element: &Element,
    point: Point,
    click: &Click,
    check: impl FnOnce() -> Judging,
) -> Result<(), Trouble> {
    cx.acted();
    let check_both = || {
        let (landed, judging) = (confirm(cx, &element.document), check());
        landed.and_then(|()| judging)
    };
    send_and_check(cx, clicks(point, click), check_both).await
}

/// A click that is only a step towards the action.
pub(super) async fn click_to_open(cx: &Cx<'_>, element: &Element, tries: u32) -> Result<(), Trouble> {
    let point = aim(cx, element, Purpose::Press, tries).await?;
    send(cx, clicks(point, &Click::default())).await?;
    confirm(cx, &element.document).await
}

pub async fn hover(cx: &Cx<'_>, hover: &Hover) -> Result<(), Failure> {
    let point = point_for(cx, hover.aim().map_err(Failure::invalid)?).await?;
    Ok(send_last(cx, vec![mouse("mouseMoved", point, json!({}))]).await?)
}

pub(super) async fn point_for(cx: &Cx<'_>, place: Aim<'_>) -> Result<Point, Failure> {
    match place {
        Aim::Element(target) => {
            attempt(cx, target, async |element, tries| aim(cx, &element, Purpose::Point, tries).await).await
        }
        Aim::Point { x, y } => at_point(cx, x, y).await,
    }
}

pub(super) async fn at_point(cx: &Cx<'_>, x: f64, y: f64) -> Result<Point, Failure> {
    let point = in_viewport(cx, x, y)?;
    watch_if_needed(cx, Some(point)).await?;
    Ok(point)
}

pub(super) fn in_viewport(cx: &Cx<'_>, x: f64, y: f64) -> Result<Point, Failure> {
    let (width, height) = cx.viewport();
    if x >= width.into() || y >= height.into() {
        return Err(Failure::invalid(format!(
            "The point {x}, {y} is outside the viewport, which is {width} by {height}. Scroll first, or use a `ref`."
        )));
    }
    Ok(Point { x, y })
}

fn clicks(point: Point, click: &Click) -> Vec<Event> {
    let modifiers = click.modifiers.iter().flat_map(|list| list.iter()).fold(0, |bits, key| bits | bit_of(*key));
    let button = click.button.unwrap_or_default();
    let held = match button {
        Button::Left => 1,
        Button::Right => 2,
        Button::Middle => 4,
    };
    let presses = (1..=click.count.map_or(1, Whole::get)).flat_map(|count| {
        [("mousePressed", held), ("mouseReleased", 0)].map(|(kind, buttons)| {
            mouse(
                kind,
                point,
                json!({ "button": button, "buttons": buttons, "clickCount": count, "modifiers": modifiers }),
            )
        })
    });
    [mouse("mouseMoved", point, json!({ "modifiers": modifiers }))].into_iter().chain(presses).collect()
}

pub fn mouse(kind: &str, Point { x, y }: Point, mut params: Value) -> Event {
    (params["type"], params["x"], params["y"]) = (kind.into(), x.into(), y.into());
    Event("Input.dispatchMouseEvent", params)
}
