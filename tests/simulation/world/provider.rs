//! A provider like Browser Run: its browsers end when they are closed, when they crash, or when they hear nothing.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use async_trait::async_trait;
use futures::{StreamExt, stream};
use oyster_browser::egress::HostRules;
use oyster_browser::operation::{Failure, MarkdownResult, Output, ProviderState, Read};
use oyster_browser::page::{Guard, Link};
use oyster_browser::port::{Frame, Millis, Runtime, Signal, Socket};
use oyster_browser::provider::{BrowserSessions, ProviderError, QuickRead, QuickReads};
use url::Url;

use super::{Errand, Fact, Fault, Party, Port, World};

#[derive(Default)]
pub(super) struct Chromium {
    pub number: usize,
    pub is_desktop: bool,
    pub is_dead: Cell<bool>,
    pub heard_at: Cell<Millis>,
    /// Sockets with lower numbers than these have closed, or carry nothing.
    pub cut_below: Cell<usize>,
    pub silent_below: Cell<usize>,
    pub changed: Signal,
    /// By name.
    pub cookies: RefCell<Vec<String>>,
}

impl World {
    /// The provider's.
    pub fn living_browsers(&self) -> Vec<usize> {
        self.browsers
            .borrow()
            .iter()
            .filter(|browser| !browser.is_dead.get() && !browser.is_desktop)
            .map(|browser| browser.number)
            .collect()
    }

    pub fn kill_browser(&self, number: usize) {
        let browser = &self.browsers.borrow()[number];
        if !browser.is_dead.replace(true) {
            self.note(&Party::Nature, Fact::Died { browser: number });
            browser.changed.notify();
        }
    }

    pub fn cut_sockets(&self, number: usize, silently: bool) {
        let browser = &self.browsers.borrow()[number];
        (if silently { &browser.silent_below } else { &browser.cut_below }).set(self.serial.get());
        self.note(&Party::Nature, Fact::Cut { browser: number, silently });
        browser.changed.notify();
    }

    pub(super) fn browser(&self, session_id: &str) -> Rc<Chromium> {
        self.browsers.borrow()[session_id.parse::<usize>().expect("the provider gave no such session id")].clone()
    }
}

impl Port {
    fn launch(&self, keep_alive: Millis, twin: bool) -> String {
        let (world, number) = (self.world.clone(), self.world.browsers.borrow().len());
        let browser = Rc::new(Chromium { number, heard_at: world.now().into(), ..Chromium::default() });
        world.browsers.borrow_mut().push(browser.clone());
        self.note(Fact::Launched { browser: number, twin });
        self.world.spawn(async move {
            while let Some(left @ 1..) = (browser.heard_at.get() + keep_alive).checked_sub(world.now()) {
                world.sleep(left).await;
            }
            world.kill_browser(number);
        });
        number.to_string()
    }

    async fn ask_provider<T: 'static>(
        &self,
        errand: Errand,
        serve: impl Fn(&Self, bool) -> Result<T, ProviderError> + 'static,
    ) -> Result<T, ProviderError> {
        let answer = self.exchange(errand, move |port, repeat| {
            if port.strikes(Fault::Refusal) { Err(ProviderError::Refused(503)) } else { serve(port, repeat) }
        });
        let answer = answer.await.unwrap_or(Err(ProviderError::Unreachable));
        if let Err(ProviderError::Throttled { retry_after: Some(wait) }) = answer {
            self.note(Fact::Throttled { until: self.now() + wait });
        }
        answer
    }

    fn throttle(&self) -> Result<(), ProviderError> {
        if !self.strikes(Fault::Throttling) {
            return Ok(());
        }
        Err(ProviderError::Throttled {
            retry_after: self.world.weather.pick(&[None, Some(1), Some(5), Some(40)]).map(|seconds| seconds * 1_000),
        })
    }
}

#[async_trait(?Send)]
impl BrowserSessions for Port {
    fn check(&self, _: &HostRules) -> Result<(), Failure> {
        Ok(())
    }

    async fn create(&self, _: &HostRules, keep_alive: Millis) -> Result<String, ProviderError> {
        self.ask_provider(Errand::Create, move |port, twin| port.throttle().map(|()| port.launch(keep_alive, twin)))
            .await
    }

    async fn connect(&self, session_id: &str) -> Result<Link, ProviderError> {
        let browser = self.world.browser(session_id);
        self.ask_provider(
            Errand::Connect,
            move |_, _| if browser.is_dead.get() { Err(ProviderError::Gone) } else { Ok(()) },
        )
        .await?;
        // The pages are made up too, so the socket only has to say which browser it leads to.
        let socket =
            Socket { send: Box::new(|_| {}), frames: stream::iter([Frame::Text(session_id.into())]).boxed_local() };
        Ok(Link { socket, context: None, guard: Guard::Intercept, guest: None })
    }

    async fn restrict(&self, _: &str, _: &HostRules) -> Result<bool, ProviderError> {
        self.ask_provider(Errand::Restrict, |port, _| Ok(port.world.deployment.can_restrict)).await
    }

    async fn close(&self, session_id: &str) -> Result<ProviderState, ProviderError> {
        let browser = self.world.browser(session_id);
        let closing = self.ask_provider(Errand::Close, move |port, _| {
            if !browser.is_dead.get() && port.strikes(Fault::SlowClose) {
                return Ok(ProviderState::Closing);
            }
            port.world.kill_browser(browser.number);
            port.note(Fact::ConfirmedClosed { browser: browser.number });
            Ok(ProviderState::Closed)
        });
        closing.await
    }
}

#[async_trait(?Send)]
impl QuickReads for Port {
    async fn read(&self, _: &Read, url: &Url, timeout: Millis) -> QuickRead {
        let (weather, visited) = (&self.world.weather, Vec::new());
        if let Err(error) = self.ask_provider(Errand::Read, |port, _| port.throttle()).await {
            return QuickRead { result: Err(error), browser_ms: None, visited };
        }
        self.travel().await;
        // A provider's own count can exceed the hold.
        let browser_ms = weather.pick(&[None, Some(weather.number(1..2_000)), Some(2 * timeout + 1)]);
        self.note(Fact::ReadByProvider { browser_ms });
        let result = if self.strikes(Fault::PageFailure) { Err(ProviderError::Refused(422)) } else { Ok(page_at(url)) };
        QuickRead { result, browser_ms, visited }
    }
}

pub(super) fn page_at(url: &Url) -> Output {
    Output::Markdown(MarkdownResult { url: url.to_string(), text: "A secret page".into(), truncated: false })
}
