//! Runs Chromium for oyster-browser and is its only way out. `docs/egress.md` is the manual.
//!
//! Everything runs on one thread, so a message is routed, or a rule changed, with nothing in between.

mod api;
mod browser;
mod chromium;
mod leak;
mod mux;
mod outbox;
mod proxy;
mod settings;
mod socket;
mod supervisor;

use std::io::{Write, stdin, stdout};
use std::process::ExitCode;
use std::rc::Rc;

use anyhow::{Context, Result, ensure};
use rustix::fs::{FileType, fstat};
use serde_json::json;
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::{oneshot, watch};

use crate::proxy::Network;
use crate::settings::Settings;

#[tokio::main(flavor = "local")]
async fn main() -> ExitCode {
    match run().await {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("oyster-box: {error:#}");
            ExitCode::FAILURE
        }
    }
}

async fn run() -> Result<()> {
    let settings = Settings::from_env()?;
    rlimit::increase_nofile_limit(u64::MAX).context("cannot raise the limit on open files")?;
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    let listener = TcpListener::bind(&settings.listen).await;
    let listener = listener.with_context(|| format!("cannot listen on {} (OYSTER_BOX_LISTEN)", settings.listen))?;
    let address = listener.local_addr()?;
    let network = Rc::new(Network::new(settings.network, address.port())?);

    let (publish, mut current) = watch::channel(None);
    let serve = async {
        current.wait_for(Option::is_some).await?;
        log(json!({ "event": "listening", "url": format!("http://{address}") }));
        api::serve(listener, settings.key, current).await
    };
    let stop = async {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
            Ok(()) = abandoned() => {}
        }
    };
    tokio::select! {
        outcome = serve => outcome,
        outcome = supervisor::run(&settings.chromium, network, &publish, stop) => outcome,
    }
}

/// A parent that gives the box a pipe as its stdin takes the box with it, even when it is killed.
async fn abandoned() -> Result<()> {
    let kind = FileType::from_raw_mode(fstat(stdin())?.st_mode);
    ensure!(kind.is_fifo() || kind.is_socket());
    let (closed, wait) = oneshot::channel();
    // Tokio's own stdin would hold up the exit until a read returned.
    std::thread::spawn(|| closed.send(std::io::copy(&mut stdin(), &mut std::io::sink())));
    Ok(wait.await.map(drop)?)
}

/// Entries hold codes and counts, never a URL. A closed stdout is no reason to stop serving.
fn log(entry: serde_json::Value) {
    let _ = writeln!(stdout(), "{entry}");
}
