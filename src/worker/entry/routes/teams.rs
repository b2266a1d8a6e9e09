//! The routes under `/v1/teams/{teamId}`.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::browser::{
    Counters, LeaseDetail, LeaseSummary, NewAttachment, PageQuery, ProfileSummary, RestingLease, SecretSummary,
    TeamSettings, Trail, Usage,
};
use crate::operation::bounds::{MAX_BODY_BYTES, MAX_PROFILE_BYTES};
use crate::operation::{Attachment, Borrower, Closed, Failure, ShareChange, Shares, Slug, TabAccess};
use crate::team::SettingsChange;
use crate::vault::{Logins, NewSecret};
use crate::worker::entry::answer::Answer;
use crate::worker::entry::links::{self, Ticket};
use crate::worker::entry::route::Who::{Admin, Lender, Overseer};
use crate::worker::entry::route::{Asked, Route, Routed, handler, json, list};

#[rustfmt::skip]
pub const ROUTES: &[Route] = &[
    Route::new("GET", "/v1/teams/{teamId}", Overseer, "The team's settings",
        handler!(asked => asked.browser.settings(&asked.team()?).await.map(Answer::tagged)))
        .gives(&[json::<TeamSettings>()]).tagged(),
    Route::new("PATCH", "/v1/teams/{teamId}", Admin, "Change its settings",
        handler!(asked => asked.browser.configure(&asked.team()?, asked.file("settings", MAX_BODY_BYTES).await?).await.map(Answer::tagged)))
        .takes(&[json::<SettingsChange>()]).gives(&[json::<TeamSettings>()]).tagged(),
    Route::new("GET", "/v1/teams/{teamId}/usage", Overseer, "Its credit and bills",
        handler!(asked => asked.browser.usage(&asked.team()?, asked.exchange.query()?).await.map(Answer::json)))
        .query::<PageQuery>().gives(&[json::<Usage>()]),
    Route::new("GET", "/v1/teams/{teamId}/trail", Overseer, "Who opened, took over or ended what",
        handler!(asked => asked.browser.trail(&asked.team()?, asked.exchange.query()?).await.map(Answer::json)))
        .query::<PageQuery>().gives(&[json::<Trail>()]),
    Route::new("GET", "/v1/teams/{teamId}/counters", Overseer, "Its leases, queue and outbox, counted",
        handler!(asked => asked.browser.counters(&asked.team()?).await.map(Answer::json)))
        .gives(&[json::<Counters>()]),

    Route::new("GET", "/v1/teams/{teamId}/leases", Overseer, "The leases that hold a slot",
        handler!(asked => asked.browser.leases(&asked.team()?).await.map(Answer::list("leases"))))
        .gives(&[list::<LeaseSummary>("leases")]),
    Route::new("GET", "/v1/teams/{teamId}/resting", Overseer, "The leases that are reserved or suspended",
        handler!(asked => asked.browser.resting(&asked.team()?).await.map(Answer::list("leases"))))
        .gives(&[list::<RestingLease>("leases")]),
    Route::new("GET", "/v1/teams/{teamId}/leases/{leaseId}", Overseer, "One lease, with its timeline",
        handler!(asked => asked.browser.lease(&asked.team()?, &asked.lease()?).await.map(Answer::json)))
        .gives(&[json::<LeaseDetail>()]),
    Route::new("DELETE", "/v1/teams/{teamId}/leases/{leaseId}", Admin, "End a lease",
        handler!(asked => asked.browser.end(&asked.team()?, &asked.lease()?).await.map(Answer::json)))
        .gives(&[json::<Closed>()]),
    Route::new("POST", "/v1/teams/{teamId}/leases/{leaseId}/viewer", Overseer, "A ticket to its live view",
        handler!(asked => links::ticket(asked.exchange, asked.credentials, &asked.team()?, asked.lease()?)))
        .gives(&[json::<Ticket>()]),

    Route::new("GET", "/v1/teams/{teamId}/leases/{leaseId}/shares", Lender, "Whom it is lent to",
        handler!(asked => shares(asked, None).await))
        .gives(&[json::<Shares>()]).tagged(),
    Route::new("PUT", "/v1/teams/{teamId}/leases/{leaseId}/shares/{agentId}/{sessionId}", Lender, "Lend it",
        handler!(asked => lend(asked).await))
        .takes(&[json::<Loan>()]).gives(&[json::<Shares>()]).tagged(),
    Route::new("DELETE", "/v1/teams/{teamId}/leases/{leaseId}/shares/{agentId}/{sessionId}", Lender, "Take it back",
        handler!(asked => take_back(asked).await))
        .gives(&[json::<Shares>()]).tagged(),

    Route::new("GET", "/v1/teams/{teamId}/attachments", Admin, "Its attached browsers",
        handler!(asked => asked.browser.attachments(&asked.team()?).await.map(Answer::list("attachments"))))
        .gives(&[list::<Attachment>("attachments")]),
    Route::new("GET", "/v1/teams/{teamId}/attachments/{name}", Admin, "One of them",
        handler!(asked => Ok(attachment(asked).await?.map_or_else(no_attachment, Answer::tagged))))
        .gives(&[json::<Attachment>()]).tagged(),
    Route::new("PUT", "/v1/teams/{teamId}/attachments/{name}", Admin, "Register a browser, without connecting",
        handler!(asked => asked.browser.attach(&asked.team()?, name(asked)?, asked.body("attachment").await?).await.map(Answer::tagged)))
        .takes(&[json::<NewAttachment>()]).gives(&[json::<Attachment>()]).tagged(),
    Route::new("POST", "/v1/teams/{teamId}/attachments/{name}/prepare", Admin, "Connect to it once",
        handler!(asked => prepare(asked).await)),
    Route::new("DELETE", "/v1/teams/{teamId}/attachments/{name}", Admin, "Release it",
        handler!(asked => asked.browser.release(&asked.team()?, name(asked)?).await.and(Ok(Answer::Done))))
        .tagged(),

    Route::new("GET", "/v1/teams/{teamId}/secrets", Admin, "Its secrets' names",
        handler!(asked => asked.browser.secrets(&asked.team()?).await.map(Answer::list("secrets"))))
        .gives(&[list::<SecretSummary>("secrets")]),
    Route::new("PUT", "/v1/teams/{teamId}/secrets/{name}", Admin, "Store a secret",
        handler!(asked => asked.browser.put_secret(&asked.team()?, name(asked)?, asked.body("secret").await?).await.map(Answer::json)))
        .takes(&[json::<NewSecret>()]).gives(&[json::<SecretSummary>()]),
    Route::new("DELETE", "/v1/teams/{teamId}/secrets/{name}", Admin, "Delete a secret",
        handler!(asked => asked.browser.delete_secret(&asked.team()?, name(asked)?).await.and(Ok(Answer::Done)))),

    Route::new("GET", "/v1/teams/{teamId}/profiles", Admin, "Its profiles",
        handler!(asked => asked.browser.profiles(&asked.team()?).await.map(Answer::list("profiles"))))
        .gives(&[list::<ProfileSummary>("profiles")]),
    Route::new("PUT", "/v1/teams/{teamId}/profiles/{name}", Admin, "Import Playwright's storageState",
        handler!(asked => import_profile(asked).await))
        .takes(&[json::<Logins>()]).gives(&[json::<ProfileSummary>()]),
    Route::new("DELETE", "/v1/teams/{teamId}/profiles/{name}", Admin, "Delete a profile",
        handler!(asked => asked.browser.delete_profile(&asked.team()?, name(asked)?).await.and(Ok(Answer::Done)))),
];

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Loan {
    #[serde(default)]
    tabs: TabAccess,
}

