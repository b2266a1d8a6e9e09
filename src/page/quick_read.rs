//! Quick Reads, for a provider that has none of its own.

use serde::de::DeserializeOwned;
use serde_json::json;
use url::Url;

use super::input::Clipboard;
use super::pages::Pages;
use super::{Arg, Caller, Cx, inside, perform, tabs};
use crate::operation::bounds::{MAX_CHARS, MAX_LINKS, MAX_SCRAPE_BYTES, MAX_URL_CHARS};
use crate::operation::{
    Failure, LinksResult, Output, Read, Recovery, Scrape, ScrapeResult, ScrapedElement, ScrapedSelector,
};
use crate::port::Millis;

/// The caller has a deadline of its own, and this only bounds our patience with a page that is loading.
const READ_MS: Millis = 30_000;

pub async fn read(pages: &Pages, read: &Read, url: &Url) -> Result<Output, Failure> {
    // Not the selected tab, which may be a popup that the page opened.
    let first = pages.find_tab(|_| true);
    let tab = match first {
        Some(tab) => tab,
        None => tabs::open_selected(pages, Caller::OWNER).await?,
    };
    if tab.url() == "about:blank" {
        let message = "The URL is a download, not a page. Open a lease, navigate to it and use `download`.";
        return Err(Failure::upstream("", None, Recovery::None, message));
    }
    let clipboard = Clipboard::default();
    let cx = Cx { kind: read.spec().kind, ..Cx::new(pages, &tab, &clipboard, pages.runtime.now() + READ_MS) };
    perform::steadily(&cx, READ_MS, async || gather(&cx, read, url.to_string()).await).await
}

async fn gather(cx: &Cx<'_>, read: &Read, url: String) -> Result<Output, Failure> {
    let markdown = async |url, max| inside::markdown(cx, url, max).await.map(Output::Markdown);
    match read {
        Read::Markdown(read) => markdown(url, read.max_chars.get()).await,
        Read::Extract(_) => markdown(url, MAX_CHARS).await,
        Read::Links(_) => Ok(Output::Links(LinksResult::bounded(url, in_page(cx, "links", &[], MAX_LINKS).await?))),
        Read::Scrape(Scrape { selectors, .. }) => {
            let selectors: Vec<&str> = selectors.iter().map(|selector| &**selector).collect();
            let found: Vec<Option<Vec<ScrapedElement>>> = in_page(cx, "scrape", &selectors, MAX_SCRAPE_BYTES).await?;
            let scraped = selectors.into_iter().zip(found).map(|(selector, elements)| match elements {
                Some(elements) => Ok(ScrapedSelector { selector: selector.into(), elements }),
                None => Err(Failure::invalid(format!("Invalid scrape: `{selector}` is not a CSS selector."))),
            });
            Ok(Output::Scrape(ScrapeResult::bounded(url, scraped.collect::<Result<_, _>>()?)))
        }
    }
}

async fn in_page<T: DeserializeOwned>(cx: &Cx<'_>, kind: &str, selectors: &[&str], max: usize) -> Result<T, Failure> {
    let args = [json!(kind), json!(selectors), json!(max), json!(MAX_URL_CHARS)].map(Arg::Value);
    let world = cx.tab.world(&cx.tab.target_id).await?;
    Ok(world.run(include_str!("quick_read.js"), args.into()).await?)
}
