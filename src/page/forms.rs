//! Knowing which tabs show the answer to a form, so that a new browser does not ask for it again.

use std::cell::RefCell;

use super::pages::Pages;
use super::{Tab, request_key};

#[derive(Default)]
pub struct Forms {
    /// The address that the latest form with `method="get"` made of its fields.
    query: RefCell<String>,
    /// The loader of the main frame's latest request, if that sent a form. One that is redirected no longer does.
    sending: RefCell<Option<String>>,
}

impl Forms {
    pub fn asked_by_get(&self, url: &str) {
        self.query.replace(request_key(url));
    }

    pub fn requested(&self, loader_id: &str, method: &str, url: &str) {
        let is_form = method != "GET" || *self.query.borrow() == request_key(url);
        self.sending.replace(is_form.then(|| loader_id.into()));
    }
}

pub fn committed(pages: &Pages, tab: &Tab, loader_id: &str) {
    let is_answer = tab.forms.sending.borrow().as_deref() == Some(loader_id);
    if let Some(seat) = pages.roster.borrow_mut().seat_mut(tab.id).filter(|seat| seat.answers_form != is_answer) {
        seat.answers_form = is_answer;
        pages.remember_soon();
    }
}
