use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Action, Navigate, TabAction, Tabs, Wait};
use crate::operation::bounds::{MAX_TIMEOUT_MS, MAX_URL_CHARS};
use crate::operation::parse::{Fields, fields_of, invalid, parse_fields, take_fields};
use crate::operation::{Failure, Name, Text, Whole};

/// The name of a tab or a download, such as `t1` or `d1`.
pub type ShortId = Text<1, 32>;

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
    /// By default, the selected tab.
    pub tab_id: Option<ShortId>,
    /// How long the call may take.
    pub timeout_ms: Option<Whole<1, MAX_TIMEOUT_MS>>,
    /// Also tell what changed on the page.
    pub observe: Option<bool>,
    /// A call repeated with this key gives its first result, and does not run again.
    pub idempotency_key: Option<Name>,
}

impl Step {
    pub(in crate::operation) fn parse(kind: &str, mut fields: Fields) -> Result<Self, Failure> {
        let shared = take_fields(&mut fields, &["tabId", "timeoutMs", "observe", "idempotencyKey"]);
        let step = Self { options: parse_fields(kind, shared)?, action: Action::parse(kind, fields)? };
        match (&step.action, &step.options.tab_id) {
            (Action::Tabs(Tabs { action: TabAction::Select, .. }), None) => {
                Err(invalid(kind, "`select` needs `tabId`"))
            }
            _ => Ok(step),
        }
    }

    /// Flat, as a caller writes them.
    pub fn fields(&self) -> Fields {
        self.action.fields().into_iter().chain(fields_of(&self.options)).collect()
    }

    /// The step that takes a new lease to its first page.
    pub fn first(url: Text<0, MAX_URL_CHARS>, observe: Option<bool>) -> Self {
        let navigate = Navigate { url: Some(url), ..Navigate::default() };
        Self { action: navigate.into(), options: StepOptions { observe, ..StepOptions::default() } }
    }

    /// Itself, and the steps in its batch.
    pub fn parts(&self) -> impl Iterator<Item = &Self> {
        let inner = match &self.action {
            Action::Batch(batch) => &batch.steps[..],
            _ => &[],
        };
        [self].into_iter().chain(inner.iter().map(|inner| &inner.0))
    }

    pub fn kinds(&self) -> Vec<&'static str> {
        self.parts().map(|step| step.action.spec().kind).collect()
    }

    /// Whether it is worth starting a browser for.
    pub fn needs_page(&self) -> bool {
        self.parts().any(|step| match &step.action {
            Action::Tabs(tabs) => tabs.action != TabAction::List,
            action => !matches!(action, Action::Batch(_) | Action::Wait(_) | Action::Logs(_) | Action::Download(_)),
        })
    }

    pub fn waits_for_handback(&self) -> bool {
        matches!(self.action, Action::Wait(Wait { handback: Some(true), .. }))
    }

    /// Whether it uses only the basic fields, so that its result may hold no others.
    pub fn is_basic(&self) -> bool {
        let spec = self.action.spec();
        spec.basic_fields.is_some() && spec.is_basic(&self.fields())
    }
}
