//! Pins the stored format. `format-1.txt` is a whole deployment's storage, a row to a line.
//!
//! While format 1 is unreleased, `REWRITE_FORMAT=1 cargo test --test library today` writes it anew. After that it never
//! changes: a change to what is stored needs a migration, and a file of its own.

use std::fmt::Write;

use base64::prelude::{BASE64_STANDARD, Engine};
use futures::FutureExt;
use oyster_browser::browser::{Address, Health};
use oyster_browser::gate::AccountLimits;
use oyster_browser::operation::{Body, EndReason, File, Handoff, LeaseId, LeaseOwner, MemberAction, Open, Operation};
use oyster_browser::page::Memory;
use oyster_browser::team::MeterCall::{Hold, Settle, Start};
use serde_json::{Value, json};

use crate::service::{MINUTE, Service, name, with_hub};
use crate::world::{DAWN, Errand, Fact, Jam, PASSWORD, name_of};

const PATH: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/library/format-1.txt");
/// Such rows are not text, so the file has them in base64.
const SEALED: &str = "sealed/";
const KINDS_OF_ROW: &[&str] = &[
    "attachment",
    "books",
    "expiry",
    "file",
    "format",
    "gate",
    "key",
    "keys",
    "lease",
    "live",
    "memo",
    "notices",
    "opened",
    "order",
    "pages",
    "piece",
    "profile",
    "readiness",
    "rest",
    "result",
    "sealed",
    "secret",
    "timeline",
    "trail",
    "trail-of",
    "usage",
    "usage-of",
];

fn service() -> Service {
    let mut deployment = with_hub();
    deployment.limits.account = Some(AccountLimits { launch_interval_ms: 100, max_browsers: 20 });
    Service::new(deployment)
}

fn keyed_open() -> Value {
    json!({
        "kind": "open", "url": "https://example.com/", "idempotencyKey": "first", "observe": true, "dialogs": "ask",
        "popups": "report", "viewport": { "width": 800, "height": 600 }, "locale": "pt-BR", "timeZone": "Europe/Lisbon",
        "colorScheme": "dark", "profile": "work",
    })
}

fn keyed_steps(lease_id: &LeaseId) -> [Value; 3] {
    [
        json!({ "kind": "navigate", "leaseId": lease_id, "url": "https://example.com/next", "idempotencyKey": "report" }),
        json!({ "kind": "screenshot", "leaseId": lease_id, "idempotencyKey": "file" }),
        json!({ "kind": "navigate", "leaseId": lease_id, "url": "https://denied.example.com/", "idempotencyKey": "failure" }),
    ]
}

/// The made-up pages type the team's secret for it.
fn fill(lease_id: &LeaseId) -> Value {
    json!({ "kind": "fill", "leaseId": lease_id, "selector": "input", "value": "" })
}

struct Scene {
    service: Service,
    lease_id: LeaseId,
    file_id: String,
    answers: Vec<String>,
    reserved: LeaseId,
    suspended: LeaseId,
}

/// Leaves every kind of record stored, and a lease in each phase.
fn scene() -> Scene {
    let service = service();
    let (Service { door, owner, .. }, weather) = (&service, &service.world.weather);
    let settings = json!({
        "maxConcurrent": 20, "creditMs": 90_000_000, "allowHosts": ["example.com", "*.example.com"],
        "denyHosts": ["denied.example.com"],
    });
    service.run(door.configure(&owner.team_id, serde_json::from_value(settings).unwrap())).unwrap();
    service.call(json!({ "kind": "markdown", "input": { "url": "https://example.com/" } })).unwrap();

    let lease_id = name(service.call(keyed_open()).unwrap()["leaseId"].as_str().unwrap());
    let answers = repeatable_answers(&service, &lease_id);
    let secret = serde_json::from_value(json!({ "value": PASSWORD, "hosts": ["example.com"] })).unwrap();
    service.run(door.put_secret(&owner.team_id, "login".parse().unwrap(), secret)).unwrap();
    let seed = serde_json::from_value(json!({ "otp": "JBSWY3DPEHPK3PXP", "hosts": ["example.com"] })).unwrap();
    service.run(door.put_secret(&owner.team_id, "code".parse().unwrap(), seed)).unwrap();
    service.call(fill(&lease_id)).unwrap();
    service.call(json!({ "kind": "type", "leaseId": lease_id, "text": "secret" })).unwrap();
    let file = File::new("notes.txt", "text/plain", Body::Whole("Low tide".into()));
    let file_id = service.run(door.upload(owner, &lease_id, file)).unwrap().file_id;

    let (reserved, suspended) = lend_and_rest(&service);

    [Errand::Notice, Errand::Close, Errand::Meter(Settle)]
        .into_iter()
        .for_each(|errand| weather.jam(errand, Jam::Fails));
    let handed = service.open();
    service.run(door.handoff(owner, Handoff { lease_id: handed.clone(), reason: "Log in".parse().ok() })).unwrap();
    service.run(door.member(&owner.team_id, &name("mia"), &handed, MemberAction::Screenshot {})).unwrap();
    let closed = service.open();
    service.wait(1_500);
    service.close(&closed);

    weather.jam(Errand::Create, Jam::Fails);
    service.call(json!({ "kind": "open" })).unwrap_err();
    weather.unjam(Errand::Create);
    service.wait(1_000);
    for errand in [Errand::Step, Errand::Meter(Start), Errand::Connect, Errand::Create, Errand::Meter(Hold)] {
        weather.jam(errand, Jam::Takes(9_000));
        begin_an_open(&service);
    }
    Scene { service, lease_id, file_id, answers, reserved, suspended }
}

