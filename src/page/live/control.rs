//! Doing what the person in control asks, for as long as their turn lasts.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::mem::DropGuard;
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
const MAX_WAITING_BYTES: usize = 256 << 10;
const COMMANDS_AT_ONCE: usize = 4;
const COMMAND_MS: Millis = 60_000;

/// Orders that wait their turn.
#[derive(Default)]
pub struct Inbox {
    inputs: RefCell<VecDeque<Order>>,
    commands: RefCell<VecDeque<Order>>,
    is_closed: Cell<bool>,
    filled: Signal,
}

/// One turn of control, for as long as this viewer stays.
pub struct Tenure<'a> {
    seat: &'a dyn Seat,
    inbox: &'a Inbox,
    turn: u32,
}

impl Tenure<'_> {
    pub fn lasts(&self) -> bool {
        self.seat.has_turn(self.turn) && !self.inbox.is_closed.get()
    }

    pub async fn ended(&self) {
        let has_ended = || (!self.lasts()).then_some(());
        unless(self.seat.changed().until(has_ended), self.inbox.filled.until(has_ended)).await.ok();
    }
}

impl Inbox {
    pub fn push(&self, order: Order, outbox: &Outbox<'_>) {
        let mut lane = if matches!(order.wish, Wish::Input(_)) { &self.inputs } else { &self.commands }.borrow_mut();
        let unmerged = match lane.back_mut() {
            Some(last) => last.absorb(order),
            None => Some(order),
        };
        if lane.len() < MAX_WAITING && lane.iter().map(|order| order.bytes).sum::<usize>() < MAX_WAITING_BYTES {
            lane.extend(unmerged);
        } else if unmerged.is_some() {
            outbox.notice("The page is not keeping up, so some of your input was dropped.");
        }
        self.filled.notify();
    }

    /// The viewer has gone.
    pub fn close(&self) {
        self.is_closed.set(true);
        self.filled.notify();
    }

    /// The turn of an order that may still be obeyed. Those of other turns are dropped.
    fn turn(&self, seat: &dyn Seat) -> Option<u32> {
        let fronts = [&self.inputs, &self.commands].map(|lane| {
            lane.borrow_mut().retain(|order| seat.has_turn(order.turn));
            lane.borrow().front().map(|order| order.turn)
        });
        fronts.into_iter().flatten().next()
    }
}

/// Ends once the inbox has closed and no input is on its way.
pub async fn obey(pages: &Pages, seat: &dyn Seat, inbox: &Inbox, outbox: &Outbox<'_>) {
    let next_turn = || if inbox.is_closed.get() { Some(None) } else { inbox.turn(seat).map(Some) };
    while let Some(turn) = inbox.filled.until(next_turn).await {
        seat.grip();
        let _grip = DropGuard::new((), |()| seat.release());
        let _hurry = cast::hurry(pages);
        let tenure = Tenure { seat, inbox, turn };
        let next = async |lane: &RefCell<VecDeque<Order>>| {
            let first = || tenure.lasts().then(|| lane.borrow_mut().pop_front_if(|order| order.turn == turn)).flatten();
            let order = inbox.filled.until(first).await;
            (TabId::parse(&order.tab).and_then(|id| pages.tab(id)), order.origin, order.wish)
        };
        let inputs = async {
            let mut hand = Hand::new(pages, outbox, &tenure);
            while let Ok((tab, origin, Wish::Input(input))) = unless(tenure.ended(), next(&inbox.inputs)).await {
                hand.give(tab, origin, input).await;
            }
            hand.leave().await;
        };
        let commands = stream::repeat(()).then(|()| next(&inbox.commands));
        let commands = commands.for_each_concurrent(COMMANDS_AT_ONCE, async |order| {
            let (Some(tab), _, Wish::Command(command)) = order else { return };
            match pages.runtime.within(COMMAND_MS, Box::pin(carry_out(pages, &tab, command))).await {
                // A dialog speaks for itself.
                Some(Err(failure)) if tab.dialog.borrow().is_none() => outbox.notice(&failure.message),
                None => outbox.notice("The page took too long."),
                _ => {}
            }
            pages.changed.notify();
        });
        let _ = join(inputs, unless(tenure.ended(), commands)).await;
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
        Command::Select {} => tabs::select(pages, cx.caller, tab),
        Command::Open {} => drop(tabs::open_selected(pages, cx.caller).await?),
        Command::Close {} => tabs::close(pages, cx.caller, tab).await?,
    }
    Ok(())
}
