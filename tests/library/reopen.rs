//! A member swaps a lease's browser for a clean one.

use oyster_browser::operation::MemberAction;
use serde_json::json;

use crate::service::{Service, name, with_hub};
use crate::world::{Errand, Jam};

#[test]
fn a_login_is_saved_after_a_reopen_that_a_restart_cut_short() {
    let service = Service::new(with_hub());
    let (Service { door, owner, world, .. }, member) = (&service, name("mia"));
    let lease_id =
        name(service.call(json!({ "kind": "open", "profile": "work" })).unwrap()["leaseId"].as_str().unwrap());
    service.run(door.take_over(&owner.team_id, &member, &lease_id, Default::default())).unwrap();

    world.weather.jam(Errand::Connect, Jam::Takes(5_000));
    let restart = async {
        world.sleep(1_000).await;
        world.weather.unjam(Errand::Connect);
        world.restart_all();
    };
    service.run(futures::future::join(door.reopen(&owner.team_id, &member, &lease_id), restart)).0.unwrap_err();
    let act = |action| service.run(door.member(&owner.team_id, &member, &lease_id, action)).unwrap();
    act(MemberAction::Screenshot {});
    act(MemberAction::Type { text: "secret".parse().unwrap() });
    act(MemberAction::Resume { note: None, refused: None });
    assert_eq!(service.run(door.profiles(&owner.team_id)).unwrap()[0].cookies, 1);
}

#[test]
fn one_reopen_after_another_is_not_held_back() {
    let service = Service::new(with_hub());
    let (Service { door, owner, world, .. }, member, lease_id) = (&service, name("mia"), service.open());
    service.run(door.take_over(&owner.team_id, &member, &lease_id, Default::default())).unwrap();
    let began = world.now();
    (0..8).for_each(|_| drop(service.run(door.reopen(&owner.team_id, &member, &lease_id)).unwrap()));
    assert_eq!(world.now(), began);
}
