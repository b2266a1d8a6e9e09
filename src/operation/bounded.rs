//! Values that carry their bounds in their type, so that one declaration gives the check and the JSON Schema.

use std::borrow::Cow;
use std::fmt;
use std::ops::Deref;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

use super::bounds::MAX_PIXELS;

macro_rules! inline_schema {
    ($generator:pat => $schema:tt) => {
        fn inline_schema() -> bool {
            true
        }

        fn schema_name() -> Cow<'static, str> {
            std::any::type_name::<Self>().into()
        }

        fn json_schema($generator: &mut SchemaGenerator) -> Schema {
            json_schema!($schema)
        }
    };
}

/// A whole number in `MIN..=MAX`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "f64")]
pub struct Whole<const MIN: u32, const MAX: u32>(u32);

impl<const MIN: u32, const MAX: u32> Whole<MIN, MAX> {
    pub const fn of<const VALUE: u32>() -> Self {
        const { assert!(MIN <= VALUE && VALUE <= MAX) };
        Self(VALUE)
    }

    pub fn get(self) -> u32 {
        self.0
    }
}

// From a float, since JSON does not tell 5 from 5.0.
impl<const MIN: u32, const MAX: u32> TryFrom<f64> for Whole<MIN, MAX> {
    type Error = String;

    fn try_from(value: f64) -> Result<Self, String> {
        if value.fract() == 0.0 && (f64::from(MIN)..=f64::from(MAX)).contains(&value) {
            Ok(Self(value as u32))
        } else {
            Err(format!("must be a whole number from {MIN} to {MAX}, not {value:?}"))
        }
    }
}

impl<const MIN: u32, const MAX: u32> JsonSchema for Whole<MIN, MAX> {
    inline_schema!(_ => { "type": "integer", "minimum": MIN, "maximum": MAX });
}

/// CSS pixels: a position, or a distance when `SIGNED`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "f64")]
pub struct Pixels<const SIGNED: bool = false>(f64);

impl<const SIGNED: bool> Pixels<SIGNED> {
    const MIN: f64 = if SIGNED { -MAX_PIXELS } else { 0.0 };

    pub fn get(self) -> f64 {
        self.0
    }
}

impl<const SIGNED: bool> TryFrom<f64> for Pixels<SIGNED> {
    type Error = String;

    fn try_from(value: f64) -> Result<Self, String> {
        if (Self::MIN..=MAX_PIXELS).contains(&value) {
            Ok(Self(value))
        } else {
            Err(format!("must be from {} to {MAX_PIXELS}, not {value:?}", Self::MIN))
        }
    }
}

impl<const SIGNED: bool> JsonSchema for Pixels<SIGNED> {
    inline_schema!(_ => { "type": "number", "minimum": Self::MIN, "maximum": MAX_PIXELS });
}

/// Text of `MIN..=MAX` characters.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Text<const MIN: usize, const MAX: usize>(String);

impl<const MIN: usize, const MAX: usize> Text<MIN, MAX> {
    /// The first `DIGITS` hexadecimal digits of `bytes`.
    pub fn hex<const DIGITS: usize>(bytes: [u8; 16]) -> Self {
        const { assert!(MIN <= DIGITS && DIGITS <= MAX && DIGITS <= 32) };
        Self(format!("{:.DIGITS$}", format!("{:032x}", u128::from_be_bytes(bytes))))
    }
}

impl<const MIN: usize, const MAX: usize> TryFrom<String> for Text<MIN, MAX> {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        match text.chars().count() {
            length if (MIN..=MAX).contains(&length) => Ok(Self(text)),
            length => Err(format!("must be {MIN} to {MAX} characters long, not {length}")),
        }
    }
}

impl<const MIN: usize, const MAX: usize> std::str::FromStr for Text<MIN, MAX> {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        text.to_owned().try_into()
    }
}

impl<const MIN: usize, const MAX: usize> Deref for Text<MIN, MAX> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl<const MIN: usize, const MAX: usize> fmt::Display for Text<MIN, MAX> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

impl<const MIN: usize, const MAX: usize> JsonSchema for Text<MIN, MAX> {
    inline_schema!(_ => { "type": "string", "minLength": MIN, "maxLength": MAX });
}

/// `MIN..=MAX` items.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Vec<T>")]
pub struct List<T, const MIN: usize, const MAX: usize>(Vec<T>);

impl<T, const MIN: usize, const MAX: usize> TryFrom<Vec<T>> for List<T, MIN, MAX> {
    type Error = String;

    fn try_from(items: Vec<T>) -> Result<Self, String> {
        match items.len() {
            length if (MIN..=MAX).contains(&length) => Ok(Self(items)),
            length => Err(format!("must have {MIN} to {MAX} items, not {length}")),
        }
    }
}

impl<T, const MIN: usize, const MAX: usize> Deref for List<T, MIN, MAX> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T: JsonSchema, const MIN: usize, const MAX: usize> JsonSchema for List<T, MIN, MAX> {
    inline_schema!(generator => {
        "type": "array", "items": generator.subschema_for::<T>(), "minItems": MIN, "maxItems": MAX
    });
}
