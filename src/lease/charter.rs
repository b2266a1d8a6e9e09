use serde::{Deserialize, Serialize};

use super::{Rules, Terms};
use crate::operation::{Attachment, ExecutionId, LeaseId, LeaseOwner, PageOptions, Slug, TabAccess};
use crate::port::Millis;

/// What was asked for, and on what terms.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Charter {
    pub id: LeaseId,
    /// These two are its latest execution's.
    pub execution_id: ExecutionId,
    pub terms: Terms,
    pub owner: LeaseOwner,
    pub job: Job,
    pub rules: Rules,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Job {
    Browse {
        page: PageOptions,
        profile: Option<Slug>,
        attachment: Option<Attachment>,
        /// It begins as a reservation, which lasts until then.
        reserved_until: Option<Millis>,
        /// With an idempotency key, the caller may come back for it.
        keyed: bool,
    },
    Read {
        kind: String,
        in_session: bool,
    },
}

impl Charter {
    /// Whether it may show the tabs that its attached browser already had.
    pub fn sees_existing_tabs(&self) -> bool {
        self.job.attachment().and_then(|attachment| attachment.access_of(&self.owner.agent_id)) == Some(TabAccess::All)
    }
}

impl Job {
    /// The operation that asked for it.
    pub fn operation(&self) -> &str {
        match self {
            Self::Browse { .. } => "open",
            Self::Read { kind, .. } => kind,
        }
    }

    pub fn is_keyed(&self) -> bool {
        matches!(self, Self::Browse { keyed: true, .. })
    }

    pub fn attachment(&self) -> Option<&Attachment> {
        if let Self::Browse { attachment, .. } = self { attachment.as_ref() } else { None }
    }

    pub fn reserved_until(&self) -> Option<Millis> {
        if let Self::Browse { reserved_until, .. } = self { *reserved_until } else { None }
    }
}
