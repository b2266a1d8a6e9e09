//! The service: its doors, and the objects that carry out what the lease, team and gate machines decide.

mod admin;
mod attached;
mod budget;
mod chores;
mod commission;
mod context;
mod door;
mod gate;
mod grants;
mod host;
mod hub;
mod id;
mod in_process;
mod lease;
mod member;
mod meter;
mod object;
mod pace;
mod readiness;
mod records;
mod registry;
mod sealed;
mod team;

pub use budget::{Budget, Share};
pub use door::{Browser, Features};
pub use gate::GateCounters;
pub use grants::Grants;
pub use host::{Attach, BrowserHost, BrowserLimits, ConsoleLink};
pub use hub::Hub;
pub use in_process::create_browser;
pub use lease::{LeaseDetail, Moment, Watcher};
pub use meter::{BrowserEvent, BrowserMeter, Charge, EventKind, MeterError};
pub use object::{Class, Object};
pub use pace::Pace;
pub use readiness::{Health, Part, PartReadiness, Probe, ServiceReadiness};
pub use registry::{Address, Parcel, Registry, Reply, Unreached};
pub use team::{
    Counters, LeaseSummary, NewAttachment, PageQuery, ProfileSummary, RestingLease, SecretSummary, TeamSettings, Trail,
    Usage,
};
