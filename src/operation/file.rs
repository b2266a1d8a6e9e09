use std::fmt;

use futures::TryStreamExt;
use futures::stream::{self, LocalBoxStream, StreamExt};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Failure;

/// A screenshot, PDF, download or upload.
#[derive(Debug)]
pub struct File {
    /// From a page or a caller, so never to be trusted as a path or a header.
    pub name: String,
    pub content_type: String,
    pub body: Body,
    /// Set if the lease that gave it also keeps it.
    pub shelved: Option<Shelved>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Shelved {
    pub file_id: String,
    pub bytes: u64,
}

impl File {
    pub fn new(name: impl Into<String>, content_type: impl Into<String>, body: Body) -> Self {
        Self { name: name.into(), content_type: content_type.into(), body, shelved: None }
    }
}

pub enum Body {
    Whole(Vec<u8>),
    /// For what may not fit in memory. A failure ends the stream.
    Stream(LocalBoxStream<'static, Result<Vec<u8>, Failure>>),
}

impl Body {
    pub fn into_stream(self) -> LocalBoxStream<'static, Result<Vec<u8>, Failure>> {
        match self {
            Self::Whole(bytes) => stream::iter([Ok(bytes)]).boxed_local(),
            Self::Stream(chunks) => chunks,
        }
    }

    pub async fn collect(self, max: usize) -> Result<Vec<u8>, Failure> {
        Self::gather(&mut self.into_stream(), max).await
    }

    /// Refuses as soon as there are more than `max` bytes.
    pub async fn gather(
        chunks: &mut LocalBoxStream<'_, Result<Vec<u8>, Failure>>,
        max: usize,
    ) -> Result<Vec<u8>, Failure> {
        let mut bytes = Vec::new();
        while let Some(chunk) = chunks.try_next().await? {
            if bytes.len() + chunk.len() > max {
                return Err(Failure::body_too_large(max as u64));
            }
            if bytes.is_empty() { bytes = chunk } else { bytes.extend(chunk) }
        }
        Ok(bytes)
    }
}

impl fmt::Debug for Body {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Whole(bytes) => write!(formatter, "{} bytes", bytes.len()),
            Self::Stream(_) => formatter.write_str("a stream"),
        }
    }
}
