//! What a step answers.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    DownloadSummary, DownloadsResult, InspectResult, LogEntry, LogsResult, NavigateResult, ReadResult, SnapshotResult,
    TabSummary, TabsResult,
};
use crate::operation::Handback;
use crate::operation::parse::{Fields, fields_of};

/// What a step did.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Report {
    pub outcome: Outcome,
    /// Empty for a basic call.
    #[serde(default)]
    pub events: Vec<PageEvent>,
    /// The events in words, then what changed on the page.
    pub changes: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Outcome {
    Done,
    Navigated(NavigateResult),
    Snapshot(SnapshotResult),
    Read(ReadResult),
    Inspected(InspectResult),
    Tabs(TabsResult),
    Logs(LogsResult),
    Downloads(DownloadsResult),
    Batch(Vec<Outcome>),
}

impl Report {
    /// The public JSON form, less `leaseId`.
    pub fn fields(&self) -> Fields {
        let mut fields = self.outcome.fields();
        if !self.events.is_empty() {
            fields.insert("events".into(), self.events.iter().map(fields_of).collect());
        }
        fields.extend(self.changes.clone().map(|changes| ("changes".to_owned(), changes.into())));
        fields
    }

    /// Puts how a person's turn ended before all else.
    pub fn tell_of(&mut self, handback: Handback) {
        let event = PageEvent::Handback(handback);
        self.changes = self.changes.take().map(|changes| format!("{}\n{changes}", event.line()));
        self.events.insert(0, event);
    }

    /// The compact form that a model reads. A result that may end with a cursor comes last.
    pub fn text(&self) -> String {
        let mut parts: Vec<String> = match &self.changes {
            Some(changes) => vec![changes.clone()],
            None => self.events.iter().map(PageEvent::line).collect(),
        };
        let outcome = self.outcome.text(self.changes.is_some());
        parts.insert(if matches!(self.outcome, Outcome::Tabs(_)) { 0 } else { parts.len() }, outcome);
        parts.retain(|part| !part.is_empty());
        if parts.is_empty() { "Done.".into() } else { parts.join("\n") }
    }
}

impl Outcome {
    fn fields(&self) -> Fields {
        match self {
            Self::Done => Fields::new(),
            Self::Navigated(result) => fields_of(result),
            Self::Snapshot(result) => fields_of(result),
            Self::Read(result) => fields_of(result),
            Self::Inspected(result) => fields_of(result),
            Self::Tabs(result) => fields_of(result),
            Self::Logs(result) => fields_of(result),
            Self::Downloads(result) => fields_of(result),
            Self::Batch(steps) => Fields::from_iter([("steps".into(), steps.iter().map(Self::fields).collect())]),
        }
    }

    fn text(&self, observed: bool) -> String {
        let lines = |lines: Vec<String>, none: &str| if lines.is_empty() { none.to_owned() } else { lines.join("\n") };
        match self {
            Self::Done => String::new(),
            Self::Navigated(_) if observed => String::new(),
            Self::Navigated(NavigateResult { url, title, .. }) => {
                format!("At {url} {:?}", title.as_deref().unwrap_or_default())
            }
            Self::Snapshot(result) => result.text(),
            Self::Read(result) => result.text(),
            Self::Inspected(result) => result.text(),
            Self::Tabs(TabsResult { tabs }) => lines(tabs.iter().map(TabSummary::line).collect(), "No tabs."),
            Self::Logs(LogsResult { entries, omitted }) => {
                let earlier = (*omitted > 0).then(|| format!("({omitted} earlier entries are not shown)"));
                lines(earlier.into_iter().chain(entries.iter().map(LogEntry::line)).collect(), "No entries.")
            }
            Self::Downloads(DownloadsResult { downloads }) => {
                lines(downloads.iter().map(DownloadSummary::line).collect(), "No downloads.")
            }
            Self::Batch(steps) => {
                let texts =
                    (1..).zip(steps.iter().map(|step| step.text(observed))).filter(|(_, text)| !text.is_empty());
                lines(texts.map(|(number, text): (u32, _)| format!("Step {number}:\n{text}")).collect(), "")
            }
        }
    }
}

/// Something that happened around the page since the caller last heard from it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum PageEvent {
    Navigated {
        url: String,
        status: Option<u16>,
    },
    /// The tab, or a link in it, tried to go where it could not.
    NavigationFailed {
        message: String,
    },
    /// `accepted` is null while it waits for an answer.
    Dialog {
        r#type: String,
        message: String,
        accepted: Option<bool>,
    },
    Popup {
        tab_id: String,
        url: String,
        selected: bool,
    },
    /// A popup was closed unseen, because the lease had its fill of tabs.
    PopupRefused,
    TabClosed {
        tab_id: String,
        selected: Option<String>,
    },
    Download(DownloadSummary),
    Handback(Handback),
    /// The call's wait ended before the page's work did.
    Busy,
}

impl PageEvent {
    /// A page's own words are quoted and escaped, so that they cannot pass for ours.
    pub fn line(&self) -> String {
        match self {
            Self::Navigated { url, status: Some(status @ 400..) } => format!("At {url} (HTTP {status})"),
            Self::Navigated { url, .. } => format!("At {url}"),
            Self::NavigationFailed { message } => format!("A navigation failed. {message}"),
            Self::Dialog { r#type, message, accepted } => match accepted {
                None => format!("A dialog is open ({type}): {message:?}. Answer it with `dialog`."),
                Some(true) => format!("A dialog was accepted ({type}): {message:?}"),
                Some(false) => format!("A dialog was dismissed ({type}): {message:?}"),
            },
            Self::Popup { tab_id, url, selected: true } => format!("Tab {tab_id} opened and is now selected: {url}"),
            Self::Popup { tab_id, url, .. } => format!("Tab {tab_id} opened, not selected: {url}"),
            Self::PopupRefused => "A popup was closed, because there are too many tabs. Close one first.".into(),
            Self::TabClosed { tab_id, selected: Some(selected) } => {
                format!("Tab {tab_id} closed; {selected} is selected.")
            }
            Self::TabClosed { tab_id, .. } => format!("Tab {tab_id} closed."),
            Self::Download(download) => format!("Download {}", download.line()),
            Self::Handback(handback) => handback.line(),
            Self::Busy => "The page is still busy.".into(),
        }
    }
}

/// What was in the way of an action.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Obstacle {
    StaleRef,
    NotFound,
    Ambiguous,
    Covered,
    Disabled,
    NotEditable,
    NotVisible,
    Unstable,
    NoSuchOption,
    ValueRejected,
    DialogOpen,
    NoDialog,
    NoHistory,
    TabClosed,
    TooManyTabs,
    DownloadFailed,
    Crashed,
    Busy,
    OutcomeUnknown,
    NotStarted,
    Suspended,
}

/// The result of an action that has nothing to tell.
#[derive(JsonSchema)]
pub struct Ack {}
