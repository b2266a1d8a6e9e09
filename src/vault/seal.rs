//! Sealing with XChaCha20-Poly1305. A sealed value is its 24-byte nonce and then its ciphertext.

use chacha20poly1305::aead::{Aead, Payload};
use chacha20poly1305::{KeyInit, XChaCha20Poly1305, XNonce};
use hmac::{Hmac, Mac};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;
use sha2::Sha256;

const NONCE_BYTES: usize = 24;

/// The first key seals, and any of them opens.
#[derive(Default)]
pub struct Keyring(Vec<XChaCha20Poly1305>);

pub struct Opened<T> {
    pub value: T,
    /// An older key opened it, so it should be sealed again.
    pub is_stale: bool,
}

impl Keyring {
    pub fn new<'a>(secrets: impl IntoIterator<Item = &'a str>) -> Self {
        let key = |secret: &str| {
            let mac = Hmac::<Sha256>::new_from_slice(secret.as_bytes()).ok()?;
            Some(XChaCha20Poly1305::new(&mac.chain_update("vault").finalize().into_bytes()))
        };
        Self(secrets.into_iter().filter_map(key).collect())
    }

    /// It opens only under the same `place`, which says whose it is and what. `None` if there is no key.
    pub fn seal(&self, place: &[&str], value: &impl Serialize, random: [u8; 16]) -> Option<Vec<u8>> {
        let mut nonce = XNonce::default();
        nonce[..random.len()].copy_from_slice(&random);
        let (aad, msg) = (json!(place).to_string(), serde_json::to_vec(value).ok()?);
        let ciphertext = self.0.first()?.encrypt(&nonce, Payload { msg: &msg, aad: aad.as_bytes() }).ok()?;
        Some([&nonce[..], &ciphertext].concat())
    }

    pub fn open<T: DeserializeOwned>(&self, place: &[&str], sealed: &[u8]) -> Option<Opened<T>> {
        let (nonce, msg) = sealed.split_first_chunk::<NONCE_BYTES>()?;
        let aad = json!(place).to_string();
        self.0.iter().enumerate().find_map(|(index, key)| {
            let json = key.decrypt(nonce.into(), Payload { msg, aad: aad.as_bytes() }).ok()?;
            Some(Opened { value: serde_json::from_slice(&json).ok()?, is_stale: index > 0 })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PLACE: &[&str] = &["team", "secret", "bank"];

    fn open(secrets: &[&str], place: &[&str], sealed: &[u8]) -> Option<(String, bool)> {
        Keyring::new(secrets.iter().copied()).open(place, sealed).map(|opened| (opened.value, opened.is_stale))
    }

    #[test]
    fn a_value_opens_only_in_its_place_and_survives_a_rotation() {
        let sealed = Keyring::new(["old"]).seal(PLACE, &"hunter2", [7; 16]).unwrap();
        assert_eq!(open(&["old"], PLACE, &sealed), Some(("hunter2".into(), false)));
        assert_eq!(open(&["new", "older", "old"], PLACE, &sealed), Some(("hunter2".into(), true)));
        assert_eq!(open(&["new"], PLACE, &sealed), None);
        assert_eq!(open(&["old"], &["other", "secret", "bank"], &sealed), None);
        assert_eq!(open(&["old"], &["team", "secretb", "ank"], &sealed), None);
    }

    #[test]
    fn no_damaged_value_opens() {
        let sealed = Keyring::new(["key"]).seal(PLACE, &"hunter2", [7; 16]).unwrap();
        for index in 0..sealed.len() {
            let mut flipped = sealed.clone();
            flipped[index] ^= 1;
            assert_eq!(open(&["key"], PLACE, &flipped), None);
            assert_eq!(open(&["key"], PLACE, &sealed[..index]), None);
        }
    }
}
