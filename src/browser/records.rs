//! An object's storage, as versioned JSON records.
//!
//! After any failure the records are *broken*: memory may be ahead of storage, so the object must do nothing more.
//! [`super::Object`] then answers nobody from it, and loads a new one.

use std::cell::Cell;
use std::rc::Rc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::port::{Millis, Scan, Signal, Store, StoreError, Write};

/// Gives the writes that take a store from one format to the next.
type Migration = fn(&dyn Store) -> Result<Vec<Write>, StoreError>;

/// The first is from format 1 to format 2.
const MIGRATIONS: &[Migration] = &[];
const FORMAT_KEY: &str = "format";
/// Well within the 2 MB that a row holds.
pub const PIECE_BYTES: usize = 512 << 10;

pub struct Records {
    store: Rc<dyn Store>,
    format: usize,
    /// Whether the store holds anything, and so its format.
    marked: Cell<bool>,
    alarm: Cell<Option<Millis>>,
    broken: Cell<bool>,
    breaking: Signal,
}

pub fn piece_key(key: &str, number: u64) -> String {
    format!("{key}/{number}")
}

pub fn put(key: impl Into<String>, record: &impl Serialize) -> Write {
    Write::Put(key.into(), serde_json::to_vec(record).unwrap_or_default())
}

impl Records {
    /// Writes nothing to an empty store.
    pub fn open(store: Rc<dyn Store>) -> Self {
        Self::open_with(store, MIGRATIONS)
    }

    fn open_with(store: Rc<dyn Store>, migrations: &[Migration]) -> Self {
        let records = Self {
            store,
            format: migrations.len() + 1,
            marked: Cell::new(false),
            alarm: Cell::new(None),
            broken: Cell::new(false),
            breaking: Signal::default(),
        };
        if let Some(found) = records.get::<usize>(FORMAT_KEY) {
            records.marked.set(true);
            // What a later release wrote is left alone.
            records.check((1..=records.format).contains(&found).ok_or(StoreError));
            for (format, migration) in (2_usize..).zip(migrations).skip(found.saturating_sub(1)) {
                let mut writes = records.check(migration(&*records.store));
                writes.push(put(FORMAT_KEY, &format));
                records.write(writes);
            }
        }
        records
    }

    pub fn is_broken(&self) -> bool {
        self.broken.get()
    }

    pub async fn broken(&self) {
        self.breaking.until(|| self.is_broken().then_some(())).await;
    }

    pub fn bytes(&self, key: &str) -> Option<Vec<u8>> {
        self.check(self.store.get(key))
    }

    pub fn get<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        self.parse(&self.bytes(key)?)
    }

    fn pieces(&self, key: &str) -> impl Iterator<Item = (String, Vec<u8>)> {
        let keys = (0..).map(move |number| piece_key(key, number));
        keys.map_while(|key| self.bytes(&key).map(|piece| (key, piece)))
    }

    /// A value that may not fit in one row. It is empty if there is none.
    pub fn blob(&self, key: &str) -> Vec<u8> {
        self.pieces(key).flat_map(|(_, piece)| piece).collect()
    }

    pub fn put_blob(&self, key: &str, bytes: &[u8]) -> Vec<Write> {
        let pieces = (0..)
            .zip(bytes.chunks(PIECE_BYTES))
            .map(|(number, piece)| Write::Put(piece_key(key, number), piece.into()));
        self.delete_blob(key).into_iter().chain(pieces).collect()
    }

    pub fn delete_blob(&self, key: &str) -> Vec<Write> {
        self.pieces(key).map(|(key, _)| Write::Delete(key)).collect()
    }

    /// From the greatest key down.
    pub fn scan<T: DeserializeOwned>(&self, from: &str, to: &str, limit: usize) -> Vec<T> {
        let rows = if from < to { self.check(self.store.scan(Scan { from, to, limit })) } else { Vec::new() };
        rows.iter().filter_map(|row| self.parse(row)).collect()
    }

    pub fn scan_prefix<T: DeserializeOwned>(&self, prefix: &str, limit: usize) -> Vec<T> {
        self.scan(prefix, &format!("{prefix}{}", char::MAX), limit)
    }

    /// All or nothing.
    pub fn write(&self, mut writes: Vec<Write>) {
        if writes.is_empty() || self.is_broken() {
            return;
        }
        if !self.marked.replace(true) {
            writes.push(put(FORMAT_KEY, &self.format));
        }
        self.check(self.store.write(writes));
    }

    /// Makes sure of an alarm no later than `at`. An early one costs only a needless step, so it is left as it is.
    pub fn wake_by(&self, at: Millis) {
        if !self.is_broken() && self.alarm.get().is_none_or(|alarm| at < alarm) {
            self.alarm.set(Some(at));
            self.check(self.store.set_alarm(Some(at)));
        }
    }

    pub fn alarm_rang(&self) {
        self.alarm.set(None);
    }

    pub fn clear(&self) {
        if !self.is_broken() {
            self.marked.set(false);
            self.alarm.set(None);
            self.check(self.store.clear());
        }
    }

    fn parse<T: DeserializeOwned>(&self, row: &[u8]) -> Option<T> {
        self.check(serde_json::from_slice(row).map(Some).or(Err(StoreError)))
    }

    fn check<T: Default>(&self, result: Result<T, StoreError>) -> T {
        result.unwrap_or_else(|StoreError| {
            self.broken.set(true);
            self.breaking.notify();
            T::default()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::port::MemoryStore;

    const DOUBLE: Migration = |store| Ok(vec![Write::Put("n".into(), store.get("n")?.unwrap().repeat(2))]);

    fn store_with_seven() -> Rc<MemoryStore> {
        let store = Rc::new(MemoryStore::default());
        Records::open_with(store.clone(), &[]).write(vec![put("n", &7)]);
        store
    }

    #[test]
    fn each_migration_runs_once() {
        let store = store_with_seven();
        assert_eq!(Records::open_with(store.clone(), &[DOUBLE]).get("n"), Some(77));
        assert_eq!(Records::open_with(store.clone(), &[DOUBLE]).get("n"), Some(77));
        assert_eq!(Records::open_with(store, &[DOUBLE, DOUBLE, DOUBLE]).get("n"), Some(77_777_777));
    }

    #[test]
    fn an_older_release_leaves_a_newer_format_alone() {
        let store = store_with_seven();
        Records::open_with(store.clone(), &[DOUBLE]);
        let older = Records::open_with(store.clone(), &[]);
        older.write(vec![put("n", &0)]);
        older.clear();
        assert!(older.is_broken());
        assert_eq!(store.get("n").unwrap().unwrap(), b"77");
    }

    #[test]
    fn a_record_that_cannot_be_read_is_never_overwritten() {
        let store = store_with_seven();
        let records = Records::open_with(store.clone(), &[]);
        assert_eq!(records.get::<String>("n"), None);
        records.write(vec![put("n", &"fresh")]);
        assert_eq!(store.get("n").unwrap().unwrap(), b"7");
    }
}
