//! Which tabs a lease has, and which is selected. It is stored, so that a tab keeps its id across connections.

use std::fmt;

use serde::{Deserialize, Serialize};

pub const MAX_TABS: usize = 8;

/// Never given to a second tab.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct TabId(u32);

impl TabId {
    pub fn parse(text: &str) -> Option<Self> {
        text.trim().trim_start_matches(['t', 'T']).parse().ok().map(Self)
    }
}

impl fmt::Display for TabId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "t{}", self.0)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Roster {
    issued: u32,
    /// The selected tab is last, and the one selected before it is next to last.
    seats: Vec<Seat>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Seat {
    id: TabId,
    target_id: String,
}

impl Roster {
    pub fn find(&self, target_id: &str) -> Option<TabId> {
        self.seats.iter().find(|seat| seat.target_id == target_id).map(|seat| seat.id)
    }

    /// The new tab is not selected, unless it is the only one.
    pub fn add(&mut self, target_id: &str) -> TabId {
        self.issued = self.issued.saturating_add(1);
        let id = TabId(self.issued);
        self.seats.insert(0, Seat { id, target_id: target_id.into() });
        id
    }

    pub fn retain(&mut self, mut keep: impl FnMut(TabId) -> bool) {
        self.seats.retain(|seat| keep(seat.id));
    }

    pub fn select(&mut self, id: TabId) {
        self.seats.sort_by_key(|seat| seat.id == id);
    }

    pub fn selected(&self) -> Option<TabId> {
        self.seats.last().map(|seat| seat.id)
    }

    pub fn has_issued(&self, id: TabId) -> bool {
        (1..=self.issued).contains(&id.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn closing_a_tab_goes_back_to_the_one_selected_before_and_its_id_is_not_reused() {
        let mut roster = Roster::default();
        let [first, second, third] = ["a", "b", "c"].map(|target_id| roster.add(target_id));
        assert_eq!(roster.selected(), Some(first));
        roster.select(second);
        roster.select(third);
        roster.retain(|id| id != third);
        assert_eq!(roster.selected(), Some(second));
        assert_eq!(roster.add("c").to_string(), "t4");
        assert_eq!(TabId::parse(" T2 "), Some(second));
    }
}
