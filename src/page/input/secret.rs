//! Entering a secret. The field's own document inserts it, so it cannot follow the focus to another frame or page.

use serde_json::json;

use super::fill::{Field, Kind, read, read_back};
use super::keyboard::{Selection, focus};
use super::keys::Chord;
use super::landing::{confirm, send, watch};
use super::text::is_same_text;
use crate::operation::action::Target;
use crate::operation::{Failure, Obstacle, Slug};
use crate::page::Cx;
use crate::page::inside::{Element, Trouble, attempt, wait_for_work};

/// `All` replaces the field's text, and `End` adds to it.
pub(super) async fn enter(
    cx: &Cx<'_>,
    target: Option<Target<'_>>,
    name: &Slug,
    selection: Selection,
) -> Result<(), Failure> {
    match target {
        Some(target) => attempt(cx, target, async |element, _| enter_into(cx, &element, name, selection).await).await,
        None => {
            let document = watch(cx, None).await?;
            let focused = document.element(document.ask("focused", json!([])).await?);
            enter_into(cx, &focused, name, selection).await.map_err(|trouble| trouble.tell("The focused element"))
        }
    }
}

async fn enter_into(cx: &Cx<'_>, named: &Element, name: &Slug, selection: Selection) -> Result<(), Trouble> {
    let field = read(named).await?;
    if field.kind != Kind::Text {
        return Err(Trouble::refused(Obstacle::NotEditable, "A secret goes only into a text field. Name one.".into()));
    }
    if field.is_windowed && selection == Selection::End {
        let message = "This editor shows only a part of its text, so a secret cannot safely be added to it.";
        return Err(Trouble::refused(Obstacle::NotEditable, message.into()));
    }
    let element = named.document.element(field.n);
    // Before a one-time code is made, and again since the look-up takes time.
    focus(cx, &element, selection).await?;
    let value = cx.pages.keeper.secret(name, &field.url).await?;
    focus(cx, &element, selection).await?;
    // Once some of it is in, trying again would repeat that.
    let entered = match field.max_length {
        Some(1) => spread(cx, &element, &value).await,
        _ => insert(cx, &element, &field, &value, selection).await,
    };
    entered.map_err(|trouble| Trouble::Final(trouble.tell("The field")))
}

/// All at once: a page that searches as one types would put each start of the secret into a request, unmasked.
async fn insert(
    cx: &Cx<'_>,
    element: &Element,
    field: &Field,
    value: &str,
    selection: Selection,
) -> Result<(), Trouble> {
    let before = if selection == Selection::All { "" } else { &field.held };
    let wanted = format!("{before}{value}");
    if field.max_length.is_some_and(|max| wanted.encode_utf16().count() > max) {
        return Err(Trouble::refused(Obstacle::ValueRejected, "The field is too short for this secret.".into()));
    }
    cx.acted();
    element.ask::<()>("insertSecret", json!([value])).await?;
    let kept = read_back(cx, element, |now| now.holds(&wanted)).await;
    // A row of boxes may have shared it out.
    match element.document.ask::<String>("sealChanged", json!([])).await {
        Ok(shared) if is_same_text(value, &shared) => Ok(()),
        _ if kept.is_err() => element.document.ask::<()>("wipeChanged", json!([])).await.and(kept),
        _ => kept,
    }
}

/// A box for each character, with the page moving the focus along.
async fn spread(cx: &Cx<'_>, first: &Element, value: &str) -> Result<(), Trouble> {
    let mut held = String::new();
    let mut characters = value.chars().peekable();
    let mut boxes = Vec::new();
    while let Some(character) = characters.next() {
        let next = first.document.element(first.document.ask("sealNextBox", json!([boxes.is_empty()])).await?);
        if boxes.contains(&next.number) {
            break;
        }
        boxes.push(next.number);
        if characters.peek().is_none() {
            cx.acted();
        }
        focus(cx, &next, Selection::All).await?;
        send(cx, Chord::typing(character).stroke()).await?;
        confirm(cx, &next.document).await?;
        // A page may take a whole code at once, and clear or remove its boxes.
        if characters.peek().is_none() {
            held.push(character);
        } else {
            wait_for_work(cx).await?;
            held += &read(&next).await?.held;
        }
    }
    if is_same_text(value, &held) {
        return Ok(());
    }
    first.document.ask::<()>("wipeChanged", json!([])).await?;
    Err(Trouble::refused(Obstacle::ValueRejected, "The boxes did not take all of the secret. Take a snapshot.".into()))
}
