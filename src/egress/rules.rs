//! All the host lists that bind one caller.

use std::net::IpAddr;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::address::destination;
use super::list::Pattern;
use super::{Host, HostList};
use crate::operation::Failure;

/// Browser Run's bound on each of its two lists.
const MAX_GUARDRAIL_PATTERNS: usize = 50;

/// A host must be on every allow list, and not on the deny list. So an empty allow list permits nothing.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct HostRules {
    pub allow: Vec<HostList>,
    pub deny: HostList,
}

impl HostRules {
    /// Whether these rules refuse nothing.
    pub fn is_empty(&self) -> bool {
        self.allow.is_empty() && self.deny.is_empty()
    }

    pub fn permits(&self, host: &Host) -> bool {
        let denied = match host {
            Host::Name(_) => self.deny.matches(host),
            Host::Address(address) => self.denies_address(*address),
        };
        !denied && self.allow.iter().all(|list| list.matches(host))
    }

    /// A denied address is refused under any name, and inside any IPv6 address.
    pub fn denies_address(&self, address: IpAddr) -> bool {
        self.deny.matches(&address.into()) || self.deny.matches(&destination(address).into())
    }

    /// Whether these rules permit nothing that `other` refuses.
    pub fn is_within(&self, other: &Self) -> bool {
        let allowed = self.allowed();
        let fits = |list: &HostList| allowed.as_ref().is_some_and(|ours| ours.0.iter().all(|one| list.covers(one)));
        let refuses = |denied: &Pattern| match &allowed {
            None => self.deny.covers(denied),
            Some(ours) => ours.0.iter().filter_map(|one| at_stake(one, denied)).all(|part| self.deny.covers(part)),
        };
        other.allow.iter().all(fits) && other.deny.0.iter().all(refuses)
    }

    /// These rules as Browser Run's `guardrails`. Rules that it cannot enforce are refused, never weakened.
    pub fn guardrails(&self) -> Result<Option<Value>, Failure> {
        let allowed = self.allowed();
        let matters = |denied: &&Pattern| {
            allowed.as_ref().is_none_or(|allowed| allowed.0.iter().any(|one| at_stake(one, denied).is_some()))
        };
        let denied: HostList = self.deny.0.iter().filter(matters).cloned().collect();
        let mut guardrails = Map::new();
        if let Some(allowed) = allowed {
            guardrails.insert("allowedDomains".into(), domains("allowHosts", allowed)?);
        }
        if !denied.is_empty() {
            guardrails.insert("deniedDomains".into(), domains("denyHosts", denied)?);
        }
        Ok((!guardrails.is_empty()).then_some(guardrails.into()))
    }

    /// The allow lists as one, less the entries that are denied outright. `None` allows every host.
    fn allowed(&self) -> Option<HostList> {
        let is_open = |one: &&Pattern| self.allow.iter().all(|list| list.covers(one)) && !self.deny.covers(one);
        let entries = self.allow.iter().flat_map(|list| &list.0);
        (!self.allow.is_empty()).then(|| entries.filter(is_open).cloned().collect())
    }
}

/// What a deny entry could take away from an allow entry.
fn at_stake<'a>(allowed: &'a Pattern, denied: &'a Pattern) -> Option<&'a Pattern> {
    // Any name might lead to a denied address.
    if allowed.covers(denied) || matches!(denied, Pattern::Exact(Host::Address(_))) {
        Some(denied)
    } else {
        denied.covers(allowed).then_some(allowed)
    }
}

fn domains(field: &str, list: HostList) -> Result<Value, Failure> {
    let problem = if list.0.len() > MAX_GUARDRAIL_PATTERNS {
        format!("more than {MAX_GUARDRAIL_PATTERNS} entries")
    } else if list.0.iter().any(|pattern| matches!(pattern, Pattern::Exact(Host::Address(IpAddr::V6(_))))) {
        "an IPv6 address".into()
    } else {
        return Ok(json!(list));
    };
    Err(Failure::invalid(format!(
        "Browser Run cannot enforce {field} with {problem}. Change the list, or use the on-box provider."
    )))
}
