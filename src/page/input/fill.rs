//! Setting a field of any kind, and reading it back.

use futures::join;
use serde::Deserialize;
use serde_json::json;

use super::choices::{Choice, select};
use super::keyboard::Selection;
use super::landing::{Aimed, Purpose, aim, steady};
use super::picker::pick;
use super::pointer::click_and_check;
use super::secret;
use super::slider::slide;
use super::text::{is_same_text, write};
use crate::operation::action::{Click, Fill, FillValue};
use crate::operation::{Cause, Failure, Obstacle, cut_to_chars};
use crate::page::Cx;
use crate::page::inside::{Element, Patience, Settled, Thing, Trouble, attempt, fold, quote, wait_for_work};
use crate::port::Millis;

/// How long a page may take to show a value, beyond the work that it is seen to do.
const SHOW_MS: Millis = 300;
const MAX_QUOTED_CHARS: usize = 200;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Field {
    pub n: u32,
    pub kind: Kind,
    /// Its own frame's.
    pub url: String,
    pub max_length: Option<usize>,
    pub thing: Thing,
    pub r#type: String,
    pub held: String,
    is_secret: bool,
    /// It is an editor that draws only a part of its text.
    pub is_windowed: bool,
    /// It has been made ready for keys, as by [`super::keyboard::focus`].
    #[serde(default)]
    pub is_ready: bool,
    /// It is a toggle that is about to be clicked.
    aimed: Option<Aimed>,
    pub options: Vec<Choice>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Kind {
    Text,
    /// A date, time, colour or native slider.
    Formatted,
    Select,
    Toggle,
    /// A list of options that the page draws itself.
    Picker,
    Slider,
    File,
    Other,
}

impl Field {
    pub fn holds(&self, text: &str) -> bool {
        match &*self.r#type {
            "password" => self.held == text,
            // A part of a date shows `05`, and states its value as 5.
            "" if self.thing.role == "spinbutton" && self.held == text.trim().trim_start_matches('0') => true,
            _ => is_same_text(text, &self.held),
        }
    }
}

pub async fn fill(cx: &Cx<'_>, fill: &Fill) -> Result<(), Failure> {
    let target = fill.target().map_err(Failure::invalid)?;
    let value = match (&fill.secret, &fill.value) {
        (Some(name), _) => return Box::pin(secret::enter(cx, Some(target), name, Selection::All)).await,
        (None, value) => value.as_ref().ok_or_else(|| Failure::invalid("Invalid fill: missing field `value`"))?,
    };
    attempt(cx, target, async |named, tries| {
        let question = match value {
            // The frames around a field must be guarded before it is made ready.
            _ if named.document.owner.is_some() => "field",
            FillValue::Text(_) => "readyForText",
            FillValue::Checked(true) => "readyToCheck",
            FillValue::Checked(false) | FillValue::Choices(_) => "field",
        };
        let field = ask_about(&named, question).await?;
        let element = named.document.element(field.n);
        let texts = match value {
            FillValue::Text(text) => vec![&**text],
            FillValue::Choices(texts) => texts.iter().map(|text| &**text).collect(),
            FillValue::Checked(checked) => vec![if *checked { "true" } else { "false" }],
        };
        let role = &field.thing.role;
        let refuse = |message: String| Err(Trouble::refused(Obstacle::NotEditable, message));
        match (field.kind, &texts[..]) {
            (Kind::File, _) => refuse("This is a file input. Use `upload`.".into()),
            (Kind::Other, _) => refuse(format!("This {role} holds no value. Name a field, or use `click`.")),
            (Kind::Select, labels) => select(cx, &element, &field, labels).await,
            (Kind::Toggle, [text]) => toggle(cx, &element, &field, text, tries).await,
            _ if matches!(value, FillValue::Checked(_)) => Err(invalid(format!("This {role} takes a string."))),
            (Kind::Text, [text]) => write(cx, &element, &field, text).await,
            (Kind::Formatted, [text]) => set_formatted(cx, &element, &field, text).await,
            (Kind::Picker, [label]) => pick(cx, &element, &field, label, tries).await,
            (Kind::Slider, [text]) => slide(cx, &element, &field, text).await,
            _ => Err(invalid(format!("This {role} takes one value at a time."))),
        }
    })
    .await
}

pub(super) fn invalid(problem: String) -> Trouble {
    Failure::invalid(format!("Invalid fill: {problem}")).into()
}

pub(super) fn read(element: &Element) -> impl Future<Output = Result<Field, Trouble>> + use<> {
    ask_about(element, "field")
}

