//! Reading one of Chromium's streams a piece at a time.

use std::mem::DropGuard;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use futures::stream::{self, LocalBoxStream};
use futures::{StreamExt, TryStreamExt};
use serde::Deserialize;
use serde_json::json;

use crate::cdp::{Error, Reply, Session};
use crate::operation::Failure;

const PIECE_BYTES: usize = 512 << 10;

/// Dropping it closes the stream.
pub fn pieces(session: Session, handle: String) -> LocalBoxStream<'static, Result<Vec<u8>, Failure>> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Piece {
        #[serde(default)]
        base64_encoded: bool,
        data: String,
        eof: bool,
    }
    let open =
        DropGuard::new((session, handle), |(session, handle)| session.tell("IO.close", json!({"handle": handle})));
    fn read((session, handle): &(Session, String)) -> Reply<Piece> {
        session.send("IO.read", json!({"handle": handle, "size": PIECE_BYTES}))
    }
    let pieces = stream::try_unfold(Some((read(&open), open)), async |reading| {
        let Some((piece, open)) = reading else { return Ok::<_, Error>(None) };
        let piece = piece.await?;
        // The browser works on the next piece while this one is decoded and stored.
        let next = (!piece.eof).then(|| (read(&open), open));
        let bytes = if piece.base64_encoded { decode(&piece.data)? } else { piece.data.into_bytes() };
        Ok(Some((bytes, next)))
    });
    pieces.try_filter(|bytes| std::future::ready(!bytes.is_empty())).err_into().boxed_local()
}

pub fn decode(base64: &str) -> Result<Vec<u8>, Error> {
    STANDARD.decode(base64).map_err(|_| Error::Malformed)
}
