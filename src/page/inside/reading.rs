//! The operations that read a page, and what other operations need to know of one.

use serde::Deserialize;
use serde_json::json;

use super::changes::LastLook;
use super::document::Document;
use super::facts::{Piece, Tag, Thing};
use super::gather::{Look, View, gather};
use super::lines::{self, quote};
use super::masking;
use super::obstacles::Trouble;
use super::parts::Part;
use super::refs::Address;
use super::resolve::{attempt, query};
use super::sight::Recall;
use crate::operation::action::{
    Inspect, InspectResult, Mode, ReadPage, ReadResult, Rect, Snapshot, SnapshotResult, Target,
};
use crate::operation::bounds::MAX_SNAPSHOT_BYTES;
use crate::operation::{Failure, MarkdownResult, Whole, cut_to_bytes};
use crate::page::{Cx, markdown};

const TOO_LARGE: &str = "(The page is too large to read whole. Name a part of it with `selector`.)";
const MAX_INSPECTED_BYTES: usize = 8_000;
const MAX_ATTRIBUTE_BYTES: usize = 1_000;

pub async fn snapshot(cx: &Cx<'_>, snapshot: &Snapshot) -> Result<SnapshotResult, Failure> {
    let Part { text, truncated, cursor } = match &snapshot.cursor {
        Some(cursor) => Recall::of(cx).parts.next(cursor, snapshot.max_chars)?,
        None => {
            let target = snapshot.target().map_err(Failure::invalid)?;
            let look = look_at(cx, View::Controls, target).await?;
            let full = page_text(&look, lines::full(&look.pieces));
            let mut text = match snapshot.mode.unwrap_or_default() {
                Mode::Full => full.clone(),
                Mode::Interactive => page_text(&look, lines::interactive(&look.pieces)),
            };
            if let Some(wanted) = &snapshot.find {
                let found = lines::find(&text, wanted);
                text = page_text(&look, if found.is_empty() { "(No line has that text.)".into() } else { found });
            }
            if target.is_none() {
                text = format!("Title: {}\nURL: {}\n{text}", quote(&look.title), look.url.replace(']', "%5D"));
                Recall::of(cx).last_look.replace(Some(LastLook::of(&look, full)));
            }
            let part = first_part(cx, text, snapshot.max_chars.map(Whole::get));
            Part { truncated: part.truncated || look.cut, ..part }
        }
    };
    Ok(SnapshotResult { tree: text, truncated, cursor })
}

pub async fn read(cx: &Cx<'_>, read: &ReadPage) -> Result<ReadResult, Failure> {
    let Part { text, truncated, cursor } = match &read.cursor {
        Some(cursor) => Recall::of(cx).parts.next(cursor, read.max_chars)?,
        None => {
            // With no cursor to follow, only the start is ever shown.
            let view = if read.max_chars.is_none() { html_start(cx, MAX_SNAPSHOT_BYTES) } else { View::Html };
            let look = look_at(cx, view, read.target().map_err(Failure::invalid)?).await?;
            let part = first_part(cx, page_text(&look, markdown_of(&look)), read.max_chars.map(Whole::get));
            Part { truncated: part.truncated || look.cut || look.is_partial, ..part }
        }
    };
    Ok(ReadResult { text, truncated, cursor })
}

/// What the tab shows, from its start.
pub async fn markdown(cx: &Cx<'_>, url: String, max_chars: u32) -> Result<MarkdownResult, Failure> {
    let look = gather(cx, html_start(cx, max_chars as usize), None).await?;
    let start = MarkdownResult::bounded(url, markdown_of(&look), max_chars);
    Ok(MarkdownResult { truncated: start.truncated || look.cut || look.is_partial, ..start })
}

/// Masking needs the whole text, since it shortens it.
fn html_start(cx: &Cx<'_>, chars: usize) -> View {
    if cx.pages.keeper.mask().is_empty() { View::HtmlUpTo(chars) } else { View::Html }
}

