use std::cell::RefCell;

/// One lease's clipboard. Chromium's own is shared by all its contexts, so no input may reach that.
#[derive(Default)]
pub struct Clipboard(RefCell<String>);

impl Clipboard {
    pub fn write(&self, text: String) {
        self.0.replace(text);
    }

    pub(super) fn read(&self) -> String {
        self.0.borrow().clone()
    }
}
