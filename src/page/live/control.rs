//! Doing what the person in control asks, for as long as their turn lasts.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use futures::future::join;
use futures::{StreamExt, stream};

use super::hand::Hand;
use super::outbox::Outbox;
use super::protocol::{Command, Order, Wish};
use super::{Seat, cast};
use crate::operation::Failure;
use crate::page::input::Clipboard;
use crate::page::pages::Pages;
use crate::page::roster::TabId;
use crate::page::{Cx, Tab, dialog, navigate, tabs};
use crate::port::{Millis, Signal, unless};

const MAX_WAITING: usize = 256;
const COMMANDS_AT_ONCE: usize = 4;
const COMMAND_MS: Millis = 60_000;

/// Orders that wait their turn.
#[derive(Default)]
pub struct Inbox {
    inputs: RefCell<VecDeque<Order>>,
    commands: RefCell<VecDeque<Order>>,
    filled: Signal,
}

impl Inbox {
    pub fn push(&self, order: Order, outbox: &Outbox<'_>) {
        let mut lane = if matches!(order.wish, Wish::Input(_)) { &self.inputs } else { &self.commands }.borrow_mut();
        let unmerged = match lane.back_mut() {
            Some(last) => last.absorb(order),
            None => Some(order),
        };
        if lane.len() < MAX_WAITING {
            lane.extend(unmerged);
        } else if unmerged.is_some() {
            outbox.notice("The page is not keeping up, so some of your input was dropped.");
        }
        self.filled.notify();
    }

    /// The turn of an order that may still be obeyed. Those of other turns are dropped.
    fn turn(&self, seat: &dyn Seat) -> Option<u32> {
        [&self.inputs, &self.commands].into_iter().find_map(|lane| {
            lane.borrow_mut().retain(|order| seat.has_turn(order.turn));
            lane.borrow().front().map(|order| order.turn)
        })
    }
}

/// Never ends.
pub async fn obey(pages: &Pages, seat: &dyn Seat, inbox: &Inbox, outbox: &Outbox<'_>) {
    loop {
        let turn = inbox.filled.until(|| inbox.turn(seat)).await;
        seat.grip();
        let _grip = scopeguard::guard((), |()| seat.release());
        let _hurry = cast::hurry(pages);
        let over = || seat.changed().until(|| (!seat.has_turn(turn)).then_some(()));
        let next = async |lane: &RefCell<VecDeque<Order>>| {
            let order =
                inbox.filled.until(|| seat.has_turn(turn).then(|| lane.borrow_mut().pop_front()).flatten()).await;
            (TabId::parse(&order.tab).and_then(|id| pages.tab(id)), order.wish)
        };
        // An input that has been sent is seen through, so that none lands once the agent is back.
        let inputs = async {
            let mut hand = Hand::new(pages, outbox);
            while let Ok((tab, Wish::Input(input))) = unless(over(), next(&inbox.inputs)).await {
                hand.give(tab, input).await;
            }
        };
        let commands = stream::repeat(()).then(|()| next(&inbox.commands));
        let commands = commands.for_each_concurrent(COMMANDS_AT_ONCE, async |order| {
            let (Some(tab), Wish::Command(command)) = order else { return };
            match pages.runtime.within(COMMAND_MS, Box::pin(carry_out(pages, &tab, command))).await {
                // A dialog speaks for itself.
                Some(Err(failure)) if tab.dialog.borrow().is_none() => outbox.notice(&failure.message),
                None => outbox.notice("The page took too long."),
                _ => {}
            }
            pages.changed.notify();
        });
        let _ = join(inputs, unless(over(), commands)).await;
    }
}

async fn carry_out(pages: &Pages, tab: &Rc<Tab>, command: Command) -> Result<(), Failure> {
    let clipboard = Clipboard::default();
    let cx = Cx::new(pages, tab, &clipboard, pages.runtime.now() + COMMAND_MS);
    match command {
        Command::Navigate(to) => {
            let asks_to_stay = tab.until(|| dialog::in_the_way(tab));
            unless(asks_to_stay, navigate::navigate(&cx, &to)).await??;
        }
        Command::Answer(answer) => dialog::answer(&cx, &answer).await?,
        Command::Select {} => tabs::select(pages, tab),
        Command::Open {} => tabs::select(pages, &*tabs::open(pages).await?),
        Command::Close {} => tabs::close(pages, tab).await?,
    }
    Ok(())
}
