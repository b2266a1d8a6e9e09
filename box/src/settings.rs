//! The program's environment variables.

use std::fmt::Display;
use std::path::PathBuf;
use std::str::FromStr;

use anyhow::{Context, Result, anyhow, ensure};
use url::Url;

use crate::proxy::NetworkSettings;

const MIN_KEY_CHARS: usize = 16;

pub struct Settings {
    pub chromium: PathBuf,
    pub key: String,
    pub listen: String,
    pub network: NetworkSettings,
}

impl Settings {
    pub fn from_env() -> Result<Self> {
        let key: String = read("OYSTER_BOX_KEY")?.unwrap_or_default();
        ensure!(key.len() >= MIN_KEY_CHARS, "set OYSTER_BOX_KEY to a secret of {MIN_KEY_CHARS} characters or more");
        let doh: Option<Url> = read("OYSTER_DOH_URL")?;
        let is_web = |url: &Url| matches!(url.scheme(), "http" | "https");
        ensure!(doh.as_ref().is_none_or(is_web), "OYSTER_DOH_URL must start with https:// or http://");
        let forbidden: String = read("OYSTER_BOX_FORBID")?.unwrap_or_default();
        let forbidden = forbidden.split(',').map(str::trim).filter(|entry| !entry.is_empty());
        Ok(Self {
            chromium: read("CHROME_PATH")?.context("set CHROME_PATH to Chromium's executable")?,
            key,
            listen: read("OYSTER_BOX_LISTEN")?.unwrap_or_else(|| "127.0.0.1:9333".into()),
            network: NetworkSettings {
                exceptions: read("OYSTER_ALLOW_PRIVATE")?.unwrap_or_default(),
                forbidden: forbidden.map(|entry| parse("OYSTER_BOX_FORBID", entry)).collect::<Result<_>>()?,
                doh,
                upstream: read("OYSTER_UPSTREAM_PROXY")?,
            },
        })
    }
}

/// A blank variable counts as unset.
fn read<T: FromStr<Err: Display>>(name: &str) -> Result<Option<T>> {
    let value = std::env::var_os(name).unwrap_or_default();
    let value = value.to_str().with_context(|| format!("{name} is not UTF-8"))?.trim();
    (!value.is_empty()).then(|| parse(name, value)).transpose()
}

fn parse<T: FromStr<Err: Display>>(name: &str, value: &str) -> Result<T> {
    value.parse().map_err(|problem| anyhow!("{name}: {problem}"))
}
