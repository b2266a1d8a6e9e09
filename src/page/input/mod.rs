//! Input that tells the truth: it reaches the element that the caller named, or the call says what was in the way.

mod choices;
mod clipboard;
mod drag;
mod fill;
mod keyboard;
mod keys;
mod landing;
mod picker;
mod pointer;
mod scroll;
mod secret;
mod slider;
mod text;
mod upload;

pub use clipboard::Clipboard;
pub use drag::drag;
pub use fill::fill;
pub use keyboard::{press, type_text};
pub(super) use keys::Chord;
pub(super) use landing::{Event, send, watch};
pub(super) use pointer::mouse;
pub use pointer::{click, hover};
pub use scroll::scroll;
pub use upload::upload;
