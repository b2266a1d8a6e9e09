//! A look as text. Nothing that a page writes can pass for a ref, or for the control before one.

use std::fmt::Write;

use super::facts::{Piece, Thing};
use crate::vault::is_invisible;

/// A longer line is broken before its next control, so that changes and searches stay short.
const LONG_LINE_BYTES: usize = 1_500;
const MAX_INDENT: u16 = 8;
/// A page's text is kept from spelling `role "name"` with any of these.
const ROLES: &[&str] = &[
    "button",
    "checkbox",
    "clickable",
    "combobox",
    "iframe",
    "link",
    "listbox",
    "menuitem",
    "option",
    "radio",
    "searchbox",
    "slider",
    "switch",
    "tab",
    "textbox",
    "treeitem",
];

impl Thing {
    /// `role "name" state [ref]`
    pub fn line(&self) -> String {
        let mut line = self.role.clone();
        if !self.name.is_empty() {
            let _ = write!(line, " {}", quote(&self.name));
        }
        if let Some(value) = &self.value {
            let _ = write!(line, " = {}", quote(value));
        }
        for state in &self.state {
            let _ = write!(line, " {state}");
        }
        if let Some(name) = &self.r#ref {
            let _ = write!(line, " [{name}]");
        }
        line
    }

    fn line_with_options(&self) -> String {
        let mut line = self.line();
        if !self.options.is_empty() {
            let options: Vec<_> = self.options.iter().map(|option| quote(option)).collect();
            let _ = write!(line, " options: {}", options.join(" "));
        }
        if self.more > 0 {
            let _ = write!(line, " and {} more", self.more);
        }
        line
    }
}

/// The page's text, with each control in its place.
pub fn full(pieces: &[Piece]) -> String {
    let mut writer = Writer::default();
    pieces.iter().for_each(|piece| writer.piece(piece));
    writer.finish()
}

/// Only headings and what can be acted on, one to a line.
pub fn interactive(pieces: &[Piece]) -> String {
    let mut writer = Writer::default();
    let mut in_heading = false;
    for piece in pieces {
        let ends_it = *piece == Piece::Break && writer.prefix.is_empty();
        in_heading = matches!(piece, Piece::Heading(_)) || (in_heading && !ends_it);
        match piece {
            _ if in_heading => writer.piece(piece),
            Piece::Break | Piece::Frame(_) | Piece::FrameEnd => writer.piece(piece),
            Piece::Thing(thing) if thing.role != "img" => {
                writer.piece(piece);
                writer.end_line();
            }
            _ => {}
        }
    }
    writer.finish()
}

/// The words alone, as [`fold`] leaves them.
pub fn words(pieces: &[Piece]) -> String {
    let mut words = String::new();
    for piece in pieces {
        match piece {
            Piece::Text(text) => words.push_str(text),
            Piece::Thing(thing) => {
                words.push_str(&thing.name);
                words.extend(thing.value.iter().flat_map(|value| [" ", value]));
            }
            _ => words.push(' '),
        }
    }
    fold(&words)
}

/// For comparing text as people type it, whatever its case and spacing.
pub fn fold(text: &str) -> String {
    let shown: String = text.chars().filter(|character| !is_invisible(*character) && *character != '\u{ad}').collect();
    shown.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase()
}

/// The lines that hold `wanted`, each under its heading, and with the next line if that has the control.
pub fn find(text: &str, wanted: &str) -> String {
    let wanted = fold(wanted);
    let mut found = Vec::new();
    let (mut heading, mut wants_control) = (None, false);
    for line in text.lines() {
        let matches = fold(line).contains(&wanted) || fold(&line.replace('\\', "")).contains(&wanted);
        let has_control = without_refs(line).len() < line.len();
        if line.starts_with('#') {
            heading = (!matches).then_some(line);
        }
        if matches || (wants_control && has_control && !line.starts_with(['#', '-', '|'])) {
            found.extend(heading.take());
            found.push(line);
        }
        wants_control = matches && !has_control;
    }
    found.join("\n")
}

/// For a line that is gone, whose refs would only mislead.
pub fn without_refs(line: &str) -> String {
    let mut parts = line.split(" [");
    let mut kept = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        match ref_at_start(part) {
            Some((_, rest)) => kept.push_str(rest),
            None => kept.extend([" [", part]),
        }
    }
    kept
}

pub fn refs_in(line: &str) -> impl Iterator<Item = &str> {
    line.split(" [").skip(1).filter_map(ref_at_start).map(|(name, _)| name)
}

fn ref_at_start(text: &str) -> Option<(&str, &str)> {
    text.split_once(']').filter(|(name, _)| super::refs::Address::parse(name).is_some())
}

pub fn quote(text: &str) -> String {
    let mut quoted = String::with_capacity(text.len() + 2);
    quoted.push('"');
    let mut bracket = Bracket::default();
    for character in text.chars() {
        match character {
            '\n' => quoted.push_str("\\n"),
            '\t' => quoted.push_str("\\t"),
            '"' | '\\' => quoted.extend(['\\', character]),
            ']' if bracket.is_open => quoted.push_str("\\]"),
            _ if is_invisible(character) => continue,
            _ if character.is_whitespace() => quoted.push(' '),
            _ => quoted.push(character),
        }
        bracket.see(character);
    }
    quoted.push('"');
    quoted
}

/// Follows the text after a `[`, for as long as it could be a ref.
#[derive(Default)]
struct Bracket {
    is_open: bool,
    has_letter: bool,
    has_digit: bool,
}

