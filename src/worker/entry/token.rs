//! JSON Web Tokens, signed with HS256 and nothing else.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use hmac::{Hmac, KeyInit, Mac};
use serde::de::DeserializeOwned;
use serde_json::Value;
use sha2::Sha256;

use crate::operation::{Failure, Fields, parse_fields};
use crate::port::Millis;

const HEADER: &str = r#"{"alg":"HS256","typ":"JWT"}"#;

#[derive(Clone)]
pub struct Key(Hmac<Sha256>);

impl Key {
    #[expect(clippy::expect_used, reason = "HMAC takes a key of any length")]
    pub fn new(secret: &[u8]) -> Self {
        Self(Hmac::new_from_slice(secret).expect("any length"))
    }

    /// A key for one purpose, so that what is signed for it is good for no other.
    pub fn derive(&self, purpose: &str) -> Self {
        Self::new(&self.0.clone().chain_update(purpose).finalize().into_bytes())
    }

    pub fn sign(&self, mut claims: Value, expires_at: Millis) -> String {
        claims["exp"] = expires_at.div_ceil(1_000).into();
        let signed = format!("{}.{}", URL_SAFE_NO_PAD.encode(HEADER), URL_SAFE_NO_PAD.encode(claims.to_string()));
        format!("{signed}.{}", URL_SAFE_NO_PAD.encode(self.0.clone().chain_update(&signed).finalize().into_bytes()))
    }
}

/// Nothing in a token is read until one of the keys has vouched for it.
pub fn verify<T: DeserializeOwned>(
    keys: impl IntoIterator<Item = Key>,
    token: &str,
    now: Millis,
) -> Result<T, Failure> {
    let refuse = |problem: &str| Failure::unauthorized(format!("The token {problem}. Get a new one."));
    let malformed = || refuse("is not a JSON Web Token");
    let (signed, signature) = token.rsplit_once('.').ok_or_else(malformed)?;
    let (header, claims) = signed.split_once('.').ok_or_else(malformed)?;
    let signature = URL_SAFE_NO_PAD.decode(signature).map_err(|_| malformed())?;
    if !keys.into_iter().any(|key| key.0.chain_update(signed).verify_slice(&signature).is_ok()) {
        return Err(refuse("was not signed with HS256 and this service's secret"));
    }
    let fields = |part| URL_SAFE_NO_PAD.decode(part).ok().and_then(|json| serde_json::from_slice::<Fields>(&json).ok());
    let (header, claims) = fields(header).zip(fields(claims)).ok_or_else(malformed)?;
    let time = |name| claims.get(name).and_then(Value::as_f64).map(|seconds| seconds * 1_000.0);
    match time("exp") {
        _ if header.get("alg").and_then(Value::as_str) != Some("HS256") => {
            Err(refuse("must say that its `alg` is HS256"))
        }
        None => Err(refuse("needs an `exp`, in seconds since the Unix epoch")),
        Some(expires_at) if now as f64 >= expires_at => Err(refuse("has expired")),
        _ if time("nbf").is_some_and(|begins_at| (now as f64) < begins_at) => Err(refuse("is not valid yet")),
        _ => parse_fields("token", claims).map_err(|failure| Failure::unauthorized(failure.message)),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn check(key: &Key, token: &str, now: Millis) -> Result<Value, Failure> {
        verify([Key::new(b"another"), key.clone()], token, now)
    }

    #[test]
    fn a_token_is_good_for_its_key_until_it_expires() {
        let key = Key::new(b"secret");
        let token = key.sign(json!({ "role": "admin" }), 5_000);
        assert_eq!(check(&key, &token, 4_999), Ok(json!({ "role": "admin", "exp": 5 })));
        assert!(check(&key, &token, 5_000).unwrap_err().message.contains("expired"));
        assert!(check(&key.derive("link"), &token, 0).unwrap_err().message.contains("not signed"));
    }

    #[test]
    fn no_change_to_a_token_is_accepted() {
        let (key, mut random) = (Key::new(b"secret"), fastrand::Rng::with_seed(1));
        let token = key.sign(json!({ "role": "member" }), 5_000);
        for _ in 0..5_000 {
            let mut changed = token.clone();
            let start = random.usize(..token.len());
            let end = random.usize(start..=token.len().min(start + 3));
            changed.replace_range(start..end, ["", ".", "A", "_", "=", "é", " "][random.usize(..7)]);
            assert_eq!(check(&key, &changed, 0).is_ok(), changed == token, "{changed}");
        }
    }
}
