//! Both ends of a call to a Durable Object.
//!
//! Nothing promises that a caller's abort reaches an object, so each call has an id, and is aborted by a second call.

use std::cell::RefCell;
use std::collections::HashMap;
use std::mem::DropGuard;
use std::rc::Rc;

use async_trait::async_trait;
use base64::prelude::{BASE64_STANDARD, Engine};
use futures::channel::oneshot;
use futures::future::{AbortHandle, abortable, pending};
use futures::stream::LocalBoxStream;
use futures::{StreamExt, TryFutureExt, stream};
use wasm_bindgen::prelude::*;
use web_sys::{Headers, Request, RequestInit, Response};

use super::js::{Fetcher, property, settled};
use super::{DurableStore, body, socket, wire};
use crate::browser::{Address, BrowserHost, BrowserLimits, Class, Object, Parcel, Registry, Reply, Unreached};
use crate::operation::{Body, Failure, File};
use crate::port::{Runtime, unless};

/// An upgrade can have no body, so this header holds its parcel.
const UPGRADE_HEADER: &str = "oyster-parcel";
const UPGRADED: u16 = 101;
const ANSWERED: u16 = 200;
const REFUSED: u16 = 409;
const UNANSWERED: u16 = 503;

#[wasm_bindgen]
extern "C" {
    type Namespace;
    #[wasm_bindgen(method, catch, js_name = getByName)]
    fn get_by_name(this: &Namespace, name: &str) -> Result<Fetcher, JsValue>;
}

/// Reaches the objects bound as `LEASES`, `TEAMS` and `GATE`.
pub struct DurableRegistry {
    env: JsValue,
    runtime: Rc<dyn Runtime>,
}

impl DurableRegistry {
    pub fn new(env: &JsValue, runtime: Rc<dyn Runtime>) -> Self {
        Self { env: env.clone(), runtime }
    }

    fn stub(&self, to: &Address) -> Result<Fetcher, JsValue> {
        // These names are where a deployment's state lives, so they never change.
        let (binding, name) = match to {
            Address::Lease { team_id, lease_id } => ("LEASES", format!("{}/{team_id}/{lease_id}", team_id.len())),
            Address::Team(team_id) => ("TEAMS", team_id.to_string()),
            Address::Gate => ("GATE", "gate".into()),
        };
        property(&self.env, binding).unwrap_or_default().unchecked_into::<Namespace>().get_by_name(&name)
    }

    /// Delivers a parcel with a new WebSocket in it. Gives the response that holds the other end, or the refusal.
    pub async fn upgrade(&self, to: &Address, parcel: Parcel) -> Result<Result<Response, Failure>, Unreached> {
        let asking = async {
            let (init, json) = (RequestInit::new(), BASE64_STANDARD.encode(parcel.json));
            init.set_headers(&body::headers([("upgrade", "websocket"), (UPGRADE_HEADER, &json)])?.into());
            settled::<Response>(self.stub(to)?.fetch("https://object/", &init)).await
        };
        match asking.await.or(Err(Unreached))? {
            response if response.status() == UPGRADED => Ok(Ok(response)),
            response => read_reply(response).await?.err().map(Err).ok_or(Unreached),
        }
    }

    async fn call(&self, to: &Address, parcel: Parcel) -> Result<Response, JsValue> {
        let stub = self.stub(to)?;
        let url = format!("https://object/{:x}", u128::from_be_bytes(self.runtime.random()));
        let (init, (headers, body)) = (RequestInit::new(), wire::pack(parcel)?);
        init.set_method("POST");
        init.set_headers(&headers);
        init.set_body(&body);

        // Through the same stub, so that it cannot overtake the call.
        let abort = DropGuard::new((), |()| {
            let init = RequestInit::new();
            init.set_method("DELETE");
            let aborting = stub.fetch(&url, &init);
            self.runtime.spawn(Box::pin(async { _ = settled::<JsValue>(aborting).await }));
        });
        let response = settled::<Response>(stub.fetch(&url, &init)).await;
        DropGuard::dismiss(abort);
        response
    }
}

