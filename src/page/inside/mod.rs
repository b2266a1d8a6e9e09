//! Reading a page from within. A script in an isolated world gathers facts, and these modules decide what to show.

mod changes;
mod document;
mod facts;
mod gather;
mod lines;
mod obstacles;
mod parts;
mod reading;
mod refs;
mod resolve;
mod script;
mod settle;
mod sight;
mod unseen;

pub use changes::changes;
pub(super) use document::{DRAW_MS, Document, Element};
pub(super) use facts::{Origin, Piece, Point, Thing, Why};
pub(super) use gather::{View, gather};
pub(super) use lines::{fold, quote};
pub(super) use obstacles::{Patience, Trouble};
pub use reading::{bounds, has, inspect, markdown, read, shows, snapshot};
pub(super) use resolve::{attempt, find_ref};
pub use script::{probe, script};
pub use settle::settle;
pub(super) use settle::{Settled, wait_for_work};
pub use sight::Sight;
