//! A door that records its calls, for the tests of the agent tools.

use std::cell::RefCell;

use async_trait::async_trait;
use serde_json::Value;

use super::Offer;
use super::schema::into_fields;
use crate::operation::{
    AgentBrowserDoor, Body, Failure, File, Handoff, LeaseId, LeaseOwner, MarkdownResult, Operation, Output, Yields,
};

pub const BYTES: &[u8] = b"\x89PNG pixels";

#[derive(Default)]
pub struct Door {
    pub calls: RefCell<Vec<(LeaseOwner, Operation)>>,
    pub handoffs: RefCell<Vec<Handoff>>,
    /// What every JSON answer says.
    pub text: String,
    pub failure: Option<Failure>,
}

#[async_trait(?Send)]
impl AgentBrowserDoor for Door {
    async fn call(&self, owner: &LeaseOwner, operation: Operation) -> Result<Output, Failure> {
        self.calls.borrow_mut().push((owner.clone(), operation.clone()));
        self.failure.clone().map_or(Ok(()), Err)?;
        let spec = operation.spec();
        Ok(match operation {
            Operation::Page { lease_id, .. } if spec.yields != Yields::Json => {
                let content_type = if spec.kind == "pdf" { "application/pdf" } else { "image/png" };
                Output::File { lease_id, file: File::new("page", content_type, Body::Whole(BYTES.into())) }
            }
            _ => Output::Markdown(MarkdownResult::bounded("https://example.com/".into(), self.text.clone(), u32::MAX)),
        })
    }

    async fn handoff(&self, _: &LeaseOwner, handoff: Handoff) -> Result<Option<String>, Failure> {
        self.handoffs.borrow_mut().push(handoff);
        self.failure.clone().map_or(Ok(None), Err)
    }

    async fn upload(&self, _: &LeaseOwner, lease_id: &LeaseId, file: File) -> Result<String, Failure> {
        Ok(format!("{lease_id}-{}", file.name))
    }
}

pub fn owner() -> LeaseOwner {
    let name = |name: &str| name.parse().unwrap();
    LeaseOwner { team_id: name("team"), agent_id: name("agent"), session_id: name("session") }
}

pub fn everything() -> Offer {
    Offer { quick_reads: true, extract: true, tools: None }
}

pub fn operation(kind: &str, fields: Value) -> Operation {
    Operation::parse_flat(kind, into_fields(fields)).unwrap()
}
