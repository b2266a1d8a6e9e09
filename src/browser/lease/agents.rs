//! What an agent may ask of a lease, as its owner or as a borrower.

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::runner::Runner;
use crate::browser::{Parcel, Reply};
use crate::egress::{HostList, HostRules};
use crate::lease::{Event, Standing};
use crate::operation::{EndReason, Failure, File, IfMatch, LeaseOwner, ShareChange, Shares, Slug, Step};

const MAX_TOKEN_LISTS: usize = 16;

/// With the grants that only the lease can judge.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Agent {
    pub identity: LeaseOwner,
    pub profiles: Vec<Slug>,
    pub allow_hosts: Option<HostList>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum AgentRequest {
    Step(Box<Step>),
    Close,
    Status,
    Handoff {
        reason: Option<String>,
    },
    /// Keeps the parcel's file.
    Shelve,
    Prepare,
    Suspend,
    Resume,
    Shares {
        change: Option<ShareChange>,
        #[serde(default)]
        if_match: IfMatch,
    },
}

impl Runner {
    pub async fn serve_agent(self: &Rc<Self>, agent: Agent, request: AgentRequest, file: Option<File>) -> Reply {
        use AgentRequest::*;
        let (who, standing) = (&agent.identity, self.lease().standing_of(&agent.identity)?);
        match &request {
            Close => standing.check_owner("close")?,
            Suspend => standing.check_owner("suspend")?,
            Resume => standing.check_owner("resume").and_then(|()| self.bind(&agent, standing))?,
            Step(_) | Handoff { .. } | Prepare => self.bind(&agent, standing)?,
            Shares { change: Some(ShareChange::TakeBack { agent_id, session_id }), .. }
                if (agent_id, session_id) == (&who.agent_id, &who.session_id) =>
            {
                if standing == Standing::OWNER {
                    return Err(Failure::invalid(
                        "You own this lease. Name a borrower to take it back from, or close it.",
                    ));
                }
            }
            Shares { change: Some(_), .. } => standing.check_owner("lend")?,
            Shares { .. } | Status | Shelve => {}
        }
        Ok(match request {
            Step(step) => self.agent_step(who, *step).await?,
            Close => {
                self.lease().check_agent_may_close()?;
                Parcel::of(&self.close(EndReason::Closed).await)
            }
            Status => Parcel::of(&self.status(standing)),
            Handoff { reason } => {
                self.prepare(who).await?;
                Parcel::of(&self.hand_off(reason, standing).await.map(|()| self.status(standing))?)
            }
            Shelve => {
                let file = file.ok_or_else(|| Failure::invalid("There is no file to keep."))?;
                Parcel::of(&self.receive_file(file).await?)
            }
            Prepare => Parcel::of(&self.prepare(who).await.map(|()| self.status(standing))?),
            Suspend => Parcel::of(&self.suspend().await.map(|()| self.status(standing))?),
            Resume => Parcel::of(&self.resume().await?),
            Shares { change, if_match } => Parcel::of(&self.shares(standing, change, &if_match)?),
        })
    }

    pub fn shares(
        self: &Rc<Self>,
        asker: Standing,
        change: Option<ShareChange>,
        if_match: &IfMatch,
    ) -> Result<Shares, Failure> {
        let shares = || Shares { shares: self.lease().borrowers(asker) };
        self.lease().check_not_ended()?;
        let Some(change) = change else { return Ok(shares()) };
        if_match.check(Some(&shares()))?;
        self.lease().check_share(&change)?;
        let leaver = self.lease().number_of(&change).filter(|_| matches!(change, ShareChange::TakeBack { .. }));
        self.step(Event::Share(change));
        if let Some((driver, number)) = self.driver.borrow().as_ref().zip(leaver) {
            driver.dismiss(number);
        }
        Ok(shares())
    }

    /// Holds the lease to the token of an agent that is about to use its pages.
    fn bind(self: &Rc<Self>, agent: &Agent, standing: Standing) -> Result<(), Failure> {
        let wanted = agent.allow_hosts.clone().map(|hosts| HostRules { allow: vec![hosts], ..HostRules::default() });
        // An open lease's owner has shown its right to the logins. To start a lease reads the profile anew.
        let has_shown = standing == Standing::OWNER && self.lease().rest.is_none();
        if !has_shown && self.lease().profile().is_some_and(|profile| !agent.profiles.contains(profile)) {
            return Err(Failure::forbidden("This lease has a profile's logins, and your token does not list it."));
        }
        if standing == Standing::OWNER {
            return wanted.map_or(Ok(()), |wanted| self.narrow(wanted));
        }
        // To narrow the lease would bind its owner too, and could end it.
        if wanted.is_some_and(|wanted| !self.lease().charter.rules.combined().is_within(&wanted)) {
            return Err(Failure::forbidden("This lease may reach hosts that your token's allowHosts do not permit."));
        }
        Ok(())
    }

    /// Binds the lease, for good, by its owner's `allowHosts`.
    fn narrow(self: &Rc<Self>, wanted: HostRules) -> Result<(), Failure> {
        let tokens = HostRules { allow: self.lease().charter.rules.tokens.clone(), ..HostRules::default() };
        let Some(hosts) = wanted.allow.first().filter(|hosts| !tokens.allow.contains(hosts)) else { return Ok(()) };
        if tokens.is_within(&wanted) {
            return Ok(());
        }
        // Narrowing can end a lease, which an agent may not do to a person.
        self.lease().check_not_paused()?;
        if self.lease().attachment().is_some() {
            self.sessions().check(&wanted)?;
        }
        if tokens.allow.len() == MAX_TOKEN_LISTS {
            let message =
                format!("This lease has met {MAX_TOKEN_LISTS} tokens with different allowHosts. Open a new one.");
            return Err(Failure::forbidden(message));
        }
        self.step(Event::TokenRules(hosts.clone()));
        Ok(())
    }
}
