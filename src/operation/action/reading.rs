//! Operations that read a lease's page.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::target::{Ref, Selector, Target};
use crate::operation::bounds::MAX_CHARS;
use crate::operation::{Effect, Kind, Spec, Text, Whole};

pub type Cursor = Text<1, 64>;

/// The page's text and controls, as `role "name" state [ref]`. Act by `ref`, or by a CSS `selector` with one match.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Snapshot {
    pub mode: Option<Mode>,
    /// Only lines with this text.
    pub find: Option<Text<1, 1000>>,
    pub r#ref: Option<Ref>,
    pub selector: Option<Selector>,
    pub max_chars: Option<Whole<1, MAX_CHARS>>,
    /// Continues a cut result.
    pub cursor: Option<Cursor>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Mode {
    #[default]
    Full,
    Interactive,
}

impl Snapshot {
    pub fn target(&self) -> Result<Option<Target<'_>>, String> {
        Target::optional(&self.r#ref, &self.selector)
    }
}

impl Kind for Snapshot {
    const SPEC: Spec = Spec::new("snapshot", Effect::Reads).basic(&[]).agent_defaults(r#"{"maxChars": 50000}"#);
    type Result = SnapshotResult;

    fn check(&self) -> Result<(), String> {
        self.target().map(drop)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SnapshotResult {
    pub tree: String,
    pub truncated: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cursor: Option<String>,
}

impl SnapshotResult {
    /// The compact form that a model reads.
    pub fn text(&self) -> String {
        with_cursor(&self.tree, self.cursor.as_deref())
    }
}

/// The page as markdown, with link URLs and no refs.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ReadPage {
    pub r#ref: Option<Ref>,
    pub selector: Option<Selector>,
    pub max_chars: Option<Whole<1, MAX_CHARS>>,
    pub cursor: Option<Cursor>,
}

impl ReadPage {
    pub fn target(&self) -> Result<Option<Target<'_>>, String> {
        Target::optional(&self.r#ref, &self.selector)
    }
}

impl Kind for ReadPage {
    const SPEC: Spec = Spec::new("read", Effect::Reads).agent_defaults(r#"{"maxChars": 50000}"#);
    type Result = ReadResult;

    fn check(&self) -> Result<(), String> {
        self.target().map(drop)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ReadResult {
    pub text: String,
    pub truncated: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cursor: Option<String>,
}

impl ReadResult {
    /// The compact form that a model reads.
    pub fn text(&self) -> String {
        with_cursor(&self.text, self.cursor.as_deref())
    }
}

/// One element's HTML, attributes, box and state.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Inspect {
    pub r#ref: Option<Ref>,
    pub selector: Option<Selector>,
}

impl Inspect {
    pub fn target(&self) -> Result<Target<'_>, String> {
        Target::required(&self.r#ref, &self.selector)
    }
}

impl Kind for Inspect {
    const SPEC: Spec = Spec::new("inspect", Effect::Reads);
    type Result = InspectResult;

    fn check(&self) -> Result<(), String> {
        self.target().map(drop)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct InspectResult {
    pub r#ref: String,
    pub role: String,
    pub name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub value: Option<String>,
    /// Such as `visible`, `focused`, `disabled` and `checked`.
    pub state: Vec<String>,
    /// In the tab's viewport.
    pub r#box: Rect,
    pub attributes: BTreeMap<String, String>,
    pub html: String,
    /// Whether the HTML or the attributes were cut.
    pub truncated: bool,
}

impl InspectResult {
    /// The compact form that a model reads.
    pub fn text(&self) -> String {
        serde_json::to_string(self).unwrap_or_default()
    }
}

/// In CSS pixels.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Rect {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
}

/// A cursor stands on the first or last line, so a page's own words must not be taken for one there.
fn with_cursor(text: &str, cursor: Option<&str>) -> String {
    let misleads = |line: Option<&str>| line.is_some_and(|line| line.contains("cursor"));
    match cursor {
        Some(cursor) => format!("{text}\ncursor: {cursor}"),
        None if misleads(text.trim().lines().next()) || misleads(text.trim().lines().next_back()) => {
            format!("(start)\n{text}\n(end)")
        }
        None => text.to_owned(),
    }
}

/// The byte at which text might pass a number of tokens. No token is shorter than a byte, and only words count for less.
pub fn token_overflow(text: &str, max_tokens: usize) -> Option<usize> {
    if text.len() <= max_tokens {
        return None;
    }
    let mut tenths = 0;
    let mut previous = 0_u8;
    text.bytes().position(|byte| {
        tenths += match (std::mem::replace(&mut previous, byte), byte) {
            (b' ', b'a'..=b'z' | b'A'..=b'Z') => 3,
            (b'a'..=b'z' | b'A'..=b'Z', b'a'..=b'z') => 6,
            _ => 10,
        };
        tenths > max_tokens * 10
    })
}
