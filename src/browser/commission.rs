//! Beginning an execution: all that is checked before a slot is taken or a lease's object exists.

use scopeguard::ScopeGuard;
use url::Url;

use super::context::Context;
use super::lease::{Message, Order, digest};
use super::team::{Brief, Claim, Message as TeamMessage};
use super::{Browser, Unreached};
use crate::lease::{Charter, Job, LAUNCH_MS, Rules, Terms};
use crate::operation::{Failure, LeaseId, LeaseOwner, Name, Open, Output, Read, Recovery};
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
            self.check_serving()?;
        }
        let (limits, mut spent) = (self.context.limits, None);
        for _ in 0..MAX_CLAIMS {
            let fresh = self.context.new_id();
            let claim = key.clone().map(|key| Claim { key, body: digest(open), lease_id: fresh.clone(), spent });
            let (rules, claimed) = self.brief("open", owner, claim).await?;
            let url = match open.url.as_deref() {
                Some(url) => Some(self.admit(url, &rules).await?),
                None => None,
            };
            self.context.host.sessions.check(&rules.combined())?;
            let wait_ms = open.wait_ms.map_or(0, |wait_ms| wait_ms.get().into());
            let terms = self.terms(wait_ms, wait_ms + LAUNCH_MS, limits.max_lifetime_ms);
            let job = Job::Browse { page: open.page.clone(), profile: open.profile.clone(), keyed: key.is_some() };
            let id = claimed.unwrap_or(fresh);
            let charter = Charter { id: id.clone(), execution_id: id.clone(), owner: owner.clone(), job, terms, rules };
            match self.commission(charter, Order::Open { url, observe: open.observe }).await? {
                Some(output) => return Ok(output),
                None => spent = Some(id),
            }
        }
        Err(Unreached.failure("open", Recovery::Retry))
    }

    pub(super) async fn quick_read(&self, owner: &LeaseOwner, read: &Read) -> Result<Output, Failure> {
        self.check_serving()?;
        let (host, kind) = (&self.context.host, read.spec().kind);
        let (rules, _) = self.brief(kind, owner, None).await?;
        let url = self.admit(read.url(), &rules).await?;
        // A provider's own Quick Reads cannot be given host lists.
        let in_session = host.quick_reads.is_none() || !rules.combined().is_empty();
        if in_session && host.model.is_none() && matches!(read, Read::Extract(_)) {
            return Err(provider::no_model());
        }
        host.sessions.check(&rules.combined())?;
        let timeout_ms = self.context.limits.quick_read_timeout_ms;
        let (id, job) = (self.context.new_id(), Job::Read { kind: kind.into(), in_session });
        let terms = self.terms(timeout_ms, timeout_ms, timeout_ms);
        let charter = Charter { id: id.clone(), execution_id: id, owner: owner.clone(), job, terms, rules };
        let output = self.commission(charter, Order::Read { read: read.clone(), url }).await?;
        output.ok_or_else(|| Unreached.failure(kind, Recovery::Retry))
    }

    fn check_serving(&self) -> Result<(), Failure> {
        self.context.host.refusal.clone().map_or(Ok(()), Err)
    }

    async fn brief(
        &self,
        op: &str,
        owner: &LeaseOwner,
        claim: Option<Claim>,
    ) -> Result<(Rules, Option<LeaseId>), Failure> {
        let Brief { rules, claimed } =
            self.context.query_team(op, &owner.team_id, TeamMessage::Brief { claim }).await?;
        Ok((Rules { team: rules, tokens: self.grants.allow_hosts.iter().cloned().collect() }, claimed))
    }

    async fn admit(&self, url: &str, rules: &Rules) -> Result<Url, Failure> {
        self.context.admit(url, rules.combined(), &*self.context.host.resolver).await
    }

    fn terms(&self, queue_ms: Millis, start_ms: Millis, max_ms: Millis) -> Terms {
        let (now, limits) = (self.context.now(), self.context.limits);
        Terms {
            asked_at: now,
            queue_until: now + queue_ms,
            start_by: now + start_ms,
            max_ms,
            idle_ms: limits.idle_timeout_ms,
            navigation_ms: limits.navigation_timeout_ms,
            gated: limits.account.is_some(),
        }
    }

    /// `None` if the lease that a key stands for has already failed to open.
    async fn commission(&self, charter: Charter, order: Order) -> Result<Option<Output>, Failure> {
        let (team_id, lease_id) = (charter.owner.team_id.clone(), charter.id.clone());
        let (op, keyed) = (charter.job.operation().to_owned(), matches!(charter.job, Job::Browse { keyed: true, .. }));
        // Without its answer or a key, nobody could ever use or close the lease.
        let unanswered = scopeguard::guard((), |()| {
            let (context, team_id, lease_id) = (self.context.clone(), team_id.clone(), lease_id.clone());
            if !keyed {
                self.context.runtime().spawn(Box::pin(async move { context.abandon(&team_id, &lease_id).await }));
            }
        });
        let message = Message::Open { charter: Box::new(charter), order: Box::new(order) };
        let reply = self.context.ask_lease(&team_id, &lease_id, message, None).await;
        let reply = reply.map_err(|unreached| unreached.failure(&op, Recovery::Retry))?;
        ScopeGuard::into_inner(unanswered);
        reply?.read()
    }
}

impl Context {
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
