//! Reading a team's usage, and what the books cost to keep.

use std::collections::BTreeMap;

use oyster_browser::port::Millis;
use serde_json::{Value, json};

use crate::service::{Service, name};
use crate::world::{DAWN, Deployment, Fact};

/// Leases that last 1, 2, 3... ms, a second apart, by three agents in turn. One's id begins with another's.
fn with_executions(count: Millis) -> Service {
    let mut service = Service::new(Deployment::default());
    for (used_ms, agent) in (1..=count).zip(["ann", "bob", "ann/1"].into_iter().cycle()) {
        service.owner.agent_id = name(agent);
        let lease_id = service.open();
        service.wait(used_ms);
        service.close(&lease_id);
        service.wait(1_000 - used_ms);
    }
    service
}

/// The bills on each page.
fn pages(service: &Service, mut query: Value) -> Vec<Vec<Millis>> {
    let mut pages = Vec::new();
    loop {
        let usage = service.usage(query.clone());
        pages.push(usage.executions.iter().map(|line| line.used_ms).collect());
        let Some(cursor) = usage.cursor else { return pages };
        query["cursor"] = cursor.into();
    }
}

#[test]
fn usage_comes_in_pages_newest_first() {
    let service = with_executions(6);
    assert_eq!(pages(&service, json!({ "limit": 4 })), [vec![6, 5, 4, 3], vec![2, 1]]);
    assert_eq!(pages(&service, json!({ "limit": 3 })), [[6, 5, 4], [3, 2, 1]]);
}

#[test]
fn a_new_execution_does_not_shift_the_next_page() {
    let service = with_executions(4);
    let cursor = service.usage(json!({ "limit": 2 })).cursor;
    service.open();
    assert_eq!(pages(&service, json!({ "cursor": cursor })), [[2, 1]]);
}

#[test]
fn usage_can_be_asked_for_by_period_and_by_agent() {
    let service = with_executions(7);
    assert_eq!(pages(&service, json!({ "since": DAWN + 1_000, "until": DAWN + 4_000 })), [[4, 3, 2]]);
    assert_eq!(pages(&service, json!({ "since": DAWN + 4_000, "until": DAWN + 1_000 })), [[0; 0]]);
    assert_eq!(pages(&service, json!({ "agentId": "ann", "limit": 2 })), [vec![7, 4], vec![1]]);
    assert_eq!(pages(&service, json!({ "agentId": "ann/1", "since": DAWN + 3_000 })), [[6]]);
    assert_eq!(service.usage(json!({ "agentId": "nobody" })).totals.settled_ms, 28);
}

#[test]
fn a_click_touches_no_storage_and_no_other_object() {
    let service = Service::new(Deployment::default());
    let lease_id = service.open();
    let messages = || service.seen(|fact| matches!(fact, Fact::Delivered { .. }).then_some(())).len();
    let messages_before = messages();
    service.wait(1_000);
    assert_eq!(service.cost(|| service.click(&lease_id).unwrap()), (0, 0));
    assert_eq!(messages(), messages_before + 1);
}

#[test]
fn a_million_executions_cost_no_more_rows_than_a_few() {
    let (young, old) = (with_executions(7), with_executions(7));
    add_past(&old, 1_000_000);
    assert_eq!(old.usage(json!({ "agentId": "ann", "until": DAWN, "limit": 1_000 })).executions.len(), 1_000);
    assert_eq!(old.usage(json!({ "until": DAWN, "limit": 1_000 })).executions.len(), 1_000);

    let costs = |service: &Service| {
        // So that loading the team is counted too.
        service.world.restart_all();
        [
            service.cost(|| service.open()),
            service.cost(|| service.usage(json!({ "limit": 5 }))),
            service.cost(|| service.usage(json!({ "limit": 2, "agentId": "ann" }))),
        ]
    };
    let [open, page, agents_page] = costs(&old);
    assert_eq!([open, page, agents_page], costs(&young));
    assert_eq!((page, agents_page), ((6, 0), (6, 0)));
}

/// Copies a row of usage, and its row in an agent's index, to as many earlier positions.
fn add_past(service: &Service, executions: u32) {
    let disk = service.team_disk();
    let mut rows = disk.rows.borrow_mut();
    for prefix in ["usage/", "usage-of/3/ann/"] {
        let row = rows.iter().find(|(key, _)| key.starts_with(prefix)).unwrap().1.clone();
        let copies = (0..executions).map(|number| (format!("{prefix}000000000000001/{number:015}"), row.clone()));
        rows.append(&mut BTreeMap::from_iter(copies));
    }
}
