//! One socket, shared by the sessions of every target.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll};

use futures::channel::oneshot;
use futures::future::LocalBoxFuture;
use futures::stream::{AbortHandle, abortable};
use futures::{FutureExt, StreamExt};
use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value;

use super::message::{Message, leading_id, mend_surrogates, paused_without_body, result_of};
use super::{Error, Event};
use crate::port::{Frame, Signal, Socket};

/// The browser itself, or one of its targets. Commands on one session run in the order in which they are sent.
#[derive(Clone)]
pub struct Session {
    connection: Rc<Connection>,
    id: Option<Rc<str>>,
}

struct Connection {
    send: Box<dyn Fn(&str)>,
    last_id: Cell<u64>,
    waiting: RefCell<BTreeMap<u64, Waiter>>,
    reading: AbortHandle,
    closed: Cell<bool>,
    closing: Signal,
}

struct Waiter {
    session_id: Option<Rc<str>>,
    answer: oneshot::Sender<Result<String, Error>>,
}

impl Session {
    /// Gives the browser's session, and the task that reads the socket. `on_event` cannot wait, so no event can hold
    /// up a reply. It sees each event before the caller of any later reply wakes.
    pub fn open(socket: Socket, on_event: impl Fn(&Event<'_>) + 'static) -> (Self, LocalBoxFuture<'static, ()>) {
        let (mut frames, reading) = abortable(socket.frames);
        let connection = Rc::new(Connection {
            send: socket.send,
            last_id: Cell::default(),
            waiting: RefCell::default(),
            reading,
            closed: Cell::default(),
            closing: Signal::default(),
        });
        let browser = Self { connection: connection.clone(), id: None };
        let read = async move {
            while let Some(frame) = frames.next().await {
                connection.receive(frame, &on_event);
            }
            connection.close();
        };
        (browser, read.boxed_local())
    }

    /// Another session on the same socket.
    pub fn with_id(&self, id: &str) -> Self {
        Self { connection: self.connection.clone(), id: Some(id.into()) }
    }

    pub fn id(&self) -> Option<&str> {
        self.id.as_deref()
    }

    /// Sends at once, not when first polled, so several commands sent and then awaited cost one round trip.
    pub fn send<T: DeserializeOwned>(&self, method: &str, params: Value) -> Reply<T> {
        let (answer, answered) = oneshot::channel();
        let id = self.write(method, &params);
        if !self.is_closed() {
            self.connection.waiting.borrow_mut().insert(id, Waiter { session_id: self.id.clone(), answer });
        }
        Reply { connection: self.connection.clone(), id, answered, result: PhantomData }
    }

    /// [`Self::send`], for a result that holds nothing of interest.
    pub fn call(&self, method: &str, params: Value) -> Reply<IgnoredAny> {
        self.send(method, params)
    }

    /// Sends a command whose outcome does not matter.
    pub fn tell(&self, method: &str, params: Value) {
        self.write(method, &params);
    }

    /// Fails the commands of a session that has detached. Chromium will never answer them.
    pub fn abandon(&self) {
        let mut waiting = self.connection.waiting.borrow_mut();
        for (_, waiter) in waiting.extract_if(.., |_, waiter| waiter.session_id == self.id) {
            let _ = waiter.answer.send(Err(Error::Detached));
        }
    }

    /// Closes the socket, for every session on it.
    pub fn close(&self) {
        self.connection.close();
    }

    pub fn is_closed(&self) -> bool {
        self.connection.closed.get()
    }

    pub async fn closed(&self) {
        self.connection.closing.until(|| self.is_closed().then_some(())).await;
    }

    fn write(&self, method: &str, params: &Value) -> u64 {
        #[derive(Serialize)]
        #[serde(rename_all = "camelCase")]
        struct Command<'a> {
            id: u64,
            method: &'a str,
            #[serde(skip_serializing_if = "Option::is_none")]
            session_id: Option<&'a str>,
            params: &'a Value,
        }
        let id = self.connection.last_id.get() + 1;
        self.connection.last_id.set(id);
        if let Ok(text) = serde_json::to_string(&Command { id, method, session_id: self.id(), params })
            && !self.is_closed()
        {
            (self.connection.send)(&text);
        }
        id
    }
}

