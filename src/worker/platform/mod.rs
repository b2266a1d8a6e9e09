//! The ports, on the Workers runtime.

mod bindings;
pub mod body;
mod durable;
mod http;
pub mod js;
mod runtime;
mod socket;
mod store;
mod wire;

pub use bindings::{BindingQuickActions, WorkersAi};
pub use durable::{DurableHost, DurableRegistry};
pub use http::WorkerHttp;
pub use runtime::WorkerRuntime;
pub use store::DurableStore;
