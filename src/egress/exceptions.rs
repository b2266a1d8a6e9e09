//! The operator's exceptions to the public-only rule.

use std::net::IpAddr;
use std::str::FromStr;

use ipnet::IpNet;

use super::{Endpoint, Host};

/// `OYSTER_ALLOW_PRIVATE`: comma-separated `host:port` entries and CIDR ranges.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Exceptions {
    endpoints: Vec<Endpoint>,
    ranges: Vec<IpNet>,
}

impl Exceptions {
    /// A listed endpoint is trusted wherever its name leads.
    pub(super) fn lists(&self, endpoint: &Endpoint) -> bool {
        self.endpoints.contains(endpoint)
    }

    /// Whether `endpoint` may be reached at `address`, public or not.
    pub fn opens(&self, endpoint: &Endpoint, address: IpAddr) -> bool {
        self.lists(endpoint)
            || self.lists(&Endpoint { host: address.into(), port: endpoint.port })
            || self.ranges.iter().any(|range| range.contains(&address.to_canonical()))
    }

    pub(super) fn covers_any_address(&self, port: u16) -> bool {
        !self.ranges.is_empty()
            || self.endpoints.iter().any(|endpoint| endpoint.port == port && matches!(endpoint.host, Host::Address(_)))
    }
}

impl FromStr for Exceptions {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut exceptions = Self::default();
        for entry in text.split([',', '\n']).map(str::trim).filter(|entry| !entry.is_empty()) {
            if let Ok(range) = entry.parse() {
                exceptions.ranges.push(range);
            } else {
                let endpoint = entry.parse().map_err(|problem| format!("{problem}, nor a range, such as 10.0.0.0/8"));
                exceptions.endpoints.push(endpoint?);
            }
        }
        Ok(exceptions)
    }
}
