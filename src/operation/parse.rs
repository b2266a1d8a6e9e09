//! Reading a caller's JSON, with errors that name the field at fault.

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::{Failure, cut_to_chars};

pub type Fields = Map<String, Value>;

/// Errors quote the input, which may be large.
const MAX_ERROR_CHARS: usize = 600;

/// Reads a body that must be one JSON object.
pub fn parse_json(body: &[u8]) -> Result<Fields, Failure> {
    // Windows tools begin a file with a byte order mark.
    match serde_json::from_slice(body.trim_prefix("\u{feff}".as_bytes())) {
        Ok(Value::Object(fields)) => Ok(fields),
        Ok(_) => Err(Failure::invalid("The body must be a JSON object.")),
        Err(_) if body.starts_with(b"\xff\xfe") => Err(Failure::invalid("The body is UTF-16. Save it as UTF-8.")),
        Err(error) => Err(Failure::invalid(format!("The body is not valid JSON: {error}."))),
    }
}

/// `what` names the thing being read, such as the operation's kind.
pub fn parse_fields<T: DeserializeOwned>(what: &str, fields: Fields) -> Result<T, Failure> {
    serde_path_to_error::deserialize(Value::Object(fields)).map_err(|error| invalid(what, error))
}

pub(super) fn invalid(what: &str, problem: impl std::fmt::Display) -> Failure {
    let mut message = format!("Invalid {what}: {problem}");
    cut_to_chars(&mut message, MAX_ERROR_CHARS);
    Failure::invalid(message)
}

/// Removes `kind`, forgiving its case and surrounding spaces.
pub(super) fn take_kind(what: &str, fields: &mut Fields) -> Result<String, Failure> {
    match fields.shift_remove("kind") {
        Some(Value::String(kind)) => Ok(kind.trim().to_ascii_lowercase()),
        Some(_) => Err(invalid(what, "`kind` must be a string")),
        None => Err(invalid(what, "missing field `kind`")),
    }
}

pub(super) fn unknown_kind<'a>(what: &str, kind: &str, known: impl IntoIterator<Item = &'a str>) -> Failure {
    let known: Vec<_> = known.into_iter().collect();
    invalid(what, format!("unknown kind `{kind}`, expected one of {}", known.join(", ")))
}

/// Moves the named fields into an object of their own.
pub(super) fn take_fields(fields: &mut Fields, names: &[&str]) -> Fields {
    names.iter().filter_map(|name| fields.shift_remove_entry(*name)).collect()
}

/// The fields of something that serializes as an object.
pub(super) fn fields_of(value: &impl serde::Serialize) -> Fields {
    match serde_json::to_value(value) {
        Ok(Value::Object(fields)) => fields,
        _ => Fields::new(),
    }
}