impl Bracket {
    fn see(&mut self, character: char) {
        match character {
            '[' => *self = Self { is_open: true, ..Self::default() },
            'a'..='z' | 'A'..='Z' => self.has_letter = true,
            '0'..='9' => self.has_digit = true,
            _ if character.is_ascii() || character.is_alphanumeric() => self.is_open = false,
            _ => {}
        }
    }
}

#[derive(Default)]
struct Writer {
    text: String,
    line_start: usize,
    /// What starts the next line that has anything on it.
    prefix: String,
    space_due: bool,
    after_thing: bool,
    bracket: Bracket,
}

impl Writer {
    fn piece(&mut self, piece: &Piece) {
        match piece {
            Piece::Break => self.end_line(),
            Piece::Text(text) => text.chars().for_each(|character| self.character(character)),
            Piece::Verbatim(indent) => {
                self.prefix.extend(indent.chars().filter(|character| " \t".contains(*character)))
            }
            Piece::Tag(_) => {}
            Piece::Cell => self.token("|"),
            Piece::Heading(level) => {
                self.end_line();
                self.prefix = format!("{} ", "#".repeat(usize::from(*level).clamp(1, 6)));
            }
            Piece::Item { depth, number } => {
                self.end_line();
                let indent = "  ".repeat((*depth).min(MAX_INDENT).into());
                self.prefix = number.map_or_else(|| format!("{indent}- "), |number| format!("{indent}{number}. "));
            }
            Piece::Thing(thing) => {
                if self.text.len() - self.line_start > LONG_LINE_BYTES {
                    self.end_line();
                }
                self.token(&thing.line_with_options());
            }
            Piece::Frame(frame) => self.own_line(&frame.line()),
            Piece::FrameEnd => self.own_line("(end of iframe)"),
        }
    }

    fn character(&mut self, character: char) {
        if character.is_whitespace() {
            self.space_due = true;
            self.bracket.see(' ');
        } else if !is_invisible(character) {
            if self.after_thing && ".,;:!?)]".contains(character) && !self.text.ends_with('|') {
                self.after_thing = false;
            }
            self.open();
            let Bracket { is_open, has_letter, has_digit } = self.bracket;
            let forges = match character {
                ']' => is_open && has_letter && has_digit,
                '"' => self.text.strip_suffix(' ').is_some_and(|text| ROLES.iter().any(|role| text.ends_with(role))),
                _ => false,
            };
            self.text.extend(forges.then_some('\\'));
            self.text.push(character);
            self.bracket.see(character);
        }
    }

    fn token(&mut self, token: &str) {
        self.space_due |= !self.text.ends_with(['(', '[']);
        self.open();
        self.text.push_str(token);
        self.after_thing = true;
        self.bracket = Bracket::default();
    }

    fn own_line(&mut self, line: &str) {
        self.end_line();
        self.token(line);
        self.end_line();
    }

    fn open(&mut self) {
        if self.text.len() == self.line_start {
            self.text.push_str(&std::mem::take(&mut self.prefix));
        } else if self.space_due || self.after_thing {
            self.text.push(' ');
        }
        (self.space_due, self.after_thing) = (false, false);
    }

    fn end_line(&mut self) {
        if self.text.len() > self.line_start {
            self.text.push('\n');
            self.line_start = self.text.len();
            self.prefix.clear();
            self.bracket = Bracket::default();
        } else if self.prefix.trim().is_empty() {
            self.prefix.clear();
        }
    }

    fn finish(mut self) -> String {
        self.text.truncate(self.text.trim_end().len());
        self.text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(text: &str) -> Piece {
        Piece::Text(text.into())
    }

    fn link(name: &str) -> Piece {
        Piece::Thing(Box::new(Thing {
            role: "link".into(),
            name: name.into(),
            r#ref: Some("a7".into()),
            ..Thing::default()
        }))
    }

    #[test]
    fn controls_stand_in_running_text() {
        let item = Piece::Item { depth: 1, number: Some(3) };
        let pieces = [
            Piece::Heading(2),
            Piece::Break,
            text(" Tides "),
            Piece::Break,
            item,
            text("See"),
            link("times"),
            text("."),
        ];
        assert_eq!(full(&pieces), "## Tides\n  3. See link \"times\" [a7].");
        assert_eq!(interactive(&pieces), "## Tides\nlink \"times\" [a7]");
        assert_eq!(without_refs("See link \"times\" [a7]. [sic]"), "See link \"times\". [sic]");
    }

    #[test]
    fn code_keeps_its_brackets() {
        assert_eq!(full(&[text("a[0] + b[i]")]), "a[0] + b[i]");
    }

    #[test]
    fn no_text_makes_a_ref_or_a_control() {
        const PARTS: &[&str] = &["[", " [", "]", "b", "2", "\"", " ", "\n", "\\", "\u{200b}", "button", "\u{e0041}"];
        let mut random = fastrand::Rng::with_seed(4);
        for _ in 0..20_000 {
            let mut any = || (0..random.usize(..7)).map(|_| PARTS[random.usize(..PARTS.len())]).collect::<String>();
            let shown = full(&[text(&any()), text(&any()), link(&format!("{}.", any())), text(&any())]);
            assert_eq!(refs_in(&shown.replace('[', " [")).collect::<Vec<_>>(), ["a7"], "{shown}");
            assert!(!shown.contains("button \"") && !shown.contains('\n'), "{shown}");
        }
    }

    #[test]
    fn find_gives_the_heading_and_the_control_that_follows() {
        let page = "# Fruit\nPears\nbutton \"Buy\" [a1]\nPlums\nbutton \"Buy\" [a2]";
        assert_eq!(find(page, " PLUMS "), "# Fruit\nPlums\nbutton \"Buy\" [a2]");
    }
}
