//! A driver whose pages note what is done to them, and set a cookie for whatever is typed.

use std::cell::Cell;
use std::future::pending;
use std::mem::DropGuard;
use std::pin::pin;
use std::rc::Rc;

use async_trait::async_trait;
use futures::StreamExt;
use futures::future::{Either, select};
use futures::lock::Mutex;
use oyster_browser::operation::action::{Navigate, NavigateResult, Outcome};
use oyster_browser::operation::{Action, Body, Failure, File, Obstacle, Output, Read, Recovery, Report, Step};
use oyster_browser::page::{Driver, Keeper, Layout, Setup, Turn, Viewer, Yield};
use oyster_browser::port::{Frame, Millis, Runtime};
use oyster_browser::vault::Logins;
use serde_json::json;
use url::Url;

use super::provider::{Chromium, page_at};
use super::{Errand, Fact, Fault, Jam, PASSWORD, Port};

struct Pages {
    port: Port,
    browser: Rc<Chromium>,
    socket: usize,
    generation: Cell<u32>,
    keeper: Rc<dyn Keeper>,
    /// The queues of the selected tab and of another.
    tabs: [Mutex<()>; 2],
}

impl Port {
    pub(super) async fn attach(self, mut setup: Setup) -> Result<Rc<dyn Driver>, Failure> {
        let Some(Frame::Text(browser)) = setup.link.socket.frames.next().await else {
            panic!("a socket names its browser")
        };
        let pages = Pages {
            browser: self.world.browser(&browser),
            socket: self.world.next_serial(),
            generation: setup.generation.into(),
            keeper: setup.keeper,
            tabs: Default::default(),
            port: self,
        };
        pages.while_connected(pages.command()).await?;
        pages.port.note(Fact::Attached { browser: pages.browser.number });
        pages.keeper.remember(serde_json::from_value(json!({ "tabs": { "issued": 1 } })).unwrap());
        Ok(Rc::new(pages))
    }
}

impl Pages {
    async fn while_connected<T>(&self, work: impl Future<Output = T>) -> Result<T, Failure> {
        match select(self.lost(), pin!(work)).await {
            Either::Left(_) => Err(Failure::upstream("page", None, Recovery::Observe, "The socket closed.")),
            Either::Right((value, _)) => Ok(value),
        }
    }

    async fn command(&self) {
        self.port.output_gate().await;
        if self.socket < self.browser.silent_below.get() {
            pending::<()>().await;
        }
        self.browser.heard_at.set(self.port.now());
        self.port.travel().await;
    }

    async fn perform(&self, step: &Step, turn: &Turn<'_>) -> Result<Yield, Failure> {
        let _tab = self.tabs[usize::from(step.options.tab_id.is_some())].lock().await;
        (turn.may_run)()?;
        let outcome = match &step.action {
            Action::Navigate(Navigate { url: Some(url), .. }) => {
                let url = self.keeper.admit(url).await?.into();
                Outcome::Navigated(NavigateResult { url, status: None, title: None })
            }
            // A fill stands for any step that types the team's secret.
            Action::Fill(_) => {
                assert_eq!(self.keeper.secret(&"login".parse().unwrap(), "https://example.com/").await?, PASSWORD);
                Outcome::Done
            }
            Action::Type(_) if turn.by_member => {
                self.keeper.conceal(&format!("my {PASSWORD}"));
                Outcome::Done
            }
            _ => Outcome::Done,
        };

        self.port.output_gate().await;
        let (deed, fields) = (self.port.world.next_serial(), step.action.fields());
        let mark = fields.values().find_map(|field| field.as_str().filter(|text| text.contains("secret")));
        let (mark, generation) = (mark.unwrap_or_default().to_owned(), self.generation.get());
        if let Action::Type(_) = step.action {
            self.browser.cookies.borrow_mut().push(mark.clone());
        }
        let (by_member, hides_password) = (turn.by_member, self.keeper.mask().apply(PASSWORD) != PASSWORD);
        self.port.note(Fact::Began {
            deed,
            mark,
            socket: self.socket,
            generation,
            caller: turn.caller,
            by_member,
            hides_password,
        });
        let _finishing = DropGuard::new((), |()| self.port.note(Fact::Finished { deed }));
        self.command().await;
        let (weather, covered) = (&self.port.world.weather, "A secret banner is in the way.");
        match weather.jammed(Errand::Step) {
            Some(Jam::Takes(duration)) => self.port.sleep(duration).await,
            None if !self.port.strikes(Fault::PageFailure) => {
                self.port.sleep(weather.number(..=weather.latency.get() * 50)).await
            }
            _ => return Err(Failure::action_failed(Obstacle::Covered, Recovery::Observe, covered)),
        }

        let told = format!("secret deed {deed}");
        Ok(match step.action {
            Action::Screenshot(_) => Yield::File(File::new("page.png", "image/png", Body::Whole(told.into()))),
            _ => Yield::Report(Report { outcome, events: Vec::new(), changes: Some(told) }),
        })
    }
}

#[async_trait(?Send)]
impl Driver for Pages {
    async fn run(&self, step: Step, turn: Turn<'_>) -> Result<Yield, Failure> {
        let (runtime, spec): (&dyn Runtime, _) = (&self.port, step.action.spec());
        let result = runtime.before(turn.deadline, self.while_connected(self.perform(&step, &turn))).await;
        result.ok_or_else(|| Failure::timeout(spec.kind, turn.timeout_ms, spec.effect.recovery()))??
    }

    async fn read(&self, _: &Read, url: &Url) -> Result<Output, Failure> {
        self.while_connected(self.command()).await.map(|()| page_at(url))
    }

    async fn ping(&self) -> bool {
        self.port.output_gate().await;
        self.port.note(Fact::Sent(Errand::Ping));
        self.while_connected(self.command()).await.is_ok()
    }

    async fn lost(&self) {
        let Chromium { is_dead, cut_below, changed, .. } = &*self.browser;
        changed.until(|| (is_dead.get() || self.socket < cut_below.get()).then_some(())).await;
    }

    fn address(&self) -> Option<String> {
        Some("https://example.com/".into())
    }

    async fn view(&self, _: Viewer<'_>) {
        panic!("no move watches a lease");
    }

    fn hush(&self, _: Option<u32>) {}

    async fn restore(&self, logins: &Logins) -> Result<(), Failure> {
        self.while_connected(self.command()).await?;
        let cookies: Vec<_> = logins.cookies.iter().map(|cookie| cookie.name.clone()).collect();
        self.browser.cookies.replace(cookies.clone());
        self.port.note(Fact::Restored { cookies });
        Ok(())
    }

    fn confirm_capture(&self) {}

    async fn capture(&self, _: Millis) -> Result<Logins, Failure> {
        self.while_connected(self.command()).await?;
        let names = self.browser.cookies.borrow().clone();
        let cookie = |name| json!({ "name": name, "value": PASSWORD, "domain": "example.com" });
        let cookies = serde_json::from_value(names.iter().map(cookie).collect()).unwrap();
        self.port.note(Fact::Captured { cookies: names });
        Ok(Logins { cookies, origins: Vec::new() })
    }

    fn dismiss(&self, _: u32) {}

    fn layout(&self) -> Layout {
        Layout::default()
    }

    async fn reopen(&self, _: &Layout, _: Millis) -> Vec<String> {
        self.while_connected(self.command()).await.err().map(|failure| failure.message).into_iter().collect()
    }

    async fn withdraw(&self) {
        self.while_connected(self.command()).await.iter().for_each(|()| self.port.note(Fact::Withdrew));
    }

    fn renew(&self, generation: u32) {
        self.generation.set(generation);
    }
}
