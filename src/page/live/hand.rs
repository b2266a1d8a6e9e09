//! A person's mouse and keyboard, for one turn of control. Dropping it leaves the page as an agent expects it.

use std::rc::Rc;

use serde::Deserialize;
use serde_json::{Value, json};

use super::outbox::Outbox;
use super::protocol::{Button, Input, Key, Mouse, Phase, Size, Wheel};
use crate::operation::action::Press;
use crate::operation::{Failure, parse_fields};
use crate::page::input::{self, Clipboard};
use crate::page::inside::Document;
use crate::page::pages::Pages;
use crate::page::{Cx, Tab, emulation, run};
use crate::port::Millis;

/// How long the page has to take one input before the next is sent regardless.
const INPUT_MS: Millis = 3_000;
const MAX_HELD_KEYS: usize = 16;

pub struct Hand<'a> {
    pages: &'a Pages,
    outbox: &'a Outbox<'a>,
    /// The tab that all the rest is about.
    tab: Option<Rc<Tab>>,
    keys: Vec<Key>,
    button: Button,
    is_composing: bool,
    size: Option<Size>,
    /// The document whose picker the person has been shown.
    picking: Option<Rc<Document>>,
}

/// What the page's script says of its focus. The console draws the field's keyboard and the picker.
#[derive(Deserialize)]
struct Focus {
    field: Value,
    picker: Value,
    copied: Option<String>,
}

impl<'a> Hand<'a> {
    pub fn new(pages: &'a Pages, outbox: &'a Outbox<'a>) -> Self {
        let (keys, button) = (Vec::new(), Button::None);
        Self { pages, outbox, tab: None, keys, button, is_composing: false, size: None, picking: None }
    }

    pub async fn give(&mut self, tab: Option<Rc<Tab>>, input: Input) {
        if let Input::Flush {} = input {
            return self.outbox.reply("flushed", true.into());
        }
        let Some(tab) = tab else { return };
        if self.tab.as_ref().is_none_or(|last| last.id != tab.id) {
            self.let_go();
            self.tab = Some(tab.clone());
        }
        if let Input::Fit(size) = input
            && !self.fit(&tab, size)
        {
            return;
        }
        let (pages, clipboard) = (self.pages, Clipboard::default());
        let cx = Cx::new(pages, &tab, &clipboard, pages.runtime.now() + INPUT_MS);
        // A failure means that the page has moved on or put up a dialog, which the person can see.
        pages.runtime.within(INPUT_MS, run::watched(&cx, Box::pin(self.perform(&cx, input)))).await;
    }

    async fn perform(&mut self, cx: &Cx<'_>, input: Input) -> Result<(), Failure> {
        let session = &cx.tab.session;
        match input {
            Input::Mouse(mouse) => {
                session.call("Input.dispatchMouseEvent", self.mouse_event(&mouse)).await?;
                if mouse.phase == Phase::Up {
                    self.look(cx).await?;
                }
            }
            Input::Wheel(Wheel { x, y, delta_x, delta_y, modifiers }) => {
                let event = json!({"type": "mouseWheel", "x": x, "y": y, "deltaX": delta_x, "deltaY": delta_y, "modifiers": modifiers});
                session.call("Input.dispatchMouseEvent", event).await?;
            }
            Input::Key(key) if key.reaches_clipboard() => {}
            Input::Key(key) => {
                self.keys.retain(|held| held.key_code != key.key_code);
                if key.down && self.keys.len() < MAX_HELD_KEYS {
                    self.keys.push(key.clone());
                }
                session.call("Input.dispatchKeyEvent", key.event(key.down)).await?;
                if key.down && !key.only_types() {
                    self.look(cx).await?;
                }
            }
            Input::Compose(text) => {
                self.is_composing = !text.is_empty();
                session.call("Input.imeSetComposition", composition(&text)).await?;
            }
            Input::Insert(text) => {
                self.is_composing = false;
                session.call("Input.insertText", json!({"text": text})).await?;
            }
            Input::Paste(text) => {
                cx.clipboard.write(text.to_string());
                press(cx, "Control+v").await?;
            }
            Input::Copy { cut } => {
                press(cx, if cut { "Control+x" } else { "Control+c" }).await?;
                self.look(cx).await?;
            }
            Input::Pick(value) => {
                if let Some(document) = self.picking.take() {
                    document.ask::<()>("pick", json!([value])).await?;
                }
            }
            // An on-screen keyboard shrinks the page, which may leave the field out of view.
            Input::Fit(Some(_)) => input::watch(cx, None).await?.ask("revealField", json!([])).await?,
            Input::Fit(None) | Input::Flush {} => {}
        }
        Ok(())
    }

