//! Reading a page from within. A script in an isolated world gathers facts, and these modules decide what to show.

mod changes;
mod cover;
mod document;
mod facts;
mod gather;
mod lines;
mod masking;
mod obstacles;
mod parts;
mod passwords;
mod reading;
mod refs;
mod resolve;
mod round;
mod script;
mod settle;
mod sight;
mod unseen;

pub use changes::changes;
pub use cover::{Medium, covered};
pub(super) use document::{DRAW_MS, Document, Element};
pub(super) use facts::{Origin, Piece, Point, Thing, Why};
pub(super) use gather::{View, gather};
pub(super) use lines::{fold, quote};
pub(super) use obstacles::{Patience, Trouble};
pub use passwords::Passwords;
pub use reading::{bounds, has, inspect, markdown, read, shows, snapshot};
pub(super) use resolve::{attempt, find_ref};
pub use script::{probe, script};
pub use settle::settle;
pub(super) use settle::{LatestPulse, Settled, wait_for_work};
pub use sight::Sight;
