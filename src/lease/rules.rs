use serde::{Deserialize, Serialize};

use crate::egress::{HostList, HostRules};

/// The host lists that bind one lease.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Rules {
    pub team: TeamRules,
    /// The `allowHosts` of every token that has used it. A page cannot tell whose call it serves, so all apply.
    pub tokens: Vec<HostList>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct TeamRules {
    pub hosts: HostRules,
    /// Grows with each change, so that late news cannot undo fresh news.
    pub revision: u64,
}

impl Rules {
    pub fn combined(&self) -> HostRules {
        let mut rules = self.team.hosts.clone();
        rules.allow.extend(self.tokens.iter().cloned());
        rules
    }
}
