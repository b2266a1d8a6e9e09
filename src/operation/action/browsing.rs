//! Operations that move between pages and tabs, or wait on them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Ack, Selector};
use crate::operation::bounds::{MAX_TYPED_CHARS, MAX_URL_CHARS};
use crate::operation::{Effect, Kind, Spec, Text};

const OBSERVE: &str = r#"{"observe": true}"#;

/// Go to a URL or through history, and see the page.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Navigate {
    pub url: Option<Text<0, MAX_URL_CHARS>>,
    pub history: Option<History>,
    pub wait_until: Option<WaitUntil>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum History {
    Back,
    Forward,
    Reload,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum WaitUntil {
    Commit,
    #[serde(alias = "domContentLoaded", alias = "DOMContentLoaded")]
    DomContentLoaded,
    Load,
    #[serde(alias = "networkIdle")]
    NetworkIdle,
}

impl Kind for Navigate {
    const SPEC: Spec = Spec::new("navigate", Effect::Moves).basic(&["url"]).agent_defaults(OBSERVE);
    type Result = NavigateResult;

    fn check(&self) -> Result<(), String> {
        match (&self.url, self.history) {
            (Some(_), Some(_)) => Err("give `url` or `history`, not both".into()),
            (None, None) => Err("give `url` or `history`".into()),
            _ => Ok(()),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct NavigateResult {
    pub url: String,
    pub status: Option<u16>,
    pub title: Option<String>,
}

/// Wait until all the given conditions hold.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Wait {
    pub text: Option<Text<1, 1000>>,
    pub text_gone: Option<Text<1, 1000>>,
    pub selector: Option<Selector>,
    /// Part of the URL.
    pub url: Option<Text<1, MAX_URL_CHARS>>,
    pub network_idle: Option<bool>,
    /// A person has handed the lease back.
    pub handback: Option<bool>,
}

impl Wait {
    pub fn is_about_the_page(&self) -> bool {
        let Self { text, text_gone, selector, url, network_idle, handback: _ } = self;
        text.is_some() || text_gone.is_some() || selector.is_some() || url.is_some() || *network_idle == Some(true)
    }
}

impl Kind for Wait {
    const SPEC: Spec = Spec::new("wait", Effect::Reads).agent_defaults(OBSERVE);
    type Result = Ack;

    fn check(&self) -> Result<(), String> {
        if self.is_about_the_page() || self.handback == Some(true) {
            Ok(())
        } else {
            Err("give `text`, `textGone`, `selector`, `url`, `networkIdle` or `handback`".into())
        }
    }
}

/// List tabs, open one at `url`, or select or close `tabId`. Other tools act on the selected tab.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Tabs {
    #[serde(default)]
    pub action: TabAction,
    pub url: Option<Text<0, MAX_URL_CHARS>>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum TabAction {
    #[default]
    List,
    Open,
    Select,
    Close,
}

impl Kind for Tabs {
    const SPEC: Spec = Spec::new("tabs", Effect::Acts).agent_defaults(OBSERVE);
    type Result = TabsResult;

    fn check(&self) -> Result<(), String> {
        if self.url.is_some() && self.action != TabAction::Open {
            Err("only `open` takes `url`".into())
        } else {
            Ok(())
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TabsResult {
    pub tabs: Vec<TabSummary>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TabSummary {
    pub tab_id: String,
    pub url: String,
    pub title: String,
    pub selected: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub crashed: bool,
}

impl TabSummary {
    pub(super) fn line(&self) -> String {
        let Self { tab_id, url, title, selected, crashed } = self;
        let (selected, crashed) = (if *selected { " selected" } else { "" }, if *crashed { " crashed" } else { "" });
        format!("{tab_id}{selected}{crashed} {title:?} {url}")
    }
}

/// Answer the open dialog; `text` is for a prompt.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Dialog {
    pub accept: bool,
    pub text: Option<Text<0, MAX_TYPED_CHARS>>,
}

impl Kind for Dialog {
    const SPEC: Spec = Spec::new("dialog", Effect::Acts).agent_defaults(OBSERVE);
    type Result = Ack;
}
