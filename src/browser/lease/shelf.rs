//! A lease's files: uploads, downloads, and what links point at. They are stored in pieces, and never whole in memory.

use std::cell::Cell;
use std::mem::DropGuard;
use std::rc::Rc;

use futures::{StreamExt, TryStreamExt, stream};
use serde::{Deserialize, Serialize};

use super::runner::Runner;
use crate::browser::records::{PIECE_BYTES, piece_key, put};
use crate::lease::Event;
use crate::operation::bounds::{MAX_FILE_BYTES, MAX_FILES, MAX_LEASE_FILE_BYTES};
use crate::operation::{Body, Failure, File, Recovery, Shelved};
use crate::port::{Millis, Write};

const PREFIX: &str = "file/";
/// A file this small is read at once, outside the budget. All the files of one `upload` then take about one piece.
const WHOLE_BYTES: u64 = 24 << 10;
const UPLOAD_MS: Millis = 10 * 60_000;

/// What the shelf holds, with the files that are still arriving.
#[derive(Default)]
pub struct Tally {
    files: Cell<usize>,
    bytes: Cell<u64>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Label {
    id: String,
    name: String,
    content_type: String,
    /// None until it has all arrived.
    bytes: Option<u64>,
}

impl Label {
    fn key(&self) -> String {
        format!("{PREFIX}{}", self.id)
    }

    fn blob_key(&self) -> String {
        format!("piece/{}", self.id)
    }
}

impl Runner {
    /// A caller's file, whose arrival is a call like any other.
    pub async fn receive_file(self: &Rc<Self>, file: File) -> Result<Shelved, Failure> {
        self.lease().check_not_paused()?;
        let _call = self.begin_call(false)?;
        let shelved = self.context.runtime().within(UPLOAD_MS, self.shelve(file)).await;
        shelved.unwrap_or_else(|| Err(Failure::timeout("upload", UPLOAD_MS, Recovery::Retry)))
    }

    pub async fn shelve(self: &Rc<Self>, File { name, content_type, body, .. }: File) -> Result<Shelved, Failure> {
        if self.shelf.files.get() >= MAX_FILES {
            return Err(shelf_is_full());
        }
        self.check_room(0)?;
        let _memory =
            self.context.host.budget.draw(&self.lease().charter.owner.team_id, PIECE_BYTES, self.context.now())?;
        if !self.lease().holds_data {
            self.step(Event::Stored);
        }
        let label = Label { id: self.context.new_id().to_string(), name, content_type, bytes: None };
        let written = Cell::new(0);
        self.shelf.files.update(|files| files + 1);
        let unfinished = DropGuard::new((), |()| {
            self.shelf.files.update(|files| files - 1);
            self.shelf.bytes.update(|bytes| bytes - written.get());
            self.discard(&label);
        });
        // The label goes with each piece, so that no restart can leave pieces that nothing names.
        let write = |piece: Vec<u8>, is_last: bool| {
            let (number, length) = (written.get() / PIECE_BYTES as u64, piece.len() as u64);
            written.update(|written| written + length);
            self.shelf.bytes.update(|bytes| bytes + length);
            let labelled = put(label.key(), &Label { bytes: is_last.then(|| written.get()), ..label.clone() });
            let piece = (length > 0).then(|| Write::Put(piece_key(&label.blob_key(), number), piece));
            self.check_room(written.get()).map(|()| self.records.write(piece.into_iter().chain([labelled]).collect()))
        };

        let (mut chunks, mut piece) = (body.into_stream(), Vec::new());
        while let Some(chunk) = chunks.try_next().await? {
            let mut rest = &chunk[..];
            while let Some((head, tail)) = rest.split_at_checked(PIECE_BYTES - piece.len()) {
                piece.extend_from_slice(head);
                write(std::mem::take(&mut piece), false)?;
                rest = tail;
            }
            piece.extend_from_slice(rest);
        }
        write(piece, true)?;
        DropGuard::dismiss(unfinished);
        Ok(Shelved { file_id: label.id, bytes: written.get() })
    }

    fn labels(&self) -> Vec<Label> {
        self.records.scan_prefix(PREFIX, MAX_FILES)
    }

    fn check_room(&self, file_bytes: u64) -> Result<(), Failure> {
        if self.lease().end.is_some() {
            return self.lease().check_not_ended();
        }
        if file_bytes > MAX_FILE_BYTES {
            return Err(Failure::too_large(format!("The file is larger than the limit of {MAX_FILE_BYTES} bytes.")));
        }
        if self.shelf.bytes.get() > MAX_LEASE_FILE_BYTES { Err(shelf_is_full()) } else { Ok(()) }
    }

    pub fn unshelve(&self, file_id: &str) -> Result<File, Failure> {
        let missing = || Failure::invalid("This lease has no file with this id. Upload it again.");
        let label: Label = self.records.get(&format!("{PREFIX}{}", file_id.trim())).ok_or_else(missing)?;
        let (records, key, bytes) = (self.records.clone(), label.blob_key(), label.bytes.ok_or_else(missing)?);
        let piece = move |number| records.bytes(&piece_key(&key, number)).ok_or_else(missing);
        let body = match bytes.div_ceil(PIECE_BYTES as u64) {
            1 if bytes <= WHOLE_BYTES => Body::Whole(piece(0)?),
            pieces => Body::Stream(stream::iter(0..pieces).map(piece).boxed_local()),
        };
        let shelved = Some(Shelved { file_id: label.id, bytes });
        Ok(File { name: label.name, content_type: label.content_type, body, shelved })
    }

    /// For a caller. The lease may have met more secrets since the file was named.
    pub fn show_file(&self, file_id: &str) -> Result<File, Failure> {
        let file = self.unshelve(file_id)?;
        Ok(File { name: self.masks.mask().apply(&file.name).into(), ..file })
    }

    fn discard(&self, label: &Label) {
        self.records.write(
            self.records.delete_blob(&label.blob_key()).into_iter().chain([Write::Delete(label.key())]).collect(),
        );
    }

    /// After a restart, nothing more of an unfinished file will come.
    pub fn take_stock(&self) {
        for label in self.labels() {
            let Some(length) = label.bytes else {
                self.discard(&label);
                continue;
            };
            self.shelf.files.update(|files| files + 1);
            self.shelf.bytes.update(|bytes| bytes + length);
        }
    }

    pub fn purge_shelf(&self) {
        self.labels().iter().for_each(|label| self.discard(label));
    }
}

fn shelf_is_full() -> Failure {
    Failure::too_large(format!(
        "A lease keeps {MAX_FILES} files, of {MAX_LEASE_FILE_BYTES} bytes in all. Open a new one."
    ))
}
