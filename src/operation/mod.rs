//! The vocabulary: operations, results, bounds and failures. It knows nothing else in the crate.

#[macro_use]
mod catalog;

pub mod action;
mod attachment;
mod bounded;
pub mod bounds;
mod call;
mod door;
mod failure;
mod file;
mod history;
mod identity;
mod lifecycle;
mod member;
mod output;
mod parse;
mod precondition;
mod read;
mod resting;
mod sharing;
mod text;

pub use action::{Action, Obstacle, PageOptions, Report, Step};
pub use attachment::{Attachment, AttachmentUser, AttachmentUsers};
pub use bounded::{List, Pixels, Text, Whole};
pub use call::{Operation, catalog};
pub use catalog::{Effect, Entry, Kind, Scope, Spec, Yields};
pub use door::AgentBrowserDoor;
pub use failure::{Cause, Failure, Recovery, Unavailable, UrlDenial};
pub use file::{Body, File, Shelved};
pub use history::{Control, EndReason, Ending, Handback, Happening, Note};
pub use identity::{ExecutionId, LeaseId, LeaseOwner, Name, Slug};
pub use lifecycle::{
    Close, Closed, LeaseStatus, Lifecycle, Open, OpenResult, ProviderState, Readiness, Status, StatusResult,
};
pub use member::{HandedOff, Handoff, MemberAction, MemberCall, Takeover};
pub use output::Output;
pub use parse::{Fields, parse_fields, parse_json};
pub use precondition::{IfMatch, entity_tag};
pub use read::{
    Extract, ExtractResult, Links, LinksResult, Markdown, MarkdownResult, Read, Scrape, ScrapeResult, ScrapedElement,
    ScrapedSelector,
};
pub use resting::{Preparation, Prepare, Resume, Resumed, Suspend};
pub use sharing::{Borrower, Share, ShareChange, Shares, TabAccess, Unshare};
pub use text::{cut_to_bytes, cut_to_chars};
