//! `create_browser`: the whole service with no platform under it.

use std::assert_matches;
use std::rc::Rc;

use oyster_browser::operation::{Cause, EndReason, Handoff, MemberAction};
use oyster_browser::team::MeterCall::{Hold, Settle, Start};
use oyster_browser::{BrowserLimits, create_browser};
use serde_json::json;

use crate::service::{MINUTE, Service, name, with_hub};
use crate::world::Party;

fn in_process(limits: BrowserLimits) -> Service {
    let mut service = Service::new(with_hub());
    service.door = create_browser(Rc::new(service.world.port(Party::Nature)).host(), limits);
    service
}

#[test]
fn it_lends_a_browser_and_bills_for_it() {
    let service = in_process(BrowserLimits::default());
    let opened = service.call(json!({ "kind": "open", "url": "https://example.com" })).unwrap();
    assert_eq!(opened["url"], "https://example.com/");
    let lease_id = name(opened["leaseId"].as_str().unwrap());
    service.click(&lease_id).unwrap();
    service.wait(1_234);
    assert_eq!(service.close(&lease_id), "closed");

    service.wait(1);
    assert_eq!(service.charges(), [(Hold, None), (Start, None), (Settle, Some(1_234))]);
    assert!(service.click(&lease_id).unwrap_err().is_lease_not_found());
    assert!(service.world.living_browsers().is_empty());
}

#[test]
fn it_reads_a_page_with_no_lease() {
    let service = in_process(BrowserLimits::default());
    let page = service.call(json!({ "kind": "markdown", "input": { "url": "https://example.com" } })).unwrap();
    assert_eq!(page["text"], "A secret page");
    assert_eq!(service.bill().end_reason, Some(EndReason::Read));
}

#[test]
fn its_timers_end_an_idle_lease_and_give_the_slot_to_whoever_waits() {
    let service =
        in_process(BrowserLimits { max_concurrent_per_team: 1, idle_timeout_ms: MINUTE, ..Default::default() });
    service.open();
    let asked_at = service.world.now();
    assert_matches!(service.call(json!({ "kind": "open" })).unwrap_err().cause, Cause::CapacityExceeded { .. });
    service.call(json!({ "kind": "open", "waitMs": 2 * MINUTE })).unwrap();
    assert_eq!(service.world.now() - asked_at, MINUTE);

    service.wait(25 * 60 * MINUTE);
    assert_eq!(service.usage(json!({})).totals.settled_ms, 2 * MINUTE);
    assert!(service.world.executor.is_at_rest());
}

#[test]
fn it_hands_a_lease_to_a_person_and_back() {
    let service = in_process(BrowserLimits::default());
    let lease_id = service.open();
    service.run(service.door.handoff(&service.owner, Handoff { lease_id: lease_id.clone(), reason: None })).unwrap();
    assert_matches!(service.click(&lease_id).unwrap_err().cause, Cause::LeasePaused { .. });
    service
        .run(service.door.member(
            &service.owner.team_id,
            &name("mia"),
            &lease_id,
            MemberAction::Resume { note: None, refused: None },
        ))
        .unwrap();
    service.click(&lease_id).unwrap();
}
