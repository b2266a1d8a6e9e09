//! A browser that a team already has, as all but its address may be known.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Failure, List, Name, Slug, TabAccess};

const MAX_AGENTS: usize = 100;

pub type AttachmentUsers = List<AttachmentUser, 0, MAX_AGENTS>;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Attachment {
    pub name: Slug,
    /// New with each registration.
    pub id: Name,
    pub agents: AttachmentUsers,
    pub updated_at: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct AttachmentUser {
    pub agent_id: Name,
    /// With `all`, it also sees the tabs that were already there.
    #[serde(default)]
    pub tabs: TabAccess,
}

impl Attachment {
    pub fn access_of(&self, agent_id: &Name) -> Option<TabAccess> {
        self.agents.iter().find(|user| user.agent_id == *agent_id).map(|user| user.tabs)
    }

    /// An attachment that does not exist looks the same as one that is another agent's.
    pub fn unknown() -> Failure {
        Failure::forbidden("The team has no such attachment for this agent. Ask an admin to register it.")
    }

    pub fn has_no_host_lists() -> Failure {
        Failure::invalid(
            "Host lists cannot be enforced in an attached browser. Lift the team's and the token's, or use another.",
        )
    }
}