fn ask_about(element: &Element, question: &str) -> impl Future<Output = Result<Field, Trouble>> + use<> {
    let document = element.document.clone();
    let field = document.ask_soon::<Field>(question, json!([element.number]));
    async move {
        let mut field = field.await?;
        document.adopt(&mut field.thing);
        Ok(field)
    }
}

/// Reads a field back once the page has had its say. Its first questions are put at once, with `ask_soon`.
pub(super) fn read_back(
    cx: &Cx<'_>,
    element: &Element,
    is_right: impl Fn(&Field) -> bool,
) -> impl Future<Output = Result<(), Trouble>> {
    cx.pulse.ask_soon(cx);
    let reading = read(element);
    async {
        let (settled, reading) = join!(wait_for_work(cx), reading);
        until_right(cx, element, reading, settled? == Settled::AtOnce, is_right).await
    }
}

/// It never asks for another try, since input has been sent.
async fn until_right(
    cx: &Cx<'_>,
    element: &Element,
    mut reading: Result<Field, Trouble>,
    mut is_current: bool,
    is_right: impl Fn(&Field) -> bool,
) -> Result<(), Trouble> {
    let mut patience = Patience::until(cx, cx.runtime.now() + SHOW_MS);
    loop {
        let field = match reading {
            // A page may answer a value by replacing the field, or itself.
            Err(trouble) if trouble.is_stale() => {
                let remark = "The field is gone, so its value was not read back.";
                cx.tab.sight.remark.set(cx.observe.then(|| remark.into()));
                return Ok(());
            }
            reading => reading?,
        };
        if is_current && is_right(&field) {
            return Ok(());
        }
        if is_current && !patience.pause(cx).await {
            return Err(rejected(cx, field));
        }
        cx.pulse.forget();
        (reading, is_current) = (read(element).await, true);
    }
}

fn rejected(cx: &Cx<'_>, field: Field) -> Trouble {
    let held = if field.kind == Kind::Select { field.thing.value.unwrap_or_default() } else { field.held };
    let mut held = cx.pages.keeper.mask().apply(&held).into_owned();
    cut_to_chars(&mut held, MAX_QUOTED_CHARS);
    let held = if field.is_secret { "something else".into() } else { quote(&held) };
    let advice = if field.kind == Kind::Text {
        "If that will not do, try another value, or clear it and `type`"
    } else {
        "Take a snapshot"
    };
    Trouble::refused(
        Obstacle::ValueRejected,
        format!("The page did not keep the value: the field now holds {held}. {advice}."),
    )
}

async fn set_formatted(cx: &Cx<'_>, element: &Element, field: &Field, text: &str) -> Result<(), Trouble> {
    let text = if field.r#type == "color" { text.trim().to_lowercase() } else { text.trim().to_uppercase() };
    element.document.expect_input(cx).await?;
    cx.acted();
    if let Some(set) = element.ask::<Option<String>>("setFormatted", json!([text])).await? {
        return read_back(cx, element, |now| now.held == set).await;
    }
    let form = match &*field.r#type {
        "date" => "a date such as 2027-01-31",
        "time" => "a time such as 13:45",
        "datetime-local" => "a date and time such as 2027-01-31T13:45",
        "month" => "a month such as 2027-01",
        "week" => "a week such as 2027-W05",
        "color" => "a colour such as #ff8800",
        _ => "a number within its `min`, `max` and `step`, which `inspect` shows",
    };
    Err(Trouble::refused(Obstacle::ValueRejected, format!("This field takes {form}. It was left as it was.")))
}

async fn toggle(cx: &Cx<'_>, element: &Element, field: &Field, text: &str, tries: u32) -> Result<(), Trouble> {
    let wanted = match &*fold(text) {
        "true" | "on" | "yes" | "checked" => "true",
        "false" | "off" | "no" | "unchecked" => "false",
        _ => return Err(invalid(format!("This {} takes true or false.", field.thing.role))),
    };
    if field.held == wanted {
        return Ok(());
    }
    if wanted == "false" && field.thing.role.ends_with("radio") {
        return Err(Trouble::refused(Obstacle::ValueRejected, "A radio is cleared only by choosing another.".into()));
    }
    let click = async |aimed| {
        let point = match aimed {
            Some(aimed) => steady(cx, element, Purpose::Press, aimed).await?,
            None => aim(cx, element, Purpose::Press, tries).await?,
        };
        let is_set = || read_back(cx, element, |now| now.held == wanted);
        click_and_check(cx, element, point, &Click::default(), is_set).await
    };
    match click(field.aimed).await {
        // From the mixed state, the first click may go either way.
        Err(Trouble::Final(Failure { cause: Cause::ActionFailed { reason: Obstacle::ValueRejected }, .. }))
            if field.held == "mixed" =>
        {
            click(None).await
        }
        outcome => outcome,
    }
}
