//! The ports, on the Workers runtime.

mod bindings;
mod blobs;
pub mod body;
mod durable;
mod http;
pub mod js;
mod runtime;
mod socket;
mod store;
mod wire;

use std::rc::Rc;

pub use bindings::{BindingQuickActions, WorkersAi};
pub use durable::{DurableHost, DurableRegistry};
pub use http::WorkerHttp;
pub use runtime::WorkerRuntime;
pub use store::DurableStore;

use crate::browser::{Budget, Pace};

thread_local! {
    static BUDGET: Rc<Budget> = Rc::default();
    static PACE: Rc<Pace> = Rc::default();
}

/// These two count what the whole isolate does.
pub fn budget() -> Rc<Budget> {
    BUDGET.with(Rc::clone)
}

pub fn pace() -> Rc<Pace> {
    PACE.with(Rc::clone)
}
