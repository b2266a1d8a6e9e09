//! Operations that send input to a lease's page.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Ack;
use super::target::{Aim, Ref, Selector, Target};
use crate::operation::bounds::MAX_TYPED_CHARS;
use crate::operation::{Effect, Kind, List, Pixels, Slug, Spec, Text, Whole};

const OBSERVE: &str = r#"{"observe": true}"#;
const MAX_CHOICES: usize = 1_000;

/// Click an element, or the viewport point x, y. Like every action, it answers with what changed.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Click {
    pub r#ref: Option<Ref>,
    pub selector: Option<Selector>,
    pub x: Option<Pixels>,
    pub y: Option<Pixels>,
    pub button: Option<Button>,
    pub count: Option<Whole<1, 3>>,
    pub modifiers: Option<List<Modifier, 0, 4>>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Button {
    #[default]
    Left,
    Right,
    Middle,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Modifier {
    #[serde(alias = "alt")]
    Alt,
    #[serde(alias = "control", alias = "Ctrl", alias = "ctrl")]
    Control,
    #[serde(alias = "meta")]
    Meta,
    #[serde(alias = "shift")]
    Shift,
}

impl Click {
    pub fn aim(&self) -> Result<Aim<'_>, String> {
        Aim::required(Target::optional(&self.r#ref, &self.selector)?, self.x, self.y)
    }
}

impl Kind for Click {
    const SPEC: Spec = Spec::new("click", Effect::Acts).basic(&["x", "y"]).agent_defaults(OBSERVE);
    type Result = Ack;

    fn check(&self) -> Result<(), String> {
        self.aim().map(drop)
    }
}

/// Set a field, editor, slider, date (ISO), select (option label, or a list) or checkbox/radio (boolean).
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Fill {
    pub r#ref: Option<Ref>,
    pub selector: Option<Selector>,
    pub value: Option<FillValue>,
    /// A stored secret's name, in place of the value.
    pub secret: Option<Slug>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged, try_from = "Value")]
pub enum FillValue {
    Text(Text<0, MAX_TYPED_CHARS>),
    Checked(bool),
    Choices(List<Text<0, MAX_TYPED_CHARS>, 0, MAX_CHOICES>),
}

impl TryFrom<Value> for FillValue {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        let text = |value| match value {
            Value::String(text) => Text::try_from(text),
            Value::Number(number) => number.to_string().try_into(),
            _ => Err("must be a string, a boolean or a list of strings".into()),
        };
        match value {
            Value::Bool(checked) => Ok(Self::Checked(checked)),
            Value::Array(items) => {
                items.into_iter().map(text).collect::<Result<Vec<_>, _>>()?.try_into().map(Self::Choices)
            }
            other => text(other).map(Self::Text),
        }
    }
}

impl JsonSchema for FillValue {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "FillValue".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": ["string", "boolean", "array"], "items": { "type": "string" } })
    }
}

impl Fill {
    pub fn target(&self) -> Result<Target<'_>, String> {
        Target::required(&self.r#ref, &self.selector)
    }
}

impl Kind for Fill {
    const SPEC: Spec = Spec::new("fill", Effect::Acts).agent_defaults(OBSERVE);
    type Result = Ack;

    fn check(&self) -> Result<(), String> {
        let is_blank = |value: &FillValue| matches!(value, FillValue::Text(text) if text.is_empty());
        value_or_secret("value", self.value.as_ref().map(is_blank), &self.secret)?;
        self.target().map(drop)
    }
}

/// Beside a secret, a blank value is only a model's placeholder.
fn value_or_secret(field: &str, is_blank: Option<bool>, secret: &Option<Slug>) -> Result<(), String> {
    match (is_blank, secret) {
        (None, None) => Err(format!("missing field `{field}`")),
        (Some(false), Some(_)) => Err(format!("give `{field}` or `secret`, not both")),
        _ => Ok(()),
    }
}

