//! The life of a lease, or of a Quick Read. Each has one execution at a time, and most have only one.
//!
//! [`Lease::step`] takes an event and the time, and gives every chore that is now owed. Chores follow from the state
//! alone, so an object that restarts at any point picks up exactly where its stored state says it was.

mod charter;
mod clock;
mod custody;
mod loans;
mod rest;
mod rules;
mod saving;
mod step;

use serde::{Deserialize, Serialize};

pub use charter::{Charter, Job};
pub use clock::{CREATE_MS, KEEP_ALIVE_MS, LAUNCH_MS, LINK_MS, MEMORY_MS, TEARDOWN_MS, Terms};
pub use custody::Custody;
pub use loans::{Loans, Standing};
pub use rest::{Listing, Rest};
pub use rules::{Rules, TeamRules};
pub use saving::Saving;
pub use step::Event;

use crate::egress::HostRules;
use crate::operation::{Attachment, EndReason, Ending, Failure, Handback, LeaseStatus, Note, Readiness, Slug};
use crate::port::Millis;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Lease {
    pub charter: Charter,
    /// Whether its id has been given to its owner, or is about to be.
    pub is_known: bool,
    pub rest: Option<Rest>,
    pub listing: Listing,
    /// When and why it ended for good.
    pub end: Option<(Millis, EndReason)>,
    pub loans: Loans,
    /// Of its latest execution.
    pub phase: Phase,
    pub browser: Browser,
    pub custody: Custody,
    /// Whether the team may have an execution for us that it does not know has ended.
    pub slot: bool,
    /// Whether a request for that slot may still be on its way.
    pub admission_in_doubt: bool,
    /// Whether the launch gate may be counting us.
    pub permit: bool,
    /// Whether anything from pages or callers is stored beside this record.
    pub holds_data: bool,
    /// The next generation of refs, which has never been used.
    pub generation: u32,
    /// How many times it has been handed back.
    pub turn: u32,
    /// The number of the agent who asked for the latest person: the owner's, if nobody did.
    pub asker: u32,
    /// How the last turn ended.
    pub handback: Option<Handback>,
    pub saving: Saving,
    /// By when the browser that is wanted must have passed the gate.
    pub launch_by: Millis,
    pub untold: Vec<Note>,
    pub notes: u32,
    started_at: Option<Millis>,
    /// What a Quick Read took.
    read_ms: Millis,
    last_used: Millis,
    last_alive: Millis,
    next_beat: Millis,
    #[serde(skip)]
    pub linked: bool,
    /// New work is turned away while its logins are read.
    #[serde(skip)]
    pub is_suspending: bool,
    #[serde(skip)]
    calls: u32,
    /// Why it failed to open. It may quote a URL, and only a waiting caller needs it.
    #[serde(skip)]
    pub failure: Option<Failure>,
}

/// In order. A Quick Read visits before it starts, so that one that fails can still be released.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Phase {
    Unstarted,
    Admitting,
    Launching,
    Starting,
    Visiting,
    Open,
    Ended { ending: Ending, was_open: bool },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Browser {
    None,
    Wanted {
        not_before: Millis,
    },
    Requested {
        rules: HostRules,
    },
    Known {
        session_id: String,
        /// What the provider enforces, and what it was last asked to.
        enforced: HostRules,
        asked: HostRules,
    },
    /// It is to be closed, and another launched.
    Retiring {
        session_id: String,
    },
    /// One may exist that we cannot close. It ends by itself.
    Stray {
        until: Millis,
    },
}

/// Work that the state calls for. One that is no longer called for is dropped.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Chore {
    Admit,
    PassGate,
    Create,
    Connect,
    /// Waits for the socket to close.
    Watch,
    Start,
    /// The first navigation, or the Quick Read.
    Visit,
    Restrict,
    Beat,
    Capture,
    Deliver,
    TellTeam,
    /// Tells the team of a rest, or of its end.
    List,
    TearDown,
    LeaveGate,
    Purge,
    Forget,
}

impl Lease {
    pub fn new(charter: Charter, now: Millis) -> Self {
        let rest = charter.job.reserved_until().map(|until| Rest { is_suspension: false, until });
        Self {
            next_beat: now + charter.terms.beat_ms(),
            launch_by: charter.terms.start_by,
            charter,
            is_known: false,
            rest,
            listing: Listing { changes: rest.is_some().into(), told: 0 },
            end: None,
            loans: Loans::default(),
            phase: if rest.is_some() { Phase::Unstarted } else { Phase::Admitting },
            browser: Browser::None,
            custody: Custody::Agent,
            slot: rest.is_none(),
            admission_in_doubt: rest.is_none(),
            permit: false,
            holds_data: rest.is_some(),
            generation: 0,
            turn: 0,
            asker: Standing::OWNER.number,
            handback: None,
            saving: Saving::default(),
            untold: Vec::new(),
            notes: 0,
            started_at: None,
            read_ms: 0,
            last_used: now,
            last_alive: now,
            linked: false,
            is_suspending: false,
            calls: 0,
            failure: None,
        }
    }

