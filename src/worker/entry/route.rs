//! What a route is: how it is matched, who may call it, and what it takes and gives.

use std::fmt::Display;
use std::str::FromStr;

use futures::future::LocalBoxFuture;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::DeserializeOwned;

use super::answer::Answer;
use super::caller::{Agent, Caller, Credentials};
use super::exchange::Exchange;
use crate::browser::Browser;
use crate::operation::{Failure, Fields, IfMatch, LeaseId, LeaseOwner, Name, parse_fields, parse_json};

pub type Routed = Result<Answer, Failure>;
pub type Source = fn(&mut SchemaGenerator) -> Schema;

/// Boxes an expression that may await, as a route's handler.
macro_rules! handler {
    ($asked:ident => $body:expr) => {
        $crate::worker::entry::route::Handler::Guarded(|$asked| Box::pin(async move { $body }))
    };
    ($exchange:ident, $path:ident => $body:expr) => {
        $crate::worker::entry::route::Handler::Open(|$exchange, $path| Box::pin(async move { $body }))
    };
}
pub(super) use handler;

pub struct Route {
    pub method: &'static str,
    /// With each parameter in braces.
    pub path: &'static str,
    pub who: Who,
    pub summary: &'static str,
    pub query: Option<Source>,
    pub takes: &'static [Shape],
    pub gives: &'static [Shape],
    /// It gives an `ETag`, and a change honours `If-Match`.
    pub is_tagged: bool,
    pub handler: Handler,
}

#[derive(Clone, Copy)]
pub enum Handler {
    Open(for<'a> fn(&'a Exchange, &'a Path<'a>) -> LocalBoxFuture<'a, Routed>),
    Guarded(for<'a> fn(&'a Asked<'a>) -> LocalBoxFuture<'a, Routed>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Who {
    Anyone,
    AnyRole,
    Agent,
    Member,
    /// One of the team's members, or an admin.
    Overseer,
    /// One of the team's agents, or an admin.
    Lender,
    Admin,
}

#[derive(Clone, Copy)]
pub enum Shape {
    Json(Source),
    /// An object whose one field is a list.
    List(&'static str, Source),
    Bytes,
    Nothing,
}

/// A request's path, beside the template that it fits.
pub struct Path<'a> {
    template: &'static str,
    segments: &'a [&'a str],
}

/// A request whose caller may use its route.
pub struct Asked<'a> {
    pub exchange: &'a Exchange,
    pub credentials: &'a Credentials,
    pub path: &'a Path<'a>,
    /// With the caller's grants and `If-Match`.
    pub browser: Browser,
}

pub const fn json<T: JsonSchema>() -> Shape {
    Shape::Json(SchemaGenerator::subschema_for::<T>)
}

pub const fn list<T: JsonSchema>(field: &'static str) -> Shape {
    Shape::List(field, SchemaGenerator::subschema_for::<T>)
}

impl Route {
    pub const fn new(
        method: &'static str,
        path: &'static str,
        who: Who,
        summary: &'static str,
        handler: Handler,
    ) -> Self {
        Self {
            method,
            path,
            who,
            summary,
            query: None,
            takes: &[],
            gives: &[Shape::Nothing],
            is_tagged: false,
            handler,
        }
    }

    pub const fn query<T: JsonSchema>(self) -> Self {
        Self { query: Some(T::json_schema), ..self }
    }

    pub const fn takes(self, takes: &'static [Shape]) -> Self {
        Self { takes, ..self }
    }

    pub const fn gives(self, gives: &'static [Shape]) -> Self {
        Self { gives, ..self }
    }

    pub const fn tagged(self) -> Self {
        Self { is_tagged: true, ..self }
    }

    pub fn fit<'a>(&self, segments: &'a [&'a str]) -> Option<Path<'a>> {
        let mut expected = self.path.split('/').skip(1);
        let fits = |segment: &&str| expected.next().is_some_and(|part| part.starts_with('{') || part == *segment);
        (segments.iter().all(fits) && expected.next().is_none()).then_some(Path { template: self.path, segments })
    }
}

impl Who {
    pub fn admit(self, caller: &Caller, path: &Path<'_>) -> Result<(), Failure> {
        match (self, caller) {
            (Self::Anyone | Self::AnyRole, _) => Ok(()),
            (Self::Agent, _) => caller.agent().map(drop),
            (Self::Member, _) => caller.member().map(drop),
            (Self::Overseer, _) => caller.overseer_of(&path.get("teamId")?),
            (Self::Lender, Caller::Agent(agent)) if agent.owner.team_id == path.get("teamId")? => Ok(()),
            (Self::Lender | Self::Admin, _) => caller.admin(),
        }
    }
}

impl Path<'_> {
    pub fn get<T: FromStr<Err: Display>>(&self, name: &str) -> Result<T, Failure> {
        let place = self.template.split('/').skip(1).position(|part| part.trim_matches(['{', '}']) == name);
        let segment = place.and_then(|place| self.segments.get(place)).copied().unwrap_or_default();
        segment.parse().map_err(|problem| Failure::invalid(format!("Invalid path: {name}: {problem}")))
    }
}

impl<'a> Asked<'a> {
    pub fn new(exchange: &'a Exchange, credentials: &'a Credentials, path: &'a Path<'a>, route: &Route) -> Self {
        let browser = match &credentials.caller {
            Caller::Agent(Agent { grants, .. }) => exchange.browser.granting(grants.clone()),
            _ => exchange.browser.clone(),
        };
        let if_match = IfMatch(route.is_tagged.then(|| exchange.header("if-match")).flatten());
        Self { exchange, credentials, path, browser: browser.if_match(if_match) }
    }

    pub fn caller(&self) -> &Caller {
        &self.credentials.caller
    }

    pub fn owner(&self) -> Result<&LeaseOwner, Failure> {
        self.caller().agent().map(|agent| &agent.owner)
    }

    pub fn team(&self) -> Result<Name, Failure> {
        self.path.get("teamId")
    }

    pub fn lease(&self) -> Result<LeaseId, Failure> {
        self.path.get("leaseId")
    }

    pub async fn fields(&self) -> Result<Fields, Failure> {
        self.exchange.fields(self.caller()).await
    }

    pub async fn body<T: DeserializeOwned>(&self, what: &str) -> Result<T, Failure> {
        parse_fields(what, self.fields().await?)
    }

    /// A body that people keep in a file, where an empty one is a slip.
    pub async fn file<T: DeserializeOwned>(&self, what: &str, max_bytes: usize) -> Result<T, Failure> {
        parse_fields(what, parse_json(&self.exchange.bytes(self.caller(), max_bytes).await?)?)
    }
}
