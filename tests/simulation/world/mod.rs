//! All that surrounds the service: a platform like Workers, a browser provider, pages and a Hub.

mod desktop;
mod executor;
mod history;
mod hub;
mod objects;
mod pages;
mod port;
mod provider;
mod storage;
mod weather;

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use futures::FutureExt;
use futures::future::LocalBoxFuture;
use oyster_browser::browser::{Address, Grants};
use oyster_browser::port::Millis;
use oyster_browser::vault::Keyring;
use oyster_browser::{Browser, BrowserLimits};

pub use executor::{DAWN, Executor, Life};
pub use history::{Entry, Errand, Fact, Party, lease_at, name_of};
pub use port::Port;
pub use storage::Disk;
pub use weather::{Fault, Jam, ODDS, Weather};

/// Every secret, password and cookie is this, so that one search finds any that is stored in the clear.
pub const PASSWORD: &str = "hunter2-hunter2";

/// How the operator has set the service up.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Deployment {
    pub limits: BrowserLimits,
    pub has_hub: bool,
    pub has_quick_reads: bool,
    /// Whether the provider can change a browser's host lists.
    pub can_restrict: bool,
}

pub struct World {
    pub deployment: Deployment,
    pub executor: Executor,
    pub weather: Weather,
    pub history: RefCell<Vec<Entry>>,
    pub disks: RefCell<BTreeMap<Address, Rc<Disk>>>,
    objects: RefCell<BTreeMap<Address, objects::Incarnation>>,
    browsers: RefCell<Vec<Rc<provider::Chromium>>>,
    hub: hub::Verdicts,
    keyring: Rc<Keyring>,
    /// Of all that no restart ends.
    eternity: Rc<Life>,
    /// Apart from the weather, so that ids stay the same when a fault is added.
    ids: RefCell<fastrand::Rng>,
    serial: Cell<usize>,
}

impl World {
    pub fn new(deployment: Deployment, weather: Weather) -> Rc<Self> {
        let (executor, history, disks, objects, browsers, hub, eternity, serial) = Default::default();
        let ids = fastrand::Rng::with_seed(1).into();
        let keyring = Rc::new(Keyring::new(["a key that only the simulation uses"]));
        Rc::new(Self {
            keyring,
            deployment,
            executor,
            weather,
            history,
            disks,
            objects,
            browsers,
            hub,
            eternity,
            ids,
            serial,
        })
    }

    pub fn port(self: &Rc<Self>, party: Party) -> Port {
        Port { world: self.clone(), life: self.eternity.clone(), party, origin: None }
    }

    /// The service, as the Worker that serves one call has it.
    pub fn door(self: &Rc<Self>, call: usize) -> Browser {
        let port = Rc::new(self.port(Party::Caller(call)));
        let grants = Grants { profiles: "work".parse().ok().map(|name| vec![name]), ..Grants::default() };
        Browser::new(port.host(), self.deployment.limits, port).granting(grants)
    }

    pub fn now(&self) -> Millis {
        self.executor.now()
    }

    pub fn sleep(&self, duration: Millis) -> LocalBoxFuture<'static, ()> {
        self.executor.sleep(duration)
    }

    pub fn spawn(&self, task: impl Future<Output = ()> + 'static) {
        self.executor.spawn(&self.eternity, task.boxed_local());
    }

    pub fn note(&self, who: &Party, fact: Fact) {
        self.note_from(None, who, fact);
    }

    fn note_from(&self, origin: Option<usize>, who: &Party, fact: Fact) {
        let history = &mut self.history.borrow_mut();
        let origin = origin.unwrap_or(history.len());
        history.push(Entry { at: self.now(), who: who.clone(), fact, origin });
    }

    /// Breaks the cycles through which the world holds itself.
    pub fn end(&self) {
        self.executor.end(&self.eternity);
        self.restart_all();
        self.executor.clear();
        self.objects.take();
    }

    fn next_serial(&self) -> usize {
        self.serial.replace(self.serial.get() + 1)
    }
}
