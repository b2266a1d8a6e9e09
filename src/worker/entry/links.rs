//! Short-lived links to files, for MCP, where a model must not be given the bytes.

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::exchange::Exchange;
use super::token::{self, Key};
use crate::capability::{FileLink, FileLinks};
use crate::lease::LINK_MS;
use crate::operation::{Failure, File, LeaseId, LeaseOwner, Name};

/// Short, since a model has to copy the link out.
#[derive(Serialize, Deserialize)]
struct Claims {
    #[serde(rename = "f")]
    file: (Name, LeaseId, String),
}

pub struct Links<'a> {
    pub exchange: &'a Exchange,
    pub owner: &'a LeaseOwner,
}

fn keys(exchange: &Exchange) -> Result<Vec<Key>, Failure> {
    Ok(exchange.keys()?.iter().map(|key| key.derive("file link")).collect())
}

#[async_trait(?Send)]
impl FileLinks for Links<'_> {
    async fn link(&self, lease_id: &LeaseId, file: File) -> Result<FileLink, Failure> {
        let Self { exchange, owner } = self;
        let key = keys(exchange)?.swap_remove(0);
        let shelved = exchange.browser.shelve(owner, lease_id, file).await?;
        let claims = Claims { file: (owner.team_id.clone(), lease_id.clone(), shelved.file_id) };
        let token = key.sign(json!(claims), exchange.now() + LINK_MS);
        let url = format!("{}/v1/files/{token}", exchange.url.origin().ascii_serialization());
        Ok(FileLink { url, bytes: shelved.bytes, expires_in_ms: LINK_MS })
    }
}

pub async fn follow(exchange: &Exchange, token: &str) -> Result<File, Failure> {
    let Claims { file: (team_id, lease_id, file_id) } = token::verify(keys(exchange)?, token, exchange.now())
        .map_err(|failure| failure.with_message("This link has expired, or is not whole. Ask for the file again."))?;
    exchange.browser.file(&team_id, &lease_id, file_id).await
}
