//! What a person types into password fields. The script pushes it, since a page may clear a field at any keystroke.

use std::cell::RefCell;

use serde::Deserialize;

use crate::cdp::Event;
use crate::page::Keeper;
use crate::page::world::BindingCalled;

/// The latest state of the entry under way. Only its last is masked, or the masks would spell it out a letter at a time.
#[derive(Default)]
pub struct Passwords(RefCell<Option<Entry>>);

#[derive(Deserialize)]
struct Entry {
    id: f64,
    value: String,
    #[serde(skip)]
    context_id: i64,
}

impl Passwords {
    pub const BINDING: &str = "oysterTyped";

    /// For `Runtime.bindingCalled`, while a person has the pages.
    pub fn note(&self, keeper: &dyn Keeper, event: &Event<'_>) -> Option<()> {
        let called = event.params().filter(|called: &BindingCalled| called.name == Self::BINDING)?;
        let entry = Entry { context_id: called.execution_context_id, ..serde_json::from_str(&called.payload).ok()? };
        // The scripts of earlier connections live on in a page, and each tells of every key under an id of its own.
        if self.0.borrow().as_ref().is_some_and(|last| last.value == entry.value && last.context_id != entry.context_id)
        {
            return Some(());
        }
        if self.0.borrow().as_ref().is_some_and(|last| last.id != entry.id) {
            self.finish(keeper);
        }
        self.0.replace(Some(entry));
        Some(())
    }

    pub fn finish(&self, keeper: &dyn Keeper) {
        if let Some(entry) = self.0.take() {
            keeper.conceal(&entry.value);
        }
    }
}
