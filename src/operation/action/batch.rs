use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

use super::{Action, Download, Step};
use crate::operation::parse::{Fields, take_kind};
use crate::operation::{Effect, Failure, Kind, List, Spec, Yields};

pub const MAX_BATCH_STEPS: usize = 100;

/// Run steps in order, stopping at the first failure. Best for forms: [{"kind":"fill","ref":"e1","value":"a"},{"kind":"click","ref":"e2"}].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Batch {
    pub steps: List<BatchStep, 1, MAX_BATCH_STEPS>,
}

impl Kind for Batch {
    const SPEC: Spec = Spec::new("batch", Effect::Acts).agent_defaults(r#"{"observe": true}"#);
    type Result = BatchResult;
}

#[derive(JsonSchema)]
pub struct BatchResult {
    /// Each step's own result, in order.
    pub steps: Vec<Fields>,
}

/// An operation without its `leaseId`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Fields", into = "Fields")]
pub struct BatchStep(pub Step);

impl TryFrom<Fields> for BatchStep {
    type Error = Failure;

    fn try_from(mut fields: Fields) -> Result<Self, Failure> {
        let kind = take_kind("step", &mut fields)?;
        let alone =
            |what: &str| Err(Failure::invalid(format!("{what} cannot be in a batch: make it a call of its own")));
        if kind == Batch::SPEC.kind {
            return alone("a batch");
        }
        let step = Step::parse(&kind, fields)?;
        if step.action.spec().yields == Yields::File
            || matches!(step.action, Action::Download(Download { download_id: Some(_) }))
        {
            alone("a step that gives a file")
        } else if step.waits_for_handback() {
            alone("a wait for the handback")
        } else if step.options.idempotency_key.is_some() {
            Err(Failure::invalid("`idempotencyKey` goes on the batch, not on a step"))
        } else {
            Ok(Self(step))
        }
    }
}

impl From<BatchStep> for Fields {
    fn from(BatchStep(step): BatchStep) -> Self {
        let given = step.fields().into_iter().filter(|(_, value)| !value.is_null());
        [("kind".to_owned(), step.action.spec().kind.into())].into_iter().chain(given).collect()
    }
}

impl JsonSchema for BatchStep {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "BatchStep".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "type": "object",
            "properties": { "kind": { "type": "string" } },
            "required": ["kind"],
            "additionalProperties": true,
        })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn batch(steps: Value) -> Result<Step, Failure> {
        Step::parse("batch", Fields::from_iter([("steps".to_owned(), steps)]))
    }

    #[test]
    fn a_batch_lists_its_kinds_and_survives_the_trip_between_objects() {
        let step = batch(json!([{"kind": " Fill", "ref": "e1", "value": true}, {"kind": "press", "key": "Enter"}]));
        let step = step.unwrap();
        assert_eq!(step.kinds(), ["batch", "fill", "press"]);
        assert_eq!(serde_json::from_value::<Step>(json!(step)).unwrap(), step);
    }

    #[test]
    fn a_bad_step_is_refused_by_its_place() {
        for (step, problem) in [
            (json!({"kind": "batch", "steps": []}), "a batch cannot"),
            (json!({"kind": "screenshot"}), "gives a file"),
            (json!({"kind": "wait", "handback": true}), "handback"),
            (json!({"kind": "close"}), "unknown kind"),
            (json!({"kind": "click"}), "give `ref`"),
        ] {
            let message = batch(json!([{"kind": "snapshot"}, step])).unwrap_err().message;
            assert!(message.contains("steps[1]") && message.contains(problem), "{message}");
        }
    }
}
