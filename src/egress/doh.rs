//! DNS over HTTPS, in its JSON form. Requests need the header `Accept: application/dns-json`.

use std::net::IpAddr;

use serde::Deserialize;
use url::Url;

use super::Unresolved;

const NO_ERROR: u16 = 0;
const NO_SUCH_NAME: u16 = 3;
const A: u16 = 1;
const AAAA: u16 = 28;

/// The A and the AAAA question. Both must be answered.
pub fn questions(endpoint: &Url, host: &str) -> [Url; 2] {
    ["A", "AAAA"].map(|kind| {
        let mut url = endpoint.clone();
        url.query_pairs_mut().append_pair("name", host).append_pair("type", kind);
        url
    })
}

#[derive(Deserialize)]
struct Reply {
    #[serde(rename = "Status")]
    status: u16,
    #[serde(rename = "TC", default)]
    truncated: bool,
    #[serde(rename = "Answer")]
    records: Option<Vec<Record>>,
}

#[derive(Deserialize)]
struct Record {
    #[serde(rename = "type")]
    kind: u16,
    #[serde(default)]
    data: serde_json::Value,
}

/// The addresses in one reply: none if the name has no such record, or does not exist. A reply that may be
/// hiding an address fails.
pub fn addresses(body: &[u8]) -> Result<Vec<IpAddr>, Unresolved> {
    let reply: Reply = serde_json::from_slice(body).map_err(|_| Unresolved)?;
    if reply.truncated || !matches!(reply.status, NO_ERROR | NO_SUCH_NAME) {
        return Err(Unresolved);
    }
    let records = reply.records.iter().flatten().filter(|record| matches!(record.kind, A | AAAA));
    records.map(|record| record.data.as_str().and_then(|data| data.parse().ok()).ok_or(Unresolved)).collect()
}