pub async fn inspect(cx: &Cx<'_>, inspect: &Inspect) -> Result<InspectResult, Failure> {
    #[derive(Deserialize)]
    struct Inspected {
        thing: Thing,
        state: Vec<String>,
        r#box: Rect,
        attributes: Vec<(String, String)>,
        html: String,
        /// Its text, which markup may split.
        text: String,
    }

    attempt(cx, inspect.target().map_err(Failure::invalid)?, async |element, _| {
        masking::require_whole(cx, &element).await?;
        let Inspected { mut thing, mut state, r#box, attributes, mut html, text } =
            element.ask("inspect", json!([])).await?;
        element.document.adopt(&mut thing);
        state.retain(|word| !thing.is(word));
        state.append(&mut thing.state);
        let mask = cx.pages.keeper.mask();
        masking::finish(&mask, &mut html);
        if mask.apply(&text) != text {
            html = "(Not shown, because its text holds a secret.)".into();
        }
        let mut truncated = html.ends_with('…') | cut_to_bytes(&mut html, MAX_INSPECTED_BYTES);
        let mut room = MAX_INSPECTED_BYTES;
        let attributes = attributes.into_iter().map_while(|(mut name, mut value)| {
            [&mut name, &mut value].into_iter().for_each(|text| masking::finish(&mask, text));
            truncated |= cut_to_bytes(&mut value, MAX_ATTRIBUTE_BYTES) || name.len() + value.len() > room;
            room = room.checked_sub(name.len() + value.len())?;
            Some((name, value))
        });
        let attributes = attributes.collect();
        let r#box = element.document.to_viewport(r#box).await?;
        let Thing { r#ref, role, name, value, .. } = thing;
        Ok(InspectResult {
            r#ref: r#ref.unwrap_or_default(),
            role,
            name,
            value,
            state,
            r#box,
            attributes,
            html,
            truncated,
        })
    })
    .await
}

/// Scrolls a target into view, and gives its x, y, width and height in the tab's viewport.
pub async fn bounds(cx: &Cx<'_>, target: Target<'_>) -> Result<[f64; 4], Failure> {
    attempt(cx, target, async |element, _| {
        let in_frame = element.document.owner.is_some();
        let rect = element.ask("bringIntoView", json!([in_frame])).await?;
        if in_frame {
            // The frames around it scroll a moment later.
            Document::main(cx).await?.next_frames(cx).await;
        }
        let Rect { x, y, width, height } = element.document.to_viewport(rect).await?;
        Ok([x, y, width, height])
    })
    .await
}

/// Whether any frame shows the text, whatever its case and spacing.
pub async fn shows(cx: &Cx<'_>, text: &str) -> Result<bool, Failure> {
    let wanted = lines::fold(text);
    let is_in = |look: &Look| lines::words(&look.pieces).contains(&wanted);
    // A part of the page cannot be masked, and would let a caller guess at a secret.
    if cx.pages.keeper.mask().is_empty() {
        let near = async { Document::main(cx).await?.ask::<Option<Look>>("lookNear", json!([wanted])).await };
        if near.await.is_ok_and(|near| near.is_some_and(|near| !near.has_suspects && is_in(&near))) {
            return Ok(true);
        }
    }
    Ok(is_in(&gather(cx, View::Text, None).await?))
}

/// Whether any frame shows an element that matches.
pub async fn has(cx: &Cx<'_>, selector: &str) -> Result<bool, Failure> {
    match query(cx, selector).await {
        Err(trouble) if trouble.is_stale() => Ok(false),
        found => Ok(found?.iter().any(|(_, matches)| matches.shown)),
    }
}

async fn look_at(cx: &Cx<'_>, view: View, target: Option<Target<'_>>) -> Result<Look, Failure> {
    match target {
        Some(target) => attempt(cx, target, async |element, _| gather(cx, view, Some(&element)).await).await,
        None => gather(cx, view, None).await.map_err(Trouble::into),
    }
}

fn markdown_of(look: &Look) -> String {
    let escape =
        |text: &str| text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;");
    let mut html = String::new();
    for piece in &look.pieces {
        match piece {
            Piece::Text(text) => html += &escape(text),
            Piece::Cell => html += " | ",
            Piece::Tag(Tag(name, attributes)) => {
                let attributes = attributes.iter().map(|(name, value)| format!(" {name}=\"{}\"", escape(value)));
                html += &format!("<{name}{}>", attributes.collect::<String>());
            }
            _ => {}
        }
    }
    markdown::convert(&html, &look.url)
}

/// Says so if there is nothing to show, or more than could be read.
pub(super) fn page_text(look: &Look, text: String) -> String {
    match text {
        _ if look.cut && !text.ends_with(TOO_LARGE) => format!("{text}\n{TOO_LARGE}"),
        _ if text.is_empty() => "(Nothing is shown.)".into(),
        _ => text,
    }
}

pub(super) fn first_part(cx: &Cx<'_>, text: String, max_chars: Option<u32>) -> Part {
    let name = Address { document: 0, number: cx.next_serial(), generation: cx.generation }.spell();
    Recall::of(cx).parts.first(name, text, max_chars)
}
