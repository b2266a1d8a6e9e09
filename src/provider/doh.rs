use std::net::IpAddr;
use std::rc::Rc;

use async_trait::async_trait;
use futures::future::try_join_all;
use http::header::ACCEPT;
use url::Url;

use crate::egress::{Resolver, Unresolved, doh};
use crate::port::Http;

/// Looks names up at a DNS-over-HTTPS JSON endpoint.
pub struct DohResolver {
    pub http: Rc<dyn Http>,
    pub endpoint: Url,
}

impl DohResolver {
    async fn ask(&self, question: Url) -> Result<Vec<IpAddr>, Unresolved> {
        let request = http::Request::get(question.as_str()).header(ACCEPT, "application/dns-json").body(Vec::new());
        let response = self.http.send(request.or(Err(Unresolved))?).await.or(Err(Unresolved))?;
        if response.status().is_success() { doh::addresses(response.body()) } else { Err(Unresolved) }
    }
}

#[async_trait(?Send)]
impl Resolver for DohResolver {
    async fn resolve(&self, host: &str) -> Result<Vec<IpAddr>, Unresolved> {
        let answers = doh::questions(&self.endpoint, host).map(|question| self.ask(question));
        Ok(try_join_all(answers).await?.concat())
    }
}
