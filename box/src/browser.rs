//! The leases on one Chromium. Each has a browser context that serves it alone, ever, behind a proxy of its own.

use std::cell::{Cell, RefCell};
use std::collections::{HashMap, VecDeque};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context as _, Result};
use oyster_browser::egress::HostRules;
use serde_json::{Value, json};
use tokio::sync::{Notify, OwnedSemaphorePermit, Semaphore, watch};
use tokio::task::spawn_local;
use tokio::time::{Instant, sleep, sleep_until, timeout};

use crate::mux::{Mux, View};
use crate::proxy::{Door, Network, Proxy};
use crate::{leak, log};

const MAX_LEASES: usize = 256;
const SPARES: usize = 2;
/// Making a context would take CPU from the first navigation of the lease that just took one.
const REFILL_AFTER: Duration = Duration::from_millis(400);
const REHEARSE_WITHIN: Duration = Duration::from_secs(10);

pub struct Browser {
    mux: Rc<Mux>,
    network: Rc<Network>,
    spares: RefCell<VecDeque<Context>>,
    spare_taken: Notify,
    room: Arc<Semaphore>,
    leases: RefCell<HashMap<String, Rc<Lease>>>,
}

struct Context {
    view: Rc<View>,
    proxy: Proxy,
    /// The target that it starts with.
    page: Value,
}

pub struct Lease {
    context: Context,
    last_used: Cell<Instant>,
    stage: watch::Sender<Stage>,
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Open,
    Ending,
    Gone,
}

pub enum Unopened {
    Full,
    Failed,
}

impl Browser {
    pub fn new(mux: Rc<Mux>, network: Rc<Network>) -> Self {
        let room = Semaphore::new(MAX_LEASES).into();
        Self { mux, network, room, spares: RefCell::default(), spare_taken: Notify::new(), leases: RefCell::default() }
    }

    /// Gives the new lease's id. The lease ends after `keep_alive` without a command.
    pub async fn open(self: Rc<Self>, rules: HostRules, keep_alive: Duration) -> Result<String, Unopened> {
        let place = self.room.clone().try_acquire_owned().map_err(|_| Unopened::Full)?;
        let spare = self.spares.borrow_mut().pop_front();
        self.spare_taken.notify_one();
        let context = match spare {
            Some(context) => context,
            None => self.make_context().await.map_err(|_| Unopened::Failed)?,
        };
        context.proxy.permit(rules);
        let lease =
            Rc::new(Lease { context, last_used: Instant::now().into(), stage: watch::Sender::new(Stage::Open) });
        let id = uuid::Uuid::new_v4().to_string();
        self.leases.borrow_mut().insert(id.clone(), lease.clone());
        spawn_local(self.see_out(id.clone(), lease, keep_alive, place));
        Ok(id)
    }

    pub fn mux(&self) -> &Mux {
        &self.mux
    }

    pub fn lease(&self, id: &str) -> Option<Rc<Lease>> {
        self.leases.borrow().get(id).filter(|lease| *lease.stage.borrow() == Stage::Open).cloned()
    }

    /// Every lease whose context still exists.
    pub fn ids(&self) -> Vec<String> {
        self.leases.borrow().keys().cloned().collect()
    }

    /// Tells how many there were.
    pub fn end_leases(&self) -> usize {
        let leases = self.leases.borrow();
        leases.values().for_each(|lease| lease.end());
        leases.len()
    }

    /// Tries whether a page can get past its proxy, in a context that then becomes the first spare.
    pub async fn leaks(&self) -> Result<bool> {
        let context = self.make_context().await?;
        let leaks = leak::sends_udp(&self.mux, &context.page).await?;
        self.keep_spare(context).await;
        Ok(leaks)
    }

    pub async fn keep_spares(&self) {
        loop {
            while self.spares.borrow().len() < SPARES {
                let Ok(context) = self.make_context().await else { break };
                if !self.keep_spare(context).await {
                    break;
                }
            }
            self.spare_taken.notified().await;
            sleep(REFILL_AFTER).await;
        }
    }

    /// Keeps it unless it fails its rehearsal, which means that its page has crashed or hung.
    async fn keep_spare(&self, context: Context) -> bool {
        let rehearsal = self.mux.evaluate(&context.page, include_str!("rehearsal.js"));
        let is_fit = matches!(timeout(REHEARSE_WITHIN, rehearsal).await, Ok(Ok(())));
        if is_fit {
            self.spares.borrow_mut().push_back(context);
        } else {
            self.mux.dispose(&context.view).await;
        }
        is_fit
    }

    async fn make_context(&self) -> Result<Context> {
        let door = Door::bind(&self.network).await?;
        let options = json!({ "proxyServer": door.url(), "proxyBypassList": "<-loopback>" });
        let made = self.mux.call("Target.createBrowserContext", options).await?;
        let id = made["browserContextId"].as_str().context("no context id")?;
        let view = self.mux.add_view(id);
        let proxy = door.serve(view.clone());
        // Downloads reach their lease over CDP. On disk, they could fill it.
        let no_downloads = json!({ "browserContextId": id, "behavior": "deny", "eventsEnabled": true });
        let furnished =
            tokio::try_join!(self.mux.call("Browser.setDownloadBehavior", no_downloads), self.mux.open_window(id),);
        if furnished.is_err() {
            log(json!({ "event": "context_failed" }));
            self.mux.dispose(&view).await;
        }
        furnished.map(|(_, page)| Context { view, proxy, page })
    }

    async fn see_out(self: Rc<Self>, id: String, lease: Rc<Lease>, keep_alive: Duration, _: OwnedSemaphorePermit) {
        let idle = async {
            while lease.last_used.get().elapsed() < keep_alive {
                sleep_until(lease.last_used.get() + keep_alive).await;
            }
        };
        tokio::select! {
            () = idle => log(json!({ "event": "lease_expired" })),
            () = lease.view().flooded() => log(json!({ "event": "lease_flooded" })),
            () = lease.reaches(Stage::Ending) => {}
        }
        lease.end();
        // The proxy keeps its port until the context is gone, or the next lease to get that port would inherit pages.
        self.mux.dispose(&lease.context.view).await;
        self.leases.borrow_mut().remove(&id);
        lease.stage.send_replace(Stage::Gone);
    }
}

impl Lease {
    pub fn view(&self) -> &Rc<View> {
        &self.context.view
    }

    pub fn touch(&self) {
        self.last_used.set(Instant::now());
    }

    pub fn set_rules(&self, rules: HostRules) {
        if *self.stage.borrow() == Stage::Open {
            self.context.proxy.permit(rules);
        }
    }

    /// Cuts its connections and sockets at once. Its context goes soon after.
    pub fn end(&self) {
        if *self.stage.borrow() == Stage::Open {
            self.stage.send_replace(Stage::Ending);
            self.context.proxy.refuse_all();
            self.context.view.close();
        }
    }

    pub async fn gone(&self) {
        self.reaches(Stage::Gone).await;
    }

    async fn reaches(&self, stage: Stage) {
        let _ = self.stage.subscribe().wait_for(|now| *now == stage).await;
    }
}
