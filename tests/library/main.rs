//! The library as a host uses it, on the simulation's clock. Nothing takes time, or fails, unless a test says so.

#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used, reason = "all of this is a test")]

mod bills;
mod books;
mod format;
mod in_process;
mod reopen;
mod service;
mod undoing;
#[expect(dead_code, unused_imports, reason = "only the simulation uses all of it")]
#[path = "../simulation/world/mod.rs"]
mod world;
