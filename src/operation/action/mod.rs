//! Operations on a lease's page.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::bounds::{MAX_TIMEOUT_MS, MAX_TYPED_CHARS, MAX_URL_CHARS};
use super::parse::{Fields, fields_of, parse_fields, take_fields};
use super::{Effect, Failure, Kind, Pixels, Spec, Text, Whole, Yields};

family!(Action in Page: Navigate, Snapshot, Click, Type, Press, Scroll, Screenshot, Pdf);

/// An action, and how to run it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Step {
    pub action: Action,
    pub options: StepOptions,
}

/// The fields that every action takes.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct StepOptions {
    pub timeout_ms: Option<Whole<1, MAX_TIMEOUT_MS>>,
    /// Also tell what changed on the page.
    pub observe: Option<bool>,
}

impl Step {
    pub(super) fn parse(kind: &str, mut fields: Fields) -> Result<Self, Failure> {
        let options = parse_fields(kind, take_fields(&mut fields, &["timeoutMs", "observe"]))?;
        Ok(Self { action: Action::parse(kind, fields)?, options })
    }

    /// Flat, as a caller writes them.
    pub fn fields(&self) -> Fields {
        self.action.fields().into_iter().chain(fields_of(&self.options)).collect()
    }

    /// The step that takes a new lease to its first page.
    pub fn first(url: Text<0, MAX_URL_CHARS>, observe: Option<bool>) -> Self {
        Self { action: Navigate { url }.into(), options: StepOptions { observe, ..StepOptions::default() } }
    }
}

/// What a step did.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Report {
    pub outcome: Outcome,
    pub changes: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Outcome {
    Done,
    Navigated(NavigateResult),
    Snapshot(SnapshotResult),
}

impl Report {
    /// The public JSON form, less `leaseId`.
    pub fn fields(&self) -> Fields {
        let mut fields = match &self.outcome {
            Outcome::Done => Fields::new(),
            Outcome::Navigated(result) => fields_of(result),
            Outcome::Snapshot(result) => fields_of(result),
        };
        fields.extend(self.changes.clone().map(|changes| ("changes".to_owned(), changes.into())));
        fields
    }

    /// The compact form that a model reads.
    pub fn text(&self) -> String {
        let outcome = match &self.outcome {
            Outcome::Done => None,
            Outcome::Navigated(result) => Some(&result.url),
            Outcome::Snapshot(result) => Some(&result.tree),
        };
        let parts: Vec<&str> = outcome.into_iter().chain(&self.changes).map(String::as_str).collect();
        if parts.is_empty() { "Done.".into() } else { parts.join("\n") }
    }
}

/// How a lease's pages behave, fixed when it opens.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PageOptions {
    pub dialogs: Option<Dialogs>,
    pub popups: Option<Popups>,
}

impl PageOptions {
    pub(super) fn check(&self) -> Result<(), String> {
        Ok(())
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Dialogs {
    Auto,
    Ask,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Popups {
    Follow,
    Report,
}

/// What was in the way of an action.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Obstacle {
    DialogOpen,
    TabClosed,
    Crashed,
    Busy,
    OutcomeUnknown,
}

/// The result of an action that has nothing to tell.
#[derive(JsonSchema)]
pub struct Ack {}

/// Go to a URL.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Navigate {
    pub url: Text<0, MAX_URL_CHARS>,
}

impl Kind for Navigate {
    const SPEC: Spec = Spec::new("navigate", Effect::Moves).basic(&["url"]).agent_defaults(r#"{"observe": true}"#);
    type Result = NavigateResult;
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct NavigateResult {
    pub url: String,
    pub status: Option<u16>,
    pub title: Option<String>,
}

/// Read the page's text and controls.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Snapshot {}

impl Kind for Snapshot {
    const SPEC: Spec = Spec::new("snapshot", Effect::Reads).basic(&[]);
    type Result = SnapshotResult;
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SnapshotResult {
    pub tree: String,
    pub truncated: bool,
}

/// Click a point of the viewport.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Click {
    pub x: Pixels,
    pub y: Pixels,
}

impl Kind for Click {
    const SPEC: Spec = Spec::new("click", Effect::Acts).basic(&["x", "y"]).agent_defaults(r#"{"observe": true}"#);
    type Result = Ack;
}

/// Type text into the focused element.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Type {
    pub text: Text<0, MAX_TYPED_CHARS>,
}

impl Kind for Type {
    const SPEC: Spec = Spec::new("type", Effect::Acts).basic(&["text"]).agent_defaults(r#"{"observe": true}"#);
    type Result = Ack;
}

/// Press a key, such as Enter.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Press {
    pub key: Text<1, 64>,
}

impl Kind for Press {
    const SPEC: Spec = Spec::new("press", Effect::Acts).basic(&["key"]).agent_defaults(r#"{"observe": true}"#);
    type Result = Ack;
}

/// Scroll by pixels.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Scroll {
    pub delta_x: Pixels<true>,
    pub delta_y: Pixels<true>,
}

impl Kind for Scroll {
    const SPEC: Spec =
        Spec::new("scroll", Effect::Moves).basic(&["deltaX", "deltaY"]).agent_defaults(r#"{"observe": true}"#);
    type Result = Ack;
}

/// Take a PNG picture of the page.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Screenshot {}

impl Kind for Screenshot {
    const SPEC: Spec = Spec::new("screenshot", Effect::Reads).basic(&[]).yields(Yields::File);
    type Result = Ack;
}

/// Print the page to PDF.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Pdf {}

impl Kind for Pdf {
    const SPEC: Spec = Spec::new("pdf", Effect::Reads).basic(&[]).yields(Yields::File);
    type Result = Ack;
}
