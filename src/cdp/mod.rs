//! A Chrome DevTools Protocol client: it pairs commands with replies and passes events on. It knows nothing of pages.

mod connection;
mod error;
mod message;

pub use connection::{Reply, Session};
pub use error::Error;
pub use message::Event;
