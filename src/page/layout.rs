//! A lease's tabs, in a form that outlasts its browser.

use serde::{Deserialize, Serialize};

use super::pages::Pages;
use super::roster::TabId;

/// It holds whole addresses, so it is sealed before it is stored.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Layout {
    tabs: Vec<TabId>,
}

pub fn of(pages: &Pages) -> Layout {
    Layout { tabs: pages.tabs.borrow().keys().copied().collect() }
}

pub fn reopen(layout: &Layout) -> Vec<String> {
    layout.tabs.iter().map(|id| format!("Tab {id} was not opened again.")).collect()
}
