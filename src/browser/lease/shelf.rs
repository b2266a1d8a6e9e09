//! A lease's files: uploads, downloads, and what links point at. They are stored in pieces, and never whole in memory.

use std::cell::Cell;
use std::rc::Rc;

use futures::{StreamExt, TryStreamExt, stream};
use serde::{Deserialize, Serialize};

use super::runner::Runner;
use crate::browser::records::put;
use crate::lease::Event;
use crate::operation::bounds::{MAX_FILE_BYTES, MAX_FILES, MAX_LEASE_FILE_BYTES};
use crate::operation::{Body, Failure, File};
use crate::page::Shelved;
use crate::port::Write;

const PREFIX: &str = "file/";
const PIECE_BYTES: usize = 512 << 10;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Label {
    id: String,
    name: String,
    content_type: String,
    bytes: u64,
}

fn piece_keys(id: &str, bytes: u64) -> impl Iterator<Item = String> + use<> {
    let id = id.to_owned();
    (0..bytes.div_ceil(PIECE_BYTES as u64)).map(move |piece| piece_key(&id, piece))
}

fn piece_key(id: &str, piece: u64) -> String {
    format!("piece/{id}/{piece}")
}

impl Runner {
    pub async fn shelve(self: &Rc<Self>, File { name, content_type, body }: File) -> Result<Shelved, Failure> {
        let id = self.context.new_id().to_string();
        self.check_room(0)?;
        self.step(Event::Stored);
        let (written, kept) = (Cell::new(0), Cell::new(false));
        scopeguard::defer! {
            self.arriving_bytes.update(|bytes| bytes - written.get());
            if !kept.get() {
                self.records.write(piece_keys(&id, written.get()).map(Write::Delete).collect());
            }
        }
        let write = |piece: Vec<u8>| {
            let (number, bytes) = (written.get() / PIECE_BYTES as u64, piece.len() as u64);
            written.update(|written| written + bytes);
            self.arriving_bytes.update(|arriving| arriving + bytes);
            self.check_room(written.get()).map(|()| self.records.write(vec![Write::Put(piece_key(&id, number), piece)]))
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
        let label = Label { id: id.clone(), name, content_type, bytes: written.get() };
        self.records.write(vec![put(format!("{PREFIX}{id}"), &label)]);
        kept.set(true);
        Ok(Shelved { file_id: label.id, bytes: label.bytes })
    }

    fn labels(&self) -> Vec<Label> {
        self.records.scan_prefix(PREFIX, MAX_FILES)
    }

    fn check_room(&self, file_bytes: u64) -> Result<(), Failure> {
        if self.lease().ending().is_some() {
            return self.lease().check_open();
        }
        let labels = self.labels();
        let lease_bytes = labels.iter().map(|label| label.bytes).sum::<u64>() + self.arriving_bytes.get();
        if file_bytes > MAX_FILE_BYTES {
            return Err(Failure::too_large(format!("The file is larger than the limit of {MAX_FILE_BYTES} bytes.")));
        }
        if labels.len() >= MAX_FILES || lease_bytes > MAX_LEASE_FILE_BYTES {
            let message =
                format!("A lease keeps {MAX_FILES} files, of {MAX_LEASE_FILE_BYTES} bytes in all. Open a new one.");
            return Err(Failure::too_large(message));
        }
        Ok(())
    }

    pub fn unshelve(&self, file_id: &str) -> Result<File, Failure> {
        let missing = || Failure::invalid("This lease has no file with this id. Upload it again.");
        let Label { id, name, content_type, bytes } =
            self.records.get(&format!("{PREFIX}{}", file_id.trim())).ok_or_else(missing)?;
        let records = self.records.clone();
        let pieces = stream::iter(piece_keys(&id, bytes)).map(move |key| records.bytes(&key).ok_or_else(missing));
        Ok(File { name, content_type, body: Body::Stream(pieces.boxed_local()) })
    }

    pub fn purge_shelf(&self) {
        for Label { id, bytes, .. } in self.labels() {
            self.records.write(piece_keys(&id, bytes).chain([format!("{PREFIX}{id}")]).map(Write::Delete).collect());
        }
    }
}
