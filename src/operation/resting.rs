//! Operations on a lease that has no browser for the time being.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Effect, Kind, LeaseId, LeaseStatus, Spec};

/// When a lease gets its browser.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Preparation {
    Now,
    #[serde(alias = "firstUse")]
    FirstUse,
}

/// Start a reserved lease's browser, and its bill, ahead of need.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Prepare {
    pub lease_id: LeaseId,
}

impl Kind for Prepare {
    const SPEC: Spec = Spec::new("prepare", Effect::Moves);
    type Result = LeaseStatus;
}

/// End a lease's browser and bill, but keep its logins and its tabs' addresses for `resume`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Suspend {
    pub lease_id: LeaseId,
}

impl Kind for Suspend {
    const SPEC: Spec = Spec::new("suspend", Effect::Acts);
    type Result = LeaseStatus;
}

/// Give a suspended lease a new browser with its logins and tabs, and tell what was lost.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Resume {
    pub lease_id: LeaseId,
}

impl Kind for Resume {
    const SPEC: Spec = Spec::new("resume", Effect::Moves);
    type Result = Resumed;
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Resumed {
    #[serde(flatten)]
    pub status: LeaseStatus,
    /// A sentence for each thing that did not survive.
    pub lost: Vec<String>,
}
