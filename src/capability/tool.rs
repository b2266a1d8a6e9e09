//! What an agent can call: each operation of the catalog, and `handoff`.

use std::collections::BTreeMap;
use std::sync::{LazyLock, OnceLock};

use schemars::JsonSchema;
use serde_json::Value;

use super::arguments::{has_blank, tidy};
use super::schema;
use crate::operation::action::{PageEvent, StepOptions};
use crate::operation::{
    Effect, Entry, Failure, Fields, Handoff, LeaseId, Operation, Scope, Spec, catalog, parse_fields,
};

const HANDOFF: Spec = Spec::new("handoff", Effect::Moves);

#[derive(Clone, Copy)]
pub enum Tool {
    Operation(&'static Entry),
    Handoff,
}

/// A tool's arguments, understood.
#[derive(Debug)]
pub enum Call {
    Operation(Box<Operation>),
    Handoff(Handoff),
}

#[derive(JsonSchema)]
#[schemars(rename_all = "camelCase", deny_unknown_fields)]
#[expect(dead_code, reason = "only its schema is used")]
struct OnLease {
    lease_id: LeaseId,
}

#[derive(JsonSchema)]
#[expect(dead_code, reason = "only its schema is used")]
struct Observed {
    #[schemars(default, skip_serializing_if = "Vec::is_empty")]
    events: Vec<PageEvent>,
    #[schemars(with = "String", default, skip_serializing_if = "Option::is_none")]
    changes: Option<String>,
}

impl Tool {
    pub fn all() -> impl Iterator<Item = Self> {
        catalog().map(Self::Operation).chain([Self::Handoff])
    }

    pub fn named(kind: &str) -> Option<Self> {
        Self::all().find(|tool| tool.kind().eq_ignore_ascii_case(kind.trim()))
    }

    pub fn spec(self) -> Spec {
        match self {
            Self::Operation(entry) => entry.spec,
            Self::Handoff => HANDOFF,
        }
    }

    pub fn kind(self) -> &'static str {
        self.spec().kind
    }

    pub fn scope(self) -> Scope {
        match self {
            Self::Operation(entry) => entry.scope,
            Self::Handoff => Scope::Lifecycle,
        }
    }

    /// The schema of its own fields, with its description.
    fn own_input(self) -> Value {
        match self {
            Self::Operation(entry) => schema::of_input(entry.input),
            Self::Handoff => schema::of_input(Handoff::json_schema),
        }
    }

    /// The schema of all that it takes, flat. It is made once, when first needed.
    pub fn input(self) -> &'static Value {
        static INPUTS: LazyLock<BTreeMap<&str, OnceLock<Value>>> =
            LazyLock::new(|| Tool::all().map(|tool| (tool.kind(), OnceLock::new())).collect());
        INPUTS[self.kind()].get_or_init(|| match self.scope() {
            Scope::Read | Scope::Lifecycle => self.own_input(),
            Scope::Page => {
                let options = schema::undescribed(schema::of_input(StepOptions::json_schema));
                schema::join([schema::of_input(OnLease::json_schema), self.own_input(), options])
            }
        })
    }

    /// The schema of its JSON result.
    pub fn result(self) -> Value {
        let on_lease = schema::of_result(OnLease::json_schema);
        schema::undescribed(match self {
            Self::Handoff => on_lease,
            Self::Operation(entry) if entry.scope != Scope::Page => schema::of_result(entry.result),
            Self::Operation(entry) => {
                schema::join([on_lease, schema::of_result(entry.result), schema::of_result(Observed::json_schema)])
            }
        })
    }

    /// What is asked for unless the model says otherwise.
    pub fn defaults(self) -> Fields {
        serde_json::from_str(self.spec().agent_defaults).unwrap_or_default()
    }

    /// Reads a model's arguments. Only untidy ones pay for a look at the schema.
    pub fn parse(self, arguments: Fields) -> Result<Call, Failure> {
        if !arguments.values().any(has_blank)
            && let Ok(call) = self.parse_exactly(arguments.clone())
        {
            return Ok(call);
        }
        self.parse_exactly(tidy(self, arguments))
    }

    fn parse_exactly(self, arguments: Fields) -> Result<Call, Failure> {
        let mut fields = self.defaults();
        fields.extend(arguments);
        match self {
            Self::Operation(_) => Ok(Call::Operation(Box::new(Operation::parse_flat(self.kind(), fields)?))),
            Self::Handoff => parse_fields(self.kind(), fields).map(Call::Handoff),
        }
    }
}
