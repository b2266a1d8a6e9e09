//! An attached browser as a provider. Its address is fetched from the team, and checked, for each connection.

use std::rc::Rc;

use async_trait::async_trait;

use super::context::Context;
use super::team::{AttachmentRequest, Message, Registration};
use crate::egress::{DebuggerPolicy, HostRules};
use crate::lease::Charter;
use crate::operation::{Attachment, Cause, Failure, Name, ProviderState, UrlDenial};
use crate::page::{Guard, Guest, Link};
use crate::port::{Http, Millis};
use crate::provider::{BrowserSessions, ProviderError, Unfit};

pub const WHO: &str = "The attached browser";

pub struct Attached {
    pub context: Rc<Context>,
    pub team_id: Name,
    pub attachment: Attachment,
    pub guest: Guest,
}

impl Context {
    pub fn sessions_for(self: &Rc<Self>, charter: &Charter) -> Rc<dyn BrowserSessions> {
        let Some(attachment) = charter.job.attachment().cloned() else { return self.host.sessions.clone() };
        let (team_id, guest) = (charter.owner.team_id.clone(), Guest { sees_existing: charter.sees_existing_tabs() });
        Rc::new(Attached { context: self.clone(), team_id, attachment, guest })
    }

    pub fn debuggers(&self) -> Result<&(Rc<dyn Http>, DebuggerPolicy), Failure> {
        self.host.debuggers.as_ref().ok_or_else(|| Failure::unconfigured("This host cannot attach browsers."))
    }
}

impl Attached {
    /// Gives the team a browser's `identity`, which it keeps only if it has none.
    async fn registration(&self, identity: Option<String>) -> Result<Registration, ProviderError> {
        let (team_id, Attachment { name, id, .. }) = (self.team_id.clone(), self.attachment.clone());
        let message = Message::Attachments { team_id, request: AttachmentRequest::Dial { name, id, identity } };
        let registration: Option<_> =
            self.context.query_team("open", &self.team_id, message).await.or(Err(ProviderError::Unreachable))?;
        registration.ok_or(Unfit::Released.into())
    }
}

#[async_trait(?Send)]
impl BrowserSessions for Attached {
    /// Interception alone misses WebSockets, and lapses whenever the socket is down.
    fn check(&self, rules: &HostRules) -> Result<(), Failure> {
        rules.is_empty().ok_or_else(Attachment::has_no_host_lists)
    }

    async fn create(&self, _: &HostRules, _: Millis) -> Result<String, ProviderError> {
        Ok(self.attachment.id.to_string())
    }

    async fn connect(&self, _: &str) -> Result<Link, ProviderError> {
        let Registration { debugger, identity: known, .. } = self.registration(None).await?;
        let (http, policy) = self.context.debuggers().or(Err(Unfit::Forbidden))?;
        policy.admit(&debugger.url, &*self.context.host.resolver).await.map_err(|failure| match failure.cause {
            Cause::UrlDenied { reason: UrlDenial::DnsUnavailable } => ProviderError::Unreachable,
            _ => Unfit::Forbidden.into(),
        })?;
        let (socket, found) = debugger.connect(&**http).await?;
        let known = if known.is_some() { known } else { self.registration(Some(found.clone())).await?.identity };
        if known != Some(found) {
            return Err(Unfit::Replaced.into());
        }
        Ok(Link { socket, context: None, guard: Guard::Intercept, guest: Some(self.guest) })
    }

    async fn restrict(&self, _: &str, _: &HostRules) -> Result<bool, ProviderError> {
        Ok(false)
    }

    /// The browser is not ours to end.
    async fn close(&self, _: &str) -> Result<ProviderState, ProviderError> {
        Ok(ProviderState::Closed)
    }
}
