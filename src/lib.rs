//! Lends real browsers to AI agents. `docs/architecture.md` is the map.

pub mod browser;
pub mod capability;
pub mod cdp;
pub mod egress;
pub mod gate;
pub mod lease;
pub mod operation;
pub mod page;
pub mod port;
pub mod provider;
pub mod team;
pub mod vault;
#[cfg(feature = "workers")]
pub mod worker;

pub use browser::{Browser, BrowserHost, BrowserLimits, create_browser};
