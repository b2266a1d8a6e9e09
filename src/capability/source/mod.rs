//! `cloudBrowser`: the catalog as a module of operations for an agent's host, with the host's callbacks woven in.

pub(super) mod description;
#[cfg(test)]
mod tests;

use std::rc::Rc;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub use self::description::Description;
use self::description::{MODULE_DESCRIPTION, MODULE_NAME};
use super::arguments::{objects_in, tidy};
use super::offer::{Need, Offer, needs};
use super::schema::into_fields;
use super::tool::{Call, Tool};
use crate::operation::action::Upload;
use crate::operation::{
    AgentBrowserDoor, Failure, Fields, File, Handoff, Kind, LeaseOwner, Name, Output, Text, Yields, parse_fields,
};

const PLACE_FIELDS: [&str; 2] = ["computerId", "path"];

/// A file on a Computer that the agent is attached to. Both fields are the model's words, for the host to check.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ComputerPath {
    pub computer_id: Name,
    pub path: Text<1, 4096>,
}

/// All that a model learns of a saved file.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SavedFile {
    pub computer_id: String,
    pub path: String,
    pub bytes: u64,
}

#[async_trait(?Send)]
pub trait SaveFile {
    async fn save(&self, place: ComputerPath, file: File) -> Result<SavedFile, Failure>;
}

#[async_trait(?Send)]
pub trait ReadFile {
    async fn read(&self, place: ComputerPath) -> Result<File, Failure>;
}

/// Tells the people in a session, given by its id, that a lease is waiting for one of them.
pub type RequestHandoff = Box<dyn Fn(&Name, &Handoff)>;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct AgentIdentity {
    pub team_id: Name,
    pub agent_id: Name,
}

/// What a host gives. An operation whose callback is `None` is not offered.
pub struct CapabilityDeps {
    pub identity: Box<dyn Fn() -> Option<AgentIdentity>>,
    pub browser: Rc<dyn AgentBrowserDoor>,
    pub offer: Offer,
    pub save_file: Option<Box<dyn SaveFile>>,
    pub read_file: Option<Box<dyn ReadFile>>,
    pub request_handoff: Option<RequestHandoff>,
}

pub struct CapabilitySource(Rc<CapabilityDeps>);

pub fn browser_capability_source(deps: CapabilityDeps) -> CapabilitySource {
    CapabilitySource(Rc::new(deps))
}

impl CapabilitySource {
    /// A lease needs a whole owner, so there is no module without an identity and a session.
    pub fn module(&self, session_id: Option<Name>) -> Option<CapabilityModule> {
        let AgentIdentity { team_id, agent_id } = (self.0.identity)()?;
        Some(CapabilityModule {
            deps: self.0.clone(),
            owner: LeaseOwner { team_id, agent_id, session_id: session_id? },
        })
    }
}

/// `cloudBrowser`, for one session.
pub struct CapabilityModule {
    deps: Rc<CapabilityDeps>,
    owner: LeaseOwner,
}

impl CapabilityModule {
    pub const NAME: &str = MODULE_NAME;
    pub const DESCRIPTION: &str = MODULE_DESCRIPTION;

    pub fn operations(&self) -> Vec<Description> {
        let offered = Tool::all().filter(|tool| self.admit(*tool).is_ok());
        offered.map(|tool| Description::of(tool, self.deps.read_file.is_some())).collect()
    }

    /// Dropping the future aborts the call.
    pub async fn call(&self, name: &str, input: Fields) -> Result<Fields, Failure> {
        let tool = Tool::named(name).ok_or_else(|| Failure::invalid(format!("There is no operation `{name:.64}`.")))?;
        self.admit(tool)?;
        let mut input = tidy(tool, input);
        let place = take_place(tool, &mut input)?;
        self.send_files(tool, &mut input).await?;
        match self.deps.offer.parse(tool, input)? {
            Call::Handoff(handoff) => self.hand_off(handoff).await,
            Call::Operation(operation) => match self.deps.browser.call(&self.owner, *operation).await? {
                Output::File { file, .. } => self.save(place, file).await,
                output => Ok(output.fields()),
            },
        }
    }

    fn admit(&self, tool: Tool) -> Result<(), Failure> {
        self.deps.offer.admit(tool)?;
        let lacks = |need| match need {
            Need::SaveFile => self.deps.save_file.is_none(),
            Need::RequestHandoff => self.deps.request_handoff.is_none(),
            Need::QuickReads | Need::Extract => false,
        };
        if needs(tool).any(lacks) {
            return Err(Failure::unconfigured(format!("This host does not offer `{}`.", tool.kind())));
        }
        Ok(())
    }

    /// Gives the lease each file that is named by its place on a Computer, in a batch's steps too.
    async fn send_files(&self, tool: Tool, input: &mut Fields) -> Result<(), Failure> {
        let lease_id = input.get("leaseId").and_then(Value::as_str).and_then(|id| id.parse().ok());
        let (Some(reader), Some(lease_id)) = (&self.deps.read_file, lease_id) else { return Ok(()) };
        let is_upload = |tool: Tool| tool.kind() == Upload::SPEC.kind && self.deps.offer.allows(tool);
        let uploads: Vec<&mut Fields> = if is_upload(tool) {
            vec![input]
        } else {
            let tool_of = |step: &Fields| Tool::named(step.get("kind")?.as_str()?);
            objects_in(input, "steps").filter(|step| tool_of(step).is_some_and(is_upload)).collect()
        };
        for named in uploads.into_iter().flat_map(|upload| objects_in(upload, "files")).filter(|file| names_place(file))
        {
            let file = reader.read(parse_fields(Upload::SPEC.kind, named.clone())?).await?;
            let file_id = self.deps.browser.upload(&self.owner, &lease_id, file).await?;
            *named = into_fields(json!({ "fileId": file_id }));
        }
        Ok(())
    }

    /// The lease is paused first, so that nobody is called to one that does not exist.
    async fn hand_off(&self, handoff: Handoff) -> Result<Fields, Failure> {
        self.deps.browser.handoff(&self.owner, handoff.clone()).await?;
        if let Some(request) = &self.deps.request_handoff {
            request(&self.owner.session_id, &handoff);
        }
        Ok(into_fields(json!({ "leaseId": handoff.lease_id })))
    }

    async fn save(&self, place: Option<ComputerPath>, file: File) -> Result<Fields, Failure> {
        let Some((saver, place)) = self.deps.save_file.as_ref().zip(place) else {
            return Err(Failure::invalid("Give `computerId` and `path`, to say where the file is to be saved."));
        };
        Ok(into_fields(json!(saver.save(place, file).await?)))
    }
}

/// Removes the fields that say where a file is to be saved.
fn take_place(tool: Tool, input: &mut Fields) -> Result<Option<ComputerPath>, Failure> {
    match tool.spec().yields {
        Yields::Json => Ok(None),
        Yields::Either if !names_place(input) => Ok(None),
        Yields::Either | Yields::File => {
            let place = PLACE_FIELDS.iter().filter_map(|name| input.shift_remove_entry(*name)).collect();
            parse_fields(tool.kind(), place).map(Some)
        }
    }
}

fn names_place(fields: &Fields) -> bool {
    PLACE_FIELDS.iter().any(|name| fields.contains_key(*name))
}
