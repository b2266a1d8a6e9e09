//! Short-lived signed links: to a file, to a lease in the console, and to its live view. Each kind has its own key.

use std::rc::Rc;

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::answer::Answer;
use super::caller::{Caller, Credentials};
use super::exchange::Exchange;
use super::route::Routed;
use super::token::{self, Key};
use crate::browser::{Browser, ConsoleLink, Watcher};
use crate::capability::{FileLink, FileLinks};
use crate::lease::LINK_MS;
use crate::operation::{Failure, File, LeaseId, LeaseOwner, Name, Recovery};
use crate::port::{Millis, Runtime};
use crate::worker::Deployment;

const FILE: &str = "file link";
const HANDOFF: &str = "handoff link";
const VIEWER: &str = "viewer ticket";
/// A WebSocket can carry no token in a header, so a ticket goes in its URL, where it may be logged.
const TICKET_MS: Millis = 30_000;
/// For a viewer whose caller has no token to expire.
const VIEW_MS: Millis = 3_600_000;

/// Terse, since a model has to copy a link out.
#[derive(Serialize, Deserialize)]
struct Claims<T> {
    to: (Name, LeaseId, T),
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Destination {
    team_id: Name,
    lease_id: LeaseId,
}

#[derive(Serialize, JsonSchema)]
pub struct Ticket {
    url: String,
}

fn sign(key: &Key, purpose: &str, to: (Name, LeaseId, impl Serialize), until: Millis) -> String {
    key.derive(purpose).sign(json!(Claims { to }), until)
}

fn verify<T: DeserializeOwned>(exchange: &Exchange, purpose: &str, token: &str) -> Result<(Name, LeaseId, T), Failure> {
    let claims =
        token::verify::<Claims<T>>(exchange.keys()?.iter().map(|key| key.derive(purpose)), token, exchange.now());
    claims
        .map(|claims| claims.to)
        .map_err(|failure| failure.with_message("This link has expired, or is not whole. Ask for a new one."))
}

pub struct Links<'a> {
    pub exchange: &'a Exchange,
    pub owner: &'a LeaseOwner,
}

#[async_trait(?Send)]
impl FileLinks for Links<'_> {
    async fn link(&self, lease_id: &LeaseId, file: File) -> Result<FileLink, Failure> {
        let Self { exchange, owner } = self;
        let keys = exchange.keys()?;
        let shelved = match file.shelved {
            Some(shelved) => shelved,
            None => exchange.browser.shelve(owner, lease_id, file).await?,
        };
        let token =
            sign(&keys[0], FILE, (owner.team_id.clone(), lease_id.clone(), shelved.file_id), exchange.now() + LINK_MS);
        Ok(FileLink {
            url: format!("{}/v1/files/{token}", exchange.origin),
            bytes: shelved.bytes,
            expires_in_ms: LINK_MS,
        })
    }
}

pub async fn follow_file(exchange: &Exchange, token: &str) -> Result<File, Failure> {
    let (team_id, lease_id, file_id) = verify(exchange, FILE, token)?;
    exchange.browser.file(&team_id, &lease_id, file_id).await
}

pub fn to_console(deployment: &Deployment, origin: &str, runtime: Rc<dyn Runtime>) -> Option<ConsoleLink> {
    let (secret, origin) = (deployment.secrets.first()?.clone(), origin.to_owned());
    Some(Rc::new(move |team_id, lease_id| {
        let token = sign(
            &Key::new(secret.as_bytes()),
            HANDOFF,
            (team_id.clone(), lease_id.clone(), ()),
            runtime.now() + LINK_MS,
        );
        format!("{origin}/console#handoff={token}")
    }))
}

/// The agent is given this link, so it only points: the caller's own token says what they may do.
pub fn follow_handoff(exchange: &Exchange, caller: &Caller, token: &str) -> Routed {
    // It is not the caller's token that is at fault.
    let (team_id, lease_id, ()) =
        verify(exchange, HANDOFF, token).map_err(|failure| Failure::forbidden(failure.message))?;
    caller.overseer_of(&team_id)?;
    Ok(Answer::json(Destination { team_id, lease_id }))
}

pub fn ticket(exchange: &Exchange, credentials: &Credentials, team_id: &Name, lease_id: LeaseId) -> Routed {
    let watcher = Watcher {
        member_id: credentials.caller.member().ok().map(|member| member.member_id.clone()),
        until: credentials.exp.map_or(exchange.now() + VIEW_MS, |exp| (exp * 1_000.0) as Millis),
    };
    let token = sign(&exchange.keys()?[0], VIEWER, (team_id.clone(), lease_id, watcher), exchange.now() + TICKET_MS);
    Ok(Answer::json(Ticket { url: format!("/v1/live/{token}") }))
}

pub async fn watch(exchange: &Exchange, ticket: &str) -> Routed {
    let (team_id, lease_id, watcher) = verify(exchange, VIEWER, ticket)?;
    if !exchange.header("upgrade").is_some_and(|protocol| protocol.eq_ignore_ascii_case("websocket")) {
        return Err(Failure::invalid("Open this URL as a WebSocket."));
    }
    let (to, parcel) = Browser::watch(&team_id, &lease_id, watcher)?;
    let upgraded = exchange.deployment.registry(&exchange.host).upgrade(&to, parcel).await;
    upgraded.map_err(|unreached| unreached.failure("watch", Recovery::Retry))?.map(Answer::Upgraded)
}
