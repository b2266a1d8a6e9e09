//! The launch gate: it keeps all teams together within the provider account's limits, and takes them in turn.

use std::collections::{BTreeMap, VecDeque};

use serde::{Deserialize, Serialize};

use crate::operation::{ExecutionId, Name};
use crate::port::Millis;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct AccountLimits {
    /// The least time between two launches. Providers promise no bursts.
    pub launch_interval_ms: Millis,
    pub max_browsers: u32,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Gate {
    /// The browsers that may exist, and when each is sure to be gone.
    permits: BTreeMap<ExecutionId, Millis>,
    /// Those that have left while a request of theirs may still be on its way, and until when.
    departed: BTreeMap<ExecutionId, Millis>,
    next_launch_at: Millis,
    /// The team in front goes next. Whoever was waiting when the gate restarted asks again.
    #[serde(skip)]
    teams: VecDeque<(Name, VecDeque<Launch>)>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Launch {
    /// Tells apart two requests for one lease.
    pub ticket: u64,
    pub execution_id: ExecutionId,
    pub over_by: Millis,
}

#[derive(Debug)]
pub enum Event {
    Arrive {
        team_id: Name,
        launch: Launch,
    },
    Withdraw {
        ticket: u64,
    },
    /// The provider has asked the whole account to wait.
    Pause {
        until: Millis,
    },
    Leave {
        execution_id: ExecutionId,
        at: Millis,
        void_until: Millis,
    },
    Tick,
}

impl Gate {
    /// Gives the tickets that may launch, once the state is stored.
    pub fn step(&mut self, event: Event, limits: AccountLimits, now: Millis) -> Vec<u64> {
        match event {
            Event::Arrive { launch, .. } if self.departed.contains_key(&launch.execution_id) => {}
            Event::Arrive { team_id, launch } => match self.teams.iter_mut().find(|(id, _)| *id == team_id) {
                Some((_, queue)) => queue.push_back(launch),
                None => self.teams.push_back((team_id, VecDeque::from([launch]))),
            },
            Event::Withdraw { ticket } => self.withdraw(|launch| launch.ticket == ticket),
            Event::Pause { until } => self.next_launch_at = self.next_launch_at.max(until),
            Event::Leave { execution_id, at, void_until } => {
                self.withdraw(|launch| launch.execution_id == execution_id);
                self.permits.entry(execution_id.clone()).and_modify(|until| *until = at);
                self.departed.insert(execution_id, void_until);
            }
            Event::Tick => {}
        }
        self.permits.retain(|_, until| *until > now);
        self.departed.retain(|_, until| *until > now);
        std::iter::from_fn(|| self.let_one_through(limits, now)).collect()
    }

    fn withdraw(&mut self, is_it: impl Fn(&Launch) -> bool) {
        self.teams.retain_mut(|(_, queue)| {
            queue.retain(|launch| !is_it(launch));
            !queue.is_empty()
        });
    }

    fn let_one_through(&mut self, limits: AccountLimits, now: Millis) -> Option<u64> {
        if now < self.next_launch_at {
            return None;
        }
        // A launch that the provider turned away still has its permit, and needs no other.
        let has_room = self.permits.len() < limits.max_browsers as usize;
        let may_go = |launch: &Launch| has_room || self.permits.contains_key(&launch.execution_id);
        let mut teams = self.teams.iter().enumerate();
        let (team, place) = teams.find_map(|(team, (_, queue))| Some((team, queue.iter().position(may_go)?)))?;
        let (team_id, mut queue) = self.teams.remove(team)?;
        let launch = queue.remove(place)?;
        if !queue.is_empty() {
            self.teams.push_back((team_id, queue));
        }
        self.permits.insert(launch.execution_id, launch.over_by);
        self.next_launch_at = now + limits.launch_interval_ms;
        Some(launch.ticket)
    }

    /// When time alone may let a waiter through.
    pub fn wake_at(&self, now: Millis) -> Option<Millis> {
        let times = self.permits.values().chain([&self.next_launch_at]);
        times.copied().filter(|&at| at > now && !self.teams.is_empty()).min()
    }

    pub fn next_launch_at(&self) -> Millis {
        self.next_launch_at
    }

    pub fn browsers(&self) -> usize {
        self.permits.len()
    }

    pub fn waiting(&self) -> usize {
        self.teams.iter().map(|(_, queue)| queue.len()).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LIMITS: AccountLimits = AccountLimits { launch_interval_ms: 100, max_browsers: 4 };

    fn arrive(gate: &mut Gate, team: &str, ticket: u64, now: Millis) -> Vec<u64> {
        let launch = Launch { ticket, execution_id: lease(ticket), over_by: 9_000 };
        gate.step(Event::Arrive { team_id: team.parse().unwrap(), launch }, LIMITS, now)
    }

    fn lease(ticket: u64) -> ExecutionId {
        (ticket % 100).to_string().parse().unwrap()
    }

    /// Runs the clock up to `end`, and gives each launch with its time.
    fn run(gate: &mut Gate, mut now: Millis, end: Millis) -> Vec<(u64, Millis)> {
        let mut launches = Vec::new();
        while let Some(at) = gate.wake_at(now).filter(|&at| at <= end) {
            now = at;
            launches.extend(gate.step(Event::Tick, LIMITS, now).into_iter().map(|ticket| (ticket, now)));
        }
        launches
    }

    #[test]
    fn a_burst_from_one_team_does_not_starve_another() {
        let mut gate = Gate::default();
        let at_once: Vec<_> = (1..=9).flat_map(|ticket| arrive(&mut gate, "greedy", ticket, 0)).collect();
        arrive(&mut gate, "modest", 50, 0);
        assert_eq!(at_once, [1]);
        assert_eq!(run(&mut gate, 0, 5_000), [(2, 100), (50, 200), (3, 300)]);
    }

    #[test]
    fn a_full_account_waits_for_a_browser_to_go() {
        let mut gate = Gate::default();
        (1..=6).for_each(|ticket| drop(arrive(&mut gate, "team", ticket, ticket * 100)));
        assert_eq!((gate.browsers(), gate.waiting()), (4, 2));
        assert_eq!(gate.step(Event::Leave { execution_id: lease(1), at: 1_000, void_until: 0 }, LIMITS, 1_000), [5]);
        // A stray browser counts until it must have ended.
        assert!(gate.step(Event::Leave { execution_id: lease(2), at: 3_000, void_until: 0 }, LIMITS, 2_000).is_empty());
        assert_eq!(run(&mut gate, 2_000, 5_000), [(6, 3_000)]);
    }

    #[test]
    fn a_launch_that_was_turned_away_goes_again_after_the_pause_even_when_full() {
        let mut gate = Gate::default();
        (1..=5).for_each(|ticket| drop(arrive(&mut gate, "team", ticket, ticket * 100)));
        gate.step(Event::Pause { until: 2_000 }, LIMITS, 600);
        arrive(&mut gate, "team", 104, 600);
        assert_eq!(run(&mut gate, 600, 5_000), [(104, 2_000)]);
    }
}
