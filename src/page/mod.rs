//! Driving the pages of one browser. It knows nothing of leases or providers.
//!
//! Events from the browser (`events`) keep a picture of each [`Tab`] up to date. A step (`run`) takes its turn on a
//! tab, sends commands, and waits on that picture. `inside` and `input` do the work within a document.

mod aftermath;
mod arrivals;
mod capture;
mod console;
mod context;
mod desk;
mod dialog;
mod downloads;
mod driver;
mod emulation;
mod events;
mod forms;
mod frames;
mod guard;
mod guest;
mod input;
mod inside;
mod layout;
mod live;
mod loading;
mod logins;
mod logs;
mod markdown;
mod navigate;
mod news;
mod pace;
mod pages;
mod perform;
mod person;
mod queue;
mod quick_read;
mod report;
mod roster;
mod run;
mod stream;
mod tab;
mod tabs;
mod targets;
mod traffic;
mod upload;
mod wait;
mod world;

use context::Cx;
pub use driver::{Caller, Driver, Guard, Guest, Keeper, Link, Memory, Setup, Turn, Yield};
use frames::Frame;
pub use layout::Layout;
pub use live::{Seat, Viewer};
pub use pages::attach;
use tab::Tab;
use traffic::Request;
use world::{Arg, World};

/// A page's text as an agent may see it. It is masked before it is cut, or a cut could leave half of a secret.
fn shown(keeper: &dyn Keeper, text: &str, max: usize) -> String {
    /// Masking takes several passes, on a thread that other leases share.
    const MAX_MASKED_BYTES: usize = 32 << 10;
    let mask = keeper.mask();
    if mask.is_empty() || text.len() <= MAX_MASKED_BYTES {
        clipped(&mask.apply(text), max)
    } else {
        "(too long to show)".into()
    }
}

/// A URL as the network sees it, for telling whether two requests are for the same thing.
fn request_key(url: &str) -> String {
    const MAX_KEY_CHARS: usize = 2_000;
    clipped(url.split('#').next().unwrap_or_default(), MAX_KEY_CHARS)
}

/// The first `max` characters. Whatever is kept from a page goes through here, so that no page can fill our memory.
fn clipped(text: &str, max: usize) -> String {
    text.chars().take(max).collect()
}
