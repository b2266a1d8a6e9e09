//! A run's history, sorted by the execution that each fact concerns.

use std::collections::BTreeMap;

use oyster_browser::operation::{LeaseOwner, Name};
use oyster_browser::page::Caller;
use oyster_browser::port::Millis;
use oyster_browser::team::Statement;
use serde_json::Value;

use crate::callers::{Call, Role};
use crate::schedule::{Remains, Run};
use crate::world::{Entry, Errand, Fact, Party, lease_at};

pub struct Evidence<'a> {
    pub run: &'a Run,
    pub remains: &'a Remains,
    /// Each as one long execution, with no statement.
    pub leases: BTreeMap<&'a str, Execution<'a>>,
    pub executions: BTreeMap<&'a str, Execution<'a>>,
}

pub struct Execution<'a> {
    pub id: &'a str,
    pub lease: &'a str,
    /// The first `open` or Quick Read to reach it.
    pub call: &'a Call,
    pub owner: &'a LeaseOwner,
    /// What its object did, and what the Hub heard of it.
    pub entries: Vec<&'a Entry>,
    pub deeds: Vec<Deed<'a>>,
    /// Its line in the ledger, unless it never got a hold.
    pub statement: Option<&'a Statement>,
}

/// A step that touched a page.
pub struct Deed<'a> {
    pub number: usize,
    pub mark: &'a str,
    /// The first call to carry its mark.
    pub call: Option<&'a Call>,
    pub began: Millis,
    pub ended: Millis,
    pub socket: usize,
    pub generation: u32,
    pub caller: Caller,
    pub by_member: bool,
    pub hides_password: bool,
}

