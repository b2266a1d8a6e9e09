//! The browsers that a team has attached.

use std::collections::BTreeMap;
use std::rc::Rc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::TeamObject;
use super::vault::{Drawer, Vault};
use crate::browser::sealed::Sealed;
use crate::browser::{Parcel, Reply};
use crate::operation::bounds::MAX_URL_CHARS;
use crate::operation::{Attachment, AttachmentUsers, Failure, IfMatch, Name, Slug, Text};
use crate::provider::Debugger;
use crate::team::{Event, Settings};

const ATTACHMENTS: Drawer = Drawer("attachment");

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewAttachment {
    /// The browser's own `ws://` or `wss://` debugger address.
    pub url: Text<1, MAX_URL_CHARS>,
    #[serde(default)]
    pub headers: BTreeMap<String, String>,
    pub agents: AttachmentUsers,
}

/// The sealed part of an attachment.
#[derive(Serialize, Deserialize)]
pub struct Registration {
    pub debugger: Debugger,
    /// Of the first browser that answered.
    pub identity: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum AttachmentRequest {
    List,
    Put {
        name: Slug,
        debugger: Debugger,
        agents: AttachmentUsers,
        if_match: IfMatch,
    },
    Delete {
        name: Slug,
        if_match: IfMatch,
    },
    /// Answers with the registration, if it is still the one with this id.
    Dial {
        name: Slug,
        id: Name,
        identity: Option<String>,
    },
}

impl TeamObject {
    pub(super) fn attachment(&self, name: &Slug) -> Option<Attachment> {
        self.records.get(&ATTACHMENTS.key(name))
    }

    fn attachments(&self) -> Vec<Attachment> {
        ATTACHMENTS.list(&self.records)
    }

    pub(super) fn is_released(&self, id: Option<&Name>) -> bool {
        id.is_some_and(|id| self.attachments().iter().all(|attachment| attachment.id != *id))
    }

    pub(super) async fn serve_attachments(self: &Rc<Self>, team_id: &Name, request: AttachmentRequest) -> Reply {
        let vault = Vault(Sealed { context: &self.context, records: &self.records, team_id });
        match request {
            AttachmentRequest::List => Ok(Parcel::of(&self.attachments())),
            AttachmentRequest::Put { name, debugger, agents, if_match } => {
                if !self.rules().hosts.is_empty() {
                    return Err(Attachment::has_no_host_lists());
                }
                let attachment = Attachment { name, id: self.context.new_id(), agents, updated_at: self.context.now() };
                let registration = Registration { debugger, identity: None };
                let put = || vault.put(ATTACHMENTS, &attachment.name, &registration, &attachment);
                self.replace(&attachment.name, &if_match, put).await.map(|()| Parcel::of(&attachment))
            }
            AttachmentRequest::Delete { name, if_match } => {
                let delete = || {
                    vault.delete(ATTACHMENTS, &name);
                    Ok(())
                };
                self.replace(&name, &if_match, delete).await.map(|()| Parcel::of(&()))
            }
            AttachmentRequest::Dial { name, id, identity } => {
                let (key, is_current) =
                    (ATTACHMENTS.key(&name), self.attachment(&name).is_some_and(|now| now.id == id));
                let mut registration = vault.0.get::<Registration>(&key)?.filter(|_| is_current);
                if let (Some(unmet @ Registration { identity: None, .. }), Some(_)) = (&mut registration, &identity) {
                    unmet.identity = identity;
                    self.records.write(vault.0.put(&key, unmet)?);
                }
                Ok(Parcel::of(&registration))
            }
        }
    }

    /// Answers once the lease that was using the old registration has let go of it.
    async fn replace(
        self: &Rc<Self>,
        name: &Slug,
        if_match: &IfMatch,
        write: impl FnOnce() -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let current = || {
            let current = self.attachment(name);
            if_match.check(current.as_ref()).map(|()| current)
        };
        // A lease needs the address in order to close its tabs, so it is first given a chance to.
        let id = current()?.map(|old| old.id);
        let user = self.team.borrow().running().find(|lease| id.is_some() && lease.attachment == id).cloned();
        if let Some(user) = user {
            self.tell_lease(&user, true).await;
        }
        let old = current()?;
        // Before the write, so that no failure can leave a lease uninformed.
        if old.is_some() {
            let settings = self.team.borrow().books.settings.clone();
            self.step(Event::Configure(Settings { rules_revision: settings.rules_revision + 1, ..settings }));
        }
        write()?;
        self.until_leases_are_informed().await
    }
}
