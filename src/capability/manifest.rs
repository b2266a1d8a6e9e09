//! The catalog as data, from which `client/generate.js` makes the TypeScript client's types and tables.

use schemars::JsonSchema;
use serde_json::{Value, json};

use super::offer::needs;
use super::schema;
use super::source::description::{MODULE_DESCRIPTION, MODULE_NAME};
use super::source::{ComputerPath, Description};
use super::tool::Tool;
use crate::operation::{Cause, MemberAction, Recovery, bounds, catalog};

pub fn manifest() -> Value {
    let operations = catalog().map(|entry| {
        let tool = Tool::Operation(entry);
        json!({ "spec": entry.spec, "input": tool.input(), "result": tool.result() })
    });
    let tools = Tool::all().map(|tool| {
        let (plain, reading) = (Description::of(tool, false), Description::of(tool, true));
        json!({
            "withReadFile": (reading != plain).then_some(reading),
            "plain": plain,
            "needs": needs(tool).collect::<Vec<_>>(),
            "defaults": tool.defaults(),
            "nested": tool.spec().nested,
            "yields": tool.spec().yields,
        })
    });
    json!({
        "operations": operations.collect::<Vec<_>>(),
        "cloudBrowser": { "name": MODULE_NAME, "description": MODULE_DESCRIPTION, "tools": tools.collect::<Vec<_>>() },
        "types": {
            "BrowserMemberAction": schema::of_input(MemberAction::json_schema),
            "ComputerPath": schema::of_input(ComputerPath::json_schema),
            "FailureCause": schema::of_result(Cause::json_schema),
            "Recovery": schema::of_result(Recovery::json_schema),
        },
        "bounds": {
            "maxChars": bounds::MAX_CHARS,
            "defaultMarkdownChars": bounds::DEFAULT_MARKDOWN_CHARS,
            "maxLinks": bounds::MAX_LINKS,
            "maxSelectors": bounds::MAX_SELECTORS,
            "maxScrapeBytes": bounds::MAX_SCRAPE_BYTES,
            "maxSnapshotBytes": bounds::MAX_SNAPSHOT_BYTES,
            "maxScreenshotBytes": bounds::MAX_SCREENSHOT_BYTES,
            "maxPdfBytes": bounds::MAX_PDF_BYTES,
        },
    })
}
