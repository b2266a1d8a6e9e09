use futures::FutureExt;

use super::*;
use crate::capability::stand_in::{BYTES, Door, everything, operation, owner};

struct Links;

#[async_trait(?Send)]
impl FileLinks for Links {
    async fn link(&self, lease_id: &LeaseId, file: File) -> Result<FileLink, Failure> {
        let bytes = file.body.collect(100).await?.len() as u64;
        Ok(FileLink { url: format!("https://example.com/{lease_id}"), bytes, expires_in_ms: 60_000 })
    }
}

fn post(door: &Door, offer: &Offer, body: Vec<u8>) -> http::Response<Vec<u8>> {
    let mcp = Mcp { door, owner: &owner(), offer, links: &Links };
    mcp.answer(http::Request::post("/mcp").body(body).unwrap()).now_or_never().unwrap()
}

fn ask(door: &Door, offer: &Offer, method: &str, params: Value) -> Value {
    let body = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }).to_string();
    serde_json::from_slice::<Value>(post(door, offer, body.into()).body()).unwrap()["result"].take()
}

fn call(door: &Door, kind: &str, arguments: Value) -> Value {
    ask(door, &everything(), "tools/call", json!({ "name": format!("browser_{kind}"), "arguments": arguments }))
}

fn text(result: &Value) -> &str {
    result["content"][0]["text"].as_str().unwrap()
}

#[test]
fn placeholders_are_dropped_and_meant_blanks_are_kept() {
    let fill = json!({ "kind": "fill", "ref": "e1", "value": "" });
    let untidy_fill = json!({ "kind": "fill", "ref": "e1", "selector": "", "value": "", "key": null, "leaseId": "L" });
    let cases = [
        (
            "click",
            json!({ "ref": "e1", "selector": "", "x": 0, "y": 0, "button": null, "count": 0, "modifiers": [] }),
            json!({ "ref": "e1" }),
        ),
        ("click", json!({ "ref": " ", "x": 0, "y": 0, "observe": null }), json!({ "x": 0, "y": 0 })),
        (
            "click",
            json!({ "x": "5", "y": " 6", "button": "Right", "count": "null", "modifiers": "[\"shift\"]" }),
            json!({ "x": 5, "y": 6, "button": "right", "modifiers": ["Shift"] }),
        ),
        ("fill", json!({ "ref": "e1", "selector": null, "value": "" }), json!({ "ref": "e1", "value": "" })),
        ("fill", json!({ "ref": "e1", "value": [] }), json!({ "ref": "e1", "value": [] })),
        ("fill", json!({ "ref": "e1", "selector": "", "value": "true" }), json!({ "ref": "e1", "value": "true" })),
        ("press", json!({ "key": " ", "ref": "" }), json!({ "key": " " })),
        ("scroll", json!({ "deltaX": 0, "deltaY": 9, "timeoutMs": 0 }), json!({ "deltaX": 0, "deltaY": 9 })),
        ("dialog", json!({ "accept": "true", "text": "" }), json!({ "accept": true, "text": "" })),
        (
            "drag",
            json!({ "ref": "e1", "to": { "ref": "e2", "selector": "", "x": 0, "y": 0 } }),
            json!({ "ref": "e1", "to": { "ref": "e2" } }),
        ),
        ("batch", json!({ "steps": json!([untidy_fill]).to_string() }), json!({ "steps": [fill] })),
    ];
    for (kind, mut written, mut meant) in cases {
        let door = Door::default();
        (written["leaseId"], meant["leaseId"], meant["observe"]) = ("L".into(), "L".into(), true.into());
        let result = call(&door, kind, written.clone());
        assert_eq!(*door.calls.borrow(), [(owner(), operation(kind, meant))], "{written} gave {result}");
    }
}

