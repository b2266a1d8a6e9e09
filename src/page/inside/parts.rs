//! Long text in parts. A cursor continues the very text that was cut, whatever the page has done since.

use std::cell::RefCell;
use std::collections::VecDeque;

use crate::operation::action::{Cursor, token_overflow};
use crate::operation::bounds::{MAX_CHARS, MAX_SNAPSHOT_BYTES};
use crate::operation::{Failure, Whole};

/// Leaves room under 25,000 for what an answer says around its part.
const MAX_PART_TOKENS: usize = 23_500;
/// The oldest texts are forgotten past this, but never the newest.
const MAX_KEPT_BYTES: usize = 1 << 20;

pub struct Part {
    pub text: String,
    pub truncated: bool,
    pub cursor: Option<String>,
}

#[derive(Default)]
pub struct Parts {
    kept: RefCell<VecDeque<(String, String)>>,
}

impl Parts {
    /// Gives a cursor only to a caller who asked for parts. `name` is letters and digits, and never comes twice.
    pub fn first(&self, name: String, text: String, max_chars: Option<u32>) -> Part {
        let Some(max_chars) = max_chars else {
            let (head, rest) = split(&text, text.floor_char_boundary(MAX_SNAPSHOT_BYTES));
            return Part { text: head.to_owned(), truncated: !rest.is_empty(), cursor: None };
        };
        let part = part_of(&name, &text, &text, max_chars);
        if part.truncated {
            while self.bytes() > MAX_KEPT_BYTES.saturating_sub(text.len()) {
                self.kept.borrow_mut().pop_front();
            }
            self.kept.borrow_mut().push_back((name, text));
        }
        part
    }

    pub fn next(&self, cursor: &Cursor, max_chars: Option<Whole<1, MAX_CHARS>>) -> Result<Part, Failure> {
        let part = || {
            let (name, offset) = cursor.trim().split_once('.')?;
            let kept = self.kept.borrow();
            let (_, text) = kept.iter().find(|(each, _)| each == name)?;
            Some(part_of(name, text, text.get(offset.parse().ok()?..)?, max_chars.map_or(MAX_CHARS, Whole::get)))
        };
        part().ok_or_else(|| {
            Failure::invalid("This `cursor` is not from this tab, or is too old. Start again without it.")
        })
    }

    pub fn bytes(&self) -> usize {
        self.kept.borrow().iter().map(|(_, text)| text.len()).sum()
    }

    pub fn forget(&self) {
        self.kept.take();
    }
}

fn part_of(name: &str, whole: &str, unread: &str, max_chars: u32) -> Part {
    let past_chars = (unread.len() > max_chars as usize).then(|| unread.char_indices().nth(max_chars as usize));
    let by_chars = past_chars.flatten().map_or(unread.len(), |(index, _)| index);
    let end =
        token_overflow(unread, MAX_PART_TOKENS).map_or(by_chars, |end| by_chars.min(unread.floor_char_boundary(end)));
    let (head, rest) = split(unread, end);
    let cursor = (!rest.is_empty()).then(|| format!("{name}.{}", whole.len() - rest.len()));
    Part { text: head.to_owned(), truncated: cursor.is_some(), cursor }
}

/// Splits at or before `end`: between lines if it can, or else after a ref, or else between words.
pub fn split(text: &str, end: usize) -> (&str, &str) {
    let Some((head, rest)) = text.split_at_checked(end).filter(|(_, rest)| !rest.is_empty()) else { return (text, "") };
    let line_end = if rest.starts_with('\n') { Some(end) } else { head.rfind('\n') };
    let line_end = line_end.filter(|index| *index > 0 && end - index < 4_000);
    let word_end = || head.rfind("] ").map(|index| index + 2).filter(|index| *index > end / 2);
    let at = line_end.or_else(word_end).or_else(|| head.rfind(' ').map(|index| index + 1)).unwrap_or(end);
    let (head, rest) = text.split_at_checked(at).unwrap_or((head, rest));
    (head, rest.trim_prefix('\n'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_are_within_bounds_and_lose_only_line_ends() {
        let mut random = fastrand::Rng::with_seed(9);
        for _ in 0..500 {
            let text: String =
                (0..random.usize(..200)).map(|_| ["a", "🦪", " ", "\n", "] "][random.usize(..5)]).collect();
            let max = random.u32(1..40);
            let parts = Parts::default();
            let mut part = parts.first("p1".into(), text.clone(), Some(max));
            let mut joined = String::new();
            loop {
                assert!(part.text.chars().count() <= max as usize);
                joined += &part.text;
                let Some(cursor) = part.cursor else { break };
                part = parts.next(&cursor.parse().unwrap(), Whole::try_from(f64::from(max)).ok()).unwrap();
            }
            assert_eq!(joined.replace('\n', ""), text.replace('\n', ""));
        }
    }

    #[test]
    fn a_made_up_cursor_is_refused() {
        let parts = Parts::default();
        parts.first("p1".into(), "🦪🦪🦪".into(), Some(1));
        for cursor in ["p1", "p1.1", "p1.999", "p2.4", "p1.-4"] {
            assert!(parts.next(&cursor.parse().unwrap(), None).is_err(), "{cursor}");
        }
    }
}
