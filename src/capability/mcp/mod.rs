//! MCP over Streamable HTTP. It keeps no session: a lease's id is all the state that a client carries.

mod budget;
mod content;
mod listing;
mod protocol;
#[cfg(test)]
mod tests;

use async_trait::async_trait;
use serde_json::{Value, json};

use self::protocol::{Era, Message, Refusal};
use super::Offer;
use super::tool::{Call, Tool};
use crate::operation::{AgentBrowserDoor, Failure, Fields, File, LeaseId, LeaseOwner, Output, Yields};

const TOOL_PREFIX: &str = "browser_";

/// Gives a model a way to pass on a file without seeing its bytes.
#[async_trait(?Send)]
pub trait FileLinks {
    async fn link(&self, lease_id: &LeaseId, file: File) -> Result<FileLink, Failure>;
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FileLink {
    pub url: String,
    pub bytes: u64,
    pub expires_in_ms: u64,
}

/// The endpoint, for one caller. The host checks the token, the `Origin` and the body's size.
pub struct Mcp<'a> {
    pub door: &'a dyn AgentBrowserDoor,
    pub owner: &'a LeaseOwner,
    pub offer: &'a Offer,
    pub links: &'a dyn FileLinks,
}

impl Mcp<'_> {
    /// Dropping the future aborts the call.
    pub async fn answer(&self, request: http::Request<Vec<u8>>) -> http::Response<Vec<u8>> {
        match protocol::read(&request) {
            Ok(Message { id, era, method, params }) => protocol::reply(id, era, self.serve(era, &method, params).await),
            Err(response) => *response,
        }
    }

    async fn serve(&self, era: Era, method: &str, params: Fields) -> Result<Value, Refusal> {
        match (era, method) {
            (_, "tools/call") => self.call_tool(params).await,
            (_, "tools/list") => Ok(era.cacheable(json!({ "tools": listing::tools(self.offer) }))),
            (Era::Current, "server/discover") => Ok(protocol::discovery(&listing::instructions())),
            (Era::Older, "initialize") => protocol::initialization(&params, &listing::instructions()),
            (Era::Older, "ping") => Ok(json!({})),
            _ => Err(Refusal::unknown_method(method)),
        }
    }

    async fn call_tool(&self, mut params: Fields) -> Result<Value, Refusal> {
        let name = params.get("name").and_then(Value::as_str).ok_or_else(|| Refusal::params("`name` is missing."))?;
        let tool = name.strip_prefix(TOOL_PREFIX).and_then(Tool::named).ok_or_else(|| Refusal::unknown_tool(name))?;
        let arguments = match params.shift_remove("arguments") {
            Some(Value::Object(arguments)) => arguments,
            None | Some(Value::Null) => Fields::new(),
            Some(_) => return Err(Refusal::params("`arguments` must be an object.")),
        };
        Ok(self.run(tool, arguments).await.unwrap_or_else(|failure| content::failure(&failure)))
    }

    async fn run(&self, tool: Tool, arguments: Fields) -> Result<Value, Failure> {
        match self.offer.parse(tool, arguments)? {
            Call::Handoff(handoff) => self.door.handoff(self.owner, handoff).await.map(content::handed_off),
            Call::Operation(operation) => match self.door.call(self.owner, *operation).await? {
                // A download may claim to be an image too, but only our own pictures are known to be.
                Output::File { file, .. }
                    if tool.spec().yields == Yields::File && file.content_type.starts_with("image/") =>
                {
                    content::image(file).await
                }
                Output::File { lease_id, file } => {
                    let (name, content_type) = (file.name.clone(), file.content_type.clone());
                    Ok(content::link(&name, &content_type, &self.links.link(&lease_id, file).await?))
                }
                output => Ok(content::output(output)),
            },
        }
    }
}
