//! What is known of one tab.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use serde::Deserialize;
use serde_json::{Value, json};

use super::console::Console;
use super::dialog::OpenDialog;
use super::forms::Forms;
use super::frames::Frames;
use super::guest::visit::Visit;
use super::loading::Loading;
use super::pace::Pace;
use super::pages::Pages;
use super::queue::Queue;
use super::roster::{Holder, Seat, TabId};
use super::traffic::Traffic;
use super::{Frame, Keeper, Request, World, inside, shown, world};
use crate::cdp::{Error, Session};

use crate::port::{Millis, Runtime, Signal};

pub struct Tab {
    pub id: TabId,
    /// The page's own session, which takes its input.
    pub session: Session,
    pub sight: inside::Sight,
    pub(super) target_id: String,
    pub(super) holder: Holder,
    /// The caller that last acted in it, whose doing its popups and downloads are taken to be.
    pub(super) actor: Cell<Option<u32>>,
    /// An earlier connection had it, or the host did.
    pub(super) is_inherited: bool,
    pub(super) serials: Rc<Serials>,
    pub(super) queue: Rc<Queue>,
    pub(super) life: Cell<Life>,
    pub(super) tree: RefCell<Frames>,
    pub(super) loading: RefCell<Loading>,
    pub(super) traffic: RefCell<Traffic>,
    pub(super) console: RefCell<Console>,
    pub(super) dialog: RefCell<Option<OpenDialog>>,
    /// How many its current document has opened.
    pub(super) dialogs_opened: Cell<u32>,
    /// The size of the files that its current document has been given.
    pub(super) uploaded_bytes: Cell<usize>,
    /// The caller is taking the tab away from its document, whose dialogs no longer matter.
    pub(super) leaving: Cell<bool>,
    /// A popup that has not shown a document of its own.
    pub(super) is_blank_popup: Cell<bool>,
    /// The page has asked for a popup or a download that has not begun.
    pub(super) expecting: RefCell<Option<Expected>>,
    /// When a link in it last asked for a tab that has yet to appear.
    pub(super) followed_link_at: Cell<Option<Millis>>,
    pub(super) pace: Pace,
    pub(super) forms: Forms,
    pub(super) visit: Visit,
    pub(super) chooser: Cell<Option<(String, i64)>>,
    pub(super) drag: Cell<Option<Value>>,
    pub(super) keeper: Rc<dyn Keeper>,
    runtime: Rc<dyn Runtime>,
    changed: Rc<Signal>,
    world_name: String,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Life {
    /// Its renderer has not yet answered this connection.
    Waking,
    Alive,
    Crashed,
    Closed,
}

pub(super) enum Expected {
    Popup {
        blank: bool,
    },
    /// `name` is the link's `download` attribute.
    Download {
        name: String,
    },
}

#[derive(Default)]
pub(super) struct Serials(Cell<u32>);

impl Serials {
    pub fn next(&self) -> u32 {
        self.0.set(self.0.get().wrapping_add(1));
        self.0.get()
    }
}

impl Tab {
    pub(super) fn new(pages: &Pages, seat: &Seat, session: Session, url: &str, is_inherited: bool) -> Self {
        let Seat { id, ref target_id, holder, .. } = *seat;
        // A main frame has its target's id.
        let mut tree = Frames::new(Frame {
            id: target_id.into(),
            parent: None,
            session: session.clone(),
            url: String::new(),
            is_root: true,
            document: pages.serials.next(),
        });
        tree.set_url(target_id, if url.is_empty() { "about:blank" } else { url });
        Self {
            id,
            session,
            sight: inside::Sight::default(),
            target_id: target_id.into(),
            holder,
            actor: Cell::new(holder.number()),
            is_inherited,
            serials: pages.serials.clone(),
            queue: Rc::default(),
            life: Cell::new(Life::Waking),
            tree: RefCell::new(tree),
            loading: RefCell::default(),
            traffic: RefCell::default(),
            console: RefCell::default(),
            dialog: RefCell::default(),
            dialogs_opened: Cell::default(),
            uploaded_bytes: Cell::default(),
            leaving: Cell::default(),
            keeper: pages.keeper.clone(),
            is_blank_popup: Cell::default(),
            expecting: RefCell::default(),
            followed_link_at: Cell::default(),
            pace: Pace::default(),
            forms: Forms::default(),
            visit: Visit::default(),
            chooser: Cell::default(),
            drag: Cell::default(),
            runtime: pages.runtime.clone(),
            changed: pages.changed.clone(),
            world_name: pages.world_name.clone(),
        }
    }

