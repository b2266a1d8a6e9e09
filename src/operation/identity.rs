use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Text;
use super::bounds::MAX_NAME_CHARS;

/// The id of a team, agent, session or member, as the platform spells it.
pub type Name = Text<1, MAX_NAME_CHARS>;

/// Any text may be offered as a lease's id, so that a malformed one is refused just like an unknown one.
pub type LeaseId = Name;

/// One hold's id, for the meter.
pub type ExecutionId = Name;

/// Whom a lease answers to.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct LeaseOwner {
    pub team_id: Name,
    pub agent_id: Name,
    pub session_id: Name,
}
