//! Covering secrets while a picture or a PDF is made. Texts come here to be searched: no secret is sent to a page.

use std::mem::DropGuard;

use futures::future::{join_all, try_join_all};
use serde::Deserialize;
use serde_json::json;

use super::document::Document;
use super::gather::{View, gather};
use super::obstacles::Trouble;
use crate::operation::{Failure, Obstacle, Recovery};
use crate::page::Cx;
use crate::port::Millis;
use crate::vault::Mask;

const MAX_TRIES: usize = 3;
const FRAME_MS: Millis = 5_000;
const DRAW_MS: Millis = 1_500;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Medium {
    Screen,
    /// A PDF also holds the title, and where each link leads.
    Paper,
}

#[derive(Deserialize)]
struct Texts {
    /// What may be drawn, in order.
    drawn: Vec<String>,
    /// What only a PDF would hold.
    embedded: Vec<String>,
    cut: bool,
}

/// Runs `capture` with every secret covered, and again if the page has shown one anew meanwhile.
pub async fn covered<T>(
    cx: &Cx<'_>,
    medium: Medium,
    capture: impl AsyncFn() -> Result<T, Failure>,
) -> Result<T, Failure> {
    if cx.by_member || cx.pages.keeper.mask().is_empty() {
        return Box::pin(capture()).await;
    }
    // A look finds the closed shadow roots.
    gather(cx, View::Text, None).await?;
    let mut documents = DropGuard::new(Vec::<Document>::new(), |documents| {
        documents.iter().for_each(|document| drop(document.ask::<()>("uncover", json!([]))));
    });
    cover_all(cx, medium, &mut documents).await?;
    for _ in 0..MAX_TRIES {
        let captured = Box::pin(capture()).await?;
        if !cover_all(cx, medium, &mut documents).await? {
            return Ok(captured);
        }
    }
    Err(uncovered("The page keeps drawing a secret anew"))
}

/// Tells whether anything was newly covered. Frames out of sight count too, since print styles may show them.
async fn cover_all(cx: &Cx<'_>, medium: Medium, documents: &mut Vec<Document>) -> Result<bool, Failure> {
    let frames = cx.tab.frames();
    let worlds = join_all(frames.iter().map(|frame| cx.runtime.within(FRAME_MS, cx.tab.world(&frame.id)))).await;
    for world in worlds {
        match world.ok_or_else(silent)? {
            Ok(world) if documents.iter().all(|known| known.world.serial != world.serial) => {
                documents.push(Document::new(cx, world, None));
            }
            Err(error) if !error.is_gone() => return Err(error.into()),
            _ => {}
        }
    }
    let mask = cx.pages.keeper.mask();
    let mut changed = Vec::new();
    // One at a time, since each may send megabytes.
    for document in documents.iter() {
        match cx.runtime.within(FRAME_MS, cover(document, &mask, medium)).await.ok_or_else(silent)? {
            Err(trouble) if trouble.is_stale() => {}
            outcome => changed.extend(outcome?.then_some(document)),
        }
    }
    if medium == Medium::Screen {
        show_covers(cx, &changed, documents).await?;
    }
    Ok(!changed.is_empty())
}

/// Only the tab's own process draws anew for a picture. If another does not, as when it is out of view, no frame is shown.
async fn show_covers(cx: &Cx<'_>, changed: &[&Document], documents: &[Document]) -> Result<(), Failure> {
    let is_remote = |document: &&Document| document.world.session != cx.tab.session;
    let drawing = changed.iter().copied().filter(is_remote).map(|document| document.ask::<()>("drawCovers", json!([])));
    if cx.runtime.within(DRAW_MS, try_join_all(drawing)).await.is_some_and(|drawn| drawn.is_ok()) {
        return Ok(());
    }
    let hiding = documents.iter().filter(|document| !is_remote(document));
    let hidden = join_all(hiding.map(|document| document.ask::<()>("coverFrames", json!([]))));
    let hidden = cx.runtime.within(FRAME_MS, hidden).await.ok_or_else(silent)?;
    hidden
        .into_iter()
        .filter_map(Result::err)
        .find(|trouble| !trouble.is_stale())
        .map_or(Ok(()), |trouble| Err(trouble.into()))
}

async fn cover(document: &Document, mask: &Mask, medium: Medium) -> Result<bool, Trouble> {
    let Texts { drawn, embedded, cut } = document.ask("texts", json!([])).await?;
    if cut {
        return Err(uncovered("The page is too large to search for secrets").into());
    }
    if medium == Medium::Paper && embedded.iter().any(|text| mask.apply(text) != **text) {
        return Err(uncovered("A secret is in the page's title, address or links, which a PDF would hold").into());
    }
    let mut masked = drawn.clone();
    mask.apply_across(&mut masked.iter_mut().collect::<Vec<_>>());
    let indexes: Vec<_> = (0..)
        .zip(drawn.iter().zip(&masked))
        .filter(|(_, (was, is))| was != is)
        .map(|(index, _): (u32, _)| index)
        .collect();
    document.ask("cover", json!([indexes])).await
}

fn silent() -> Failure {
    uncovered("A frame that may show a secret is not answering")
}

fn uncovered(why: &str) -> Failure {
    Failure::action_failed(
        Obstacle::Busy,
        Recovery::Observe,
        format!("{why}, so it cannot be covered. Take a snapshot."),
    )
}
