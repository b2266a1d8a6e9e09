//! Steps with an `idempotencyKey`. The intent is stored before the page is touched, and the result after.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::mem::DropGuard;
use std::rc::Rc;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::runner::Runner;
use crate::browser::Parcel;
use crate::browser::records::put;
use crate::lease::Event;
use crate::operation::{Failure, File, LeaseOwner, Name, Obstacle, Recovery, Report, Step};
use crate::page::Yield;
use crate::port::{Millis, Write};

const PREFIX: &str = "key/";
const TALLY_KEY: &str = "keys";
const MAX_KEYS: u32 = 10_000;
const MAX_RESULT_BYTES: usize = 128 << 20;

/// The keys whose calls are running now.
#[derive(Default)]
pub struct KeysInUse(RefCell<BTreeSet<String>>);

#[derive(Serialize, Deserialize)]
struct Attempt {
    key: String,
    body: String,
}

impl Attempt {
    fn result_key(&self) -> String {
        format!("result/{}", self.key)
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Kept {
    Report(Box<Report>),
    File(String),
}

#[derive(Default, Serialize, Deserialize)]
struct Tally {
    keys: u32,
    bytes: usize,
}

/// Stands for a value, without keeping what was typed.
pub fn digest(value: &impl Serialize) -> String {
    hex::encode(Sha256::digest(Parcel::sparse(value).json))
}

impl Runner {
    pub async fn drive_once(
        self: &Rc<Self>,
        agent: &LeaseOwner,
        key: &Name,
        step: Step,
        deadline: Millis,
    ) -> Result<Yield, Failure> {
        // One caller's key must not give it another's result.
        let (key, body) = (format!("{PREFIX}{}", digest(&(agent, key))), digest(&step));
        let (kind, timeout_ms) = (step.action.spec().kind, self.timeout_of(&step));
        let alone = self.changed.until(|| self.keys.0.borrow_mut().insert(key.clone()).then_some(()));
        let waited = self.context.runtime().before(deadline, alone).await;
        waited.ok_or_else(|| Failure::timeout(kind, timeout_ms, Recovery::Retry))?;
        let _release = DropGuard::new((), |()| {
            self.keys.0.borrow_mut().remove(&key);
            self.changed.notify();
        });

        let first = match self.records.get::<Attempt>(&key) {
            Some(first) if first.body != body => return Err(Failure::key_reused()),
            Some(first) => first,
            None => return self.first_attempt(agent, Attempt { key: key.clone(), body }, step, deadline).await,
        };
        let result = serde_json::from_slice(&self.records.blob(&first.result_key())).unwrap_or_else(|_| {
            let message = "The first call with this key was cut off, and may have happened. Take a snapshot to see.";
            Err(Failure::action_failed(Obstacle::OutcomeUnknown, Recovery::Observe, message))
        });
        self.give(result?)
    }

    async fn first_attempt(
        self: &Rc<Self>,
        agent: &LeaseOwner,
        attempt: Attempt,
        step: Step,
        deadline: Millis,
    ) -> Result<Yield, Failure> {
        let tally: Tally = self.records.get(TALLY_KEY).unwrap_or_default();
        if tally.keys >= MAX_KEYS || tally.bytes >= MAX_RESULT_BYTES {
            let message = format!(
                "A lease keeps {MAX_KEYS} idempotency keys, and {MAX_RESULT_BYTES} bytes of their results. Open a new one."
            );
            return Err(Failure::too_large(message));
        }
        let started = Cell::new(false);
        let on_start = || {
            started.set(true);
            self.step(Event::Stored);
            self.keep(vec![put(&attempt.key, &attempt)], 1, 0);
        };
        let result = match self.drive_as_agent(agent, step, deadline, &on_start).await {
            // Nothing ran, so the key is still unused.
            Err(failure) if !started.get() => return Err(failure),
            Err(failure) => Err(failure),
            Ok(Yield::Report(report)) => Ok(Kept::Report(report.into())),
            Ok(Yield::File(File { shelved: Some(shelved), .. })) => Ok(Kept::File(shelved.file_id)),
            Ok(Yield::File(file)) => self.shelve(file).await.map(|shelved| Kept::File(shelved.file_id)),
        };
        if result.as_ref().is_err_and(Failure::retryable) {
            // It changed nothing, so the retry that it invites must really run.
            self.records.write(vec![Write::Delete(attempt.key)]);
        } else {
            let json = Parcel::of(&result).json;
            self.keep(self.records.put_blob(&attempt.result_key(), json.as_bytes()), 0, json.len());
        }
        self.give(result?)
    }

    fn keep(&self, mut writes: Vec<Write>, new_keys: u32, new_bytes: usize) {
        let Tally { keys, bytes } = self.records.get(TALLY_KEY).unwrap_or_default();
        writes.push(put(TALLY_KEY, &Tally { keys: keys + new_keys, bytes: bytes + new_bytes }));
        self.records.write(writes);
    }

    fn give(&self, kept: Kept) -> Result<Yield, Failure> {
        match kept {
            Kept::Report(report) => Ok(Yield::Report(*report)),
            Kept::File(file_id) => self.show_file(&file_id).map(Yield::File),
        }
    }

    pub fn purge_keys(&self) {
        for attempt in self.records.scan_prefix::<Attempt>(PREFIX, MAX_KEYS as usize) {
            self.records.write(
                self.records
                    .delete_blob(&attempt.result_key())
                    .into_iter()
                    .chain([Write::Delete(attempt.key)])
                    .collect(),
            );
        }
    }
}
