//! What keeps a browser signed in, in the shape of Playwright's `storageState`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use url::Url;

use crate::egress::Host;
use crate::operation::Failure;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Logins {
    pub cookies: Vec<Cookie>,
    /// In a capture, a site that could not be read is left out, and one that holds nothing is listed.
    pub origins: Vec<Site>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Cookie {
    pub name: String,
    pub value: String,
    /// With a leading dot, subdomains get it too.
    pub domain: String,
    #[serde(default = "root")]
    pub path: String,
    /// In seconds since the Unix epoch. Negative for a session cookie.
    #[serde(default = "never")]
    pub expires: f64,
    #[serde(default)]
    pub http_only: bool,
    #[serde(default)]
    pub secure: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub same_site: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub partition_key: Option<Value>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Site {
    pub origin: String,
    #[serde(default)]
    pub local_storage: Vec<Item>,
    #[serde(default, rename = "indexedDB")]
    pub indexed_db: Vec<Database>,
    /// In a capture, the names of the items and databases that are there but could not be saved.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub skipped: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Item {
    pub name: String,
    pub value: String,
}

/// It is saved and replaced whole.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Database {
    pub name: String,
    #[serde(flatten)]
    pub content: Map<String, Value>,
}

fn root() -> String {
    "/".into()
}

fn never() -> f64 {
    -1.0
}

impl Logins {
    /// For an import: refuses what no browser would take, and writes origins as a browser does.
    pub fn checked(mut self) -> Result<Self, Failure> {
        let invalid = |problem: String| Failure::invalid(format!("Invalid storageState: {problem}"));
        for (index, cookie) in self.cookies.iter_mut().enumerate() {
            cookie.domain = cookie.domain.trim().to_lowercase();
            if Host::parse(cookie.domain.trim_start_matches('.')).is_none() {
                return Err(invalid(format!("cookies[{index}].domain: must be a host, such as .example.com")));
            }
            if let Some(given) = &mut cookie.same_site {
                let known =
                    ["Strict", "Lax", "None"].into_iter().find(|known| known.eq_ignore_ascii_case(given.trim()));
                *given = known
                    .ok_or_else(|| invalid(format!("cookies[{index}].sameSite: must be Strict, Lax or None")))?
                    .into();
            }
        }
        for (index, site) in self.origins.iter_mut().enumerate() {
            let url = Url::parse(&site.origin).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
            let url =
                url.ok_or_else(|| invalid(format!("origins[{index}].origin: must be like https://example.com")))?;
            site.origin = url.origin().ascii_serialization();
        }
        Ok(self)
    }
}
