//! Feeds mangled input to everything that parses what a caller, an admin or a resolver sends. Nothing may panic, and
//! what is accepted must mean the same when it is written out and read again.
//!
//! `ROUNDS=2000000 cargo test --release --test fuzz` is a long run.

#![allow(clippy::unwrap_used, reason = "all of this is a test")]

use std::net::IpAddr;

use async_trait::async_trait;
use futures::FutureExt;
use oyster_browser::browser::NewAttachment;
use oyster_browser::egress::{DebuggerPolicy, Exceptions, Policy, Resolver, Unresolved, doh};
use oyster_browser::operation::{MemberCall, Operation, parse_fields, parse_json};
use oyster_browser::provider::Debugger;
use oyster_browser::team::{Settings, SettingsChange};
use oyster_browser::vault::{Logins, Mask, NewSecret, Profile, Secret};

const BODIES: &[&str] = &[
    r#"{"kind":"open","url":"https://a.example/","viewport":{"width":800,"height":600},"locale":"pt-BR","timeZone":"UTC"}"#,
    r#"{"kind":"scrape","input":{"url":"https://a.example/","selectors":["h1","p > a"]}}"#,
    r#"{"kind":"batch","leaseId":"L","steps":[{"kind":"fill","ref":"e1","value":["a"]},{"kind":"press","key":"Control+a"}]}"#,
    r#"{"kind":"snapshot","leaseId":"L","maxChars":500,"cursor":"1-2","find":"tide","tabId":"t1"}"#,
    r#"{"kind":"upload","leaseId":"L","selector":"input","files":[{"name":"a.txt","base64":"b3lzdGVy"}]}"#,
    r#"{"kind":"click","leaseId":"L","x":10,"y":20.5,"modifiers":["Shift"],"timeoutMs":100}"#,
    r#"{"kind":"resume","note":"Signed in","refused":false,"turn":1}"#,
    r#"{"maxConcurrent":3,"creditMs":1000,"allowHosts":["*.a.example","bücher.example.","[::1]"],"denyHosts":["10.0.0.1"]}"#,
    r#"{"otp":"otpauth://totp/a?secret=GEZDGNBVGY3TQOJQ&digits=8&period=60","hosts":["a.example"]}"#,
    r#"{"cookies":[{"name":"a","value":"b","domain":".a.example","expires":9e9}],"origins":[{"origin":"https://a.example"}]}"#,
    r#"{"url":"wss://a.example/devtools/browser/1?key=2","headers":{"X-Key":"b"},"agents":[{"agentId":"a","tabs":"all"}]}"#,
    r#"{"Status":0,"Answer":[{"type":5,"data":"a.example."},{"type":1,"data":"93.184.216.34"},{"type":28,"data":"::1"}]}"#,
];
const TEXTS: &[&str] = &[
    "https://a.example:8443/path?query#part",
    "http://0x7f.0.0.1./",
    "http://[64:ff9b::10.0.0.1]/",
    "localhost:3000, 10.0.0.0/8,[fd00::1]:80",
    "aHVudGVyMiDDqQ== hunter2%20%C3%A9 hunter2&#32;&eacute; hunter2 \\u00e9",
];
const PIECES: &[&str] = &[
    "\"",
    "\\",
    "{",
    "}",
    "[",
    "]",
    ",",
    ":",
    ".",
    "-",
    "*",
    "%",
    "@",
    "/",
    "&#",
    ";",
    " ",
    "\n",
    "0",
    "-1",
    "1e999",
    "99999999999999999999",
    "null",
    "true",
    "é",
    "İ",
    "🦪",
    "\u{0}",
    "\\ud800",
    "xn--",
    "::",
    "0x",
];

fn mangled(samples: &'static [&str]) -> impl Iterator<Item = String> {
    let rounds = std::env::var("ROUNDS").map_or(5_000, |rounds| rounds.parse().unwrap());
    let mut random = fastrand::Rng::with_seed(1);
    (0..rounds).map(move |_| {
        let mut text = samples[random.usize(..samples.len())].to_owned();
        for _ in 0..random.usize(1..4) {
            let start = text.floor_char_boundary(random.usize(..=text.len()));
            let end = text.floor_char_boundary(start + random.usize(..4));
            text.replace_range(start..end, if random.bool() { PIECES[random.usize(..PIECES.len())] } else { "" });
        }
        text
    })
}

#[test]
fn bodies() {
    let mut accepted = 0;
    for body in mangled(BODIES) {
        let _ = doh::addresses(body.as_bytes());
        let Ok(fields) = parse_json(body.as_bytes()) else { continue };
        let _ = MemberCall::parse(fields.clone());
        if let Ok(Operation::Page { step, .. }) = Operation::parse(fields.clone()) {
            assert_eq!(serde_json::from_str(&serde_json::to_string(&step).unwrap()).ok(), Some(step), "{body}");
            accepted += 1;
        }
        if let Ok(settings) =
            parse_fields::<SettingsChange>("", fields.clone()).map(|it| Settings::default().changed(it))
        {
            let _ = settings.host_rules().guardrails();
            assert_eq!(serde_json::from_str(&serde_json::to_string(&settings).unwrap()).ok(), Some(settings), "{body}");
        }
        if let Ok(secret) = parse_fields::<NewSecret>("", fields.clone()).and_then(Secret::try_from) {
            secret.reveal("https://a.example/", u64::MAX);
        }
        if let Ok(debugger) =
            parse_fields::<NewAttachment>("", fields.clone()).and_then(|new| Debugger::new(&new.url, new.headers))
        {
            assert!(matches!(debugger.url.scheme(), "ws" | "wss") && debugger.url.has_host(), "{body}");
        }
        if let Ok(logins) = parse_fields::<Logins>("", fields).and_then(Logins::checked) {
            Profile::default().import(logins, 0);
        }
    }
    assert!(accepted > 100, "the mangling leaves too little intact");
}

struct Public;

#[async_trait(?Send)]
impl Resolver for Public {
    async fn resolve(&self, _: &str) -> Result<Vec<IpAddr>, Unresolved> {
        Ok(vec![[93, 184, 216, 34].into()])
    }
}

#[test]
fn texts() {
    let (mask, policy) = (Mask::new(&["hunter2 é".into()]), Policy::default());
    let admit = |text: &str| policy.admit(text, &Public).now_or_never().unwrap();
    for text in mangled(TEXTS) {
        let _ = (text.parse::<DebuggerPolicy>(), text.parse::<Exceptions>());
        assert!(!mask.apply(&format!("{text} hunter2 é {text}")).contains("hunter2 é"), "{text}");
        if let Ok(url) = admit(&text) {
            assert_eq!(admit(url.as_str()).map(|again| again.origin()), Ok(url.origin()), "{text}");
        }
    }
}
