//! Driving the pages of one browser. It knows nothing of leases or providers.

mod driver;

pub use driver::{Driver, Guard, Keeper, Link, Memory, Setup, Shelved, Turn, Yield};
