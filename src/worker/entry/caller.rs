//! Who is calling, and what each role may do.

use serde::Deserialize;

use crate::browser::Grants;
use crate::operation::{Failure, LeaseOwner, Name};

#[derive(Debug, Deserialize)]
pub struct Credentials {
    #[serde(flatten)]
    pub caller: Caller,
    /// In seconds since the Unix epoch. The named entrypoint's callers have none.
    pub exp: Option<f64>,
}

#[derive(Debug, Deserialize)]
#[serde(tag = "role", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Caller {
    Agent(Agent),
    Member(Member),
    Admin {},
}

#[derive(Debug, Deserialize)]
pub struct Agent {
    #[serde(flatten)]
    pub owner: LeaseOwner,
    #[serde(flatten)]
    pub grants: Grants,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Member {
    pub team_id: Name,
    pub member_id: Name,
}

fn needs(whose: &str) -> Failure {
    Failure::forbidden(format!("This route needs the token of {whose}."))
}

impl Caller {
    pub fn agent(&self) -> Result<&Agent, Failure> {
        if let Self::Agent(agent) = self { Ok(agent) } else { Err(needs("an agent")) }
    }

    pub fn member(&self) -> Result<&Member, Failure> {
        if let Self::Member(member) = self { Ok(member) } else { Err(needs("a member")) }
    }

    pub fn admin(&self) -> Result<(), Failure> {
        if let Self::Admin {} = self { Ok(()) } else { Err(needs("an admin")) }
    }

    pub fn overseer_of(&self, team_id: &Name) -> Result<(), Failure> {
        match self {
            Self::Member(member) if member.team_id == *team_id => Ok(()),
            _ => self.admin().map_err(|_| needs("one of this team's members, or of an admin")),
        }
    }

    pub fn team_id(&self) -> Option<&Name> {
        match self {
            Self::Agent(Agent { owner: LeaseOwner { team_id, .. }, .. }) | Self::Member(Member { team_id, .. }) => {
                Some(team_id)
            }
            Self::Admin {} => None,
        }
    }
}
