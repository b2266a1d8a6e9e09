//! From a caller's target to one element.

use std::rc::Rc;

use futures::future::OptionFuture;
use serde::Deserialize;
use serde_json::json;

use super::document::{Document, Element};
use super::facts::{Thing, Why};
use super::gather::{View, gather};
use super::obstacles::{Patience, Trouble};
use super::refs::Address;
use crate::operation::action::Target;
use crate::operation::{Failure, Obstacle};
use crate::page::Cx;
use crate::port::Millis;

const FRAME_QUERY_MS: Millis = 2_000;
/// Stands for the one match of the latest selector, here and in refs.js.
const ALIAS: u32 = u32::MAX;

/// Does `work` on the target, again and again while something that may pass is in the way. It is given the number of
/// earlier tries, and must have changed nothing when it asks for another.
pub async fn attempt<T>(
    cx: &Cx<'_>,
    target: Target<'_>,
    mut work: impl AsyncFnMut(Element, u32) -> Result<T, Trouble>,
) -> Result<T, Failure> {
    let mut patience = Patience::for_obstacles(cx);
    let mut tries = 0;
    // In one document, and with no secret for a selector to spell out, the page alone can tell that it has one match.
    let mut may_presume = cx.tab.frames().len() == 1 && cx.pages.keeper.mask().is_empty();
    loop {
        let mut presumption = None;
        let element = match target {
            Target::Ref(name) => find_ref(cx, name.as_str()),
            Target::Selector(selector) if std::mem::take(&mut may_presume) => Document::main(cx).await.map(|main| {
                presumption = Some(main.ask_soon::<bool>("aliasOnlyMatch", json!([selector])));
                main.element(ALIAS)
            }),
            Target::Selector(selector) => Box::pin(find_selector(cx, selector)).await,
        };
        let trouble = match async { Box::pin(work(element?, tries)).await }.await {
            Ok(done) => return Ok(done),
            Err(trouble) => trouble,
        };
        if let Some(Ok(false)) = OptionFuture::from(presumption).await {
            continue;
        }
        let is_final = matches!(trouble, Trouble::Final(_)) || (trouble.is_stale() && matches!(target, Target::Ref(_)));
        if is_final || !patience.pause(cx).await {
            return Err(trouble.about(target));
        }
        tries += 1;
    }
}

pub fn find_ref(cx: &Cx<'_>, name: &str) -> Result<Element, Trouble> {
    let address = Address::parse(name).filter(|address| address.generation == cx.generation).ok_or(Why::Stale)?;
    Ok(cx.tab.sight.document(address.document).ok_or(Why::Stale)?.element(address.number))
}

#[derive(Deserialize)]
pub struct Matches {
    count: usize,
    first: Vec<Thing>,
    /// Whether any of them is visible.
    pub shown: bool,
    /// The values of the attributes that the selector compares, or `None` if it must not.
    compared: Option<Vec<String>>,
}

/// The matches in each document, shadow roots included.
pub async fn query(cx: &Cx<'_>, selector: &str) -> Result<Vec<(Rc<Document>, Matches)>, Trouble> {
    let mask = cx.pages.keeper.mask();
    let ask = async |document: Rc<Document>| {
        let mut matches: Option<Matches> = document.ask("query", json!([selector, !mask.is_empty()])).await?;
        let is_harmless = |values: &[String]| values.iter().all(|value| mask.apply(value) == **value);
        if matches.as_mut().is_some_and(|matches| !matches.compared.take().as_deref().is_some_and(is_harmless)) {
            let message = "This selector compares an attribute that may hold a secret. Use another, or a `ref`.";
            return Err(Failure::invalid(message).into());
        }
        let invalid = || Failure::invalid(format!("`{selector}` is not a CSS selector. Correct it, or use a `ref`."));
        Ok::<_, Trouble>((document, matches.ok_or_else(invalid)?))
    };
    let main = ask(Document::main(cx).await?).await?;
    if main.1.count > 0 && cx.tab.frames().len() == 1 {
        return Ok(vec![main]);
    }
    // A look finds the visible frames, and the closed shadow roots.
    let look = gather(cx, View::Text, None).await?;
    let mut found = Vec::new();
    for document in [look.document].into_iter().chain(look.framed).filter_map(|serial| cx.tab.sight.document(serial)) {
        let silent = || Trouble::not_yet(Obstacle::Busy, "A frame is not answering. Try again, or use a `ref`.".into());
        match cx.runtime.within(FRAME_QUERY_MS, ask(document)).await.ok_or_else(silent)? {
            Err(trouble) if trouble.is_stale() => {}
            matches => found.push(matches?),
        }
    }
    Ok(found)
}

async fn find_selector(cx: &Cx<'_>, selector: &str) -> Result<Element, Trouble> {
    let found = query(cx, selector).await?;
    let count: usize = found.iter().map(|(_, matches)| matches.count).sum();
    let mut things =
        found.iter().flat_map(|(document, matches)| matches.first.iter().map(move |thing| (document, thing)));
    if count > 1 {
        let lines = things.take(5).map(|(document, thing)| {
            let mut thing = thing.clone();
            document.adopt(&mut thing);
            thing.line()
        });
        let first = lines.collect::<Vec<_>>().join("\n");
        let message =
            format!("`{selector}` matches {count} elements. Narrow it, or use a `ref`. The first are:\n{first}");
        return Err(Trouble::refused(Obstacle::Ambiguous, message));
    }
    let only = things.next().and_then(|(document, thing)| Some(document.element(thing.number?)));
    only.ok_or_else(|| Trouble::not_yet(Obstacle::NotFound, format!("Nothing matches `{selector}`. Take a snapshot.")))
}
