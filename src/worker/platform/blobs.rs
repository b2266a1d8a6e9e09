//! Large values, in a table of their own. In the key-value table, SQLite reads each row whole just to compare its key,
//! so one file would slow every read and write of its lease.

use js_sys::Uint8Array;
use wasm_bindgen::prelude::*;

use super::js::property;

pub const MIN_BYTES: usize = 8 << 10;

#[wasm_bindgen]
extern "C" {
    pub type Blobs;
    #[wasm_bindgen(method, catch, variadic)]
    fn exec(this: &Blobs, query: &str, bindings: &[JsValue]) -> Result<Rows, JsValue>;

    type Rows;
    #[wasm_bindgen(method, catch)]
    fn one(this: &Rows) -> Result<JsValue, JsValue>;
}

impl Blobs {
    pub fn of(storage: &JsValue) -> Self {
        property(storage, "sql").unwrap_or_default().unchecked_into()
    }

    /// Gives the new blob's number.
    pub fn add(&self, bytes: &[u8]) -> Result<JsValue, JsValue> {
        // Not sooner, since an object that is only asked for must store nothing.
        self.exec("CREATE TABLE IF NOT EXISTS blobs (number INTEGER PRIMARY KEY, bytes BLOB NOT NULL)", &[])?;
        self.value("INSERT INTO blobs (bytes) VALUES (?) RETURNING number AS value", Uint8Array::from(bytes).into())
    }

    pub fn get(&self, number: f64) -> Result<Vec<u8>, JsValue> {
        let buffer = self.value("SELECT bytes AS value FROM blobs WHERE number = ?", number.into())?;
        Ok(Uint8Array::new(&buffer).to_vec())
    }

    pub fn delete(&self, number: f64) -> Result<(), JsValue> {
        self.exec("DELETE FROM blobs WHERE number = ?", &[number.into()]).map(drop)
    }

    fn value(&self, query: &str, binding: JsValue) -> Result<JsValue, JsValue> {
        Ok(property(&self.exec(query, &[binding])?.one()?, "value").unwrap_or_default())
    }
}
