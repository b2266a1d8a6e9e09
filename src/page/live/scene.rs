//! What surrounds the picture: the tabs, their addresses, and any dialog. Addresses come from the browser.

use std::collections::BTreeMap;

use futures::future::join_all;
use serde::Serialize;
use url::Url;

use super::cast::Picture;
use crate::page::pages::Pages;
use crate::page::roster::TabId;
use crate::page::tab::Life;
use crate::page::tabs::MAX_SHOWN_URL_CHARS;
use crate::page::{Tab, clipped, navigate};

pub type Titles = BTreeMap<TabId, String>;

/// As much as can be compared after every event of the browser's.
#[derive(PartialEq)]
pub struct Scene {
    selected: Option<TabId>,
    tabs: Vec<Glance>,
}

#[derive(PartialEq)]
struct Glance {
    id: TabId,
    url: String,
    loading: bool,
    crashed: bool,
    dialog: Option<Question>,
}

#[derive(PartialEq, Serialize)]
struct Question {
    /// That of the frame which asks.
    origin: Option<String>,
    kind: String,
    message: String,
    suggestion: String,
}

impl Scene {
    /// Whether a picture is of the tab and the site that this says are in view.
    pub fn shows(&self, picture: &Picture) -> bool {
        self.selected == Some(picture.tab)
            && self.tabs.iter().any(|tab| tab.id == picture.tab && origin(&tab.url) == picture.origin)
    }

    pub fn of(pages: &Pages) -> Self {
        let glance = |tab: &Tab| Glance {
            id: tab.id,
            url: tab.url(),
            loading: tab.is_navigating(),
            crashed: tab.life.get() == Life::Crashed,
            dialog: tab.dialog.borrow().clone().map(|dialog| Question {
                origin: origin(&dialog.url),
                kind: dialog.r#type,
                message: dialog.message,
                suggestion: dialog.default_prompt,
            }),
        };
        Self {
            selected: pages.selected().map(|tab| tab.id),
            tabs: pages.tabs.borrow().values().map(|tab| glance(tab)).collect(),
        }
    }

    pub fn json(&self, pages: &Pages, titles: &Titles) -> String {
        let mask = pages.keeper.mask();
        let tabs = self.tabs.iter().map(|Glance { id, url, loading, crashed, dialog }| {
            serde_json::json!({
                "id": id.to_string(), "selected": self.selected == Some(*id), "origin": origin(url),
                "url": clipped(&mask.apply(url), MAX_SHOWN_URL_CHARS), "title": titles.get(id).map(|title| mask.apply(title)),
                "loading": loading, "crashed": crashed, "dialog": dialog,
            })
        });
        serde_json::Value::from_iter(tabs).to_string()
    }
}

/// In ASCII, so that no look-alike letter passes for another site's. A blank page has none.
pub fn origin(url: &str) -> Option<String> {
    // A long URL is cut. Cut before its path, it may end in a user name that reads like a host.
    url.split_once("://").filter(|(_, rest)| rest.contains('/'))?;
    Url::parse(url)
        .ok()
        .map(|url| url.origin())
        .filter(url::Origin::is_tuple)
        .map(|origin| origin.ascii_serialization())
}

pub async fn titles(pages: &Pages) -> Titles {
    let tabs: Vec<_> = pages.tabs.borrow().values().cloned().collect();
    let titles = join_all(tabs.iter().map(async |tab| Some((tab.id, navigate::title(tab).await?))));
    titles.await.into_iter().flatten().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_origin_is_the_site_that_made_the_page_however_its_address_is_dressed() {
        assert_eq!(origin("https://bank.example@evil.example:8443/x").unwrap(), "https://evil.example:8443");
        assert_eq!(origin("blob:https://evil.example/bank.example").unwrap(), "https://evil.example");
        assert_eq!(origin("https://bаnk.example/").unwrap(), "https://xn--bnk-6cd.example");
        assert_eq!(origin("https://bank.example:00000443"), None);
        assert_eq!(origin("about:blank#https://bank.example"), None);
    }
}
