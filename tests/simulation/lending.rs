//! The moves in which a lease rests, is lent, or is in an attached browser.

use futures::future::join;
use oyster_browser::Browser;
use oyster_browser::operation::Name;
use serde_json::json;

use crate::callers::{Callers, Role};
use crate::world::PASSWORD;

impl Callers {
    /// Work goes on meanwhile.
    pub async fn rest(&self) {
        let Some((owner, lease_id)) = self.any_lease().await else { return };
        let rests = async {
            if self.dice().percent(10) {
                self.world.sleep(self.world.deployment.limits.reservation_ms).await;
                self.operate(&owner, json!({ "kind": "status", "leaseId": lease_id })).await;
            }
            for kind in self.dice().pick(&[
                &["suspend", "resume"][..],
                &["prepare", "suspend", "resume"],
                &["suspend"],
                &["resume"],
            ]) {
                self.pause(6_000).await;
                self.operate(&owner, json!({ "kind": kind, "leaseId": lease_id })).await;
            }
        };
        let works = async {
            for _ in 0..2 {
                self.step_on(&owner, &lease_id).await;
                self.pause(8_000).await;
            }
        };
        join(rests, works).await;
    }

    pub async fn lend(&self) {
        let Some((owner, lease_id)) = self.any_lease().await else { return };
        let (borrower, tabs) = (self.any_owner(), self.dice().pick(&["own", "own", "all"]));
        let about = |kind| json!({ "kind": kind, "leaseId": lease_id, "agentId": borrower.agent_id, "sessionId": borrower.session_id });
        let mut share = about("share");
        share["tabs"] = tabs.into();
        self.operate(&owner, share).await;
        let borrows = async {
            self.step_on(&borrower, &lease_id).await;
            let overreach = self.dice().pick(&["close", "suspend", "status"]);
            self.operate(&borrower, json!({ "kind": overreach, "leaseId": lease_id })).await;
            self.pause(5_000).await;
            self.step_on(&borrower, &lease_id).await;
        };
        let parts = async {
            self.pause(5_000).await;
            self.operate(self.dice().pick(&[&owner, &owner, &borrower]), about("unshare")).await;
        };
        join(borrows, parts).await;
    }

    pub fn has_attached(&self, team_id: &Name) -> bool {
        self.calls.borrow().iter().any(|call| call.kind() == "attach" && call.team_id == *team_id)
    }

    pub async fn attach(&self, team_id: &Name) {
        let agents = json!([{ "agentId": "ann", "tabs": "all" }, { "agentId": "bob" }]);
        let new = json!({ "url": format!("wss://desk.example.com/{PASSWORD}"), "agents": agents });
        let (name, new) = ("desk".parse().unwrap(), serde_json::from_value(new).unwrap());
        let attach = async |door: Browser| door.attach(team_id, name, new).await.map(|attachment| json!(attachment));
        self.call(Role::Admin, team_id, json!({ "kind": "attach" }), attach).await;
    }

    pub async fn change_attachment(&self) {
        let team_id = &self.dice().pick(&self.teams);
        if self.dice().percent(40) {
            return self.attach(team_id).await;
        }
        let release = async |door: Browser| door.release(team_id, "desk".parse().unwrap()).await.map(|()| json!({}));
        self.call(Role::Admin, team_id, json!({ "kind": "release" }), release).await;
    }
}
