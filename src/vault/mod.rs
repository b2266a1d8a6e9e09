//! What the agent must never see: how it is sealed for storage, and masked in all that the agent gets. No I/O.

mod logins;
mod mask;
mod seal;
mod secret;

pub use logins::{Changes, Cookie, Database, Item, Logins, Site};
pub use mask::Mask;
pub use seal::{Keyring, Opened};
pub use secret::{NewSecret, Secret};
