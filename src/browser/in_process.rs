//! The whole service in one process, with its books in memory.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::mem::DropGuard;
use std::rc::{Rc, Weak};

use async_trait::async_trait;
use futures::FutureExt;
use futures::future::{AbortHandle, abortable};

use super::{Address, Browser, BrowserHost, BrowserLimits, Object, Parcel, Registry, Reply, Unreached};
use crate::port::{MemoryStore, Millis, Scan, Store, StoreError, Write};

/// Leases and books last as long as the process. For ones that outlast it, give [`Browser::new`] a durable registry.
pub fn create_browser(host: BrowserHost, limits: BrowserLimits) -> Browser {
    let registry = Rc::new_cyclic(|this| InProcess {
        this: this.clone(),
        host: host.clone(),
        limits,
        objects: RefCell::default(),
    });
    Browser::new(host, limits, registry)
}

struct InProcess {
    this: Weak<Self>,
    host: BrowserHost,
    limits: BrowserLimits,
    objects: RefCell<BTreeMap<Address, Housed>>,
}

type Housed = (Rc<Object>, Rc<Cubby>);

/// One object's store, with a timer for its alarm.
struct Cubby {
    address: Address,
    registry: Weak<InProcess>,
    rows: MemoryStore,
    timer: RefCell<Option<AbortHandle>>,
}

impl InProcess {
    fn object(&self, address: &Address) -> Option<Rc<Object>> {
        let this = self.this.upgrade()?;
        let mut objects = self.objects.borrow_mut();
        let (object, _) = objects.entry(address.clone()).or_insert_with(|| {
            let (rows, timer) = Default::default();
            let cubby = Rc::new(Cubby { address: address.clone(), registry: self.this.clone(), rows, timer });
            (Rc::new(Object::new(address.class(), cubby.clone(), self.host.clone(), self.limits, this)), cubby)
        });
        Some(object.clone())
    }

    /// Lets go of an object that stores nothing and serves nobody, such as the one behind a made-up id.
    fn tidy(&self, address: &Address) {
        let mut objects = self.objects.borrow_mut();
        if objects.get(address).is_some_and(|(object, cubby)| Rc::strong_count(object) == 1 && cubby.rows.is_empty()) {
            objects.remove(address);
        }
    }
}

#[async_trait(?Send)]
impl Registry for InProcess {
    async fn send(&self, to: &Address, parcel: Parcel) -> Result<Reply, Unreached> {
        let _tidying = DropGuard::new((), |()| self.tidy(to));
        let object = self.object(to).ok_or(Unreached)?;
        object.receive(parcel).await
    }
}

impl Store for Cubby {
    fn get(&self, key: &str) -> Result<Option<Vec<u8>>, StoreError> {
        self.rows.get(key)
    }

    fn scan(&self, scan: Scan<'_>) -> Result<Vec<Vec<u8>>, StoreError> {
        self.rows.scan(scan)
    }

    fn write(&self, writes: Vec<Write>) -> Result<(), StoreError> {
        self.rows.write(writes)
    }

    fn set_alarm(&self, at: Option<Millis>) -> Result<(), StoreError> {
        self.timer.take().iter().for_each(AbortHandle::abort);
        let (Some(at), Some(registry)) = (at, self.registry.upgrade()) else { return Ok(()) };
        let (runtime, address) = (registry.host.runtime.clone(), self.address.clone());
        let ring = move |()| registry.object(&address).iter().for_each(|object| _ = object.alarm());
        let (timer, handle) = abortable(runtime.sleep(at.saturating_sub(runtime.now())).map(ring));
        runtime.spawn(timer.map(drop).boxed_local());
        self.timer.replace(Some(handle));
        Ok(())
    }

    fn clear(&self) -> Result<(), StoreError> {
        self.rows.clear()?;
        self.registry.upgrade().iter().for_each(|registry| registry.tidy(&self.address));
        self.set_alarm(None)
    }
}
