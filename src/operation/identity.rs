use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Text;
use super::bounds::MAX_NAME_CHARS;

/// The id of a team, agent, session or member, as the platform spells it.
pub type Name = Text<1, MAX_NAME_CHARS>;

/// Any text may be offered as a lease's id, so that a malformed one is refused just like an unknown one.
pub type LeaseId = Name;

/// One hold's id, for the meter.
pub type ExecutionId = Name;

/// Whom a lease answers to.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct LeaseOwner {
    pub team_id: Name,
    pub agent_id: Name,
    pub session_id: Name,
}

/// The name of a secret or a profile. Its case and surrounding spaces do not count.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(inline, description = "", !try_from)]
pub struct Slug(#[schemars(pattern(r"^\s*[A-Za-z0-9][A-Za-z0-9_.@-]{0,63}\s*$"))] String);

impl TryFrom<String> for Slug {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let slug = text.trim().to_ascii_lowercase();
        let is_plain = slug.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.@".contains(&byte));
        let fits = slug.len() <= 64 && slug.starts_with(|first: char| first.is_ascii_alphanumeric());
        // It is not quoted, since a model may have given the secret in place of its name.
        if is_plain && fits {
            Ok(Self(slug))
        } else {
            Err("a name is 1 to 64 letters, digits and `-_.@`, and starts with a letter or digit")
        }
    }
}

impl std::str::FromStr for Slug {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.to_owned().try_into()
    }
}

impl std::ops::Deref for Slug {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}
