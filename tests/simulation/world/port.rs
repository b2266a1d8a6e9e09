//! The world as one Worker, or one life of an object, reaches it.
//!
//! Once that life is over, nothing gets through its port. So the rest of its turn is held back as by an output gate,
//! and its destructors change nothing, as if they had never run.

use std::future::{pending, poll_fn};
use std::net::IpAddr;
use std::rc::Rc;
use std::task::Poll;

use async_trait::async_trait;
use futures::FutureExt;
use futures::channel::oneshot;
use futures::future::LocalBoxFuture;
use oyster_browser::BrowserHost;
use oyster_browser::egress::{Resolver, Unresolved};
use oyster_browser::port::{Millis, Runtime};

use super::{Errand, Fact, Fault, Jam, Life, Party, World};

/// Longer than the service waits for any one answer.
const LONGEST_DELAY_MS: Millis = 15_000;

#[derive(Clone)]
pub struct Port {
    pub world: Rc<World>,
    pub life: Rc<Life>,
    pub party: Party,
    /// Set while it carries one request.
    pub(super) origin: Option<usize>,
}

impl Port {
    pub fn host(self: &Rc<Self>) -> BrowserHost {
        let (deployment, logger, attacher) = (self.world.deployment, self.clone(), self.clone());
        BrowserHost {
            quick_reads: deployment.has_quick_reads.then(|| self.clone() as _),
            meter: deployment.has_hub.then(|| self.clone() as _),
            debuggers: Some((self.clone(), Default::default())),
            keyring: self.world.keyring.clone(),
            log: Rc::new(move |line| logger.note(Fact::Logged(line))),
            attach: Rc::new(move |setup| Port::clone(&attacher).attach(setup).boxed_local()),
            ..BrowserHost::new(self.clone(), self.clone(), self.clone())
        }
    }

    pub fn note(&self, fact: Fact) {
        self.world.note_from(self.origin, &self.party, fact);
    }

    pub(super) fn courier(&self) -> Self {
        Self { origin: Some(self.world.history.borrow().len().saturating_sub(1)), ..self.clone() }
    }

    pub fn strikes(&self, fault: Fault) -> bool {
        let strikes = self.world.weather.rolls(fault);
        if strikes {
            self.note(Fact::Struck(fault));
        }
        strikes
    }

    pub(super) fn reset(&self) {
        self.world.executor.end(&self.life);
    }

    pub(super) async fn output_gate(&self) {
        if self.life.is_over() {
            pending().await
        }
    }

    /// One hop over the network.
    pub(super) async fn travel(&self) {
        let weather = &self.world.weather;
        let most = if self.strikes(Fault::Delay) { LONGEST_DELAY_MS } else { weather.latency.get() };
        self.world.sleep(weather.number(..=most)).await;
    }

    /// The hop out. `false` if the errand never arrives.
    pub(super) async fn arrives(&self, errand: Errand, loss: Fault) -> bool {
        self.travel().await;
        match self.world.weather.jammed(errand) {
            Some(Jam::Fails) => return false,
            Some(Jam::Takes(duration)) => self.world.sleep(duration).await,
            None => {}
        }
        !self.strikes(loss)
    }

    /// A call to an outside service, which goes on whatever becomes of the caller. `serve` is told if it is a repeat.
    pub(super) async fn exchange<T: 'static>(
        &self,
        errand: Errand,
        serve: impl Fn(&Self, bool) -> T + 'static,
    ) -> Option<T> {
        self.output_gate().await;
        self.note(Fact::Sent(errand));
        let (port, (answer, answered)) = (self.courier(), oneshot::channel());
        self.world.spawn(async move {
            if !port.arrives(errand, Fault::LostCall).await {
                return;
            }
            let value = serve(&port, false);
            port.travel().await;
            if port.strikes(Fault::LostAnswer) {
                drop(answer)
            } else {
                drop(answer.send(value))
            }
            if port.strikes(Fault::RepeatedCall) {
                port.travel().await;
                serve(&port, true);
            }
        });
        answered.await.ok()
    }
}

impl Runtime for Port {
    fn now(&self) -> Millis {
        self.world.now()
    }

    fn sleep(&self, duration: Millis) -> LocalBoxFuture<'static, ()> {
        self.world.sleep(duration)
    }

    fn spawn(&self, mut task: LocalBoxFuture<'static, ()>) {
        let port = self.clone();
        let mortal = poll_fn(move |context| {
            if matches!(port.party, Party::Object(_)) && port.strikes(Fault::Restart) {
                port.reset();
                return Poll::Pending;
            }
            task.poll_unpin(context)
        });
        self.world.executor.spawn(&self.life, Box::pin(mortal));
    }

    fn random(&self) -> [u8; 16] {
        self.world.ids.borrow_mut().u128(..).to_be_bytes()
    }
}

#[async_trait(?Send)]
impl Resolver for Port {
    async fn resolve(&self, _: &str) -> Result<Vec<IpAddr>, Unresolved> {
        self.exchange(Errand::Resolve, |_, _| vec![IpAddr::from([93, 184, 216, 34])]).await.ok_or(Unresolved)
    }
}
