//! Finding the bytes of the files that a step uploads.

use futures::{StreamExt, TryStreamExt};

use super::{Cx, downloads, guard, input};
use crate::operation::action::{FileSource, Upload, UploadFile};
use crate::operation::{Body, Failure, File};

pub async fn upload(cx: &Cx<'_>, upload: &Upload) -> Result<(), Failure> {
    let mut files = Vec::new();
    for given @ UploadFile { name, content_type, .. } in upload.files.iter() {
        let file = match given.source().map_err(Failure::invalid)? {
            FileSource::Bytes(bytes) => File::new("", "", Body::Whole(bytes)),
            FileSource::Shelf(file_id) => cx.pages.keeper.unshelve(file_id)?,
            FileSource::Download(download_id) => downloads::fetch(cx.pages, cx.caller, download_id).await?,
        };
        files.push(File {
            name: name.as_deref().map_or(file.name, Into::into),
            content_type: content_type.as_deref().map_or(file.content_type, Into::into),
            body: weighed(cx, file.body),
            ..file
        });
    }
    input::upload(cx, upload.target().map_err(Failure::invalid)?, files).await
}

/// Counts a file's bytes on their way in, since a page may send its form the moment that it has them.
fn weighed(cx: &Cx<'_>, body: Body) -> Body {
    let (pages, tab_id) = (cx.pages.this.clone(), cx.tab.id);
    let weigh = move |piece: &Vec<u8>| {
        if let Some(pages) = pages.upgrade()
            && let Some(tab) = pages.tab(tab_id)
        {
            guard::weigh_uploads(&pages, &tab, tab.uploaded_bytes.get().saturating_add(piece.len()));
        }
    };
    Body::Stream(body.into_stream().inspect_ok(weigh).boxed_local())
}
