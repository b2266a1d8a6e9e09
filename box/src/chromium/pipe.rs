//! The debugger pipe's framing: JSON messages, each ended by a zero byte.

use std::io;

use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};

use crate::outbox::Outbox;

/// A Worker's socket breaks on a message of 32 MiB.
pub const MAX_MESSAGE_BYTES: usize = 31 << 20;
/// Enough of each end of a message to hold its id and its session.
const END_BYTES: usize = 64;

#[derive(Debug, PartialEq)]
pub enum Message {
    Whole(String),
    /// The two ends of a message over the bound, joined, and its full length.
    TooLarge(String, usize),
}

pub async fn write(mut pipe: impl AsyncWrite + Unpin, commands: &Outbox) -> io::Result<()> {
    while let Some(batch) = commands.take().await {
        let mut bytes = batch.join("\0").into_bytes();
        bytes.push(0);
        pipe.write_all(&bytes).await?;
    }
    Ok(())
}

/// Returns when the pipe closes.
pub async fn read(pipe: impl AsyncRead + Unpin, max_bytes: usize, mut receive: impl FnMut(Message)) -> io::Result<()> {
    let mut pipe = BufReader::with_capacity(64 << 10, pipe);
    let (mut message, mut bytes) = (Vec::new(), 0_usize);
    loop {
        let chunk = pipe.fill_buf().await?;
        if chunk.is_empty() {
            return Ok(());
        }
        let end = memchr::memchr(0, chunk);
        let length = end.unwrap_or(chunk.len());
        message.extend_from_slice(&chunk[..length]);
        pipe.consume(length + usize::from(end.is_some()));
        bytes = bytes.saturating_add(length);
        if bytes > max_bytes {
            message.drain(END_BYTES..message.len() - END_BYTES);
        }
        if end.is_some() {
            let text = String::from_utf8_lossy_owned(std::mem::take(&mut message));
            receive(if bytes > max_bytes { Message::TooLarge(text, bytes) } else { Message::Whole(text) });
            bytes = 0;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn messages_survive_any_chunking() {
        const MAX: usize = 200;
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let sent: Vec<String> =
                (0..5).map(|_| (0..rng.usize(..2 * MAX)).map(|_| rng.alphabetic()).collect()).collect();
            let outbox = Outbox::default();
            sent.iter().for_each(|message| outbox.push(message.clone()));
            outbox.close();
            let (near, far) = tokio::io::duplex(rng.usize(1..3 * MAX));
            let mut received = Vec::new();
            tokio::try_join!(write(near, &outbox), read(far, MAX, |message| received.push(message))).unwrap();
            let expected = sent.into_iter().map(|text| match text.len() {
                ..=MAX => Message::Whole(text),
                length => Message::TooLarge([&text[..END_BYTES], &text[length - END_BYTES..]].concat(), length),
            });
            assert_eq!(received, expected.collect::<Vec<_>>());
        }
    }
}
