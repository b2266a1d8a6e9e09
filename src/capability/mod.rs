//! The agent tools, MCP and `cloudBrowser`, derived from the operation catalog.

mod arguments;
mod mcp;
mod offer;
mod schema;
mod tool;

pub use mcp::{FileLink, FileLinks, Mcp};
pub use offer::Offer;