/// Type key by key, adding to an element's text or at the focus.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Type {
    pub text: Option<Text<0, MAX_TYPED_CHARS>>,
    pub secret: Option<Slug>,
    pub r#ref: Option<Ref>,
    pub selector: Option<Selector>,
}

impl Type {
    pub fn target(&self) -> Result<Option<Target<'_>>, String> {
        Target::optional(&self.r#ref, &self.selector)
    }
}

impl Kind for Type {
    const SPEC: Spec = Spec::new("type", Effect::Acts).basic(&["text"]).agent_defaults(OBSERVE);
    type Result = Ack;

    fn check(&self) -> Result<(), String> {
        value_or_secret("text", self.text.as_ref().map(|text| text.is_empty()), &self.secret)?;
        self.target().map(drop)
    }
}

/// Press a key or chord, such as Enter or Control+a.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Press {
    pub key: Text<1, 64>,
    pub r#ref: Option<Ref>,
    pub selector: Option<Selector>,
}

impl Press {
    pub fn target(&self) -> Result<Option<Target<'_>>, String> {
        Target::optional(&self.r#ref, &self.selector)
    }
}

impl Kind for Press {
    const SPEC: Spec = Spec::new("press", Effect::Acts).basic(&["key"]).agent_defaults(OBSERVE);
    type Result = Ack;

    fn check(&self) -> Result<(), String> {
        self.target().map(drop)
    }
}

/// Scroll the page or an element by pixels. With no delta, bring the element into view.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Scroll {
    pub delta_x: Option<Pixels<true>>,
    pub delta_y: Option<Pixels<true>>,
    pub r#ref: Option<Ref>,
    pub selector: Option<Selector>,
}

impl Scroll {
    pub fn target(&self) -> Result<Option<Target<'_>>, String> {
        Target::optional(&self.r#ref, &self.selector)
    }
}

impl Kind for Scroll {
    const SPEC: Spec = Spec::new("scroll", Effect::Moves).basic(&["deltaX", "deltaY"]).agent_defaults(OBSERVE);
    type Result = Ack;

    fn check(&self) -> Result<(), String> {
        match (self.target()?, self.delta_x.or(self.delta_y)) {
            (None, None) => Err("give `deltaX` or `deltaY`, or an element to bring into view".into()),
            _ => Ok(()),
        }
    }
}

/// Move the pointer onto an element or point.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Hover {
    pub r#ref: Option<Ref>,
    pub selector: Option<Selector>,
    pub x: Option<Pixels>,
    pub y: Option<Pixels>,
}

impl Hover {
    pub fn aim(&self) -> Result<Aim<'_>, String> {
        Aim::required(Target::optional(&self.r#ref, &self.selector)?, self.x, self.y)
    }
}

impl Kind for Hover {
    const SPEC: Spec = Spec::new("hover", Effect::Moves).agent_defaults(OBSERVE);
    type Result = Ack;

    fn check(&self) -> Result<(), String> {
        self.aim().map(drop)
    }
}

/// Drag an element or point to another.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Drag {
    pub r#ref: Option<Ref>,
    pub selector: Option<Selector>,
    pub x: Option<Pixels>,
    pub y: Option<Pixels>,
    pub to: Destination,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Destination {
    pub r#ref: Option<Ref>,
    pub selector: Option<Selector>,
    pub x: Option<Pixels>,
    pub y: Option<Pixels>,
}

impl Drag {
    /// Where it starts, and where it ends.
    pub fn aims(&self) -> Result<(Aim<'_>, Aim<'_>), String> {
        let from = Aim::required(Target::optional(&self.r#ref, &self.selector)?, self.x, self.y)?;
        let Destination { r#ref, selector, x, y } = &self.to;
        let to = Target::optional(r#ref, selector).and_then(|target| Aim::required(target, *x, *y));
        Ok((from, to.map_err(|problem| format!("to: {problem}"))?))
    }
}

impl Kind for Drag {
    const SPEC: Spec = Spec::new("drag", Effect::Acts).agent_defaults(OBSERVE);
    type Result = Ack;

    fn check(&self) -> Result<(), String> {
        self.aims().map(drop)
    }
}
