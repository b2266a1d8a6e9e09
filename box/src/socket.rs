//! One CDP WebSocket of a lease.

use std::rc::Rc;
use std::time::Duration;

use futures::{SinkExt, StreamExt};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::time::{Instant, interval_at, sleep, timeout};
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::protocol::{Role, WebSocketConfig};

use crate::browser::Lease;
use crate::mux::{Client, Mux, Outcome};

const MAX_COMMAND_BYTES: usize = 32 << 20;
const PING_EVERY: Duration = Duration::from_secs(5);
/// A peer that vanished without closing would otherwise hold its lease's requests and new targets paused.
const SILENCE_LIMIT: Duration = Duration::from_secs(30);
/// How long a socket that we close is given to read what it was sent.
const LINGER: Duration = Duration::from_secs(1);

pub async fn serve(stream: impl AsyncRead + AsyncWrite + Unpin, mux: &Mux, lease: &Lease, client: &Rc<Client>) {
    let config = WebSocketConfig::default()
        // The buffer is zeroed before every read, and most commands are small.
        .read_buffer_size(16 << 10)
        .max_frame_size(Some(MAX_COMMAND_BYTES))
        .max_message_size(Some(MAX_COMMAND_BYTES));
    let (mut sink, mut frames) = WebSocketStream::from_raw_socket(stream, Role::Server, Some(config)).await.split();
    let read = async {
        while let Ok(Some(Ok(frame))) = timeout(SILENCE_LIMIT, frames.next()).await {
            if let Message::Text(text) = frame {
                lease.touch();
                if mux.command(client, &text) == Outcome::CloseBrowser {
                    lease.end();
                }
            }
        }
    };
    let write = async {
        let mut pings = interval_at(Instant::now() + PING_EVERY, PING_EVERY);
        loop {
            tokio::select! {
                batch = client.outbox.take() => {
                    let Some(batch) = batch else { return sink.close().await };
                    for message in batch {
                        sink.feed(Message::text(message)).await?;
                    }
                }
                _ = pings.tick() => sink.feed(Message::Ping(Default::default())).await?,
            }
            sink.flush().await?;
        }
    };
    let abandon = async {
        client.outbox.closed().await;
        sleep(LINGER).await;
    };
    tokio::select! {
        biased;
        () = read => {}
        _ = write => {}
        () = abandon => {}
    }
}
