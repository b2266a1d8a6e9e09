//! A person's keys, as Chromium takes them.

use serde_json::{Value, json};

use super::protocol::Key;

const COMMAND: u32 = 2 | 4;
const SHIFT: u32 = 8;
const INSERT: u8 = 45;
const DELETE: u8 = 46;

impl Key {
    /// Whether Chromium would copy, cut or paste for it, with the clipboard that all its contexts share.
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
        self.text.as_deref().is_some_and(|text| !text.trim().is_empty())
    }

    pub fn event(&self, down: bool) -> Value {
        let text = self.text.as_deref().filter(|_| down).unwrap_or_default();
        let kind = match (down, text) {
            (false, _) => "keyUp",
            (true, "") => "rawKeyDown",
            (true, _) => "keyDown",
        };
        json!({
            "type": kind, "key": self.key, "code": self.code, "windowsVirtualKeyCode": self.key_code,
            "modifiers": self.modifiers, "text": text,
        })
    }
}

#[cfg(test)]
mod tests {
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
