//! Which tabs a lease has, whose they are, and which each caller has selected. It is stored, so that all this holds
//! across connections.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::Caller;

/// A borrower that leaves while the lease has no connection is never dismissed, so the oldest selections make way.
const MAX_SELECTIONS: usize = 128;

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

/// Whose a tab is. A popup is its opener's holder's.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Holder {
    /// By its number.
    Caller(u32),
    /// The person in whose browser the lease is a guest.
    Host,
}

impl Holder {
    pub const OWNER: Self = Self::Caller(Caller::OWNER.number);

    pub fn number(self) -> Option<u32> {
        if let Self::Caller(number) = self { Some(number) } else { None }
    }

    pub fn is_borrower(self) -> bool {
        !matches!(self, Self::OWNER | Self::Host)
    }

    pub fn is_seen_by(self, caller: Caller) -> bool {
        caller.sees_all || self == Self::Caller(caller.number)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Roster {
    issued: u32,
    seats: Vec<Seat>,
    /// The tabs that each caller has selected, latest last. The last may have closed, and then it has none.
    selections: BTreeMap<u32, Vec<TabId>>,
    /// While a person has the pages, the caller that they stand in for.
    asker: Option<u32>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Seat {
    pub id: TabId,
    pub target_id: String,
    pub holder: Holder,
    pub origin: Origin,
    /// Its page is the answer to a form.
    pub answers_form: bool,
    /// It is the host's, and the lease brought its page there.
    pub is_steered: bool,
}

/// How the lease came by a tab.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Origin {
    Opened,
    Popup,
    /// The host's, which has an id and is otherwise left alone.
    Listed,
    /// The host's, which a step has named.
    Entered,
}

impl Roster {
    pub fn seats(&self) -> &[Seat] {
        &self.seats
    }

    pub fn seat(&self, id: TabId) -> Option<&Seat> {
        self.seats.iter().find(|seat| seat.id == id)
    }

    pub fn seat_mut(&mut self, id: TabId) -> Option<&mut Seat> {
        self.seats.iter_mut().find(|seat| seat.id == id)
    }

    pub fn find(&self, target_id: &str) -> Option<&Seat> {
        self.seats.iter().find(|seat| seat.target_id == target_id)
    }

    pub fn add(&mut self, target_id: &str, holder: Holder, origin: Origin) -> Seat {
        self.issued = self.issued.saturating_add(1);
        self.put(Seat {
            id: TabId(self.issued),
            target_id: target_id.into(),
            holder,
            origin,
            answers_form: false,
            is_steered: origin == Origin::Popup && holder == Holder::Host,
        })
    }

    /// Takes in a seat whose id was issued for an earlier browser.
    pub fn put(&mut self, seat: Seat) -> Seat {
        self.issued = self.issued.max(seat.id.0);
        self.seats.retain(|known| known.id != seat.id);
        self.seats.push(seat.clone());
        seat
    }

    /// Those who had the tab selected are left with none, unless it is a popup and they follow popups.
    pub fn remove(&mut self, id: TabId, follows_popups: bool) {
        let goes_back = follows_popups && self.seat(id).is_some_and(|seat| seat.origin == Origin::Popup);
        let selectors: Vec<_> = self.selectors(id).filter(|_| goes_back).collect();
        self.seats.retain(|seat| seat.id != id);
        selectors.into_iter().for_each(|number| self.go_back(number));
    }

    pub fn has_issued(&self, id: TabId) -> bool {
        (1..=self.issued).contains(&id.0)
    }

    /// No tabs, and no id to be given again.
    pub fn emptied(&self) -> Self {
        Self { issued: self.issued, ..Self::default() }
    }

    pub fn select(&mut self, number: u32, id: TabId) {
        let mut trail = self.selections.remove(&number).unwrap_or_default();
        trail.retain(|earlier| *earlier != id && self.seat(*earlier).is_some());
        trail.push(id);
        let oldest = self.callers().find(|number| Holder::Caller(*number).is_borrower());
        if let Some(oldest) = oldest.filter(|_| self.selections.len() >= MAX_SELECTIONS) {
            self.dismiss(oldest);
        }
        self.selections.insert(number, trail);
    }

    pub fn selected(&self, number: u32) -> Option<TabId> {
        self.last_selected(number).filter(|id| self.seat(*id).is_some())
    }

    /// It may have closed.
    pub fn last_selected(&self, number: u32) -> Option<TabId> {
        self.selections.get(&number)?.last().copied()
    }

    /// For a caller with no tab selected, selects the one that it had before, or else one of its own.
    pub fn go_back(&mut self, number: u32) {
        let earlier = self.selections.get(&number).into_iter().flatten().rev().find_map(|id| self.seat(*id));
        if let Some(seat) = earlier.or_else(|| self.seats.iter().find(|seat| seat.holder == Holder::Caller(number))) {
            self.select(number, seat.id);
        }
    }

    /// Those who have ever selected a tab.
    pub fn callers(&self) -> impl Iterator<Item = u32> {
        self.selections.keys().copied()
    }

    pub fn selectors(&self, id: TabId) -> impl Iterator<Item = u32> {
        self.callers().filter(move |number| self.last_selected(*number) == Some(id))
    }

    pub fn select_as(&mut self, other: &Self) {
        self.selections.clone_from(&other.selections);
    }

    pub fn asker(&self) -> Option<u32> {
        self.asker
    }

    /// With `None`, the person is done, and the asker gets the tab that they ended on, unless it is another caller's.
    pub fn hand_to_person(&mut self, asker: Option<u32>) {
        let (person, earlier) = (Caller::PERSON.number, std::mem::replace(&mut self.asker, asker));
        if earlier == asker {
            return;
        }
        if let Some((number, seat)) = earlier.zip(self.selected(person).and_then(|id| self.seat(id)))
            && (seat.holder == Holder::Caller(number)
                || (seat.holder == Holder::Host && !Holder::Caller(number).is_borrower()))
        {
            self.select(number, seat.id);
        }
        match asker.and_then(|number| self.selections.get(&number)) {
            Some(trail) => drop(self.selections.insert(person, trail.clone())),
            None => self.dismiss(person),
        }
    }

    pub fn dismiss(&mut self, number: u32) {
        self.selections.remove(&number);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_followed_popup_gives_way_to_the_tab_selected_before_and_no_id_is_reused() {
        let mut roster = Roster::default();
        let origins = [Origin::Opened, Origin::Opened, Origin::Popup, Origin::Popup];
        let [first, second, reported, followed] = origins.map(|origin| roster.add("", Holder::OWNER, origin).id);
        [first, second, reported, followed].into_iter().for_each(|id| roster.select(0, id));
        roster.remove(followed, true);
        assert_eq!(roster.selected(0), Some(reported));
        roster.remove(reported, false);
        assert_eq!((roster.selected(0), roster.last_selected(0)), (None, Some(reported)));
        roster.go_back(0);
        assert_eq!(roster.selected(0), Some(second));
        roster.remove(second, true);
        assert_eq!(roster.selected(0), None);
        assert_eq!(roster.emptied().add("", Holder::OWNER, Origin::Opened).id.to_string(), "t5");
        assert_eq!(TabId::parse(" T2 "), Some(second));
    }

    #[test]
    fn a_caller_never_goes_back_to_a_tab_of_anothers_that_it_did_not_choose() {
        let mut roster = Roster::default();
        let [_, own] = [0, 1].map(|number| roster.add("", Holder::Caller(number), Origin::Popup).id);
        roster.select(1, own);
        roster.remove(own, true);
        assert_eq!(roster.selected(1), None);
    }

    #[test]
    fn the_owners_selection_outlasts_any_number_of_borrowers() {
        let mut roster = Roster::default();
        let id = roster.add("", Holder::OWNER, Origin::Opened).id;
        (0..1_000).for_each(|number| roster.select(number, id));
        assert_eq!((roster.callers().count(), roster.selected(0)), (MAX_SELECTIONS, Some(id)));
    }
}
