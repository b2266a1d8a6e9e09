//! A lease's files: uploads, downloads, and what links point at. They are stored in pieces, and never whole in memory.

use std::cell::Cell;
use std::rc::Rc;

use futures::{StreamExt, TryStreamExt, stream};
use serde::{Deserialize, Serialize};

use super::runner::Runner;
use crate::browser::records::{PIECE_BYTES, piece_key, put};
use crate::lease::Event;
use crate::operation::bounds::{MAX_FILE_BYTES, MAX_FILES, MAX_LEASE_FILE_BYTES};
use crate::operation::{Body, Failure, File, Recovery};
use crate::page::Shelved;
use crate::port::{Millis, Write};

const PREFIX: &str = "file/";
const UPLOAD_MS: Millis = 10 * 60_000;

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Label {
    id: String,
    name: String,
    content_type: String,
    /// None until it has all arrived. The label comes first, so that no restart can leave pieces that nothing names.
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

    pub async fn shelve(self: &Rc<Self>, File { name, content_type, body }: File) -> Result<Shelved, Failure> {
        if self.labels().len() >= MAX_FILES {
            return Err(shelf_is_full());
        }
        self.check_room(0)?;
        let _memory =
            self.context.host.budget.draw(&self.lease().charter.owner.team_id, PIECE_BYTES, self.context.now())?;
        self.step(Event::Stored);
        let label = Label { id: self.context.new_id().to_string(), name, content_type, bytes: None };
        self.records.write(vec![put(label.key(), &label)]);
        let (written, kept) = (Cell::new(0), Cell::new(false));
        scopeguard::defer! {
            self.arriving_bytes.update(|bytes| bytes - written.get());
            if !kept.get() {
                self.discard(&label);
            }
        }
        let write = |piece: Vec<u8>| {
            let (number, bytes) = (written.get() / PIECE_BYTES as u64, piece.len() as u64);
            written.update(|written| written + bytes);
            self.arriving_bytes.update(|arriving| arriving + bytes);
            self.check_room(written.get())
                .map(|()| self.records.write(vec![Write::Put(piece_key(&label.blob_key(), number), piece)]))
        };

        let (mut chunks, mut piece) = (body.into_stream(), Vec::new());
        while let Some(chunk) = chunks.try_next().await? {
            let mut rest = &chunk[..];
            while let Some((head, tail)) = rest.split_at_checked(PIECE_BYTES - piece.len()) {
                piece.extend_from_slice(head);
                write(std::mem::take(&mut piece))?;
                rest = tail;
            }
            piece.extend_from_slice(rest);
        }
        if !piece.is_empty() {
            write(piece)?;
        }
        self.check_room(written.get())?;
        self.records.write(vec![put(label.key(), &Label { bytes: Some(written.get()), ..label.clone() })]);
        kept.set(true);
        Ok(Shelved { file_id: label.id.clone(), bytes: written.get() })
    }

    fn labels(&self) -> Vec<Label> {
        self.records.scan_prefix(PREFIX, MAX_FILES)
    }

    fn check_room(&self, file_bytes: u64) -> Result<(), Failure> {
        if self.lease().end.is_some() {
            return self.lease().check_not_ended();
        }
        let lease_bytes = self.labels().iter().filter_map(|label| label.bytes).sum::<u64>() + self.arriving_bytes.get();
        if file_bytes > MAX_FILE_BYTES {
            return Err(Failure::too_large(format!("The file is larger than the limit of {MAX_FILE_BYTES} bytes.")));
        }
        if lease_bytes > MAX_LEASE_FILE_BYTES { Err(shelf_is_full()) } else { Ok(()) }
    }

    pub fn unshelve(&self, file_id: &str) -> Result<File, Failure> {
        let missing = || Failure::invalid("This lease has no file with this id. Upload it again.");
        let label: Label = self.records.get(&format!("{PREFIX}{}", file_id.trim())).ok_or_else(missing)?;
        let (records, key) = (self.records.clone(), label.blob_key());
        let numbers = stream::iter(0..label.bytes.ok_or_else(missing)?.div_ceil(PIECE_BYTES as u64));
        let pieces = numbers.map(move |number| records.bytes(&piece_key(&key, number)).ok_or_else(missing));
        Ok(File { name: label.name, content_type: label.content_type, body: Body::Stream(pieces.boxed_local()) })
    }

    fn discard(&self, label: &Label) {
        self.records.write(
            self.records.delete_blob(&label.blob_key()).into_iter().chain([Write::Delete(label.key())]).collect(),
        );
    }

    /// After a restart, nothing more of these will come.
    pub fn discard_unfinished_files(&self) {
        self.labels().iter().filter(|label| label.bytes.is_none()).for_each(|label| self.discard(label));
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
