//! Scrolling with a real wheel.

use serde::Deserialize;
use serde_json::json;

use super::landing::{Purpose, aim, send, watch};
use super::pointer::mouse;
use crate::operation::action::{Rect, Scroll};
use crate::operation::{Failure, Pixels};
use crate::page::Cx;
use crate::page::inside::{Document, Point, attempt};
use crate::port::Millis;

const REST_MS: Millis = 1_500;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Position {
    x: f64,
    y: f64,
    max_x: f64,
    max_y: f64,
}

pub async fn scroll(cx: &Cx<'_>, scroll: &Scroll) -> Result<(), Failure> {
    let [delta_x, delta_y] = [scroll.delta_x, scroll.delta_y].map(|delta| delta.map_or(0.0, Pixels::get));
    let is_still = delta_x == 0.0 && delta_y == 0.0;
    let point = match scroll.target().map_err(Failure::invalid)? {
        Some(target) if is_still => {
            let document = attempt(cx, target, async |element, _| {
                let watching = element.document.ask::<()>("watch", json!([]));
                element.ask::<Rect>("bringIntoView", json!([true])).await?;
                watching.await.map(|()| element.document)
            });
            let document = document.await?;
            document.expect_input(cx).await?;
            come_to_rest(cx, &document, "It is in view.").await;
            return Ok(());
        }
        Some(target) => {
            attempt(cx, target, async |element, tries| aim(cx, &element, Purpose::Point, tries).await).await?
        }
        None => Document::main(cx).await?.ask::<Point>("wheelPoint", json!([])).await?,
    };
    let watched = if cx.settles { Some(watch(cx, Some(point)).await?) } else { None };
    cx.acted();
    send(cx, [mouse("mouseWheel", point, json!({ "deltaX": delta_x, "deltaY": delta_y }))]).await?;
    if let Some(document) = watched {
        come_to_rest(cx, &document, "Nothing scrolled.").await;
    }
    Ok(())
}

/// A snapshot is of the whole page, so the position is told apart from it.
pub(super) async fn come_to_rest(cx: &Cx<'_>, document: &Document, otherwise: &str) {
    let position = cx.runtime.within(REST_MS, document.ask::<Option<Position>>("comeToRest", json!([]))).await;
    let remark = match position {
        Some(Ok(Some(Position { x, y, max_x, max_y }))) => {
            let axes = [("x", x, max_x), ("y", y, max_y)].into_iter().filter(|(.., max)| *max > 0.0);
            let axes: Vec<_> = axes.map(|(axis, at, max)| format!("{axis} {at:.0} of {max:.0}")).collect();
            format!("Scrolled to {}.", axes.join(", "))
        }
        Some(Ok(None)) if document.owner.is_none() => otherwise.to_owned(),
        _ => return,
    };
    cx.tab.sight.remark.set(Some(remark).filter(|remark| cx.observe && !remark.is_empty()));
}
