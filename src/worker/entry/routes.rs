//! Every route, and who may call it.

use percent_encoding::percent_decode_str;
use serde::Deserialize;
use serde_json::json;

use super::answer::Answer;
use super::caller::{Agent, Caller, Member};
use super::exchange::Exchange;
use super::links::{self, Links};
use crate::browser::Features;
use crate::capability::{Mcp, Offer};
use crate::operation::bounds::MAX_FILE_BYTES;
use crate::operation::{Failure, File, Handoff, MemberAction, Name, Operation, Output, Text, parse_fields};
use crate::worker::platform::body::header_map;

type Routed = Result<Answer, Failure>;

pub async fn answer(exchange: &Exchange) -> Answer {
    let method = exchange.request.method();
    let segments = exchange.url.path().trim_matches('/').split('/');
    let segments: Vec<_> = segments.map(|segment| percent_decode_str(segment).decode_utf8_lossy()).collect();
    let path: Vec<&str> = segments.iter().map(AsRef::as_ref).collect();
    let routed = match (&*method, &path[..]) {
        ("GET" | "HEAD", ["healthz"]) => health(exchange),
        ("GET", ["v1", "files", token]) => links::follow(exchange, token).await.map(Answer::File),
        _ => async { as_caller(exchange, &exchange.caller()?, &method, &path).await }.await,
    };
    routed.unwrap_or_else(Answer::Failed)
}

async fn as_caller(exchange: &Exchange, caller: &Caller, method: &str, path: &[&str]) -> Routed {
    let routed = match (method, path) {
        (_, ["mcp"]) => mcp(exchange, caller).await,
        ("POST", ["v1", "call"]) => call(exchange, caller).await,
        ("POST", ["v1", "leases", lease_id, "handoff"]) => handoff(exchange, caller, lease_id).await,
        ("POST", ["v1", "leases", lease_id, "member"]) => member(exchange, caller, lease_id).await,
        ("POST", ["v1", "leases", lease_id, "files"]) => upload(exchange, caller, lease_id).await,
        ("GET", ["v1", "features"]) => Ok(Answer::json(exchange.browser.features())),
        ("GET", ["v1", "counters"]) => {
            caller.admin()?;
            exchange.browser.gate_counters().await.map(Answer::json)
        }
        (_, ["v1", "teams", team_id, rest @ ..]) => {
            team(exchange, caller, method, &name("teamId", team_id)?, rest).await
        }
        _ => Ok(no_route()),
    };
    // Only what is the service's fault, or its providers'. A caller's own mistakes are theirs to log.
    if let Some(failure) = routed.as_ref().err().filter(|failure| failure.http_status() >= 500) {
        (exchange.host.log)(json!({ "event": "call_failed", "teamId": caller.team_id(), "cause": failure.cause }));
    }
    routed
}

async fn team(exchange: &Exchange, caller: &Caller, method: &str, team_id: &Name, path: &[&str]) -> Routed {
    let browser = &exchange.browser;
    if method == "GET" {
        caller.overseer_of(team_id)?
    } else {
        caller.admin()?
    }
    match (method, path) {
        ("GET", []) => browser.settings(team_id).await.map(Answer::json),
        ("PATCH", []) => {
            let change = parse_fields("settings", exchange.fields(caller).await?)?;
            browser.configure(team_id, change).await.map(Answer::json)
        }
        ("GET", ["leases"]) => Ok(Answer::json(json!({ "leases": browser.leases(team_id).await? }))),
        ("DELETE", ["leases", lease_id]) => browser.end(team_id, &name("leaseId", lease_id)?).await.map(Answer::json),
        ("GET", ["usage"]) => browser.usage(team_id, exchange.query()?).await.map(Answer::json),
        ("GET", ["trail"]) => browser.trail(team_id, exchange.query()?).await.map(Answer::json),
        ("GET", ["counters"]) => browser.counters(team_id).await.map(Answer::json),
        _ => Ok(no_route()),
    }
}

fn no_route() -> Answer {
    Answer::NoRoute(Failure::invalid("No route has this method and path. docs/api.md lists them."))
}

fn name(field: &str, segment: &str) -> Result<Name, Failure> {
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

async fn member(exchange: &Exchange, caller: &Caller, lease_id: &str) -> Routed {
    let Member { team_id, member_id } = caller.member()?;
    let action = MemberAction::parse(exchange.fields(caller).await?)?;
    let file = exchange.browser.member(team_id, member_id, &name("leaseId", lease_id)?, action).await?;
    Ok(file.map_or(Answer::Done, Answer::File))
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
    let content_type =
        name("content-type", &exchange.header("content-type").unwrap_or_else(|| "application/octet-stream".into()))?;
    let file = File { name: query.name.to_string(), content_type: content_type.to_string(), body: exchange.stream() };
    exchange.browser.granting(grants.clone()).upload(owner, &name("leaseId", lease_id)?, file).await.map(Answer::json)
}

async fn mcp(exchange: &Exchange, caller: &Caller) -> Routed {
    let Agent { owner, grants } = caller.agent()?;
    if exchange.header("origin").is_some_and(|origin| origin != exchange.url.origin().ascii_serialization()) {
        return Err(Failure::forbidden("A web page of another origin may not call this endpoint."));
    }
    let mut request = http::Request::new(exchange.bytes(caller).await?);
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
