//! The outside world: one look-up, one verdict, and a connection to the very address that was judged.

use std::cell::RefCell;
use std::collections::HashSet;
use std::io;
use std::net::{IpAddr, SocketAddr};
use std::rc::Rc;
use std::time::Duration;

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use oyster_browser::egress::{Endpoint, Exceptions};
use oyster_browser::operation::{Failure, UrlDenial};
use tokio::net::TcpStream;
use tokio::time::{sleep, timeout};
use url::Url;

use super::resolver::Doh;
use super::upstream::Upstream;

const CONNECT_WITHIN: Duration = Duration::from_secs(15);
/// How long one address has before the next is tried beside it (RFC 8305).
const HEAD_START: Duration = Duration::from_millis(250);
const MAX_ADDRESSES_TRIED: usize = 16;

pub struct NetworkSettings {
    pub exceptions: Exceptions,
    /// No exception opens these.
    pub forbidden: Vec<SocketAddr>,
    pub doh: Option<Url>,
    pub upstream: Option<Upstream>,
}

pub struct Network {
    pub(super) exceptions: Exceptions,
    /// Ports that are closed on every address of this machine: the API's, each proxy's, and the Worker's.
    pub(super) own_ports: RefCell<HashSet<u16>>,
    pub(super) doh: Option<Rc<Doh>>,
    forbidden: Vec<SocketAddr>,
    upstream: Option<Upstream>,
}

impl Network {
    pub fn new(settings: NetworkSettings, api_port: u16) -> anyhow::Result<Self> {
        let NetworkSettings { exceptions, forbidden, doh, upstream } = settings;
        let here = forbidden.iter().filter(|closed| is_this_machine(closed.ip()));
        let own_ports = here.map(SocketAddr::port).chain([api_port]).collect();
        let doh = doh.map(Doh::new).transpose()?.map(Rc::new);
        Ok(Self { exceptions, own_ports: RefCell::new(own_ports), doh, forbidden, upstream })
    }

    /// What the box refuses beyond the policy. Even at a public address, this machine's services would be reached
    /// from inside its firewall.
    pub(super) fn screen(&self, endpoint: &Endpoint, addresses: Vec<IpAddr>) -> Result<Vec<IpAddr>, Failure> {
        let is_own_port = self.own_ports.borrow().contains(&endpoint.port);
        let is_closed = |&address: &IpAddr| {
            self.forbidden.contains(&(address.to_canonical(), endpoint.port).into())
                || (is_own_port || !self.exceptions.opens(endpoint, address)) && is_this_machine(address)
        };
        if addresses.iter().any(is_closed) {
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

/// Asked anew each time, as addresses come and go. If they cannot be listed, the answer is yes.
fn is_this_machine(address: IpAddr) -> bool {
    let address = address.to_canonical();
    address.is_loopback()
        || address.is_unspecified()
        || if_addrs::get_if_addrs().map_or(true, |own| own.iter().any(|interface| interface.ip() == address))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_open(exceptions: &str, address: IpAddr, port: u16) -> bool {
        let forbidden = vec!["198.51.100.7:81".parse().unwrap()];
        let settings =
            NetworkSettings { exceptions: exceptions.parse().unwrap(), forbidden, doh: None, upstream: None };
        let endpoint = format!("any.test:{port}").parse().unwrap();
        Network::new(settings, 9333).unwrap().screen(&endpoint, vec![address]).is_ok()
    }

    #[test]
    fn each_address_of_this_machine_needs_an_exception_which_never_opens_the_box() {
        for address in if_addrs::get_if_addrs().unwrap().iter().map(|interface| interface.ip()) {
            let verdicts = [("", 80), ("any.test:80", 80), ("any.test:9333", 9333)];
            assert_eq!(verdicts.map(|(exceptions, port)| is_open(exceptions, address, port)), [false, true, false]);
        }
    }

    #[test]
    fn a_forbidden_service_elsewhere_is_closed_under_any_name() {
        let address = "::ffff:198.51.100.7".parse().unwrap();
        assert_eq!([81, 82, 9333].map(|port| is_open("0.0.0.0/0", address, port)), [false, true, true]);
    }
}
