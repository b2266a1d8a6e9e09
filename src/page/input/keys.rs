//! Keys by name, on a US keyboard.

use serde_json::json;

use super::landing::Event;
use crate::operation::action::Modifier;

const ALT: u8 = 1;
const CONTROL: u8 = 2;
const META: u8 = 4;
const SHIFT: u8 = 8;

/// The name, other spellings, and the key code.
const NAMED: &[(&str, &[&str], u8)] = &[
    ("Backspace", &[], 8),
    ("Tab", &[], 9),
    ("Enter", &["Return"], 13),
    ("Shift", &[], 16),
    ("Control", &["Ctrl", "ControlOrMeta"], 17),
    ("Alt", &["Option"], 18),
    ("Pause", &[], 19),
    ("CapsLock", &[], 20),
    ("Escape", &["Esc"], 27),
    ("PageUp", &["PgUp"], 33),
    ("PageDown", &["PgDn"], 34),
    ("End", &[], 35),
    ("Home", &[], 36),
    ("ArrowLeft", &["Left"], 37),
    ("ArrowUp", &["Up"], 38),
    ("ArrowRight", &["Right"], 39),
    ("ArrowDown", &["Down"], 40),
    ("Insert", &[], 45),
    ("Delete", &["Del"], 46),
    ("Meta", &["Cmd", "Command"], 91),
    ("ContextMenu", &[], 93),
];
const MODIFIERS: [(u8, &str); 4] = [(CONTROL, "Control"), (ALT, "Alt"), (META, "Meta"), (SHIFT, "Shift")];

/// The character, the one that Shift makes of it, the key's name, and the key code.
const PUNCTUATION: &[(char, char, &str, u8)] = &[
    (' ', ' ', "Space", 32),
    (';', ':', "Semicolon", 186),
    ('=', '+', "Equal", 187),
    (',', '<', "Comma", 188),
    ('-', '_', "Minus", 189),
    ('.', '>', "Period", 190),
    ('/', '?', "Slash", 191),
    ('`', '~', "Backquote", 192),
    ('[', '{', "BracketLeft", 219),
    ('\\', '|', "Backslash", 220),
    (']', '}', "BracketRight", 221),
    ('\'', '"', "Quote", 222),
];
const SHIFTED_DIGITS: &str = ")!@#$%^&*(";

pub fn bit_of(modifier: Modifier) -> u8 {
    match modifier {
        Modifier::Alt => ALT,
        Modifier::Control => CONTROL,
        Modifier::Meta => META,
        Modifier::Shift => SHIFT,
    }
}

/// One key, with the modifiers that are held around it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Chord {
    key: String,
    code: String,
    key_code: u8,
    modifiers: u8,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "camelCase")]
pub enum ClipboardCommand {
    Copy,
    Cut,
    Paste,
}

impl Chord {
    /// Reads `Enter`, `ctrl + A` or `Shift++`.
    pub fn parse(text: &str) -> Result<Self, String> {
        let text = if text.chars().count() == 1 { text } else { text.trim() };
        let last = text.char_indices().next_back().map_or(0, |(index, _)| index);
        let (held, key) = match text.get(..last).and_then(|head| head.rfind('+')) {
            Some(plus) => (text.get(..plus), text.get(plus + 1..).unwrap_or_default().trim()),
            None => (None, text),
        };
        let mut modifiers = 0;
        for name in held.into_iter().flat_map(|held| held.split('+')).map(str::trim) {
            let bit = Self::named(name).map_or(0, |chord| chord.own_bit());
            if bit == 0 {
                return Err(format!("`{name}` is not a modifier. Use Control, Shift, Alt or Meta."));
            }
            modifiers |= bit;
        }
        let mut characters = key.chars();
        let mut chord = match (characters.next(), characters.next()) {
            // People write Control+A for the key, and do not mean Shift by it.
            (Some(letter), None) if modifiers != 0 => Self::typing(letter.to_ascii_lowercase()),
            (Some(character), None) => Self::typing(character),
            _ => Self::named(key).ok_or_else(|| {
                format!("`{key}` is not a key. Use one character, or a name such as Enter, Tab or ArrowDown. For text, use `type`.")
            })?,
        };
        if modifiers & SHIFT != 0 {
            let shifted = (' '..='~').map(Self::typing).find(|each| each.code == chord.code && each.modifiers == SHIFT);
            chord = shifted.unwrap_or(chord);
        }
        Ok(Self { modifiers: modifiers | chord.modifiers, ..chord })
    }

