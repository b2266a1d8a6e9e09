//! Asking for a person, and what that person may do.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::bounds::{MAX_REASON_CHARS, MAX_TYPED_CHARS};
use super::parse::{Fields, fields_of, parse_fields, take_kind};
use super::{Failure, LeaseId, Pixels, Step, Text};

/// Ask a person on the team to take over the lease, as for a login or a captcha. It is paused until they hand it back.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Handoff {
    pub lease_id: LeaseId,
    /// What they should do.
    pub reason: Option<Text<0, MAX_REASON_CHARS>>,
}

/// What a member may do to a lease that an agent has handed off.
// The braces make serde refuse unknown fields, which it ignores for unit variants.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "camelCase", rename_all_fields = "camelCase", deny_unknown_fields)]
pub enum MemberAction {
    Screenshot {},
    Click { x: Pixels, y: Pixels },
    Type { text: Text<0, MAX_TYPED_CHARS> },
    Scroll { delta_x: Pixels<true>, delta_y: Pixels<true> },
    Resume {},
}

impl MemberAction {
    pub fn parse(mut fields: Fields) -> Result<Self, Failure> {
        let kind = take_kind("member action", &mut fields)?;
        fields.insert("kind".into(), kind.into());
        parse_fields("member action", fields)
    }

    /// The page step of the same name. `resume` has none.
    pub fn step(&self) -> Result<Option<Step>, Failure> {
        if *self == (Self::Resume {}) {
            return Ok(None);
        }
        let mut fields = fields_of(self);
        Step::parse(&take_kind("member action", &mut fields)?, fields).map(Some)
    }
}
