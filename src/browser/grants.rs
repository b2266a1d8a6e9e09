use serde::Deserialize;

use crate::egress::HostList;
use crate::operation::{Failure, Slug, Step};

/// What an agent's token allows.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Grants {
    /// The kinds of operation that it may call. `None` is all of them.
    pub tools: Option<Vec<String>>,
    /// Narrows the team's host lists.
    pub allow_hosts: Option<HostList>,
    /// The names that it may use. `None` is none.
    pub secrets: Option<Vec<Slug>>,
    pub profiles: Option<Vec<Slug>>,
}

impl Grants {
    pub(super) fn check(&self, kind: &str) -> Result<(), Failure> {
        match &self.tools {
            Some(tools) if !tools.iter().any(|tool| tool.trim().eq_ignore_ascii_case(kind)) => {
                Err(Failure::forbidden(format!("Your token does not list `{kind}` among its tools.")))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn check_profile(&self, name: &Slug) -> Result<(), Failure> {
        check_listed("profiles", self.profiles.as_deref(), name)
    }

    pub(super) fn check_secrets(&self, step: &Step) -> Result<(), Failure> {
        let mut names = step.parts().filter_map(|step| step.action.fields().get("secret")?.as_str()?.parse().ok());
        names.try_for_each(|name| check_listed("secrets", self.secrets.as_deref(), &name))
    }
}

fn check_listed(what: &str, listed: Option<&[Slug]>, name: &Slug) -> Result<(), Failure> {
    let names: Vec<&str> = listed.unwrap_or_default().iter().map(|name| &**name).collect();
    if names.contains(&&**name) {
        return Ok(());
    }
    let names = if names.is_empty() { "none".into() } else { names.join(", ") };
    Err(Failure::forbidden(format!("Your token does not list that name. Its {what} are: {names}.")))
}
