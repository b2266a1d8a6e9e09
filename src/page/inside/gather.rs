//! One look at a document and at the frames inside it.

use std::cell::Cell;
use std::rc::Rc;

use futures::FutureExt;
use futures::future::{LocalBoxFuture, join_all};
use serde::Deserialize;
use serde_json::json;

use super::document::{Document, Element};
use super::facts::{Piece, Thing};
use super::masking::{self, require_whole};
use super::obstacles::{Patience, Trouble};
use super::sight::Recall;
use crate::page::Cx;
use crate::port::Millis;

const MAX_FRAMES: usize = 40;
/// Bounds a look, in about the bytes that it takes. Frames share the room that their parent leaves.
const MAX_WEIGHT: usize = 5_000_000;
/// One frame that hangs must not hide the rest of the page.
const FRAME_MS: Millis = 4_000;
/// Closed shadow roots nest, and each round opens one level.
const MAX_ROUNDS: usize = 6;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum View {
    /// Text and things, with every element that only has a listener.
    Controls,
    /// The same, without the cost of asking for listeners.
    Text,
    /// The visible HTML, as text pieces.
    Html,
    /// The same, up to at least so many characters of text in each document.
    HtmlUpTo(usize),
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Look {
    pub title: String,
    pub url: String,
    pub pieces: Vec<Piece>,
    /// Whether some of the page was left out for its size.
    pub cut: bool,
    /// Whether it ends early because it had all that was asked for.
    pub is_partial: bool,
    /// The serial of its document.
    #[serde(skip)]
    pub document: u32,
    #[serde(skip)]
    pub focused: Option<Thing>,
    /// The serials of the documents in its frames.
    #[serde(skip)]
    pub framed: Vec<u32>,
    focus: Option<u32>,
    weight: usize,
    /// Whether it met elements that may have a closed shadow root which the script does not know.
    pub(super) has_suspects: bool,
}

/// Looks at one element, or else at the whole tab.
pub async fn gather(cx: &Cx<'_>, view: View, root: Option<&Element>) -> Result<Look, Trouble> {
    let mut patience = Patience::for_obstacles(cx);
    loop {
        let gathering = Gathering { cx, view, frames_left: Cell::new(MAX_FRAMES) };
        let look = match root {
            Some(root) => {
                require_whole(cx, root).await?;
                return gathering.document(root.document.clone(), Some(root.number), MAX_WEIGHT).await;
            }
            None => async { gathering.document(Document::main(cx).await?, None, MAX_WEIGHT).await }.await,
        };
        if let Ok(look) = &look {
            Recall::make_room(cx, look.weight);
        }
        // The page may be going to another at this very moment.
        if !look.as_ref().is_err_and(Trouble::is_stale) || !patience.pause(cx).await {
            return look;
        }
    }
}

struct Gathering<'a> {
    cx: &'a Cx<'a>,
    view: View,
    frames_left: Cell<usize>,
}

impl Gathering<'_> {
    fn document(
        &self,
        document: Rc<Document>,
        root: Option<u32>,
        room: usize,
    ) -> LocalBoxFuture<'_, Result<Look, Trouble>> {
        async move {
            let mut look = self.own_look(&document, root, room).await?;
            look.document = document.world.serial;
            let mut frames = Vec::new();
            let mask = self.cx.pages.keeper.mask();
            [&mut look.title, &mut look.url].into_iter().for_each(|text| masking::finish(&mask, text));
            for piece in &mut look.pieces {
                if let Piece::Frame(frame) = piece {
                    frames.push(document.element(frame.number.unwrap_or_default()));
                }
                if let Piece::Thing(thing) | Piece::Frame(thing) = piece {
                    document.adopt(thing);
                    if look.focus.is_some() && thing.number == look.focus {
                        look.focused = Some(Thing::clone(thing));
                    }
                }
            }
            masking::mask_pieces(&mask, &mut look.pieces, look.cut);
            if !frames.is_empty() {
                let share = room.saturating_sub(look.weight) / frames.len().min(MAX_FRAMES);
                let contents = join_all(frames.iter().map(|frame| self.frame(frame, share))).await;
                splice(&mut look, contents);
            }
            Ok(look)
        }
        .boxed_local()
    }

    async fn own_look(&self, document: &Document, root: Option<u32>, room: usize) -> Result<Look, Trouble> {
        let (question, enough) = match self.view {
            View::Controls | View::Text => ("look", None),
            View::Html => ("html", None),
            View::HtmlUpTo(chars) => ("html", Some(chars)),
        };
        let ask = || document.ask::<Look>(question, json!([root, room, enough]));
        // After a first look, listeners seldom change, so the two questions go together.
        let early = (self.view != View::Controls || document.listeners.borrow().is_some()).then(ask);
        let differs = self.view == View::Controls && document.learn_listeners(self.cx).await?;
        let mut look = early.filter(|_| !differs).unwrap_or_else(ask).await?;
        for _ in 0..MAX_ROUNDS {
            if !look.has_suspects || !document.learn_closed_roots().await? {
                break;
            }
            look = ask().await?;
        }
        Ok(look)
    }

    /// A frame's content, or a word for why there is none.
    async fn frame(&self, frame: &Element, room: usize) -> Result<Look, &'static str> {
        self.frames_left.set(self.frames_left.get().checked_sub(1).ok_or("not read: too many frames")?);
        let content = async { self.document(frame.content(self.cx).await?, None, room).await };
        // An inner frame is given up on first, so that it does not take its parent with it.
        let patience = FRAME_MS / (1 + frame.document.owners().count() as Millis);
        self.cx.runtime.within(patience, content).await.ok_or("not answering")?.or(Err("not loaded"))
    }
}

fn splice(look: &mut Look, contents: Vec<Result<Look, &'static str>>) {
    let mut contents = contents.into_iter();
    for piece in std::mem::take(&mut look.pieces) {
        let Piece::Frame(mut frame) = piece else {
            look.pieces.push(piece);
            continue;
        };
        match contents.next() {
            Some(Ok(inner)) if !inner.pieces.iter().all(|piece| *piece == Piece::Break) => {
                look.pieces.push(Piece::Frame(frame));
                look.pieces.extend(inner.pieces);
                look.pieces.push(Piece::FrameEnd);
                look.cut |= inner.cut;
                look.is_partial |= inner.is_partial;
                look.weight += inner.weight;
                look.framed.extend(inner.framed.into_iter().chain([inner.document]));
                look.focused = inner.focused.or(look.focused.take());
            }
            content => {
                frame.state.push(content.and_then(Result::err).unwrap_or("empty").into());
                look.pieces.push(Piece::Thing(frame));
            }
        }
    }
}
