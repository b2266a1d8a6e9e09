//! Turning what a page logs or throws into a line of text.

use serde::Deserialize;
use serde_json::Value;

use super::clipped;
use crate::cdp::Event;
use crate::operation::action::ConsoleEntry;

const MAX_MESSAGE_CHARS: usize = 1_000;

#[derive(Deserialize)]
struct Logged {
    r#type: String,
    subtype: Option<String>,
    value: Option<Value>,
    description: Option<String>,
    preview: Option<Preview>,
}

#[derive(Deserialize)]
struct Preview {
    overflow: bool,
    properties: Vec<Property>,
}

#[derive(Deserialize)]
struct Property {
    name: String,
    value: Option<String>,
}

impl Logged {
    fn text(self) -> String {
        match (self.value, self.preview, self.subtype.as_deref()) {
            (Some(Value::String(text)), ..) => text,
            (Some(value), ..) => value.to_string(),
            (_, _, Some("null")) => "null".into(),
            (_, Some(preview), None) => format!("{{{}}}", preview.list(|name, value| format!("{name}: {value}"))),
            (_, Some(preview), Some("array")) => format!("[{}]", preview.list(|_, value| value)),
            _ => self.description.unwrap_or(self.r#type),
        }
    }
}

impl Preview {
    fn list(self, show: fn(String, String) -> String) -> String {
        let shown = self.properties.into_iter().map(|Property { name, value }| show(name, value.unwrap_or_default()));
        shown.chain(self.overflow.then(|| "…".into())).collect::<Vec<_>>().join(", ")
    }
}

pub fn message(event: &Event<'_>) -> Option<ConsoleEntry> {
    /// Few enough that a call with a million arguments is not a million values in memory.
    const MAX_ARGS: usize = 32;
    #[derive(Deserialize)]
    struct Called<'a> {
        r#type: String,
        #[serde(borrow)]
        args: Vec<&'a serde_json::value::RawValue>,
    }
    let Called { r#type, args } = event.params()?;
    let parts = args.iter().take(MAX_ARGS).filter_map(|arg| serde_json::from_str::<Logged>(arg.get()).ok());
    let text = parts.map(|part| clipped(&part.text(), MAX_MESSAGE_CHARS)).collect::<Vec<_>>().join(" ");
    Some(ConsoleEntry { level: r#type, text: clipped(&text, MAX_MESSAGE_CHARS) })
}

pub fn exception(event: &Event<'_>) -> Option<ConsoleEntry> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Thrown {
        exception_details: Details,
    }
    #[derive(Deserialize)]
    struct Details {
        text: String,
        exception: Option<Logged>,
    }
    let Details { text, exception } = event.params::<Thrown>()?.exception_details;
    let text = exception.map_or(text, Logged::text);
    Some(ConsoleEntry { level: "exception".into(), text: clipped(&text, MAX_MESSAGE_CHARS) })
}
