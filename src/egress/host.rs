//! Hosts in the one form in which they are compared.

use std::fmt;
use std::net::IpAddr;
use std::str::FromStr;

const MAX_NAME_BYTES: usize = 253;

/// Suffixes that only a local resolver can answer for.
const LOCAL_SUFFIXES: [&str; 4] = ["home.arpa", "internal", "local", "localdomain"];

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Host {
    /// In lower-case ASCII, with no trailing dot.
    Name(String),
    /// Never IPv4-mapped.
    Address(IpAddr),
}

impl Host {
    /// Reads a host as a browser would, so `0x7f.1`, `[::ffff:7f00:1]` and `127.0.0.1.` are all one address.
    pub fn parse(text: &str) -> Option<Self> {
        if let Ok(address) = text.parse::<IpAddr>() {
            return Some(address.into());
        }
        match url::Host::parse(text).ok()? {
            url::Host::Ipv4(address) => Some(IpAddr::from(address).into()),
            url::Host::Ipv6(address) => Some(IpAddr::from(address).into()),
            url::Host::Domain(name) => {
                let name = name.trim_suffix('.');
                // Resolvers disagree on what an empty label or a stray symbol means.
                let is_label = |label: &str| {
                    !label.is_empty() && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
                };
                (name.len() <= MAX_NAME_BYTES && name.split('.').all(is_label)).then(|| Self::Name(name.into()))
            }
        }
    }

    /// Browsers take these names for loopback without asking DNS (RFC 6761).
    pub fn is_localhost(&self) -> bool {
        matches!(self, Self::Name(name) if name == "localhost" || is_under(name, "localhost"))
    }

    pub(super) fn is_local_name(&self) -> bool {
        let Self::Name(name) = self else { return false };
        !name.contains('.') || LOCAL_SUFFIXES.iter().any(|suffix| is_under(name, suffix))
    }
}

/// Whether `name` is a subdomain of `parent`, at any depth.
pub(super) fn is_under(name: &str, parent: &str) -> bool {
    name.strip_suffix(parent).is_some_and(|rest| rest.ends_with('.'))
}

impl From<IpAddr> for Host {
    fn from(address: IpAddr) -> Self {
        Self::Address(address.to_canonical())
    }
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Name(name) => f.write_str(name),
            Self::Address(IpAddr::V4(address)) => write!(f, "{address}"),
            Self::Address(IpAddr::V6(address)) => write!(f, "[{address}]"),
        }
    }
}

/// What a connection is made to.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Endpoint {
    pub host: Host,
    pub port: u16,
}

impl Endpoint {
    pub(super) fn of(url: &url::Url) -> Option<Self> {
        Some(Self { host: Host::parse(url.host_str()?)?, port: url.port_or_known_default()? })
    }
}

impl FromStr for Endpoint {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let endpoint = text.rsplit_once(':').and_then(|(host, port)| {
            // Without brackets, the end of an IPv6 address would pass for a port.
            let host = Host::parse(host).filter(|_| host.starts_with('[') || !host.contains(':'))?;
            Some(Self { host, port: port.parse().ok()? })
        });
        endpoint.ok_or_else(|| format!("{text:?} is not a host and port, such as localhost:3000 or [::1]:3000"))
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.host, self.port)
    }
}
