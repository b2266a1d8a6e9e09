//! Reading arguments as models really write them: blanks in fields they do not mean, and values wrapped in quotes.

use serde_json::Value;

use super::schema::{choices, forms, has_type, requires};
use super::tool::Tool;
use crate::operation::Fields;

/// The optional fields in which an empty string says something, by kind.
const MAY_BE_EMPTY: &[(&str, &str)] = &[("dialog", "text"), ("fill", "value"), ("type", "text")];

/// Deeper than any operation goes. Unquoting starts the parser's own count afresh, so that is no bound.
const MAX_DEPTH: usize = 6;

/// Whether anything in the value might be a placeholder.
pub fn has_blank(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.is_empty() || items.iter().any(has_blank),
        Value::Object(fields) => fields.is_empty() || fields.values().any(has_blank),
        _ => is_empty(value) || is_zero(value),
    }
}

/// Drops the placeholders, and unwraps what can have only one meaning. The rest is left for the parser to refuse.
pub fn tidy(tool: Tool, arguments: Fields) -> Fields {
    tidy_call(tool, arguments, 0)
}

fn tidy_call(tool: Tool, mut arguments: Fields, depth: usize) -> Fields {
    tidy_fields(tool.kind(), &mut arguments, tool.input(), depth);
    // A step may repeat its batch's lease.
    let lease_id = arguments.get("leaseId").cloned();
    for step in objects_in(&mut arguments, "steps") {
        step.retain(|name, value| name != "leaseId" || Some(&*value) != lease_id.as_ref());
    }
    arguments
}

pub fn objects_in<'a>(fields: &'a mut Fields, name: &str) -> impl Iterator<Item = &'a mut Fields> + use<'a> {
    fields.get_mut(name).and_then(Value::as_array_mut).into_iter().flatten().filter_map(Value::as_object_mut)
}

fn tidy_fields(kind: &str, fields: &mut Fields, schema: &Value, depth: usize) {
    let forms = forms(schema);
    let is_empty_file = ["fileId", "downloadId", "path"].iter().all(|source| fields.get(*source).is_none_or(is_empty))
        && fields.get("name").is_some_and(|name| !is_empty(name));
    fields.retain(|name, value| {
        let property = forms.iter().find_map(|form| form["properties"].get(name)).unwrap_or(&Value::Null);
        tidy_value(value, property, depth + 1);
        let below_bounds = is_zero(value) && (property.is_null() || property["minimum"].as_f64() > Some(0.0));
        let meant = (!forms.is_empty() && forms.iter().all(|form| requires(form, name)))
            || (is_empty_file && name == "base64")
            || MAY_BE_EMPTY.contains(&(kind, name.as_str()));
        !value.is_null() && (meant || !(is_empty(value) || below_bounds))
    });
    // Beside a named element, the origin is a placeholder too.
    if (fields.contains_key("ref") || fields.contains_key("selector"))
        && ["x", "y"].iter().all(|axis| fields.get(*axis).is_none_or(is_zero))
    {
        fields.retain(|name, _| name != "x" && name != "y");
    }
}

fn tidy_value(value: &mut Value, schema: &Value, depth: usize) {
    if depth > MAX_DEPTH {
        return;
    }
    if let Some(meant) = value.as_str().and_then(|text| unquote(text.trim(), schema)) {
        *value = meant;
    }
    match value {
        Value::Array(items) => {
            let item_schema = forms(schema).into_iter().find_map(|form| form.get("items")).unwrap_or(&Value::Null);
            items.iter_mut().for_each(|item| tidy_value(item, item_schema, depth + 1));
        }
        Value::Object(fields) => match fields.get("kind").and_then(Value::as_str).and_then(Tool::named) {
            Some(step) => *fields = tidy_call(step, std::mem::take(fields), depth),
            None => tidy_fields("", fields, schema, depth),
        },
        _ => {}
    }
}

/// What a string stands for, where the schema takes no free text.
fn unquote(text: &str, schema: &Value) -> Option<Value> {
    if has_type(schema, "string") {
        return choices(schema).into_iter().find(|choice| choice.eq_ignore_ascii_case(text)).map(Value::from);
    }
    let value: Value = serde_json::from_str(text).ok()?;
    let fits = match value {
        Value::Null => true,
        Value::Bool(_) => has_type(schema, "boolean"),
        Value::Number(_) => has_type(schema, "integer") || has_type(schema, "number"),
        Value::Array(_) => has_type(schema, "array"),
        Value::Object(_) => has_type(schema, "object"),
        Value::String(_) => false,
    };
    fits.then_some(value)
}

fn is_empty(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.trim().is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.is_empty(),
        Value::Bool(_) | Value::Number(_) => false,
    }
}

fn is_zero(value: &Value) -> bool {
    value.as_f64() == Some(0.0)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn tidied(kind: &str, arguments: Value) -> Value {
        tidy(Tool::named(kind).unwrap(), serde_json::from_value(arguments).unwrap()).into()
    }

    #[test]
    fn quoted_batches_are_unwrapped_only_so_deep() {
        let quote = |inner: Value, _| json!({ "kind": "batch", "steps": json!([inner]).to_string() });
        let mut batch = &tidied("batch", (0..8).fold(json!({ "kind": "snapshot" }), quote));
        let mut levels = 0;
        while let Some(inner) = batch["steps"].get(0) {
            (batch, levels) = (inner, levels + 1);
        }
        assert_eq!(levels, MAX_DEPTH / 2);
    }

    #[test]
    fn an_empty_file_keeps_its_content() {
        let files = json!([{ "name": "a.txt", "base64": "" }, { "name": "b.txt", "base64": "", "fileId": "f" }]);
        let expected = json!([{ "name": "a.txt", "base64": "" }, { "name": "b.txt", "fileId": "f" }]);
        assert_eq!(tidied("upload", json!({ "files": files }))["files"], expected);
    }
}