    fn named(name: &str) -> Option<Self> {
        let is = |other: &str| other.eq_ignore_ascii_case(&name.replace([' ', '_'], ""));
        let plain = |key: &str, code: String, key_code| Self { key: key.into(), code, key_code, modifiers: 0 };
        if let Some((key, _, key_code)) =
            NAMED.iter().find(|(key, others, _)| is(key) || others.iter().any(|other| is(other)))
        {
            let side = if MODIFIERS.iter().any(|(_, modifier)| modifier == key) { "Left" } else { "" };
            return Some(plain(key, format!("{key}{side}"), *key_code));
        }
        let function = (1..=12).map(|number| (format!("F{number}"), 111 + number)).find(|(key, _)| is(key));
        let function = function.map(|(key, key_code)| plain(&key, key.clone(), key_code));
        function.or_else(|| (' '..='~').map(Self::typing).find(|each| each.modifiers == 0 && is(&each.code)))
    }

    /// The key that types a character. One that the keyboard lacks has no code.
    pub fn typing(character: char) -> Self {
        let digit = |digit: usize| (format!("Digit{digit}"), b'0' + digit as u8);
        let ((code, key_code), shifted) = if matches!(character, '\n' | '\r') {
            return Self { key: "Enter".into(), code: "Enter".into(), key_code: 13, modifiers: 0 };
        } else if character == '\t' {
            return Self { key: "Tab".into(), code: "Tab".into(), key_code: 9, modifiers: 0 };
        } else if character.is_ascii_alphabetic() {
            let capital = character.to_ascii_uppercase();
            ((format!("Key{capital}"), capital as u8), capital == character)
        } else if let Some(value) = character.to_digit(10) {
            (digit(value as usize), false)
        } else if let Some(value) = SHIFTED_DIGITS.find(character) {
            (digit(value), true)
        } else if let Some((plain, _, code, key_code)) =
            PUNCTUATION.iter().find(|row| row.0 == character || row.1 == character)
        {
            (((*code).into(), *key_code), *plain != character)
        } else {
            ((String::new(), 0), false)
        };
        Self { key: character.into(), code, key_code, modifiers: if shifted { SHIFT } else { 0 } }
    }

    /// A key as a person's own keyboard reports it.
    pub fn reported(key: &str, code: &str, key_code: u8, modifiers: u8) -> Self {
        Self { key: key.into(), code: code.into(), key_code, modifiers }
    }

    fn own_bit(&self) -> u8 {
        MODIFIERS.iter().find(|(_, name)| *name == self.key).map_or(0, |(bit, _)| *bit)
    }

    pub fn clipboard_command(&self) -> Option<ClipboardCommand> {
        let (command, shift) = (self.modifiers & (CONTROL | META) != 0, self.modifiers & SHIFT != 0);
        match &*self.code {
            "KeyV" if command => Some(ClipboardCommand::Paste),
            "Insert" if shift => Some(ClipboardCommand::Paste),
            "KeyC" | "Insert" if command && !shift => Some(ClipboardCommand::Copy),
            "KeyX" if command && !shift => Some(ClipboardCommand::Cut),
            "Delete" if self.modifiers == SHIFT => Some(ClipboardCommand::Cut),
            _ => None,
        }
    }

    pub fn may_scroll(&self) -> bool {
        matches!(&*self.code, "PageUp" | "PageDown" | "Home" | "End")
    }

