//! The two ways to look up a name.

use std::net::{IpAddr, ToSocketAddrs};
use std::rc::Rc;
use std::sync::Arc;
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
use tokio::sync::{Semaphore, oneshot};
use tokio::time::timeout;
use url::Url;

const ANSWER_WITHIN: Duration = Duration::from_secs(10);
const MAX_LOOKUPS_AT_ONCE: usize = 32;
const MAX_REPLY_BYTES: usize = 64 << 10;

/// One lease's look-ups. They take turns, so that its slow names cannot hold up other leases.
pub struct Lookups {
    /// `None` asks the machine's resolver.
    doh: Option<Rc<Doh>>,
    turns: Arc<Semaphore>,
}

impl Lookups {
    pub fn new(doh: Option<Rc<Doh>>) -> Self {
        Self { doh, turns: Semaphore::new(MAX_LOOKUPS_AT_ONCE).into() }
    }

    async fn look_up(&self, host: &str) -> Option<Vec<IpAddr>> {
        let turn = self.turns.clone().acquire_owned().await.ok()?;
        if let Some(doh) = &self.doh {
            let [a, aaaa] = doh::questions(&doh.endpoint, host).map(|question| doh.ask(question));
            let (a, aaaa) = tokio::join!(a, aaaa);
            return Some([a?, aaaa?].concat());
        }
        let (host, (answer, answered)) = (host.to_owned(), oneshot::channel());
        // The call cannot be cancelled, so it keeps its turn past any timeout. On one of Tokio's threads it would
        // also hold up the box's exit.
        let ask = move || (answer.send((host, 0).to_socket_addrs()), drop(turn));
        std::thread::Builder::new().spawn(ask).ok()?;
        Some(answered.await.ok()?.ok()?.map(|address| address.ip()).collect())
    }
}

#[async_trait(?Send)]
impl Resolver for Lookups {
    async fn resolve(&self, host: &str) -> Result<Vec<IpAddr>, Unresolved> {
        timeout(ANSWER_WITHIN, self.look_up(host)).await.ok().flatten().ok_or(Unresolved)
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
