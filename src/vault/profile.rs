//! A profile that several leases share. Each saves only what it has changed, so none undoes another's logins.
//!
//! Two may still set the same thing: one signs in, say, while the other is given a guest's cookie of that name. Then
//! the lease that is likelier to have signed in prevails.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::json;
use sha2::{Digest, Sha256};

use super::{Cookie, Database, Item, Logins, Site};
use crate::operation::bounds::MAX_PROFILE_BYTES;
use crate::port::Millis;

const ITEM: &str = "item";
const DATABASE: &str = "database";

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Profile(BTreeMap<String, (Part, Weight)>);

/// What a lease's browser held when it was last read.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Seen(BTreeMap<String, Mark>);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Changes {
    weight: Weight,
    parts: BTreeMap<String, Change>,
}

/// How likely a lease is to have signed in.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Weight {
    Passive,
    /// Its agent has typed.
    Typed,
    /// A person has had it, a secret was typed in it, or it is an admin's import.
    Trusted,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Part {
    Cookie(Cookie),
    Item(String, Item),
    Database(String, Database),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Mark {
    origin: Option<String>,
    /// Digests of its value, and of all of it.
    value: String,
    whole: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Change {
    /// The digest of the value that the lease knew.
    from: Option<String>,
    to: Option<Part>,
}

fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default()
}

fn digest(value: &impl Serialize) -> String {
    hex::encode(&Sha256::digest(json(value))[..12])
}

impl Part {
    fn all(Logins { cookies, origins }: Logins) -> BTreeMap<String, Self> {
        let stored = origins.into_iter().flat_map(|Site { origin, local_storage, indexed_db, .. }| {
            let items: Vec<_> = local_storage.into_iter().map(|item| Self::Item(origin.clone(), item)).collect();
            items
                .into_iter()
                .chain(indexed_db.into_iter().map(move |database| Self::Database(origin.clone(), database)))
        });
        cookies.into_iter().map(Self::Cookie).chain(stored).map(|part| (part.key(), part)).collect()
    }

    fn key(&self) -> String {
        digest(&match self {
            Self::Cookie(cookie) => json!(["cookie", cookie.domain, cookie.path, cookie.name, cookie.partition_key]),
            Self::Item(origin, item) => json!([ITEM, origin, item.name]),
            Self::Database(origin, database) => json!([DATABASE, origin, database.name]),
        })
    }

    fn origin(&self) -> Option<&String> {
        match self {
            Self::Cookie(_) => None,
            Self::Item(origin, _) | Self::Database(origin, _) => Some(origin),
        }
    }

    fn value(&self) -> String {
        if let Self::Cookie(cookie) = self { digest(&cookie.value) } else { digest(self) }
    }

    fn mark(&self) -> Mark {
        Mark { origin: self.origin().cloned(), value: self.value(), whole: digest(self) }
    }

    /// Whose room it takes.
    fn site(&self) -> &str {
        match self {
            Self::Cookie(cookie) => &cookie.domain,
            Self::Item(origin, _) | Self::Database(origin, _) => origin,
        }
    }
}

/// The keys to leave out so that the rest fits. The site that takes most room gives up its largest parts, and so on.
fn excess<'a>(parts: impl Iterator<Item = (&'a String, &'a Part)>, max_bytes: usize) -> Vec<String> {
    let mut sites = BTreeMap::<_, (usize, Vec<_>)>::new();
    for (key, part) in parts {
        let (size, (total, sizes)) = (json(part).len(), sites.entry(part.site()).or_default());
        *total += size;
        sizes.push((size, key));
    }
    let mut sites: Vec<_> = sites.into_values().collect();
    sites.iter_mut().for_each(|(_, sizes)| sizes.sort());
    let (mut total, mut excess) = (sites.iter().map(|(total, _)| total).sum::<usize>(), Vec::new());
    while total > max_bytes
        && let Some((site_total, sizes)) = sites.iter_mut().max_by_key(|(total, _)| *total)
        && let Some((size, key)) = sizes.pop()
    {
        (total, *site_total) = (total - size, *site_total - size);
        excess.push(key.clone());
    }
    excess
}

impl Seen {
    pub fn of(capture: Logins) -> Self {
        let mut seen = Self::default();
        seen.update(capture, Weight::Passive);
        seen
    }

    /// Takes in a capture, and gives what it shows to have changed. A site that it leaves out is taken as unchanged.
    pub fn update(&mut self, capture: Logins, weight: Weight) -> Option<Changes> {
        let read: Vec<_> = capture.origins.iter().map(|site| site.origin.clone()).collect();
        let skipped = capture.origins.iter().flat_map(|site| site.skipped.iter().map(|name| (&site.origin, name)));
        let spared: BTreeSet<_> = skipped
            .flat_map(|(origin, name)| [ITEM, DATABASE].map(|kind| digest(&json!([kind, origin, name]))))
            .collect();
        let mut now = Part::all(capture);
        let is_gone = |key: &String, mark: &mut Mark| {
            !now.contains_key(key)
                && !spared.contains(key)
                && mark.origin.as_ref().is_none_or(|origin| read.contains(origin))
        };
        let gone = self.0.extract_if(.., is_gone).map(|(key, mark)| (key, Change { from: Some(mark.value), to: None }));
        let mut parts: BTreeMap<_, _> = gone.collect();
        excess(now.iter(), MAX_PROFILE_BYTES).iter().for_each(|key| _ = now.remove(key));
        for (key, part) in now {
            let mark = part.mark();
            let before = self.0.insert(key.clone(), mark.clone());
            if before != Some(mark) {
                parts.insert(key, Change { from: before.map(|mark| mark.value), to: Some(part) });
            }
        }
        (!parts.is_empty()).then_some(Changes { weight, parts })
    }
}

