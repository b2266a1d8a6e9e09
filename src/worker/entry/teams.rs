//! The routes under `/v1/teams/{teamId}`.

use serde_json::json;

use super::answer::Answer;
use super::caller::{Caller, Credentials};
use super::exchange::Exchange;
use super::links;
use super::routes::{Routed, name, no_route};
use crate::operation::bounds::MAX_PROFILE_BYTES;
use crate::operation::{Name, parse_fields, parse_json};

pub async fn answer(
    exchange: &Exchange,
    credentials: &Credentials,
    method: &str,
    team_id: &Name,
    path: &[&str],
) -> Routed {
    let (browser, caller) = (&exchange.browser, &credentials.caller);
    caller.overseer_of(team_id)?;
    match (method, path) {
        ("GET", []) => browser.settings(team_id).await.map(Answer::json),
        ("GET", ["leases"]) => Ok(Answer::json(json!({ "leases": browser.leases(team_id).await? }))),
        ("GET", ["leases", lease_id]) => browser.lease(team_id, &name("leaseId", lease_id)?).await.map(Answer::json),
        ("POST", ["leases", lease_id, "viewer"]) => {
            links::ticket(exchange, credentials, team_id, name("leaseId", lease_id)?)
        }
        ("GET", ["usage"]) => browser.usage(team_id, exchange.query()?).await.map(Answer::json),
        ("GET", ["trail"]) => browser.trail(team_id, exchange.query()?).await.map(Answer::json),
        ("GET", ["counters"]) => browser.counters(team_id).await.map(Answer::json),
        _ => as_admin(exchange, caller, method, team_id, path).await,
    }
}

async fn as_admin(exchange: &Exchange, caller: &Caller, method: &str, team_id: &Name, path: &[&str]) -> Routed {
    let browser = &exchange.browser;
    caller.admin()?;
    match (method, path) {
        ("PATCH", []) => {
            let change = parse_fields("settings", exchange.fields(caller).await?)?;
            browser.configure(team_id, change).await.map(Answer::json)
        }
        ("DELETE", ["leases", lease_id]) => browser.end(team_id, &name("leaseId", lease_id)?).await.map(Answer::json),
        ("GET", ["secrets"]) => Ok(Answer::json(json!({ "secrets": browser.secrets(team_id).await? }))),
        ("PUT", ["secrets", slug]) => {
            let secret = parse_fields("secret", exchange.fields(caller).await?)?;
            browser.put_secret(team_id, name("name", slug)?, secret).await.map(Answer::json)
        }
        ("DELETE", ["secrets", slug]) => {
            browser.delete_secret(team_id, name("name", slug)?).await.and(Ok(Answer::Done))
        }
        ("GET", ["profiles"]) => Ok(Answer::json(json!({ "profiles": browser.profiles(team_id).await? }))),
        ("PUT", ["profiles", slug]) => {
            let logins = parse_fields("storageState", parse_json(&exchange.bytes(caller, MAX_PROFILE_BYTES).await?)?)?;
            browser.import_profile(team_id, name("name", slug)?, logins).await.map(Answer::json)
        }
        ("DELETE", ["profiles", slug]) => {
            browser.delete_profile(team_id, name("name", slug)?).await.and(Ok(Answer::Done))
        }
        _ => Ok(no_route()),
    }
}
