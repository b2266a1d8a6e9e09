//! What one viewer is sent. It must acknowledge each message, so nothing piles up behind a slow one.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use futures::future::join;
use serde_json::Value;

use super::cast::{self, Picture};
use super::scene::{self, Scene, Titles};
use crate::page::pages::Pages;
use crate::port::Millis;

/// How many messages may be unacknowledged.
const WINDOW: usize = 4;
/// After this long with no room, a viewer no longer counts as watching.
const STALL_MS: Millis = 1_000;
const MAX_REPLIES: usize = 8;
/// No event tells of a new title.
const TITLES_MS: Millis = 1_000;

pub struct Outbox<'a> {
    pages: &'a Pages,
    send: &'a dyn Fn(&str),
    receipts: RefCell<Vec<u32>>,
    replies: RefCell<VecDeque<(&'static str, Value)>>,
    new_titles: RefCell<Option<Titles>>,
}

/// What the viewer was last told.
#[derive(Default)]
struct Told {
    scene: Option<Scene>,
    titles: Titles,
    picture: Option<Rc<Picture>>,
}

impl<'a> Outbox<'a> {
    pub fn new(pages: &'a Pages, send: &'a dyn Fn(&str)) -> Self {
        Self { pages, send, receipts: RefCell::default(), replies: RefCell::default(), new_titles: RefCell::default() }
    }

    pub fn seen(&self, receipt: u32) {
        self.receipts.borrow_mut().retain(|each| *each != receipt);
        self.pages.changed.notify();
    }

    pub fn reply(&self, kind: &'static str, body: Value) {
        let mut replies = self.replies.borrow_mut();
        if replies.len() == MAX_REPLIES {
            replies.pop_front();
        }
        replies.push_back((kind, body));
        self.pages.changed.notify();
    }

    pub fn notice(&self, text: &str) {
        self.reply("notice", text.into());
    }

    /// Never ends.
    pub async fn deliver(&self) {
        let messages = async {
            let (mut told, mut demand) = (Told::default(), None);
            loop {
                if self.has_room() {
                    demand.get_or_insert_with(|| cast::demand(self.pages));
                    self.pages.changed.until(|| self.send_next(&mut told)).await;
                } else if self.pages.runtime.within(STALL_MS, self.room()).await.is_none() {
                    demand = None;
                    self.room().await;
                }
            }
        };
        join(messages, self.read_titles()).await;
    }

    fn has_room(&self) -> bool {
        self.receipts.borrow().len() < WINDOW
    }

    async fn room(&self) {
        self.pages.changed.until(|| self.has_room().then_some(())).await;
    }

    /// The scene goes before the picture, so that no page is ever shown under the address of the one before it.
    fn send_next(&self, told: &mut Told) -> Option<()> {
        let scene = Scene::of(self.pages);
        let titles = self.new_titles.take().filter(|titles| *titles != told.titles);
        if titles.is_some() || told.scene.as_ref() != Some(&scene) {
            told.titles = titles.unwrap_or_else(|| std::mem::take(&mut told.titles));
            self.post("tabs", &told.scene.insert(scene).json(self.pages, &told.titles));
        } else if let Some((kind, body)) = self.replies.borrow_mut().pop_front() {
            self.post(kind, &body.to_string());
        } else {
            let is_new = |picture: &Rc<Picture>| told.picture.as_ref() != Some(picture);
            let picture = self.pages.cast.latest().filter(is_new).filter(|picture| scene.shows(picture))?;
            self.post("picture", &told.picture.insert(picture).json);
        }
        Some(())
    }

    /// A receipt cannot be guessed, so only a viewer that reads can make room.
    fn post(&self, kind: &str, json: &str) {
        let [a, b, c, d, ..] = self.pages.runtime.random();
        let receipt = u32::from_le_bytes([a, b, c, d]);
        self.receipts.borrow_mut().push(receipt);
        (self.send)(&format!(r#"{{"receipt":{receipt},"{kind}":{json}}}"#));
    }

    async fn read_titles(&self) {
        loop {
            self.room().await;
            let titles = scene::titles(self.pages).await;
            self.new_titles.replace(Some(titles));
            self.pages.changed.notify();
            self.pages.runtime.sleep(TITLES_MS).await;
        }
    }
}