impl Profile {
    pub fn logins(&self) -> Logins {
        let (mut cookies, mut sites) = (Vec::new(), BTreeMap::<String, Site>::new());
        for (part, _) in self.0.values().cloned() {
            match part {
                Part::Cookie(cookie) => cookies.push(cookie),
                Part::Item(origin, item) => sites.entry(origin).or_default().local_storage.push(item),
                Part::Database(origin, database) => sites.entry(origin).or_default().indexed_db.push(database),
            }
        }
        Logins { cookies, origins: sites.into_iter().map(|(origin, site)| Site { origin, ..site }).collect() }
    }

    pub fn import(&mut self, logins: Logins, now: Millis) {
        let parts = Part::all(logins).into_iter().map(|(key, part)| (key, Change { from: None, to: Some(part) }));
        self.apply(Changes { weight: Weight::Trusted, parts: parts.collect() }, now);
    }

    /// Safe to repeat.
    pub fn apply(&mut self, Changes { weight, parts }: Changes, now: Millis) {
        for (key, Change { from, to }) in parts {
            let stored = self.0.get(&key).map(|(part, weight)| (part.value(), *weight));
            let is_as_known = stored.as_ref().is_none_or(|(value, _)| Some(value) == from.as_ref());
            let stored_weight = stored.map_or(Weight::Passive, |(_, weight)| weight);
            match to {
                None if is_as_known => _ = self.0.remove(&key),
                Some(part) if is_as_known => _ = self.0.insert(key, (part, weight.max(stored_weight))),
                // A later expiry on a value that another lease has replaced is no new login.
                Some(part) if weight >= stored_weight.max(Weight::Typed) && from != Some(part.value()) => {
                    self.0.insert(key, (part, weight));
                }
                _ => {}
            }
        }
        let has_expired = |cookie: &Cookie| cookie.expires >= 0.0 && cookie.expires * 1_000.0 <= now as f64;
        self.0.retain(|_, (part, _)| !matches!(part, Part::Cookie(cookie) if has_expired(cookie)));
    }

    /// Tells whether it had to leave anything out.
    pub fn shrink_to(&mut self, max_bytes: usize) -> bool {
        let excess = excess(self.0.iter().map(|(key, (part, _))| (key, part)), max_bytes);
        excess.iter().for_each(|key| _ = self.0.remove(key));
        !excess.is_empty()
    }
}

#[cfg(test)]
mod tests {
    use super::Weight::{Passive, Trusted, Typed};
    use super::*;

    /// From words such as `a=1`, a cookie for the host `a`; `x/token=1`, an item of the origin `x`; and `x/`.
    fn logins(words: &str) -> Logins {
        let mut logins = Logins::default();
        for word in words.split_whitespace() {
            let (place, value) = word.split_once('=').unwrap_or((word, ""));
            match place.split_once('/') {
                None => logins
                    .cookies
                    .push(serde_json::from_value(json!({ "name": "id", "domain": place, "value": value })).unwrap()),
                Some((origin, name)) => {
                    let items = (!name.is_empty()).then(|| Item { name: name.into(), value: value.into() });
                    logins.origins.push(Site {
                        origin: origin.into(),
                        local_storage: Vec::from_iter(items),
                        ..Site::default()
                    });
                }
            }
        }
        logins
    }

    /// Leases that all opened on `start` save these captures, in order.
    fn assert_saved(start: &str, captures: &[(&str, Weight)], expected: &str) {
        let mut profile = Profile::default();
        profile.import(logins(start), 0);
        for &(capture, weight) in captures {
            let changes = Seen::of(logins(start)).update(logins(capture), weight).unwrap();
            profile.apply(changes.clone(), 0);
            profile.apply(changes, 0);
        }
        assert_eq!(Part::all(profile.logins()), Part::all(logins(expected)));
    }

    #[test]
    fn two_leases_keep_each_others_logins() {
        let captures = [("a=new b=old x/token=new", Passive), ("b=old c=new x/", Trusted)];
        assert_saved("a=old b=old x/token=old", &captures, "a=new b=old c=new x/token=new");
    }

    #[test]
    fn signing_out_is_saved_but_a_site_that_was_not_read_is_kept() {
        assert_saved("a=1 x/token=1 y/token=1", &[("x/", Passive)], "y/token=1");
    }

    #[test]
    fn a_guests_cookie_never_replaces_a_login_whichever_is_saved_first() {
        for (login, guest) in [(Typed, Passive), (Trusted, Passive), (Trusted, Typed)] {
            assert_saved("", &[("a=login", login), ("a=guest", guest)], "a=login");
            assert_saved("", &[("a=guest", guest), ("a=login", login)], "a=login");
        }
    }

    #[test]
    fn a_site_that_hoards_loses_only_its_own() {
        let hoard: String = (0..500).map(|number| format!(" x/{number}={}", "h".repeat(20))).collect();
        let others = format!("a={0} y/token={0}", "t".repeat(300));
        let mut profile = Profile::default();
        profile.import(logins(&format!("{others} x/token=1{hoard}")), 0);
        assert!(profile.shrink_to(5_000));
        assert!(!profile.shrink_to(5_000));
        assert!(Part::all(logins(&format!("{others} x/token=1"))).keys().all(|key| profile.0.contains_key(key)));
    }
}
