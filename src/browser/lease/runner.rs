//! Steps the lease machine, stores its state, and only then runs its chores.

use std::cell::{Cell, Ref, RefCell};
use std::rc::Rc;

use super::calls::Traffic;
use super::keys::KeysInUse;
use super::live::Viewers;
use super::secrets::Masks;
use super::shelf::Tally;
use super::timeline::Timeline;
use super::visit::Order;
use crate::browser::Unreached;
use crate::browser::chores::Chores;
use crate::browser::context::Context;
use crate::browser::records::Records;
use crate::lease::{Charter, Chore, Custody, Event, Lease};
use crate::operation::{Failure, Recovery};
use crate::page::Driver;
use crate::port::{Signal, Write};
use crate::provider::ProviderError;

const KEY: &str = "lease";

pub struct Runner {
    pub context: Rc<Context>,
    pub records: Rc<Records>,
    pub lease: RefCell<Lease>,
    pub changed: Signal,
    pub driver: RefCell<Option<Rc<dyn Driver>>>,
    /// Connections since the browser last lived through a beat.
    pub connections: Cell<u32>,
    /// Why the last of them failed.
    pub link_error: Cell<Option<ProviderError>>,
    /// Notified by each call that finds no connection.
    pub knock: Signal,
    /// Whether the last save to the profile worked.
    pub has_saved: Cell<bool>,
    /// What `open` or a Quick Read is to do, and then its output as JSON.
    pub order: RefCell<Option<Order>>,
    pub outcome: RefCell<Option<Result<String, Failure>>>,
    pub openers: Cell<u32>,
    pub traffic: Traffic,
    pub keys: KeysInUse,
    pub masks: Masks,
    pub timeline: Timeline,
    pub viewers: Viewers,
    pub shelf: Tally,
    chores: Chores<Chore>,
    stored: RefCell<Vec<u8>>,
    forgotten: Cell<bool>,
}

impl Runner {
    pub fn begin(context: &Rc<Context>, records: &Rc<Records>, charter: Charter) -> Rc<Self> {
        Self::start(context, records, Lease::new(charter, context.now()), Event::Tick)
    }

    pub fn load(context: &Rc<Context>, records: &Rc<Records>) -> Option<Rc<Self>> {
        records.get(KEY).map(|lease| Self::start(context, records, lease, Event::Woke))
    }

    fn start(context: &Rc<Context>, records: &Rc<Records>, lease: Lease, first: Event) -> Rc<Self> {
        let runner = Rc::new(Self {
            context: context.clone(),
            records: records.clone(),
            timeline: Timeline::load(records, lease.notes),
            lease: RefCell::new(lease),
            changed: Signal::default(),
            driver: RefCell::default(),
            connections: Cell::default(),
            link_error: Cell::default(),
            knock: Signal::default(),
            has_saved: Cell::default(),
            order: RefCell::default(),
            outcome: RefCell::default(),
            openers: Cell::default(),
            traffic: Traffic::default(),
            keys: KeysInUse::default(),
            masks: Masks::default(),
            viewers: Viewers::default(),
            shelf: Tally::default(),
            chores: Chores::new(),
            stored: RefCell::new(records.bytes(KEY).unwrap_or_default()),
            forgotten: Cell::default(),
        });
        runner.step(first);
        runner.recall_masks();
        runner.take_stock();
        runner
    }

    pub fn lease(&self) -> Ref<'_, Lease> {
        self.lease.borrow()
    }

    pub fn is_forgotten(&self) -> bool {
        self.forgotten.get()
    }

    /// Asked before a page is touched on the strength of something that was just written.
    pub fn check_stored(&self) -> Result<(), Failure> {
        if self.records.is_broken() { Err(Unreached.failure("storage", Recovery::Retry)) } else { Ok(()) }
    }

    /// An alarm may be late, and a caller must not get in ahead of a deadline that has passed.
    pub fn catch_up(self: &Rc<Self>) {
        if self.lease().is_overdue(self.context.now()) {
            self.step(Event::Tick);
        }
    }

    pub fn step(self: &Rc<Self>, event: Event) {
        let now = self.context.now();
        let mut chores = self.lease.borrow_mut().step(event, now);
        self.timeline.follow(&self.lease());
        if !self.is_forgotten() {
            // The alarm goes first, so that no failure can leave a record that nothing will ever wake.
            self.records.wake_by(self.lease().wake_at(now));
            self.store();
        }
        if self.is_forgotten() || self.records.is_broken() {
            chores.clear();
        }
        // An ended lease keeps its socket, and so its guard, until the browser is gone.
        if !chores.iter().any(|chore| matches!(chore, Chore::Watch | Chore::Capture | Chore::TearDown)) {
            self.driver.take();
        }
        let asker = self.asker();
        self.driver.borrow().iter().for_each(|driver| driver.hush(asker));
        self.chores.keep(chores, self.context.runtime(), |chore| {
            let this = self.clone();
            Box::pin(async move {
                let event = this.run(chore).await;
                this.chores.finished(&chore);
                this.step(event);
            })
        });
        self.changed.notify();
    }

    /// While a person has the pages, the number of the caller that they stand in for.
    pub fn asker(&self) -> Option<u32> {
        let is_with_person = self.lease().custody != Custody::Agent || self.traffic.member_steps.get() > 0;
        is_with_person.then(|| self.lease().asker)
    }

    fn store(&self) {
        let record = serde_json::to_vec(&*self.lease()).unwrap_or_default();
        if self.stored.replace(record.clone()) != record {
            self.records.write([Write::Put(KEY.into(), record)].into_iter().chain(self.timeline.unsaved()).collect());
        }
    }

    async fn run(self: &Rc<Self>, chore: Chore) -> Event {
        match chore {
            Chore::Admit => self.admit().await,
            Chore::PassGate => self.pass_gate().await,
            Chore::Create => self.create().await,
            Chore::Connect => self.connect().await,
            Chore::Watch => self.watch().await,
            Chore::Start => self.start_meter().await,
            Chore::Visit => self.visit().await,
            Chore::Restrict => self.restrict().await,
            Chore::Beat => self.beat().await,
            Chore::Capture => self.capture().await,
            Chore::Deliver => self.deliver().await,
            Chore::TellTeam => self.tell_team().await,
            Chore::List => self.list().await,
            Chore::TearDown => self.tear_down().await,
            Chore::LeaveGate => self.leave_gate().await,
            Chore::Purge => self.purge(),
            Chore::Forget => {
                self.forgotten.set(true);
                self.records.clear();
                Event::Tick
            }
        }
    }

    /// Waits until the lease is as `is_so` says.
    pub async fn until(&self, is_so: impl Fn(&Lease) -> bool) {
        self.changed.until(|| is_so(&self.lease()).then_some(())).await;
    }
}
