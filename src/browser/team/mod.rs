//! The object around a team. It alone calls the meter.

mod admission;
mod attachments;
mod errands;
mod ledger;
mod memos;
mod rests;
mod vault;
mod views;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::json;

pub use admission::{Brief, Claim};
pub use attachments::{AttachmentRequest, NewAttachment, Registration};
pub use ledger::{PageQuery, Trail, Usage};
pub use rests::{RestNews, RestingLease, too_many_resting};
pub use vault::{Edition, ProfileSummary, SecretSummary, VaultRequest};
pub use views::{Counters, LeaseSummary, TeamSettings};

use super::chores::Chores;
use super::context::Context;
use super::object::Resident;
use super::records::Records;
use super::{Parcel, Reply};
use crate::lease::TeamRules;
use crate::operation::{Ending, ExecutionId, Failure, IfMatch, LeaseOwner, Name, Note, Recovery, Slug};
use crate::port::{Millis, Signal};
use crate::team::{Application, Chore, Entry, Event, SettingsChange, Setup, Team};

/// Chores retry by themselves. For them, the alarm only revives an object that died meanwhile.
const REVIVAL_MS: Millis = 30_000;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Message {
    /// What a caller must know before it asks for a slot.
    Brief {
        claim: Option<Claim>,
        attachment: Option<Slug>,
    },
    /// Answers with the host lists, which may have changed while it queued.
    Admit {
        application: Application,
        queue_until: Millis,
    },
    Start {
        id: ExecutionId,
    },
    /// With `void_until`, an `Admit` for this execution may yet arrive, and must be refused.
    Tell {
        id: ExecutionId,
        notes: Vec<Note>,
        ending: Option<Ending>,
        void_until: Option<Millis>,
    },
    Configure {
        change: SettingsChange,
        if_match: IfMatch,
    },
    Rest {
        news: RestNews,
        may_refuse: bool,
    },
    Resting {
        of: Option<LeaseOwner>,
    },
    Attachments {
        team_id: Name,
        request: AttachmentRequest,
    },
    Vault {
        team_id: Name,
        request: VaultRequest,
    },
    Settings,
    Leases,
    Counters,
    Usage {
        query: PageQuery,
    },
    Trail {
        query: PageQuery,
    },
}

pub struct TeamObject {
    context: Rc<Context>,
    records: Rc<Records>,
    team: RefCell<Team>,
    chores: Chores<Chore>,
    queue: admission::Queue,
    rests: rests::Rests,
    /// Executions whose hold the Hub refused, until their lease has been told.
    denied: RefCell<BTreeSet<ExecutionId>>,
    changed: Signal,
}

impl TeamObject {
    pub fn load(context: Rc<Context>, records: Rc<Records>) -> Rc<Self> {
        let setup =
            Setup { default_cap: context.limits.max_concurrent_per_team, has_hub: context.host.meter.is_some() };
        let team = RefCell::new(ledger::load(&records, setup));
        let (queue, rests, denied, changed) = Default::default();
        let object = Rc::new(Self { context, records, team, chores: Chores::new(), queue, rests, denied, changed });
        object.step(Event::Woke);
        memos::sweep(&object.records, object.context.now());
        object
    }

    fn step(self: &Rc<Self>, event: Event) {
        let now = self.context.now();
        let mut team = self.team.borrow_mut();
        let before = (team.books.clone(), team.notices.clone());
        let entries = team.step(event, now);
        let mut chores = team.chores(now);
        let revival = (!chores.is_empty()).then_some(now + REVIVAL_MS);
        if let Some(at) = team.wake_at(now).into_iter().chain(revival).min() {
            self.records.wake_by(at);
        }
        self.records.write(ledger::writes(&before, &team, &entries));
        if self.records.is_broken() {
            chores.clear();
        } else {
            entries.iter().for_each(|entry| self.take_note(entry));
        }
        self.chores.keep(chores, self.context.runtime(), |chore| {
            let this = self.clone();
            Box::pin(async move {
                let event = this.run(&chore).await;
                this.chores.finished(&chore);
                this.step(event);
            })
        });
        self.changed.notify();
    }

    fn take_note(&self, entry: &Entry) {
        match entry {
            Entry::Struck(execution) if execution.ending.is_none() => {
                self.denied.borrow_mut().insert(execution.execution_id.clone());
            }
            Entry::Finished(execution) => (self.context.host.log)(json!({
                "event": execution.state(),
                "teamId": execution.owner.team_id,
                "executionId": execution.execution_id,
                "kind": execution.kind,
                "usedMs": execution.settled_ms(),
                "reason": execution.ending.map(|ending| ending.reason),
            })),
            _ => {}
        }
    }

    fn rules(&self) -> TeamRules {
        let settings = &self.team.borrow().books.settings;
        TeamRules { hosts: settings.host_rules(), revision: settings.rules_revision }
    }

    /// Answers once every open lease is bound by the new host lists.
    async fn configure(self: &Rc<Self>, change: SettingsChange, if_match: &IfMatch) -> Result<TeamSettings, Failure> {
        if_match.check(Some(&self.settings()))?;
        let settings = self.team.borrow().books.settings.changed(change);
        self.context.host.sessions.check(&settings.host_rules())?;
        self.step(Event::Configure(settings));
        let view = self.settings();
        self.until_leases_are_informed().await.and(Ok(view))
    }

    async fn until_leases_are_informed(&self) -> Result<(), Failure> {
        let revision = self.rules().revision;
        let informed = || self.team.borrow().running().all(|lease| lease.rules_revision >= revision).then_some(());
        self.context.patiently(self.changed.until(informed)).await.ok_or_else(|| {
            let message = "The change is saved, but an open lease has not yet confirmed it. \
                It is still being asked. To wait for it, send the change again, with no If-Match.";
            Failure::upstream("settings", None, Recovery::Retry, message)
        })
    }
}

#[async_trait(?Send)]
impl Resident for TeamObject {
    async fn receive(self: Rc<Self>, parcel: Parcel) -> Reply {
        Ok(match parcel.read()? {
            Message::Brief { claim, attachment } => Parcel::of(&self.brief(claim, attachment)?),
            Message::Admit { application, queue_until } => {
                Parcel::of(&self.admit(application, queue_until).await.map(|()| self.rules())?)
            }
            Message::Start { id } => Parcel::of(&self.start(id).await?),
            Message::Tell { id, notes, ending, void_until } => {
                if let Some(until) = void_until {
                    self.void(&id, until);
                }
                self.step(Event::Tell { id, notes, ending });
                Parcel::of(&())
            }
            Message::Configure { change, if_match } => Parcel::of(&self.configure(change, &if_match).await?),
            Message::Rest { news, may_refuse } => Parcel::of(&self.hear_of_rest(news, may_refuse)?),
            Message::Resting { of } => Parcel::of(&self.resting(of.as_ref())),
            Message::Attachments { team_id, request } => self.serve_attachments(&team_id, request).await?,
            Message::Vault { team_id, request } => vault::serve(&self.context, &self.records, &team_id, request)?,
            Message::Settings => Parcel::of(&self.settings()),
            Message::Leases => Parcel::of(&self.leases()),
            Message::Counters => Parcel::of(&self.counters()),
            Message::Usage { query } => Parcel::of(&ledger::usage(&self.records, &self.team.borrow(), &query)?),
            Message::Trail { query } => Parcel::of(&ledger::trail(&self.records, &query)?),
        })
    }

    fn tick(self: Rc<Self>) {
        self.step(Event::Tick);
        memos::sweep(&self.records, self.context.now());
    }
}
