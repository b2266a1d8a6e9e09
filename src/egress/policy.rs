//! The verdict on a URL or a connection.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use async_trait::async_trait;
use url::Url;

use super::address::is_public;
use super::{Endpoint, Exceptions, Host, HostRules};
use crate::operation::{Failure, Recovery, UrlDenial};

#[async_trait(?Send)]
pub trait Resolver {
    /// Every A and AAAA answer, or none if the name does not exist. Unless both questions were answered, it fails.
    async fn resolve(&self, host: &str) -> Result<Vec<IpAddr>, Unresolved>;
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("the resolver gave no usable answer")]
pub struct Unresolved;

/// Its failures name the host as the caller gave it, and never an address that a name led to.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Policy {
    pub exceptions: Exceptions,
    pub rules: HostRules,
}

impl Policy {
    /// The browser must be given the URL that this returns, so that it cannot read the text in another way.
    pub async fn admit(&self, url: &str, resolver: &dyn Resolver) -> Result<Url, Failure> {
        let (url, endpoint) = parse(url)?;
        if self.exceptions.lists(&endpoint) {
            self.check_lists(&endpoint.host)?;
        } else {
            self.route(&endpoint, resolver).await?;
        }
        Ok(url)
    }

    /// The addresses to dial, at least one, from a single look-up. One forbidden answer refuses them all.
    pub async fn route(&self, endpoint: &Endpoint, resolver: &dyn Resolver) -> Result<Vec<IpAddr>, Failure> {
        let addresses = match &endpoint.host {
            Host::Address(address) => vec![*address],
            host if host.is_localhost() => vec![Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()],
            Host::Name(name) => self.look_up(name, endpoint, resolver).await?,
        };
        self.check(endpoint, &addresses)?;
        Ok(addresses)
    }

    /// The verdict on a connection whose addresses are known.
    pub fn check(&self, endpoint: &Endpoint, addresses: &[IpAddr]) -> Result<(), Failure> {
        let is_open = |address: &IpAddr| is_public(*address) || self.exceptions.opens(endpoint, *address);
        if !addresses.iter().all(is_open) {
            return Err(not_public(endpoint));
        }
        if addresses.iter().any(|address| self.rules.denies_address(*address)) {
            return Err(not_allowed(&endpoint.host));
        }
        self.check_lists(&endpoint.host)
    }

    fn check_lists(&self, host: &Host) -> Result<(), Failure> {
        self.rules.permits(host).ok_or_else(|| not_allowed(host))
    }

    async fn look_up(&self, name: &str, endpoint: &Endpoint, resolver: &dyn Resolver) -> Result<Vec<IpAddr>, Failure> {
        let is_inside = endpoint.host.is_local_name() && !self.exceptions.lists(endpoint);
        if is_inside && !self.exceptions.covers_any_address(endpoint.port) {
            return Err(not_public(endpoint));
        }
        // A question is itself a message to whoever serves the name, so the lists come first.
        self.check_lists(&endpoint.host)?;
        match resolver.resolve(name).await {
            Ok(addresses) if !addresses.is_empty() => Ok(addresses),
            // Which local names exist is not for the caller to learn.
            _ if is_inside => Err(not_public(endpoint)),
            Ok(_) => {
                let message = format!("DNS has no address for {name}. Check its spelling.");
                Err(Failure { recovery: Recovery::None, ..Failure::url_denied(UrlDenial::DnsUnavailable, message) })
            }
            Err(Unresolved) => {
                let message = format!("DNS did not answer for {name}, so it could not be checked. Try again.");
                Err(Failure::url_denied(UrlDenial::DnsUnavailable, message))
            }
        }
    }
}

fn parse(text: &str) -> Result<(Url, Endpoint), Failure> {
    let invalid = |problem: &dyn std::fmt::Display| {
        let message = format!("This is not a valid URL ({problem}). Give a whole one, such as https://example.com/.");
        Failure::url_denied(UrlDenial::InvalidUrl, message)
    };
    let url = Url::parse(text.trim()).map_err(|problem| invalid(&problem))?;
    if !matches!(url.scheme(), "http" | "https") {
        let message = "Only web pages can be opened. Give a URL that starts with https:// or http://.";
        return Err(Failure::url_denied(UrlDenial::UnsupportedScheme, message));
    }
    if !url.username().is_empty() || url.password().is_some() {
        let message = "A URL may not hold a user name or password. Remove them, and sign in on the page.";
        return Err(Failure::url_denied(UrlDenial::CredentialsInUrl, message));
    }
    let endpoint = Endpoint::of(&url).ok_or_else(|| invalid(&"invalid host name"))?;
    Ok((url, endpoint))
}

fn not_public(endpoint: &Endpoint) -> Failure {
    let message = format!(
        "{endpoint} is not on the public internet. Use a public URL, or ask the operator to list it in \
         OYSTER_ALLOW_PRIVATE."
    );
    Failure::url_denied(UrlDenial::NotPublic, message)
}

fn not_allowed(host: &Host) -> Failure {
    let message = format!("Your host lists do not permit {host}. Use another site, or ask an admin to allow it.");
    Failure::url_denied(UrlDenial::NotAllowed, message)
}
