//! A failure or an abort at each step of `open` and `close`.

use std::assert_matches;

use oyster_browser::gate::AccountLimits;
use oyster_browser::operation::Cause;
use oyster_browser::team::MeterCall::{self, Hold, Release, Settle, Start};
use serde_json::{Value, json};

use crate::service::{MINUTE, Service, with_hub};
use crate::world::{Errand, Fact, Fault, Jam};

/// Each step of `open` in order, with what the Hub hears when the call ends there. A start that was sent stands.
const STEPS: [(Errand, &[MeterCall]); 6] = [
    (Errand::Resolve, &[]),
    (Errand::Meter(Hold), &[Hold, Release]),
    (Errand::Create, &[Hold, Release]),
    (Errand::Connect, &[Hold, Release]),
    (Errand::Meter(Start), &[Hold, Start, Settle]),
    (Errand::Step, &[Hold, Start, Settle]),
];

fn gated() -> Service {
    let mut deployment = with_hub();
    deployment.limits.account = Some(AccountLimits { launch_interval_ms: 100, max_browsers: 1 });
    Service::new(deployment)
}

fn open() -> Value {
    json!({ "kind": "open", "url": "https://example.com" })
}

fn heard(service: &Service) -> Vec<MeterCall> {
    service.charges().into_iter().map(|(call, _)| call).collect()
}

#[track_caller]
fn assert_nothing_is_left(service: &Service) {
    assert_eq!(service.slots_taken(), 0);
    assert_eq!(service.usage(json!({})).totals.held_ms, 0);
    assert_eq!(service.world.living_browsers(), [0; 0]);
    assert_eq!(service.run(service.door.gate_counters()).unwrap().browsers, 0);
}

#[track_caller]
fn assert_went_no_further(service: &Service, step: usize) {
    let sent = service.seen(|fact| match fact {
        Fact::Sent(errand) => Some(*errand),
        Fact::Began { .. } => Some(Errand::Step),
        _ => None,
    });
    let reached = STEPS.map(|(errand, _)| sent.contains(&errand));
    assert_eq!(reached, std::array::from_fn(|other| other <= step));
    assert_eq!(heard(service), STEPS[step].1, "at {:?}", STEPS[step].0);
}

#[test]
fn an_open_that_fails_at_any_step_undoes_the_earlier_ones() {
    for (step, (errand, _)) in STEPS.into_iter().enumerate() {
        let service = gated();
        service.world.weather.jam(errand, Jam::Fails);
        assert!(service.call(open()).unwrap_err().retryable(), "at {errand:?}");
        service.world.weather.calm();
        // A create that went unanswered keeps its permit until any browser that it made must have ended.
        service.wait(if errand == Errand::Create { 4 * MINUTE } else { MINUTE });
        assert_went_no_further(&service, step);
        assert_nothing_is_left(&service);
    }
}

#[test]
fn an_open_that_is_aborted_at_any_step_undoes_the_earlier_ones() {
    for (step, (errand, _)) in STEPS.into_iter().enumerate() {
        let service = gated();
        service.world.weather.jam(errand, Jam::Takes(2_000));
        service.abort_after(1_000, open());
        service.wait(1_001);
        assert_went_no_further(&service, step);
        assert_nothing_is_left(&service);
    }
}

#[test]
fn a_denied_hold_takes_no_browser_and_leaves_no_bill() {
    let service = gated();
    service.world.weather.set_odds(Fault::HubDenial, 1_000);
    assert_matches!(service.call(open()).unwrap_err().cause, Cause::CreditDenied { .. });
    assert_eq!(heard(&service), [Hold]);
    assert_eq!(service.usage(json!({})).executions, []);
    assert_nothing_is_left(&service);
}

#[test]
fn giving_up_in_the_queue_costs_nothing() {
    let mut deployment = with_hub();
    deployment.limits.max_concurrent_per_team = 1;
    let service = Service::new(deployment);
    let lease_id = service.open();
    service.abort_after(1_000, json!({ "kind": "open", "waitMs": MINUTE }));
    service.wait(1);
    service.close(&lease_id);
    service.wait(1);
    assert_eq!(heard(&service), [Hold, Start, Settle]);
    assert_nothing_is_left(&service);
}

#[test]
fn giving_up_at_the_gate_takes_no_permit_even_if_the_abort_is_lost() {
    let service = gated();
    let lease_id = service.open();
    service.world.weather.set_odds(Fault::LostAbort, 1_000);
    service.abort_after(1_000, open());
    service.wait(1);
    service.close(&lease_id);
    service.wait(1);
    assert_nothing_is_left(&service);
}

#[test]
fn a_dead_provider_or_meter_pins_no_slot() {
    for (errand, provider) in [(Errand::Close, "closing"), (Errand::Meter(Settle), "closed")] {
        let service = gated();
        let lease_id = service.open();
        service.wait(500);
        service.world.weather.jam(errand, Jam::Fails);
        assert_eq!(service.close(&lease_id), provider);
        assert_eq!((service.slots_taken(), service.bill().used_ms), (0, 500));

        service.wait(MINUTE);
        service.world.weather.calm();
        service.wait(30_000);
        assert_eq!(service.close(&lease_id), "closed");
        assert_eq!(service.run(service.door.counters(&service.owner.team_id)).unwrap().outbox, 0);
        assert_nothing_is_left(&service);
    }
}

#[test]
fn a_close_that_is_aborted_or_cut_off_by_a_restart_still_finishes() {
    for restarts in [false, true] {
        let service = gated();
        let lease_id = service.open();
        service.world.weather.jam(Errand::Close, Jam::Fails);
        service.world.weather.jam(Errand::Meter(Settle), Jam::Fails);
        service.abort_after(1_000, json!({ "kind": "close", "leaseId": lease_id }));
        if restarts {
            service.world.restart_all();
        }
        service.world.weather.calm();
        service.wait(31_000);
        assert_eq!(service.seen(|fact| matches!(fact, Fact::HubAnswered { call: Settle, .. }).then_some(())).len(), 1);
        assert_nothing_is_left(&service);
    }
}

#[test]
fn a_provider_that_never_confirms_is_reported_and_given_up_on() {
    let service = gated();
    let lease_id = service.open();
    service.world.weather.jam(Errand::Close, Jam::Fails);
    service.close(&lease_id);
    service.wait(15 * MINUTE);
    let events = service.seen(|fact| if let Fact::Reported(event) = fact { Some(json!(event.kind)) } else { None });
    assert_eq!(events, ["teardown_failed", "teardown_abandoned"]);
    assert_nothing_is_left(&service);
}
