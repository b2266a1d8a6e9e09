//! A browser context, as its sockets see it.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Instant;

use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::Notify;

use super::allowance::Allowance;
use super::wire;
use crate::log;
use crate::outbox::Outbox;

const MAX_SOCKETS: usize = 8;

pub struct View {
    pub(super) context: String,
    /// Oldest first.
    clients: RefCell<Vec<Rc<Client>>>,
    allowance: Allowance,
    overspent: Notify,
}

/// One socket, and what it has asked to hear of.
pub struct Client {
    pub outbox: Outbox,
    pub(super) view: Rc<View>,
    pub(super) discovers: RefCell<Option<Filter>>,
    pub(super) attaches: RefCell<Option<Filter>>,
    pub(super) pauses_new_targets: Cell<bool>,
    pub(super) hears_downloads: Cell<bool>,
}

/// CDP's `TargetFilter`: the first entry that matches a target decides.
#[derive(Clone, Default, Deserialize)]
pub struct Filter(Option<Vec<FilterEntry>>);

#[derive(Clone, Deserialize)]
struct FilterEntry {
    #[serde(rename = "type")]
    kind: Option<String>,
    #[serde(default)]
    exclude: bool,
}

impl Filter {
    pub fn takes(&self, info: &Value) -> bool {
        let matches = |entry: &&FilterEntry| entry.kind.as_ref().is_none_or(|kind| info["type"] == **kind);
        self.0.as_ref().is_none_or(|entries| entries.iter().find(matches).is_some_and(|entry| !entry.exclude))
    }
}

impl View {
    pub(super) fn new(context: &str) -> Self {
        Self {
            context: context.into(),
            clients: RefCell::default(),
            allowance: Allowance::new(Instant::now()),
            overspent: Notify::new(),
        }
    }

    /// `None` when it has too many sockets already.
    pub fn join(self: &Rc<Self>) -> Option<Rc<Client>> {
        let mut clients = self.clients.borrow_mut();
        let client = Rc::new(Client {
            outbox: Outbox::default(),
            view: self.clone(),
            discovers: RefCell::default(),
            attaches: RefCell::default(),
            pauses_new_targets: Cell::default(),
            hears_downloads: Cell::default(),
        });
        (clients.len() < MAX_SOCKETS).then(|| {
            clients.push(client.clone());
            client
        })
    }

    /// Returns once its pages have sent more events than their share.
    pub async fn flooded(&self) {
        self.overspent.notified().await;
    }

    pub(super) fn charge(&self, event_bytes: usize) {
        if !self.allowance.spend(event_bytes, Instant::now()) {
            self.overspent.notify_one();
        }
    }

    pub fn close(&self) {
        self.clients().iter().for_each(|client| client.outbox.close());
    }

    pub fn announce(&self, method: &str, params: &Value) {
        self.send_if(&wire::event(method, params), |_| true);
    }

    pub(super) fn send_if(&self, message: &str, wanted: impl Fn(&Client) -> bool) {
        self.clients().iter().filter(|client| wanted(client)).for_each(|client| client.send(message.into()));
    }

    pub(super) fn clients(&self) -> Vec<Rc<Client>> {
        self.clients.borrow().iter().filter(|client| !client.outbox.is_closed()).cloned().collect()
    }
}

impl Client {
    /// A socket that has fallen too far behind is closed: it can reconnect, but could not make sense of a gap.
    pub(super) fn send(&self, message: String) {
        if self.outbox.is_full() && !self.outbox.is_closed() {
            log(json!({ "event": "slow_socket_closed" }));
            self.outbox.close();
        }
        self.outbox.push(message);
    }

    pub(super) fn discovers(&self, info: &Value) -> bool {
        self.discovers.borrow().as_ref().is_some_and(|filter| filter.takes(info))
    }

    pub(super) fn attaches(&self, info: &Value) -> bool {
        self.attaches.borrow().as_ref().is_some_and(|filter| filter.takes(info))
    }

    pub(super) fn leave(self: &Rc<Self>) {
        self.outbox.close();
        self.view.clients.borrow_mut().retain(|client| !Rc::ptr_eq(client, self));
    }
}
