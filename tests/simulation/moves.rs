//! What agents, admins and bad luck do. A new move is one function and one line of [`MOVES`].

use futures::future::{LocalBoxFuture, join};
use futures::{FutureExt, StreamExt, stream};
use oyster_browser::Browser;
use oyster_browser::operation::{Body, File, LeaseId, LeaseOwner};
use oyster_browser::team::MeterCall::{Hold, Release, Settle, Start};
use serde_json::{Value, json};

use crate::callers::{Callers, Role};
use crate::world::{Errand, Fact, Fault, Jam, Party, Weather};

type Move = for<'a> fn(&'a Callers) -> LocalBoxFuture<'a, ()>;

/// Each with its weight.
const MOVES: &[(u64, Move)] = &[
    (12, |callers| callers.open().map(drop).boxed_local()),
    (7, |callers| callers.quick_read().boxed_local()),
    (20, |callers| callers.step().boxed_local()),
    (10, |callers| callers.close().boxed_local()),
    (4, |callers| callers.status().boxed_local()),
    (11, |callers| callers.change_hands().boxed_local()),
    (12, |callers| callers.rest().boxed_local()),
    (10, |callers| callers.lend().boxed_local()),
    (3, |callers| callers.change_attachment().boxed_local()),
    (4, |callers| callers.barge_in().boxed_local()),
    (3, |callers| callers.upload().boxed_local()),
    (9, |callers| callers.change_settings().boxed_local()),
    (2, |callers| callers.end_a_lease().boxed_local()),
    (5, |callers| callers.harm_a_browser().boxed_local()),
    (2, |callers| callers.deploy().boxed_local()),
    (2, |callers| callers.outage().boxed_local()),
];

/// The one host that admins deny.
pub const DOUBTFUL_HOST: &str = "doubtful.example.com";

const OUTAGES: &[&[Errand]] = &[
    &[Errand::Message],
    &[Errand::Create, Errand::Connect, Errand::Restrict, Errand::Close, Errand::Read],
    &[Errand::Meter(Hold), Errand::Meter(Start), Errand::Meter(Settle), Errand::Meter(Release), Errand::Notice],
];

impl Callers {
    pub async fn make_a_move(&self) {
        let mut lot = self.dice().number(..MOVES.iter().map(|(weight, _)| weight).sum::<u64>());
        let drawn = MOVES.iter().find(|(weight, _)| lot.checked_sub(*weight).map(|left| lot = left).is_none());
        drawn.unwrap().1(self).await;
    }

    pub fn dice(&self) -> &Weather {
        &self.world.weather
    }

    pub async fn pause(&self, most: u64) {
        self.world.sleep(self.dice().span(most)).await;
    }

    pub fn any_owner(&self) -> LeaseOwner {
        let (agent, session) = self.dice().pick(&[("ann", "one"), ("ann", "one"), ("ann", "two"), ("bob", "one")]);
        let team_id = self.dice().pick(&self.teams);
        LeaseOwner { team_id, agent_id: agent.parse().unwrap(), session_id: session.parse().unwrap() }
    }

    fn any_url(&self) -> String {
        format!("https://{}/{}", self.dice().pick(&["example.com", DOUBTFUL_HOST]), self.fresh_mark())
    }

    /// One of the latest leases, with its owner or, now and then, someone else.
    pub async fn any_lease(&self) -> Option<(LeaseOwner, LeaseId)> {
        if self.leases.borrow().is_empty() {
            self.open().await?;
        }
        let leases = self.leases.borrow();
        let (owner, lease_id) = self.dice().pick(leases.get(leases.len().saturating_sub(2)..)?);
        Some((if self.dice().percent(15) { self.any_owner() } else { owner }, lease_id))
    }

    /// Sends the body once or, with a key, twice: at the same time or later, and seldom with a change.
    async fn send_with_retry(&self, owner: &LeaseOwner, mut body: Value) -> Option<Value> {
        if self.dice().percent(60) {
            return self.operate(owner, body).await;
        }
        body["idempotencyKey"] = self.dice().pick(&["shared".into(), self.fresh_mark(), self.fresh_mark()]).into();
        let retry = async {
            self.pause(30_000).await;
            self.operate(owner, body.clone()).await
        };
        let (first, second) = join(self.operate(owner, body.clone()), retry).await;
        first.or(second)
    }

    async fn open(&self) -> Option<()> {
        let (owner, url) = (self.any_owner(), self.dice().percent(60).then(|| self.any_url()));
        let (wait_ms, profile) =
            (self.dice().pick(&[0, 2_000, 40_000, 40_000]), self.dice().percent(35).then_some("work"));
        let mut body = json!({ "kind": "open", "url": url, "waitMs": wait_ms, "profile": profile });
        body["prepare"] = json!(self.dice().percent(25).then_some("first_use"));
        if profile.is_none() && self.has_attached(&owner.team_id) && self.dice().percent(70) {
            body["attachment"] = "desk".into();
        }
        let lease_id = self.send_with_retry(&owner, body).await?["leaseId"].as_str()?.parse().ok()?;
        self.leases.borrow_mut().push((owner, lease_id));
        Some(())
    }

    async fn quick_read(&self) {
        self.operate(&self.any_owner(), json!({ "kind": "markdown", "input": { "url": self.any_url() } })).await;
    }

