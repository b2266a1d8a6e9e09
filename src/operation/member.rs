//! Asking for a person, and what that person may do.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::bounds::{MAX_REASON_CHARS, MAX_TYPED_CHARS};
use super::parse::{Fields, fields_of, parse_fields, take_fields, take_kind};
use super::{Failure, LeaseId, LeaseStatus, Pixels, Step, Text, Whole};

/// Ask a person on the team to take over the lease, as for a login or a captcha. It is paused until they hand it back.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Handoff {
    pub lease_id: LeaseId,
    /// What they should do.
    pub reason: Option<Text<0, MAX_REASON_CHARS>>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct HandedOff {
    #[serde(flatten)]
    pub status: LeaseStatus,
    /// Leads a member who is signed in to this lease. It grants nothing by itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub link: Option<String>,
}

/// Takes control, or renews it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Takeover {
    pub seconds: Option<Whole<60, 3_600>>,
    /// The turn of control to renew. Without it, a renewal that comes late takes the lease anew.
    pub turn: Option<Whole<0, { u32::MAX }>>,
}

/// What a member may do to a lease that they have taken over, or that an agent has handed off.
// The braces make serde refuse unknown fields, which it ignores for unit variants.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "camelCase", rename_all_fields = "camelCase", deny_unknown_fields)]
pub enum MemberAction {
    Screenshot {},
    Click { x: Pixels, y: Pixels },
    Type { text: Text<0, MAX_TYPED_CHARS> },
    Scroll { delta_x: Pixels<true>, delta_y: Pixels<true> },
    Resume { note: Option<Text<0, MAX_REASON_CHARS>>, refused: Option<bool> },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct MemberCall {
    pub action: MemberAction,
    /// The turn of control that it was meant for.
    pub turn: Option<u32>,
}

impl MemberCall {
    pub fn parse(mut fields: Fields) -> Result<Self, Failure> {
        let Takeover { turn, .. } = parse_fields("member action", take_fields(&mut fields, &["turn"]))?;
        let kind = take_kind("member action", &mut fields)?;
        fields.insert("kind".into(), kind.into());
        Ok(Self { action: parse_fields("member action", fields)?, turn: turn.map(Whole::get) })
    }
}

impl From<MemberAction> for MemberCall {
    fn from(action: MemberAction) -> Self {
        Self { action, turn: None }
    }
}

impl MemberAction {
    /// The page step of the same name. `resume` has none.
    pub fn step(&self) -> Result<Option<Step>, Failure> {
        if let Self::Resume { .. } = self {
            return Ok(None);
        }
        let mut fields = fields_of(self);
        Step::parse(&take_kind("member action", &mut fields)?, fields).map(Some)
    }
}
