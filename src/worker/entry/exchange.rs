//! One request, and what is needed to answer it.

use std::cell::Cell;
use std::rc::Rc;

use futures::{Stream, TryStreamExt};
use js_sys::{ArrayBuffer, Date, Uint8Array};
use percent_encoding::percent_decode_str;
use serde::de::DeserializeOwned;
use serde_json::Value;
use url::Url;
use wasm_bindgen::prelude::*;
use web_sys::Request;

use super::caller::{Caller, Credentials};
use super::links;
use super::token::{self, Key};
use crate::browser::{Browser, BrowserHost, Share};
use crate::operation::bounds::MAX_BODY_BYTES;
use crate::operation::{Body, Failure, Fields, parse_fields, parse_json};
use crate::port::Millis;
use crate::worker::Deployment;
use crate::worker::platform::body;
use crate::worker::platform::js::settled;

const DISCARD_MS: Millis = 1_000;

#[derive(Clone, Copy)]
pub enum Trust {
    Token,
    Header,
}

pub struct Exchange {
    pub request: Request,
    pub url: Url,
    /// What links begin with.
    pub origin: String,
    pub deployment: Rc<Deployment>,
    pub host: BrowserHost,
    pub browser: Browser,
    trust: Trust,
    /// The memory that the body takes, for as long as the call lasts.
    share: Cell<Option<Share>>,
}

impl Exchange {
    pub fn new(request: Request, env: &JsValue, context: &JsValue, trust: Trust) -> Result<Self, JsError> {
        let deployment = Deployment::of(env);
        let url: Url = request.url().parse()?;
        // The named entrypoint's requests have no real origin, so without the setting its links are only paths.
        let base = deployment.public_url.as_ref().or(matches!(trust, Trust::Token).then_some(&url));
        let origin = base.map_or_default(|base| base.origin().ascii_serialization());
        let mut host = deployment.host(context);
        host.console_link = links::to_console(&deployment, &origin, host.runtime.clone());
        let browser = deployment.browser(host.clone());
        Ok(Self { request, url, origin, deployment, host, browser, trust, share: Cell::default() })
    }

    pub fn now(&self) -> Millis {
        self.host.runtime.now()
    }

    pub fn header(&self, name: &str) -> Option<String> {
        self.request.headers().get(name).ok().flatten()
    }

    /// The current key first. With no secret, nothing can be signed or verified.
    pub fn keys(&self) -> Result<Vec<Key>, Failure> {
        match &self.deployment.secrets[..] {
            [] => Err(Failure::unauthorized(
                "No token is accepted until the operator sets OYSTER_SECRET, of 32 characters or more.",
            )),
            secrets => Ok(secrets.iter().map(|secret| Key::new(secret.as_bytes())).collect()),
        }
    }

    /// And until when they may call.
    pub fn caller(&self) -> Result<Credentials, Failure> {
        match self.trust {
            Trust::Token => {
                let (keys, header) = (self.keys()?, self.header("authorization").unwrap_or_default());
                let (_, token) =
                    header.split_once(' ').filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).ok_or_else(
                        || Failure::unauthorized("Send a token in the header `Authorization: Bearer <token>`."),
                    )?;
                token::verify(keys, token.trim(), self.now())
            }
            Trust::Header => {
                let claims: Vec<u8> = percent_decode_str(&self.header("x-oyster-caller").unwrap_or_default()).collect();
                parse_fields("caller", parse_json(&claims)?)
            }
        }
    }

    pub fn declared_length(&self) -> Option<u64> {
        self.header("content-length")?.parse().ok()
    }

    pub fn stream(&self) -> Body {
        body::from_stream(self.request.body())
    }

    pub async fn bytes(&self, caller: &Caller, max: usize) -> Result<Vec<u8>, Failure> {
        let declared = self.declared_length();
        if declared > Some(max as u64) {
            return Err(Failure::body_too_large(max as u64));
        }
        self.draw(caller, declared.map_or(max, |length| length as usize))?;
        // A body of a known length is read in one piece, which is quicker.
        let bytes = match declared {
            Some(_) => {
                let buffer: ArrayBuffer = settled(self.request.array_buffer()).await.or(Err(body::cut_off()))?;
                Uint8Array::new(&buffer).to_vec()
            }
            None => {
                let mut chunks = self.stream().into_stream();
                let gathered = Body::gather(&mut chunks, max).await;
                if gathered.is_err() {
                    self.discard(chunks).await;
                }
                gathered?
            }
        };
        self.draw(caller, bytes.len()).and(Ok(bytes))
    }

    /// A caller who is still sending when the answer comes may see only a reset, and never the reason.
    pub async fn discard_unread_body(&self) {
        if !self.request.body_used() && self.request.body().is_some_and(|body| !body.locked()) {
            self.discard(self.stream().into_stream()).await;
        }
    }

    async fn discard(&self, chunks: impl Stream<Item = Result<Vec<u8>, Failure>>) {
        self.host.runtime.within(DISCARD_MS, chunks.try_for_each(async |_| Ok(()))).await;
    }

    fn draw(&self, caller: &Caller, bytes: usize) -> Result<(), Failure> {
        self.share.take();
        if let Some(team_id) = caller.team_id() {
            self.share.set(self.host.budget.draw(team_id, bytes, self.now())?);
        }
        Ok(())
    }

    /// No body at all counts as an empty object.
    pub async fn fields(&self, caller: &Caller) -> Result<Fields, Failure> {
        let bytes = self.bytes(caller, MAX_BODY_BYTES).await?;
        if bytes.trim_ascii().is_empty() { Ok(Fields::new()) } else { parse_json(&bytes) }
    }

    pub fn query<T: DeserializeOwned>(&self) -> Result<T, Failure> {
        let pairs = self.url.query_pairs().filter(|(_, text)| !text.is_empty());
        let fields = pairs.map(|(name, text)| {
            let number = || text.trim().parse::<u64>().ok();
            let value = match &*name {
                "since" | "until" => number().or_else(|| instant(text.trim())).map(Value::from),
                "limit" => number().map(Value::from),
                _ => None,
            };
            (name.to_string(), value.unwrap_or_else(|| text.as_ref().into()))
        });
        parse_fields("query", fields.collect())
    }
}

/// An ISO 8601 date or time. A `+` that was not escaped has become a space.
fn instant(text: &str) -> Option<Millis> {
    let at = Date::parse(&text.replace(' ', "+"));
    (text.as_bytes().get(4) == Some(&b'-') && at >= 0.0).then_some(at as Millis)
}
