//! A person's keys, as Chromium takes them.

use super::protocol::Key;
use crate::page::input::{Chord, Event};

const COMMAND: u32 = 2 | 4;
const SHIFT: u32 = 8;
const INSERT: u8 = 45;
const DELETE: u8 = 46;

impl Key {
    /// Whether Chromium would copy, cut or paste for it, with the clipboard that all its contexts share. It goes by
    /// the key code, which on many layouts is not that of the key's place.
    pub fn reaches_clipboard(&self) -> bool {
        let held = |bits: u32| self.modifiers.get() & bits != 0;
        let is_named = |name: &str| ["copy", "cut", "paste"].iter().any(|word| name.eq_ignore_ascii_case(word));
        let is_chord = match self.key_code {
            b'C' | b'V' | b'X' => held(COMMAND),
            INSERT => held(COMMAND | SHIFT),
            DELETE => held(SHIFT),
            _ => false,
        };
        is_chord || is_named(&self.key) || is_named(&self.code)
    }

    /// Typing moves no focus and opens nothing, so there is no need to look at the page after it.
    pub fn only_types(&self) -> bool {
        self.key.trim().chars().count() == 1
    }

    pub fn event(&self, down: bool) -> Event {
        let modifiers = self.modifiers.get() as u8;
        Chord::reported(&self.key, &self.code, self.key_code, modifiers).event(down, modifiers)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn reaches_clipboard(key: &str, key_code: u8, modifiers: u32) -> bool {
        let key = json!({"down": true, "key": key, "code": "", "keyCode": key_code, "modifiers": modifiers});
        serde_json::from_value::<Key>(key).unwrap().reaches_clipboard()
    }

    #[test]
    fn every_clipboard_chord_is_known_on_any_layout() {
        for (key, key_code, modifiers) in
            [("м", 86, 2), ("c", 67, 4), ("X", 88, 10), ("Insert", 45, 8), ("Paste", 0, 0)]
        {
            assert!(reaches_clipboard(key, key_code, modifiers), "{key}");
        }
        for (key, key_code, modifiers) in [("V", 86, 8), ("a", 65, 2), ("Delete", 46, 2)] {
            assert!(!reaches_clipboard(key, key_code, modifiers), "{key}");
        }
    }
}