    pub fn main_frame(&self) -> Frame {
        self.tree.borrow().main.clone()
    }

    pub fn frame(&self, id: &str) -> Option<Frame> {
        self.tree.borrow().get(id).cloned()
    }

    /// The main frame is first.
    pub fn frames(&self) -> Vec<Frame> {
        self.tree.borrow().iter().cloned().collect()
    }

    pub fn url(&self) -> String {
        self.tree.borrow().main.url.clone()
    }

    /// The URL as an agent may see it.
    pub(super) fn shown_url(&self, max: usize) -> String {
        shown(&*self.keeper, &self.tree.borrow().main.url, max)
    }

    pub fn document(&self) -> u32 {
        self.tree.borrow().main.document
    }

    /// Costs no round trip, unless Chromium has put off making the frame's script contexts.
    pub async fn world(&self, frame_id: &str) -> Result<World, Error> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Created {
            execution_context_id: i64,
        }
        let frame = self.frame(frame_id).ok_or(Error::Detached)?;
        let known = || self.tree.borrow().world(&frame).cloned();
        if let Some(world) = known() {
            return Ok(world);
        }
        let created = frame.session.send("Page.createIsolatedWorld", self.world_params(frame_id));
        let Created { execution_context_id: context_id } = created.await?;
        let world = known().unwrap_or_else(|| World {
            session: frame.session.clone(),
            frame_id: frame_id.into(),
            context_id,
            unique_id: None,
            serial: self.serials.next(),
        });
        if !world.run::<bool>("() => Object.hasOwn(globalThis, 'oyster')", Vec::new()).await? {
            let script = json!({"expression": world::script(), "contextId": world.context_id});
            frame.session.call("Runtime.evaluate", script).await?;
        }
        if self.frame(frame_id).is_some_and(|now| now.document == frame.document) {
            self.tree.borrow_mut().put_world(world.clone());
        }
        Ok(world)
    }

    /// The empty policy frees our world from the page's own, which may forbid reading a `blob:` download.
    pub(super) fn world_params(&self, frame_id: &str) -> Value {
        json!({"frameId": frame_id, "worldName": self.world_name, "contentSecurityPolicy": ""})
    }

    /// What was asked for or failed before now is not the doing of the step that begins.
    pub(super) fn start_afresh(&self) {
        self.expecting.take();
        self.loading.borrow_mut().failure = None;
    }

    /// Those in flight.
    pub fn requests(&self) -> Vec<Request> {
        self.traffic.borrow().in_flight().cloned().collect()
    }

    /// Whether the main frame is on its way to another document. Chromium holds back commands meanwhile.
    pub fn is_navigating(&self) -> bool {
        self.loading.borrow().is_navigating(self.runtime.now())
    }

    /// The file input whose chooser the page last tried to open: its frame and its backend node id.
    pub fn take_chooser(&self) -> Option<(String, i64)> {
        self.chooser.take()
    }

    /// The data of the drag that was last intercepted.
    pub fn take_drag(&self) -> Option<Value> {
        self.drag.take()
    }

    /// Asks `check` now and after every event, until it gives a value.
    pub async fn until<T>(&self, check: impl FnMut() -> Option<T>) -> T {
        self.changed.until(check).await
    }

    /// Waits for `done`, up to an instant, and tells whether it came.
    pub(super) async fn sees(&self, limit: Millis, mut done: impl FnMut() -> bool) -> bool {
        done() || self.runtime.before(limit, self.until(|| done().then_some(()))).await.is_some()
    }

    /// Whether the page's main thread is free to answer.
    pub(super) fn responds_within(&self, duration: Millis) -> impl Future<Output = bool> {
        let reply = self.session.call("Runtime.evaluate", json!({"expression": "0"}));
        async move { self.runtime.within(duration, reply).await.is_some() }
    }
}
