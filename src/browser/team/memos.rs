//! Small facts that a team keeps only for a while.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::browser::records::{Records, put};
use crate::port::{Millis, Write};

const SWEEP_EVERY_MS: Millis = 3_600_000;
const SWEEP_BATCH: usize = 1_000;

#[derive(Serialize, Deserialize)]
struct Memo<T> {
    until: Millis,
    value: T,
}

fn expiry_key(until: Millis, name: &str) -> String {
    format!("expiry/{until:015}/{name}")
}

pub fn get<T: DeserializeOwned>(records: &Records, name: &str, now: Millis) -> Option<T> {
    records.get::<Memo<T>>(&format!("memo/{name}")).filter(|memo| now < memo.until).map(|memo| memo.value)
}

pub fn keep(records: &Records, name: &str, value: impl Serialize, until: Millis) {
    records.write(writes(records, name, value, until));
}

/// For a memo that must be kept together with something else.
pub fn writes(records: &Records, name: &str, value: impl Serialize, until: Millis) -> Vec<Write> {
    records.wake_by(until);
    vec![
        put(format!("memo/{name}"), &Memo { until, value }),
        put(expiry_key(until, name), &Memo { until, value: name }),
    ]
}

pub fn sweep(records: &Records, now: Millis) {
    let expired: Vec<Memo<String>> = records.scan("expiry/", &expiry_key(now + 1, ""), SWEEP_BATCH);
    let mut writes = Vec::new();
    for Memo { until, value: name } in &expired {
        writes.push(Write::Delete(expiry_key(*until, name)));
        // It may have been kept anew since.
        if get::<serde::de::IgnoredAny>(records, name, now).is_none() {
            writes.push(Write::Delete(format!("memo/{name}")));
        }
    }
    records.write(writes);
    if !records.scan_prefix::<Memo<String>>("expiry/", 1).is_empty() {
        records.wake_by(now + if expired.len() == SWEEP_BATCH { 1 } else { SWEEP_EVERY_MS });
    }
}
