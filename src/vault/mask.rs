use std::borrow::Cow;

use aho_corasick::{AhoCorasick, MatchKind};

const MASK: &str = "•••";

/// Hides some values wherever they stand in a text.
#[derive(Default)]
pub struct Mask(Option<AhoCorasick>);

impl Mask {
    pub fn new(values: &[String]) -> Self {
        let matcher = || AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(values).ok();
        Self(if values.is_empty() { None } else { matcher() })
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    pub fn apply<'a>(&self, text: &'a str) -> Cow<'a, str> {
        match &self.0 {
            Some(matcher) if matcher.is_match(text) => {
                matcher.replace_all(text, &vec![MASK; matcher.patterns_len()]).into()
            }
            _ => text.into(),
        }
    }
}
