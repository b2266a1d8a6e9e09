//! JSON-RPC framing, and what differs between the revisions of MCP.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use http::header::{ALLOW, CACHE_CONTROL, CONTENT_TYPE};
use http::{HeaderMap, HeaderValue, Method, StatusCode};
use serde_json::{Value, json};

use crate::capability::schema::into_fields;
use crate::operation::{Fields, cut_to_chars};

const CURRENT: &str = "2026-07-28";
/// Newest first.
const OLDER: [&str; 3] = ["2025-11-25", "2025-06-18", "2025-03-26"];

const VERSION_HEADER: &str = "MCP-Protocol-Version";
const VERSION_KEY: &str = "io.modelcontextprotocol/protocolVersion";
const CAPABILITIES_KEY: &str = "io.modelcontextprotocol/clientCapabilities";
const SERVER_KEY: &str = "io.modelcontextprotocol/serverInfo";

const PARSE_ERROR: i32 = -32700;
const INVALID_REQUEST: i32 = -32600;
const METHOD_NOT_FOUND: i32 = -32601;
const INVALID_PARAMS: i32 = -32602;
const HEADER_MISMATCH: i32 = -32020;
const UNSUPPORTED_VERSION: i32 = -32022;

/// The tool list changes only with a deploy or a new token.
const CACHE_MS: u32 = 300_000;
/// Refusals quote the request.
const MAX_MESSAGE_CHARS: usize = 300;

type Response = http::Response<Vec<u8>>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Era {
    /// Every request names its version.
    Current,
    /// The client opens with `initialize`.
    Older,
}

pub struct Message {
    pub id: Value,
    pub era: Era,
    pub method: String,
    pub params: Fields,
}

/// A JSON-RPC error.
pub struct Refusal {
    code: i32,
    message: String,
    requested_version: Option<String>,
}

impl Refusal {
    fn new(code: i32, message: impl Into<String>) -> Self {
        let mut message = message.into();
        cut_to_chars(&mut message, MAX_MESSAGE_CHARS);
        Self { code, message, requested_version: None }
    }

    pub fn params(message: &str) -> Self {
        Self::new(INVALID_PARAMS, message)
    }

    pub fn unknown_tool(name: &str) -> Self {
        Self::new(INVALID_PARAMS, format!("Unknown tool `{name}`. tools/list names the tools."))
    }

    pub fn unknown_method(method: &str) -> Self {
        Self::new(METHOD_NOT_FOUND, format!("Unknown method `{method}`."))
    }

    fn unsupported_version(requested: &str) -> Self {
        let refusal = Self::new(UNSUPPORTED_VERSION, format!("Unsupported protocol version `{requested}`."));
        Self { requested_version: Some(requested.into()), ..refusal }
    }

    fn into_response(self, status: StatusCode, id: Value) -> Response {
        let mut error = json!({ "code": self.code, "message": self.message });
        if let Some(requested) = self.requested_version {
            error["data"] = json!({ "supported": supported_versions(), "requested": requested });
        }
        envelope(status, id, "error", error)
    }
}

/// Gives the request to serve, or else the whole answer.
pub fn read(request: &http::Request<Vec<u8>>) -> Result<Message, Box<Response>> {
    let refuse = |id: &Value, refusal: Refusal| Box::new(refusal.into_response(StatusCode::BAD_REQUEST, id.clone()));
    if request.method() != Method::POST {
        let refusal = Refusal::new(INVALID_REQUEST, "Send each message in a POST. There is no stream and no session.");
        let mut response = refusal.into_response(StatusCode::METHOD_NOT_ALLOWED, Value::Null);
        response.headers_mut().insert(ALLOW, HeaderValue::from_static("POST"));
        return Err(Box::new(response));
    }
    let mut body = serde_json::from_slice(request.body()).map(into_fields).map_err(|error| {
        refuse(&Value::Null, Refusal::new(PARSE_ERROR, format!("The body is not valid JSON: {error}.")))
    })?;
    let is_json_rpc = body.get("jsonrpc").is_some_and(|version| version == "2.0");
    let params = body.shift_remove("params").filter(|params| !params.is_null()).unwrap_or_else(|| json!({}));
    match (is_json_rpc, body.shift_remove("id"), body.shift_remove("method"), params) {
        (true, None, Some(Value::String(_)), _) => Err(Box::new(with_status(StatusCode::ACCEPTED, Vec::new()))),
        (
            true,
            Some(id @ (Value::String(_) | Value::Number(_))),
            Some(Value::String(method)),
            Value::Object(params),
        ) => {
            let era = era_of(request.headers(), &method, &params).map_err(|refusal| refuse(&id, refusal))?;
            Ok(Message { id, era, method, params })
        }
        (_, id, ..) => {
            let problem = "Send one JSON-RPC 2.0 request: {\"jsonrpc\": \"2.0\", \"id\", \"method\", \"params\": {}}.";
            let id = id.filter(|id| id.is_string() || id.is_number()).unwrap_or_default();
            Err(refuse(&id, Refusal::new(INVALID_REQUEST, problem)))
        }
    }
}

