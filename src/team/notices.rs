//! Word of handoffs and handbacks, waiting for the Hub to hear it.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use crate::operation::{LeaseId, LeaseOwner, Note};

/// A Hub that has missed this many would no longer act on the oldest.
const MAX_NOTICES: usize = 100;

/// Its `number` counts up within a lease, so a Hub can tell a repeat.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Notice {
    pub lease_id: LeaseId,
    pub owner: LeaseOwner,
    #[serde(flatten)]
    pub note: Note,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Notices(VecDeque<Notice>);

impl Notices {
    pub fn first(&self) -> Option<&Notice> {
        self.0.front()
    }

    pub fn waiting(&self) -> usize {
        self.0.len()
    }

    pub(super) fn push(&mut self, notice: Notice) {
        if self.0.len() == MAX_NOTICES {
            self.0.pop_front();
        }
        self.0.push_back(notice);
    }

    pub(super) fn remove(&mut self, notice: &Notice) {
        self.0.retain(|waiting| waiting != notice);
    }
}
