//! What the agent must never see: how it is sealed for storage, and masked in all that the agent gets. No I/O.

mod logins;
mod mask;
mod mask_reading;
mod profile;
mod seal;
mod secret;

pub use logins::{Cookie, Database, Item, Logins, Site};
pub use mask::Mask;
pub use mask_reading::is_invisible;
pub use profile::{Changes, Profile, Seen, Weight};
pub use seal::{Keyring, Opened};
pub use secret::{MIN_SECRET_CHARS, NewSecret, Secret};
