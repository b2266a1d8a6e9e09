//! Beginning an execution: all that is checked before a slot is taken or a lease's object exists.

use std::mem::DropGuard;

use url::Url;

use super::context::Context;
use super::lease::{Message, Order, digest};
use super::team::{Brief, Claim, Message as TeamMessage};
use super::{Browser, Unreached};
use crate::lease::{Charter, Job, LAUNCH_MS, Rules, Terms};
use crate::operation::{
    Attachment, Failure, LeaseId, LeaseOwner, Name, Open, Output, Preparation, Read, Recovery, Slug,
};
use crate::port::Millis;
use crate::provider;

/// A key's lease can fail under us only so often before something is wrong.
const MAX_CLAIMS: usize = 3;
const ABANDON_ATTEMPTS: u32 = 6;

impl Browser {
    pub(super) async fn open(&self, owner: &LeaseOwner, open: &Open) -> Result<Output, Failure> {
        open.profile.iter().try_for_each(|profile| self.grants.check_profile(profile))?;
        let key = open.idempotency_key.as_ref().map(|key| digest(&(owner, key)));
        if key.is_none() {
            self.context.check_serving()?;
        }
        let mut spent = None;
        for _ in 0..MAX_CLAIMS {
            let fresh = self.context.new_id();
            let claim = key.clone().map(|key| Claim { key, body: digest(open), lease_id: fresh.clone(), spent });
            let (rules, brief) = self.brief("open", owner, claim, open.attachment.clone()).await?;
            let attachment = brief.attachment.filter(|attachment| attachment.access_of(&owner.agent_id).is_some());
            if attachment.is_none() && open.attachment.is_some() {
                return Err(Attachment::unknown());
            }
            let url = match open.url.as_deref() {
                Some(url) => Some(self.admit(url, &rules).await?),
                None => None,
            };
            let is_reserved = open.prepare == Some(Preparation::FirstUse);
            let job = Job::Browse {
                page: open.page.clone(),
                profile: open.profile.clone(),
                attachment,
                reserved_until: is_reserved.then(|| self.context.now() + self.context.limits.reservation_ms),
                keyed: key.is_some(),
            };
            let terms = self.context.lease_terms(&job, open.wait_ms.map_or(0, |wait_ms| wait_ms.get().into()));
            let id = brief.claimed.unwrap_or(fresh);
            let charter = Charter { id: id.clone(), execution_id: id.clone(), owner: owner.clone(), job, terms, rules };
            self.context.sessions_for(&charter).check(&charter.rules.combined())?;
            match self.commission(charter, Order::Open { url, observe: open.observe }).await? {
                Some(output) => return Ok(output),
                None => spent = Some(id),
            }
        }
        Err(Unreached.failure("open", Recovery::Retry))
    }

    pub(super) async fn quick_read(&self, owner: &LeaseOwner, read: &Read) -> Result<Output, Failure> {
        self.context.check_serving()?;
        let (host, kind) = (&self.context.host, read.spec().kind);
        let (rules, _) = self.brief(kind, owner, None, None).await?;
        let url = self.admit(read.url(), &rules).await?;
        // A provider's own Quick Reads cannot be given host lists.
        let in_session = host.quick_reads.is_none() || !rules.combined().is_empty();
        if in_session && host.model.is_none() && matches!(read, Read::Extract(_)) {
            return Err(provider::no_model());
        }
        host.sessions.check(&rules.combined())?;
        let timeout_ms = self.context.limits.quick_read_timeout_ms;
        let (id, job) = (self.context.new_id(), Job::Read { kind: kind.into(), in_session });
        let terms = self.context.terms(timeout_ms, timeout_ms, timeout_ms);
        let charter = Charter { id: id.clone(), execution_id: id, owner: owner.clone(), job, terms, rules };
        let output = self.commission(charter, Order::Read { read: read.clone(), url }).await?;
        output.ok_or_else(|| Unreached.failure(kind, Recovery::Retry))
    }

    async fn brief(
        &self,
        op: &str,
        owner: &LeaseOwner,
        claim: Option<Claim>,
        attachment: Option<Slug>,
    ) -> Result<(Rules, Brief), Failure> {
        let brief: Brief =
            self.context.query_team(op, &owner.team_id, TeamMessage::Brief { claim, attachment }).await?;
        Ok((Rules { team: brief.rules.clone(), tokens: self.grants.allow_hosts.iter().cloned().collect() }, brief))
    }

    async fn admit(&self, url: &str, rules: &Rules) -> Result<Url, Failure> {
        self.context.admit(url, rules.combined(), &*self.context.host.resolver).await
    }

    /// `None` if the lease that a key stands for has already failed to open.
    async fn commission(&self, charter: Charter, order: Order) -> Result<Option<Output>, Failure> {
        let (team_id, lease_id) = (charter.owner.team_id.clone(), charter.id.clone());
        let (op, keyed) = (charter.job.operation().to_owned(), charter.job.is_keyed());
        // Without its answer or a key, nobody could ever use or close the lease.
        let unanswered = DropGuard::new((), |()| {
            let (context, team_id, lease_id) = (self.context.clone(), team_id.clone(), lease_id.clone());
            if !keyed {
                self.context.runtime().spawn(Box::pin(async move { context.abandon(&team_id, &lease_id).await }));
            }
        });
        let message = Message::Open { charter: Box::new(charter), order: Box::new(order) };
        let reply = self.context.ask_lease(&team_id, &lease_id, message, None).await;
        let reply = reply.map_err(|unreached| unreached.failure(&op, Recovery::Retry))?;
        DropGuard::dismiss(unanswered);
        reply?.read()
    }
}

impl Context {
    pub fn check_serving(&self) -> Result<(), Failure> {
        self.host.refusal.clone().map_or(Ok(()), Err)
    }

    pub fn lease_terms(&self, job: &Job, wait_ms: Millis) -> Terms {
        let terms = self.terms(wait_ms, wait_ms + LAUNCH_MS, self.limits.max_lifetime_ms);
        // An attached browser is not the account's.
        Terms { gated: terms.gated && job.attachment().is_none(), ..terms }
    }

    fn terms(&self, queue_ms: Millis, start_ms: Millis, max_ms: Millis) -> Terms {
        let now = self.now();
        Terms {
            asked_at: now,
            queue_until: now + queue_ms,
            start_by: now + start_ms,
            max_ms,
            idle_ms: self.limits.idle_timeout_ms,
            navigation_ms: self.limits.navigation_timeout_ms,
            gated: self.limits.account.is_some(),
        }
    }

    async fn abandon(&self, team_id: &Name, lease_id: &LeaseId) {
        // If it cannot be told, the lease ends when it has been idle for long enough.
        for attempt in 0..ABANDON_ATTEMPTS {
            self.back_off(attempt).await;
            if let Some(Ok(_)) = self.patiently(self.ask_lease(team_id, lease_id, Message::Abandon, None)).await {
                return;
            }
        }
    }
}