/// Gives a reservation on an attached browser, which is lent, and a suspended lease. They are another team's.
fn lend_and_rest(service: &Service) -> (LeaseId, LeaseId) {
    let call = |body| call_as(service, "ann", body);
    let attachment = json!({ "url": "wss://desk.example.com/", "headers": { "x-key": PASSWORD }, "agents": [{ "agentId": "ann" }, { "agentId": "bob" }] });
    let (team_id, attachment) = (name("blue"), serde_json::from_value(attachment).unwrap());
    let attachment = service.run(service.door.attach(&team_id, "desk".parse().unwrap(), attachment)).unwrap();
    service.run(service.door.prepare_attachment(&team_id, attachment)).unwrap();
    let open = json!({ "kind": "open", "url": "https://example.com/", "prepare": "first_use", "attachment": "desk" });
    let reserved = call(open)["leaseId"].clone();
    call(json!({ "kind": "share", "leaseId": reserved, "agentId": "bob", "sessionId": "one" }));

    let suspended = call(json!({ "kind": "open" }))["leaseId"].clone();
    call(json!({ "kind": "type", "leaseId": suspended, "text": "secret-login" }));
    call(json!({ "kind": "suspend", "leaseId": suspended }));
    service.run(service.door.probe(serde_json::from_value(json!({ "parts": ["storage"] })).unwrap()));
    (name(reserved.as_str().unwrap()), name(suspended.as_str().unwrap()))
}

fn call_as(service: &Service, agent_id: &str, body: Value) -> Value {
    let agent = LeaseOwner { team_id: name("blue"), agent_id: name(agent_id), session_id: name("one") };
    let operation = Operation::parse(body.as_object().unwrap().clone()).unwrap();
    service.run(service.door.call(&agent, operation)).unwrap().fields().into()
}

fn begin_an_open(service: &Service) {
    let (door, owner) = (service.door.clone(), service.owner.clone());
    let open = Open { url: "https://example.com/".parse().ok(), ..Default::default() };
    service.world.spawn(async move {
        door.call(&owner, Operation::Lifecycle(open.into())).map(drop).await;
    });
    service.wait(200);
}

fn repeatable_answers(service: &Service, lease_id: &LeaseId) -> Vec<String> {
    [keyed_open()].into_iter().chain(keyed_steps(lease_id)).map(|body| format!("{:?}", service.call(body))).collect()
}

fn dump(service: &Service) -> String {
    let mut text = String::new();
    for (address, disk) in service.world.disks.borrow().iter() {
        for (key, row) in disk.rows.borrow().iter() {
            let row =
                if key.starts_with(SEALED) { BASE64_STANDARD.encode(row) } else { str::from_utf8(row).unwrap().into() };
            writeln!(text, "{}\t{key}\t{row}", name_of(address)).unwrap();
        }
    }
    text
}

fn pinned() -> String {
    std::fs::read_to_string(PATH).unwrap()
}

fn rows(text: &str) -> impl Iterator<Item = [&str; 3]> {
    text.lines().map(|line| line.splitn(3, '\t').collect::<Vec<_>>().try_into().unwrap())
}

#[test]
fn what_is_stored_today_is_format_1() {
    let today = dump(&scene().service);
    if std::env::var_os("REWRITE_FORMAT").is_some() {
        std::fs::write(PATH, &today).unwrap();
    }
    let pinned = pinned();
    today
        .lines()
        .zip(pinned.lines())
        .for_each(|(today, pinned)| assert_eq!(today, pinned, "the stored format has changed"));
    assert_eq!(today.len(), pinned.len());

    let mut kinds: Vec<_> = rows(&pinned).filter_map(|[_, key, _]| key.split('/').next()).collect();
    kinds.sort_unstable();
    kinds.dedup();
    assert_eq!(kinds, KINDS_OF_ROW);
}

