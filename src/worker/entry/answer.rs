//! Answers, as HTTP responses.

use http::HeaderValue;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use serde_json::json;
use wasm_bindgen::JsValue;
use web_sys::Response;

use crate::operation::{Body, Failure, File, entity_tag};
use crate::worker::platform::body;

const FILE_NAME: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_');
const NO_STORE: (&str, &str) = ("cache-control", "no-store");
const JSON: (&str, &str) = ("content-type", "application/json");

pub enum Answer {
    Json(String),
    /// With its entity tag.
    Tagged(String, String),
    File(File),
    Done,
    Failed(Failure),
    /// What the path names is not there.
    Missing(Failure),
    /// With the methods that the path does take.
    NoRoute(Vec<&'static str>),
    Http(http::Response<Vec<u8>>),
    /// The caller's end of a WebSocket.
    Upgraded(Response),
    /// Nobody is left to read it.
    Abandoned,
}

impl Answer {
    pub fn json(value: impl Serialize) -> Self {
        Self::Json(serde_json::to_string(&value).unwrap_or_default())
    }

    pub fn tagged(value: impl Serialize) -> Self {
        Self::Tagged(serde_json::to_string(&value).unwrap_or_default(), format!("\"{}\"", entity_tag(&value)))
    }

    pub fn list<T: Serialize>(field: &str) -> impl Fn(Vec<T>) -> Self {
        move |items| Self::json(json!({ field: items }))
    }

    pub fn into_response(self) -> Result<Response, JsValue> {
        match self {
            Self::Json(json) => body::response(200, &body::headers([JSON, NO_STORE])?, &body::of_text(json)),
            Self::Tagged(json, tag) => {
                body::response(200, &body::headers([JSON, NO_STORE, ("etag", &tag)])?, &body::of_text(json))
            }
            Self::File(file) => attachment(file),
            Self::Done => body::response(204, &body::headers([NO_STORE])?, &JsValue::NULL),
            Self::Failed(failure) => refusal(failure.http_status(), &failure),
            Self::Missing(failure) => refusal(404, &failure),
            Self::NoRoute(methods) => no_route(&methods.join(", ")),
            Self::Http(response) => {
                let (head, bytes) = response.into_parts();
                let bytes = if bytes.is_empty() { JsValue::NULL } else { body::to_js(Body::Whole(bytes)) };
                body::response(head.status.as_u16(), &body::headers(body::header_pairs(&head.headers))?, &bytes)
            }
            Self::Upgraded(response) => Ok(response),
            Self::Abandoned => body::response(499, &body::headers([])?, &JsValue::NULL),
        }
    }
}

fn no_route(methods: &str) -> Result<Response, JsValue> {
    if methods.is_empty() {
        return refusal(404, &Failure::invalid("No route has this path. /v1/openapi.json lists them."));
    }
    let response = refusal(405, &Failure::invalid(format!("This path takes only {methods}.")))?;
    response.headers().set("allow", methods).and(Ok(response))
}

fn refusal(status: u16, failure: &Failure) -> Result<Response, JsValue> {
    let challenge = (status == 401).then_some(("www-authenticate", "Bearer"));
    let headers = body::headers([JSON, NO_STORE].into_iter().chain(challenge))?;
    body::response(status, &headers, &json!({ "error": failure.to_json() }).to_string().into())
}

/// A page chose these bytes, their name and their type, so no browser may run them as ours.
fn attachment(File { name, content_type, body, .. }: File) -> Result<Response, JsValue> {
    let content_type = HeaderValue::try_from(content_type).ok().filter(|value| !value.is_empty());
    let disposition = format!("attachment; filename*=UTF-8''{}", utf8_percent_encode(&name, FILE_NAME));
    let headers = body::headers([
        (
            "content-type",
            content_type.as_ref().and_then(|value| value.to_str().ok()).unwrap_or("application/octet-stream"),
        ),
        ("content-disposition", &disposition),
        ("content-security-policy", "sandbox; default-src 'none'"),
        ("x-content-type-options", "nosniff"),
        NO_STORE,
    ])?;
    body::response(200, &headers, &body::to_js(body))
}
