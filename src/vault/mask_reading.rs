//! A text with its escapes undone, which remembers where each of its bytes came from.

use std::ops::Range;

/// Those that escaping functions write. Latin-1's run from U+00A0.
const ENTITIES: &[(&str, char)] =
    &[("amp", '&'), ("lt", '<'), ("gt", '>'), ("quot", '"'), ("apos", '\''), ("euro", '€')];
const LATIN1_ENTITIES: &str = "nbsp iexcl cent pound curren yen brvbar sect uml copy ordf laquo not shy reg macr deg \
    plusmn sup2 sup3 acute micro para middot cedil sup1 ordm raquo frac14 frac12 frac34 iquest Agrave Aacute Acirc Atilde \
    Auml Aring AElig Ccedil Egrave Eacute Ecirc Euml Igrave Iacute Icirc Iuml ETH Ntilde Ograve Oacute Ocirc Otilde Ouml \
    times Oslash Ugrave Uacute Ucirc Uuml Yacute THORN szlig agrave aacute acirc atilde auml aring aelig ccedil egrave \
    eacute ecirc euml igrave iacute icirc iuml eth ntilde ograve oacute ocirc otilde ouml divide oslash ugrave uacute \
    ucirc uuml yacute thorn yuml";
const MAX_ENTITY_BYTES: usize = 12;

#[derive(Default)]
pub struct Reading {
    pub text: String,
    /// For each byte, the bytes of the original that its character stands for. Empty if it is the original.
    sources: Vec<Range<u32>>,
}

impl Reading {
    pub fn of(text: &str) -> Self {
        Self { text: text.into(), sources: Vec::new() }
    }

    pub fn source(&self, range: Range<usize>) -> Range<usize> {
        match (self.sources.get(range.start), self.sources.get(range.end.saturating_sub(1))) {
            (Some(first), Some(last)) => first.start as usize..last.end as usize,
            _ => range,
        }
    }

    /// With one layer of escapes undone, if it has any.
    pub fn unescaped(&self) -> Option<Self> {
        let mut starts = self.text.match_indices(['%', '&', '\\']);
        starts.find(|(index, _)| self.text.get(*index..).and_then(escape_at).is_some())?;
        let mut next = Self::default();
        let mut index = 0;
        while let Some(rest) = self.text.get(index..)
            && let Some(first) = rest.chars().next()
        {
            let (character, length) = escape_at(rest).unwrap_or((first, first.len_utf8()));
            next.push(character, self.source(index..index + length));
            index += length;
        }
        Some(next)
    }

    /// In lower case, without spacing. A `+` goes too, since it may stand for a space.
    pub fn essence(&self) -> Self {
        let mut next = Self::default();
        for (index, character) in self.text.char_indices().filter(|(_, character)| !is_spacing(*character)) {
            for lower in character.to_lowercase() {
                next.push(lower, self.source(index..index + character.len_utf8()));
            }
        }
        next
    }

    /// Whether the byte beside a range is base64 too, with no spacing between them in the original.
    pub fn is_base64_edge(&self, index: usize, range: Range<usize>) -> bool {
        let is_base64 = |byte: &u8| byte.is_ascii_alphanumeric() || b"/-_".contains(byte);
        let (edge, core) = (self.source(index..index + 1), self.source(range));
        self.text.as_bytes().get(index).is_some_and(is_base64) && (edge.end == core.start || edge.start == core.end)
    }

    fn push(&mut self, character: char, source: Range<usize>) {
        self.text.push(character);
        self.sources.resize(self.text.len(), source.start as u32..source.end as u32);
    }
}

/// Characters that show nothing. Whatever drops any from a masked text must drop no others, or it could rejoin a secret.
pub fn is_invisible(character: char) -> bool {
    (character.is_control() && !character.is_whitespace())
        || matches!(character, '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}')
        || matches!(character, '\u{feff}' | '\u{e0000}'..='\u{e007f}')
}

fn is_spacing(character: char) -> bool {
    character.is_whitespace()
        || is_invisible(character)
        || matches!(character, '+' | '\u{ad}' | '\u{200c}' | '\u{200d}')
}

/// The character that an escape at the start of `text` stands for, and the escape's length.
fn escape_at(text: &str) -> Option<(char, usize)> {
    match text.as_bytes().first()? {
        b'%' => percent(text),
        b'&' => entity(text),
        b'\\' => backslash(text),
        _ => None,
    }
}

fn hex(text: &str, digits: Range<usize>) -> Option<u32> {
    text.get(digits)?.chars().try_fold(0_u32, |value, digit| value.checked_mul(16)?.checked_add(digit.to_digit(16)?))
}

fn percent(text: &str) -> Option<(char, usize)> {
    let byte = |at: usize| hex(text.get(3 * at..)?.strip_prefix('%')?, 0..2).map(|byte| byte as u8);
    let bytes: Vec<u8> = (0..4).map_while(byte).collect();
    match bytes.utf8_chunks().next()?.valid().chars().next() {
        Some(character) => Some((character, 3 * character.len_utf8())),
        // A form on a Latin-1 page.
        None => Some((char::from(*bytes.first()?), 3)),
    }
}

fn entity(text: &str) -> Option<(char, usize)> {
    let end = text.bytes().take(MAX_ENTITY_BYTES).position(|byte| byte == b';')?;
    let name = text.get(1..end)?;
    let character = match name.strip_prefix('#') {
        Some(number) if number.starts_with(['x', 'X']) => char::from_u32(hex(number, 1..number.len())?),
        Some(number) => char::from_u32(number.parse().ok()?),
        None => {
            let latin1 = LATIN1_ENTITIES.split(' ').zip('\u{a0}'..);
            ENTITIES.iter().copied().chain(latin1).find(|(each, _)| *each == name).map(|(_, character)| character)
        }
    };
    Some((character?, end + 1))
}

fn backslash(text: &str) -> Option<(char, usize)> {
    let unit = |at: usize| hex(text.get(6 * at..)?.strip_prefix("\\u")?, 0..4).map(|unit| unit as u16);
    match text.get(1..)?.chars().next()? {
        'u' => {
            let character = char::decode_utf16((0..2).map_while(unit)).next()?.ok()?;
            Some((character, 6 * character.len_utf16()))
        }
        'x' => Some((char::from_u32(hex(text, 2..4)?)?, 4)),
        'n' | 'r' | 't' | 'b' | 'f' => Some((' ', 2)),
        character => character.is_ascii_punctuation().then_some((character, 2)),
    }
}
