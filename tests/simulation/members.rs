//! The moves in which a lease changes hands.

use futures::future::join;
use oyster_browser::Browser;
use oyster_browser::operation::{Failure, Handoff, LeaseId, MemberCall, Name};
use serde_json::{Value, json};

use crate::callers::{Callers, Role};

struct Member<'a> {
    callers: &'a Callers,
    id: Name,
    team_id: &'a Name,
    lease_id: &'a LeaseId,
}

impl Callers {
    /// The agent does not wait for its turn.
    pub async fn change_hands(&self) {
        let Some((owner, lease_id)) = self.any_lease().await else { return };
        let member = self.any_member(&owner.team_id, &lease_id);
        let person = async {
            if self.dice().percent(50) {
                let turn = member.take_over(Value::Null).await;
                return member.take_a_turn(turn).await;
            }
            let handoff = Handoff { lease_id: lease_id.clone(), reason: self.fresh_mark().parse().ok() };
            let ask = async |door: Browser| door.handoff(&owner, handoff).await.map(|status| json!(status));
            let body = json!({ "kind": "handoff", "leaseId": lease_id });
            self.call(Role::Agent(owner.clone()), &owner.team_id, body, ask).await;
            member.take_a_turn(Value::Null).await;
        };
        let agent = async {
            self.pause(5_000).await;
            self.step_on(&owner, &lease_id).await;
        };
        join(person, agent).await;
    }

    pub async fn barge_in(&self) {
        if let Some((owner, lease_id)) = self.any_lease().await {
            self.any_member(&owner.team_id, &lease_id).act(&json!(self.dice().pick(&[None, Some(0)]))).await;
        }
    }

    fn any_member<'a>(&'a self, team_id: &'a Name, lease_id: &'a LeaseId) -> Member<'a> {
        Member { callers: self, id: self.dice().pick(&["mia", "mia", "max"]).parse().unwrap(), team_id, lease_id }
    }
}

impl Member<'_> {
    /// They do not always hand back.
    async fn take_a_turn(&self, turn: Value) {
        let dice = self.callers.dice();
        for _ in 0..dice.number(1..=2) {
            self.callers.pause(8_000).await;
            self.act(&turn).await;
        }
        if dice.percent(60) {
            self.send(json!({ "kind": "resume", "note": self.callers.fresh_mark(), "turn": turn })).await;
        }
    }

    async fn act(&self, turn: &Value) {
        match self.callers.dice().number(..10) {
            0..6 => self.send(json!({ "kind": "type", "text": self.callers.fresh_mark(), "turn": turn })).await,
            6 => self.send(json!({ "kind": "resume", "turn": turn })).await,
            7 => drop(self.take_over(turn.clone()).await),
            _ => {
                let reopen =
                    async |door: Browser| door.reopen(self.team_id, &self.id, self.lease_id).await.map(|_| json!({}));
                self.call(json!({ "kind": "reopen" }), reopen).await;
            }
        }
    }

    /// Gives the turn of control.
    async fn take_over(&self, turn: Value) -> Value {
        let mut body = json!({ "seconds": self.callers.dice().percent(80).then_some(60), "turn": turn });
        let takeover = serde_json::from_value(body.clone()).unwrap();
        body["kind"] = "takeover".into();
        let take = async |door: Browser| {
            door.take_over(self.team_id, &self.id, self.lease_id, takeover).await.map(|detail| json!(detail.turn))
        };
        self.call(body, take).await.unwrap_or_default()
    }

    async fn send(&self, body: Value) {
        let call = MemberCall::parse(body.as_object().unwrap().clone()).unwrap();
        self.call(body, async |door| door.member(self.team_id, &self.id, self.lease_id, call).await.map(|_| json!({})))
            .await;
    }

    async fn call(&self, mut body: Value, make: impl AsyncFnOnce(Browser) -> Result<Value, Failure>) -> Option<Value> {
        body["leaseId"] = json!(self.lease_id);
        self.callers.call(Role::Member(self.id.clone()), self.team_id, body, make).await
    }
}
