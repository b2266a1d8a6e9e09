//! The console's files, compiled in.

use super::answer::Answer;

/// Only our own files run or load, no string can become markup, and no other site may frame the page.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
    base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'";

macro_rules! files {
    ($($name:literal),+ $(,)?) => { &[$(($name, include_str!(concat!("../console/", $name)))),+] };
}

const FILES: &[(&str, &str)] = files![
    "api.js",
    "dom.js",
    "icon.svg",
    "icons.js",
    "index.html",
    "live/keyboard.js",
    "live/pointer.js",
    "live/prompts.js",
    "live/screen.js",
    "live/socket.js",
    "live/toolbar.js",
    "live/view.js",
    "main.js",
    "pages/chart.js",
    "pages/control.js",
    "pages/lease.js",
    "pages/leases.js",
    "pages/settings.js",
    "pages/sign-in.js",
    "pages/timeline.js",
    "pages/usage.js",
    "pages/vault.js",
    "session.js",
    "shell.js",
    "styles/base.css",
    "styles/leases.css",
    "styles/live.css",
    "styles/shell.css",
    "styles/team.css",
    "time.js",
    "widgets.js",
];

/// `path` is what follows `/console`.
pub fn file(path: &[&str]) -> Option<Answer> {
    let wanted = if path.is_empty() { "index.html".to_owned() } else { path.join("/") };
    let (name, text) = FILES.iter().find(|(name, _)| *name == wanted)?;
    let content_type = match name.rsplit_once('.')?.1 {
        "html" => "text/html; charset=utf-8",
        "css" => "text/css; charset=utf-8",
        "svg" => "image/svg+xml",
        _ => "text/javascript; charset=utf-8",
    };
    let response = http::Response::builder()
        .header("content-type", content_type)
        .header("content-security-policy", POLICY)
        .header("cross-origin-opener-policy", "same-origin")
        .header("referrer-policy", "no-referrer")
        .header("x-content-type-options", "nosniff")
        .header("cache-control", "no-cache");
    response.body(text.as_bytes().to_vec()).ok().map(Answer::Http)
}
