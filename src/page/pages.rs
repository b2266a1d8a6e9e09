//! All that one connection knows, and the [`Driver`] that it presents.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::{Rc, Weak};

use async_trait::async_trait;
use futures::FutureExt;
use serde_json::json;
use url::Url;

use super::downloads::Downloads;
use super::guard::Refusals;
use super::input::Clipboard;
use super::logins::backstage::Stage;
use super::queue::Queue;
use super::report::News;
use super::roster::{Roster, TabId};
use super::tab::Serials;
use super::targets::Attached;
use super::{
    Driver, Guard, Keeper, Layout, Link, Memory, Setup, Tab, Turn, Viewer, Yield, dialog, events, layout, live, logins,
    quick_read, run, targets,
};
use crate::cdp::Session;
use crate::operation::{Failure, Output, PageOptions, Read, Step};
use crate::port::{Millis, Runtime, Signal, unless};
use crate::vault::Logins;

pub(super) struct Pages {
    pub runtime: Rc<dyn Runtime>,
    pub keeper: Rc<dyn Keeper>,
    pub options: PageOptions,
    pub browser: Session,
    pub context: Option<String>,
    pub guard: Guard,
    /// Differs from any earlier connection's, whose script is still in the pages.
    pub world_name: String,
    pub generation: Cell<u32>,
    pub serials: Rc<Serials>,
    /// Notified after every event.
    pub changed: Rc<Signal>,
    pub roster: RefCell<Roster>,
    pub tabs: RefCell<BTreeMap<TabId, Rc<Tab>>>,
    /// By session id.
    pub attached: RefCell<BTreeMap<String, Attached>>,
    /// How many of the pages about to appear are ones that we asked for.
    pub opening: Cell<usize>,
    /// Pages that appear from now on are new, not found.
    pub is_surveyed: Cell<bool>,
    /// This is not the lease's first connection.
    is_resumed: bool,
    pub news: News,
    pub downloads: Downloads,
    pub refusals: Refusals,
    pub clipboard: RefCell<Rc<Clipboard>>,
    /// One picture at a time, since only the tab in front is drawn promptly.
    pub camera: Rc<Queue>,
    pub cast: live::Cast,
    /// A person has the pages.
    pub is_hushed: Cell<bool>,
    pub passwords: super::inside::Passwords,
    pub unsaved_sites: RefCell<Option<Vec<String>>>,
    /// Those that the last capture read after they had closed.
    pub captured_sites: RefCell<Vec<String>>,
    pub stage: RefCell<Stage>,
    pub stage_door: Rc<Queue>,
    remembered: RefCell<Memory>,
    pub this: Weak<Self>,
}

/// Takes charge of the browser's pages, guards first. It costs one round trip when the browser has a page.
pub async fn attach(setup: Setup) -> Result<Rc<dyn Driver>, Failure> {
    let Setup { runtime, link: Link { socket, context, guard, .. }, options, generation, memory, keeper, hushed } =
        setup;
    let pages = Rc::new_cyclic(|this: &Weak<Pages>| {
        let listener = this.clone();
        let (browser, read) = Session::open(socket, move |event| {
            if let Some(pages) = listener.upgrade() {
                events::handle(&pages, event);
            }
        });
        runtime.spawn(read);
        Pages {
            runtime,
            keeper,
            options,
            browser,
            context,
            guard,
            world_name: format!("oyster-{generation}"),
            generation: Cell::new(generation),
            serials: Rc::default(),
            changed: Rc::default(),
            roster: RefCell::new(memory.tabs.clone()),
            tabs: RefCell::default(),
            attached: RefCell::default(),
            opening: Cell::default(),
            is_surveyed: Cell::default(),
            is_resumed: memory != Memory::default(),
            news: News::default(),
            downloads: Downloads::resume(memory.downloads.clone()),
            refusals: Refusals::default(),
            clipboard: RefCell::default(),
            camera: Rc::default(),
            cast: live::Cast::default(),
            is_hushed: Cell::new(hushed),
            passwords: Default::default(),
            unsaved_sites: RefCell::new(memory.unsaved_sites.clone()),
            captured_sites: RefCell::default(),
            stage: RefCell::default(),
            stage_door: Rc::default(),
            remembered: RefCell::new(memory),
            this: this.clone(),
        }
    });
    let driver = Connected(pages);
    targets::survey(&driver.0).await.map_err(|failure| run::named("open", failure))?;
    Ok(Rc::new(driver))
}

