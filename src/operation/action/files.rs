//! Operations that move bytes into or out of a page.

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Ack, Ref, Selector, ShortId, Target};
use crate::operation::{Effect, Kind, List, Name, Spec, Yields};

pub const MAX_UPLOAD_FILES: usize = 20;

/// Put files into a file input. Each is {name, contentType, base64}, {fileId} or {downloadId}.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Upload {
    pub r#ref: Option<Ref>,
    pub selector: Option<Selector>,
    pub files: List<UploadFile, 0, MAX_UPLOAD_FILES>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct UploadFile {
    pub name: Option<Name>,
    pub content_type: Option<Name>,
    pub base64: Option<String>,
    pub file_id: Option<Name>,
    pub download_id: Option<ShortId>,
}

/// Where an upload's bytes are. No caller can name a path.
pub enum FileSource<'a> {
    Bytes(Vec<u8>),
    Shelf(&'a str),
    Download(&'a str),
}

impl UploadFile {
    pub fn source(&self) -> Result<FileSource<'_>, String> {
        match (&self.base64, &self.file_id, &self.download_id) {
            (Some(_), None, None) if self.name.is_none() => Err("`base64` needs a `name`".into()),
            (Some(base64), None, None) => decode(base64).map(FileSource::Bytes),
            (None, Some(file_id), None) => Ok(FileSource::Shelf(file_id)),
            (None, None, Some(download_id)) => Ok(FileSource::Download(download_id)),
            _ => Err("give one of `base64`, `fileId` and `downloadId`".into()),
        }
    }
}

/// Forgives line breaks and missing padding.
fn decode(base64: &str) -> Result<Vec<u8>, String> {
    let config = GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent);
    let joined: String = base64.split_ascii_whitespace().collect();
    let engine = GeneralPurpose::new(&base64::alphabet::STANDARD, config);
    engine.decode(joined).map_err(|error| format!("`base64` is not base64: {error}"))
}

impl Upload {
    pub fn target(&self) -> Result<Target<'_>, String> {
        Target::required(&self.r#ref, &self.selector)
    }
}

impl Kind for Upload {
    const SPEC: Spec = Spec::new("upload", Effect::Acts).agent_defaults(r#"{"observe": true}"#);
    type Result = Ack;

    fn check(&self) -> Result<(), String> {
        for (index, file) in self.files.iter().enumerate() {
            file.source().map_err(|problem| format!("files[{index}]: {problem}"))?;
        }
        self.target().map(drop)
    }
}

/// List downloads, or fetch one.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Download {
    pub download_id: Option<ShortId>,
}

impl Kind for Download {
    const SPEC: Spec = Spec::new("download", Effect::Reads).yields(Yields::Either);
    type Result = DownloadsResult;
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct DownloadsResult {
    pub downloads: Vec<DownloadSummary>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DownloadSummary {
    pub download_id: String,
    pub name: String,
    pub bytes: u64,
    pub state: DownloadState,
    /// Why it failed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DownloadState {
    InProgress,
    Completed,
    Failed,
}

impl DownloadSummary {
    pub(super) fn line(&self) -> String {
        let Self { download_id, name, bytes, state, failure } = self;
        match state {
            DownloadState::InProgress => format!("{download_id} {name:?} in progress"),
            DownloadState::Completed => format!("{download_id} {name:?} completed, {bytes} bytes"),
            DownloadState::Failed => {
                format!("{download_id} {name:?} failed. {}", failure.as_deref().unwrap_or_default())
            }
        }
    }
}

/// A PNG of the viewport, an element or the full page.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Screenshot {
    pub r#ref: Option<Ref>,
    pub selector: Option<Selector>,
    pub full_page: Option<bool>,
}

impl Screenshot {
    pub fn target(&self) -> Result<Option<Target<'_>>, String> {
        Target::optional(&self.r#ref, &self.selector)
    }
}

impl Kind for Screenshot {
    const SPEC: Spec = Spec::new("screenshot", Effect::Reads).basic(&[]).yields(Yields::File);
    type Result = Ack;

    fn check(&self) -> Result<(), String> {
        match (self.target()?, self.full_page) {
            (Some(_), Some(true)) => Err("give an element or `fullPage`, not both".into()),
            _ => Ok(()),
        }
    }
}

/// Print the page to PDF.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Pdf {}

impl Kind for Pdf {
    const SPEC: Spec = Spec::new("pdf", Effect::Reads).basic(&[]).yields(Yields::File);
    type Result = Ack;
}
