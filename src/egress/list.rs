//! Host lists, as a team or a token states them.

use std::borrow::Cow;
use std::fmt;

use ipnet::IpNet;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use url::Url;

use super::Host;
use super::host::is_under;
use crate::operation::cut_to_chars;

const MAX_ENTRIES: usize = 1_000;
const MAX_ENTRY_BYTES: usize = 1_024;
const MAX_QUOTED_CHARS: usize = 80;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Pattern {
    Exact(Host),
    /// `*.example.com`: every subdomain, but not `example.com` itself.
    Under(String),
}

impl Pattern {
    fn parse(entry: &str) -> Option<Self> {
        match entry.strip_prefix("*.") {
            None => Host::parse(entry).map(Self::Exact),
            Some(parent) => match Host::parse(parent)? {
                Host::Name(parent) => Some(Self::Under(parent)),
                Host::Address(_) => None,
            },
        }
    }

    fn matches(&self, host: &Host) -> bool {
        match (self, host) {
            (Self::Exact(exact), _) => exact == host,
            (Self::Under(parent), Host::Name(name)) => is_under(name, parent),
            (Self::Under(_), Host::Address(_)) => false,
        }
    }

    /// Two patterns either share no host, or one covers the other.
    pub(super) fn covers(&self, other: &Self) -> bool {
        match (self, other) {
            (_, Self::Exact(host)) => self.matches(host),
            (Self::Under(parent), Self::Under(name)) => name == parent || is_under(name, parent),
            (Self::Exact(_), Self::Under(_)) => false,
        }
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exact(host) => host.fmt(f),
            Self::Under(parent) => write!(f, "*.{parent}"),
        }
    }
}

/// Host names, `*.` patterns and addresses, each kept once and in its clean form.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Vec<String>", into = "Vec<String>")]
pub struct HostList(pub(super) Vec<Pattern>);

impl HostList {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn matches(&self, host: &Host) -> bool {
        self.0.iter().any(|pattern| pattern.matches(host))
    }

    pub(super) fn covers(&self, other: &Pattern) -> bool {
        self.0.iter().any(|pattern| pattern.covers(other))
    }
}

impl FromIterator<Pattern> for HostList {
    fn from_iter<I: IntoIterator<Item = Pattern>>(patterns: I) -> Self {
        let mut unique = Vec::new();
        for pattern in patterns {
            if !unique.contains(&pattern) {
                unique.push(pattern);
            }
        }
        Self(unique)
    }
}

impl TryFrom<Vec<String>> for HostList {
    type Error = String;

    fn try_from(entries: Vec<String>) -> Result<Self, String> {
        if entries.len() > MAX_ENTRIES {
            return Err(format!("a host list holds at most {MAX_ENTRIES} entries; use *.example.com for subdomains"));
        }
        if entries.iter().any(|entry| entry.len() > MAX_ENTRY_BYTES) {
            return Err(format!("a host list's entry is at most {MAX_ENTRY_BYTES} bytes long"));
        }
        let entries = entries.iter().map(|entry| entry.trim());
        entries.map(|entry| Pattern::parse(entry).ok_or_else(|| correction(entry))).collect()
    }
}

/// Says what to write in place of an entry that is not a host.
fn correction(entry: &str) -> String {
    if entry.parse::<IpNet>().is_ok() {
        return format!("{entry:?} is a range, and a host list takes single addresses: list each one");
    }
    let as_url = if entry.contains("://") { entry.to_owned() } else { format!("http://{entry}") };
    if let Some(meant) = Url::parse(&as_url).ok().and_then(|url| Pattern::parse(url.host_str()?)) {
        // The entry is not quoted, as a pasted URL may hold a password.
        return format!("a host list takes hosts, with no scheme, port or path: write \"{meant}\"");
    }
    let mut quoted = entry.to_owned();
    cut_to_chars(&mut quoted, MAX_QUOTED_CHARS);
    match Host::parse(entry.trim_start_matches(['*', '.'])) {
        Some(Host::Name(name)) => {
            format!("{quoted:?} is not a host: write \"{name}\", or \"*.{name}\" for its subdomains")
        }
        _ => format!("{quoted:?} is not a host: write one to an entry, as example.com, *.example.com or an IP address"),
    }
}

impl From<HostList> for Vec<String> {
    fn from(list: HostList) -> Self {
        list.0.iter().map(Pattern::to_string).collect()
    }
}

impl JsonSchema for HostList {
    fn schema_name() -> Cow<'static, str> {
        "HostList".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "description": "Hosts, each written as example.com, *.example.com (its subdomains only) or an IP address.",
            "type": "array",
            "items": { "type": "string", "minLength": 1, "maxLength": MAX_ENTRY_BYTES },
            "maxItems": MAX_ENTRIES,
        })
    }
}
