//! How a caller names an element or a point.

use std::borrow::Cow;
use std::fmt;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

use crate::operation::bounds::MAX_SELECTOR_CHARS;
use crate::operation::{Pixels, Text};

const MAX_REF_CHARS: usize = 32;

/// A CSS selector.
pub type Selector = Text<1, MAX_SELECTOR_CHARS>;

/// The name that a snapshot gave to an element, such as `e12`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Ref(String);

impl Ref {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for Ref {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let name = text.trim().trim_start_matches('[').trim_end_matches(']');
        if (1..=MAX_REF_CHARS).contains(&name.len()) && name.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
            Ok(Self(name.to_ascii_lowercase()))
        } else {
            Err("must be the letters and digits that a snapshot shows in brackets, such as e12; CSS goes in `selector`")
        }
    }
}

impl JsonSchema for Ref {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "Ref".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string" })
    }
}

/// One element. Operations spell it as two flat fields, `ref` and `selector`, so that errors can name the field.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Target<'a> {
    Ref(&'a Ref),
    Selector(&'a Selector),
}

impl<'a> Target<'a> {
    /// For a target that may be left out.
    pub fn optional(reference: &'a Option<Ref>, selector: &'a Option<Selector>) -> Result<Option<Self>, String> {
        match (reference, selector) {
            (Some(_), Some(_)) => Err("give `ref` or `selector`, not both".into()),
            _ => Ok(reference.as_ref().map(Self::Ref).or(selector.as_ref().map(Self::Selector))),
        }
    }

    pub fn required(reference: &'a Option<Ref>, selector: &'a Option<Selector>) -> Result<Self, String> {
        Self::optional(reference, selector)?.ok_or_else(|| "give `ref` or `selector`".into())
    }
}

impl fmt::Display for Target<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ref(reference) => write!(formatter, "ref {}", reference.0),
            Self::Selector(selector) => write!(formatter, "selector `{selector}`"),
        }
    }
}

/// Where the pointer goes.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Aim<'a> {
    Element(Target<'a>),
    Point { x: f64, y: f64 },
}

impl<'a> Aim<'a> {
    pub fn required(target: Option<Target<'a>>, x: Option<Pixels>, y: Option<Pixels>) -> Result<Self, String> {
        match (target, x, y) {
            (Some(target), None, None) => Ok(Self::Element(target)),
            (None, Some(x), Some(y)) => Ok(Self::Point { x: x.get(), y: y.get() }),
            (None, ..) => Err("give `ref`, `selector`, or both `x` and `y`".into()),
            (Some(_), ..) => Err("give an element (`ref` or `selector`) or a point (`x` and `y`), not both".into()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ref_may_be_copied_with_its_brackets() {
        assert_eq!(Ref::try_from(" [E12] ".to_owned()).unwrap().as_str(), "e12");
        for bad in ["", "[]", "#save", "e 12"] {
            assert!(Ref::try_from(bad.to_owned()).is_err(), "{bad}");
        }
    }
}
