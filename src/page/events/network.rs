//! Requests, as they start and end.

use std::borrow::Cow;

use serde::Deserialize;

use crate::cdp::Event;
use crate::page::guard::Refusal;
use crate::page::loading::Course;
use crate::page::pages::Pages;
use crate::page::{Request, Tab, navigate, shown};

/// The fields of every event about one request.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct AboutRequest<'a> {
    request_id: &'a str,
    loader_id: &'a str,
    frame_id: &'a str,
    r#type: &'a str,
    request: Option<Sent>,
    response: Option<Answer>,
    redirect_response: Option<Answer>,
    url: String,
    #[serde(alias = "errorMessage")]
    error_text: Cow<'a, str>,
    blocked_reason: Option<&'a str>,
    canceled: bool,
}

#[derive(Deserialize)]
struct Sent {
    url: String,
    method: String,
}

#[derive(Deserialize)]
struct Answer {
    status: u16,
}

pub fn handle(pages: &Pages, tab: &Tab, event: &Event<'_>) -> Option<()> {
    let now = pages.runtime.now();
    let about = || event.params::<AboutRequest<'_>>();
    let (mut traffic, mut loading) = (tab.traffic.borrow_mut(), tab.loading.borrow_mut());
    let request = |kind: &str, url, frame_id: &str| Request {
        started: now,
        kind: kind.into(),
        url,
        frame_id: frame_id.into(),
        answered: false,
    };
    match event.method.strip_prefix("Network.")? {
        "requestWillBeSent" => {
            let AboutRequest { request_id, loader_id, frame_id, r#type, request: sent, redirect_response, .. } =
                about()?;
            let Sent { url, method } = sent.filter(|sent| !sent.url.starts_with("data:"))?;
            let mut request = request(r#type, url, frame_id);
            if let Some(Answer { status }) = redirect_response {
                request.started = traffic.get(request_id).map_or(now, |first| first.started);
                traffic.answer(request_id, status);
                traffic.end(request_id, None, now);
            }
            if r#type == "Document" && frame_id == tab.target_id {
                loading.started(loader_id, Course::NewDocument);
                tab.forms.requested(loader_id, &method, &request.url);
            }
            traffic.start(&*pages.keeper, request_id, loader_id, &method, request);
        }
        "webSocketCreated" => {
            let AboutRequest { request_id, url, .. } = about()?;
            traffic.start(&*pages.keeper, request_id, "", "GET", request("WebSocket", url, ""));
        }
        "responseReceived" | "webSocketHandshakeResponseReceived" => {
            let AboutRequest { request_id, response, r#type, frame_id, .. } = about()?;
            let status = response?.status;
            traffic.answer(request_id, status);
            if r#type == "Document" && frame_id == tab.target_id {
                loading.answered(request_id, status);
            }
        }
        "loadingFinished" | "webSocketClosed" => traffic.end(about()?.request_id, None, now),
        "loadingFailed" | "webSocketFrameError" => {
            let AboutRequest { request_id, error_text, blocked_reason, canceled, .. } = about()?;
            let refusal = traffic.get(request_id).and_then(|request| pages.refusals.of(&request.url, request.started));
            let error = match (&refusal, blocked_reason) {
                (Some(refusal), _) => refusal.for_log(),
                (None, Some(reason)) if error_text.is_empty() => format!("blocked by the browser: {reason}"),
                _ => shown(&*pages.keeper, &error_text, 200),
            };
            if loading.is_pending(request_id) {
                // Any other failure goes on to commit an error page.
                if canceled {
                    loading.cancelled();
                } else if let Some(Refusal::Denied(failure)) = refusal {
                    loading.failure = Some(failure);
                } else if error != navigate::EMPTY_ERROR_PAGE {
                    loading.failure = Some(navigate::unreachable(&error));
                }
            }
            traffic.end(request_id, Some(error), now);
        }
        _ => return None,
    }
    Some(())
}
