//! Records that are stored sealed, and bound to their team and their key.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::context::Context;
use super::records::Records;
use crate::operation::{Failure, Name};
use crate::port::Write;
use crate::vault::Opened;

pub struct Sealed<'a> {
    pub context: &'a Context,
    pub records: &'a Records,
    pub team_id: &'a Name,
}

impl Sealed<'_> {
    /// What an older key opens is sealed again with the current one.
    pub fn get<T: Serialize + DeserializeOwned>(&self, key: &str) -> Result<Option<T>, Failure> {
        let sealed = self.records.blob(&blob_key(key));
        if sealed.is_empty() {
            return Ok(None);
        }
        let Opened { value, is_stale } = self.context.host.keyring.open(&[self.team_id, key], &sealed).ok_or_else(|| {
            Failure::unconfigured("This was sealed with another OYSTER_SECRET. The operator must add that one to OYSTER_SECRET_RETIRED.")
        })?;
        if is_stale {
            self.records.write(self.put(key, &value)?);
        }
        Ok(Some(value))
    }

    pub fn put(&self, key: &str, value: &impl Serialize) -> Result<Vec<Write>, Failure> {
        let sealed = self.context.host.keyring.seal(&[self.team_id, key], value, self.context.runtime().random());
        let sealed = sealed
            .ok_or_else(|| Failure::unconfigured("This cannot be sealed until the operator sets OYSTER_SECRET."))?;
        Ok(self.records.put_blob(&blob_key(key), &sealed))
    }

    pub fn delete(&self, key: &str) -> Vec<Write> {
        self.records.delete_blob(&blob_key(key))
    }
}

fn blob_key(key: &str) -> String {
    format!("sealed/{key}")
}
