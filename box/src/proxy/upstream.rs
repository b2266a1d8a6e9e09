//! An operator's own proxy. It is given the address that we judged, never a name that it could resolve otherwise.

use std::io;
use std::net::SocketAddr;
use std::str::FromStr;

use base64::prelude::{BASE64_STANDARD, Engine};
use hyper::Uri;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::connect::proxy::{SocksV5, Tunnel};
use percent_encoding::percent_decode_str;
use tokio::net::TcpStream;
use tower_service::Service;
use url::Url;

pub enum Upstream {
    Http(Tunnel<HttpConnector>),
    Socks(SocksV5<HttpConnector>),
}

impl Upstream {
    pub async fn connect(&self, address: SocketAddr) -> io::Result<TcpStream> {
        let target: Uri = format!("https://{address}").parse().map_err(io::Error::other)?;
        let stream = match self {
            Self::Http(proxy) => proxy.clone().call(target).await.map_err(io::Error::other)?,
            Self::Socks(proxy) => proxy.clone().call(target).await.map_err(io::Error::other)?,
        };
        Ok(stream.into_inner())
    }
}

impl FromStr for Upstream {
    /// The text is never quoted, as it may hold a password.
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const FORM: &str = "write http://host:port or socks5://host:port, with user:password@ if it needs them";
        let url = Url::parse(text).map_err(|_| FORM)?;
        let (host, port) = url.host_str().zip(url.port_or_known_default()).ok_or(FORM)?;
        let proxy: Uri = format!("http://{host}:{port}").parse().map_err(|_| FORM)?;
        let decode = |part: &str| percent_decode_str(part).decode_utf8_lossy().into_owned();
        let (user, password) = (decode(url.username()), decode(url.password().unwrap_or_default()));
        let is_anonymous = user.is_empty() && password.is_empty();
        let connector = HttpConnector::new();
        match url.scheme() {
            "http" if is_anonymous => Ok(Self::Http(Tunnel::new(proxy, connector))),
            "http" => {
                let basic = format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{password}")));
                Ok(Self::Http(Tunnel::new(proxy, connector).with_auth(basic.parse().map_err(|_| FORM)?)))
            }
            "socks5" if is_anonymous => Ok(Self::Socks(SocksV5::new(proxy, connector))),
            "socks5" => Ok(Self::Socks(SocksV5::new(proxy, connector).with_auth(user, password))),
            _ => Err(FORM),
        }
    }
}
