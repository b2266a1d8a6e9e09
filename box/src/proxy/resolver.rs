//! The two ways to look up a name.

use std::net::IpAddr;
use std::time::Duration;

use async_trait::async_trait;
use http_body_util::{BodyExt, Limited};
use hyper::Request;
use hyper::header::ACCEPT;
use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder};
use hyper_util::client::legacy::Client;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::rt::TokioExecutor;
use oyster_browser::egress::{Resolver, Unresolved, doh};
use rustls::crypto::ring;
use tokio::time::timeout;
use url::Url;

const ANSWER_WITHIN: Duration = Duration::from_secs(10);
const MAX_REPLY_BYTES: usize = 64 << 10;

pub struct System;

#[async_trait(?Send)]
impl Resolver for System {
    async fn resolve(&self, host: &str) -> Result<Vec<IpAddr>, Unresolved> {
        let found = timeout(ANSWER_WITHIN, tokio::net::lookup_host((host, 0))).await.map_err(|_| Unresolved)?;
        Ok(found.map_err(|_| Unresolved)?.map(|address| address.ip()).collect())
    }
}

pub struct Doh {
    endpoint: Url,
    client: Client<HttpsConnector<HttpConnector>, String>,
}

impl Doh {
    #[allow(
        deprecated,
        reason = "ring has no post-quantum keys, which public names can do without; aws-lc is slow to build"
    )]
    pub fn new(endpoint: Url) -> Result<Self, rustls::Error> {
        let tls = HttpsConnectorBuilder::new().with_provider_and_webpki_roots(ring::default_provider())?;
        let connector = tls.https_or_http().enable_http1().build();
        Ok(Self { endpoint, client: Client::builder(TokioExecutor::new()).build(connector) })
    }

    async fn ask(&self, question: Url) -> Option<Vec<IpAddr>> {
        let request =
            Request::get(question.as_str()).header(ACCEPT, "application/dns-json").body(String::new()).ok()?;
        let response = self.client.request(request).await.ok().filter(|response| response.status().is_success())?;
        let body = Limited::new(response.into_body(), MAX_REPLY_BYTES).collect().await.ok()?;
        doh::addresses(&body.to_bytes()).ok()
    }
}

#[async_trait(?Send)]
impl Resolver for Doh {
    async fn resolve(&self, host: &str) -> Result<Vec<IpAddr>, Unresolved> {
        let [a, aaaa] = doh::questions(&self.endpoint, host).map(|question| self.ask(question));
        match timeout(ANSWER_WITHIN, futures::future::join(a, aaaa)).await {
            Ok((Some(a), Some(aaaa))) => Ok([a, aaaa].concat()),
            _ => Err(Unresolved),
        }
    }
}
