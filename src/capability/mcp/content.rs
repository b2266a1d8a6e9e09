//! A tool's result, as a model reads it.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use super::FileLink;
use super::budget::fit;
use crate::operation::bounds::MAX_SCREENSHOT_BYTES;
use crate::operation::{Failure, File, OpenResult, Output, ScrapeResult, StatusResult};

/// An agent can have thousands reserved.
const MAX_LISTED_LEASES: usize = 100;

pub fn output(output: Output) -> Value {
    text(match output {
        Output::Page { report, .. } => report.text(),
        Output::Opened(lease) => opened(lease),
        Output::Closed(_) => "Closed.".into(),
        Output::Markdown(page) => read(&page.url, &page.text, page.truncated),
        Output::Links(page) => read(&page.url, &page.links.join("\n"), page.truncated),
        Output::Scrape(page) => read(&page.url, &matches(&page), page.truncated),
        Output::Status(StatusResult::All { leases }) if leases.len() > MAX_LISTED_LEASES => {
            json!({ "leases": leases[..MAX_LISTED_LEASES], "omitted": leases.len() - MAX_LISTED_LEASES }).to_string()
        }
        other => Value::from(other.fields()).to_string(),
    })
}

/// The id goes on the last line, which a reader trusts and so must not be the page's to write.
fn opened(OpenResult { lease_id, url, changes, .. }: OpenResult) -> String {
    let Some(page) = changes.or(url.map(|url| format!("url: {url}"))) else { return format!("leaseId: {lease_id}") };
    match page.rsplit_once('\n') {
        Some((page, last)) if last.starts_with("cursor: ") => format!("{page}\nleaseId: {lease_id} {last}"),
        _ => format!("{page}\nleaseId: {lease_id}"),
    }
}

fn read(url: &str, body: &str, truncated: bool) -> String {
    let body = if body.is_empty() { "Nothing was found." } else { body };
    let more = if truncated { "\n[Cut short. Open the page in a lease to read it all.]" } else { "" };
    format!("url: {url}\n{body}{more}")
}

fn matches(scraped: &ScrapeResult) -> String {
    let lines = scraped.result.iter().flat_map(|found| {
        let heading = format!("{}: {} found", json!(found.selector), found.elements.len());
        [heading].into_iter().chain(found.elements.iter().map(|element| json!(element).to_string()))
    });
    lines.collect::<Vec<_>>().join("\n")
}

pub fn handed_off(link: Option<String>) -> Value {
    let asked = "A person has been asked to take over. Call browser_wait with `handback: true`, then take a snapshot.";
    text(link.map_or(asked.into(), |link| format!("{asked} If you can reach them, give them this link.\nlink: {link}")))
}

pub async fn image(file: File) -> Result<Value, Failure> {
    let mut image = json!({ "type": "image", "mimeType": file.content_type });
    image["data"] = BASE64_STANDARD.encode(file.body.collect(MAX_SCREENSHOT_BYTES).await?).into();
    Ok(result(image))
}

pub fn link(name: &str, content_type: &str, FileLink { url, bytes, expires_in_ms }: &FileLink) -> Value {
    let seconds = expires_in_ms / 1000;
    text(format!("{} ({content_type}, {bytes} bytes). The link works for {seconds} s.\nurl: {url}", json!(name)))
}

pub fn failure(failure: &Failure) -> Value {
    let cause = json!(failure.cause);
    let tag = cause["_tag"].as_str().unwrap_or_default().trim_start_matches("CloudBrowser");
    let reason = cause["reason"].as_str().map_or_default(|reason| format!(" ({reason})"));
    let mut result = text(format!("{tag}{reason}: {failure}"));
    result["isError"] = true.into();
    result
}

fn text(text: String) -> Value {
    result(Value::from_iter([("type", "text".to_owned()), ("text", fit(text))]))
}

fn result(block: Value) -> Value {
    Value::from_iter([("content", vec![block])])
}
