//! The OpenAPI description, made from the routes and the types that they take and give.

use schemars::SchemaGenerator;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use super::route::{Route, Shape, Source, Who};
use crate::operation::{Failure, Name, Slug};

/// A type can differ as it is read and as it is written, so each way has its own generator.
struct Describer {
    input: SchemaGenerator,
    output: SchemaGenerator,
}

pub fn describe(routes: impl Iterator<Item = &'static Route>) -> Value {
    let settings = || SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true);
    let mut describer = Describer {
        input: settings().for_deserialize().into_generator(),
        output: settings().for_serialize().into_generator(),
    };
    let mut paths = json!({});
    // MCP describes itself.
    for route in routes.filter(|route| route.path != "/mcp") {
        paths[route.path][route.method.to_lowercase()] = describer.operation(route);
    }
    let mut failure = describer.output.subschema_for::<Failure>().to_value();
    failure["properties"]["retryable"] = json!({ "type": "boolean" });
    json!({
        "openapi": "3.1.0",
        "info": { "title": "oyster-browser", "version": env!("CARGO_PKG_VERSION"), "summary": env!("CARGO_PKG_DESCRIPTION") },
        "security": [{ "token": [] }],
        "paths": paths,
        "components": {
            "securitySchemes": { "token": { "type": "http", "scheme": "bearer", "bearerFormat": "JWT" } },
            "responses": { "Failure": {
                "description": "A failure. Its message says what to do next.",
                "content": { "application/json": { "schema": object_of("error", failure) } },
            } },
        },
    })
}

fn object_of(field: &str, schema: Value) -> Value {
    json!({ "type": "object", "properties": { field: schema }, "required": [field] })
}

fn content(shapes: &[Shape], generator: &mut SchemaGenerator) -> Option<Value> {
    let media = shapes.iter().filter_map(|shape| match shape {
        Shape::Json(source) => Some(("application/json", json!({ "schema": source(generator) }))),
        Shape::List(field, source) => {
            let schema = object_of(field, json!({ "type": "array", "items": source(generator) }));
            Some(("application/json", json!({ "schema": schema })))
        }
        Shape::Bytes => Some(("*/*", json!({}))),
        Shape::Nothing => None,
    });
    Some(media.collect::<Value>()).filter(|media| *media != json!({}))
}

impl Describer {
    fn operation(&mut self, route: &Route) -> Value {
        let failure = json!({ "$ref": "#/components/responses/Failure" });
        let mut operation = json!({
            "summary": route.summary,
            "description": format!("For {}.", callers(route.who)),
            "parameters": self.parameters(route),
            "responses": { "4XX": failure, "5XX": failure },
        });
        if route.who == Who::Anyone {
            operation["security"] = json!([]);
        }
        if let Some(content) = content(route.takes, &mut self.input) {
            operation["requestBody"] = json!({ "content": content });
        }
        if let Some(content) = content(route.gives, &mut self.output) {
            operation["responses"]["200"] = json!({ "description": "Done.", "content": content });
            if route.is_tagged {
                operation["responses"]["200"]["headers"] = json!({ "ETag": { "schema": { "type": "string" } } });
            }
        }
        if route.gives.iter().any(|shape| matches!(shape, Shape::Nothing)) {
            operation["responses"]["204"] = json!({ "description": "Done." });
        } else if route.gives.is_empty() {
            operation["responses"]["101"] = json!({ "description": "A WebSocket." });
        }
        operation
    }

    fn parameters(&mut self, route: &Route) -> Vec<Value> {
        let names = route.path.split('/').filter_map(|part| part.strip_prefix('{')?.strip_suffix('}'));
        let mut parameters: Vec<_> = names
            .map(|name| {
                let source: Source = match name {
                    "name" => SchemaGenerator::subschema_for::<Slug>,
                    "link" | "ticket" => SchemaGenerator::subschema_for::<String>,
                    _ => SchemaGenerator::subschema_for::<Name>,
                };
                json!({ "name": name, "in": "path", "required": true, "schema": source(&mut self.input) })
            })
            .collect();
        let query = route.query.map_or_default(|source| source(&mut self.input).to_value());
        for (name, schema) in query["properties"].as_object().into_iter().flatten() {
            let required = query["required"].as_array().is_some_and(|required| required.contains(&json!(name)));
            // An empty value counts as absent.
            let schema = if required { schema.clone() } else { json!({ "anyOf": [schema, { "const": "" }] }) };
            parameters.push(json!({ "name": name, "in": "query", "required": required, "schema": schema }));
        }
        if route.is_tagged && route.method != "GET" {
            parameters.push(json!({ "name": "If-Match", "in": "header", "schema": { "type": "string" } }));
        }
        parameters
    }
}

fn callers(who: Who) -> &'static str {
    match who {
        Who::Anyone => "anyone",
        Who::AnyRole => "any token",
        Who::Agent => "an agent",
        Who::Member => "a member",
        Who::Overseer => "the team's members, and admins",
        Who::Lender => "the lease's owner, and admins",
        Who::Admin => "admins",
    }
}
