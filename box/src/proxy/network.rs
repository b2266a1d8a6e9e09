//! The outside world: one look-up, one verdict, and a connection to the very address that was judged.

use std::cell::RefCell;
use std::collections::HashSet;
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};
use std::time::Duration;

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use oyster_browser::egress::{Endpoint, Exceptions, Host, Policy, Resolver};
use oyster_browser::operation::{Failure, UrlDenial};
use tokio::net::TcpStream;
use tokio::time::{sleep, timeout};
use url::Url;

use super::resolver::{Doh, System};
use super::upstream::Upstream;

const CONNECT_WITHIN: Duration = Duration::from_secs(15);
/// How long one address has before the next is tried beside it (RFC 8305).
const HEAD_START: Duration = Duration::from_millis(250);
const MAX_ADDRESSES_TRIED: usize = 16;

pub struct NetworkSettings {
    pub exceptions: Exceptions,
    /// No exception opens these.
    pub forbidden: Vec<Endpoint>,
    pub doh: Option<Url>,
    pub upstream: Option<Upstream>,
}

pub struct Network {
    pub(super) exceptions: Exceptions,
    /// Ports that are closed on every address of this machine: the API's, each proxy's, and the Worker's.
    pub(super) own_ports: RefCell<HashSet<u16>>,
    forbidden: Vec<Endpoint>,
    resolver: Box<dyn Resolver>,
    upstream: Option<Upstream>,
}

impl Network {
    pub fn new(settings: NetworkSettings, api_port: u16) -> anyhow::Result<Self> {
        let NetworkSettings { exceptions, forbidden, doh, upstream } = settings;
        let is_here = |endpoint: &&Endpoint| match endpoint.host {
            Host::Address(address) => is_this_machine(address),
            Host::Name(_) => endpoint.host.is_localhost(),
        };
        let own_ports = forbidden.iter().filter(is_here).map(|endpoint| endpoint.port).chain([api_port]).collect();
        let resolver: Box<dyn Resolver> = match doh {
            Some(endpoint) => Box::new(Doh::new(endpoint)?),
            None => Box::new(System),
        };
        Ok(Self { exceptions, own_ports: RefCell::new(own_ports), forbidden, resolver, upstream })
    }

    pub(super) async fn route(&self, policy: &Policy, endpoint: &Endpoint) -> Result<Vec<IpAddr>, Failure> {
        let addresses = policy.route(endpoint, &*self.resolver).await?;
        // Even at a public address, this machine's services are reached from inside its firewall.
        let is_forbidden = |&address: &IpAddr| {
            let is_open_here =
                self.exceptions.opens(endpoint, address) && !self.own_ports.borrow().contains(&endpoint.port);
            self.forbidden.contains(&Endpoint { host: address.into(), port: endpoint.port })
                || !is_open_here && is_this_machine(address)
        };
        if self.forbidden.contains(endpoint) || addresses.iter().any(is_forbidden) {
            let message = format!("{endpoint} is closed to every page. Use another URL.");
            return Err(Failure::url_denied(UrlDenial::NotPublic, message));
        }
        Ok(addresses)
    }

    pub(super) async fn dial(&self, addresses: &[IpAddr], port: u16) -> io::Result<TcpStream> {
        let race = async {
            let mut waiting = addresses.iter().take(MAX_ADDRESSES_TRIED).peekable();
            let mut attempts = FuturesUnordered::new();
            loop {
                attempts.extend(waiting.next().map(|address| self.connect((address.to_canonical(), port).into())));
                tokio::select! {
                    outcome = attempts.next() => match outcome.ok_or(io::ErrorKind::AddrNotAvailable)? {
                        Err(_) if waiting.peek().is_some() || !attempts.is_empty() => {}
                        outcome => return outcome,
                    },
                    () = sleep(HEAD_START) => {}
                }
            }
        };
        let stream = timeout(CONNECT_WITHIN, race).await??;
        stream.set_nodelay(true)?;
        Ok(stream)
    }

    async fn connect(&self, address: SocketAddr) -> io::Result<TcpStream> {
        match &self.upstream {
            Some(upstream) => upstream.connect(address).await,
            None => TcpStream::connect(address).await,
        }
    }
}

/// The route to an address of this machine starts at that address. Asking for a route sends nothing.
fn is_this_machine(address: IpAddr) -> bool {
    let address = address.to_canonical();
    let source = || {
        let any: IpAddr = if address.is_ipv4() { Ipv4Addr::UNSPECIFIED.into() } else { Ipv6Addr::UNSPECIFIED.into() };
        let socket = UdpSocket::bind((any, 0))?;
        socket.connect((address, 1))?;
        socket.local_addr()
    };
    address.is_loopback() || address.is_unspecified() || source().is_ok_and(|source| source.ip() == address)
}
