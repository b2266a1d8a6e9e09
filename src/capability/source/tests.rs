use std::assert_matches;
use std::cell::RefCell;

use futures::FutureExt;

use super::*;
use crate::capability::stand_in::{BYTES, Door, everything, operation, owner};
use crate::operation::{Body, Cause};

type Log = Rc<RefCell<Vec<String>>>;

struct Computer(Log);

#[async_trait(?Send)]
impl SaveFile for Computer {
    async fn save(&self, place: ComputerPath, file: File) -> Result<SavedFile, Failure> {
        let bytes = file.body.collect(100).await?;
        assert_eq!(bytes, BYTES);
        self.0.borrow_mut().push(format!("saved {}", place.path));
        Ok(SavedFile {
            computer_id: place.computer_id.to_string(),
            path: place.path.to_string(),
            bytes: bytes.len() as u64,
        })
    }
}

#[async_trait(?Send)]
impl ReadFile for Computer {
    async fn read(&self, place: ComputerPath) -> Result<File, Failure> {
        self.0.borrow_mut().push(format!("read {}", place.path));
        Ok(File::new("tide.txt", "text/plain", Body::Whole(b"low".into())))
    }
}

fn deps(door: &Rc<Door>, log: &Log) -> CapabilityDeps {
    let cards = log.clone();
    CapabilityDeps {
        identity: Box::new(|| Some(AgentIdentity { team_id: owner().team_id, agent_id: owner().agent_id })),
        browser: door.clone(),
        offer: everything(),
        save_file: Some(Box::new(Computer(log.clone()))),
        read_file: Some(Box::new(Computer(log.clone()))),
        request_handoff: Some(Box::new(move |session, handoff| {
            cards.borrow_mut().push(format!("card in {session} for {}", handoff.lease_id));
        })),
    }
}

fn module(deps: CapabilityDeps) -> CapabilityModule {
    browser_capability_source(deps).module(Some(owner().session_id)).unwrap()
}

fn call(module: &CapabilityModule, name: &str, input: Value) -> Result<Value, Failure> {
    module.call(name, into_fields(input)).now_or_never().unwrap().map(Value::from)
}

#[test]
fn there_is_no_module_without_a_whole_owner() {
    let (door, log) = Default::default();
    assert!(browser_capability_source(deps(&door, &log)).module(None).is_none());
    let anonymous = CapabilityDeps { identity: Box::new(|| None), ..deps(&door, &log) };
    assert!(browser_capability_source(anonymous).module(Some(owner().session_id)).is_none());
}

#[test]
fn every_operation_is_described_briefly_by_schemas_that_stand_alone() {
    let (door, log) = Default::default();
    let operations = module(deps(&door, &log)).operations();
    assert_eq!(operations.len(), Tool::all().count());
    assert!(CapabilityModule::DESCRIPTION.chars().count() < 1000);
    for Description { name, description, input_schema, result_schema, .. } in operations {
        assert!((1..1000).contains(&description.chars().count()), "{name}");
        assert_eq!(input_schema["type"], "object", "{name}");
        assert!(!format!("{input_schema}{result_schema}").contains("$ref"), "{name}");
    }
}

#[test]
fn an_operation_without_its_callback_is_neither_offered_nor_run() {
    let (door, log) = Default::default();
    let bare = CapabilityDeps { save_file: None, read_file: None, request_handoff: None, ..deps(&door, &log) };
    let module = module(CapabilityDeps { offer: Offer::default(), ..bare });
    let offered = module.operations();
    assert!(offered.iter().any(|operation| operation.name == "click"));
    assert!(!json!(offered).to_string().contains("computerId"));
    for name in ["screenshot", "pdf", "download", "handoff", "markdown", "links", "scrape", "extract"] {
        assert!(offered.iter().all(|operation| operation.name != name), "{name}");
        let failure = call(&module, name, json!({ "leaseId": "L" })).unwrap_err();
        assert_matches!(failure.cause, Cause::Unavailable { .. }, "{name}");
    }
    assert!(door.calls.borrow().is_empty() && door.handoffs.borrow().is_empty());
}

#[test]
fn a_model_gets_a_byte_count_and_never_bytes() {
    let (door, log) = Default::default();
    let module = module(deps(&door, &log));
    let saved = call(&module, "pdf", json!({ "leaseId": "L", "computerId": "c1", "path": "/a.pdf" })).unwrap();
    assert_eq!(saved, json!({ "computerId": "c1", "path": "/a.pdf", "bytes": BYTES.len() }));
    let nowhere = call(&module, "pdf", json!({ "leaseId": "L", "computerId": "c1" })).unwrap_err();
    assert!(nowhere.message.contains("`path`"), "{nowhere}");
    assert_eq!(*door.calls.borrow(), [(owner(), operation("pdf", json!({ "leaseId": "L" })))]);

    let fetched = call(&module, "download", json!({ "leaseId": "L", "downloadId": "d1" })).unwrap_err();
    assert!(fetched.message.contains("`path`"), "{fetched}");
    assert_eq!(*log.borrow(), ["saved /a.pdf"]);
}

#[test]
fn files_on_a_computer_are_read_for_an_upload_and_for_a_batch() {
    let (door, log) = Default::default();
    let module = module(deps(&door, &log));
    let files = |path: &str| json!([{ "computerId": "c1", "path": path }]);
    call(&module, "upload", json!({ "leaseId": "L", "ref": "e1", "files": files("/a") })).unwrap();
    let steps = json!([{ "kind": "upload", "ref": "e1", "files": files("/b") }]);
    call(&module, "batch", json!({ "leaseId": "L", "steps": steps })).unwrap();
    assert_eq!(*log.borrow(), ["read /a", "read /b"]);
    let sent = format!("{:?}", door.calls.borrow());
    assert_eq!((sent.matches("L-tide.txt").count(), sent.contains("c1")), (2, false));
}

#[test]
fn a_batch_cannot_reach_what_is_not_offered() {
    let (door, log) = Default::default();
    let offer = Offer { tools: Some(vec!["batch".into(), "hover".into()]), ..everything() };
    let module = module(CapabilityDeps { offer, ..deps(&door, &log) });
    let steps = json!([{ "kind": "hover", "ref": "e1" }, { "kind": " Click", "ref": "e1" }]);
    for steps in [steps.to_string().into(), steps] {
        let failure = call(&module, "batch", json!({ "leaseId": "L", "steps": steps })).unwrap_err();
        assert_eq!(failure.cause, Cause::Unauthorized { forbidden: true });
    }
    assert!(door.calls.borrow().is_empty());
}

#[test]
fn a_person_is_asked_only_once_the_lease_is_paused() {
    let (door, log) = Default::default();
    assert_eq!(call(&module(deps(&door, &log)), "handoff", json!({ "leaseId": "L" })), Ok(json!({ "leaseId": "L" })));
    let gone = Rc::new(Door { failure: Some(Failure::lease_not_found("M")), ..Door::default() });
    assert!(call(&module(deps(&gone, &log)), "handoff", json!({ "leaseId": "M" })).is_err());
    assert_eq!(*log.borrow(), ["card in session for L"]);
}
