//! The box's HTTP API. It has the shape of Browser Run's session API, so that one client serves both.

use std::ops::RangeInclusive;
use std::rc::Rc;
use std::time::Duration;

use http_body_util::{BodyExt, Limited};
use hyper::body::Incoming;
use hyper::header::{AUTHORIZATION, CONTENT_TYPE, HeaderValue};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, Response, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use oyster_browser::egress::HostRules;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use subtle::ConstantTimeEq;
use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio::task::spawn_local;
use tokio::time::timeout;
use tokio_tungstenite::tungstenite::handshake::server::create_response_with_body;

use crate::browser::{Browser, Lease, Unopened};
use crate::proxy::accept;
use crate::socket;
use crate::supervisor::Current;

const MAX_BODY_BYTES: usize = 8 << 20;
const KEEP_ALIVE_MS: RangeInclusive<u64> = 100..=1_200_000;
const DEFAULT_KEEP_ALIVE_MS: u64 = 60_000;
const WAIT_FOR_RESTART: Duration = Duration::from_secs(30);

struct Api {
    key: String,
    current: watch::Receiver<Current>,
}

struct Refusal(StatusCode, String);

type Answer = Result<Response<String>, Refusal>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Open {
    rules: HostRules,
}

pub async fn serve(listener: TcpListener, key: String, current: watch::Receiver<Current>) -> ! {
    let api = Rc::new(Api { key, current });
    loop {
        let stream = accept(&listener).await;
        let api = api.clone();
        let service = service_fn(move |request| {
            let api = api.clone();
            async move { Ok::<_, !>(api.answer(request).await.unwrap_or_else(Refusal::into_response)) }
        });
        let connection = http1::Builder::new().timer(TokioTimer::new()).serve_connection(TokioIo::new(stream), service);
        spawn_local(connection.with_upgrades());
    }
}

impl Api {
    async fn answer(&self, request: Request<Incoming>) -> Answer {
        self.authorize(&request)?;
        let (method, uri) = (request.method().clone(), request.uri().clone());
        match (method, uri.path().split('/').skip(1).collect::<Vec<_>>().as_slice()) {
            (Method::POST, ["devtools", "browser"]) => self.open(request).await,
            (Method::GET, ["devtools", "browser", id]) => self.connect(id, request),
            (Method::GET, ["devtools", "session"]) => {
                let ids = self.current.borrow().as_ref().map_or_default(|browser| browser.ids());
                Ok(reply(ids.iter().map(|id| json!({ "sessionId": id })).collect()))
            }
            (Method::GET, ["devtools", "session", id]) => self.find(id).map(|_| reply(json!({ "sessionId": id }))),
            (Method::PUT, ["devtools", "browser", id, "rules"]) => {
                let rules: HostRules = body(request).await?.ok_or_else(|| bad("the body must hold the rules"))?;
                self.find(id)?.1.set_rules(rules.clone());
                Ok(reply(json!(rules)))
            }
            (Method::DELETE, ["devtools", "browser", id]) => {
                let (_, lease) = self.find(id)?;
                lease.end();
                lease.gone().await;
                Ok(reply(json!({ "status": "closed" })))
            }
            _ => Err(Refusal(StatusCode::NOT_FOUND, "no such route".into())),
        }
    }

    fn authorize(&self, request: &Request<Incoming>) -> Result<(), Refusal> {
        let header = request.headers().get(AUTHORIZATION).and_then(|header| header.as_bytes().split_at_checked(7));
        match header {
            Some((scheme, key)) if scheme.eq_ignore_ascii_case(b"Bearer ") && key.ct_eq(self.key.as_ref()).into() => {
                Ok(())
            }
            _ => Err(Refusal(StatusCode::UNAUTHORIZED, "send OYSTER_BOX_KEY as a Bearer token".into())),
        }
    }

    fn find(&self, id: &str) -> Result<(Rc<Browser>, Rc<Lease>), Refusal> {
        let browser = self.current.borrow().clone();
        let found = browser.and_then(|browser| browser.lease(id).map(|lease| (browser, lease)));
        found.ok_or_else(|| Refusal(StatusCode::NOT_FOUND, "no such session".into()))
    }

    async fn open(&self, request: Request<Incoming>) -> Answer {
        let keep_alive = keep_alive(request.uri().query().unwrap_or_default())?;
        let Open { rules } = body(request).await?.unwrap_or_default();
        let unavailable = || Refusal(StatusCode::SERVICE_UNAVAILABLE, "Chromium is restarting".into());
        let mut current = self.current.clone();
        let browser = timeout(WAIT_FOR_RESTART, async { current.wait_for(Option::is_some).await.ok()?.clone() }).await;
        let browser = browser.ok().flatten().ok_or_else(unavailable)?;
        // In a task of its own, a caller who hangs up leaves a lease that expires, and never half a context.
        match spawn_local(browser.open(rules, keep_alive)).await {
            Ok(Ok(id)) => Ok(reply(json!({ "sessionId": id }))),
            Ok(Err(Unopened::Full)) => Err(Refusal(StatusCode::TOO_MANY_REQUESTS, "the box is full".into())),
            Ok(Err(Unopened::Failed)) | Err(_) => Err(unavailable()),
        }
    }

    fn connect(&self, id: &str, request: Request<Incoming>) -> Answer {
        let (browser, lease) = self.find(id)?;
        let response = create_response_with_body(&request, String::new).map_err(bad)?;
        let client = lease.view().join();
        let client = client.ok_or_else(|| Refusal(StatusCode::TOO_MANY_REQUESTS, "too many sockets".into()))?;
        lease.touch();
        spawn_local(async move {
            if let Ok(upgraded) = hyper::upgrade::on(request).await {
                socket::serve(TokioIo::new(upgraded), browser.mux(), &lease, &client).await;
            }
            browser.mux().leave(&client).await;
        });
        Ok(response)
    }
}

fn keep_alive(query: &str) -> Result<Duration, Refusal> {
    let given = url::form_urlencoded::parse(query.as_bytes()).find(|(name, _)| name == "keep_alive");
    let ms = given.map_or(Some(DEFAULT_KEEP_ALIVE_MS), |(_, ms)| ms.parse().ok());
    let ms = ms.filter(|ms| KEEP_ALIVE_MS.contains(ms));
    let out_of_range = || bad(format!("keep_alive must be {} to {} ms", KEEP_ALIVE_MS.start(), KEEP_ALIVE_MS.end()));
    ms.map(Duration::from_millis).ok_or_else(out_of_range)
}

async fn body<T: DeserializeOwned>(request: Request<Incoming>) -> Result<Option<T>, Refusal> {
    let too_large =
        |_| Refusal(StatusCode::PAYLOAD_TOO_LARGE, format!("send a whole body of at most {MAX_BODY_BYTES} bytes"));
    let bytes = Limited::new(request.into_body(), MAX_BODY_BYTES).collect().await.map_err(too_large)?.to_bytes();
    (!bytes.is_empty()).then(|| serde_json::from_slice(&bytes).map_err(bad)).transpose()
}

fn bad(problem: impl ToString) -> Refusal {
    Refusal(StatusCode::BAD_REQUEST, problem.to_string())
}

fn reply(body: Value) -> Response<String> {
    let mut response = Response::new(body.to_string());
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    response
}

impl Refusal {
    fn into_response(self) -> Response<String> {
        let mut response = reply(json!({ "success": false, "errors": [{ "message": self.1 }] }));
        *response.status_mut() = self.0;
        response
    }
}
