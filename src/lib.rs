//! Lends real browsers to AI agents. `docs/architecture.md` is the map.

pub mod capability;
pub mod cdp;
pub mod egress;
pub mod operation;
pub mod page;
pub mod port;
