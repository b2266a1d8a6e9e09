//! One schedule: a deployment, a storm of calls and faults, a calm, and a look at what is left. All follow from a seed.

use std::fmt::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};

use futures::future::join_all;
use oyster_browser::BrowserLimits;
use oyster_browser::browser::{Counters, GateCounters, PageQuery, Trail, Usage};
use oyster_browser::gate::AccountLimits;
use oyster_browser::operation::Name;
use oyster_browser::port::Millis;
use serde_json::json;

use crate::callers::{Call, Callers, Role};
use crate::world::{DAWN, Deployment, Entry, Fact, PASSWORD, Party, Weather, World, name_of};

/// Time for a late alarm, the longest pause between retries, and a browser that nobody knows of to end.
const RECOVERY_MS: Millis = 6 * 60_000;
/// Longer than anything is remembered.
const OBLIVION_MS: Millis = 27 * 3_600_000;

/// Stands for the calls that set a schedule up, and look at it afterwards.
const STAGEHAND: usize = 999;

/// All that was seen of a schedule.
#[derive(Debug, PartialEq)]
pub struct Run {
    pub deployment: Deployment,
    pub history: Vec<Entry>,
    pub calls: Vec<Call>,
    /// Or the message of a panic.
    pub remains: Result<Remains, String>,
}

#[derive(Debug, PartialEq)]
pub struct Remains {
    /// Soon after the last lease must have ended.
    pub teams: Vec<Books>,
    pub gate: GateCounters,
    pub browsers: Vec<usize>,
    /// A day later: each row's object and key.
    pub rows: Vec<(String, String)>,
    pub is_at_rest: bool,
}

#[derive(Debug, PartialEq)]
pub struct Books {
    pub team_id: Name,
    pub usage: Usage,
    pub trail: Trail,
    pub counters: Counters,
    /// In its profile.
    pub cookies: usize,
}

pub fn run(seed: u64) -> Run {
    let weather = Weather::still(seed);
    let deployment = any_deployment(&weather);
    let teams =
        ["red", "blue", "green"][..weather.pick(&[1, 1, 2, 3])].iter().map(|team| team.parse().unwrap()).collect();
    let world = World::new(deployment, weather);
    let callers = Callers { world: world.clone(), teams, calls: Default::default(), leases: Default::default() };
    let remains = catch_unwind(AssertUnwindSafe(|| world.executor.block_on(play(&callers)))).map_err(|panic| {
        let text = panic.downcast_ref::<&str>().map(|text| text.to_string());
        text.or_else(|| panic.downcast_ref().cloned()).unwrap_or_default()
    });
    let history = world.history.take();
    world.end();
    Run { deployment, history, calls: callers.calls.take(), remains }
}

fn any_deployment(dice: &Weather) -> Deployment {
    let (max_lifetime_ms, idle_timeout_ms) =
        dice.pick(&[(15_000, 60_000), (60_000, 20_000), (60_000, 40_000), (90_000, 120_000), (400_000, 120_000)]);
    let account =
        AccountLimits { launch_interval_ms: dice.pick(&[0, 300, 3_000]), max_browsers: dice.pick(&[1, 2, 4]) };
    Deployment {
        limits: BrowserLimits {
            max_concurrent_per_team: dice.pick(&[1, 2, 3]),
            max_lifetime_ms,
            idle_timeout_ms,
            navigation_timeout_ms: 10_000,
            quick_read_timeout_ms: 20_000,
            max_resting_per_team: dice.pick(&[1, 9, 9]),
            reservation_ms: dice.pick(&[20_000, 120_000]),
            suspension_ms: dice.pick(&[20_000, 120_000]),
            account: dice.percent(50).then_some(account),
            ..BrowserLimits::default()
        },
        has_hub: dice.percent(50),
        has_quick_reads: dice.percent(50),
        can_restrict: dice.percent(60),
    }
}

async fn play(callers: &Callers) -> Remains {
    let (world, weather) = (&callers.world, &callers.world.weather);
    let lifetime = world.deployment.limits.max_lifetime_ms;
    for team_id in callers.teams.iter().filter(|_| weather.percent(25)) {
        callers.configure(team_id, json!({ "creditMs": weather.number(lifetime..3 * lifetime) })).await;
    }

    for team_id in callers.teams.iter().filter(|_| weather.percent(60)) {
        let secret = serde_json::from_value(json!({ "value": PASSWORD, "hosts": ["example.com"] })).unwrap();
        world.door(STAGEHAND).put_secret(team_id, "login".parse().unwrap(), secret).await.unwrap();
    }

    for team_id in callers.teams.iter().filter(|_| weather.percent(25)) {
        callers.attach(team_id).await;
    }

    weather.latency.set(weather.pick(&[0, 5, 40]));
    weather.stir();
    let actor = async || {
        for _ in 0..weather.number(1..=4) {
            world.sleep(weather.span(30_000)).await;
            callers.make_a_move().await;
        }
    };
    join_all((0..weather.number(2..=3)).map(|_| actor())).await;
    world.sleep(weather.number(..lifetime)).await;

    weather.calm();
    world.sleep(lifetime + RECOVERY_MS).await;
    let door = world.door(STAGEHAND);
    let mut teams = Vec::new();
    for team_id in &callers.teams {
        teams.push(Books {
            team_id: team_id.clone(),
            usage: door.usage(team_id, PageQuery::default()).await.unwrap(),
            trail: door.trail(team_id, PageQuery::default()).await.unwrap(),
            counters: door.counters(team_id).await.unwrap(),
            cookies: door.profiles(team_id).await.unwrap().iter().map(|profile| profile.cookies).sum(),
        });
    }
    let (gate, browsers) = (door.gate_counters().await.unwrap(), world.living_browsers());

    world.sleep(OBLIVION_MS).await;
    let mut rows = Vec::new();
    for (address, disk) in world.disks.borrow().iter() {
        rows.extend(disk.rows.borrow().keys().map(|key| (name_of(address), key.clone())));
    }
    Remains { teams, gate, browsers, rows, is_at_rest: world.executor.is_at_rest() }
}

impl Run {
    /// One line for each thing that happened.
    pub fn trace(&self) -> String {
        let mut trace = format!("{:?}\n", self.deployment);
        for Entry { at, who, fact, .. } in &self.history {
            let call = if let Party::Caller(number) = who { self.calls.get(*number) } else { None };
            let what = match (fact, call) {
                (Fact::Called, Some(Call { role, team_id, body, .. })) => match role {
                    Role::Agent(owner) => format!("agent {team_id}/{}/{}: {body}", owner.agent_id, owner.session_id),
                    Role::Member(member_id) => format!("member {team_id}/{member_id}: {body}"),
                    Role::Admin => format!("admin, for {team_id}: {body}"),
                },
                (Fact::Returned, Some(call)) => match &call.answer {
                    Some(Ok(result)) => format!("hears {result}"),
                    Some(Err(failure)) => format!("fails: {failure}"),
                    None => "gives up".into(),
                },
                _ => fact.to_string(),
            };
            writeln!(trace, "{:>9} {who:<26} {what}", at - DAWN).unwrap();
        }
        for statement in
            self.remains.iter().flat_map(|remains| &remains.teams).flat_map(|books| &books.usage.executions)
        {
            writeln!(trace, "{}", json!(statement)).unwrap();
        }
        trace
    }
}
