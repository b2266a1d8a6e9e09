//! What a viewer may say. `docs/console.md` describes both directions.

use serde::{Deserialize, Serialize};

use crate::operation::action::{Dialog, Navigate};
use crate::operation::bounds::MAX_TYPED_CHARS;
use crate::operation::{Text, Whole};

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Said {
    /// The receipt of a message that it has shown.
    Seen(u32),
    /// A sign of life, for the lease.
    Here {},
    Order(Order),
}

#[derive(Debug, Deserialize)]
pub struct Order {
    pub turn: u32,
    /// The tab that the person was looking at, so that a popup never gets keys that were meant for its opener.
    pub tab: Text<1, 16>,
    /// The origin that they were shown, so that no other site gets the rest of a password.
    pub origin: Option<String>,
    /// The length of its message.
    #[serde(skip)]
    pub bytes: usize,
    #[serde(flatten)]
    pub wish: Wish,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Wish {
    /// For the page, in order.
    Input(Input),
    /// For the browser, which obeys even while the page is stuck.
    Command(Command),
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Input {
    Mouse(Mouse),
    Wheel(Wheel),
    Key(Key),
    /// What an input method shows so far. Empty text cancels it.
    Compose(Text<0, 1_000>),
    Insert(Text<0, MAX_TYPED_CHARS>),
    Paste(Text<0, MAX_TYPED_CHARS>),
    Copy {
        cut: bool,
    },
    /// The answer to a picker: an option's index, or a field's value.
    Pick(Text<0, 64>),
    /// Lays the page out for the person's screen, or with none for the agent's again.
    Fit(Option<Size>),
    /// Answered once all earlier input has reached the page.
    Flush {},
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Command {
    Navigate(Navigate),
    Answer(Dialog),
    Select {},
    Open {},
    Close {},
}

/// Alt, Control, Meta and Shift, from the lowest bit up.
pub type Modifiers = Whole<0, 15>;

#[derive(Debug, Deserialize)]
pub struct Mouse {
    pub phase: Phase,
    pub x: f64,
    pub y: f64,
    /// In a move, the one that is held.
    pub button: Button,
    pub clicks: Whole<0, 3>,
    pub modifiers: Modifiers,
}

#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Phase {
    Down,
    Move,
    Up,
}

/// The middle button is left out: on Linux it pastes a selection that all of a browser's contexts share.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Button {
    None,
    Left,
    Right,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Wheel {
    pub x: f64,
    pub y: f64,
    pub delta_x: f64,
    pub delta_y: f64,
    pub modifiers: Modifiers,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Key {
    pub down: bool,
    pub key: Text<0, 32>,
    pub code: Text<0, 32>,
    pub key_code: u8,
    pub modifiers: Modifiers,
}

#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
pub struct Size {
    pub width: Whole<200, 3_840>,
    pub height: Whole<200, 2_160>,
}

impl Order {
    /// Takes in the next order, if doing this one alone then comes to the same.
    pub fn absorb(&mut self, next: Self) -> Option<Self> {
        let (Wish::Input(own), Wish::Input(other)) = (&mut self.wish, &next.wish) else { return Some(next) };
        match (own, other) {
            _ if self.turn != next.turn || self.tab != next.tab || self.origin != next.origin => return Some(next),
            (Input::Mouse(Mouse { phase: Phase::Move, .. }), Input::Mouse(Mouse { phase: Phase::Move, .. }))
            | (Input::Fit(_), Input::Fit(_)) => *self = next,
            (Input::Wheel(own), Input::Wheel(other)) if own.modifiers == other.modifiers => {
                *own = Wheel { delta_x: own.delta_x + other.delta_x, delta_y: own.delta_y + other.delta_y, ..*other };
            }
            _ => return Some(next),
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn order(tab: &str, input: Value) -> Order {
        serde_json::from_value(json!({"turn": 1, "tab": tab, "input": input})).unwrap()
    }

    fn mouse(phase: &str, x: u32) -> Value {
        json!({"mouse": {"phase": phase, "x": x, "y": 0, "button": "left", "clicks": 0, "modifiers": 0}})
    }

    #[test]
    fn moves_and_scrolls_merge_and_presses_never_do() {
        let mut moved = order("t1", mouse("move", 1));
        assert!(moved.absorb(order("t1", mouse("move", 2))).is_none());
        assert!(moved.absorb(order("t2", mouse("move", 3))).is_some());
        assert!(moved.absorb(order("t1", mouse("down", 4))).is_some());
        assert!(matches!(moved.wish, Wish::Input(Input::Mouse(Mouse { x: 2.0, .. }))));

        let wheel =
            |by: i32| order("t1", json!({"wheel": {"x": 0, "y": 0, "deltaX": 0, "deltaY": by, "modifiers": 0}}));
        let mut scrolled = wheel(100);
        assert!(scrolled.absorb(wheel(-30)).is_none());
        assert!(matches!(scrolled.wish, Wish::Input(Input::Wheel(Wheel { delta_y: 70.0, .. }))));
    }
}
