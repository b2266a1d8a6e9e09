//! The Quick Reads. Their results bound themselves, so it does not matter who did the reading.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::bounds::{
    DEFAULT_MARKDOWN_CHARS, MAX_CHARS, MAX_EXTRACT_BYTES, MAX_LINKS, MAX_PROMPT_CHARS, MAX_SCRAPE_BYTES,
    MAX_SELECTOR_CHARS, MAX_SELECTORS, MAX_URL_CHARS,
};
use super::{Effect, Failure, Kind, List, Recovery, Spec, Text, Whole, cut_to_bytes, cut_to_chars};

family!(
    /// Reads one page, with no lease.
    Read in Read: Markdown, Links, Scrape, Extract
);

impl Read {
    pub fn url(&self) -> &str {
        match self {
            Self::Markdown(Markdown { url, .. })
            | Self::Links(Links { url })
            | Self::Scrape(Scrape { url, .. })
            | Self::Extract(Extract { url, .. }) => url,
        }
    }
}

/// Read a URL as markdown, after its scripts have run. Needs no lease.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Markdown {
    pub url: Text<0, MAX_URL_CHARS>,
    #[serde(default = "Whole::<1, MAX_CHARS>::of::<DEFAULT_MARKDOWN_CHARS>")]
    pub max_chars: Whole<1, MAX_CHARS>,
}

impl Kind for Markdown {
    const SPEC: Spec = Spec::new("markdown", Effect::Reads).nested().basic(&["url", "maxChars"]);
    type Result = MarkdownResult;
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct MarkdownResult {
    pub url: String,
    pub text: String,
    pub truncated: bool,
}

impl MarkdownResult {
    pub fn bounded(url: String, mut text: String, max_chars: u32) -> Self {
        let truncated = cut_to_chars(&mut text, max_chars as usize);
        Self { url, text, truncated }
    }
}

/// List the links on a URL, 500 at most. Needs no lease.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Links {
    pub url: Text<0, MAX_URL_CHARS>,
}

impl Kind for Links {
    const SPEC: Spec = Spec::new("links", Effect::Reads).basic(&["url"]);
    type Result = LinksResult;
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LinksResult {
    pub url: String,
    pub links: Vec<String>,
    pub truncated: bool,
}

impl LinksResult {
    /// Keeps the first of each link. One too long to be opened is left out, since half a URL is a wrong URL.
    pub fn bounded(url: String, found: Vec<String>) -> Self {
        let mut result = Self { url, links: Vec::new(), truncated: false };
        for link in found {
            if result.links.contains(&link) {
                continue;
            }
            if result.links.len() == MAX_LINKS {
                result.truncated = true;
                break;
            }
            if link.len() > MAX_URL_CHARS { result.truncated = true } else { result.links.push(link) }
        }
        result
    }
}

/// Get the text and inner HTML of what CSS selectors match on a URL, 64 KiB at most. Needs no lease.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Scrape {
    pub url: Text<0, MAX_URL_CHARS>,
    pub selectors: List<Text<1, MAX_SELECTOR_CHARS>, 1, MAX_SELECTORS>,
}

