//! What is remembered of one tab between calls.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::changes::LastLook;
use super::document::Document;
use super::parts::Parts;
use crate::port::Millis;

/// Only one tab of a lease keeps texts longer than this.
pub const LONG_BYTES: usize = 1 << 20;

#[derive(Default)]
pub struct Sight {
    /// Those that have given out refs.
    documents: RefCell<Vec<Rc<Document>>>,
    /// Those that the latest input was for, and when it was sent.
    watched: RefCell<Vec<Rc<Document>>>,
    pub(in crate::page) watched_at: Cell<Millis>,
    pub(super) last_look: RefCell<Option<LastLook>>,
    pub(super) parts: Parts,
    /// Something that an action did which no look shows.
    pub(in crate::page) remark: Cell<Option<String>>,
}

impl Sight {
    pub fn forget(&self) {
        self.documents.take();
        self.watched.take();
        self.last_look.take();
        self.remark.take();
        self.parts.forget();
    }

    /// Lets go of long texts, which cost only a fresh look to get again.
    pub(super) fn shed(&self) {
        self.last_look.borrow_mut().take_if(|look| look.bytes() > LONG_BYTES);
        if self.parts.bytes() > LONG_BYTES {
            self.parts.forget();
        }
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

    pub(super) fn watched(&self) -> Vec<Rc<Document>> {
        self.watched.borrow().clone()
    }
}
