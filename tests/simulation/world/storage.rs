//! An object's storage and its alarm, which outlast its restarts.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::ops::Bound::{Excluded, Included};
use std::rc::Rc;

use futures::FutureExt;
use futures::future::{AbortHandle, abortable};
use oyster_browser::browser::Address;
use oyster_browser::port::{Millis, Scan, Store, StoreError, Write};

use super::{Fact, Fault, PASSWORD, Port, World};

const LATEST_ALARM_MS: Millis = 60_000;
const ALARM_RETRY_MS: Millis = 2_000;

#[derive(Default)]
pub struct Disk {
    pub rows: RefCell<BTreeMap<String, Rc<[u8]>>>,
    pub rows_read: Cell<usize>,
    /// An alarm counts as a row, as it does on the platform's bill.
    pub rows_written: Cell<usize>,
    alarm: RefCell<Option<AbortHandle>>,
}

/// A disk, as one life of its object has it.
pub(super) struct Mount {
    port: Port,
    address: Rc<Address>,
    disk: Rc<Disk>,
    /// Writes with no await between them are kept or lost together by a reset.
    last_written_in: Cell<u64>,
}

impl World {
    pub fn disk(&self, address: &Address) -> Rc<Disk> {
        self.disks.borrow_mut().entry(address.clone()).or_default().clone()
    }
}

impl Mount {
    pub fn new(port: Port, address: Rc<Address>) -> Self {
        Self { disk: port.world.disk(&address), port, address, last_written_in: Cell::default() }
    }

    fn turn(&self) -> u64 {
        self.port.world.executor.turn()
    }

    fn attempt(&self, fault: Fault) -> Result<(), StoreError> {
        if self.port.life.is_over() {
            return if self.last_written_in.get() == self.turn() { Ok(()) } else { Err(StoreError) };
        }
        if self.port.strikes(fault) { Err(StoreError) } else { Ok(()) }
    }

    fn change(&self, rows: usize, apply: impl FnOnce()) -> Result<(), StoreError> {
        self.attempt(Fault::ErrorBeforeWrite)?;
        if self.last_written_in.get() != self.turn() {
            if self.port.strikes(Fault::ResetBeforeWrite) {
                self.port.reset();
                return Ok(());
            }
            if self.port.strikes(Fault::ResetAfterWrite) {
                self.port.reset();
            }
            self.last_written_in.set(self.turn());
        }
        apply();
        self.disk.rows_written.update(|written| written + rows);
        self.attempt(Fault::ErrorAfterWrite)
    }

    fn arm(&self, at: Option<Millis>) {
        self.disk.alarm.take().iter().for_each(AbortHandle::abort);
        let Some(at) = at else { return };
        let (port, address) = (self.port.clone(), self.address.clone());
        let (alarm, handle) = abortable(async move {
            let world = &port.world;
            world.sleep(at.saturating_sub(world.now()) + world.weather.lateness.get()).await;
            if port.strikes(Fault::LateAlarm) {
                world.sleep(world.weather.number(..=LATEST_ALARM_MS)).await;
            }
            if port.strikes(Fault::DoubleAlarm) {
                let (later, address) = (world.clone(), address.clone());
                world.spawn(async move {
                    later.sleep(later.weather.span(ALARM_RETRY_MS)).await;
                    later.ring(&address).await;
                });
            }
            while !world.ring(&address).await {
                world.sleep(ALARM_RETRY_MS).await;
            }
        });
        self.disk.alarm.replace(Some(handle));
        self.port.world.spawn(alarm.map(drop));
    }
}

impl Store for Mount {
    fn get(&self, key: &str) -> Result<Option<Vec<u8>>, StoreError> {
        self.attempt(Fault::ErrorOnRead)?;
        self.disk.rows_read.update(|read| read + 1);
        Ok(self.disk.rows.borrow().get(key).map(|row| row.to_vec()))
    }

    fn scan(&self, Scan { from, to, limit }: Scan<'_>) -> Result<Vec<Vec<u8>>, StoreError> {
        self.attempt(Fault::ErrorOnRead)?;
        let rows = self.disk.rows.borrow();
        let range = rows.range::<str, _>((Included(from), Excluded(to)));
        let found: Vec<_> = range.rev().take(limit).map(|(_, row)| row.to_vec()).collect();
        self.disk.rows_read.update(|read| read + found.len());
        Ok(found)
    }

    fn write(&self, writes: Vec<Write>) -> Result<(), StoreError> {
        self.change(writes.len(), || {
            let mut rows = self.disk.rows.borrow_mut();
            for write in writes {
                if let Write::Put(key, value) = &write
                    && memchr::memmem::find(value, PASSWORD.as_bytes()).is_some()
                {
                    self.port.note(Fact::StoredInTheClear { key: key.clone() });
                }
                match write {
                    Write::Put(key, value) => rows.insert(key, value.into()),
                    Write::Delete(key) => rows.remove(&key),
                };
            }
        })
    }

    fn set_alarm(&self, at: Option<Millis>) -> Result<(), StoreError> {
        self.change(1, || self.arm(at))
    }

    fn clear(&self) -> Result<(), StoreError> {
        self.change(1, || {
            self.disk.rows.take();
            self.arm(None);
        })
    }
}
