//! How the objects are reached.

use async_trait::async_trait;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::operation::{Failure, File, LeaseId, Name, Recovery};
use crate::port::Socket;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Address {
    /// The team is part of the address, so that one team's calls cannot even reach another's lease.
    Lease {
        team_id: Name,
        lease_id: LeaseId,
    },
    Team(Name),
    Gate,
}

/// A message or its reply. Old objects meet new callers, so what is sent only ever gains fields.
pub struct Parcel {
    pub json: String,
    pub file: Option<File>,
    /// A viewer's. It cannot travel, so it is added where the object lives.
    pub socket: Option<Socket>,
}

pub type Reply = Result<Parcel, Failure>;

/// The object may or may not have acted on the message.
#[derive(Debug, Clone, Copy)]
pub struct Unreached;

#[async_trait(?Send)]
pub trait Registry {
    /// Delivers at most once, to [`super::Object::receive`]. Dropping the future should drop that one too.
    async fn send(&self, to: &Address, parcel: Parcel) -> Result<Reply, Unreached>;
}

impl Parcel {
    pub fn new(json: String) -> Self {
        Self { json, file: None, socket: None }
    }

    pub(super) fn of(value: &impl Serialize) -> Self {
        Self::new(serde_json::to_string(value).unwrap_or_default())
    }

    /// Leaves out what is null, since an older object refuses an operation with a field that it does not know.
    pub(super) fn sparse(value: &impl Serialize) -> Self {
        let mut value = serde_json::to_value(value).unwrap_or_default();
        drop_nulls(&mut value);
        Self::of(&value)
    }

    pub(super) fn holding(file: File) -> Self {
        Self { file: Some(file), ..Self::of(&()) }
    }

    pub(super) fn read<T: DeserializeOwned>(&self) -> Result<T, Failure> {
        serde_json::from_str(&self.json).map_err(|_| {
            Failure::upstream("deploy", None, Recovery::Wait, "The service is being updated. Try again in a while.")
        })
    }
}

fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            fields.values_mut().for_each(drop_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}

impl Unreached {
    /// For a call that may have changed a page, `recovery` is `Observe`.
    pub fn failure(self, op: &str, recovery: Recovery) -> Failure {
        let advice = match recovery {
            Recovery::Observe => "It may still have happened: take a snapshot before you repeat it.",
            _ => "Try again.",
        };
        Failure::upstream(op, None, recovery, format!("The service was interrupted during {op}. {advice}"))
    }
}
