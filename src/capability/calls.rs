//! The schemas of all operations at once, as HTTP takes and answers them.

use schemars::{Schema, SchemaGenerator, json_schema};
use serde_json::{Value, json};

use super::schema;
use super::tool::Tool;
use crate::operation::{Entry, Yields, catalog};

pub fn operation_schema(_: &mut SchemaGenerator) -> Schema {
    json_schema!({ "oneOf": catalog().map(body_of).collect::<Vec<_>>() })
}

pub fn result_schema(_: &mut SchemaGenerator) -> Schema {
    let results =
        catalog().filter(|entry| entry.spec.yields != Yields::File).map(|entry| Tool::Operation(entry).result());
    json_schema!({ "anyOf": results.collect::<Vec<_>>() })
}

fn body_of(entry: &'static Entry) -> Value {
    let mut input = Tool::Operation(entry).input().clone();
    if entry.spec.nested {
        input = json!({ "type": "object", "properties": { "input": input }, "required": ["input"], "additionalProperties": false });
    }
    let kind = json!({ "properties": { "kind": { "const": entry.spec.kind } }, "required": ["kind"] });
    schema::join([kind, input, json!({ "title": entry.spec.kind })])
}
