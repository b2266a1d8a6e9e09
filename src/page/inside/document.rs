//! One frame's document, and the elements in it.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::rc::{Rc, Weak};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::facts::{Hindrance, Origin, Thing, Why};
use super::masking;
use super::obstacles::Trouble;
use super::refs::Address;
use super::round::Round;
use crate::cdp;
use crate::operation::action::Rect;
use crate::page::{Arg, Cx, Keeper, World};
use crate::port::Millis;
use crate::vault::Mask;

pub const DRAW_MS: Millis = 400;

pub struct Document {
    pub world: World,
    /// The frame element that holds it.
    pub owner: Option<Element>,
    generation: u32,
    keeper: Rc<dyn Keeper>,
    /// The questions that have yet to be sent.
    round: RefCell<Weak<Round>>,
    /// The id of each frame element's frame.
    frames: RefCell<HashMap<u32, String>>,
    /// The nodes with listeners that the script has been told of, once they have been asked for.
    pub(super) listeners: RefCell<Option<HashSet<i64>>>,
    /// With the frame's document that it is of.
    pub(super) page_handle: RefCell<Option<(u32, String)>>,
}

/// A node as the debugger knows it.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Node {
    pub backend_node_id: i64,
    frame_id: Option<String>,
}

#[derive(Clone)]
pub struct Element {
    pub document: Rc<Document>,
    pub number: u32,
}

impl Document {
    pub(super) fn new(cx: &Cx<'_>, world: World, owner: Option<Element>) -> Self {
        let (round, frames, listeners, page_handle) = Default::default();
        Self {
            world,
            owner,
            generation: cx.generation,
            keeper: cx.pages.keeper.clone(),
            round,
            frames,
            listeners,
            page_handle,
        }
    }

    pub async fn main(cx: &Cx<'_>) -> Result<Rc<Self>, Trouble> {
        Self::of_frame(cx, &cx.tab.main_frame().id, None).await
    }

    async fn of_frame(cx: &Cx<'_>, frame_id: &str, owner: Option<Element>) -> Result<Rc<Self>, Trouble> {
        let world = cx.tab.world(frame_id).await?;
        if let Some(known) = cx.tab.sight.document(world.serial) {
            return Ok(known);
        }
        let document = Rc::new(Self::new(cx, world, owner));
        if cx.generation > 0 {
            // What a person had the page copy is not the agent's to paste.
            drop(document.ask::<()>("forgetCopied", json!([])));
        }
        cx.tab.sight.keep(document.clone(), |frame_id| cx.tab.frame(frame_id).is_some());
        Ok(document)
    }

    /// Puts a question to the script. It is sent at once, so several cost one round trip.
    pub fn ask<T: DeserializeOwned>(
        &self,
        question: &str,
        arguments: Value,
    ) -> impl Future<Output = Result<T, Trouble>> + use<T> {
        let answer = self.ask_soon(question, arguments);
        self.send_round();
        answer
    }

    /// Goes in one message with the next question, unless it is awaited or dropped first. The page does not run
    /// between the two, unless this one waits for it, as `letPageAnswer` does.
    pub fn ask_soon<T: DeserializeOwned>(
        &self,
        question: &str,
        arguments: Value,
    ) -> impl Future<Output = Result<T, Trouble>> + use<T> {
        let open = self.round.borrow().upgrade().filter(|round| round.is_open());
        let round = open.unwrap_or_else(|| Round::new(self.world.clone()));
        self.round.replace(Rc::downgrade(&round));
        self.heed(round.add(preceded_by(question.into(), arguments)))
    }

    /// [`Self::ask`], for arguments that are handles.
    pub fn ask_with<T: DeserializeOwned>(
        &self,
        question: &str,
        mut arguments: Vec<Arg>,
    ) -> impl Future<Output = Result<T, Trouble>> + use<T> {
        self.send_round();
        arguments.insert(0, Arg::Value(question.into()));
        let reply = self.world.call_with::<String>("answer", arguments);
        self.heed(async { serde_json::from_str(&reply.await?).or(Err(cdp::Error::Malformed)) })
    }

    /// Sends the questions that are waiting for company.
    pub fn send_round(&self) {
        self.round.take().upgrade().inspect(|round| _ = round.send());
    }

