//! Finding secrets in text, however a page has spelled them.

use std::borrow::Cow;
use std::ops::Range;

use aho_corasick::AhoCorasick;
use base64::Engine;
use base64::engine::general_purpose::{STANDARD_NO_PAD, URL_SAFE_NO_PAD};

use super::MIN_SECRET_CHARS;
use super::mask_reading::Reading;

/// As when a URL inside a URL is put into JSON.
const MAX_LAYERS: usize = 3;
/// A search takes many times its text's size in memory, so a long text is searched a window at a time.
const WINDOW_BYTES: usize = 192 << 10;
const OVERLAP_BYTES: usize = 64 << 10;

/// Hides some values wherever they stand in a text: plain, escaped for a URL, HTML or JSON, or in base64, and whatever
/// their letter case and spacing.
#[derive(Default)]
pub struct Mask {
    matcher: Option<AhoCorasick>,
    /// The patterns from here on are base64.
    first_base64: usize,
}

impl Mask {
    /// What stands in a secret's place.
    pub const DOTS: &str = "•••";

    pub fn new(values: &[String]) -> Self {
        let values = || values.iter().filter(|value| value.chars().count() >= MIN_SECRET_CHARS);
        // A value may itself look escaped, and is then read as the text around it is.
        let in_json = values().map(|value| value.replace('\\', "\\\\").replace('"', "\\\""));
        let spellings: Vec<_> = values().cloned().chain(in_json).collect();
        let plain = spellings.iter().flat_map(|value| layers(value).map(|layer| layer.essence().text));
        let mut patterns: Vec<_> = plain.filter(|pattern| pattern.chars().nth(1).is_some()).collect();
        patterns.sort();
        patterns.dedup();
        let first_base64 = patterns.len();
        patterns.extend(values().flat_map(|value| base64_cores(value)).map(|core| Reading::of(&core).essence().text));
        patterns.retain(|pattern| !pattern.is_empty());
        // Building fails only past two billion states, and a lease's values are bounded far below that.
        Self { matcher: (!patterns.is_empty()).then(|| AhoCorasick::new(patterns).ok()).flatten(), first_base64 }
    }

    pub fn is_empty(&self) -> bool {
        self.matcher.is_none()
    }

    pub fn apply<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let found = self.find(text);
        if found.is_empty() { text.into() } else { blot(text, 0, &found).into() }
    }

    /// Masks texts that follow one another, so that a secret may run from one into the next.
    pub fn apply_across(&self, texts: &mut [&mut String]) {
        if self.is_empty() {
            return;
        }
        let found = self.find(&texts.iter().map(|text| text.as_str()).collect::<String>());
        let mut start = 0;
        for text in texts {
            let end = start + text.len();
            let first = found.partition_point(|range| range.end <= start);
            let own = found.get(first..found.partition_point(|range| range.start < end)).unwrap_or_default();
            if !own.is_empty() && !text.trim().is_empty() {
                **text = blot(text, start, own);
            }
            start = end;
        }
    }

    /// In order, and apart from one another.
    fn find(&self, text: &str) -> Vec<Range<usize>> {
        let Some(matcher) = &self.matcher else { return Vec::new() };
        let mut found = Vec::new();
        let windows = (0..text.len()).step_by(WINDOW_BYTES).filter_map(|start| {
            let start = text.floor_char_boundary(start);
            Some((start, text.get(start..text.floor_char_boundary(start + WINDOW_BYTES + OVERLAP_BYTES))?))
        });
        for (offset, layer) in windows.flat_map(|(offset, window)| layers(window).map(move |layer| (offset, layer))) {
            let essence = layer.essence();
            for each in matcher.find_overlapping_iter(&essence.text) {
                // The characters on each side of a base64 core hold some bits of the secret too.
                let is_base64 = each.pattern().as_usize() >= self.first_base64;
                let is_edge = |index: usize| is_base64 && essence.is_base64_edge(index, each.range());
                let start = each.start().checked_sub(1).filter(|index| is_edge(*index)).unwrap_or(each.start());
                let range = essence.source(start..each.end() + usize::from(is_edge(each.end())));
                merge(&mut found, offset + range.start..offset + range.end);
            }
        }
        found.sort_by_key(|range| range.start);
        found.into_iter().fold(Vec::new(), |mut apart, range| {
            merge(&mut apart, range);
            apart
        })
    }
}

fn merge(ranges: &mut Vec<Range<usize>>, next: Range<usize>) {
    match ranges.last_mut() {
        Some(last) if next.start < last.end && last.start < next.end => {
            *last = last.start.min(next.start)..last.end.max(next.end);
        }
        _ => ranges.push(next),
    }
}

/// The text as it is, and then with each layer of escapes undone.
fn layers(text: &str) -> impl Iterator<Item = Reading> {
    let mut next = Some(Reading::of(text));
    (0..=MAX_LAYERS).map_while(move |_| {
        let layer = next.take()?;
        next = layer.unescaped();
        Some(layer)
    })
}

