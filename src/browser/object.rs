//! One lease, team or gate, as a platform hosts it.

use std::cell::RefCell;
use std::rc::Rc;

use async_trait::async_trait;
use serde_json::json;

use super::context::Context;
use super::gate::GateObject;
use super::lease::LeaseObject;
use super::records::Records;
use super::team::TeamObject;
use super::{Address, BrowserHost, BrowserLimits, Parcel, Registry, Reply, Unreached};
use crate::port::{Millis, Store, StoreError, unless};

/// When an object whose storage failed tries again.
const RELOAD_MS: Millis = 30_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Class {
    Lease,
    Team,
    Gate,
}

pub struct Object {
    class: Class,
    store: Rc<dyn Store>,
    context: Rc<Context>,
    loaded: RefCell<Option<Loaded>>,
}

#[derive(Clone)]
struct Loaded {
    records: Rc<Records>,
    resident: Rc<dyn Resident>,
}

/// What lives in an object between restarts.
#[async_trait(?Send)]
pub(super) trait Resident {
    async fn receive(self: Rc<Self>, parcel: Parcel) -> Reply;
    /// Acts on the time. Once the records are broken, it stops all work instead.
    fn tick(self: Rc<Self>);
}

impl Address {
    pub fn class(&self) -> Class {
        match self {
            Self::Lease { .. } => Class::Lease,
            Self::Team(_) => Class::Team,
            Self::Gate => Class::Gate,
        }
    }
}

impl Object {
    pub fn new(
        class: Class,
        store: Rc<dyn Store>,
        host: BrowserHost,
        limits: BrowserLimits,
        registry: Rc<dyn Registry>,
    ) -> Self {
        Self { class, store, context: Rc::new(Context { host, limits, registry }), loaded: RefCell::default() }
    }

    /// Dropping the future aborts the call.
    pub async fn receive(&self, parcel: Parcel) -> Result<Reply, Unreached> {
        let Loaded { records, resident } = self.load();
        unless(records.broken(), resident.receive(parcel)).await.ok().filter(|_| !records.is_broken()).ok_or(Unreached)
    }

    /// The work that this starts goes on in the background. If it fails, the platform should call it again.
    pub fn alarm(&self) -> Result<(), StoreError> {
        let Loaded { records, resident } = self.load();
        records.alarm_rang();
        resident.tick();
        if records.is_broken() { self.store.set_alarm(Some(self.context.now() + RELOAD_MS)) } else { Ok(()) }
    }

    fn load(&self) -> Loaded {
        if let Some(loaded) = self.loaded.borrow().clone() {
            if !loaded.records.is_broken() {
                return loaded;
            }
            (self.context.host.log)(json!({ "event": "storage_failed", "class": format!("{:?}", self.class) }));
            loaded.resident.tick();
        }
        let (context, records) = (self.context.clone(), Rc::new(Records::open(self.store.clone())));
        let resident: Rc<dyn Resident> = match self.class {
            Class::Lease => LeaseObject::load(context, records.clone()),
            Class::Team => TeamObject::load(context, records.clone()),
            Class::Gate => GateObject::load(context, records.clone()),
        };
        self.loaded.borrow_mut().insert(Loaded { records, resident }).clone()
    }
}
