//! Makes calls on the service, and keeps what each caller asked and heard.

use std::cell::RefCell;
use std::rc::Rc;

use oyster_browser::Browser;
use oyster_browser::operation::{Failure, LeaseId, LeaseOwner, Name, Operation, Output};
use oyster_browser::port::{Millis, Runtime};
use serde_json::{Value, json};

use crate::world::{Fact, Fault, Party, World};

#[derive(Debug, Clone, PartialEq)]
pub struct Call {
    pub role: Role,
    pub team_id: Name,
    /// An operation as it goes over HTTP, or the like for another route.
    pub body: Value,
    pub began: Millis,
    pub ended: Millis,
    /// `None` if the caller gave up.
    pub answer: Option<Result<Value, Failure>>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Role {
    Agent(LeaseOwner),
    Member(Name),
    Admin,
}

pub struct Callers {
    pub world: Rc<World>,
    pub teams: Vec<Name>,
    pub calls: RefCell<Vec<Call>>,
    /// The leases that have been given out, oldest first.
    pub leases: RefCell<Vec<(LeaseOwner, LeaseId)>>,
}

impl Call {
    pub fn kind(&self) -> &str {
        self.text("kind").unwrap_or_default()
    }

    pub fn text(&self, field: &str) -> Option<&str> {
        self.body.get(field)?.as_str()
    }

    pub fn lease(&self) -> Option<&str> {
        self.text("leaseId")
    }

    pub fn key(&self) -> Option<&str> {
        self.text("idempotencyKey")
    }

    /// The text by which the pages know its step.
    pub fn mark(&self) -> Option<&str> {
        ["text", "url", "selector"].into_iter().find_map(|field| self.text(field))
    }

    /// Whether it is a step that changes nothing, so that a retry after a failure may run it again.
    pub fn only_looks(&self) -> bool {
        matches!(self.kind(), "wait" | "screenshot")
    }

    pub fn result(&self) -> Option<&Value> {
        self.answer.as_ref()?.as_ref().ok()
    }

    /// The lease that an `open` gave.
    pub fn opened(&self) -> Option<&str> {
        self.result().filter(|_| self.kind() == "open")?["leaseId"].as_str()
    }

    /// Whether it had surely taken effect before `at`. One with no result may do so at any time after it began.
    pub fn was_done_before(&self, at: Millis) -> bool {
        self.result().is_some() && self.ended < at
    }
}

impl Callers {
    /// Text that no other call has, and that must never reach a log.
    pub fn fresh_mark(&self) -> String {
        format!("secret-{}", self.calls.borrow().len())
    }

    pub async fn call(
        &self,
        role: Role,
        team_id: &Name,
        body: Value,
        make: impl AsyncFnOnce(Browser) -> Result<Value, Failure>,
    ) -> Option<Value> {
        let (world, number) = (&self.world, self.calls.borrow().len());
        let call = Call { role, team_id: team_id.clone(), body, began: world.now(), ended: Millis::MAX, answer: None };
        self.calls.borrow_mut().push(call);
        let port = world.port(Party::Caller(number));
        port.note(Fact::Called);
        let answer = match port.strikes(Fault::CallerAbort) {
            true => <dyn Runtime>::within(&port, world.weather.span(8_000), make(world.door(number))).await,
            false => Some(make(world.door(number)).await),
        };
        port.note(Fact::Returned);
        let call = &mut self.calls.borrow_mut()[number];
        (call.ended, call.answer) = (world.now(), answer);
        call.result().cloned()
    }

    pub async fn operate(&self, owner: &LeaseOwner, body: Value) -> Option<Value> {
        let operation = Operation::parse(body.as_object().unwrap().clone()).unwrap();
        self.call(Role::Agent(owner.clone()), &owner.team_id, body, async |door| {
            Ok(match door.call(owner, operation).await? {
                Output::File { file, .. } => json!(String::from_utf8(file.body.collect(usize::MAX).await?).unwrap()),
                output => output.fields().into(),
            })
        })
        .await
    }

    pub async fn configure(&self, team_id: &Name, change: Value) {
        let body = json!({ "kind": "configure", "change": change });
        let change = serde_json::from_value(change).unwrap();
        self.call(Role::Admin, team_id, body, async |door| door.configure(team_id, change).await.map(|_| json!({})))
            .await;
    }
}
