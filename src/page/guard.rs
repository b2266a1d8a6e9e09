//! Requests that Chromium holds for us, and what the egress policy said of them.
//!
//! Under [`Guard::Intercept`] every request is held until the policy admits it. Under either guard the response of
//! every document is held, because it may be a download, or the proxy's refusal.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;
use url::Url;

use super::guest::visit;
use super::news::{self, Item};
use super::pages::Pages;
use super::targets::Attached;
use super::{Guard, Tab, clipped, downloads, tabs};
use crate::cdp::{Event, Reply, Session};
use crate::egress::{Endpoint, Host};
use crate::operation::action::PageEvent;
use crate::operation::{Cause, Failure, UrlDenial};
use crate::port::Millis;

/// A request beyond this many that await the policy is refused.
const MAX_HELD: usize = 2_000;
/// Chromium copies a held request's body into its event, at up to eight times the size, and no socket takes 32 MiB.
/// So the responses of a tab with larger files are not held.
const MAX_HELD_UPLOAD_BYTES: usize = 3 << 20;
const MAX_REFUSALS: usize = 200;
/// A refusal can reach us a little before the news of its request does.
const REFUSAL_LEAD_MS: Millis = 2_000;
/// Served by the browser itself. They include its PDF viewer.
const LOCAL_SCHEMES: &[&str] = &["blob", "chrome", "chrome-extension", "data"];
/// Requests for it are held and cancelled. No such name can exist.
pub const NOWHERE: &str = "https://nowhere.invalid/";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Paused {
    pub request_id: String,
    pub network_id: Option<String>,
    #[serde(default)]
    pub frame_id: String,
    pub request: Address,
    resource_type: String,
    response_error_reason: Option<String>,
    pub response_status_code: Option<u16>,
    #[serde(default)]
    response_headers: Vec<Header>,
}

#[derive(Deserialize)]
pub struct Address {
    pub url: String,
}

#[derive(Deserialize)]
struct Header {
    name: String,
    value: String,
}

impl Paused {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.response_headers.iter().find(|header| header.name.eq_ignore_ascii_case(name)).map(|header| &*header.value)
    }
}

/// Holds every request of a browser that is ours alone. Only this catches the first ones of a sandboxed frame, or of a
/// link opened in the background, which Chromium sends before their targets can be attached to.
pub fn intercept_browser(pages: &Pages) -> Option<Reply<IgnoredAny>> {
    (pages.guard == Guard::Intercept && !pages.has_company()).then(|| pages.browser.call("Fetch.enable", json!({})))
}

pub fn intercept(pages: &Pages, target: &Attached) {
    let mut patterns = Vec::new();
    // The browser's own interception misses a document that is older than it.
    let is_inherited = target.tab.as_ref().map_or(pages.is_resuming(), |tab| tab.is_inherited);
    if pages.guard == Guard::Intercept && (pages.has_company() || is_inherited) {
        patterns.push(json!({"urlPattern": "*"}));
    }
    if let Some(tab) = &target.tab {
        patterns.push(json!({"urlPattern": NOWHERE}));
        if tab.uploaded_bytes.get() <= MAX_HELD_UPLOAD_BYTES {
            patterns.push(json!({"resourceType": "Document", "requestStage": "Response"}));
        }
    }
    if !patterns.is_empty() {
        target.session.tell("Fetch.enable", json!({"patterns": patterns}));
    }
}

/// Notes how many bytes of files the tab's document has been given, and so may send with a form.
pub fn weigh_uploads(pages: &Pages, tab: &Tab, bytes: usize) {
    if (tab.uploaded_bytes.replace(bytes) > MAX_HELD_UPLOAD_BYTES) != (bytes > MAX_HELD_UPLOAD_BYTES) {
        let attached = pages.attached.borrow();
        let own = attached.values().filter(|target| target.has_frames_of(tab));
        own.for_each(|target| intercept(pages, target));
    }
}

pub fn paused(pages: &Pages, from: Option<&Attached>, event: &Event<'_>) -> Option<()> {
    let (session, tab) = from.map_or((&pages.browser, None), |from| (&from.session, from.tab.as_deref()));
    let mut paused: Paused = event.params()?;
    if paused.request.url == NOWHERE {
        fail(session, &paused, "Aborted");
    } else if paused.response_error_reason.is_some() {
        match pages.refusals.of(&paused.request.url, pages.runtime.now()) {
            Some(Refusal::Denied(failure)) => deny(pages, session, &paused, failure),
            _ => release(session, &paused),
        }
    } else if let Some(status) = paused.response_status_code {
        let tab = pages.tab_with_frame(&paused.frame_id);
        if let (Some(tab), Some(id)) = (&tab, &paused.network_id) {
            // No later event tells the status of a download, or of an error with no body.
            tab.traffic.borrow_mut().answer(id, status);
            if paused.frame_id == tab.target_id {
                tab.loading.borrow_mut().answered(id, status);
            }
        }
        if !tab.is_some_and(|tab| downloads::take_response(pages, tab, session, &paused)) {
            release(session, &paused);
        }
    } else if tab.is_some_and(|tab| visit::is_unguarded(pages, tab)) {
        release(session, &paused);
    } else if pages.refusals.held.get() >= MAX_HELD {
        fail(session, &paused, "Failed");
    } else {
        // As on the wire, only the origin is judged.
        match Url::parse(&paused.request.url) {
            Ok(url) if LOCAL_SCHEMES.contains(&url.scheme()) => release(session, &paused),
            url => {
                paused.request.url = clipped(&url.map_or_default(|url| url.origin().ascii_serialization()), 300);
                judge(pages, session.clone(), paused);
            }
        }
    }
    Some(())
}

