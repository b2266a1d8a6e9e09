//! The live view: pictures of the selected tab for those who watch, and the input of the one in control.
//!
//! One screencast (`cast`) serves every viewer. Each viewer is sent what is newest when it has room (`outbox`), and
//! what it asks for (`protocol`) is done while its turn of control lasts (`control`).

mod cast;
mod control;
mod hand;
mod keys;
mod landing;
mod outbox;
mod protocol;
mod scene;

use futures::StreamExt;
use futures::future::join;
use futures::stream::LocalBoxStream;

pub(super) use cast::{Cast, pictured};

use self::control::Inbox;
use self::outbox::Outbox;
use self::protocol::{Input, Order, Said, Wish};
use super::clipped;
use super::pages::Pages;
use crate::port::{Signal, unless};

const MAX_REFUSAL_CHARS: usize = 200;

/// One socket of the console.
pub struct Viewer<'a> {
    pub send: &'a dyn Fn(&str),
    /// The view ends when these do.
    pub messages: LocalBoxStream<'a, String>,
    pub seat: &'a dyn Seat,
}

/// What the lease lets a viewer do.
pub trait Seat {
    /// Whether this is the current turn of control, and the viewer's own.
    fn has_turn(&self, turn: u32) -> bool;
    /// Notified whenever that may have changed.
    fn changed(&self) -> &Signal;
    /// The person has done something, so their control lasts longer.
    fn renew(&self, turn: u32);
    /// The agent does not go on until each `grip` has had its `release`.
    fn grip(&self);
    fn release(&self);
}

/// Serves a viewer until it has left, and its last input has landed.
pub(super) async fn view(pages: &Pages, Viewer { send, mut messages, seat }: Viewer<'_>) {
    let (outbox, inbox) = (Outbox::new(pages, send), Inbox::default());
    let listen = async {
        while let Some(message) = messages.next().await {
            match serde_json::from_str(&message) {
                Ok(Said::Seen(receipt)) => outbox.seen(receipt),
                Ok(Said::Order(order)) if seat.has_turn(order.turn) => {
                    // The console sends this one by itself.
                    if !matches!(order.wish, Wish::Input(Input::Fit(_))) {
                        seat.renew(order.turn);
                    }
                    inbox.push(Order { bytes: message.len(), ..order }, &outbox);
                }
                Ok(Said::Order(_) | Said::Here {}) => {}
                Err(error) => outbox.notice(&clipped(&format!("That input was refused: {error}"), MAX_REFUSAL_CHARS)),
            }
        }
    };
    let converse = async {
        unless(outbox.deliver(), listen).await.ok();
        inbox.close();
    };
    join(converse, Box::pin(control::obey(pages, seat, &inbox, &outbox))).await;
}
