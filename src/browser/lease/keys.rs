//! Steps with an `idempotencyKey`. The intent is stored before the page is touched, and the result after.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::rc::Rc;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::runner::Runner;
use crate::browser::Parcel;
use crate::browser::records::put;
use crate::lease::Event;
use crate::operation::{Failure, Name, Obstacle, Recovery, Report, Step};
use crate::page::Yield;
use crate::port::Write;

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
    result: Option<Result<Kept, Failure>>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Kept {
    Report(Report),
    File(String),
}

#[derive(Default, Serialize, Deserialize)]
struct Tally {
    keys: u32,
    bytes: usize,
}

/// Stands for a value, without keeping what was typed.
pub fn digest(value: &impl Serialize) -> String {
    format!("{:x}", Sha256::digest(Parcel::sparse(value).json))
}

impl Runner {
    pub async fn drive_once(self: &Rc<Self>, key: &Name, step: Step) -> Result<Yield, Failure> {
        let (key, body) = (format!("{PREFIX}{}", digest(key)), digest(&step));
        let (kind, timeout_ms) = (step.action.spec().kind, self.timeout_of(&step));
        let alone = self.changed.until(|| self.keys.0.borrow_mut().insert(key.clone()).then_some(()));
        let waited = self.context.runtime().within(timeout_ms, alone).await;
        waited.ok_or_else(|| Failure::timeout(kind, timeout_ms, Recovery::Retry))?;
        scopeguard::defer! {
            self.keys.0.borrow_mut().remove(&key);
            self.changed.notify();
        }

        let result = match self.records.get::<Attempt>(&key) {
            Some(first) if first.body != body => Err(Failure::key_reused()),
            Some(Attempt { result: Some(result), .. }) => result,
            Some(_) => {
                let message =
                    "The first call with this key was cut off, and may have happened. Take a snapshot to see.";
                Err(Failure::action_failed(Obstacle::OutcomeUnknown, Recovery::Observe, message))
            }
            None => return self.first_attempt(Attempt { key: key.clone(), body, result: None }, step).await,
        };
        self.give(result?)
    }

    async fn first_attempt(self: &Rc<Self>, attempt: Attempt, step: Step) -> Result<Yield, Failure> {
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
            self.keep(&attempt, 1);
        };
        let result = match self.drive_as_agent(step, &on_start).await {
            // Nothing ran, so the key is still unused.
            Err(failure) if !started.get() => return Err(failure),
            Err(failure) => Err(failure),
            Ok(Yield::Report(report)) => Ok(Kept::Report(report)),
            Ok(Yield::File(file)) => self.shelve(file).await.map(|shelved| Kept::File(shelved.file_id)),
        };
        self.keep(&Attempt { result: Some(result.clone()), ..attempt }, 0);
        self.give(result?)
    }

    fn keep(&self, attempt: &Attempt, new_keys: u32) {
        let record = Parcel::of(attempt).json.into_bytes();
        let Tally { keys, bytes } = self.records.get(TALLY_KEY).unwrap_or_default();
        let tally = Tally { keys: keys + new_keys, bytes: bytes + record.len() };
        self.records.write(vec![Write::Put(attempt.key.clone(), record), put(TALLY_KEY, &tally)]);
    }

    fn give(&self, kept: Kept) -> Result<Yield, Failure> {
        match kept {
            Kept::Report(report) => Ok(Yield::Report(report)),
            Kept::File(file_id) => self.unshelve(&file_id).map(Yield::File),
        }
    }

    pub fn purge_keys(&self) {
        // A few at a time, since each holds a result.
        while let attempts @ [_, ..] = &self.records.scan_prefix::<Attempt>(PREFIX, 20)[..]
            && !self.records.is_broken()
        {
            self.records.write(attempts.iter().map(|attempt| Write::Delete(attempt.key.clone())).collect());
        }
    }
}
