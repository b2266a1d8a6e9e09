//! The lease, as its pages see it.

use std::cell::RefCell;
use std::collections::HashMap;
use std::net::IpAddr;
use std::rc::{Rc, Weak};

use async_trait::async_trait;
use futures::FutureExt;
use futures::future::{LocalBoxFuture, Shared};
use url::Url;

use super::runner::Runner;
use crate::browser::context::Context;
use crate::browser::records::{Records, put};
use crate::egress::{Resolver, Unresolved};
use crate::operation::{Body, Failure, File, Recovery, Shelved, Slug};
use crate::page::{Keeper, Memory};
use crate::port::Millis;
use crate::vault::Mask;

pub const MEMORY_KEY: &str = "pages";
/// A page asks for one host many times over.
const ANSWER_MS: Millis = 5_000;
const MAX_ANSWERS: usize = 256;

type Answer = Shared<LocalBoxFuture<'static, Result<Vec<IpAddr>, Unresolved>>>;

pub struct LeaseKeeper {
    /// Weak, since the runner owns the driver, which owns this.
    runner: Weak<Runner>,
    context: Rc<Context>,
    answers: RefCell<HashMap<String, (Millis, Answer)>>,
}

pub fn memory(records: &Records) -> Memory {
    records.get(MEMORY_KEY).unwrap_or_default()
}

impl LeaseKeeper {
    pub fn new(runner: &Rc<Runner>) -> Self {
        Self { runner: Rc::downgrade(runner), context: runner.context.clone(), answers: RefCell::default() }
    }

    fn runner(&self) -> Result<Rc<Runner>, Failure> {
        let running = self.runner.upgrade().filter(|runner| runner.lease().is_running());
        running.ok_or_else(|| Failure::upstream("page", None, Recovery::Reopen, "The lease has ended. Open a new one."))
    }
}

#[async_trait(?Send)]
impl Keeper for LeaseKeeper {
    async fn admit(&self, url: &str) -> Result<Url, Failure> {
        let rules = self.runner()?.lease().charter.rules.combined();
        self.context.admit(url, rules, self).await
    }

    fn remember(&self, memory: Memory) {
        if let Ok(runner) = self.runner() {
            runner.records.write(vec![put(MEMORY_KEY, &memory)]);
        }
    }

    async fn shelve(&self, file: File) -> Result<Shelved, Failure> {
        self.runner()?.shelve(file).await
    }

    fn unshelve(&self, file_id: &str) -> Result<File, Failure> {
        self.runner()?.unshelve(file_id)
    }

    async fn gather(&self, body: Body, max: usize) -> Result<Vec<u8>, Failure> {
        let team_id = self.runner()?.lease().charter.owner.team_id.clone();
        self.context.host.budget.collect(&team_id, body, max, self.context.now()).await
    }

    async fn secret(&self, name: &Slug, frame_url: &str) -> Result<String, Failure> {
        self.runner()?.secret(name, frame_url).await
    }

    fn conceal(&self, value: &str) {
        self.runner().iter().for_each(|runner| runner.conceal(value));
    }

    fn mask(&self) -> Rc<Mask> {
        // An ended lease may still be answering a call.
        self.runner.upgrade().map_or_default(|runner| runner.masks.mask())
    }
}

#[async_trait(?Send)]
impl Resolver for LeaseKeeper {
    async fn resolve(&self, host: &str) -> Result<Vec<IpAddr>, Unresolved> {
        let now = self.context.now();
        let answer = {
            let mut answers = self.answers.borrow_mut();
            let is_full = answers.len() >= MAX_ANSWERS;
            answers.retain(|_, (until, answer)| !is_full && now < *until && !matches!(answer.peek(), Some(Err(_))));
            let (resolver, name) = (self.context.host.resolver.clone(), host.to_owned());
            let ask = || (now + ANSWER_MS, async move { resolver.resolve(&name).await }.boxed_local().shared());
            answers.entry(host.into()).or_insert_with(ask).1.clone()
        };
        answer.await
    }
}
