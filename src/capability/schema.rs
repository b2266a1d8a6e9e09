//! Making and combining JSON Schemas. Each stands alone, with nothing to look up, as models and their hosts need.

use schemars::generate::SchemaSettings;
use schemars::{Schema, SchemaGenerator};
use serde_json::{Value, json};

use crate::operation::Fields;

type Source = fn(&mut SchemaGenerator) -> Schema;

pub fn of_input(source: Source) -> Value {
    generate(SchemaSettings::draft2020_12().for_deserialize(), source)
}

pub fn of_result(source: Source) -> Value {
    generate(SchemaSettings::draft2020_12().for_serialize(), source)
}

fn generate(settings: SchemaSettings, source: Source) -> Value {
    source(&mut settings.with(|settings| settings.inline_subschemas = true).into_generator()).to_value()
}

/// One object with the fields of all the parts.
pub fn join(parts: impl IntoIterator<Item = Value>) -> Value {
    let mut joined = Fields::new();
    for (keyword, value) in parts.into_iter().flat_map(into_fields) {
        match (joined.get_mut(&keyword), value) {
            (Some(Value::Object(properties)), Value::Object(more)) => {
                for (name, property) in more {
                    properties.entry(name).or_insert(property);
                }
            }
            (Some(Value::Array(required)), Value::Array(more)) => required.extend(more),
            (_, value) => drop(joined.insert(keyword, value)),
        }
    }
    joined.into()
}

pub fn with_defaults(mut schema: Value, defaults: Fields) -> Value {
    for (name, default) in defaults {
        if let Some(Value::Object(field)) = schema["properties"].get_mut(&name) {
            field.insert("default".into(), default);
        }
    }
    schema
}

pub fn undescribed(mut schema: Value) -> Value {
    take_description(&mut schema);
    schema
}

/// Removes a schema's description, and gives it on one line.
pub fn take_description(schema: &mut Value) -> String {
    let description = schema.as_object_mut().and_then(|schema| schema.shift_remove("description"));
    description.as_ref().and_then(Value::as_str).unwrap_or_default().split_whitespace().collect::<Vec<_>>().join(" ")
}

pub fn into_fields(value: Value) -> Fields {
    match value {
        Value::Object(fields) => fields,
        _ => Fields::new(),
    }
}

/// The forms that a schema allows, `null` aside: itself, unless it is a union.
pub fn forms(schema: &Value) -> Vec<&Value> {
    match schema["anyOf"].as_array().or(schema["oneOf"].as_array()) {
        Some(options) if schema.get("properties").is_none() => options.iter().flat_map(forms).collect(),
        _ if schema["type"] == "null" => Vec::new(),
        _ => vec![schema],
    }
}

pub fn has_type(schema: &Value, name: &str) -> bool {
    forms(schema).iter().any(|form| form["type"] == name || lists(&form["type"], name))
}

pub fn requires(schema: &Value, field: &str) -> bool {
    lists(&schema["required"], field)
}

fn lists(list: &Value, name: &str) -> bool {
    list.as_array().is_some_and(|list| list.iter().any(|item| item == name))
}

/// The words that a schema allows, if it lists them.
pub fn choices(schema: &Value) -> Vec<&str> {
    let listed = forms(schema).into_iter().flat_map(|form| match form["enum"].as_array() {
        Some(choices) => choices.as_slice(),
        None => std::slice::from_ref(&form["const"]),
    });
    listed.filter_map(Value::as_str).collect()
}

/// Keeps what a model needs in order to write a call. Bounds go, since a refusal names the one that was passed.
pub fn compact(schema: &Value) -> Value {
    let (forms, choices) = (forms(schema), choices(schema));
    let mut notes = vec![take_description(&mut json!({ "description": schema["description"] }))];
    let mut compacted = match forms.as_slice() {
        _ if !choices.is_empty() => {
            let explained =
                forms.iter().filter_map(|form| Some((form["const"].as_str()?, form["description"].as_str()?)));
            notes.extend(explained.map(|(choice, meaning)| format!("{choice}: {meaning}")));
            json!({ "type": "string", "enum": choices })
        }
        [form] => compact_form(form),
        _ => json!({ "anyOf": forms.into_iter().map(compact).collect::<Vec<_>>() }),
    };
    notes.retain(|note| !note.is_empty());
    if !notes.is_empty() {
        compacted["description"] = notes.join(" ").into();
    }
    compacted
}

fn compact_form(form: &Value) -> Value {
    let kept = form.as_object().into_iter().flatten().filter_map(|(keyword, value)| {
        let value = match (keyword.as_str(), value) {
            ("type", Value::Array(types)) => match &types.iter().filter(|name| *name != "null").collect::<Vec<_>>()[..]
            {
                [only] => (*only).clone(),
                several => json!(several),
            },
            ("properties", Value::Object(properties)) => {
                properties.iter().map(|(name, property)| (name.clone(), compact(property))).collect()
            }
            // The list says what its items are for.
            ("items", items) => undescribed(compact(items)),
            ("default", Value::Null) => return None,
            ("type" | "required" | "default", _) | ("additionalProperties", Value::Bool(true)) => value.clone(),
            _ => return None,
        };
        Some((keyword.clone(), value))
    });
    kept.collect()
}
