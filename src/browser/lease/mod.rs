//! The object around a lease. It holds the socket to the browser, so a call on a page touches no other object.

mod agents;
mod calls;
mod closing;
mod control;
mod keeper;
mod keys;
mod linking;
mod live;
mod opening;
mod profile;
mod resting;
mod runner;
mod sealed;
mod secrets;
mod shelf;
mod suspension;
mod timeline;
mod visit;

use std::cell::RefCell;
use std::rc::Rc;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

pub use agents::{Agent, AgentRequest};
pub use control::LeaseDetail;
pub use keys::digest;
pub use live::Watcher;
pub use timeline::Moment;
pub use visit::Order;

use self::runner::Runner;
use super::context::Context;
use super::object::Resident;
use super::records::Records;
use super::{Parcel, Reply};
use crate::lease::{Charter, Event, Standing, TeamRules};
use crate::operation::{
    EndReason, Ending, ExecutionId, Failure, IfMatch, LeaseId, MemberCall, Name, ShareChange, Takeover,
};

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Letter {
    pub lease_id: LeaseId,
    pub message: Message,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Message {
    /// Answers with the output, or with null if an earlier `Open` under the same key failed.
    Open {
        charter: Box<Charter>,
        order: Box<Order>,
    },
    /// Whoever sent `Open` never got the answer.
    Abandon,
    Agent {
        agent: Agent,
        request: AgentRequest,
    },
    /// From an admin.
    Shares {
        change: Option<ShareChange>,
        #[serde(default)]
        if_match: IfMatch,
    },
    Member {
        member_id: Name,
        call: MemberCall,
    },
    Takeover {
        member_id: Name,
        takeover: Takeover,
    },
    Reopen {
        member_id: Name,
    },
    /// The parcel holds the viewer's socket.
    Watch(Watcher),
    Detail,
    AdminEnd,
    /// For the bearer of a link.
    File {
        file_id: String,
    },
    /// From the team. Answers, once the rules are in force, with the execution's ending if it has one.
    Sync {
        execution_id: ExecutionId,
        rules: TeamRules,
        /// Its attachment is no longer registered.
        is_released: bool,
    },
}

pub struct LeaseObject {
    context: Rc<Context>,
    records: Rc<Records>,
    runner: RefCell<Option<Rc<Runner>>>,
}

impl LeaseObject {
    pub fn load(context: Rc<Context>, records: Rc<Records>) -> Rc<Self> {
        let runner = RefCell::new(Runner::load(&context, &records));
        Rc::new(Self { context, records, runner })
    }

    fn runner(&self) -> Option<Rc<Runner>> {
        let runner = self.runner.borrow().clone()?;
        runner.catch_up();
        Some(runner).filter(|runner| !runner.is_forgotten())
    }

    async fn open(&self, charter: Charter, order: Order) -> Reply {
        let runner = match self.runner() {
            Some(earlier) if earlier.lease().end.is_some() && !earlier.lease().is_known => {
                return Ok(Parcel::of(&()));
            }
            Some(runner) => runner,
            None => {
                // A paused service still answers a repeated call.
                self.context.check_serving()?;
                self.runner.borrow_mut().insert(Runner::begin(&self.context, &self.records, charter)).clone()
            }
        };
        runner.open(order).await
    }
}

#[async_trait(?Send)]
impl Resident for LeaseObject {
    async fn receive(self: Rc<Self>, parcel: Parcel) -> Reply {
        let Letter { lease_id, message } = parcel.read()?;
        let not_found = || Failure::lease_not_found(&lease_id);
        let runner = || self.runner().ok_or_else(not_found);
        match message {
            Message::Open { charter, order } => self.open(*charter, *order).await,
            Message::Abandon => {
                self.runner().iter().for_each(|runner| runner.step(Event::End(EndReason::Aborted)));
                Ok(Parcel::of(&()))
            }
            Message::Agent { agent, request } => runner()?.serve_agent(agent, request, parcel.file).await,
            Message::Shares { change, if_match } => {
                Ok(Parcel::of(&runner()?.shares(Standing::OWNER, change, &if_match)?))
            }
            Message::Member { member_id, call } => runner()?.member(&member_id, call).await,
            Message::Takeover { member_id, takeover } => {
                Ok(Parcel::of(&runner()?.take_over(member_id, takeover).await?))
            }
            Message::Reopen { member_id } => Ok(Parcel::of(&runner()?.reopen(&member_id).await?)),
            Message::Watch(watcher) => {
                Ok(Parcel::of(&runner()?.welcome(watcher, parcel.socket.ok_or_else(not_found)?)?))
            }
            Message::Detail => Ok(Parcel::of(&runner()?.detail())),
            Message::AdminEnd => Ok(Parcel::of(&runner()?.close(EndReason::Admin).await)),
            Message::File { file_id } => runner()?.show_file(&file_id).map(Parcel::holding),
            Message::Sync { execution_id, rules, is_released } => {
                let ending: Option<Ending> = match self.runner() {
                    Some(runner) if runner.lease().charter.execution_id == execution_id => {
                        runner.sync(rules, is_released).await
                    }
                    _ => None,
                };
                Ok(Parcel::of(&ending))
            }
        }
    }

    fn tick(self: Rc<Self>) {
        let runner = self.runner.borrow().clone();
        runner.iter().for_each(|runner| runner.step(Event::Tick));
    }
}
