//! Sharing one of the host's tabs with them. It is the lease's while a step attends to it, and theirs between steps.
//!
//! A page that the lease has steered it to stays guarded throughout, or it would only have to wait.

use std::cell::Cell;
use std::mem::DropGuard;

use serde_json::json;

use crate::operation::Failure;
use crate::page::pages::Pages;
use crate::page::roster::{Holder, Origin};
use crate::page::tab::Life;
use crate::page::{Tab, guard, person};
use crate::port::Millis;

/// What a page does this soon after a step is taken to be the step's doing.
const LINGER_MS: Millis = 3_000;

#[derive(Default)]
pub struct Visit {
    steps: Cell<u32>,
    attended_until: Cell<Millis>,
    /// When the page last asked to navigate, as opposed to the host doing so from the address bar.
    pub asked_to_leave_at: Cell<Millis>,
}

/// Lasts until it is dropped.
pub fn attend<'a>(pages: &'a Pages, tab: &'a Tab) -> Option<impl Drop + 'a> {
    (tab.holder == Holder::Host).then(|| {
        take_choosers(pages, tab, true);
        tab.visit.steps.update(|steps| steps + 1);
        DropGuard::new((), |()| {
            tab.visit.steps.update(|steps| steps - 1);
            tab.visit.attended_until.set(pages.runtime.now() + LINGER_MS);
            let id = tab.id;
            pages.spawn(async move |pages| {
                pages.runtime.sleep(LINGER_MS).await;
                pages.tab(id).filter(|tab| is_unattended(pages, tab)).inspect(|tab| take_choosers(pages, tab, false));
            });
        })
    })
}

fn take_choosers(pages: &Pages, tab: &Tab, enabled: bool) {
    for target in pages.attached.borrow().values().filter(|target| target.has_frames_of(tab)) {
        target.session.tell("Page.setInterceptFileChooserDialog", json!({"enabled": enabled}));
    }
}

/// Its dialogs and downloads are the host's.
pub fn is_unattended(pages: &Pages, tab: &Tab) -> bool {
    let is_with_person = pages.is_hushed.get() && pages.selected().is_some_and(|selected| selected.id == tab.id);
    tab.holder == Holder::Host
        && tab.visit.steps.get() == 0
        && pages.runtime.now() >= tab.visit.attended_until.get()
        && !is_with_person
}

/// So are its requests and popups.
pub fn is_unguarded(pages: &Pages, tab: &Tab) -> bool {
    is_unattended(pages, tab) && !pages.roster.borrow().seat(tab.id).is_some_and(|seat| seat.is_steered)
}

/// The main frame has set out for another document. If that is the host's doing, the tab is theirs again.
pub fn setting_out(pages: &Pages, tab: &Tab, is_to_new_address: bool) {
    let is_typed = is_to_new_address && pages.runtime.now() >= tab.visit.asked_to_leave_at.get() + LINGER_MS;
    if is_unguarded(pages, tab) || (is_typed && is_unattended(pages, tab)) {
        leave(pages, tab);
    }
}

/// The main frame has a new document. The host can reach some, such as the browser's settings, with no request.
pub fn arrived(pages: &Pages, tab: &Tab) {
    if let Some(tab) = pages.tab(tab.id).filter(|tab| tab.holder == Holder::Host) {
        pages.roster.borrow_mut().seat_mut(tab.id).into_iter().for_each(|seat| seat.is_steered = true);
        pages.remember_soon();
        pages.spawn(async move |pages| drop(check(pages, &tab).await));
    }
}

/// Leaves a tab whose page the egress policy forbids.
pub async fn check(pages: &Pages, tab: &Tab) -> Result<(), Failure> {
    guard::admit_shown(pages, &tab.url()).await.inspect_err(|_| leave(pages, tab))
}

/// The tab keeps its id, and the next step that names it enters it again.
fn leave(pages: &Pages, tab: &Tab) {
    if tab.life.replace(Life::Closed) == Life::Closed {
        return;
    }
    if let Some(seat) = pages.roster.borrow_mut().seat_mut(tab.id) {
        (seat.origin, seat.is_steered) = (Origin::Listed, false);
    }
    pages.tabs.borrow_mut().remove(&tab.id);
    pages.browser.tell("Target.detachFromTarget", json!({"sessionId": tab.session.id()}));
    person::keep_in_a_tab(pages);
    pages.remember();
}
