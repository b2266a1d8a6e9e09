//! Typing, and pressing keys.

use std::rc::Rc;

use serde::Serialize;
use serde_json::json;

use super::keys::Chord;
use super::landing::{Event, confirm, send, send_last, watch, watch_if_needed};
use super::scroll::come_to_rest;
use super::secret;
use crate::operation::Failure;
use crate::operation::action::{Press, Type};
use crate::page::Cx;
use crate::page::inside::{Document, Element, Trouble, attempt};
use crate::port::Millis;

/// So many characters go one at a time, which lets a page move the focus between them. The rest go in bursts.
const SINGLY: usize = 100;
const BURST: usize = 200;
const CATCH_UP_MS: Millis = 5_000;

/// What the keys will replace.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Selection {
    All,
    End,
    Keep,
}

/// [`confirm`] must follow the keys.
pub(super) async fn focus(cx: &Cx<'_>, element: &Element, selection: Selection) -> Result<(), Trouble> {
    let around: Vec<_> =
        element.document.owners().map(|owner| owner.document.ask::<()>("guardKeys", json!([]))).collect();
    let needs_key: bool = element.ask("focus", json!([selection])).await?;
    for guarded in around {
        guarded.await?;
    }
    element.document.expect_input(cx).await?;
    if needs_key { select_by_key(cx, element, selection).await } else { Ok(()) }
}

/// An editor that draws only a part of its text must make the selection itself.
pub(super) async fn select_by_key(cx: &Cx<'_>, element: &Element, selection: Selection) -> Result<(), Trouble> {
    let chord = match (selection, element.document.ask("isMac", json!([])).await?) {
        (Selection::All, false) => "Control+a",
        (Selection::All, true) => "Meta+a",
        (_, false) => "Control+End",
        (_, true) => "Meta+ArrowDown",
    };
    send(cx, Chord::parse(chord).iter().flat_map(Chord::events)).await?;
    element.document.next_frames(cx).await;
    // This arms the guard anew, for the keys that matter.
    element.ask::<bool>("focus", json!([Selection::Keep])).await.map(drop)
}

pub async fn type_text(cx: &Cx<'_>, typed: &Type) -> Result<(), Failure> {
    let target = typed.target().map_err(Failure::invalid)?;
    if let Some(name) = &typed.secret {
        return Box::pin(secret::enter(cx, target, name, Selection::End)).await;
    }
    let characters: Vec<char> = typed.text.as_deref().unwrap_or_default().replace("\r\n", "\n").chars().collect();
    let mut rest = &characters[..];
    match target {
        Some(target) => {
            let first = rest.split_off_first();
            attempt(cx, target, async |element, _| {
                focus(cx, &element, Selection::End).await?;
                if rest.is_empty() {
                    cx.acted();
                }
                send(cx, first.into_iter().flat_map(keys_for)).await?;
                confirm(cx, &element.document).await.or_else(|trouble| first.map_or(Ok(()), |_| Err(trouble)))
            })
            .await?;
        }
        None => watch_if_needed(cx, None).await?,
    }
    let (text, enter) = rest.split_at(rest.len() - usize::from(rest.ends_with(&['\n'])));
    let (singly, bursts) = text.split_at(text.len().min(SINGLY));
    let mut groups = singly.chunks(1).chain(bursts.chunks(BURST)).peekable();
    while let Some(characters) = groups.next() {
        if groups.peek().is_none() && enter.is_empty() {
            cx.acted();
        }
        send(cx, characters.iter().flat_map(keys_for)).await?;
    }
    if cx.tab.pace.has_moved_since(cx.started) {
        // The browser takes keys sooner than it tells of the changes of address that they made.
        cx.tab.responds_within(CATCH_UP_MS).await;
    }
    if !enter.is_empty() {
        // It may send a form.
        cx.tab.pace.wait_for_room(cx.runtime).await;
        cx.acted();
        send(cx, enter.iter().flat_map(keys_for)).await?;
    }
    cx.tab.sight.watched_at.set(cx.runtime.now());
    Ok(())
}

fn keys_for(character: &char) -> Vec<Event> {
    match character {
        // The Tab key would send the rest of the text to another field.
        '\t' => vec![insert("\t")],
        _ => Chord::typing(*character).stroke().into(),
    }
}

pub(super) fn insert(text: &str) -> Event {
    Event("Input.insertText", json!({ "text": text }))
}

pub async fn press(cx: &Cx<'_>, press: &Press) -> Result<(), Failure> {
    let chord = Chord::parse(&press.key).map_err(|problem| Failure::invalid(format!("Invalid press: {problem}")))?;
    let play = async |document: &Rc<Document>| {
        cx.acted();
        match chord.clipboard_command() {
            Some(command) => document.ask("playChord", json!([command, chord.event_init(), cx.clipboard.read()])).await,
            None => send(cx, chord.events()).await,
        }
    };
    let document = match press.target().map_err(Failure::invalid)? {
        Some(target) => {
            let pressed = attempt(cx, target, async |element, _| {
                focus(cx, &element, Selection::Keep).await?;
                play(&element.document).await?;
                confirm(cx, &element.document).await.map(|()| element.document)
            });
            pressed.await?
        }
        None if chord.clipboard_command().is_none() && !chord.may_scroll() => {
            watch_if_needed(cx, None).await?;
            return Ok(send_last(cx, chord.events()).await?);
        }
        None => {
            let document = watch(cx, None).await?;
            play(&document).await?;
            document
        }
    };
    if chord.may_scroll() {
        come_to_rest(cx, &document, "").await;
    }
    Ok(())
}
