//! What keeps a browser signed in, in the shape of Playwright's `storageState`.
//!
//! A lease saves only what it has changed, so that two leases on one profile cannot undo each other's logins.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use url::Url;

use crate::egress::Host;
use crate::operation::Failure;
use crate::port::Millis;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Logins {
    pub cookies: Vec<Cookie>,
    /// In a capture, a site that could not be read is left out, and one that holds nothing is listed.
    pub origins: Vec<Site>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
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

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Site {
    pub origin: String,
    #[serde(default)]
    pub local_storage: Vec<Item>,
    #[serde(default, rename = "indexedDB")]
    pub indexed_db: Vec<Database>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Item {
    pub name: String,
    pub value: String,
}

/// It is saved and replaced whole.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Database {
    pub name: String,
    #[serde(flatten)]
    pub content: Map<String, Value>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Changes {
    pub set: Logins,
    /// As they last were. One that another lease has changed since then stays.
    pub removed: Logins,
}

fn root() -> String {
    "/".into()
}

fn never() -> f64 {
    -1.0
}

/// One thing that can be set or removed.
trait Part: Clone + PartialEq {
    fn key(&self) -> (&str, &str, &str, String);

    /// Whether it still holds what `earlier` did.
    fn is_as(&self, earlier: &Self) -> bool {
        self == earlier
    }
}

impl Part for Cookie {
    fn key(&self) -> (&str, &str, &str, String) {
        (&self.domain, &self.path, &self.name, self.partition_key.as_ref().map(Value::to_string).unwrap_or_default())
    }

    fn is_as(&self, earlier: &Self) -> bool {
        self.value == earlier.value
    }
}

impl Part for Item {
    fn key(&self) -> (&str, &str, &str, String) {
        ("", "", &self.name, String::new())
    }
}

impl Part for Database {
    fn key(&self) -> (&str, &str, &str, String) {
        ("", "", &self.name, String::new())
    }
}

fn by_key<P: Part>(parts: &[P]) -> BTreeMap<(&str, &str, &str, String), &P> {
    parts.iter().map(|part| (part.key(), part)).collect()
}

/// What is new or changed in `now`, and what is missing from it.
fn difference<P: Part>(before: &[P], now: &[P]) -> (Vec<P>, Vec<P>) {
    let (old, new) = (by_key(before), by_key(now));
    let set = now.iter().filter(|part| old.get(&part.key()) != Some(part));
    (set.cloned().collect(), before.iter().filter(|part| !new.contains_key(&part.key())).cloned().collect())
}

fn merge<P: Part>(parts: &mut Vec<P>, set: &[P], removed: &[P]) {
    let (set, removed) = (by_key(set), by_key(removed));
    parts.retain(|part| {
        !set.contains_key(&part.key()) && !removed.get(&part.key()).is_some_and(|gone| part.is_as(gone))
    });
    parts.extend(set.into_values().cloned());
}

impl Site {
    fn is_empty(&self) -> bool {
        self.local_storage.is_empty() && self.indexed_db.is_empty()
    }
}

impl Logins {
    pub fn is_empty(&self) -> bool {
        self.cookies.is_empty() && self.origins.iter().all(Site::is_empty)
    }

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

    /// What a capture shows to have changed since `before`.
    pub fn since(&self, before: &Self) -> Changes {
        let (mut changes, nothing) = (Changes::default(), Site::default());
        (changes.set.cookies, changes.removed.cookies) = difference(&before.cookies, &self.cookies);
        for site in &self.origins {
            let old = before.origins.iter().find(|old| old.origin == site.origin).unwrap_or(&nothing);
            let (items, databases) =
                (difference(&old.local_storage, &site.local_storage), difference(&old.indexed_db, &site.indexed_db));
            let part = |local_storage, indexed_db| Site { origin: site.origin.clone(), local_storage, indexed_db };
            changes.set.origins.extend(Some(part(items.0, databases.0)).filter(|site| !site.is_empty()));
            changes.removed.origins.extend(Some(part(items.1, databases.1)).filter(|site| !site.is_empty()));
        }
        changes
    }

    /// Safe to repeat.
    pub fn apply(&mut self, Changes { set, removed }: &Changes, now: Millis) {
        merge(&mut self.cookies, &set.cookies, &removed.cookies);
        self.cookies.retain(|cookie| cookie.expires < 0.0 || cookie.expires * 1_000.0 > now as f64);
        for site in &removed.origins {
            let kept = self.site(&site.origin);
            merge(&mut kept.local_storage, &[], &site.local_storage);
            merge(&mut kept.indexed_db, &[], &site.indexed_db);
        }
        for site in &set.origins {
            let kept = self.site(&site.origin);
            merge(&mut kept.local_storage, &site.local_storage, &[]);
            merge(&mut kept.indexed_db, &site.indexed_db, &[]);
        }
        self.origins.retain(|site| !site.is_empty());
    }

    fn site(&mut self, origin: &str) -> &mut Site {
        let index = self.origins.iter().position(|site| site.origin == origin).unwrap_or_else(|| {
            self.origins.push(Site { origin: origin.into(), ..Site::default() });
            self.origins.len() - 1
        });
        &mut self.origins[index]
    }

    /// Leaves out the largest parts until its JSON fits, and tells whether it had to. A login is never the largest.
    pub fn shrink_to(&mut self, max_bytes: usize) -> bool {
        fn size(part: &impl Serialize) -> usize {
            serde_json::to_vec(part).map_or(0, |json| json.len())
        }
        let (mut largest, too_large) = (max_bytes, size(self) > max_bytes);
        while size(self) > max_bytes && largest > 0 {
            largest /= 2;
            for site in &mut self.origins {
                site.local_storage.retain(|item| size(item) <= largest);
                site.indexed_db.retain(|database| size(database) <= largest);
            }
            self.cookies.retain(|cookie| size(cookie) <= largest);
            self.origins.retain(|site| !site.is_empty());
        }
        too_large
    }
}

impl Changes {
    pub fn is_empty(&self) -> bool {
        self.set.is_empty() && self.removed.is_empty()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn logins(cookies: &[(&str, &str)], sites: &[(&str, &[(&str, &str)])]) -> Logins {
        let cookies = cookies.iter().map(|(domain, value)| json!({ "name": "id", "domain": domain, "value": value }));
        let item = |(name, value): &(&str, &str)| json!({ "name": name, "value": value });
        let site = |(origin, items): &(&str, &[_])| json!({ "origin": origin, "localStorage": Vec::from_iter(items.iter().map(item)) });
        serde_json::from_value(
            json!({ "cookies": Vec::from_iter(cookies), "origins": Vec::from_iter(sites.iter().map(site)) }),
        )
        .unwrap()
    }

    #[test]
    fn two_leases_keep_each_others_logins() {
        let start = logins(&[("a", "old"), ("b", "old")], &[("x", &[("token", "old")])]);
        let renews_a = logins(&[("a", "new"), ("b", "old")], &[("x", &[("token", "new")])]);
        let drops_a_joins_c = logins(&[("b", "old"), ("c", "new")], &[("x", &[])]);
        let mut profile = start.clone();
        profile.apply(&renews_a.since(&start), 0);
        profile.apply(&drops_a_joins_c.since(&start), 0);
        assert_eq!(profile, logins(&[("b", "old"), ("a", "new"), ("c", "new")], &[("x", &[("token", "new")])]));
    }

    #[test]
    fn signing_out_is_saved_but_a_site_that_was_not_read_is_kept() {
        let mut profile = logins(&[("a", "1")], &[("x", &[("token", "1")]), ("y", &[("token", "1")])]);
        profile.apply(&logins(&[], &[("x", &[])]).since(&profile), 0);
        assert_eq!(profile, logins(&[], &[("y", &[("token", "1")])]));
    }

    #[test]
    fn a_site_that_hoards_does_not_cost_the_logins() {
        let hoard = "x".repeat(5_000);
        let mut profile = logins(&[("a", "1")], &[("x", &[("cache", &hoard), ("token", "1")])]);
        assert!(profile.shrink_to(2_000));
        assert_eq!(profile, logins(&[("a", "1")], &[("x", &[("token", "1")])]));
        assert!(!profile.shrink_to(2_000));
    }
}
