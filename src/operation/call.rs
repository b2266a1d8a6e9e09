//! One call, as it arrives at any door.

use serde::Deserialize;

use super::parse::{Fields, parse_fields, take_fields, take_kind, unknown_kind};
use super::{Action, Cause, Entry, Failure, LeaseId, Lifecycle, Read, Scope, Spec, Step};

/// Every operation, in a stable order.
pub fn catalog() -> impl Iterator<Item = &'static Entry> {
    [Read::ENTRIES, Lifecycle::ENTRIES, Action::ENTRIES].into_iter().flatten()
}

#[derive(Debug, Clone, PartialEq)]
pub enum Operation {
    Read(Read),
    Lifecycle(Lifecycle),
    Page { lease_id: LeaseId, step: Step },
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Nested {
    input: Fields,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Address {
    lease_id: LeaseId,
}

impl Operation {
    /// Reads the form that HTTP and the named entrypoint take.
    pub fn parse(mut fields: Fields) -> Result<Self, Failure> {
        let entry = entry_for(&take_kind("operation", &mut fields)?)?;
        if entry.spec.nested {
            fields = parse_fields::<Nested>(entry.spec.kind, fields)?.input;
        }
        Self::from_entry(entry, fields)
    }

    /// Reads the form that the agent tools take, in which nothing is nested.
    pub fn parse_flat(kind: &str, fields: Fields) -> Result<Self, Failure> {
        Self::from_entry(entry_for(kind)?, fields)
    }

    fn from_entry(entry: &Entry, mut fields: Fields) -> Result<Self, Failure> {
        let kind = entry.spec.kind;
        match entry.scope {
            Scope::Read => Read::parse(kind, fields).map(Self::Read),
            Scope::Lifecycle => Lifecycle::parse(kind, fields).map(Self::Lifecycle),
            Scope::Page => {
                let Address { lease_id } = parse_fields(kind, take_fields(&mut fields, &["leaseId"]))?;
                Ok(Self::Page { lease_id, step: Step::parse(kind, fields)? })
            }
        }
    }

    pub fn spec(&self) -> Spec {
        match self {
            Self::Read(read) => read.spec(),
            Self::Lifecycle(lifecycle) => lifecycle.spec(),
            Self::Page { step, .. } => step.action.spec(),
        }
    }

    /// Rewords a failure that a basic caller would not recognise.
    pub fn fit(&self, failure: Failure) -> Failure {
        match failure.cause {
            Cause::ActionFailed { .. } if self.is_basic() => {
                Failure::upstream(self.spec().kind, None, failure.recovery, failure.message)
            }
            _ => failure,
        }
    }

    fn is_basic(&self) -> bool {
        let fields = match self {
            Self::Read(read) => read.fields(),
            Self::Lifecycle(lifecycle) => lifecycle.fields(),
            Self::Page { step, .. } => step.fields(),
        };
        self.spec().is_basic(&fields)
    }
}

fn entry_for(kind: &str) -> Result<&'static Entry, Failure> {
    catalog()
        .find(|entry| entry.spec.kind == kind)
        .ok_or_else(|| unknown_kind("operation", kind, catalog().map(|entry| entry.spec.kind)))
}