#[test]
fn what_is_not_a_placeholder_is_refused_by_name() {
    let door = Door::default();
    for (arguments, named) in [
        (json!({ "leaseId": "L", "ref": "e1", "x": 4, "y": 0 }), "not both"),
        (json!({ "leaseId": "L", "ref": "e1", "teamId": "other" }), "`teamId`"),
        (json!({ "leaseId": "L", "ref": "e1", "count": "many" }), "count"),
        (json!({ "leaseId": null, "ref": "e1" }), "`leaseId`"),
    ] {
        let result = call(&door, "click", arguments);
        assert!(result["isError"] == true && text(&result).contains(named), "{result}");
    }
    assert!(door.calls.borrow().is_empty());
}

#[test]
fn only_a_screenshot_is_shown_and_other_files_are_linked() {
    let door = Door::default();
    let shown = call(&door, "screenshot", json!({ "leaseId": "L" }));
    assert_eq!(shown["content"], json!([{ "type": "image", "mimeType": "image/png", "data": "iVBORyBwaXhlbHM=" }]));
    let linked = call(&door, "download", json!({ "leaseId": "L", "downloadId": "d1" }));
    let size = BYTES.len();
    assert_eq!(
        text(&linked),
        format!("\"page\" (image/png, {size} bytes). The link works for 60 s.\nurl: https://example.com/L")
    );
}

#[test]
fn a_long_answer_is_cut_says_so_and_keeps_its_last_line() {
    let door = Door { text: format!("{}\ncursor: 7", "𪚥".repeat(20_000)), ..Door::default() };
    let result = call(&door, "markdown", json!({ "url": "https://example.com/" }));
    assert!((20_000..25_000).contains(&text(&result).len()));
    assert!(text(&result).ends_with("Ask for less at a time.]"));
}

#[test]
fn the_offer_decides_what_is_listed_and_what_runs() {
    let door = Door::default();
    let tools = Some(["links", "extract", "handoff"].map(String::from).into());
    let offer = Offer { extract: false, tools, ..everything() };
    let listed = ask(&door, &offer, "tools/list", json!({}));
    let names: Vec<_> = listed["tools"].as_array().unwrap().iter().map(|tool| &tool["name"]).collect();
    assert_eq!(names, ["browser_links", "browser_handoff"]);
    for (name, why) in [("browser_open", "Unauthorized"), ("browser_extract", "Unavailable (unconfigured)")] {
        assert!(text(&ask(&door, &offer, "tools/call", json!({ "name": name }))).starts_with(why));
    }
    assert!(door.calls.borrow().is_empty());
}

#[test]
fn any_message_gets_a_well_formed_answer() {
    fn value(random: &mut fastrand::Rng, depth: u8) -> Value {
        const WORDS: [&str; 14] =
            ["", "kind", "steps", "files", "to", "ref", "x", "leaseId", "batch", "click", "[1]", "null", "🦪", "_meta"];
        match random.u8(..if depth == 0 { 4 } else { 7 }) {
            0 => Value::Null,
            1 => random.i8(-1..3).into(),
            2 | 3 => random.choice(WORDS).into(),
            4 => (0..random.u8(..3)).map(|_| value(random, depth - 1)).collect(),
            _ => (0..random.u8(..5)).map(|_| (random.choice(WORDS).unwrap(), value(random, depth - 1))).collect(),
        }
    }
    let mut random = fastrand::Rng::with_seed(7);
    let tools: Vec<_> = Tool::all().collect();
    for _ in 0..3_000 {
        let name = format!("browser_{}", random.choice(&tools).unwrap().kind());
        let params = json!({ "name": name, "arguments": value(&mut random, 4), "_meta": value(&mut random, 1) });
        let mut body =
            json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params }).to_string().into_bytes();
        if random.u8(..4) == 0 {
            let index = random.usize(..body.len());
            body[index] = random.u8(..);
        }
        let response = post(&Door::default(), &everything(), body);
        if response.status() != 202 {
            let answer: Value = serde_json::from_slice(response.body()).unwrap();
            assert_ne!(answer["result"]["content"].is_array(), answer["error"]["code"].is_i64(), "{answer}");
        }
    }
}
