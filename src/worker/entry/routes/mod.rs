//! Every route. The same table serves requests and describes them.

mod leases;
mod service;
mod teams;

use percent_encoding::percent_decode_str;
use serde_json::json;

use super::answer::Answer;
use super::console;
use super::exchange::Exchange;
use super::route::{Asked, Handler, Path, Route, Routed};
use crate::operation::Failure;

/// The busiest come first.
pub fn all() -> impl Iterator<Item = &'static Route> {
    [leases::ROUTES, teams::ROUTES, service::ROUTES].into_iter().flatten()
}

pub async fn answer(exchange: &Exchange) -> Answer {
    let segments = exchange.url.path().trim_matches('/').split('/');
    let Ok(segments) = segments.map(|segment| percent_decode_str(segment).decode_utf8()).collect::<Result<Vec<_>, _>>()
    else {
        return Answer::Failed(Failure::invalid("Invalid path: its escapes are not UTF-8"));
    };
    let (method, segments) = (exchange.request.method(), segments.iter().map(AsRef::as_ref).collect::<Vec<&str>>());
    let method = if method == "HEAD" { "GET" } else { &method };
    if let ("GET", ["console", file @ ..]) = (method, &segments[..]) {
        return console::file(file).unwrap_or(Answer::NoRoute(Vec::new()));
    }
    let fitting = || all().filter_map(|route| Some((route, route.fit(&segments)?)));
    match fitting().find(|(route, _)| route.method == method || route.method == "*") {
        Some((route, path)) => serve(exchange, route, &path).await.unwrap_or_else(Answer::Failed),
        None => Answer::NoRoute(fitting().map(|(route, _)| route.method).collect()),
    }
}

async fn serve(exchange: &Exchange, route: &Route, path: &Path<'_>) -> Routed {
    let handle = match route.handler {
        Handler::Open(handle) => return handle(exchange, path).await,
        Handler::Guarded(handle) => handle,
    };
    let credentials = exchange.caller()?;
    route.who.admit(&credentials.caller, path)?;
    let routed = handle(&Asked::new(exchange, &credentials, path, route)).await;
    // Only what is the service's fault, or its providers'. A caller's own mistakes are theirs to log.
    if let Some(failure) = routed.as_ref().err().filter(|failure| failure.http_status() >= 500) {
        let team_id = credentials.caller.team_id();
        (exchange.host.log)(json!({ "event": "call_failed", "teamId": team_id, "cause": failure.cause }));
    }
    routed
}
