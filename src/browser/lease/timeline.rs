//! What has lately been done on a lease, for the people who watch it. It never holds what was typed.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use url::Url;

use crate::browser::records::{Records, put};
use crate::lease::Lease;
use crate::operation::action::{Fill, Navigate, Type};
use crate::operation::{Action, Failure, Happening, Kind, Name, Step};
use crate::port::{Millis, Write};

const KEY: &str = "timeline";
const MAX_MOMENTS: usize = 200;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Moment {
    pub at: Millis,
    /// An operation's kind, or `handoff`, `takeover` or `handback`.
    pub kind: String,
    /// Null for the agent.
    pub member_id: Option<Name>,
    /// The origin that a navigation was for, or the kinds in a batch.
    pub detail: Option<String>,
    pub duration_ms: Option<Millis>,
    /// A failure's reason, or else its tag.
    pub failure: Option<String>,
}

/// It is stored along with the lease's record, so a call never waits for it, and a restart may lose its last moments.
pub struct Timeline {
    moments: RefCell<VecDeque<Moment>>,
    is_saved: Cell<bool>,
    notes_seen: Cell<u32>,
}

impl Moment {
    pub(super) fn of(step: &Step, member_id: Option<&Name>, at: Millis) -> Self {
        let detail = match &step.action {
            Action::Navigate(Navigate { url: Some(url), .. }) => {
                Url::parse(url).ok().map(|url| url.origin().ascii_serialization()).filter(|origin| origin.len() < 300)
            }
            Action::Batch(_) => Some(step.kinds()[1..].join(", ")),
            _ => None,
        };
        Self { at, kind: step.action.spec().kind.into(), member_id: member_id.cloned(), detail, ..Self::default() }
    }

    pub(super) fn ended(self, failure: Option<&Failure>, now: Millis) -> Self {
        let cause = json!(failure.map(|failure| &failure.cause));
        let failure = cause["reason"].as_str().or(cause["_tag"].as_str()).map(String::from);
        Self { duration_ms: Some(now.saturating_sub(self.at)), failure, ..self }
    }
}

impl Timeline {
    pub fn load(records: &Records, notes_seen: u32) -> Self {
        Self {
            moments: RefCell::new(records.get(KEY).unwrap_or_default()),
            is_saved: true.into(),
            notes_seen: notes_seen.into(),
        }
    }

    pub fn moments(&self) -> Vec<Moment> {
        self.moments.borrow().iter().cloned().collect()
    }

    pub fn add(&self, moment: Moment) {
        let mut moments = self.moments.borrow_mut();
        if moments.len() == MAX_MOMENTS {
            moments.pop_front();
        }
        moments.push_back(moment);
        self.is_saved.set(false);
    }

    pub fn has_typing(&self) -> bool {
        let types = |kinds: &str| kinds.split(", ").any(|kind| [Fill::SPEC.kind, Type::SPEC.kind].contains(&kind));
        self.moments.borrow().iter().any(|moment| types(&moment.kind) || moment.detail.as_deref().is_some_and(types))
    }

    pub fn purge(&self) -> Write {
        self.moments.take();
        self.is_saved.set(true);
        Write::Delete(KEY.into())
    }

    /// Adds the changes of hands that it has not yet seen.
    pub fn follow(&self, lease: &Lease) {
        let seen = self.notes_seen.replace(lease.notes);
        for note in lease.untold.iter().filter(|note| note.number > seen) {
            let (kind, member_id) = match &note.what {
                Happening::Takeover { member_id } => ("takeover", Some(member_id.clone())),
                Happening::Handback(handback) => ("handback", handback.member_id.clone()),
                _ => ("handoff", None),
            };
            self.add(Moment { at: note.at, kind: kind.into(), member_id, ..Moment::default() });
        }
    }

    pub fn unsaved(&self) -> Option<Write> {
        (!self.is_saved.replace(true)).then(|| put(KEY, &*self.moments.borrow()))
    }
}
