//! The routes by which agents and members use leases.

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Deserialize;

use crate::browser::{Features, LeaseDetail};
use crate::capability::{Mcp, Offer, operation_schema, result_schema};
use crate::operation::bounds::{MAX_BODY_BYTES, MAX_FILE_BYTES, MAX_REASON_CHARS};
use crate::operation::{
    Body, Failure, File, HandedOff, Handoff, MemberAction, MemberCall, Name, Operation, Output, Shelved, Takeover,
    Text, Whole,
};
use crate::worker::entry::answer::Answer;
use crate::worker::entry::caller::{Agent, Member};
use crate::worker::entry::links::Links;
use crate::worker::entry::route::{Asked, Route, Routed, Shape, Who, handler, json};
use crate::worker::platform::body::header_map;

#[rustfmt::skip]
pub const ROUTES: &[Route] = &[
    Route::new("POST", "/v1/call", Who::Agent, "Run one operation", handler!(asked => call(asked).await))
        .takes(&[Shape::Json(operation_schema)]).gives(&[Shape::Json(result_schema), Shape::Bytes]).tagged(),
    Route::new("*", "/mcp", Who::Agent, "MCP over Streamable HTTP", handler!(asked => mcp(asked).await)),
    Route::new("POST", "/v1/leases/{leaseId}/handoff", Who::Agent, "Ask for a person", handler!(asked => handoff(asked).await))
        .takes(&[json::<Plea>()]).gives(&[json::<HandedOff>()]),
    Route::new("POST", "/v1/leases/{leaseId}/files", Who::Agent, "Keep a file for `upload`", handler!(asked => upload(asked).await))
        .query::<FileName>().takes(&[Shape::Bytes]).gives(&[json::<Shelved>()]),
    Route::new("POST", "/v1/leases/{leaseId}/member", Who::Member, "Act, or hand back", handler!(asked => act(asked).await))
        .takes(&[Shape::Json(member_call_schema)]).gives(&[Shape::Bytes, Shape::Nothing]),
    Route::new("POST", "/v1/leases/{leaseId}/takeover", Who::Member, "Take or renew control", handler!(asked => take_over(asked).await))
        .takes(&[json::<Takeover>()]).gives(&[json::<LeaseDetail>()]),
    Route::new("POST", "/v1/leases/{leaseId}/reopen", Who::Member, "Swap in a clean browser", handler!(asked => reopen(asked).await))
        .gives(&[json::<LeaseDetail>()]),
];

/// Up to this size, a stream would cost more than the file does.
const SMALL_FILE_BYTES: usize = 256 << 10;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Plea {
    reason: Option<Text<0, MAX_REASON_CHARS>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct FileName {
    name: Text<1, 255>,
}

/// Each action also takes `turn`.
fn member_call_schema(generator: &mut SchemaGenerator) -> Schema {
    let (mut actions, turn) =
        (MemberAction::json_schema(generator), generator.subschema_for::<Option<Whole<0, { u32::MAX }>>>());
    for action in actions.get_mut("oneOf").and_then(|actions| actions.as_array_mut()).into_iter().flatten() {
        action["properties"]["turn"] = turn.clone().to_value();
    }
    actions
}

async fn call(asked: &Asked<'_>) -> Routed {
    Ok(match asked.browser.call(asked.owner()?, Operation::parse(asked.fields().await?)?).await? {
        Output::File { file, .. } => Answer::File(file),
        Output::Shares(shares) => Answer::tagged(shares),
        output => Answer::json(output.fields()),
    })
}

async fn mcp(asked @ Asked { exchange, browser, .. }: &Asked<'_>) -> Routed {
    let Agent { owner, grants } = asked.caller().agent()?;
    if exchange.header("origin").is_some_and(|origin| origin != exchange.url.origin().ascii_serialization()) {
        return Err(Failure::forbidden("A web page of another origin may not call this endpoint."));
    }
    let mut request = http::Request::new(exchange.bytes(asked.caller(), MAX_BODY_BYTES).await?);
    *request.method_mut() = exchange.request.method().parse().unwrap_or_default();
    *request.headers_mut() = header_map(&exchange.request.headers());
    let Features { quick_reads, extract } = browser.features();
    let offer = &Offer { quick_reads, extract, tools: grants.tools.clone() };
    Ok(Answer::Http(Mcp { door: browser, owner, offer, links: &Links { exchange, owner } }.answer(request).await))
}

async fn handoff(asked: &Asked<'_>) -> Routed {
    let Plea { reason } = asked.body("handoff").await?;
    asked.browser.handoff(asked.owner()?, Handoff { lease_id: asked.lease()?, reason }).await.map(Answer::json)
}

async fn upload(asked @ Asked { exchange, browser, .. }: &Asked<'_>) -> Routed {
    let FileName { name } = exchange.query()?;
    if exchange.declared_length() > Some(MAX_FILE_BYTES) {
        return Err(Failure::body_too_large(MAX_FILE_BYTES));
    }
    let content_type = exchange.header("content-type").unwrap_or_else(|| "application/octet-stream".into());
    content_type.parse::<Name>().map_err(|problem| Failure::invalid(format!("Invalid content-type: {problem}")))?;
    let (owner, lease_id) = (asked.owner()?, asked.lease()?);
    let body = match exchange.declared_length() {
        Some(length) if length <= SMALL_FILE_BYTES as u64 => {
            Body::Whole(exchange.bytes(asked.caller(), SMALL_FILE_BYTES).await?)
        }
        _ => exchange.stream(),
    };
    browser.upload(owner, &lease_id, File::new(name.to_string(), content_type, body)).await.map(Answer::json)
}

async fn act(asked: &Asked<'_>) -> Routed {
    let (Member { team_id, member_id }, call) = (asked.caller().member()?, MemberCall::parse(asked.fields().await?)?);
    Ok(asked.browser.member(team_id, member_id, &asked.lease()?, call).await?.map_or(Answer::Done, Answer::File))
}

async fn take_over(asked: &Asked<'_>) -> Routed {
    let (Member { team_id, member_id }, takeover) = (asked.caller().member()?, asked.body("takeover").await?);
    asked.browser.take_over(team_id, member_id, &asked.lease()?, takeover).await.map(Answer::json)
}

async fn reopen(asked: &Asked<'_>) -> Routed {
    let Member { team_id, member_id } = asked.caller().member()?;
    asked.browser.reopen(team_id, member_id, &asked.lease()?).await.map(Answer::json)
}