fn judge(pages: &Pages, session: Session, paused: Paused) {
    pages.refusals.held.update(|held| held + 1);
    pages.spawn(async move |pages| {
        let verdict = pages.keeper.admit(&paused.request.url).await;
        pages.refusals.held.update(|held| held - 1);
        match verdict {
            Ok(_) => release(&session, &paused),
            Err(failure) => {
                if let Some(endpoint) = endpoint_of(&paused.request.url) {
                    pages.refusals.push(endpoint, Refusal::Denied(failure.clone()), pages.runtime.now());
                }
                deny(pages, &session, &paused, failure);
            }
        }
    });
}

fn deny(pages: &Pages, session: &Session, paused: &Paused, failure: Failure) {
    let navigating = pages.find_tab(|tab| paused.resource_type == "Document" && paused.frame_id == tab.target_id);
    let Some(tab) = navigating else { return fail(session, paused, "BlockedByClient") };
    // Cancelled, so that the tab keeps its page and shows no error page.
    fail(session, paused, "Aborted");
    tab.expecting.take();
    if tab.is_blank_popup.get() {
        refuse_popup(pages, &tab, &failure);
    } else {
        tab.loading.borrow_mut().failure = Some(failure);
    }
}

/// Closes a popup whose first page is forbidden. It may have got there before we could hold its request.
pub fn vet_popup(pages: &Pages, popup: Rc<Tab>) {
    pages.spawn(async move |pages| {
        let url = popup.url();
        if url.starts_with("http")
            && let Err(failure) = admit_origin(pages, &url).await
        {
            refuse_popup(pages, &popup, &failure);
        }
        popup.is_blank_popup.set(false);
    });
}

/// Judges a page that is already shown, whose path is no longer the policy's concern.
pub async fn admit_origin(pages: &Pages, url: &str) -> Result<Url, Failure> {
    let origin = Url::parse(url).map(|url| url.origin()).ok().filter(url::Origin::is_tuple);
    pages.keeper.admit(&origin.map_or_else(|| url.into(), |origin| origin.ascii_serialization())).await
}

/// The same, for a page that may be blank, or of another page's making.
pub async fn admit_shown(pages: &Pages, url: &str) -> Result<(), Failure> {
    match ["about:", "blob:", "data:"].iter().any(|scheme| url.starts_with(scheme)) {
        true => Ok(()),
        false => admit_origin(pages, url).await.map(drop),
    }
}

fn refuse_popup(pages: &Pages, popup: &Tab, failure: &Failure) {
    let message = pages.keeper.mask().apply(&failure.message).into();
    news::tell(pages, popup, &Item::Event(PageEvent::NavigationFailed { message }));
    tabs::discard(pages, popup);
}

fn release(session: &Session, paused: &Paused) {
    session.tell("Fetch.continueRequest", json!({"requestId": paused.request_id}));
}

pub fn fail(session: &Session, paused: &Paused, reason: &str) {
    session.tell("Fetch.failRequest", json!({"requestId": paused.request_id, "errorReason": reason}));
}

/// Why a connection was lately not made. Chromium's own error would say only that the proxy or the debugger refused.
#[derive(Clone)]
pub enum Refusal {
    Denied(Failure),
    Unreachable(String),
}

impl Refusal {
    pub fn for_log(&self) -> String {
        match self {
            Self::Denied(Failure { cause: Cause::UrlDenied { reason }, .. }) => {
                format!("blocked: {}", json!(reason).as_str().unwrap_or_default())
            }
            Self::Denied(_) => "blocked".into(),
            Self::Unreachable(error) => error.clone(),
        }
    }
}

#[derive(Default)]
pub struct Refusals {
    latest: RefCell<VecDeque<(Endpoint, Refusal, Millis)>>,
    held: Cell<usize>,
}

impl Refusals {
    /// Takes in one of the box's events.
    pub fn note(&self, event: &Event<'_>, now: Millis) -> Option<()> {
        #[derive(Deserialize)]
        struct Told {
            host: String,
            port: u16,
            reason: Option<UrlDenial>,
            #[serde(alias = "error")]
            message: String,
        }
        let Told { host, port, reason, message } = event.params()?;
        let refusal = match reason {
            Some(reason) => Refusal::Denied(Failure::url_denied(reason, message)),
            None => Refusal::Unreachable(message),
        };
        self.push(Endpoint { host: Host::parse(&host)?, port }, refusal, now);
        Some(())
    }

    fn push(&self, endpoint: Endpoint, refusal: Refusal, now: Millis) {
        let mut latest = self.latest.borrow_mut();
        latest.retain(|(known, ..)| *known != endpoint);
        latest.truncate(MAX_REFUSALS - 1);
        latest.push_front((endpoint, refusal, now));
    }

    /// What explains the failure of a request that began at `started`.
    pub fn of(&self, url: &str, started: Millis) -> Option<Refusal> {
        let endpoint = endpoint_of(url)?;
        let latest = self.latest.borrow();
        let (_, refusal, at) = latest.iter().find(|(known, ..)| *known == endpoint)?;
        (at + REFUSAL_LEAD_MS >= started).then(|| refusal.clone())
    }
}

fn endpoint_of(url: &str) -> Option<Endpoint> {
    let url = Url::parse(url).ok()?;
    Some(Endpoint { host: Host::parse(url.host_str()?)?, port: url.port_or_known_default()? })
}