    pub fn chores(&self, now: Millis) -> Vec<Chore> {
        let ended = !self.is_running();
        let known = matches!(self.browser, Browser::Known { .. });
        let retiring = matches!(self.browser, Browser::Retiring { .. });
        let capturing = self.saving.captured < self.saving.asked && (self.linked || ended);
        let creating = matches!(self.browser, Browser::Requested { .. });
        let owed = [
            (Chore::Admit, self.phase == Phase::Admitting),
            (Chore::PassGate, matches!(self.browser, Browser::Wanted { .. })),
            // It outlives an ending, or we would never learn which browser to close.
            (Chore::Create, creating),
            (Chore::Connect, !ended && known && !self.linked),
            (Chore::Watch, self.linked),
            (Chore::Start, self.phase == Phase::Starting),
            (Chore::Visit, self.phase == Phase::Visiting),
            (Chore::Restrict, !ended && !self.rules_are_in_force()),
            (Chore::Beat, !ended && self.linked && now >= self.next_beat),
            (Chore::Capture, capturing),
            (Chore::Deliver, self.saving.delivered < self.saving.captured),
            (Chore::TellTeam, self.slot && (ended || !self.untold.is_empty())),
            (Chore::List, !self.is_listed()),
            (Chore::TearDown, retiring || (ended && known && !capturing)),
            (Chore::LeaveGate, ended && self.permit && !self.has_browser()),
            (Chore::Purge, self.purge_at().is_some_and(|at| now >= at)),
            (Chore::Forget, self.forget_at().is_some_and(|at| now >= at)),
        ];
        owed.into_iter().filter_map(|(chore, owed)| owed.then_some(chore)).collect()
    }

    pub fn is_running(&self) -> bool {
        !matches!(self.phase, Phase::Unstarted | Phase::Ended { .. })
    }

    /// Of its latest execution.
    pub fn ending(&self) -> Option<Ending> {
        match self.phase {
            Phase::Ended { ending, .. } => Some(ending),
            _ => None,
        }
    }

    pub fn session_id(&self) -> Option<&str> {
        match &self.browser {
            Browser::Known { session_id, .. } | Browser::Retiring { session_id } => Some(session_id),
            _ => None,
        }
    }

    pub fn has_browser(&self) -> bool {
        matches!(self.browser, Browser::Requested { .. }) || self.session_id().is_some()
    }

    pub fn rules_are_in_force(&self) -> bool {
        match &self.browser {
            Browser::Known { asked, .. } => *asked == self.charter.rules.combined(),
            _ => true,
        }
    }

    /// Why nobody can use it any longer, for someone who is entitled to know.
    pub fn check_not_ended(&self) -> Result<(), Failure> {
        let not_found = || Failure::lease_not_found(&self.charter.id);
        match self.end {
            _ if !self.is_known => Err(not_found()),
            Some((_, reason)) => {
                Err(not_found()
                    .with_message(format!("This lease has ended: {}. Open a new one.", reason.explanation())))
            }
            None => Ok(()),
        }
    }

    pub fn check_open(&self) -> Result<(), Failure> {
        self.check_not_ended()?;
        self.rest.map_or(Ok(()), |rest| Err(rest.refusal()))
    }

    pub fn status(&self, asker: Standing) -> LeaseStatus {
        let rest = self.rest.filter(|_| !self.is_running());
        let state = match (rest, self.phase) {
            (Some(rest), _) => rest.state(),
            (_, Phase::Unstarted | Phase::Ended { .. }) => Readiness::Ended,
            (_, Phase::Open) if self.linked => Readiness::Ready,
            (_, Phase::Open) => Readiness::Reconnecting,
            _ => Readiness::Opening,
        };
        LeaseStatus {
            control: self.custody.control(),
            started_at: self.started_at.filter(|_| rest.is_none()),
            expires_at: rest.map(|rest| rest.until).or(self.expires_at().filter(|_| self.is_running())),
            idle_at: self.idle_at(),
            ended_at: self.end.map(|(at, _)| at),
            end_reason: self.end.map(|(_, reason)| reason),
            shares: self.borrowers(asker),
            ..LeaseStatus::new(self.charter.id.clone(), state)
        }
    }

    pub fn profile(&self) -> Option<&Slug> {
        if let Job::Browse { profile, .. } = &self.charter.job { profile.as_ref() } else { None }
    }

    pub fn attachment(&self) -> Option<&Attachment> {
        self.charter.job.attachment()
    }

    fn is_read(&self) -> bool {
        matches!(self.charter.job, Job::Read { .. })
    }

    /// Whether its `open` goes on with nobody waiting, for a caller who will be back with the key.
    pub fn outlives_its_caller(&self) -> bool {
        self.charter.job.is_keyed() && !self.is_known
    }
}