    /// As a `KeyboardEventInit`.
    pub fn event_init(&self) -> serde_json::Value {
        let held = |bit: u8| self.modifiers & bit != 0;
        json!({
            "key": self.key, "code": self.code, "keyCode": self.key_code, "which": self.key_code,
            "altKey": held(ALT), "ctrlKey": held(CONTROL), "metaKey": held(META), "shiftKey": held(SHIFT),
        })
    }

    /// The key going down and up, with no events for its modifiers.
    pub fn stroke(&self) -> [Event; 2] {
        [self.event(true, self.modifiers | self.own_bit()), self.event(false, self.modifiers)]
    }

    /// The modifiers going down, the stroke, and the modifiers going up.
    pub fn events(&self) -> Vec<Event> {
        let (mut downs, mut ups, mut held) = (Vec::new(), Vec::new(), 0);
        for (bit, name) in MODIFIERS.into_iter().filter(|(bit, _)| self.modifiers & bit != 0) {
            ups.extend(Self::named(name).map(|modifier| modifier.event(false, held)));
            held |= bit;
            downs.extend(Self::named(name).map(|modifier| modifier.event(true, held)));
        }
        downs.into_iter().chain(self.stroke()).chain(ups.into_iter().rev()).collect()
    }

    pub fn event(&self, down: bool, modifiers: u8) -> Event {
        let text = match &*self.key {
            _ if !down || modifiers & !SHIFT != 0 => "",
            "Enter" => "\r",
            key if key.chars().count() == 1 => key,
            _ => "",
        };
        let kind = match (down, text) {
            (false, _) => "keyUp",
            (true, "") => "rawKeyDown",
            (true, _) => "keyDown",
        };
        let mut params = json!({
            "type": kind, "key": self.key, "code": self.code, "windowsVirtualKeyCode": self.key_code,
            "modifiers": modifiers, "text": text,
        });
        // Which of Control and Meta edits depends on the browser's system, which the caller cannot know.
        if down && matches!(modifiers, CONTROL | META) && self.code == "KeyA" {
            params["commands"] = json!(["selectAll"]);
        }
        Event("Input.dispatchKeyEvent", params)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> (String, u8) {
        Chord::parse(text).map(|chord| (chord.key, chord.modifiers)).unwrap()
    }

    #[test]
    fn chords_are_read_as_people_write_them() {
        for (text, key, modifiers) in [
            (" enter ", "Enter", 0),
            ("page down", "PageDown", 0),
            ("ctrl + A", "a", CONTROL),
            ("Control+Shift+z", "Z", CONTROL | SHIFT),
            ("Shift+1", "!", SHIFT),
            ("Control++", "+", CONTROL | SHIFT),
            ("+", "+", SHIFT),
            (" ", " ", 0),
            ("Space", " ", 0),
            ("KeyQ", "q", 0),
            ("f5", "F5", 0),
            ("é", "é", 0),
        ] {
            assert_eq!(read(text), (key.into(), modifiers), "{text}");
        }
        for text in ["Paste", "a+b", "Control+", "hello", "++", "  "] {
            assert!(Chord::parse(text).is_err(), "{text}");
        }
    }

    #[test]
    fn no_spelling_of_a_paste_is_sent_as_keys() {
        const PARTS: &[&str] = &["Control+", "cmd+", "Shift+", "alt +", "+", "v", "V", "KeyV", "Insert", " ", "é"];
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..5000 {
            let text: String = (0..random.usize(1..5)).map(|_| PARTS[random.usize(..PARTS.len())]).collect();
            let Ok(chord) = Chord::parse(&text) else { continue };
            let pastes = (chord.key_code == b'V' && chord.modifiers & (CONTROL | META) != 0)
                || (chord.key_code == 45 && chord.modifiers & SHIFT != 0);
            assert_eq!(chord.clipboard_command() == Some(ClipboardCommand::Paste), pastes, "{text}");
        }
    }
}