impl Kind for Scrape {
    const SPEC: Spec = Spec::new("scrape", Effect::Reads).nested().basic(&["url", "selectors"]);
    type Result = ScrapeResult;
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ScrapeResult {
    pub url: String,
    pub result: Vec<ScrapedSelector>,
    pub truncated: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ScrapedSelector {
    pub selector: String,
    pub elements: Vec<ScrapedElement>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ScrapedElement {
    pub text: String,
    pub html: String,
}

impl ScrapeResult {
    /// Keeps the whole result, as JSON, within the bound. Selectors share it, so that a greedy one cannot hide the rest.
    pub fn bounded(url: String, mut found: Vec<ScrapedSelector>) -> Self {
        let mut matches: Vec<_> =
            found.iter_mut().map(|found| std::mem::take(&mut found.elements)).enumerate().collect();
        let mut scraped = Self { url, result: found, truncated: false };
        let mut room = MAX_SCRAPE_BYTES.saturating_sub(json_len(&scraped));
        matches.sort_by_cached_key(|(_, elements)| json_len(elements));
        for (sharers, (index, elements)) in (1..=matches.len()).rev().zip(matches) {
            let (kept, truncated) = fit_elements(elements, room / sharers);
            room -= json_len(&kept) - "[]".len();
            scraped.result[index].elements = kept;
            scraped.truncated |= truncated;
        }
        scraped
    }
}

fn fit_elements(elements: Vec<ScrapedElement>, mut room: usize) -> (Vec<ScrapedElement>, bool) {
    let mut kept = Vec::new();
    for element in elements {
        match room.checked_sub(json_len(&element) + ",".len()) {
            Some(left) => room = left,
            None => {
                kept.extend(shorten(element, room.saturating_sub(",".len())));
                return (kept, true);
            }
        }
        kept.push(element);
    }
    (kept, false)
}

/// Shrinks in rounds, because escapes make JSON longer than its text.
fn shorten(mut element: ScrapedElement, room: usize) -> Option<ScrapedElement> {
    let mut each = room;
    while each > 0 {
        cut_to_bytes(&mut element.text, each);
        cut_to_bytes(&mut element.html, each);
        if json_len(&element) <= room {
            return Some(element).filter(|element| *element != ScrapedElement::default());
        }
        each = each * 7 / 8;
    }
    None
}

fn json_len(value: &impl Serialize) -> usize {
    serde_json::to_vec(value).map_or(0, |json| json.len())
}

/// Have a language model pull the JSON that `prompt` describes out of a URL. Needs no lease.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Extract {
    pub url: Text<0, MAX_URL_CHARS>,
    pub prompt: Text<1, MAX_PROMPT_CHARS>,
}

impl Kind for Extract {
    const SPEC: Spec = Spec::new("extract", Effect::Reads).nested().basic(&["url", "prompt"]);
    type Result = ExtractResult;
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ExtractResult {
    pub url: String,
    pub result: Value,
}

impl ExtractResult {
    /// JSON cannot be cut, so too much of it is a failure.
    pub fn bounded(url: String, result: Value) -> Result<Self, Failure> {
        if json_len(&result) > MAX_EXTRACT_BYTES {
            let message = format!("The extracted data is larger than {MAX_EXTRACT_BYTES} bytes. Ask for less.");
            return Err(Failure::upstream("extract", None, Recovery::None, message));
        }
        Ok(Self { url, result })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn matches(selector: &str, count: usize, text: &str) -> ScrapedSelector {
        let element = ScrapedElement { text: text.into(), html: text.into() };
        ScrapedSelector { selector: selector.into(), elements: vec![element; count] }
    }

    #[test]
    fn a_greedy_selector_leaves_room_for_the_others() {
        let found = vec![matches("body", 1, &"🦪\"".repeat(90_000)), matches("h1", 2, "Tides")];
        let scraped = ScrapeResult::bounded("https://example.com/".into(), found);
        assert!(scraped.truncated);
        assert_eq!(scraped.result[1], matches("h1", 2, "Tides"));
        assert!(scraped.result[0].elements[0].text.len() > 20_000);
    }

    #[test]
    fn a_scrape_never_exceeds_its_bound_and_says_when_it_was_cut() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..60 {
            let found: Vec<_> = (0..random.usize(1..=MAX_SELECTORS))
                .map(|_| {
                    let piece = ["a", "\u{1}", "é", "🦪", "\""][random.usize(..5)];
                    matches("p", random.usize(..12), &piece.repeat(random.usize(..1_500)))
                })
                .collect();
            let scraped = ScrapeResult::bounded("https://example.com/".into(), found.clone());
            assert!(json_len(&scraped) <= MAX_SCRAPE_BYTES);
            assert_eq!(scraped.truncated, scraped.result != found);
        }
    }

    #[test]
    fn links_are_distinct_and_bounded() {
        let links = |count: usize| (0..count).flat_map(|n| vec![format!("https://example.com/{n}"); 2]).collect();
        let exact = LinksResult::bounded(String::new(), links(MAX_LINKS));
        assert_eq!((exact.links.len(), exact.truncated), (MAX_LINKS, false));
        let over = LinksResult::bounded(String::new(), links(MAX_LINKS + 1));
        assert_eq!((over.links, over.truncated), (exact.links, true));
    }
}
