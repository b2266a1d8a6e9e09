//! Every route, and who may call it.

use std::fmt::Display;
use std::str::FromStr;

use percent_encoding::percent_decode_str;
use serde::Deserialize;
use serde_json::json;

use super::answer::Answer;
use super::caller::{Agent, Caller, Credentials, Member};
use super::exchange::Exchange;
use super::links::{self, Links};
use super::{console, teams};
use crate::browser::Features;
use crate::capability::{Mcp, Offer};
use crate::operation::bounds::{MAX_BODY_BYTES, MAX_FILE_BYTES};
use crate::operation::{Failure, File, Handoff, MemberCall, Name, Operation, Output, Text, parse_fields};
use crate::worker::platform::body::header_map;

pub type Routed = Result<Answer, Failure>;

pub async fn answer(exchange: &Exchange) -> Answer {
    let method = exchange.request.method();
    let segments = exchange.url.path().trim_matches('/').split('/');
    let Ok(segments) = segments.map(|segment| percent_decode_str(segment).decode_utf8()).collect::<Result<Vec<_>, _>>()
    else {
        return Answer::Failed(Failure::invalid("Invalid path: its escapes are not UTF-8"));
    };
    let path: Vec<&str> = segments.iter().map(AsRef::as_ref).collect();
    let routed = match (&*method, &path[..]) {
        ("GET" | "HEAD", ["healthz"]) => health(exchange),
        ("GET", ["v1", "files", token]) => links::follow_file(exchange, token).await.map(Answer::File),
        ("GET", ["v1", "live", ticket]) => links::watch(exchange, ticket).await,
        ("GET" | "HEAD", ["console", file @ ..]) => Ok(console::file(file).unwrap_or_else(no_route)),
        _ => async { as_caller(exchange, &exchange.caller()?, &method, &path).await }.await,
    };
    routed.unwrap_or_else(Answer::Failed)
}

async fn as_caller(exchange: &Exchange, credentials: &Credentials, method: &str, path: &[&str]) -> Routed {
    let caller = &credentials.caller;
    let routed = match (method, path) {
        (_, ["mcp"]) => mcp(exchange, caller).await,
        ("POST", ["v1", "call"]) => call(exchange, caller).await,
        ("POST", ["v1", "leases", lease_id, "handoff"]) => handoff(exchange, caller, lease_id).await,
        ("POST", ["v1", "leases", lease_id, verb @ ("member" | "takeover" | "reopen")]) => {
            member(exchange, caller, lease_id, verb).await
        }
        ("GET", ["v1", "handoffs", link]) => links::follow_handoff(exchange, caller, link),
        ("POST", ["v1", "leases", lease_id, "files"]) => upload(exchange, caller, lease_id).await,
        ("GET", ["v1", "features"]) => Ok(Answer::json(exchange.browser.features())),
        ("GET", ["v1", "counters"]) => {
            caller.admin()?;
            exchange.browser.gate_counters().await.map(Answer::json)
        }
        (_, ["v1", "teams", team_id, rest @ ..]) => {
            teams::answer(exchange, credentials, method, &name("teamId", team_id)?, rest).await
        }
        _ => Ok(no_route()),
    };
    // Only what is the service's fault, or its providers'. A caller's own mistakes are theirs to log.
    if let Some(failure) = routed.as_ref().err().filter(|failure| failure.http_status() >= 500) {
        (exchange.host.log)(json!({ "event": "call_failed", "teamId": caller.team_id(), "cause": failure.cause }));
    }
    routed
}

pub fn no_route() -> Answer {
    Answer::NoRoute(Failure::invalid("No route has this method and path. docs/api.md lists them."))
}

pub fn name<T: FromStr<Err: Display>>(field: &str, segment: &str) -> Result<T, Failure> {
    segment.parse().map_err(|problem| Failure::invalid(format!("Invalid path: {field}: {problem}")))
}

fn health(exchange: &Exchange) -> Routed {
    exchange.deployment.problem.clone().map_or(Ok(()), Err)?;
    exchange.keys().map_err(|failure| Failure::unconfigured(failure.message))?;
    Ok(Answer::json(json!({ "ok": true })))
}

async fn call(exchange: &Exchange, caller: &Caller) -> Routed {
    let Agent { owner, grants } = caller.agent()?;
    let operation = Operation::parse(exchange.fields(caller).await?)?;
    Ok(match exchange.browser.granting(grants.clone()).call(owner, operation).await? {
        Output::File { file, .. } => Answer::File(file),
        output => Answer::json(output.fields()),
    })
}

async fn handoff(exchange: &Exchange, caller: &Caller, lease_id: &str) -> Routed {
    let Agent { owner, grants } = caller.agent()?;
    let mut fields = exchange.fields(caller).await?;
    fields.insert("leaseId".into(), lease_id.into());
    let handoff: Handoff = parse_fields("handoff", fields)?;
    exchange.browser.granting(grants.clone()).handoff(owner, handoff).await.map(Answer::json)
}

async fn member(exchange: &Exchange, caller: &Caller, lease_id: &str, verb: &str) -> Routed {
    let Member { team_id, member_id } = caller.member()?;
    let (browser, lease_id, fields) = (&exchange.browser, &name("leaseId", lease_id)?, exchange.fields(caller).await?);
    match verb {
        "takeover" => {
            browser.take_over(team_id, member_id, lease_id, parse_fields(verb, fields)?).await.map(Answer::json)
        }
        "reopen" => browser.reopen(team_id, member_id, lease_id).await.map(Answer::json),
        _ => Ok(browser
            .member(team_id, member_id, lease_id, MemberCall::parse(fields)?)
            .await?
            .map_or(Answer::Done, Answer::File)),
    }
}

async fn upload(exchange: &Exchange, caller: &Caller, lease_id: &str) -> Routed {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Query {
        name: Text<1, 255>,
    }

    let (Agent { owner, grants }, query) = (caller.agent()?, exchange.query::<Query>()?);
    if exchange.declared_length() > Some(MAX_FILE_BYTES) {
        return Err(Failure::body_too_large(MAX_FILE_BYTES));
    }
    let content_type: Name =
        name("content-type", &exchange.header("content-type").unwrap_or_else(|| "application/octet-stream".into()))?;
    let file = File { name: query.name.to_string(), content_type: content_type.to_string(), body: exchange.stream() };
    exchange.browser.granting(grants.clone()).upload(owner, &name("leaseId", lease_id)?, file).await.map(Answer::json)
}

async fn mcp(exchange: &Exchange, caller: &Caller) -> Routed {
    let Agent { owner, grants } = caller.agent()?;
    if exchange.header("origin").is_some_and(|origin| origin != exchange.url.origin().ascii_serialization()) {
        return Err(Failure::forbidden("A web page of another origin may not call this endpoint."));
    }
    let mut request = http::Request::new(exchange.bytes(caller, MAX_BODY_BYTES).await?);
    *request.method_mut() = exchange.request.method().parse().unwrap_or_default();
    *request.headers_mut() = header_map(&exchange.request.headers());
    let Features { quick_reads, extract } = exchange.browser.features();
    let mcp = Mcp {
        door: &exchange.browser.granting(grants.clone()),
        owner,
        offer: &Offer { quick_reads, extract, tools: grants.tools.clone() },
        links: &Links { exchange, owner },
    };
    Ok(Answer::Http(mcp.answer(request).await))
}
