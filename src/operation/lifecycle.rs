//! Operations on a lease as a whole.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::bounds::MAX_URL_CHARS;
use super::{Effect, Kind, LeaseId, PageOptions, Spec, Text};

family!(Lifecycle in Lifecycle: Open, Close);

/// Lease a fresh browser, at `url` if given. Other tools take its `leaseId`. It is billed until you close it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Open {
    pub url: Option<Text<0, MAX_URL_CHARS>>,
    /// Also show the page.
    pub observe: Option<bool>,
    #[serde(flatten)]
    pub page: PageOptions,
}

impl Kind for Open {
    const SPEC: Spec = Spec::new("open", Effect::Moves)
        .basic(&["url"])
        .agent_defaults(r#"{"observe": true, "dialogs": "ask", "popups": "report"}"#);
    type Result = OpenResult;

    fn check(&self) -> Result<(), String> {
        self.page.check()
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OpenResult {
    pub lease_id: LeaseId,
    pub url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changes: Option<String>,
}

/// End a lease and its bill.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Close {
    pub lease_id: LeaseId,
}

impl Kind for Close {
    const SPEC: Spec = Spec::new("close", Effect::Acts).basic(&["leaseId"]);
    type Result = Closed;
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Closed {
    pub lease_id: LeaseId,
    #[schemars(extend("const" = true))]
    pub closed: bool,
    pub provider: ProviderState,
}

/// Whether the provider has confirmed that the browser is gone. The bill has stopped either way.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum ProviderState {
    Closed,
    Closing,
}
