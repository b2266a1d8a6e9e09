//! A team's list of its reserved and suspended leases. It serves to bound them and to find them.

use std::cell::{OnceCell, RefCell, RefMut};
use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{TeamObject, memos};
use crate::browser::records::put;
use crate::lease::Rest;
use crate::operation::{Failure, LeaseId, LeaseOwner, Name, Readiness};
use crate::port::{Millis, Write};

const PREFIX: &str = "rest/";
/// Far longer than a message can be on its way.
const STRAGGLER_MS: Millis = 10 * 60_000;

/// A lease's word on whether it rests.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RestNews {
    pub lease_id: LeaseId,
    pub owner: LeaseOwner,
    /// Grows, so that late news cannot undo fresh news.
    pub change: u32,
    pub rest: Option<Rest>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RestingLease {
    pub lease_id: LeaseId,
    pub agent_id: Name,
    pub session_id: Name,
    pub state: Readiness,
    pub expires_at: Millis,
}

/// Read when first needed, so that an `open` does not pay for it.
#[derive(Default)]
pub struct Rests(OnceCell<RefCell<BTreeMap<LeaseId, RestNews>>>);

pub fn too_many_resting(team_id: &Name, limit: u32) -> Failure {
    let message = format!("The team may keep {limit} leases reserved or suspended, and has as many. Close one.");
    Failure::capacity_exceeded(team_id, limit).with_message(message)
}

impl TeamObject {
    pub(super) fn rests(&self) -> RefMut<'_, BTreeMap<LeaseId, RestNews>> {
        let rows = || self.records.scan_prefix::<RestNews>(PREFIX, usize::MAX).into_iter();
        self.rests
            .0
            .get_or_init(|| RefCell::new(rows().map(|news| (news.lease_id.clone(), news)).collect()))
            .borrow_mut()
    }

    pub(super) fn hear_of_rest(&self, news: RestNews, may_refuse: bool) -> Result<(), Failure> {
        let (mut rests, now, limit) = (self.rests(), self.context.now(), self.context.limits.max_resting_per_team);
        let (key, memo) = (format!("{PREFIX}{}", news.lease_id), format!("risen/{}", news.lease_id));
        let heard = rests.get(&news.lease_id).map(|news| news.change).or_else(|| memos::get(&self.records, &memo, now));
        if heard >= Some(news.change) {
            return Ok(());
        }
        if news.rest.is_none() {
            self.records.write(
                [memos::writes(&self.records, &memo, news.change, now + STRAGGLER_MS), vec![Write::Delete(key)]]
                    .concat(),
            );
            rests.remove(&news.lease_id);
        } else if may_refuse && rests.len() >= limit as usize {
            return Err(too_many_resting(&news.owner.team_id, limit));
        } else {
            self.records.write(vec![put(key, &news)]);
            rests.insert(news.lease_id.clone(), news);
        }
        Ok(())
    }

    /// Those that expire first come first.
    pub(super) fn resting(&self, of: Option<&LeaseOwner>) -> Vec<RestingLease> {
        let summary = |RestNews { lease_id, owner, rest, .. }: &RestNews| {
            rest.filter(|rest| rest.until > self.context.now() && of.is_none_or(|of| of == owner)).map(|rest| {
                RestingLease {
                    lease_id: lease_id.clone(),
                    agent_id: owner.agent_id.clone(),
                    session_id: owner.session_id.clone(),
                    state: rest.state(),
                    expires_at: rest.until,
                }
            })
        };
        let mut resting: Vec<_> = self.rests().values().filter_map(summary).collect();
        resting.sort_by_key(|lease| lease.expires_at);
        resting
    }
}
