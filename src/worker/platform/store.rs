use js_sys::{Array, Promise, Uint8Array};
use wasm_bindgen::prelude::*;

use super::blobs::{self, Blobs};
use super::js::{object, property};
use crate::port::{Millis, Scan, Store, StoreError, Write};

#[wasm_bindgen]
extern "C" {
    type Storage;
    #[wasm_bindgen(method, catch, js_name = transactionSync)]
    fn transaction(this: &Storage, work: &mut dyn FnMut() -> Result<(), JsValue>) -> Result<(), JsValue>;
    #[wasm_bindgen(method, catch, js_name = setAlarm)]
    fn set_alarm(this: &Storage, at: f64) -> Result<Promise, JsValue>;
    #[wasm_bindgen(method, catch, js_name = deleteAlarm)]
    fn delete_alarm(this: &Storage) -> Result<Promise, JsValue>;
    #[wasm_bindgen(method, catch, js_name = deleteAll)]
    fn delete_all(this: &Storage) -> Result<Promise, JsValue>;

    /// The synchronous key-value table of a SQLite object.
    type Table;
    #[wasm_bindgen(method, catch)]
    fn get(this: &Table, key: &str) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(method, catch)]
    fn put(this: &Table, key: &str, value: JsValue) -> Result<(), JsValue>;
    #[wasm_bindgen(method, catch)]
    fn delete(this: &Table, key: &str) -> Result<(), JsValue>;
    #[wasm_bindgen(method, catch)]
    fn list(this: &Table, options: &JsValue) -> Result<js_sys::Iterator, JsValue>;
}

/// A SQLite Durable Object's storage.
pub struct DurableStore {
    storage: Storage,
    /// Each value is its bytes, or the number of the blob that holds them.
    table: Table,
    blobs: Blobs,
}

impl DurableStore {
    pub fn new(state: &JsValue) -> Self {
        let storage = property(state, "storage").unwrap_or_default();
        let table = property(&storage, "kv").unwrap_or_default().unchecked_into();
        Self { table, blobs: Blobs::of(&storage), storage: storage.unchecked_into() }
    }

    fn bytes_of(&self, value: JsValue) -> Result<Vec<u8>, JsValue> {
        value.as_f64().map_or_else(|| Ok(value.unchecked_ref::<Uint8Array>().to_vec()), |number| self.blobs.get(number))
    }

    fn apply(&self, write: &Write) -> Result<(), JsValue> {
        let (Write::Put(key, _) | Write::Delete(key)) = write;
        self.table.get(key)?.as_f64().map(|number| self.blobs.delete(number)).transpose()?;
        match write {
            Write::Put(_, bytes) if bytes.len() >= blobs::MIN_BYTES => self.table.put(key, self.blobs.add(bytes)?),
            Write::Put(_, bytes) => self.table.put(key, Uint8Array::from(&bytes[..]).into()),
            Write::Delete(_) => self.table.delete(key),
        }
    }
}

impl Store for DurableStore {
    fn get(&self, key: &str) -> Result<Option<Vec<u8>>, StoreError> {
        let read = |value: JsValue| (!value.is_undefined()).then(|| self.bytes_of(value)).transpose();
        self.table.get(key).and_then(read).or(Err(StoreError))
    }

    fn scan(&self, Scan { from, to, limit }: Scan<'_>) -> Result<Vec<Vec<u8>>, StoreError> {
        let limit = i32::try_from(limit).unwrap_or(i32::MAX);
        let options =
            object(&[("start", from.into()), ("end", to.into()), ("reverse", true.into()), ("limit", limit.into())]);
        let value = |row: JsValue| self.bytes_of(row.unchecked_into::<Array>().get(1));
        self.table
            .list(&options)
            .and_then(|rows| rows.into_iter().map(|row| row.and_then(value)).collect())
            .or(Err(StoreError))
    }

    fn write(&self, writes: Vec<Write>) -> Result<(), StoreError> {
        let mut work = || writes.iter().try_for_each(|write| self.apply(write));
        self.storage.transaction(&mut work).or(Err(StoreError))
    }

    // These promises need no awaiting: the output gate waits for them, and resets the object if they fail.
    fn set_alarm(&self, at: Option<Millis>) -> Result<(), StoreError> {
        at.map_or_else(|| self.storage.delete_alarm(), |at| self.storage.set_alarm(at as f64))
            .map(drop)
            .or(Err(StoreError))
    }

    fn clear(&self) -> Result<(), StoreError> {
        self.set_alarm(None)?;
        self.storage.delete_all().map(drop).or(Err(StoreError))
    }
}
