//! Whom a lease is lent to.

use serde::{Deserialize, Serialize};

use super::Lease;
use crate::operation::{Borrower, Failure, LeaseOwner, ShareChange, TabAccess};

const MAX_BORROWERS: usize = 32;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Loans {
    issued: u32,
    borrowers: Vec<(u32, Borrower)>,
}

/// What an agent is to a lease.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Standing {
    /// A borrower who comes back gets a new one, and so none of what it had.
    pub number: u32,
    pub tabs: TabAccess,
}

impl Standing {
    pub const OWNER: Self = Self { number: 0, tabs: TabAccess::All };

    pub fn check_owner(self, deed: &str) -> Result<(), Failure> {
        match self == Self::OWNER {
            true => Ok(()),
            false => Err(Failure::forbidden(format!("Only its owner may {deed} this lease. To leave it, `unshare`."))),
        }
    }
}

impl Lease {
    /// To a stranger, a lease is the same as one that never was.
    pub fn standing_of(&self, agent: &LeaseOwner) -> Result<Standing, Failure> {
        let owner = &self.charter.owner;
        let loan = || self.loans.borrowers.iter().find(|(_, to)| to.is(agent) && agent.team_id == owner.team_id);
        let borrowed = || loan().map(|(number, borrower)| Standing { number: *number, tabs: borrower.tabs });
        let standing = if agent == owner { Some(Standing::OWNER) } else { borrowed() };
        standing.filter(|_| self.is_known).ok_or_else(|| Failure::lease_not_found(&self.charter.id))
    }

    /// The borrowers that `asker` may know of.
    pub fn borrowers(&self, asker: Standing) -> Vec<Borrower> {
        let known =
            self.loans.borrowers.iter().filter(|(number, _)| asker == Standing::OWNER || asker.number == *number);
        known.map(|(_, borrower)| borrower.clone()).collect()
    }

    pub fn check_share(&self, change: &ShareChange) -> Result<(), Failure> {
        self.check_not_ended()?;
        let ShareChange::Lend(borrower) = change else { return Ok(()) };
        if borrower.is(&self.charter.owner) {
            return Err(Failure::invalid("That agent and session own this lease. Name another."));
        }
        if self.place_of(change).is_none() && self.loans.borrowers.len() == MAX_BORROWERS {
            return Err(Failure::too_large(format!("A lease has {MAX_BORROWERS} borrowers at most. Unshare one.")));
        }
        let Some(attachment) = self.attachment() else { return Ok(()) };
        match attachment.access_of(&borrower.agent_id) {
            None => Err(Failure::forbidden("That agent may not use this lease's attachment. Ask an admin to name it.")),
            Some(TabAccess::Own) if borrower.tabs == TabAccess::All && self.charter.sees_existing_tabs() => {
                Err(Failure::forbidden("That agent may see only its own tabs in this lease's attachment."))
            }
            Some(_) => Ok(()),
        }
    }

    /// The number of the borrower whom a change is about.
    pub fn number_of(&self, change: &ShareChange) -> Option<u32> {
        self.place_of(change).map(|place| self.loans.borrowers[place].0)
    }

    fn place_of(&self, change: &ShareChange) -> Option<usize> {
        let (ShareChange::Lend(Borrower { agent_id, session_id, .. }) | ShareChange::TakeBack { agent_id, session_id }) =
            change;
        self.loans.borrowers.iter().position(|(_, to)| to.agent_id == *agent_id && to.session_id == *session_id)
    }

    pub(super) fn share(&mut self, change: ShareChange) {
        match (self.place_of(&change), change, &mut self.loans) {
            (Some(place), ShareChange::Lend(borrower), loans) => loans.borrowers[place].1 = borrower,
            (None, ShareChange::Lend(borrower), loans) => {
                loans.issued += 1;
                loans.borrowers.push((loans.issued, borrower));
            }
            (Some(place), ShareChange::TakeBack { .. }, loans) => drop(loans.borrowers.remove(place)),
            (None, ShareChange::TakeBack { .. }, _) => {}
        }
    }
}