    fn heed<T, Answer: Future<Output = Result<Result<T, Hindrance>, cdp::Error>>>(
        &self,
        answer: Answer,
    ) -> impl Future<Output = Result<T, Trouble>> + use<T, Answer> {
        let (document, generation, keeper) = (self.world.serial, self.generation, self.keeper.clone());
        async move {
            answer.await?.map_err(|mut hindrance| {
                if let Some(thing) = &mut hindrance.by {
                    adopt(thing, document, generation, &keeper.mask());
                }
                Trouble::Hindered(hindrance)
            })
        }
    }

    /// Describes the node that one of the script's methods gives.
    pub(super) async fn describe(&self, method: &str, arguments: Vec<Arg>) -> Result<Node, Trouble> {
        #[derive(Deserialize)]
        struct Described {
            node: Node,
        }
        let handle = json!({ "objectId": self.world.handle(method, arguments).await?.ok_or(Why::Stale)? });
        let described = self.world.session.send::<Described>("DOM.describeNode", handle.clone());
        self.world.session.tell("Runtime.releaseObject", handle);
        Ok(described.await?.node)
    }

    /// Makes a thing from the script fit to be shown: it gets its ref, and is masked and cut.
    pub fn adopt(&self, thing: &mut Thing) {
        adopt(thing, self.world.serial, self.generation, &self.keeper.mask());
    }

    /// Call before sending it input.
    pub async fn expect_input(self: &Rc<Self>, cx: &Cx<'_>) -> Result<(), Trouble> {
        if !self.keeper.mask().is_empty() && !cx.by_member {
            let focused: String = self.ask("protect", json!([true])).await?;
            if self.keeper.mask().apply(&focused) != focused {
                self.ask::<()>("sealFocused", json!([])).await?;
            }
        }
        cx.pulse.forget();
        cx.tab.sight.watch(self, cx.runtime.now());
        Ok(())
    }

    pub fn element(self: &Rc<Self>, number: u32) -> Element {
        Element { document: self.clone(), number }
    }

    /// The frame elements that hold it, innermost first.
    pub fn owners(&self) -> impl Iterator<Item = &Element> {
        std::iter::successors(self.owner.as_ref(), |owner| owner.document.owner.as_ref())
    }

    /// Waits until it has been drawn anew, which a frame that is out of view never is.
    pub async fn next_frames(&self, cx: &Cx<'_>) {
        cx.runtime.within(DRAW_MS, self.ask::<()>("nextFrames", json!([]))).await;
    }

    /// Moves a box from this document's viewport to the tab's.
    pub async fn to_viewport(&self, mut rect: Rect) -> Result<Rect, Trouble> {
        for owner in self.owners() {
            let Origin { x, y, scale } = owner.ask("frameOrigin", json!([])).await?;
            let (width, height) = (rect.width * scale, rect.height * scale);
            rect = Rect { x: x + rect.x * scale, y: y + rect.y * scale, width, height };
        }
        Ok(rect)
    }
}

fn adopt(thing: &mut Thing, document: u32, generation: u32, mask: &Mask) {
    thing.r#ref = thing.number.map(|number| Address { document, number, generation }.spell());
    masking::finish_thing(mask, thing);
}

fn preceded_by(first: Value, rest: Value) -> Value {
    let rest = if let Value::Array(rest) = rest { rest } else { vec![rest] };
    [first].into_iter().chain(rest).collect()
}

impl Element {
    /// [`Document::ask`], with this element for the first argument.
    pub fn ask<T: DeserializeOwned>(
        &self,
        question: &str,
        more: Value,
    ) -> impl Future<Output = Result<T, Trouble>> + use<T> {
        self.document.ask(question, preceded_by(self.number.into(), more))
    }

    /// The document inside a frame element.
    pub async fn content(&self, cx: &Cx<'_>) -> Result<Rc<Document>, Trouble> {
        let known = self.document.frames.borrow().get(&self.number).cloned();
        // An element that is put back in the page gets a new frame.
        let frame_id = match known.filter(|frame_id| cx.tab.frame(frame_id).is_some()) {
            Some(frame_id) => frame_id,
            None => self
                .document
                .describe("element", vec![Arg::Value(self.number.into())])
                .await?
                .frame_id
                .ok_or(Why::Stale)?,
        };
        let mut frames = self.document.frames.take();
        frames.retain(|_, frame_id| cx.tab.frame(frame_id).is_some());
        frames.insert(self.number, frame_id.clone());
        self.document.frames.replace(frames);
        Document::of_frame(cx, &frame_id, Some(self.clone())).await
    }
}
