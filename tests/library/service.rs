//! One team's view of the service, with calls that block until the made-up clock has seen them through.

use std::rc::Rc;

use oyster_browser::browser::{Address, Usage};
use oyster_browser::operation::{Failure, LeaseOwner, Name, Operation};
use oyster_browser::port::{Millis, Runtime};
use oyster_browser::team::{MeterCall, Statement};
use oyster_browser::{Browser, BrowserLimits};
use serde_json::{Value, json};

use crate::world::{Deployment, Disk, Fact, Party, Weather, World};

pub const MINUTE: Millis = 60_000;

pub struct Service {
    pub world: Rc<World>,
    pub door: Browser,
    pub owner: LeaseOwner,
}

pub fn name(text: &str) -> Name {
    text.parse().unwrap()
}

/// With a Hub, and the default limits: idle after 5 minutes, and over after 30.
pub fn with_hub() -> Deployment {
    Deployment { limits: BrowserLimits::default(), has_hub: true, ..Deployment::default() }
}

impl Service {
    pub fn new(deployment: Deployment) -> Self {
        let world = World::new(deployment, Weather::still(0));
        let owner = LeaseOwner { team_id: name("red"), agent_id: name("ann"), session_id: name("one") };
        Self { door: world.door(0), world, owner }
    }

    pub fn run<T>(&self, work: impl Future<Output = T>) -> T {
        self.world.executor.block_on(work)
    }

    pub fn wait(&self, duration: Millis) {
        self.run(self.world.sleep(duration));
    }

    pub async fn send(&self, body: Value) -> Result<Value, Failure> {
        let operation = Operation::parse(body.as_object().unwrap().clone()).unwrap();
        self.door.call(&self.owner, operation).await.map(|output| output.fields().into())
    }

    pub fn call(&self, body: Value) -> Result<Value, Failure> {
        self.run(self.send(body))
    }

    pub fn abort_after(&self, duration: Millis, body: Value) {
        let answer = self.run(<dyn Runtime>::within(&self.world.port(Party::Nature), duration, self.send(body)));
        assert_eq!(answer, None, "the call ended before it could be aborted");
    }

    pub fn open(&self) -> Name {
        name(self.call(json!({ "kind": "open" })).unwrap()["leaseId"].as_str().unwrap())
    }

    pub fn click(&self, lease_id: &Name) -> Result<Value, Failure> {
        self.call(json!({ "kind": "click", "leaseId": lease_id, "x": 1, "y": 1 }))
    }

    /// Gives what the provider said.
    pub fn close(&self, lease_id: &Name) -> Value {
        self.call(json!({ "kind": "close", "leaseId": lease_id })).unwrap()["provider"].take()
    }

    pub fn usage(&self, query: Value) -> Usage {
        self.run(self.door.usage(&self.owner.team_id, serde_json::from_value(query).unwrap())).unwrap()
    }

    /// The team's latest execution.
    pub fn bill(&self) -> Statement {
        self.usage(json!({})).executions.remove(0)
    }

    pub fn slots_taken(&self) -> usize {
        self.run(self.door.leases(&self.owner.team_id)).unwrap().len()
    }

    pub fn seen<T>(&self, pick: impl Fn(&Fact) -> Option<T>) -> Vec<T> {
        self.world.history.borrow().iter().filter_map(|entry| pick(&entry.fact)).collect()
    }

    /// What the Hub was sent, less repeats.
    pub fn charges(&self) -> Vec<(MeterCall, Option<Millis>)> {
        let mut charges = self
            .seen(|fact| if let Fact::Charged { call, charge } = fact { Some((*call, charge.used_ms)) } else { None });
        charges.dedup();
        charges
    }

    pub fn team_disk(&self) -> Rc<Disk> {
        self.world.disk(&Address::Team(self.owner.team_id.clone()))
    }

    /// The rows that `work` reads and writes, in all objects.
    pub fn cost<T>(&self, work: impl FnOnce() -> T) -> (usize, usize) {
        let take = || {
            let disks = self.world.disks.borrow();
            disks.values().fold((0, 0), |(read, written), disk| {
                (read + disk.rows_read.take(), written + disk.rows_written.take())
            })
        };
        take();
        work();
        take()
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        self.world.end();
    }
}
