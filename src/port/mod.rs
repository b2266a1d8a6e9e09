//! What the library asks of the platform that it runs on. Everything here is single-threaded, like a Worker.

mod net;
mod runtime;
mod signal;
mod store;

pub use net::{
    Frame, Http, HttpError, MAX_FRAME_BYTES, MAX_RESPONSE_BYTES, Oversized, Request, Response, Socket, Upgrade,
};
pub use runtime::{Millis, Runtime, unless};
pub use signal::Signal;
pub use store::{MemoryStore, Scan, Store, StoreError, Write};
