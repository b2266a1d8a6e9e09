//! Keeps one Chromium running.

use std::pin::pin;
use std::rc::Rc;
use std::time::Duration;

use anyhow::{Result, bail};
use futures::TryFutureExt;
use serde_json::json;
use tokio::net::unix::pipe::{Receiver, Sender};
use tokio::sync::watch;
use tokio::time::{sleep, timeout};

use crate::browser::Browser;
use crate::chromium::{Launch, Process};
use crate::log;
use crate::mux::Mux;
use crate::proxy::Network;

const START_WITHIN: Duration = Duration::from_secs(60);
const PING_EVERY: Duration = Duration::from_secs(5);
const SILENCE_LIMIT: Duration = Duration::from_secs(30);
const RESTART_AFTER: Duration = Duration::from_millis(250);
/// Past this many failed restarts in a row, the box ends and leaves the matter to whoever runs it.
const MAX_FAILED_STARTS: u32 = 5;

/// Why a Chromium serves no more.
#[derive(Clone, Copy, PartialEq)]
enum Cause {
    Exited,
    Unresponsive,
    Leaks,
}

impl Cause {
    fn name(self) -> &'static str {
        match self {
            Self::Exited => "exited",
            Self::Unresponsive => "unresponsive",
            Self::Leaks => "leaks",
        }
    }
}

/// `None` while Chromium is starting.
pub type Current = Option<Rc<Browser>>;

pub async fn run(
    launch: &Launch,
    network: Rc<Network>,
    publish: &watch::Sender<Current>,
    stop: impl Future<Output = ()>,
) -> Result<()> {
    let mut stop = pin!(stop);
    // A first start that fails is a mistake in the set-up, so it gets no second try.
    let mut tries_left = 0;
    loop {
        let (process, commands, messages) = Process::spawn(launch)?;
        let cause = tokio::select! {
            cause = serve(Mux::new(launch.headed), commands, messages, &network, publish) => Some(cause),
            () = &mut stop => None,
        };
        let browser = publish.send_replace(None);
        let leases = browser.map(|browser| browser.end_leases());
        let last_words = process.end().await;
        let Some(cause) = cause else { return Ok(()) };
        tries_left = match leases {
            Some(_) => MAX_FAILED_STARTS,
            None if cause == Cause::Leaks => bail!(
                "this Chromium lets WebRTC go round the proxy. Remove the flag or policy that sets its WebRTC IP \
                 handling, or name another Chromium in CHROME_PATH."
            ),
            None if tries_left > 0 => tries_left - 1,
            None => {
                let last_words = timeout(Duration::from_secs(2), last_words).await.ok().and_then(Result::ok);
                bail!("Chromium did not start ({}). It said:\n{}", cause.name(), last_words.unwrap_or_default());
            }
        };
        log(json!({ "event": "chromium_lost", "cause": cause.name(), "leases": leases.unwrap_or(0) }));
        sleep(RESTART_AFTER).await;
    }
}

/// Serves leases from one Chromium, and tells how that ended.
async fn serve(
    mux: Mux,
    commands: Sender,
    messages: Receiver,
    network: &Rc<Network>,
    publish: &watch::Sender<Current>,
) -> Cause {
    let mux = Rc::new(mux);
    let work = async {
        let browser = Rc::new(Browser::new(mux.clone(), network.clone()));
        match timeout(START_WITHIN, mux.start().and_then(|()| browser.leaks())).await {
            Ok(Ok(false)) => publish.send_replace(Some(browser.clone())),
            Ok(Ok(true)) => return Cause::Leaks,
            Ok(Err(_)) | Err(_) => return Cause::Unresponsive,
        };
        let watch = async {
            // Any message will do: behind a backlog of events, Chromium is slow but not hung.
            let mut silence = Duration::ZERO;
            while silence < SILENCE_LIMIT {
                let _ = tokio::join!(timeout(PING_EVERY, mux.call("Browser.getVersion", json!({}))), sleep(PING_EVERY));
                silence = if mux.has_spoken() { Duration::ZERO } else { silence + PING_EVERY };
            }
        };
        tokio::select! {
            () = watch => Cause::Unresponsive,
            () = browser.keep_spares() => Cause::Unresponsive,
        }
    };
    let cause = tokio::select! {
        () = mux.pump(commands, messages) => Cause::Exited,
        cause = work => cause,
    };
    mux.close();
    cause
}