    fn mouse_event(&mut self, &Mouse { phase, x, y, button, clicks, modifiers }: &Mouse) -> Value {
        let (kind, held) = match phase {
            Phase::Down => ("mousePressed", button),
            Phase::Move => ("mouseMoved", button),
            Phase::Up => ("mouseReleased", Button::None),
        };
        self.button = held;
        json!({"type": kind, "x": x, "y": y, "button": button, "buttons": held as u8, "clickCount": clicks, "modifiers": modifiers})
    }

    /// Tells the console of what no picture shows.
    async fn look(&mut self, cx: &Cx<'_>) -> Result<(), Failure> {
        // Chromium would hold the question back, and later input with it.
        if cx.tab.is_navigating() {
            return Ok(());
        }
        let document = input::watch(cx, None).await?;
        let Focus { field, picker, copied } = document.ask("focusOfPerson", json!([])).await?;
        if !picker.is_null() {
            // The browser's own list is open, out of sight. It takes this key, and the page never sees it.
            let escape = json!({"type": "rawKeyDown", "key": "Escape", "code": "Escape", "windowsVirtualKeyCode": 27});
            cx.tab.session.call("Input.dispatchKeyEvent", escape).await?;
            self.picking = Some(document);
        }
        if cx.tab.take_chooser().is_some() {
            self.outbox.notice("The page asks for a file, which only the agent can give it.");
        }
        self.outbox.reply("focus", json!({"field": field, "picker": picker, "copied": copied}));
        Ok(())
    }

    /// Tells whether that was a change.
    fn fit(&mut self, tab: &Tab, size: Option<Size>) -> bool {
        if std::mem::replace(&mut self.size, size) == size {
            return false;
        }
        match size {
            Some(Size { width, height }) => {
                let metrics = json!({"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false});
                tab.session.tell("Emulation.setDeviceMetricsOverride", metrics);
            }
            None => emulation::screen(&tab.session, &self.pages.options),
        }
        true
    }

    fn let_go(&mut self) {
        let Some(tab) = self.tab.take() else { return };
        if std::mem::take(&mut self.is_composing) {
            tab.session.tell("Input.imeSetComposition", composition(""));
        }
        for key in self.keys.drain(..) {
            tab.session.tell("Input.dispatchKeyEvent", key.event(false));
        }
        let button = std::mem::replace(&mut self.button, Button::None);
        if button != Button::None {
            // Off the page, so that it completes no click.
            let release = json!({"type": "mouseReleased", "x": -1, "y": -1, "button": button});
            tab.session.tell("Input.dispatchMouseEvent", release);
        }
        self.fit(&tab, None);
        self.picking = None;
    }
}

impl Drop for Hand<'_> {
    fn drop(&mut self) {
        self.let_go();
    }
}

fn composition(text: &str) -> Value {
    let end = text.encode_utf16().count();
    json!({"text": text, "selectionStart": end, "selectionEnd": end})
}

/// An agent's `press` plays these chords against the step's own clipboard.
async fn press(cx: &Cx<'_>, chord: &str) -> Result<(), Failure> {
    let press: Press = parse_fields("press", [("key".to_owned(), chord.into())].into_iter().collect())?;
    input::press(cx, &press).await
}
