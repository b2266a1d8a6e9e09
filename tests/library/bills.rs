//! What each way of ending costs, to the millisecond.

use oyster_browser::operation::EndReason;
use oyster_browser::port::Millis;
use oyster_browser::team::MeterCall::{Hold, Settle, Start};
use serde_json::json;

use crate::service::{MINUTE, Service, with_hub};
use crate::world::{Errand, Jam};

#[track_caller]
fn assert_billed(service: &Service, reason: EndReason, used_ms: Millis) {
    service.wait(60 * MINUTE);
    let bill = service.bill();
    assert_eq!((bill.end_reason, bill.used_ms), (Some(reason), used_ms));
    assert_eq!(service.charges(), [(Hold, None), (Start, None), (Settle, Some(used_ms))]);
}

#[test]
fn a_close_stops_the_bill_however_slow_the_provider_is() {
    let service = Service::new(with_hub());
    service.world.weather.jam(Errand::Create, Jam::Takes(4_000));
    service.world.weather.jam(Errand::Close, Jam::Takes(9_000));
    let lease_id = service.open();
    service.wait(61_001);
    service.close(&lease_id);
    assert_billed(&service, EndReason::Closed, 61_001);
}

#[test]
fn an_idle_lease_is_billed_to_its_last_use_and_the_idle_limit() {
    let service = Service::new(with_hub());
    let lease_id = service.open();
    service.wait(70_007);
    service.click(&lease_id).unwrap();
    service.wait(MINUTE);
    service.call(json!({ "kind": "status", "leaseId": lease_id })).unwrap();
    assert_billed(&service, EndReason::Idle, 70_007 + 5 * MINUTE);
}

#[test]
fn a_busy_lease_is_billed_its_lifetime() {
    let service = Service::new(with_hub());
    let lease_id = service.open();
    while service.click(&lease_id).is_ok() {
        service.wait(4 * MINUTE);
    }
    assert_billed(&service, EndReason::Lifetime, 30 * MINUTE);
}

#[test]
fn a_lost_browser_is_billed_until_it_died() {
    let service = Service::new(with_hub());
    service.open();
    service.wait(45_678);
    service.world.kill_browser(0);
    assert_billed(&service, EndReason::BrowserLost, 45_678);
}

#[test]
fn a_browser_lost_during_a_restart_is_billed_to_its_last_sign_of_life() {
    let service = Service::new(with_hub());
    service.open();
    service.wait(75_000);
    service.world.restart_all();
    service.world.kill_browser(0);
    assert_billed(&service, EndReason::BrowserLost, 60_000);
}

#[test]
fn a_restart_changes_no_bill() {
    let service = Service::new(with_hub());
    let lease_id = service.open();
    service.wait(40_000);
    service.world.restart_all();
    service.wait(5_555);
    service.close(&lease_id);
    assert_billed(&service, EndReason::Closed, 45_555);
}

#[test]
fn a_late_alarm_costs_nothing_and_lets_no_call_in() {
    let service = Service::new(with_hub());
    service.world.weather.lateness.set(59_000);
    let lease_id = service.open();
    service.wait(5 * MINUTE + 1_000);
    assert_eq!(service.slots_taken(), 1);
    assert!(service.click(&lease_id).unwrap_err().is_lease_not_found());
    assert_billed(&service, EndReason::Idle, 5 * MINUTE);
}
