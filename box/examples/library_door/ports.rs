//! Time, tasks and HTTP from Tokio and Hyper. The box is on loopback, so there is no TLS.

use std::rc::Rc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use anyhow::{Context, Result};
use async_trait::async_trait;
use futures::channel::mpsc;
use futures::future::{LocalBoxFuture, ready};
use futures::{FutureExt, StreamExt};
use http_body_util::{BodyExt, Full};
use hyper::body::Bytes;
use hyper_util::client::legacy::Client;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::rt::TokioExecutor;
use oyster_browser::port::{Frame, Http, HttpError, Millis, Request, Response, Runtime, Socket, Upgrade};
use tokio::net::TcpStream;
use tokio::task::spawn_local;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::client::IntoClientRequest;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;

pub struct Tokio;

impl Runtime for Tokio {
    fn now(&self) -> Millis {
        SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as Millis
    }

    fn sleep(&self, duration: Millis) -> LocalBoxFuture<'static, ()> {
        tokio::time::sleep(Duration::from_millis(duration)).boxed_local()
    }

    fn spawn(&self, task: LocalBoxFuture<'static, ()>) {
        spawn_local(task);
    }

    fn random(&self) -> [u8; 16] {
        uuid::Uuid::new_v4().into_bytes()
    }
}

pub struct Hyper(Client<HttpConnector, Full<Bytes>>);

impl Hyper {
    pub fn shared() -> Rc<dyn Http> {
        let mut connector = HttpConnector::new();
        connector.set_nodelay(true);
        Rc::new(Self(Client::builder(TokioExecutor::new()).build(connector)))
    }

    async fn exchange(&self, request: Request) -> Result<Response> {
        let (head, body) = self.0.request(request.map(Full::from)).await?.into_parts();
        Ok(Response::from_parts(head, body.collect().await?.to_bytes().into()))
    }
}

#[async_trait(?Send)]
impl Http for Hyper {
    async fn send(&self, request: Request) -> Result<Response, HttpError> {
        self.exchange(request).await.or(Err(HttpError))
    }

    async fn upgrade(&self, request: Request) -> Result<Upgrade, HttpError> {
        socket(request).await.map(Upgrade::Accepted).or(Err(HttpError))
    }
}

async fn socket(request: Request) -> Result<Socket> {
    let stream = TcpStream::connect(request.uri().authority().context("no host")?.as_str()).await?;
    stream.set_nodelay(true)?;
    let mut handshake = request.uri().to_string().replacen("http", "ws", 1).into_client_request()?;
    handshake.headers_mut().extend(request.headers().clone());
    // The buffer is zeroed before every read, and most messages are small.
    let config = WebSocketConfig::default().read_buffer_size(32 << 10);
    let (sink, messages) =
        tokio_tungstenite::client_async_with_config(handshake, stream, Some(config)).await?.0.split();
    let (sender, outgoing) = mpsc::unbounded();
    spawn_local(outgoing.map(Ok).forward(sink));
    let frames = messages.take_while(|message| ready(message.is_ok())).filter_map(async |message| match message {
        Ok(Message::Text(text)) => Some(Frame::Text(text.to_string())),
        _ => None,
    });
    let send = Box::new(move |text: &str| drop(sender.unbounded_send(Message::text(text))));
    Ok(Socket { send, frames: frames.boxed_local() })
}
