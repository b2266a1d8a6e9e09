//! What the outside world saw. It is all that the auditor has to go on.

use std::fmt;
use std::rc::Rc;

use oyster_browser::browser::{Address, BrowserEvent, Charge};
use oyster_browser::operation::{Cause, LeaseId};
use oyster_browser::page::Caller;
use oyster_browser::port::Millis;
use oyster_browser::team::{MeterCall, Notice};
use serde_json::Value;

use super::Fault;

#[derive(Debug, Clone, PartialEq)]
pub struct Entry {
    pub at: Millis,
    /// Who did it, or to whom it happened.
    pub who: Party,
    pub fact: Fact,
    /// How long the history was when the request that led to it was sent, which may be long before.
    pub origin: usize,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Party {
    /// The Worker that serves the call with this number.
    Caller(usize),
    Object(Rc<Address>),
    Nature,
}

/// A request that leaves a Worker or an object.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Errand {
    Message,
    Resolve,
    Meter(MeterCall),
    Notice,
    Create,
    Connect,
    Restrict,
    Close,
    Read,
    Step,
    Ping,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Fact {
    Called,
    Returned,
    Struck(Fault),
    Outage {
        errands: &'static [Errand],
        ms: Millis,
    },
    Rang,
    StoredInTheClear {
        key: String,
    },
    Delivered {
        to: Rc<Address>,
        subject: String,
    },
    Replied {
        from: Rc<Address>,
        subject: String,
        refusal: Option<Cause>,
    },
    Sent(Errand),
    /// A lease has asked for a slot.
    Applied {
        execution_id: LeaseId,
    },

    Charged {
        call: MeterCall,
        charge: Charge,
    },
    HubAnswered {
        call: MeterCall,
        execution_id: LeaseId,
        granted: bool,
    },
    Noticed(Notice),
    Reported(BrowserEvent),
    Logged(Value),

    /// A `twin` comes of a request that the network repeated, so nobody can know of it.
    Launched {
        browser: usize,
        twin: bool,
    },
    Throttled {
        until: Millis,
    },
    Attached {
        browser: usize,
    },
    Cut {
        browser: usize,
        silently: bool,
    },
    ConfirmedClosed {
        browser: usize,
    },
    Died {
        browser: usize,
    },
    ReadByProvider {
        browser_ms: Option<Millis>,
    },

    /// `mark` is the text that its caller put in the step.
    Began {
        deed: usize,
        mark: String,
        socket: usize,
        generation: u32,
        caller: Caller,
        by_member: bool,
        hides_password: bool,
    },
    Restored {
        cookies: Vec<String>,
    },
    Withdrew,
    Captured {
        cookies: Vec<String>,
    },
    Finished {
        deed: usize,
    },
}

impl Party {
    pub fn lease(&self) -> Option<&LeaseId> {
        match self {
            Self::Object(address) => lease_at(address),
            _ => None,
        }
    }
}

pub fn lease_at(address: &Address) -> Option<&LeaseId> {
    if let Address::Lease { lease_id, .. } = address { Some(lease_id) } else { None }
}

impl fmt::Display for Party {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&match self {
            Self::Caller(number) => format!("call {number}"),
            Self::Object(address) => name_of(address),
            Self::Nature => String::new(),
        })
    }
}

impl fmt::Display for Fact {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Delivered { to, subject } => write!(formatter, "-> {}: {subject}", name_of(to)),
            Self::Replied { from, subject, refusal: None } => write!(formatter, "<- {}: {subject}", name_of(from)),
            Self::Replied { from, subject, refusal: Some(cause) } => {
                write!(formatter, "<- {}: {subject} refused, {cause:?}", name_of(from))
            }
            Self::Charged { call, charge } => {
                write!(formatter, "{call:?} {}, used {:?}", charge.execution_id, charge.used_ms)
            }
            Self::Logged(line) => write!(formatter, "log {line}"),
            fact => write!(formatter, "{fact:?}"),
        }
    }
}

pub fn name_of(address: &Address) -> String {
    match address {
        Address::Lease { lease_id, .. } => format!("lease {lease_id}"),
        Address::Team(team_id) => format!("team {team_id}"),
        Address::Gate => "gate".into(),
    }
}