impl Pages {
    pub fn tab(&self, id: TabId) -> Option<Rc<Tab>> {
        self.tabs.borrow().get(&id).cloned()
    }

    pub fn selected(&self) -> Option<Rc<Tab>> {
        self.tab(self.roster.borrow().selected()?)
    }

    pub fn find_tab(&self, wanted: impl Fn(&Tab) -> bool) -> Option<Rc<Tab>> {
        self.tabs.borrow().values().find(|tab| wanted(tab)).cloned()
    }

    pub fn tab_with_frame(&self, frame_id: &str) -> Option<Rc<Tab>> {
        self.find_tab(|tab| tab.tree.borrow().get(frame_id).is_some())
    }

    /// Whether the targets that now appear are ones that an earlier connection had.
    pub fn is_resuming(&self) -> bool {
        self.is_resumed && !self.is_surveyed.get()
    }

    /// Stores what must outlast this connection, if it has changed.
    pub fn remember(&self) {
        let memory = Memory {
            tabs: self.roster.borrow().clone(),
            downloads: self.downloads.records(),
            unsaved_sites: self.unsaved_sites.borrow().clone(),
        };
        if *self.remembered.borrow() != memory && !self.browser.is_closed() {
            self.remembered.replace(memory.clone());
            self.keeper.remember(memory);
        }
    }

    /// Runs work that an event calls for. It ends with the connection.
    pub fn spawn(&self, work: impl AsyncFnOnce(&Self) + 'static) {
        let Some(pages) = self.this.upgrade() else { return };
        let task = async move {
            unless(pages.browser.closed(), work(&pages)).await.ok();
            pages.changed.notify();
        };
        self.runtime.spawn(task.boxed_local());
    }
}

struct Connected(Rc<Pages>);

impl Drop for Connected {
    fn drop(&mut self) {
        self.0.browser.close();
    }
}

#[async_trait(?Send)]
impl Driver for Connected {
    async fn run(&self, step: Step, turn: Turn<'_>) -> Result<Yield, Failure> {
        run::run(&self.0, &step, &turn).await.map_err(|failure| {
            let message = self.0.keeper.mask().apply(&failure.message).into_owned();
            failure.with_message(message)
        })
    }

    async fn read(&self, read: &Read, url: &Url) -> Result<Output, Failure> {
        quick_read::read(&self.0, read, url).await.map_err(|failure| run::named(read.spec().kind, failure))
    }

    async fn ping(&self) -> bool {
        self.0.browser.call("Browser.getVersion", json!({})).await.is_ok()
    }

    async fn lost(&self) {
        self.0.browser.closed().await;
    }

    async fn view(&self, viewer: Viewer<'_>) {
        live::view(&self.0, viewer).await;
    }

    fn address(&self) -> Option<String> {
        self.0.selected().map(|tab| tab.url())
    }

    fn hush(&self, hushed: bool) {
        let pages = &self.0;
        if pages.is_hushed.replace(hushed) == hushed {
            return;
        }
        pages.passwords.finish(&*pages.keeper);
        for tab in pages.tabs.borrow().values() {
            tab.traffic.borrow_mut().is_hushed = hushed;
            if !hushed {
                tab.console.borrow_mut().close_the_past();
                dialog::take_back(pages, tab);
            }
        }
        pages.changed.notify();
    }

    async fn restore(&self, logins: &Logins) -> Result<(), Failure> {
        logins::restore(&self.0, logins).await.map_err(|failure| run::named("open", failure))
    }

    async fn capture(&self) -> Result<Logins, Failure> {
        logins::capture(&self.0).await
    }

    fn confirm_capture(&self) {
        logins::confirm_capture(&self.0);
    }

    fn dismiss(&self, _: u32) {}

    fn layout(&self) -> Layout {
        layout::of(&self.0)
    }

    async fn reopen(&self, layout: &Layout, _: Millis) -> Vec<String> {
        layout::reopen(layout)
    }

    async fn withdraw(&self) {}

    fn renew(&self, generation: u32) {
        let pages = &self.0;
        pages.generation.set(generation);
        pages.clipboard.take();
        pages.news.clear();
        pages.tabs.borrow().values().for_each(|tab| tab.sight.forget());
    }
}
