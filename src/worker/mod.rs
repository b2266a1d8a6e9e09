//! The Workers side of every port and, with the `entry` feature, the Worker itself.

mod deployment;
#[cfg(feature = "entry")]
mod entry;
mod platform;
mod settings;

pub use deployment::Deployment;
pub use platform::{DurableHost, DurableRegistry, DurableStore, WorkerHttp, WorkerRuntime};
// Its start hook replaces the isolate after a panic, so that the next request works.
use ::worker as _;
