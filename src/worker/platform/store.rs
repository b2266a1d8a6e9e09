use js_sys::{Array, Promise, Uint8Array};
use wasm_bindgen::prelude::*;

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
    fn get(this: &Table, key: &str) -> Result<Option<Uint8Array>, JsValue>;
    #[wasm_bindgen(method, catch)]
    fn put(this: &Table, key: &str, value: Uint8Array) -> Result<(), JsValue>;
    #[wasm_bindgen(method, catch)]
    fn delete(this: &Table, key: &str) -> Result<(), JsValue>;
    #[wasm_bindgen(method, catch)]
    fn list(this: &Table, options: &JsValue) -> Result<js_sys::Iterator, JsValue>;
}

/// A SQLite Durable Object's storage.
pub struct DurableStore {
    storage: Storage,
    table: Table,
}

impl DurableStore {
    pub fn new(state: &JsValue) -> Self {
        let storage = property(state, "storage").unwrap_or_default();
        Self { table: property(&storage, "kv").unwrap_or_default().unchecked_into(), storage: storage.unchecked_into() }
    }
}

impl Store for DurableStore {
    fn get(&self, key: &str) -> Result<Option<Vec<u8>>, StoreError> {
        self.table.get(key).map(|value| value.map(|bytes| bytes.to_vec())).or(Err(StoreError))
    }

    fn scan(&self, Scan { from, to, limit }: Scan<'_>) -> Result<Vec<Vec<u8>>, StoreError> {
        let limit = i32::try_from(limit).unwrap_or(i32::MAX);
        let options =
            object(&[("start", from.into()), ("end", to.into()), ("reverse", true.into()), ("limit", limit.into())]);
        let value = |row: JsValue| row.unchecked_into::<Array>().get(1).unchecked_into::<Uint8Array>().to_vec();
        self.table
            .list(&options)
            .and_then(|rows| rows.into_iter().map(|row| row.map(value)).collect())
            .or(Err(StoreError))
    }

    fn write(&self, writes: Vec<Write>) -> Result<(), StoreError> {
        let mut work = || {
            writes.iter().try_for_each(|write| match write {
                Write::Put(key, value) => self.table.put(key, value[..].into()),
                Write::Delete(key) => self.table.delete(key),
            })
        };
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
