//! What the script tells. `script/pieces.js` and `script/things.js` have the other side.

use serde::{Deserialize, Serialize};

/// One step of a page, in reading order.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Piece {
    Break,
    Cell,
    Text(String),
    /// Indentation that the page keeps.
    Verbatim(String),
    /// Only in [`super::View::Html`].
    Tag(Tag),
    Thing(Box<Thing>),
    /// Once gathered, the frame's own pieces follow it, and then `FrameEnd`.
    Frame(Box<Thing>),
    FrameEnd,
    Heading(u8),
    Item {
        depth: u16,
        number: Option<i64>,
    },
}

/// Markup is kept apart from a page's words, so that masking those cannot damage it.
#[derive(Debug, Clone, PartialEq, Deserialize)]
pub struct Tag(pub String, #[serde(default)] pub Vec<(String, String)>);

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Thing {
    pub role: String,
    pub name: String,
    /// Its number in its document, if it can be acted on.
    #[serde(rename = "n")]
    pub number: Option<u32>,
    #[serde(skip)]
    pub r#ref: Option<String>,
    pub value: Option<String>,
    pub state: Vec<String>,
    pub options: Vec<String>,
    /// How many options are left out.
    pub more: usize,
}

impl Thing {
    pub fn is(&self, state: &str) -> bool {
        self.state.iter().any(|each| each == state)
    }
}

#[derive(Debug, Clone, Deserialize)]
pub struct Hindrance {
    pub why: Why,
    pub by: Option<Box<Thing>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Why {
    Stale,
    Hidden,
    Backing,
    OutOfView,
    Moving,
    Disabled,
    ReadOnly,
    Covered,
    Unfocusable,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

/// Where a frame's viewport lies in its parent's.
#[derive(Debug, Clone, Copy, Deserialize)]
pub struct Origin {
    pub x: f64,
    pub y: f64,
    pub scale: f64,
}