async fn read_reply(response: Response) -> Result<Reply, Unreached> {
    let parcel = wire::unpack(response.unchecked_ref()).await.or(Err(Unreached))?;
    match response.status() {
        ANSWERED => Ok(Ok(parcel)),
        REFUSED => serde_json::from_str(&parcel.json).map(Err).or(Err(Unreached)),
        _ => Err(Unreached),
    }
}

fn write_reply(reply: Result<Reply, Unreached>) -> Result<Response, JsValue> {
    match reply {
        Ok(Ok(parcel)) => wire::pack(parcel).and_then(|(headers, body)| body::response(ANSWERED, &headers, &body)),
        Ok(Err(failure)) => body::response(REFUSED, &Headers::new()?, &serde_json::json!(failure).to_string().into()),
        Err(Unreached) => body::response(UNANSWERED, &Headers::new()?, &JsValue::NULL),
    }
}

#[async_trait(?Send)]
impl Registry for DurableRegistry {
    async fn send(&self, to: &Address, mut parcel: Parcel) -> Result<Reply, Unreached> {
        let (cut, was_cut) = oneshot::channel();
        if let Some(File { body: Body::Stream(chunks), .. }) = &mut parcel.file {
            *chunks = stalling_on_failure(std::mem::replace(chunks, stream::empty().boxed_local()), cut);
        }
        let failure = was_cut.or_else(|_| pending::<Result<Failure, !>>());
        match unless(failure, self.call(to, parcel)).await {
            Ok(response) => read_reply(response.or(Err(Unreached))?).await,
            Err(Ok(failure)) => Ok(Err(failure)),
        }
    }
}

type Chunks = LocalBoxStream<'static, Result<Vec<u8>, Failure>>;

/// An object may take a stream that fails for one that has ended. So it never hears of either, and is aborted instead.
fn stalling_on_failure(chunks: Chunks, cut: oneshot::Sender<Failure>) -> Chunks {
    let passing = stream::unfold((chunks, cut), async |(mut chunks, cut)| match chunks.next().await? {
        Ok(chunk) => Some((Ok(chunk), (chunks, cut))),
        Err(failure) => {
            _ = cut.send(failure);
            pending().await
        }
    });
    passing.boxed_local()
}

/// The inside of a Durable Object class: give it the class's `fetch` and `alarm`.
pub struct DurableHost {
    object: Object,
    calls: RefCell<HashMap<String, AbortHandle>>,
}

impl DurableHost {
    /// The host's runtime must be that of `state`.
    pub fn new(class: Class, state: &JsValue, env: &JsValue, host: BrowserHost, limits: BrowserLimits) -> Self {
        let registry = Rc::new(DurableRegistry::new(env, host.runtime.clone()));
        let object = Object::new(class, Rc::new(DurableStore::new(state)), host, limits, registry);
        Self { object, calls: RefCell::default() }
    }

    pub async fn fetch(&self, request: &Request) -> Result<Response, JsValue> {
        let id = request.url();
        if request.method() == "DELETE" {
            self.calls.borrow().get(&id).iter().for_each(|call| call.abort());
            return Response::new();
        }
        if let Some(header) = request.headers().get(UPGRADE_HEADER)? {
            return self.upgrade(&header).await;
        }
        let (call, handle) = abortable(async {
            self.object.receive(wire::unpack(request.unchecked_ref()).await.or(Err(Unreached))?).await
        });
        self.calls.borrow_mut().insert(id.clone(), handle);
        let reply = call.await;
        self.calls.borrow_mut().remove(&id);
        write_reply(reply.unwrap_or(Err(Unreached)))
    }

    async fn upgrade(&self, header: &str) -> Result<Response, JsValue> {
        let json = String::from_utf8_lossy_owned(BASE64_STANDARD.decode(header).unwrap_or_default());
        let (socket, response) = socket::answer_upgrade()?;
        match self.object.receive(Parcel { socket: Some(socket), ..Parcel::new(json) }).await {
            Ok(Ok(_)) => Ok(response),
            refusal => write_reply(refusal),
        }
    }

    pub fn alarm(&self) -> Result<(), JsError> {
        Ok(self.object.alarm()?)
    }
}