/// The characters that the value alone decides, at each of the three places where it may start in a longer text.
fn base64_cores(value: &str) -> Vec<String> {
    let latin1: Option<Vec<u8>> = value.chars().map(|character| u8::try_from(character).ok()).collect();
    let mut cores = Vec::new();
    // `btoa` takes a character for a byte.
    for bytes in [Some(value.as_bytes()), latin1.as_deref()].into_iter().flatten() {
        for (offset, engine) in (0..3).flat_map(|offset| [(offset, STANDARD_NO_PAD), (offset, URL_SAFE_NO_PAD)]) {
            let spelled = engine.encode([&vec![0; offset], bytes].concat());
            cores.extend(spelled.get((offset * 8).div_ceil(6)..(offset + bytes.len()) * 8 / 6).map(str::to_owned));
        }
    }
    cores.sort();
    cores.dedup();
    cores
}

/// `text` starts at `offset` of what the ranges are of.
fn blot(text: &str, offset: usize, ranges: &[Range<usize>]) -> String {
    let mut masked = String::new();
    let mut kept_from = 0;
    for range in ranges {
        masked.push_str(text.get(kept_from..range.start.saturating_sub(offset)).unwrap_or_default());
        masked.push_str(Mask::DOTS);
        kept_from = range.end.saturating_sub(offset);
    }
    masked + text.get(kept_from..).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use base64::engine::general_purpose::STANDARD;
    use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

    use super::*;

    const SECRET: &str = "k3lp \"é\"&<🦪>/7%20+x";

    fn masked(value: &str, text: &str) -> String {
        Mask::new(&[value.into()]).apply(text).into()
    }

    #[test]
    fn every_spelling_is_masked_and_nothing_around_it() {
        for spelling in [
            SECRET,
            "K3LP\n  \"É\"&<🦪>/7%20+X",
            "k3\u{200b}lp\"é\"&<🦪>/7%20+x",
            "k3lp+%22%C3%A9%22%26%3C%F0%9F%A6%AA%3E%2F7%2520%2Bx",
            "k3lp%20%22%c3%a9%22&%3c%f0%9f%a6%aa%3e/7%20+x",
            "k3lp%2520%2522%25C3%25A9%2522%2526%253C%25F0%259F%25A6%25AA%253E%252F7%252520%252Bx",
            "k3lp&nbsp;&quot;&eacute;&#34;&amp;&lt;&#x1F9AA;&gt;/7%20+x",
            r#"k3lp \"\u00e9\"\u0026<\ud83e\uddaa>\/7%20+x"#,
        ] {
            assert_eq!(masked(SECRET, &format!("a={spelling}&b")), "a=•••&b", "{spelling}");
        }
        assert_eq!(masked(SECRET, "k3lp and 100% &amp; \\n"), "k3lp and 100% &amp; \\n");
    }

    #[test]
    fn base64_is_masked_wherever_the_secret_starts() {
        for before in ["", "a", "me", "me:"] {
            let [one, other] = ["hunter2!", "swordfi5"].map(|value| {
                let spelled = STANDARD.encode(format!("{before}{value}?"));
                masked(value, &format!("Basic {}", utf8_percent_encode(&spelled, NON_ALPHANUMERIC)))
            });
            assert!(one == other && one.starts_with("Basic ") && one.contains(Mask::DOTS), "{one} {other}");
        }
    }

    #[test]
    fn secrets_that_overlap_or_are_split_leave_nothing() {
        let mask = Mask::new(&["abcdef".into(), "defghi".into(), "x".into()]);
        assert_eq!(mask.apply("x abcdefghi x"), "x ••• x");
        let mut texts = ["code ab", " ", "cd", "ef.", "ok"].map(String::from);
        mask.apply_across(&mut texts.each_mut());
        assert_eq!(texts, ["code •••", " ", "•••", "•••.", "ok"]);
    }

    #[test]
    fn a_secret_across_two_windows_is_masked_once() {
        let before = "x".repeat(WINDOW_BYTES - 3);
        assert_eq!(masked("hunter2", &format!("{before}hunter2 hunter2")), format!("{before}••• •••"));
    }

    #[test]
    fn any_value_is_masked_in_any_surroundings() {
        const PARTS: &[&str] =
            &["%", "2", "5", "&", "#", "x", ";", "amp", "\\", "u", "d83e", "é", "İ", "🦪", "\"", "a"];
        let mut random = fastrand::Rng::with_seed(6);
        for _ in 0..2000 {
            let mut any =
                |least| (0..random.usize(least..8)).map(|_| PARTS[random.usize(..PARTS.len())]).collect::<String>();
            let (value, before, after) = (any(4), any(0), any(0));
            let mask = Mask::new(std::slice::from_ref(&value));
            let json = serde_json::to_string(&value).unwrap();
            for spelling in [&value, &utf8_percent_encode(&value, NON_ALPHANUMERIC).to_string(), &json] {
                let text = format!("{before}|{spelling}|{after}");
                assert!(!mask.apply(&text).contains(&format!("|{spelling}|")), "{text}");
            }
        }
    }
}
