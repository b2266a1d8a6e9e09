//! A password, or the seed of one-time codes, and where it may be typed.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use totp_rs::{Algorithm, Builder};
use url::Url;

use crate::egress::{Host, HostList};
use crate::operation::Failure;
use crate::port::Millis;

/// Masking anything shorter would blot out ordinary text, and so spell the secret out.
pub const MIN_SECRET_CHARS: usize = 4;
const MAX_CHARS: usize = 4_096;
const MIN_SEED_BYTES: usize = 10;

/// As an admin gives it. The fields are untyped so that no error of the parser can quote them.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewSecret {
    #[schemars(with = "Option<String>", length(min = MIN_SECRET_CHARS, max = MAX_CHARS))]
    value: Option<Value>,
    /// In place of `value`: a setup key in base32, or an `otpauth://` link.
    #[schemars(with = "Option<String>", length(min = MIN_SECRET_CHARS, max = MAX_CHARS))]
    otp: Option<Value>,
    hosts: HostList,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Secret {
    pub hosts: HostList,
    content: Content,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Content {
    Value(String),
    Otp { seed: Vec<u8>, hash: Hash, digits: u8, period: u64 },
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Hash {
    Sha1,
    Sha256,
    Sha512,
}

impl TryFrom<NewSecret> for Secret {
    type Error = Failure;

    fn try_from(NewSecret { value, otp, hosts }: NewSecret) -> Result<Self, Failure> {
        let fits = |text: &str| (MIN_SECRET_CHARS..=MAX_CHARS).contains(&text.chars().count());
        let content = match (value, otp) {
            _ if hosts.is_empty() => Err("hosts: name at least one host where it may be used".into()),
            (Some(Value::String(value)), None) if fits(&value) => Ok(Content::Value(value)),
            (None, Some(Value::String(otp))) if fits(&otp) => {
                parse_otp(&otp).map_err(|problem| format!("otp: {problem}"))
            }
            _ => Err(format!(
                "give either `value` or `otp`, as a string of {MIN_SECRET_CHARS} to {MAX_CHARS} characters"
            )),
        };
        content
            .map(|content| Self { hosts, content })
            .map_err(|problem| Failure::invalid(format!("Invalid secret: {problem}")))
    }
}

fn parse_otp(text: &str) -> Result<Content, &'static str> {
    let link = Url::parse(text.trim()).ok().filter(|link| link.scheme() == "otpauth");
    if link.as_ref().is_some_and(|link| !link.host_str().is_some_and(|kind| kind.eq_ignore_ascii_case("totp"))) {
        return Err("only time-based codes (otpauth://totp/) are supported");
    }
    let parameter = |wanted: &str| {
        let (_, value) = link.as_ref()?.query_pairs().find(|(name, _)| name.eq_ignore_ascii_case(wanted))?;
        Some(value.to_ascii_uppercase())
    };
    let number = |name, default| parameter(name).map_or(Some(default), |text| text.parse::<u16>().ok());
    let mut base32 = parameter("secret").unwrap_or_else(|| text.to_ascii_uppercase());
    base32.retain(|letter| !letter.is_whitespace() && !matches!(letter, '-' | '='));
    let seed = totp_rs::Secret::try_from_base32(base32).map(|seed| seed.as_bytes().to_vec());
    Ok(Content::Otp {
        seed: seed
            .ok()
            .filter(|seed| seed.len() >= MIN_SEED_BYTES)
            .ok_or("give the site's setup key (16 or more of A-Z and 2-7), or its otpauth:// link")?,
        hash: match parameter("algorithm").as_deref() {
            None | Some("SHA1") => Hash::Sha1,
            Some("SHA256") => Hash::Sha256,
            Some("SHA512") => Hash::Sha512,
            Some(_) => return Err("its algorithm must be SHA1, SHA256 or SHA512"),
        },
        digits: number("digits", 6)
            .and_then(|digits| u8::try_from(digits).ok())
            .filter(|digits| (6..=8).contains(digits))
            .ok_or("it must have 6 to 8 digits")?,
        period: number("period", 30)
            .filter(|&period| period > 0)
            .ok_or("its period must be a number of seconds")?
            .into(),
    })
}

impl Secret {
    pub fn is_otp(&self) -> bool {
        matches!(self.content, Content::Otp { .. })
    }

    /// What to type now, if the frame at `url` is on one of its hosts.
    pub fn reveal(&self, url: &str, now: Millis) -> Option<String> {
        let url = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
        self.hosts.matches(&Host::parse(url.host_str()?)?).then(|| match &self.content {
            Content::Value(value) => value.clone(),
            Content::Otp { seed, hash, digits, period } => {
                let algorithm = match hash {
                    Hash::Sha1 => Algorithm::SHA1,
                    Hash::Sha256 => Algorithm::SHA256,
                    Hash::Sha512 => Algorithm::SHA512,
                };
                let codes = Builder::new().with_algorithm(algorithm).with_digits(*digits).with_step_duration(*period);
                // Many sites give a shorter seed than the standard allows.
                codes.with_secret(seed.clone()).build_noncompliant().generate(now / 1_000).to_string()
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// The seed of RFC 6238's test vectors.
    const SEED: &str = "GEZDGNBVGY3TQOJQGEZDGNBVGY3TQOJQ";

    fn secret(field: &str, given: Value) -> Result<Secret, Failure> {
        serde_json::from_value::<NewSecret>(json!({ field: given, "hosts": ["*.bank.example"] })).unwrap().try_into()
    }

    #[test]
    fn a_seed_gives_the_codes_of_the_rfc_however_it_is_written() {
        let code = |otp: &str| secret("otp", otp.into()).unwrap().reveal("https://a.bank.example/", 1_111_111_109_000);
        assert_eq!(code(SEED).unwrap(), "081804");
        assert_eq!(code(" gezd gnbv gy3t qojq-gezd gnbv gy3t qojq==\r\n").unwrap(), "081804");
        assert_eq!(code(&format!("otpauth://totp/Bank:me?digits=8&secret={SEED}")).unwrap(), "07081804");
    }

    #[test]
    fn a_secret_is_revealed_only_on_its_hosts() {
        let secret = secret("value", "hunter2".into()).unwrap();
        assert_eq!(secret.reveal("https://WWW.bank.example.:8443/login", 0).unwrap(), "hunter2");
        for url in
            ["https://a.bank.example@evil.example/", "https://evilbank.example/", "about:blank", "data:,a.bank.example"]
        {
            assert_eq!(secret.reveal(url, 0), None, "{url}");
        }
    }

    #[test]
    fn no_seed_panics_and_no_error_quotes_one() {
        let mut random = fastrand::Rng::with_seed(1);
        let pieces =
            ["otpauth:", "//", "totp", "/", "?", "&", "secret=", "digits=", "period=", "0", "99", "7", SEED, "é", "%"];
        for _ in 0..5_000 {
            let start = ["", "otpauth://totp/a?", "otpauth://totp/?secret=GEZDGNBVGY3TQOJQ&"][random.usize(..3)];
            let rest: String = (0..random.usize(..7)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            match secret("otp", format!("{start}{rest}").into()) {
                Ok(secret) => assert!((6..=8).contains(&secret.reveal("https://a.bank.example/", 0).unwrap().len())),
                Err(failure) => assert!(!failure.message.contains("GEZD")),
            }
        }
        assert!(secret("value", 12_345_678.into()).is_err_and(|failure| !failure.message.contains("1234")));
    }
}
