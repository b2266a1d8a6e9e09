//! The one egress policy: where a browser may go. It does no I/O, so the Worker and the box share it.

mod address;
mod debuggers;
pub mod doh;
mod exceptions;
mod host;
mod list;
mod policy;
mod rules;

pub use debuggers::DebuggerPolicy;
pub use exceptions::Exceptions;
pub use host::{Endpoint, Host};
pub use list::HostList;
pub use policy::{Policy, Resolver, Unresolved};
pub use rules::HostRules;

#[cfg(test)]
mod tests;
