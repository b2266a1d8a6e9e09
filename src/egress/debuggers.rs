//! The debugger addresses that an admin may attach.

use std::str::FromStr;

use url::Url;

use super::{Endpoint, Exceptions, Policy, Resolver};
use crate::operation::{Cause, Failure, UrlDenial};

/// `OYSTER_ALLOW_ATTACH`: `host:port` entries, CIDR ranges and `ws://` URLs, of which only the host and port count.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct DebuggerPolicy(Exceptions);

impl DebuggerPolicy {
    /// The address is a secret, so a failure does not name it.
    pub async fn admit(&self, url: &Url, resolver: &dyn Resolver) -> Result<(), Failure> {
        let refusal = || {
            let message = "A debugger's address must be public and wss://, or listed in OYSTER_ALLOW_ATTACH.";
            Failure::url_denied(UrlDenial::NotPublic, message)
        };
        let endpoint = Endpoint::of(url).ok_or_else(refusal)?;
        let is_encrypted = url.scheme() == "wss";
        if self.0.lists(&endpoint) {
            return Ok(());
        } else if !is_encrypted && !self.0.covers_any_address(endpoint.port) {
            return Err(refusal());
        }
        match (Policy { exceptions: self.0.clone(), ..Policy::default() }).route(&endpoint, resolver).await {
            Ok(addresses) if is_encrypted || addresses.iter().all(|&at| self.0.opens(&endpoint, at)) => Ok(()),
            Err(failure @ Failure { cause: Cause::UrlDenied { reason: UrlDenial::DnsUnavailable }, .. }) => {
                Err(failure.with_message("DNS gave no address for the debugger's host."))
            }
            _ => Err(refusal()),
        }
    }
}

impl FromStr for DebuggerPolicy {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let plain = |entry: &str| {
            let endpoint = Url::parse(entry).ok().and_then(|url| Endpoint::of(&url));
            endpoint.map_or(entry.into(), |endpoint| endpoint.to_string())
        };
        text.split([',', '\n']).map(plain).collect::<Vec<_>>().join(",").parse().map(Self)
    }
}
