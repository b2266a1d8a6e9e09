//! A context's only way out. Its port tells whose traffic it is, and a page cannot choose the port.
//!
//! It speaks SOCKS5, so HTTP, TLS and WebSockets all pass as untouched bytes, and a refusal can only ever look
//! like a network error, never like a page.

mod network;
mod resolver;
mod socks;
mod upstream;

use std::io::{self, ErrorKind};
use std::net::{IpAddr, Ipv4Addr};
use std::rc::Rc;
use std::time::Duration;

use oyster_browser::egress::{Endpoint, HostRules, Policy};
use oyster_browser::operation::Failure;
use serde_json::json;
use tokio::io::{AsyncWriteExt, BufReader, copy, copy_buf, sink};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::task::{JoinSet, spawn_local};
use tokio::time::{sleep, timeout};

pub use network::{Network, NetworkSettings};

use self::resolver::Lookups;
use crate::mux::View;

/// Well above what Chromium opens for one context.
const MAX_CONNECTIONS: usize = 1_024;
const GREET_WITHIN: Duration = Duration::from_secs(10);
const DOWNSTREAM_BUFFER_BYTES: usize = 256 << 10;

/// A port that is reserved for a context about to be made.
pub struct Door {
    listener: TcpListener,
    port: u16,
    network: Rc<Network>,
}

/// Dropping it closes its port and its connections.
pub struct Proxy {
    /// `None` while the context belongs to no lease.
    policy: watch::Sender<Option<Rc<Policy>>>,
    network: Rc<Network>,
}

type Policies = watch::Receiver<Option<Rc<Policy>>>;

impl Door {
    pub async fn bind(network: &Rc<Network>) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let port = listener.local_addr()?.port();
        network.own_ports.borrow_mut().insert(port);
        Ok(Self { listener, port, network: network.clone() })
    }

    pub fn url(&self) -> String {
        format!("socks5://127.0.0.1:{}", self.port)
    }

    pub fn serve(self, view: Rc<View>) -> Proxy {
        let (policy, mut policies) = watch::channel(None);
        let proxy = Proxy { policy, network: self.network.clone() };
        spawn_local(async move {
            let lookups = Rc::new(Lookups::new(self.network.doh.clone()));
            let mut connections = JoinSet::new();
            loop {
                tokio::select! {
                    page = accept(&self.listener), if connections.len() < MAX_CONNECTIONS => {
                        let network = self.network.clone();
                        connections.spawn_local(carry(page, policies.clone(), network, lookups.clone(), view.clone()));
                    }
                    Some(_) = connections.join_next() => {}
                    changed = policies.changed() => if changed.is_err() { break },
                }
            }
        });
        proxy
    }
}

impl Drop for Door {
    fn drop(&mut self) {
        self.network.own_ports.borrow_mut().remove(&self.port);
    }
}

impl Proxy {
    /// Open connections that the new rules refuse are cut.
    pub fn permit(&self, rules: HostRules) {
        self.policy.send_replace(Some(Rc::new(Policy { exceptions: self.network.exceptions.clone(), rules })));
    }

    pub fn refuse_all(&self) {
        self.policy.send_replace(None);
    }
}

/// Waits out a shortage of descriptors.
pub async fn accept(listener: &TcpListener) -> TcpStream {
    loop {
        match listener.accept().await.and_then(|(stream, _)| stream.set_nodelay(true).map(|()| stream)) {
            Ok(stream) => return stream,
            Err(_) => sleep(Duration::from_millis(50)).await,
        }
    }
}

/// Each event is queued before Chromium hears of the failure, so a client knows the cause when it sees the error.
async fn carry(
    mut page: TcpStream,
    mut policies: Policies,
    network: Rc<Network>,
    lookups: Rc<Lookups>,
    view: Rc<View>,
) -> io::Result<()> {
    let endpoint = timeout(GREET_WITHIN, socks::destination(&mut page)).await??;
    let policy = policies.borrow_and_update().clone();
    let (Some(endpoint), Some(policy)) = (endpoint, policy) else { return socks::refuse(&mut page).await };
    let addresses = match policy.route(&endpoint, &*lookups).await.and_then(|found| network.screen(&endpoint, found)) {
        Ok(addresses) => addresses,
        Err(failure) => {
            announce_denial(&view, &endpoint, &failure);
            return socks::refuse(&mut page).await;
        }
    };
    let connect = async {
        match network.dial(&addresses, endpoint.port).await {
            Ok(site) => {
                socks::grant(&mut page).await?;
                splice(&mut page, site).await
            }
            Err(error) => {
                let event = json!({ "host": endpoint.host.to_string(), "port": endpoint.port, "error": name(&error) });
                view.announce("Oyster.unreachable", &event);
                socks::refuse(&mut page).await
            }
        }
    };
    tokio::select! {
        // Not one more byte moves after the rules have changed against it.
        biased;
        failure = revoked(&mut policies, &endpoint, &addresses) => {
            failure.inspect(|failure| announce_denial(&view, &endpoint, failure));
            Ok(())
        }
        outcome = connect => outcome,
    }
}

/// Ends when the connection is no longer permitted: with the reason, unless its lease has ended.
async fn revoked(policies: &mut Policies, endpoint: &Endpoint, addresses: &[IpAddr]) -> Option<Failure> {
    loop {
        policies.changed().await.ok()?;
        if let Err(failure) = policies.borrow().as_ref()?.check(endpoint, addresses) {
            return Some(failure);
        }
    }
}

/// Ends when Chromium hangs up. A site may answer and close before it has read all that it was sent.
async fn splice(page: &mut TcpStream, mut site: TcpStream) -> io::Result<()> {
    let ((mut from_page, mut to_page), (from_site, mut to_site)) = (page.split(), site.split());
    let upload = async {
        let _ = copy(&mut from_page, &mut to_site).await;
        copy(&mut from_page, &mut sink()).await.map(drop)
    };
    let download = async {
        let mut from_site = BufReader::with_capacity(DOWNSTREAM_BUFFER_BYTES, from_site);
        // A reset is passed on as one, or a cut body could pass for a whole one.
        if let Err(error) = copy_buf(&mut from_site, &mut to_page).await {
            to_page.as_ref().set_zero_linger()?;
            return Err(error);
        }
        to_page.shutdown().await?;
        std::future::pending().await
    };
    tokio::select! {
        outcome = upload => outcome,
        outcome = download => outcome,
    }
}

fn announce_denial(view: &View, endpoint: &Endpoint, failure: &Failure) {
    let (host, reason) = (endpoint.host.to_string(), &failure.to_json()["reason"]);
    let event = json!({ "host": host, "port": endpoint.port, "reason": reason, "message": failure.message });
    view.announce("Oyster.denied", &event);
}

/// What Chromium would have said with no proxy in between.
fn name(error: &io::Error) -> &'static str {
    match error.kind() {
        ErrorKind::ConnectionRefused => "net::ERR_CONNECTION_REFUSED",
        ErrorKind::TimedOut => "net::ERR_CONNECTION_TIMED_OUT",
        ErrorKind::HostUnreachable | ErrorKind::NetworkUnreachable => "net::ERR_ADDRESS_UNREACHABLE",
        ErrorKind::Other => "net::ERR_TUNNEL_CONNECTION_FAILED",
        _ => "net::ERR_CONNECTION_FAILED",
    }
}
