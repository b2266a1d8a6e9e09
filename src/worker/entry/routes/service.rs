//! The routes about the service as a whole, and those that links lead to.

use schemars::JsonSchema;
use serde::Serialize;

use crate::browser::{Features, GateCounters, Probe, ServiceReadiness};
use crate::operation::{Failure, Fields};
use crate::worker::entry::answer::Answer;
use crate::worker::entry::exchange::Exchange;
use crate::worker::entry::links::{self, Destination};
use crate::worker::entry::openapi;
use crate::worker::entry::route::Who::{Admin, AnyRole, Anyone};
use crate::worker::entry::route::{Route, Routed, Shape, handler, json};

#[rustfmt::skip]
pub const ROUTES: &[Route] = &[
    Route::new("GET", "/healthz", Anyone, "Whether calls can be served", handler!(exchange, _path => health(exchange)))
        .gives(&[json::<Healthy>()]),
    Route::new("GET", "/v1/openapi.json", Anyone, "This description",
        handler!(_exchange, _path => Ok(Answer::json(openapi::describe(super::all())))))
        .gives(&[json::<Fields>()]),
    Route::new("GET", "/v1/features", AnyRole, "Which Quick Reads are set up",
        handler!(asked => Ok(Answer::json(asked.browser.features()))))
        .gives(&[json::<Features>()]),
    Route::new("GET", "/v1/counters", Admin, "The account's browsers, counted",
        handler!(asked => asked.browser.gate_counters().await.map(Answer::json)))
        .gives(&[json::<GateCounters>()]),
    Route::new("GET", "/v1/readiness", Admin, "Each part's state, as last known",
        handler!(asked => Ok(Answer::json(asked.browser.readiness().await))))
        .gives(&[json::<ServiceReadiness>()]),
    Route::new("POST", "/v1/readiness", Admin, "Probe some parts, or all",
        handler!(asked => Ok(Answer::json(asked.browser.probe(asked.body("probe").await?).await))))
        .takes(&[json::<Probe>()]).gives(&[json::<ServiceReadiness>()]),

    Route::new("GET", "/v1/files/{link}", Anyone, "The file that an MCP answer linked to",
        handler!(exchange, path => links::follow_file(exchange, &path.get::<String>("link")?).await.map(Answer::File)))
        .gives(&[Shape::Bytes]),
    Route::new("GET", "/v1/live/{ticket}", Anyone, "A lease's live view, as a WebSocket",
        handler!(exchange, path => links::watch(exchange, &path.get::<String>("ticket")?).await))
        .gives(&[]),
    Route::new("GET", "/v1/handoffs/{link}", AnyRole, "The lease that a handoff's link leads to",
        handler!(asked => links::follow_handoff(asked.exchange, asked.caller(), &asked.path.get::<String>("link")?)))
        .gives(&[json::<Destination>()]),
];

#[derive(Serialize, JsonSchema)]
struct Healthy {
    ok: bool,
}

fn health(exchange: &Exchange) -> Routed {
    exchange.deployment.problem.clone().map_or(Ok(()), Err)?;
    exchange.keys().map_err(|failure| Failure::unconfigured(failure.message))?;
    Ok(Answer::json(Healthy { ok: true }))
}
