//! Browser Run's Quick Actions.

use async_trait::async_trait;
use http::Method;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use url::Url;

use super::service::{number, parse, successful};
use super::{ProviderError, QuickRead, QuickReads, Service};
use crate::operation::{
    ExtractResult, LinksResult, MarkdownResult, Output, Read, ScrapeResult, ScrapedElement, ScrapedSelector,
};
use crate::port::Millis;

const MAX_NAVIGATION_MS: Millis = 60_000;

pub struct QuickActions(pub Service);

#[derive(Deserialize)]
struct Envelope {
    result: Value,
    meta: Option<Meta>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Meta {
    final_url: Option<String>,
    redirect_chain: Option<Vec<Hop>>,
}

#[derive(Deserialize)]
struct Hop {
    url: String,
}

#[derive(Deserialize)]
struct Matches {
    selector: String,
    results: Vec<ScrapedElement>,
}

#[async_trait(?Send)]
impl QuickReads for QuickActions {
    async fn read(&self, read: &Read, url: &Url, timeout: Millis) -> QuickRead {
        let (action, mut body) = question(read);
        body["url"] = url.as_str().into();
        body["gotoOptions"] = json!({ "timeout": timeout.clamp(1, MAX_NAVIGATION_MS) });
        // The cache belongs to the account, which teams share.
        let response = self.0.send(Method::POST, &format!("/{action}?cacheTTL=0"), Some(&body)).await;
        let browser_ms = response.as_ref().ok().and_then(|response| number(response, "x-browser-ms-used", 1.0));
        let mut visited = Vec::new();
        let result = response.and_then(successful).and_then(|response| {
            let Envelope { result, meta } = parse(&response)?;
            if let Some(Meta { final_url, redirect_chain }) = meta {
                visited.extend(redirect_chain.into_iter().flatten().map(|hop| hop.url).chain(final_url));
            }
            answer(read, url.to_string(), result)
        });
        QuickRead { result, browser_ms, visited }
    }
}

fn question(read: &Read) -> (&'static str, Value) {
    match read {
        Read::Markdown(_) => ("markdown", json!({})),
        Read::Links(_) => ("links", json!({})),
        Read::Scrape(scrape) => {
            let elements: Vec<_> = scrape.selectors.iter().map(|selector| json!({ "selector": selector })).collect();
            ("scrape", json!({ "elements": elements }))
        }
        Read::Extract(extract) => ("json", json!({ "prompt": extract.prompt })),
    }
}

fn answer(read: &Read, url: String, result: Value) -> Result<Output, ProviderError> {
    Ok(match read {
        Read::Markdown(markdown) => {
            Output::Markdown(MarkdownResult::bounded(url, shaped(result)?, markdown.max_chars.get()))
        }
        Read::Links(_) => Output::Links(LinksResult::bounded(url, shaped(result)?)),
        Read::Scrape(scrape) => {
            let found: Vec<Matches> = shaped(result)?;
            let each = scrape.selectors.iter().map(|selector| {
                let matches = found.iter().find(|matches| matches.selector == **selector);
                let elements = matches.map_or_default(|matches| matches.results.clone());
                ScrapedSelector { selector: selector.to_string(), elements }
            });
            Output::Scrape(ScrapeResult::bounded(url, each.collect()))
        }
        Read::Extract(_) => Output::Extract(ExtractResult::bounded(url, result).or(Err(ProviderError::TooLarge))?),
    })
}

fn shaped<T: DeserializeOwned>(result: Value) -> Result<T, ProviderError> {
    serde_json::from_value(result).or(Err(ProviderError::Malformed))
}
