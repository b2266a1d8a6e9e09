//! Operations on a lease as a whole.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::bounds::{MAX_TIMEOUT_MS, MAX_URL_CHARS};
use super::{
    Borrower, Control, Effect, EndReason, Failure, Fields, Kind, LeaseId, Name, PageOptions, Preparation, Prepare,
    Resume, Share, Slug, Spec, Suspend, Text, Unshare, Whole, parse_fields,
};

family!(Lifecycle in Lifecycle: Open, Close, Status, Prepare, Suspend, Resume, Share, Unshare);

/// Lease a fresh browser, at `url` if given. Other tools take its `leaseId`. It is billed until you close it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Open {
    pub url: Option<Text<0, MAX_URL_CHARS>>,
    /// Also show the page.
    pub observe: Option<bool>,
    /// Start with this profile's logins, and save new ones to it.
    pub profile: Option<Slug>,
    /// Use this browser of the team's own.
    pub attachment: Option<Slug>,
    /// With first_use, there is no browser and no bill until a call needs a page.
    pub prepare: Option<Preparation>,
    /// How long to queue if the team has no free slot.
    pub wait_ms: Option<Whole<0, MAX_TIMEOUT_MS>>,
    pub idempotency_key: Option<Name>,
    #[serde(flatten)]
    pub page: PageOptions,
}

impl Kind for Open {
    const SPEC: Spec = Spec::new("open", Effect::Moves)
        .basic(&["url"])
        .agent_defaults(r#"{"observe": true, "dialogs": "ask", "popups": "report"}"#);
    type Result = OpenResult;

    // Read through `flatten` alone, a bad option's error would not name it.
    fn read(fields: Fields) -> Result<Self, Failure> {
        parse_fields::<PageOptions>(Self::SPEC.kind, fields.clone())?;
        parse_fields(Self::SPEC.kind, fields)
    }

    fn check(&self) -> Result<(), String> {
        if self.attachment.is_some() && self.profile.is_some() {
            return Err("an attached browser keeps its own logins, so it takes no `profile`".into());
        }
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

/// Tell a lease's state, who controls it and when it expires, or why it ended. With no `leaseId`, list your leases.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Status {
    pub lease_id: Option<LeaseId>,
}

impl Kind for Status {
    const SPEC: Spec = Spec::new("status", Effect::Reads);
    type Result = StatusResult;
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum StatusResult {
    One(LeaseStatus),
    All { leases: Vec<LeaseStatus> },
}

/// Times are in milliseconds since the Unix epoch.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct LeaseStatus {
    pub lease_id: LeaseId,
    pub state: Readiness,
    pub control: Control,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub selected_tab_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub started_at: Option<u64>,
    /// When its lifetime, its reservation or its suspension runs out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expires_at: Option<u64>,
    /// When it ends unless it is used.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub idle_at: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ended_at: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub end_reason: Option<EndReason>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub shares: Vec<Borrower>,
}

impl LeaseStatus {
    /// With nothing more to tell.
    pub fn new(lease_id: LeaseId, state: Readiness) -> Self {
        let (control, selected_tab_id, started_at, expires_at, idle_at, ended_at, end_reason, shares) =
            Default::default();
        Self {
            lease_id,
            state,
            control,
            selected_tab_id,
            started_at,
            expires_at,
            idle_at,
            ended_at,
            end_reason,
            shares,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Readiness {
    Reserved,
    Opening,
    Ready,
    Reconnecting,
    Suspended,
    Ended,
}
