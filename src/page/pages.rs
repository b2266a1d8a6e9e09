//! All that one connection knows, and the [`Driver`] that it presents.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::{Rc, Weak};

use async_trait::async_trait;
use futures::FutureExt;
use serde_json::json;
use url::Url;

use super::arrivals::Arrivals;
use super::desk::Desks;
use super::downloads::Downloads;
use super::guard::Refusals;
use super::logins::Sites;
use super::logins::backstage::Stage;
use super::queue::Queue;
use super::roster::{Holder, Roster, TabId};
use super::tab::Serials;
use super::targets::Attached;
use super::{
    Caller, Driver, Guard, Guest, Keeper, Layout, Link, Memory, Setup, Tab, Turn, Viewer, Yield, events, guest, layout,
    live, logins, person, quick_read, run, targets,
};
use crate::cdp::Session;
use crate::operation::action::Popups;
use crate::operation::{Failure, Output, PageOptions, Read, Step};
use crate::port::{Millis, Runtime, Signal, unless};
use crate::vault::Logins;

/// Long enough for the call that made a change to have been answered.
const REMEMBER_SOON_MS: Millis = 250;

pub(super) struct Pages {
    pub runtime: Rc<dyn Runtime>,
    pub keeper: Rc<dyn Keeper>,
    pub options: PageOptions,
    pub browser: Session,
    pub context: Option<String>,
    pub guard: Guard,
    pub guest: Option<Guest>,
    /// The browser context that the lease's own tabs turned out to be in.
    pub home: RefCell<Option<String>>,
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
    pub arrivals: Arrivals,
    /// Pages that appear from now on are new, not found.
    pub is_surveyed: Cell<bool>,
    /// This is not the lease's first connection to this browser.
    is_resumed: bool,
    pub desks: Desks,
    pub downloads: Downloads,
    pub refusals: Refusals,
    /// One picture at a time, since only the tab in front is drawn promptly.
    pub camera: Rc<Queue>,
    pub cast: live::Cast,
    /// A person has the pages.
    pub is_hushed: Cell<bool>,
    pub passwords: super::inside::Passwords,
    pub sites: Sites,
    pub stage: RefCell<Stage>,
    pub stage_door: Rc<Queue>,
    remembered: RefCell<Memory>,
    will_remember: Cell<bool>,
    pub this: Weak<Self>,
}

/// Takes charge of the browser's pages, guards first. It costs one round trip when the browser has a page.
pub async fn attach(setup: Setup) -> Result<Rc<dyn Driver>, Failure> {
    let Setup { runtime, link: Link { socket, context, guard, guest }, options, generation, memory, keeper, asker } =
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
            guest,
            home: RefCell::default(),
            world_name: format!("oyster-{generation}"),
            generation: Cell::new(generation),
            serials: Rc::default(),
            changed: Rc::default(),
            roster: RefCell::new(memory.tabs.clone()),
            tabs: RefCell::default(),
            attached: RefCell::default(),
            arrivals: Arrivals::default(),
            is_surveyed: Cell::default(),
            is_resumed: !memory.tabs.seats().is_empty(),
            desks: Desks::for_callers(memory.tabs.callers().chain([Caller::OWNER.number])),
            downloads: Downloads::resume(memory.downloads.clone()),
            refusals: Refusals::default(),
            camera: Rc::default(),
            cast: live::Cast::default(),
            is_hushed: Cell::new(asker.is_some()),
            passwords: Default::default(),
            sites: Sites::resume(memory.unsaved_sites.clone()),
            stage: RefCell::default(),
            stage_door: Rc::default(),
            remembered: RefCell::new(memory),
            will_remember: Cell::default(),
            this: this.clone(),
        }
    });
    let driver = Connected(pages);
    targets::survey(&driver.0).await.map_err(|failure| run::named("open", failure))?;
    person::seat(&driver.0, asker);
    Ok(Rc::new(driver))
}

impl Pages {
    pub fn tab(&self, id: TabId) -> Option<Rc<Tab>> {
        self.tabs.borrow().get(&id).cloned()
    }

    /// Whose selection the live view shows.
    pub fn watched(&self) -> Caller {
        if self.is_hushed.get() { Caller::PERSON } else { Caller::OWNER }
    }

    pub fn selected(&self) -> Option<Rc<Tab>> {
        self.selected_by(self.watched())
    }

    /// Whose the tabs are that a caller opens.
    pub fn holder_for(&self, caller: Caller) -> Holder {
        let asker = || self.roster.borrow().asker().unwrap_or(Caller::OWNER.number);
        Holder::Caller(if caller == Caller::PERSON { asker() } else { caller.number })
    }

    pub fn selected_by(&self, caller: Caller) -> Option<Rc<Tab>> {
        self.tab(self.roster.borrow().selected(caller.number)?).filter(|tab| tab.holder.is_seen_by(caller))
    }

    pub fn follows_popups(&self) -> bool {
        self.options.popups != Some(Popups::Report)
    }

    /// Whether the socket also shows pages that are not the lease's.
    pub fn has_company(&self) -> bool {
        self.context.is_some() || self.guest.is_some()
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
            unsaved_sites: self.sites.unsaved(),
        };
        if *self.remembered.borrow() != memory && !self.browser.is_closed() {
            self.remembered.replace(memory.clone());
            self.keeper.remember(memory);
        }
    }

    /// For a change that a click can make. A write would hold up every command until it was durable.
    pub fn remember_soon(&self) {
        if !self.will_remember.replace(true) {
            self.spawn(async |pages| {
                pages.runtime.sleep(REMEMBER_SOON_MS).await;
                pages.will_remember.set(false);
                pages.remember();
            });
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

    fn hush(&self, asker: Option<u32>) {
        person::hush(&self.0, asker);
    }

    async fn restore(&self, logins: &Logins) -> Result<(), Failure> {
        logins::restore(&self.0, logins).await.map_err(|failure| run::named("open", failure))
    }

    async fn capture(&self, patience: Millis) -> Result<Logins, Failure> {
        logins::capture(&self.0, patience).await
    }

    fn confirm_capture(&self) {
        self.0.sites.confirm_capture();
        self.0.remember();
    }

    fn dismiss(&self, number: u32) {
        let pages = &self.0;
        pages.desks.dismiss(number);
        pages.roster.borrow_mut().dismiss(number);
        pages.tabs.borrow().values().for_each(|tab| tab.sight.dismiss(number));
        pages.remember();
    }

    fn layout(&self) -> Layout {
        layout::of(&self.0)
    }

    async fn reopen(&self, layout: &Layout, deadline: Millis) -> Vec<String> {
        layout::reopen(&self.0, layout, deadline).await
    }

    async fn withdraw(&self) {
        if self.0.guest.is_some() {
            // A browser that does not answer has been left already.
            unless(self.0.browser.closed(), guest::withdraw(&self.0)).await.ok();
        }
    }

    fn renew(&self, generation: u32) {
        let pages = &self.0;
        pages.generation.set(generation);
        pages.desks.clear();
        pages.tabs.borrow().values().for_each(|tab| tab.sight.forget());
    }
}
