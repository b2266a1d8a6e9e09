//! What is remembered of one tab between calls.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use serde_json::json;

use super::changes::LastLook;
use super::document::Document;
use super::parts::Parts;
use crate::page::Cx;
use crate::port::Millis;

/// Only the latest look of a lease keeps texts longer than this.
const LONG_BYTES: usize = 1 << 20;
/// For all the other tabs and callers of a lease together.
const MAX_RECALLED_BYTES: usize = 16 << 20;

#[derive(Default)]
pub struct Sight {
    /// Those that have given out refs.
    documents: RefCell<Vec<Rc<Document>>>,
    /// Those that the latest input was for, and when it was sent.
    watched: RefCell<Vec<Rc<Document>>>,
    pub(in crate::page) watched_at: Cell<Millis>,
    /// By the caller's number.
    recalls: RefCell<BTreeMap<u32, Rc<Recall>>>,
    /// Something that an action did which no look shows.
    pub(in crate::page) remark: Cell<Option<String>>,
}

/// What one caller has read of one tab. Forgetting it costs only a fresh look.
#[derive(Default)]
pub(super) struct Recall {
    pub last_look: RefCell<Option<LastLook>>,
    pub parts: Parts,
}

impl Recall {
    pub fn of(cx: &Cx<'_>) -> Rc<Self> {
        cx.tab.sight.recalls.borrow_mut().entry(cx.caller.number).or_default().clone()
    }

    /// Lets go of other texts, for the sake of a look that weighs `bytes`.
    pub fn make_room(cx: &Cx<'_>, bytes: usize) {
        let (own, tabs) = (Self::of(cx), cx.pages.tabs.borrow());
        let mut others: Vec<_> =
            tabs.values().flat_map(|tab| tab.sight.recalls.borrow().clone().into_values()).collect();
        others.retain(|other| !Rc::ptr_eq(other, &own));
        others.sort_by_cached_key(|other| other.bytes());
        let mut kept = 0;
        for other in others {
            if bytes > LONG_BYTES {
                other.shed(LONG_BYTES);
            }
            kept += other.bytes();
            if kept > MAX_RECALLED_BYTES {
                other.shed(0);
            }
        }
    }

    fn bytes(&self) -> usize {
        self.last_look.borrow().as_ref().map_or(0, LastLook::bytes) + self.parts.bytes()
    }

    fn shed(&self, max_bytes: usize) {
        self.last_look.borrow_mut().take_if(|look| look.bytes() > max_bytes);
        if self.parts.bytes() > max_bytes {
            self.parts.forget();
        }
    }
}

impl Sight {
    pub fn forget(&self) {
        self.documents.take();
        self.watched.take();
        self.recalls.take();
        self.remark.take();
    }

    pub fn dismiss(&self, number: u32) {
        self.recalls.borrow_mut().remove(&number);
    }

    /// A guard that is left armed would stop the next input that is not watched.
    pub(in crate::page) fn disarm(&self) {
        self.documents.borrow().iter().for_each(|document| drop(document.ask::<String>("verdict", json!([]))));
    }

    pub(super) fn document(&self, serial: u32) -> Option<Rc<Document>> {
        self.documents.borrow().iter().find(|document| document.world.serial == serial).cloned()
    }

    /// Keeps a frame's new document in place of its old one, and lets go of frames that no longer exist.
    pub(super) fn keep(&self, document: Rc<Document>, exists: impl Fn(&str) -> bool) {
        let mut documents = self.documents.borrow_mut();
        documents.retain(|each| each.world.frame_id != document.world.frame_id && exists(&each.world.frame_id));
        documents.push(document);
    }

    /// Notes that input is on its way to a document, by way of those around it.
    pub(super) fn watch(&self, document: &Rc<Document>, now: Millis) {
        let around = document.owners().map(|owner| owner.document.clone());
        self.watched.replace([document.clone()].into_iter().chain(around).collect());
        self.watched_at.set(now);
    }

    /// The document that the latest input is for, unless that is in a frame.
    pub(in crate::page) fn only_watched(&self) -> Option<Rc<Document>> {
        self.watched.borrow().first().filter(|document| document.owner.is_none()).cloned()
    }

    pub(super) fn watched(&self) -> Vec<Rc<Document>> {
        self.watched.borrow().clone()
    }
}
