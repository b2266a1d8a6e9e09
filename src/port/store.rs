use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

use super::Millis;

/// One object's ordered storage and its alarm.
///
/// Calls return at once. The platform holds back the object's later messages until a write is durable, and
/// restarts the object if it cannot be made so, as a Durable Object's output gate does.
pub trait Store {
    fn get(&self, key: &str) -> Result<Option<Vec<u8>>, StoreError>;
    /// Values, from the greatest key down.
    fn scan(&self, scan: Scan<'_>) -> Result<Vec<Vec<u8>>, StoreError>;
    /// All or nothing.
    fn write(&self, writes: Vec<Write>) -> Result<(), StoreError>;
    /// Replaces the alarm. It may fire late, or twice.
    fn set_alarm(&self, at: Option<Millis>) -> Result<(), StoreError>;
    /// Removes every key and the alarm.
    fn clear(&self) -> Result<(), StoreError>;
}

/// The keys in `from..to`.
pub struct Scan<'a> {
    pub from: &'a str,
    pub to: &'a str,
    pub limit: usize,
}

#[derive(Clone)]
pub enum Write {
    Put(String, Vec<u8>),
    Delete(String),
}

#[derive(Debug, Clone, Copy, thiserror::Error)]
#[error("storage failed")]
pub struct StoreError;

/// A [`Store`] that lasts as long as the process. Its owner watches [`Self::alarm`].
#[derive(Default)]
pub struct MemoryStore {
    rows: RefCell<BTreeMap<String, Vec<u8>>>,
    alarm: Cell<Option<Millis>>,
}

impl MemoryStore {
    pub fn alarm(&self) -> Option<Millis> {
        self.alarm.get()
    }

    pub fn is_empty(&self) -> bool {
        self.rows.borrow().is_empty()
    }
}

impl Store for MemoryStore {
    fn get(&self, key: &str) -> Result<Option<Vec<u8>>, StoreError> {
        Ok(self.rows.borrow().get(key).cloned())
    }

    fn scan(&self, Scan { from, to, limit }: Scan<'_>) -> Result<Vec<Vec<u8>>, StoreError> {
        let rows = self.rows.borrow();
        let below = rows.range(..to.to_owned()).rev();
        Ok(below.take_while(|(key, _)| key.as_str() >= from).take(limit).map(|(_, value)| value.clone()).collect())
    }

    fn write(&self, writes: Vec<Write>) -> Result<(), StoreError> {
        let mut rows = self.rows.borrow_mut();
        for write in writes {
            match write {
                Write::Put(key, value) => rows.insert(key, value),
                Write::Delete(key) => rows.remove(&key),
            };
        }
        Ok(())
    }

    fn set_alarm(&self, at: Option<Millis>) -> Result<(), StoreError> {
        self.alarm.set(at);
        Ok(())
    }

    fn clear(&self) -> Result<(), StoreError> {
        self.rows.borrow_mut().clear();
        self.set_alarm(None)
    }
}
