//! A person's mouse and keyboard, for one turn of control.

use std::rc::Rc;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::control::Tenure;
use super::landing::land;
use super::outbox::Outbox;
use super::protocol::{Button, Input, Key, Mouse, Phase, Size, Wheel};
use super::scene::origin;
use crate::operation::action::Press;
use crate::operation::{Failure, parse_fields};
use crate::page::input::{self, Chord, Clipboard, Event};
use crate::page::inside::{Document, Point};
use crate::page::pages::Pages;
use crate::page::{Cx, Tab, emulation};
use crate::port::{Millis, unless};

/// How long the page has to answer a question, which later input waits for.
const QUESTION_MS: Millis = 3_000;
const MAX_HELD_KEYS: usize = 16;

pub struct Hand<'a> {
    pages: &'a Pages,
    outbox: &'a Outbox<'a>,
    tenure: &'a Tenure<'a>,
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
    pub fn new(pages: &'a Pages, outbox: &'a Outbox<'a>, tenure: &'a Tenure<'a>) -> Self {
        let (keys, button) = (Vec::new(), Button::None);
        Self { pages, outbox, tenure, tab: None, keys, button, is_composing: false, size: None, picking: None }
    }

    pub async fn give(&mut self, tab: Option<Rc<Tab>>, shown_origin: Option<String>, input: Input) {
        if let Input::Flush {} = input {
            return self.outbox.reply("flushed", true.into());
        }
        let Some(tab) = tab else { return };
        if self.tab.as_ref().is_none_or(|last| last.id != tab.id) {
            self.leave().await;
            self.tab = Some(tab.clone());
        }
        let is_due = match input {
            Input::Fit(size) => self.fit(&tab, size),
            _ => shown_origin == origin(&tab.url()) && self.tenure.lasts(),
        };
        let (pages, tenure, clipboard) = (self.pages, self.tenure, Clipboard::default());
        let left = async || {
            let switched = tab.until(|| (pages.selected().map(|tab| tab.id) != Some(tab.id)).then_some(()));
            unless(tenure.ended(), switched).await.ok();
        };
        let is_release =
            matches!(input, Input::Key(Key { down: false, .. }) | Input::Mouse(Mouse { phase: Phase::Up, .. }));
        if is_release && tab.dialog.borrow().is_some() {
            // The press opened a dialog, and the page takes nothing until that is answered.
            unless(left(), tab.until(|| tab.dialog.borrow().is_none().then_some(()))).await.ok();
            self.let_go(&tab).await;
        } else if is_due {
            let cx = Cx::new(pages, &tab, &clipboard, pages.runtime.now() + QUESTION_MS);
            land(&cx, left(), Box::pin(self.perform(&cx, input))).await;
        }
    }

    async fn perform(&mut self, cx: &Cx<'_>, input: Input) -> Result<(), Failure> {
        let send = |event| input::send(cx, [event]);
        match input {
            Input::Mouse(mouse) => {
                send(self.mouse_event(&mouse)).await?;
                if mouse.phase == Phase::Up {
                    self.look(cx).await?;
                }
            }
            Input::Wheel(Wheel { x, y, delta_x, delta_y, modifiers }) => {
                let turn = json!({"deltaX": delta_x, "deltaY": delta_y, "modifiers": modifiers});
                send(input::mouse("mouseWheel", Point { x, y }, turn)).await?;
            }
            Input::Key(key) if key.reaches_clipboard() => {}
            Input::Key(key) => {
                self.keys.retain(|held| held.key_code != key.key_code);
                if key.down && self.keys.len() < MAX_HELD_KEYS {
                    self.keys.push(key.clone());
                }
                send(key.event(key.down)).await?;
                if key.down && !key.only_types() {
                    self.look(cx).await?;
                }
            }
            Input::Compose(text) => {
                self.is_composing = !text.is_empty();
                send(composition(&text)).await?;
            }
            Input::Insert(text) => {
                self.is_composing = false;
                send(Event("Input.insertText", json!({"text": text}))).await?;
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
            Input::Fit(Some(_)) => drop(ask_focused::<()>(cx, "revealField").await),
            Input::Fit(None) | Input::Flush {} => {}
        }
        Ok(())
    }

    fn mouse_event(&mut self, &Mouse { phase, x, y, button, clicks, modifiers }: &Mouse) -> Event {
        let (kind, held) = match phase {
            Phase::Down => ("mousePressed", button),
            Phase::Move => ("mouseMoved", button),
            Phase::Up => ("mouseReleased", Button::None),
        };
        self.button = held;
        let state = json!({"button": button, "buttons": held as u8, "clickCount": clicks, "modifiers": modifiers});
        input::mouse(kind, Point { x, y }, state)
    }

    /// Tells the console of what no picture shows.
    async fn look(&mut self, cx: &Cx<'_>) -> Result<(), Failure> {
        let Some((document, Focus { field, picker, copied })) = ask_focused(cx, "focusOfPerson").await else {
            return Ok(());
        };
        if !picker.is_null() {
            // The browser's own list is open, out of sight. It takes this key, and the page never sees it.
            input::send(cx, [Chord::reported("Escape", "Escape", 27, 0).event(true, 0)]).await?;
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

    /// Leaves the tab as an agent expects it.
    pub async fn leave(&mut self) {
        let Some(tab) = self.tab.take() else { return };
        self.picking = None;
        self.fit(&tab, None);
        self.let_go(&tab).await;
    }

    async fn let_go(&mut self, tab: &Tab) {
        let mut events = Vec::from_iter(std::mem::take(&mut self.is_composing).then(|| composition("")));
        events.extend(self.keys.drain(..).map(|key| key.event(false)));
        let button = std::mem::replace(&mut self.button, Button::None);
        if button != Button::None {
            // Off the page, so that it completes no click.
            events.push(input::mouse("mouseReleased", Point { x: -1.0, y: -1.0 }, json!({"button": button})));
        }
        let clipboard = Clipboard::default();
        let cx = Cx::new(self.pages, tab, &clipboard, self.pages.runtime.now());
        land(&cx, async {}, async { Ok(input::send(&cx, events).await?) }).await;
    }
}

/// Asks the document that has the focus. Chromium would hold the question back from a tab that is navigating.
async fn ask_focused<T: DeserializeOwned>(cx: &Cx<'_>, question: &str) -> Option<(Rc<Document>, T)> {
    let asking = async {
        let document = input::watch(cx, None).await.ok()?;
        let answer = document.ask(question, json!([])).await.ok()?;
        Some((document, answer))
    };
    if cx.tab.is_navigating() { None } else { cx.runtime.within(QUESTION_MS, asking).await? }
}

fn composition(text: &str) -> Event {
    let end = text.encode_utf16().count();
    Event("Input.imeSetComposition", json!({"text": text, "selectionStart": end, "selectionEnd": end}))
}

/// An agent's `press` plays these chords against the step's own clipboard.
async fn press(cx: &Cx<'_>, chord: &str) -> Result<(), Failure> {
    let press: Press = parse_fields("press", [("key".to_owned(), chord.into())].into_iter().collect())?;
    input::press(cx, &press).await
}
