//! Which commands a lease may send to its own pages. Chromium trusts a page's debugger with the whole browser and
//! with the host's files, so a domain that is not listed here is refused.

use serde_json::Value;
use url::Url;

const PAGE_DOMAINS: &[&str] = &[
    "Accessibility",
    "Animation",
    "CSS",
    "CacheStorage",
    "DOM",
    "DOMDebugger",
    "DOMSnapshot",
    "DOMStorage",
    "Debugger",
    "Emulation",
    "Fetch",
    "IO",
    "IndexedDB",
    "Input",
    "Inspector",
    "Log",
    "Network",
    "Overlay",
    "Page",
    "Performance",
    "Runtime",
    "WebAuthn",
];

pub const NOT_OFFERED: &str = "The box does not offer this command, which could reach beyond the lease.";
const HOST_FILES: &str = "The box does not let a lease reach the host's files.";
const CLIPBOARD: &str = "The box does not let a lease read the clipboard, which all leases share.";
const NOT_A_WEB_URL: &str = "The box opens only http, https, data and blob URLs, and about:blank.";
const NATIVE_KEY: &str = "The box does not pass nativeVirtualKeyCode, which triggers the browser's own shortcuts.";

pub type Check = fn(&Value) -> Result<(), &'static str>;

pub enum Rule {
    Pass,
    /// The parameters decide.
    Check(Check),
    Refuse(&'static str),
}

pub fn on_page(method: &str) -> Rule {
    match method {
        "DOM.setFileInputFiles" | "DOM.getFileInfo" | "Page.setDownloadBehavior" => Rule::Refuse(HOST_FILES),
        // All contexts share the screens.
        "Emulation.addScreen" | "Emulation.removeScreen" | "Emulation.updateScreen" | "Emulation.setPrimaryScreen" => {
            Rule::Refuse(NOT_OFFERED)
        }
        "Page.navigate" | "Network.loadNetworkResource" | "Fetch.continueRequest" => Rule::Check(url),
        "Input.dispatchKeyEvent" => Rule::Check(key),
        "Input.dispatchDragEvent" => Rule::Check(|params| refuse_if(has_items(&params["data"]["files"]), HOST_FILES)),
        // Without `flatten`, a child's commands would travel inside its parent's, unscreened.
        "Target.setAutoAttach" => {
            Rule::Check(|params| refuse_if(params["autoAttach"] != false && params["flatten"] != true, NOT_OFFERED))
        }
        "Storage.clearDataForOrigin" | "Storage.getStorageKey" | "Storage.getUsageAndQuota" => Rule::Pass,
        _ if method.split_once('.').is_some_and(|(domain, _)| PAGE_DOMAINS.contains(&domain)) => Rule::Pass,
        _ => Rule::Refuse(NOT_OFFERED),
    }
}

pub fn url(params: &Value) -> Result<(), &'static str> {
    let Some(url) = params.get("url") else { return Ok(()) };
    let is_web = url.as_str().and_then(|url| Url::parse(url).ok()).is_some_and(|url| match url.scheme() {
        "about" => url.path() == "blank",
        "blob" => url.path().starts_with("http") || url.path().starts_with("null/"),
        scheme => matches!(scheme, "http" | "https" | "data"),
    });
    refuse_if(!is_web, NOT_A_WEB_URL)
}

/// Any permission can be taken away. Those that lead to the host or to other leases cannot be given.
pub fn permission(params: &Value) -> Result<(), &'static str> {
    const HARMLESS: [&str; 3] = ["geolocation", "notifications", "storage-access"];
    let is_harmless = |name: &Value| HARMLESS.iter().any(|harmless| name == harmless);
    let granted = params["permissions"].as_array().into_iter().flatten();
    let set = params.get("permission").filter(|_| params["setting"] != "denied").map(|permission| &permission["name"]);
    refuse_if(!granted.chain(set).all(is_harmless), NOT_OFFERED)
}

fn key(params: &Value) -> Result<(), &'static str> {
    const CONTROL_OR_META: i64 = 2 | 4;
    const SHIFT: i64 = 8;
    const INSERT: u8 = 45;
    const V: u8 = 86;
    // Chromium takes 86.0 for 86, and looks only at a key code's low bits.
    let number = |name: &str| params[name].as_f64().unwrap_or(0.0) as i64;
    let pastes = match number("windowsVirtualKeyCode") as u8 {
        V => number("modifiers") & CONTROL_OR_META != 0,
        INSERT => number("modifiers") & SHIFT != 0,
        _ => false,
    };
    let names = params["commands"].as_array().into_iter().flatten().chain([&params["key"], &params["code"]]);
    let is_paste = |name: &str| name.to_ascii_lowercase().contains("paste");
    refuse_if(pastes || names.filter_map(Value::as_str).any(is_paste), CLIPBOARD)?;
    refuse_if(number("nativeVirtualKeyCode") != 0, NATIVE_KEY)
}

fn has_items(list: &Value) -> bool {
    list.as_array().is_some_and(|items| !items.is_empty())
}

fn refuse_if(refused: bool, why: &'static str) -> Result<(), &'static str> {
    if refused { Err(why) } else { Ok(()) }
}