fn era_of(headers: &HeaderMap, method: &str, params: &Fields) -> Result<Era, Refusal> {
    let meta = params.get("_meta").unwrap_or(&Value::Null);
    let missing = |key: &str| Refusal::new(INVALID_PARAMS, format!("`params._meta` must hold `{key}`."));
    let Some(version) = meta.get(VERSION_KEY) else {
        return match header(headers, VERSION_HEADER).as_deref() {
            // Its body says which version it wants.
            _ if method == "initialize" => Ok(Era::Older),
            Some(CURRENT) => Err(missing(VERSION_KEY)),
            Some(version) if !OLDER.contains(&version) => Err(Refusal::unsupported_version(version)),
            _ => Ok(Era::Older),
        };
    };
    let version = version.as_str().ok_or_else(|| missing(VERSION_KEY))?;
    let mirrors = |name: &str, value: &str| match header(headers, name) {
        Some(sent) if sent == value => Ok(()),
        _ => Err(Refusal::new(HEADER_MISMATCH, format!("The {name} header must be `{value}`, as in the body."))),
    };
    mirrors(VERSION_HEADER, version)?;
    if version != CURRENT {
        return Err(Refusal::unsupported_version(version));
    }
    if !meta[CAPABILITIES_KEY].is_object() {
        return Err(missing(CAPABILITIES_KEY));
    }
    mirrors("Mcp-Method", method)?;
    if let ("tools/call", Some(Value::String(name))) = (method, params.get("name")) {
        mirrors("Mcp-Name", name)?;
    }
    Ok(Era::Current)
}

fn header(headers: &HeaderMap, name: &str) -> Option<String> {
    let text = headers.get(name)?.to_str().ok()?.trim();
    match text.strip_prefix("=?base64?").and_then(|rest| rest.strip_suffix("?=")) {
        Some(encoded) => String::from_utf8(BASE64_STANDARD.decode(encoded).ok()?).ok(),
        None => Some(text.to_owned()),
    }
}

pub fn reply(id: Value, era: Era, outcome: Result<Value, Refusal>) -> Response {
    match outcome {
        Ok(mut result) => {
            if era == Era::Current {
                result["resultType"] = "complete".into();
                result["_meta"] = json!({ SERVER_KEY: server_info() });
            }
            envelope(StatusCode::OK, id, "result", result)
        }
        // To an older client, 404 would mean that its session has ended.
        Err(refusal) if era == Era::Current && refusal.code == METHOD_NOT_FOUND => {
            refusal.into_response(StatusCode::NOT_FOUND, id)
        }
        Err(refusal) => refusal.into_response(StatusCode::OK, id),
    }
}

impl Era {
    /// The cache is private, because what is offered depends on the token.
    pub fn cacheable(self, mut result: Value) -> Value {
        if self == Self::Current {
            result["ttlMs"] = CACHE_MS.into();
            result["cacheScope"] = "private".into();
        }
        result
    }
}

pub fn discovery(instructions: &str) -> Value {
    Era::Current.cacheable(json!({
        "supportedVersions": supported_versions(),
        "capabilities": { "tools": {} },
        "instructions": instructions,
    }))
}

pub fn initialization(params: &Fields, instructions: &str) -> Result<Value, Refusal> {
    let wanted = params.get("protocolVersion").and_then(Value::as_str);
    let wanted = wanted.ok_or_else(|| Refusal::params("`protocolVersion` is missing."))?;
    Ok(json!({
        "protocolVersion": if OLDER.contains(&wanted) { wanted } else { OLDER[0] },
        "capabilities": { "tools": {} },
        "serverInfo": server_info(),
        "instructions": instructions,
    }))
}

fn supported_versions() -> Vec<&'static str> {
    [CURRENT].into_iter().chain(OLDER).collect()
}

fn server_info() -> Value {
    json!({ "name": env!("CARGO_PKG_NAME"), "version": env!("CARGO_PKG_VERSION") })
}

/// Moves `value` in, where `json!` would copy it: it may hold a large picture.
fn envelope(status: StatusCode, id: Value, key: &str, value: Value) -> Response {
    let message = Value::from_iter([("jsonrpc", "2.0".into()), ("id", id), (key, value)]);
    let mut response = with_status(status, serde_json::to_vec(&message).unwrap_or_default());
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    response.headers_mut().insert(CACHE_CONTROL, HeaderValue::from_static("no-store"));
    response
}

fn with_status(status: StatusCode, body: Vec<u8>) -> Response {
    let mut response = Response::new(body);
    *response.status_mut() = status;
    response
}
