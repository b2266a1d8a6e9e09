//! Turning what a page logs or throws into a line of text.

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::logs::Log;
use super::pages::Pages;
use super::shown;
use crate::cdp::Event;
use crate::operation::action::ConsoleEntry;

const MAX_MESSAGE_CHARS: usize = 1_000;
const MAX_ARGS: usize = 32;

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
        // Chromium cuts the middle out of a long string, and what is left of a secret could not be masked.
        let whole = |value: Option<String>| value.filter(|value| !value.contains('…')).unwrap_or_else(|| "…".into());
        let shown = self.properties.into_iter().map(|Property { name, value }| show(name, whole(value)));
        shown.chain(self.overflow.then(|| "…".into())).collect::<Vec<_>>().join(", ")
    }
}

#[derive(Default)]
pub struct Console {
    pub log: Log<ConsoleEntry>,
    /// By the browser's clock.
    latest: f64,
    past: f64,
}

impl Console {
    /// Takes in a console call or an uncaught exception.
    pub fn hear(&mut self, pages: &Pages, event: &Event<'_>) -> Option<()> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Said<'a> {
            timestamp: f64,
            r#type: Option<String>,
            #[serde(borrow, default)]
            args: Vec<&'a RawValue>,
            exception_details: Option<Details>,
        }
        #[derive(Deserialize)]
        struct Details {
            text: String,
            exception: Option<Logged>,
        }
        let Said { timestamp, r#type, args, exception_details } = event.params()?;
        self.latest = self.latest.max(timestamp);
        if pages.is_hushed.get() || timestamp <= self.past {
            return None;
        }
        let keep = |text: &str| shown(&*pages.keeper, text, MAX_MESSAGE_CHARS);
        let text = match exception_details {
            Some(Details { text, exception }) => exception.map_or(text, Logged::text),
            None => {
                let parts = args.iter().take(MAX_ARGS).filter_map(|arg| serde_json::from_str::<Logged>(arg.get()).ok());
                parts.map(|part| keep(&part.text())).collect::<Vec<_>>().join(" ")
            }
        };
        self.log.push(ConsoleEntry { level: r#type.unwrap_or_else(|| "exception".into()), text: keep(&text) });
        Some(())
    }

    /// A page restored from the back-forward cache says everything again, even what a person had it say.
    pub fn close_the_past(&mut self) {
        self.past = self.latest;
    }
}
