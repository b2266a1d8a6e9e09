use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};

use crate::egress::{HostList, HostRules};
use crate::operation::Whole;
use crate::port::Millis;

const MAX_CAP: u32 = 10_000;
/// The greatest whole number that every JSON reader keeps exact.
const MAX_CREDIT_MS: Millis = (1 << 53) - 1;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Settings {
    pub max_concurrent: Option<u32>,
    /// All credit ever granted.
    pub credit_ms: Option<Millis>,
    /// An empty list permits nothing. No list permits everything.
    pub allow_hosts: Option<HostList>,
    pub deny_hosts: HostList,
    /// Grows with each change that open leases must hear of.
    pub rules_revision: u64,
}

/// A field that is left out stays as it is, and one that is null goes back to its default.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct SettingsChange {
    #[serde(deserialize_with = "given", skip_serializing_if = "Option::is_none")]
    pub max_concurrent: Option<Option<Whole<0, MAX_CAP>>>,
    #[serde(deserialize_with = "given", skip_serializing_if = "Option::is_none")]
    pub credit_ms: Option<Option<Credit>>,
    #[serde(deserialize_with = "given", skip_serializing_if = "Option::is_none")]
    pub allow_hosts: Option<Option<HostList>>,
    #[serde(deserialize_with = "given", skip_serializing_if = "Option::is_none")]
    pub deny_hosts: Option<Option<HostList>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "f64")]
#[schemars(!try_from)]
pub struct Credit(#[schemars(range(max = MAX_CREDIT_MS))] Millis);

// From a float, since JSON does not tell 5 from 5.0.
impl TryFrom<f64> for Credit {
    type Error = String;

    fn try_from(value: f64) -> Result<Self, String> {
        let is_whole = value.fract() == 0.0 && (0.0..=MAX_CREDIT_MS as f64).contains(&value);
        is_whole
            .then_some(Self(value as Millis))
            .ok_or_else(|| format!("must be a whole number from 0 to {MAX_CREDIT_MS}"))
    }
}

fn given<'de, T: Deserialize<'de>, D: Deserializer<'de>>(deserializer: D) -> Result<Option<T>, D::Error> {
    T::deserialize(deserializer).map(Some)
}

impl Settings {
    pub fn host_rules(&self) -> HostRules {
        HostRules { allow: self.allow_hosts.iter().cloned().collect(), deny: self.deny_hosts.clone() }
    }

    pub fn changed(&self, change: SettingsChange) -> Self {
        let mut next = Self {
            max_concurrent: change.max_concurrent.map_or(self.max_concurrent, |cap| cap.map(Whole::get)),
            credit_ms: change.credit_ms.map_or(self.credit_ms, |credit| credit.map(|Credit(ms)| ms)),
            allow_hosts: change.allow_hosts.unwrap_or_else(|| self.allow_hosts.clone()),
            deny_hosts: change.deny_hosts.map_or_else(|| self.deny_hosts.clone(), Option::unwrap_or_default),
            rules_revision: self.rules_revision,
        };
        next.rules_revision += u64::from(next.host_rules() != self.host_rules());
        next
    }
}
