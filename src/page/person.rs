//! While a person has the pages. They have a selection of their own, which starts as that of the caller who asked.

use super::pages::Pages;
use super::roster::Holder;
use super::{Caller, dialog, tabs};

pub fn hush(pages: &Pages, asker: Option<u32>) {
    let hushed = asker.is_some();
    if pages.is_hushed.replace(hushed) == hushed {
        return;
    }
    pages.passwords.finish(&*pages.keeper);
    for tab in pages.tabs.borrow().values() {
        tab.traffic.borrow_mut().is_hushed = hushed;
        if !hushed {
            tab.console.borrow_mut().close_the_past();
            dialog::take_back(pages, tab);
            tab.actor.update(|actor| actor.filter(|number| *number != Caller::PERSON.number).or(tab.holder.number()));
        }
    }
    seat(pages, asker);
}

/// Brings the selections into line with who has the pages, which may have changed while there was no connection.
pub fn seat(pages: &Pages, asker: Option<u32>) {
    pages.roster.borrow_mut().hand_to_person(asker);
    pages.desks.dismiss(Caller::PERSON.number);
    keep_in_a_tab(pages);
    pages.remember();
    pages.changed.notify();
}

/// A person sees which tab they are in, so one can be chosen for them.
pub fn keep_in_a_tab(pages: &Pages) {
    if pages.is_hushed.get() {
        tabs::go_back(pages, Caller::PERSON);
        let askers = pages.holder_for(Caller::PERSON);
        let other =
            || pages.find_tab(|tab| tab.holder == askers).or_else(|| pages.find_tab(|tab| tab.holder == Holder::OWNER));
        if let Some(tab) = pages.selected().is_none().then(other).flatten() {
            tabs::select(pages, Caller::PERSON, &tab);
        }
    }
}
