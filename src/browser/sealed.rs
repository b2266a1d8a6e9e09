//! Records that are stored sealed, and bound to their team and their key.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::context::Context;
use super::records::Records;
use crate::operation::{Failure, Name};
use crate::port::Write;
use crate::vault::Opened;

/// A row holds 2 MB at most.
const PIECE_BYTES: usize = 1 << 20;

pub struct Sealed<'a> {
    pub context: &'a Context,
    pub records: &'a Records,
    pub team_id: &'a Name,
}

impl Sealed<'_> {
    fn pieces(&self, key: &str) -> impl Iterator<Item = (String, Vec<u8>)> {
        let keys = (0..).map(move |number| piece_key(key, number));
        keys.map_while(|key| self.records.bytes(&key).map(|piece| (key, piece)))
    }

    /// What an older key opens is sealed again with the current one.
    pub fn get<T: Serialize + DeserializeOwned>(&self, key: &str) -> Result<Option<T>, Failure> {
        let sealed: Vec<u8> = self.pieces(key).flat_map(|(_, piece)| piece).collect();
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
            .ok_or_else(|| Failure::unconfigured("Secrets and profiles need the operator to set OYSTER_SECRET."))?;
        let pieces = sealed
            .chunks(PIECE_BYTES)
            .enumerate()
            .map(|(number, piece)| Write::Put(piece_key(key, number), piece.into()));
        Ok(self.delete(key).into_iter().chain(pieces).collect())
    }

    pub fn delete(&self, key: &str) -> Vec<Write> {
        self.pieces(key).map(|(key, _)| Write::Delete(key)).collect()
    }
}

fn piece_key(key: &str, number: usize) -> String {
    format!("sealed/{key}/{number}")
}
