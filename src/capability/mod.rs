//! The agent tools, MCP and `cloudBrowser`, and the client's types: all derived from the operation catalog.

mod arguments;
mod calls;
mod manifest;
mod mcp;
mod offer;
mod schema;
mod source;
#[cfg(test)]
mod stand_in;
mod tool;

pub use calls::{operation_schema, result_schema};
pub use manifest::manifest;
pub use mcp::{FileLink, FileLinks, Mcp};
pub use offer::Offer;
pub use source::{
    AgentIdentity, CapabilityDeps, CapabilityModule, CapabilitySource, ComputerPath, Description, ReadFile,
    RequestHandoff, SaveFile, SavedFile, browser_capability_source,
};
