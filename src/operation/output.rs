use serde::{Deserialize, Serialize};

use super::parse::{Fields, fields_of};
use super::{
    Closed, ExtractResult, File, LeaseId, LinksResult, MarkdownResult, OpenResult, Report, Resumed, ScrapeResult,
    Shares, StatusResult,
};

/// What an operation returns. Its serde form travels between objects; callers get [`Self::fields`].
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Output {
    Markdown(MarkdownResult),
    Links(LinksResult),
    Scrape(ScrapeResult),
    Extract(ExtractResult),
    Opened(OpenResult),
    Closed(Closed),
    Status(StatusResult),
    Resumed(Resumed),
    Shares(Shares),
    Page {
        lease_id: LeaseId,
        report: Report,
    },
    #[serde(skip)]
    File {
        lease_id: LeaseId,
        file: File,
    },
}

impl Output {
    /// The public JSON form. For a file, it is all but the bytes.
    pub fn fields(&self) -> Fields {
        let on_lease = |lease_id: &LeaseId, fields: Fields| {
            [("leaseId".to_owned(), lease_id.to_string().into())].into_iter().chain(fields).collect()
        };
        match self {
            Self::Markdown(result) => fields_of(result),
            Self::Links(result) => fields_of(result),
            Self::Scrape(result) => fields_of(result),
            Self::Extract(result) => fields_of(result),
            Self::Opened(result) => fields_of(result),
            Self::Closed(result) => fields_of(result),
            Self::Status(result) => fields_of(result),
            Self::Resumed(result) => fields_of(result),
            Self::Shares(result) => fields_of(result),
            Self::Page { lease_id, report } => on_lease(lease_id, report.fields()),
            Self::File { lease_id, file } => {
                on_lease(lease_id, Fields::from_iter([("contentType".into(), file.content_type.clone().into())]))
            }
        }
    }
}