#[test]
fn a_store_of_format_1_opens_whole() {
    // The scene supplies the clock and the provider's browsers. Every row comes from the file.
    let Scene { service, lease_id, file_id, answers, reserved, suspended } = scene();
    let (Service { door, world, .. }, team_id) = (&service, &service.owner.team_id);
    // Up to the opens that the restart cuts short.
    let query = json!({ "agentId": "ann", "until": DAWN + 2_500 });
    let views = || {
        let trail = service.run(door.trail(team_id, serde_json::from_value(query.clone()).unwrap())).unwrap();
        let settings = service.run(door.settings(team_id)).unwrap();
        (settings, trail, service.usage(query.clone()).executions)
    };
    let before = views();
    world.restart_all();
    world.disks.borrow().values().for_each(|disk| drop(disk.rows.take()));
    for [object, key, row] in rows(&pinned()) {
        let address = match object.split_once(' ') {
            Some(("lease", id)) if [&*reserved, &*suspended].contains(&id) => {
                Address::Lease { team_id: name("blue"), lease_id: name(id) }
            }
            Some(("lease", id)) => Address::Lease { team_id: team_id.clone(), lease_id: name(id) },
            Some((_, id)) => Address::Team(name(id)),
            None => Address::Gate,
        };
        let row = if key.starts_with(SEALED) { BASE64_STANDARD.decode(row).unwrap() } else { row.into() };
        world.disk(&address).rows.borrow_mut().insert(key.into(), row.into());
    }

    assert_eq!(views(), before);
    world.weather.calm();
    assert_eq!(repeatable_answers(&service, &lease_id), answers);
    let file = service.run(door.file(team_id, &lease_id, file_id)).unwrap();
    assert_eq!(service.run(file.body.collect(99)).unwrap(), b"Low tide");
    service.call(fill(&lease_id)).unwrap();

    assert_eq!(service.run(door.resting(&name("blue"))).unwrap().len(), 2);
    assert_eq!(service.run(door.readiness()).state, Health::Partial);
    assert_eq!(call_as(&service, "bob", json!({ "kind": "prepare", "leaseId": reserved }))["state"], "ready");
    call_as(&service, "ann", json!({ "kind": "resume", "leaseId": suspended }));
    let restored =
        service.seen(|fact| if let Fact::Restored { cookies } = fact { Some(cookies.clone()) } else { None });
    assert_eq!(restored.last().unwrap(), &["secret-login"]);

    service.wait(26 * 60 * MINUTE);
    assert_eq!(service.run(door.profiles(team_id)).unwrap()[0].cookies, 1);
    let usage = service.usage(json!({}));
    let endings: Vec<_> = usage.executions.iter().rev().filter_map(|line| line.end_reason).collect();
    use EndReason::{Closed, Failed, Idle, Interrupted, Read};
    assert_eq!(endings, [Read, Idle, Idle, Closed, Failed, Interrupted, Interrupted, Interrupted, Interrupted, Failed]);
    assert_eq!(service.seen(|fact| matches!(fact, Fact::Noticed(_)).then_some(())).len(), 3);
    assert!(
        service
            .seen(|fact| matches!(fact, Fact::Logged(line) if line["event"] == "storage_failed").then_some(()))
            .is_empty()
    );
    assert!(!dump(&service).lines().any(|line| line.starts_with("lease")));
}

/// The made-up pages have no tabs or downloads, so the real driver's record is pinned here.
#[test]
fn what_a_driver_remembers_is_format_1() {
    let stored = r#"{"tabs":{"issued":2,"seats":[{"id":1,"targetId":"A","holder":"host","origin":"listed","answersForm":false,"isSteered":false},{"id":2,"targetId":"B","holder":{"caller":0},"origin":"opened","answersForm":true,"isSteered":false}],"selections":{"0":[2]},"asker":null},"downloads":[{"name":"a.csv","holder":{"caller":0},"shelved":{"fileId":"f","bytes":3},"failure":null}],"unsavedSites":{"origins":["https://example.com"],"isCut":false}}"#;
    let memory: Memory = serde_json::from_str(stored).unwrap();
    assert_eq!(memory.selected_tab(0).as_deref(), Some("t2"));
    assert_eq!(serde_json::to_string(&memory).unwrap(), stored);
}
