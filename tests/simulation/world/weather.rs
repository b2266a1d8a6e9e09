//! Chance: which faults strike, and how long things take.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::ops::RangeBounds;

use oyster_browser::port::Millis;

use super::Errand;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    Restart,
    ResetBeforeWrite,
    ResetAfterWrite,
    ErrorBeforeWrite,
    ErrorAfterWrite,
    ErrorOnRead,
    LateAlarm,
    DoubleAlarm,
    Delay,
    LostMessage,
    LostReply,
    LostAbort,
    LostCall,
    LostAnswer,
    RepeatedCall,
    Refusal,
    Throttling,
    SlowClose,
    HubDenial,
    PageFailure,
    CallerAbort,
}

/// The greatest chance of each fault, in thousandths, wherever it can strike.
pub const ODDS: &[(Fault, u32)] = &[
    (Fault::Restart, 25),
    (Fault::ResetBeforeWrite, 40),
    (Fault::ResetAfterWrite, 40),
    (Fault::ErrorBeforeWrite, 30),
    (Fault::ErrorAfterWrite, 30),
    (Fault::ErrorOnRead, 20),
    (Fault::LateAlarm, 500),
    (Fault::DoubleAlarm, 200),
    (Fault::Delay, 120),
    (Fault::LostMessage, 100),
    (Fault::LostReply, 100),
    (Fault::LostAbort, 800),
    (Fault::LostCall, 150),
    (Fault::LostAnswer, 150),
    (Fault::RepeatedCall, 200),
    (Fault::Refusal, 150),
    (Fault::Throttling, 400),
    (Fault::SlowClose, 500),
    (Fault::HubDenial, 150),
    (Fault::PageFailure, 200),
    (Fault::CallerAbort, 250),
];

/// What becomes of every errand of one kind, for as long as it is jammed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Jam {
    Fails,
    /// It is carried out after this long.
    Takes(Millis),
}

pub struct Weather {
    random: RefCell<fastrand::Rng>,
    odds: RefCell<BTreeMap<Fault, u32>>,
    jams: RefCell<BTreeMap<Errand, Jam>>,
    /// The most that one hop takes when no fault strikes.
    pub latency: Cell<Millis>,
    /// How late every alarm is.
    pub lateness: Cell<Millis>,
}

impl Weather {
    /// With no faults, and nothing taking any time.
    pub fn still(seed: u64) -> Self {
        let (odds, jams, latency, lateness) = Default::default();
        Self { random: fastrand::Rng::with_seed(seed).into(), odds, jams, latency, lateness }
    }

    /// Each schedule gets only some kinds of fault, since one kind can hide what another would show.
    pub fn stir(&self) {
        let share = self.pick(&[0, 15, 15, 30, 30, 30, 60, 100]);
        for &(fault, most) in ODDS {
            if self.percent(share) {
                self.set_odds(fault, self.number(1..=most.into()) as u32);
            }
        }
    }

    pub fn set_odds(&self, fault: Fault, thousandths: u32) {
        self.odds.borrow_mut().insert(fault, thousandths);
    }

    pub fn calm(&self) {
        self.odds.take();
        self.jams.take();
    }

    pub fn jam(&self, errand: Errand, jam: Jam) {
        self.jams.borrow_mut().insert(errand, jam);
    }

    pub fn unjam(&self, errand: Errand) {
        self.jams.borrow_mut().remove(&errand);
    }

    pub fn jammed(&self, errand: Errand) -> Option<Jam> {
        self.jams.borrow().get(&errand).copied()
    }

    pub(super) fn rolls(&self, fault: Fault) -> bool {
        self.odds.borrow().get(&fault).is_some_and(|&odds| self.number(..1_000) < odds.into())
    }

    pub fn number(&self, range: impl RangeBounds<u64>) -> u64 {
        self.random.borrow_mut().u64(range)
    }

    pub fn percent(&self, chance: u64) -> bool {
        self.number(..100) < chance
    }

    pub fn pick<T: Clone>(&self, choices: &[T]) -> T {
        choices[self.number(..choices.len() as u64) as usize].clone()
    }

    /// A span up to `most`, as likely to be a few milliseconds as a few seconds.
    pub fn span(&self, most: Millis) -> Millis {
        let scale = self.number(0..=most.ilog2().into());
        self.number(..=most >> scale)
    }
}