impl<'a> Evidence<'a> {
    pub fn gather(run: &'a Run, remains: &'a Remains) -> Self {
        let (mut leases, mut executions) = (BTreeMap::<&str, Execution<'_>>::new(), BTreeMap::new());
        // Each lease's executions, by where in the history they began.
        let mut eras = BTreeMap::<(&str, usize), &str>::new();
        let statement_of = |id: &str| {
            remains.teams.iter().flat_map(|books| &books.usage.executions).find(|line| *line.execution_id == *id)
        };
        for (index, entry @ Entry { who, fact, origin, .. }) in run.history.iter().enumerate() {
            let first = match (who, fact) {
                (Party::Caller(number), Fact::Delivered { to, subject }) if subject == "open" => {
                    let (id, call) = (&**lease_at(to).unwrap(), &run.calls[*number]);
                    let Role::Agent(owner) = &call.role else { panic!("only agents open leases") };
                    let (entries, deeds, statement) = Default::default();
                    leases.entry(id).or_insert(Execution { id, lease: id, call, owner, entries, deeds, statement });
                    (!executions.contains_key(id)).then_some((id, id))
                }
                (_, Fact::Applied { execution_id }) => {
                    who.lease().filter(|id| *id != execution_id).map(|id| (&**id, &**execution_id))
                }
                _ => None,
            };
            if let Some((lease, id)) = first {
                let (statement, entries, deeds) = (statement_of(id), Vec::new(), Vec::new());
                executions.insert(id, Execution { id, statement, entries, deeds, ..leases[lease] });
                eras.insert((lease, index), id);
            }
            let id = match fact {
                Fact::Charged { charge, .. } => Some(&*charge.execution_id),
                Fact::HubAnswered { execution_id, .. } => Some(&**execution_id),
                _ => {
                    who.lease().and_then(|id| eras.range((&**id, 0)..=(&**id, *origin)).next_back()).map(|(_, id)| *id)
                }
            };
            if let Some(execution) = id.and_then(|id| executions.get_mut(id)) {
                execution.witness(entry, run);
                leases.get_mut(execution.lease).unwrap().witness(entry, run);
            }
        }
        Self { run, remains, leases, executions }
    }

    /// A lease's executions, in order.
    pub fn executions_of(&self, lease: &Execution<'a>) -> impl Iterator<Item = &Execution<'a>> {
        lease.entries.iter().filter_map(|entry| match &entry.fact {
            Fact::Applied { execution_id } => self.executions.get(&**execution_id),
            _ => None,
        })
    }

    /// Those that got a hold, each with its line in the ledger.
    pub fn admitted(&self) -> impl Iterator<Item = (&Execution<'a>, &'a Statement)> {
        self.executions.values().filter_map(|execution| Some((execution, execution.statement?)))
    }

    pub fn calls_on(&self, execution: &Execution<'a>) -> impl Iterator<Item = &'a Call> {
        let (id, team_id) = (execution.lease, &execution.owner.team_id);
        self.run.calls.iter().filter(move |call| call.team_id == *team_id && call.lease() == Some(id))
    }

    pub fn died_at(&self, number: usize) -> Millis {
        let death =
            self.run.history.iter().find(|entry| matches!(entry.fact, Fact::Died { browser } if browser == number));
        death.map_or(Millis::MAX, |entry| entry.at)
    }

    /// Every value that a team's setting can have had between two times, for all that its admins know.
    pub fn settings(&self, team_id: &Name, setting: &str, from: Millis, to: Millis) -> Vec<&'a Value> {
        let change = |call: &'a Call| Some((call, call.body.get("change")?.get(setting)?));
        let changes: Vec<_> =
            self.run.calls.iter().filter(|call| call.team_id == *team_id).filter_map(change).collect();
        let confirmed = || changes.iter().map(|(call, _)| call).filter(|call| call.was_done_before(from));
        let may_stand = |call: &Call| call.began <= to && !confirmed().any(|later| call.was_done_before(later.began));
        let default = confirmed().next().is_none().then_some(&Value::Null);
        changes.iter().filter(|(call, _)| may_stand(call)).map(|(_, value)| *value).chain(default).collect()
    }
}

impl<'a> Execution<'a> {
    fn witness(&mut self, entry: &'a Entry, run: &'a Run) {
        self.entries.push(entry);
        match entry.fact {
            Fact::Began { deed: number, ref mark, socket, generation, caller, by_member, hides_password } => {
                let (call, began, ended) =
                    (run.calls.iter().find(|call| call.mark() == Some(mark)), entry.at, Millis::MAX);
                self.deeds.push(Deed {
                    number,
                    mark,
                    call,
                    began,
                    ended,
                    socket,
                    generation,
                    caller,
                    by_member,
                    hides_password,
                });
            }
            Fact::Finished { deed } => {
                self.deeds.iter_mut().filter(|known| known.number == deed).for_each(|deed| deed.ended = entry.at);
            }
            _ => {}
        }
    }

    pub fn was_reserved(&self) -> bool {
        self.call.text("prepare").is_some()
    }

    pub fn is_attached(&self) -> bool {
        self.call.text("attachment").is_some()
    }

    pub fn is_lease(&self) -> bool {
        self.call.kind() == "open"
    }

    pub fn times(&self, is_it: impl Fn(&Fact) -> bool) -> impl Iterator<Item = Millis> {
        self.entries.iter().filter(move |entry| is_it(&entry.fact)).map(|entry| entry.at)
    }

    /// When it was seen to take or use a browser.
    pub fn signs_of_work(&self) -> impl Iterator<Item = Millis> {
        self.times(|fact| match fact {
            // A guest also pings to be sure that it has withdrawn.
            Fact::Sent(Errand::Ping) => !self.is_attached(),
            fact => matches!(fact, Fact::Began { .. } | Fact::Sent(Errand::Create | Errand::Read)),
        })
    }

    /// The last that it asked for, and when that began.
    pub fn last_browser(&self) -> Option<(usize, Millis)> {
        self.entries.iter().rev().find_map(|entry| match entry.fact {
            Fact::Launched { browser, twin: false } => Some((browser, entry.at)),
            Fact::Attached { browser } if self.is_attached() => Some((browser, 0)),
            _ => None,
        })
    }

    /// Whether a fault touched its object, so that it may have forgotten the latest use.
    pub fn was_disturbed(&self, run: &Run) -> bool {
        let everywhere = |entry: &Entry| entry.who == Party::Nature && !matches!(entry.fact, Fact::Died { .. });
        self.times(|fact| matches!(fact, Fact::Struck(_))).next().is_some() || run.history.iter().any(everywhere)
    }
}