impl PartialEq for Session {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Connection {
    fn receive(&self, frame: Frame, on_event: &impl Fn(&Event<'_>)) {
        let text = match frame {
            Frame::Text(text) => mend_surrogates(text),
            Frame::TooLarge(ends) => match (leading_id(&ends), paused_without_body(&ends)) {
                (Some(id), _) => return self.answer(id, Err(Error::TooLarge)),
                (None, Some(event)) => mend_surrogates(event),
                (None, None) => return,
            },
        };
        match Message::sort(&text) {
            Some(Message::Reply(id)) => self.answer(id, Ok(text)),
            Some(Message::Event(event)) => on_event(&event),
            None => {}
        }
    }

    /// A reply that nobody waits for any more is dropped.
    fn answer(&self, id: u64, reply: Result<String, Error>) {
        if let Some(waiter) = self.waiting.borrow_mut().remove(&id) {
            let _ = waiter.answer.send(reply);
        }
    }

    fn close(&self) {
        self.closed.set(true);
        self.reading.abort();
        self.closing.notify();
        self.waiting.take();
    }
}

/// The result of a command that has been sent.
#[must_use = "use `tell` when the outcome does not matter"]
pub struct Reply<T> {
    connection: Rc<Connection>,
    id: u64,
    answered: oneshot::Receiver<Result<String, Error>>,
    result: PhantomData<fn() -> T>,
}

impl<T: DeserializeOwned> Future for Reply<T> {
    type Output = Result<T, Error>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        self.answered.poll_unpin(context).map(|answer| result_of(&answer.map_err(|_| Error::Closed)??))
    }
}

impl<T> Drop for Reply<T> {
    fn drop(&mut self) {
        self.connection.waiting.borrow_mut().remove(&self.id);
    }
}

#[cfg(test)]
mod tests {
    use futures::channel::mpsc;
    use serde_json::json;

    use super::*;

    struct Browser {
        session: Session,
        read: LocalBoxFuture<'static, ()>,
        frames: mpsc::UnboundedSender<Frame>,
        sent: Rc<RefCell<Vec<String>>>,
    }

    impl Browser {
        fn new() -> Self {
            let (frames, incoming) = mpsc::unbounded();
            let sent = Rc::new(RefCell::new(Vec::new()));
            let log = sent.clone();
            let send = Box::new(move |text: &str| log.borrow_mut().push(text.to_owned()));
            let (session, read) = Session::open(Socket { send, frames: incoming.boxed_local() }, |_| {});
            Self { session, read, frames, sent }
        }

        fn says(&mut self, frame: Frame) {
            self.frames.unbounded_send(frame).unwrap();
            assert_eq!((&mut self.read).now_or_never(), None);
        }
    }

    fn text(message: Value) -> Frame {
        Frame::Text(message.to_string())
    }

    #[test]
    fn commands_go_out_together_and_replies_find_their_callers() {
        let mut browser = Browser::new();
        let [first, second, abandoned] = ["A", "B", "C"].map(|method| browser.session.send::<u8>(method, json!({})));
        assert_eq!(browser.sent.borrow()[2], r#"{"id":3,"method":"C","params":{}}"#);
        drop(abandoned);
        browser.says(text(json!({"id": 3, "result": 30})));
        browser.says(text(json!({"id": 2, "error": {"code": -32000, "message": "No"}})));
        browser.says(text(json!({"id": 1, "result": 10})));
        assert_eq!(first.now_or_never(), Some(Ok(10)));
        assert_eq!(second.now_or_never(), Some(Err(Error::Refused { message: "No".into() })));
        assert!(browser.session.connection.waiting.borrow().is_empty());
    }

    #[test]
    fn an_oversized_reply_or_a_detached_session_fails_only_its_own_callers() {
        let mut browser = Browser::new();
        let [large, detached, mut other] = ["a", "b", "a"].map(|id| browser.session.with_id(id).call("A", json!({})));
        browser.says(Frame::TooLarge(r#"{"id":1,"result":{"da"#.into()));
        browser.session.with_id("b").abandon();
        assert_eq!(large.now_or_never(), Some(Err(Error::TooLarge)));
        assert_eq!(detached.now_or_never(), Some(Err(Error::Detached)));
        assert_eq!((&mut other).now_or_never(), None);
    }

    #[test]
    fn the_end_of_the_socket_fails_every_caller_then_and_later() {
        let Browser { session, read, frames, .. } = Browser::new();
        let waiting = session.call("A", json!({}));
        drop(frames);
        assert_eq!(read.now_or_never(), Some(()));
        assert_eq!(waiting.now_or_never(), Some(Err(Error::Closed)));
        assert_eq!(session.call("B", json!({})).now_or_never(), Some(Err(Error::Closed)));
    }
}
