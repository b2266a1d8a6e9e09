//! All that a host supplies.

use std::rc::Rc;

use futures::FutureExt;
use futures::future::LocalBoxFuture;
use serde_json::Value;

use super::{BrowserMeter, Budget, Pace};
use crate::egress::{DebuggerPolicy, Exceptions, Resolver};
use crate::gate::AccountLimits;
use crate::operation::{Failure, LeaseId, Name};
use crate::page::{self, Driver, Setup};
use crate::port::{Http, Millis, Runtime};
use crate::provider::{BrowserSessions, Model, QuickReads};
use crate::vault::Keyring;

pub type ConsoleLink = Rc<dyn Fn(&Name, &LeaseId) -> String>;
pub type Attach = Rc<dyn Fn(Setup) -> LocalBoxFuture<'static, Result<Rc<dyn Driver>, Failure>>>;

#[derive(Clone)]
pub struct BrowserHost {
    pub runtime: Rc<dyn Runtime>,
    pub sessions: Rc<dyn BrowserSessions>,
    pub resolver: Rc<dyn Resolver>,
    /// Without them, a Quick Read takes a short session.
    pub quick_reads: Option<Rc<dyn QuickReads>>,
    /// For `extract` in such a session.
    pub model: Option<Rc<dyn Model>>,
    /// Asked as well as the built-in ledger, which is always kept.
    pub meter: Option<Rc<dyn BrowserMeter>>,
    /// Seals secrets and profiles. With no key, there can be neither.
    pub keyring: Rc<Keyring>,
    /// Makes the link that a handoff gives, from a team and a lease.
    pub console_link: Option<ConsoleLink>,
    /// Takes one JSON object of codes and ids for each thing worth knowing.
    pub log: Rc<dyn Fn(Value)>,
    /// The private addresses that may be reached all the same.
    pub exceptions: Exceptions,
    /// How attached browsers are reached. Without it, there can be none.
    pub debuggers: Option<(Rc<dyn Http>, DebuggerPolicy)>,
    /// The answer to every new execution, while the service is paused or not set up.
    pub refusal: Option<Failure>,
    /// Counts each team's calls. Hosts that share memory should share it, and the budget.
    pub pace: Rc<Pace>,
    pub budget: Rc<Budget>,
    /// Makes a driver for a socket. A simulation brings its own.
    pub attach: Attach,
}

impl BrowserHost {
    pub fn new(runtime: Rc<dyn Runtime>, sessions: Rc<dyn BrowserSessions>, resolver: Rc<dyn Resolver>) -> Self {
        Self {
            runtime,
            sessions,
            resolver,
            quick_reads: None,
            model: None,
            meter: None,
            keyring: Rc::default(),
            console_link: None,
            log: Rc::new(drop),
            exceptions: Exceptions::default(),
            debuggers: None,
            refusal: None,
            pace: Rc::default(),
            budget: Rc::default(),
            attach: Rc::new(|setup| page::attach(setup).boxed_local()),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct BrowserLimits {
    /// For a team that has no cap of its own.
    pub max_concurrent_per_team: u32,
    pub max_lifetime_ms: Millis,
    pub idle_timeout_ms: Millis,
    /// Also the deadline of any call on a page that sets none.
    pub navigation_timeout_ms: Millis,
    pub close_confirm_ms: Millis,
    pub quick_read_timeout_ms: Millis,
    pub calls_per_second: u32,
    /// How many reserved and suspended leases a team may have, and how long each kind lasts.
    pub max_resting_per_team: u32,
    pub reservation_ms: Millis,
    pub suspension_ms: Millis,
    /// With none, browsers launch without passing the gate.
    pub account: Option<AccountLimits>,
}

impl Default for BrowserLimits {
    fn default() -> Self {
        Self {
            max_concurrent_per_team: 10,
            max_lifetime_ms: 30 * 60_000,
            idle_timeout_ms: 5 * 60_000,
            navigation_timeout_ms: 30_000,
            close_confirm_ms: 2_000,
            quick_read_timeout_ms: 60_000,
            calls_per_second: 1_000,
            max_resting_per_team: 5_000,
            reservation_ms: 24 * 3_600_000,
            suspension_ms: 7 * 24 * 3_600_000,
            account: None,
        }
    }
}
