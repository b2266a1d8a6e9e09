//! The program's environment variables.

use std::fmt::Display;
use std::net::{Ipv4Addr, SocketAddr};
use std::str::FromStr;

use anyhow::{Context, Result, anyhow, bail, ensure};
use oyster_browser::egress::{Endpoint, Host};
use url::Url;

use crate::chromium::Launch;
use crate::proxy::NetworkSettings;

const MIN_KEY_CHARS: usize = 16;

pub struct Settings {
    pub chromium: Launch,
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
            chromium: Launch {
                executable: read("CHROME_PATH")?.context("set CHROME_PATH to Chromium's executable")?,
                headed: headed()?,
            },
            key,
            listen: read("OYSTER_BOX_LISTEN")?.unwrap_or_else(|| "127.0.0.1:9333".into()),
            network: NetworkSettings {
                exceptions: read("OYSTER_ALLOW_PRIVATE")?.unwrap_or_default(),
                forbidden: forbidden.map(forbidden_address).collect::<Result<_>>()?,
                doh,
                upstream: read("OYSTER_UPSTREAM_PROXY")?,
            },
        })
    }
}

/// Forbidding a name would leave its service open under any other.
fn forbidden_address(entry: &str) -> Result<SocketAddr> {
    match parse("OYSTER_BOX_FORBID", entry)? {
        Endpoint { host: Host::Address(address), port } => Ok((address, port).into()),
        Endpoint { host, port } if host.is_localhost() => Ok((Ipv4Addr::LOCALHOST, port).into()),
        Endpoint { host, port } => bail!("OYSTER_BOX_FORBID: write the address of {host}, such as 10.0.0.5:{port}"),
    }
}

fn headed() -> Result<bool> {
    let headed = match read::<String>("OYSTER_BOX_HEADED")?.unwrap_or_default().to_ascii_lowercase().as_str() {
        "true" | "1" | "yes" | "on" => true,
        "false" | "0" | "no" | "off" | "" => false,
        _ => bail!("OYSTER_BOX_HEADED must be true or false"),
    };
    let has_display = cfg!(target_os = "macos") || read::<String>("DISPLAY")?.or(read("WAYLAND_DISPLAY")?).is_some();
    ensure!(has_display || !headed, "OYSTER_BOX_HEADED needs a display: set DISPLAY, or start it under xvfb-run");
    Ok(headed)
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