fn name(asked: &Asked<'_>) -> Result<Slug, Failure> {
    asked.path.get("name")
}

async fn shares(asked: &Asked<'_>, change: Option<ShareChange>) -> Routed {
    match asked.owner() {
        Ok(owner) => asked.browser.shares(owner, &asked.lease()?, change).await,
        Err(_) => asked.browser.shares_of(&asked.team()?, &asked.lease()?, change).await,
    }
    .map(Answer::tagged)
}

async fn lend(asked @ Asked { path, .. }: &Asked<'_>) -> Routed {
    let Loan { tabs } = asked.body("share").await?;
    let borrower = Borrower { agent_id: path.get("agentId")?, session_id: path.get("sessionId")?, tabs };
    shares(asked, Some(ShareChange::Lend(borrower))).await
}

async fn take_back(asked @ Asked { path, .. }: &Asked<'_>) -> Routed {
    shares(asked, Some(ShareChange::TakeBack { agent_id: path.get("agentId")?, session_id: path.get("sessionId")? }))
        .await
}

async fn attachment(asked: &Asked<'_>) -> Result<Option<Attachment>, Failure> {
    let name = name(asked)?;
    Ok(asked.browser.attachments(&asked.team()?).await?.into_iter().find(|attachment| attachment.name == name))
}

fn no_attachment() -> Answer {
    Answer::Missing(Failure::invalid("The team has no attachment of this name."))
}

async fn prepare(asked: &Asked<'_>) -> Routed {
    let Some(attachment) = attachment(asked).await? else { return Ok(no_attachment()) };
    asked.browser.prepare_attachment(&asked.team()?, attachment).await.and(Ok(Answer::Done))
}

async fn import_profile(asked: &Asked<'_>) -> Routed {
    let logins = asked.file("storageState", MAX_PROFILE_BYTES).await?;
    asked.browser.import_profile(&asked.team()?, name(asked)?, logins).await.map(Answer::json)
}
