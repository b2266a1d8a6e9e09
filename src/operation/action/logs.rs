use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::operation::{Effect, Kind, Spec, Whole};

/// How many entries of each source a tab keeps.
pub const MAX_LOG_ENTRIES: u32 = 200;

/// The tab's latest console messages and errors, or requests.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Logs {
    pub source: LogSource,
    pub limit: Option<Whole<1, MAX_LOG_ENTRIES>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum LogSource {
    Console,
    Network,
}

impl Kind for Logs {
    const SPEC: Spec = Spec::new("logs", Effect::Reads);
    type Result = LogsResult;
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LogsResult {
    /// Oldest first.
    pub entries: Vec<LogEntry>,
    /// How many earlier entries are not shown.
    pub omitted: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum LogEntry {
    Console(ConsoleEntry),
    Network(NetworkEntry),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ConsoleEntry {
    /// The console's method, such as `log` or `error`, or `exception` for an uncaught one.
    pub level: String,
    pub text: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct NetworkEntry {
    pub method: String,
    pub url: String,
    pub status: Option<u16>,
    pub r#type: String,
    /// Chromium's error, or `blocked: ` and the egress policy's reason.
    pub failure: Option<String>,
}

impl LogEntry {
    pub fn line(&self) -> String {
        match self {
            Self::Console(ConsoleEntry { level, text }) => format!("{level} {text:?}"),
            Self::Network(NetworkEntry { method, url, status, r#type, failure }) => {
                let outcome = match (status, failure) {
                    (Some(status), Some(failure)) => format!("{status} {failure}"),
                    (Some(status), None) => status.to_string(),
                    (None, Some(failure)) => failure.clone(),
                    (None, None) => "pending".into(),
                };
                format!("{method} {url} {type} {outcome}")
            }
        }
    }
}
