//! The lease's side of a live view.

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::runner::Runner;
use crate::operation::{Failure, Name};
use crate::port::{Millis, Socket};

/// Who is watching.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Watcher {
    /// An admin has none, and can only watch.
    pub member_id: Option<Name>,
    /// When their token expires.
    pub until: Millis,
}

#[derive(Default)]
pub struct Viewers;

impl Runner {
    /// Refuses the viewer, or spawns the task that serves them.
    pub fn welcome(self: &Rc<Self>, _watcher: Watcher, _socket: Socket) -> Result<(), Failure> {
        self.lease().check_open()
    }
}