    async fn step(&self) {
        if let Some((owner, lease_id)) = self.any_lease().await {
            self.step_on(&owner, &lease_id).await;
        }
    }

    pub async fn step_on(&self, owner: &LeaseOwner, lease_id: &LeaseId) {
        let mut body = match self.dice().number(..10) {
            0..4 => json!({ "kind": "type", "text": self.fresh_mark() }),
            4 => json!({ "kind": "fill", "selector": self.fresh_mark(), "value": "" }),
            5..8 => json!({ "kind": "navigate", "url": self.any_url() }),
            8 => json!({ "kind": "screenshot", "selector": self.fresh_mark() }),
            _ => json!({ "kind": "wait", "handback": true, "text": self.fresh_mark() }),
        };
        body["leaseId"] = json!(lease_id);
        body["tabId"] = json!(self.dice().pick(&[None, None, Some("t2")]));
        body["timeoutMs"] = json!(self.dice().pick(&[None, None, Some(300)]));
        self.send_with_retry(owner, body).await;
    }

    async fn close(&self) {
        if let Some((owner, lease_id)) = self.any_lease().await {
            self.operate(&owner, json!({ "kind": "close", "leaseId": lease_id })).await;
        }
    }

    async fn status(&self) {
        if let Some((owner, lease_id)) = self.any_lease().await {
            let lease_id = self.dice().percent(60).then_some(lease_id);
            self.operate(&owner, json!({ "kind": "status", "leaseId": lease_id })).await;
        }
    }

    /// A file that arrives slowly, and is then fetched back.
    async fn upload(&self) {
        let Some((owner, lease_id)) = self.any_lease().await else { return };
        let chunks = [self.fresh_mark().into_bytes(), vec![7; self.dice().pick(&[1, 1, 1, 9, 9, 600_000])], vec![8]];
        let (sent, world) = (chunks.concat(), self.world.clone());
        let slowly = stream::iter(chunks).then(move |chunk| world.sleep(world.weather.span(3_000)).map(|()| Ok(chunk)));
        let file = File::new("secret.txt", "text/plain", Body::Stream(slowly.boxed_local()));
        let body = json!({ "kind": "upload", "leaseId": lease_id });
        self.call(Role::Agent(owner.clone()), &owner.team_id, body, async |door| {
            let file_id = door.upload(&owner, &lease_id, file).await?.file_id;
            let fetched = door.file(&owner.team_id, &lease_id, file_id).await?.body.collect(usize::MAX).await?;
            Ok(json!({ "intact": fetched == sent }))
        })
        .await;
    }

    async fn change_settings(&self) {
        let lifetime = self.world.deployment.limits.max_lifetime_ms;
        let change = match self.dice().number(..4) {
            0 => json!({ "maxConcurrent": self.dice().pick(&[0, 1, 1, 2, 3]) }),
            1 => json!({ "creditMs": self.dice().percent(80).then(|| self.dice().number(..4 * lifetime)) }),
            2 => json!({ "denyHosts": self.dice().percent(70).then_some([DOUBTFUL_HOST]) }),
            _ => json!({ "allowHosts": self.dice().percent(70).then_some(["example.com"]) }),
        };
        self.configure(&self.dice().pick(&self.teams), change).await;
    }

    /// From the team's list, which also shows leases that are still opening.
    async fn end_a_lease(&self) {
        let team_id = &self.dice().pick(&self.teams);
        let list = async |door: Browser| door.leases(team_id).await.map(|leases| json!(leases.last()));
        let newest = self.call(Role::Admin, team_id, json!({ "kind": "leases" }), list).await.unwrap_or_default();
        if let Some(Ok(lease_id)) = newest["leaseId"].as_str().map(str::parse::<LeaseId>) {
            let body = json!({ "kind": "end", "leaseId": lease_id });
            self.call(Role::Admin, team_id, body, async |door| {
                door.end(team_id, &lease_id).await.map(|closed| json!(closed))
            })
            .await;
        }
    }

    async fn harm_a_browser(&self) {
        let mut living = self.world.living_browsers();
        living.extend(self.teams.iter().filter(|team_id| self.has_attached(team_id)).map(|_| self.world.desktop()));
        match (!living.is_empty()).then(|| (self.dice().pick(&living), self.dice().number(..3))) {
            Some((browser, 0)) => {
                self.world.cut_sockets(browser, false);
                self.world.kill_browser(browser);
            }
            Some((browser, way)) => self.world.cut_sockets(browser, way == 1),
            None => {}
        }
    }

    async fn deploy(&self) {
        self.world.note(&Party::Nature, Fact::Struck(Fault::Restart));
        self.world.restart_all();
    }

    async fn outage(&self) {
        let (errands, ms) = (self.dice().pick(OUTAGES), self.dice().pick(&[5_000, 5_000, 60_000, 900_000]));
        self.world.note(&Party::Nature, Fact::Outage { errands, ms });
        let jam = if errands.len() > 1 && self.dice().percent(30) { Jam::Takes(12_000) } else { Jam::Fails };
        errands.iter().for_each(|&errand| self.dice().jam(errand, jam));
        self.world.sleep(ms).await;
        errands.iter().for_each(|&errand| self.dice().unjam(errand));
    }
}
