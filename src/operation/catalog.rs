//! How an operation describes itself. Every door derives its tools, schemas and types from these entries.

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::parse::{Fields, invalid, parse_fields};
use super::{Failure, Recovery};

/// One operation's own fields. The type's doc comment is its description, written for a model.
pub trait Kind: Serialize + DeserializeOwned + JsonSchema {
    const SPEC: Spec;
    /// The fields of its JSON result.
    type Result: JsonSchema;

    fn read(fields: Fields) -> Result<Self, Failure> {
        parse_fields(Self::SPEC.kind, fields)
    }

    /// The rules that span fields.
    fn check(&self) -> Result<(), String> {
        Ok(())
    }
}

#[derive(Debug, Clone, Copy, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Spec {
    pub kind: &'static str,
    pub effect: Effect,
    pub yields: Yields,
    /// Its fields sit under `input`, except in the agent tools, which are flat.
    pub nested: bool,
    /// A *basic* call uses no other fields. It gets the basic result, and only the eight basic failures.
    pub basic_fields: Option<&'static [&'static str]>,
    /// A JSON object of what the agent tools ask for unless the model says otherwise.
    pub agent_defaults: &'static str,
}

impl Spec {
    pub const fn new(kind: &'static str, effect: Effect) -> Self {
        Self { kind, effect, yields: Yields::Json, nested: false, basic_fields: None, agent_defaults: "{}" }
    }

    pub const fn basic(self, fields: &'static [&'static str]) -> Self {
        Self { basic_fields: Some(fields), ..self }
    }

    pub fn is_basic(&self, fields: &Fields) -> bool {
        let mut given = fields.iter().filter(|(_, value)| !value.is_null());
        self.basic_fields.is_some_and(|basic| given.all(|(name, _)| basic.contains(&name.as_str())))
    }

    pub const fn nested(self) -> Self {
        Self { nested: true, ..self }
    }

    pub const fn yields(self, yields: Yields) -> Self {
        Self { yields, ..self }
    }

    pub const fn agent_defaults(self, agent_defaults: &'static str) -> Self {
        Self { agent_defaults, ..self }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Effect {
    /// Changes nothing, so it is safe to repeat.
    Reads,
    /// Changes the lease or the view, and loses nothing.
    Moves,
    /// May do what cannot be undone, such as sending a form.
    Acts,
}

impl Effect {
    /// What to do when a call's outcome is not known.
    pub fn recovery(self) -> Recovery {
        if self == Self::Reads { Recovery::Retry } else { Recovery::Observe }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Yields {
    Json,
    File,
    Either,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Scope {
    /// A Quick Read, which needs no lease.
    Read,
    /// About a lease as a whole.
    Lifecycle,
    /// On a lease's page. It also takes `leaseId` and the fields of a [`super::Step`].
    Page,
}

#[derive(Clone, Copy)]
pub struct Entry {
    pub spec: Spec,
    pub scope: Scope,
    /// The operation's own fields, with its description.
    pub input: fn(&mut SchemaGenerator) -> Schema,
    pub result: fn(&mut SchemaGenerator) -> Schema,
}

impl Entry {
    pub(super) const fn of<K: Kind>(scope: Scope) -> Self {
        Self { spec: K::SPEC, scope, input: K::json_schema, result: K::Result::json_schema }
    }
}

pub(super) fn parse_kind<K: Kind>(fields: Fields) -> Result<K, Failure> {
    let operation = K::read(fields)?;
    operation.check().map_err(|problem| invalid(K::SPEC.kind, problem))?;
    Ok(operation)
}

/// Gathers operations that share a [`Scope`] into an enum with one variant for each.
macro_rules! family {
    ($(#[$doc:meta])* $name:ident in $scope:ident: $($kind:ident),+ $(,)?) => {
        $(#[$doc])*
        #[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
        #[serde(rename_all = "camelCase")]
        pub enum $name {
            $($kind($kind)),+
        }

        impl $name {
            pub const ENTRIES: &[$crate::operation::Entry] =
                &[$($crate::operation::Entry::of::<$kind>($crate::operation::Scope::$scope)),+];

            pub fn spec(&self) -> $crate::operation::Spec {
                match self {
                    $(Self::$kind(_) => <$kind as $crate::operation::Kind>::SPEC),+
                }
            }

            /// Its own fields, flat.
            pub fn fields(&self) -> $crate::operation::Fields {
                match self {
                    $(Self::$kind(operation) => $crate::operation::parse::fields_of(operation)),+
                }
            }

            pub(in $crate::operation) fn parse(
                kind: &str,
                fields: $crate::operation::Fields,
            ) -> Result<Self, $crate::operation::Failure> {
                $(if kind == <$kind as $crate::operation::Kind>::SPEC.kind {
                    return $crate::operation::catalog::parse_kind(fields).map(Self::$kind);
                })+
                let known = Self::ENTRIES.iter().map(|entry| entry.spec.kind);
                Err($crate::operation::parse::unknown_kind("operation", kind, known))
            }
        }

        $(impl From<$kind> for $name {
            fn from(operation: $kind) -> Self {
                Self::$kind(operation)
            }
        })+
    };
}
