//! Shows each lease a browser of its own, over the one debugger pipe.
//!
//! The box alone holds Chromium's browser-level session. Commands at that level are bound to the caller's context,
//! or answered here. A page's session belongs to one socket, and its messages are forwarded without being parsed.

mod allowance;
mod commands;
mod events;
mod screen;
mod view;
mod wire;

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use futures::future::join_all;
use indexmap::IndexMap;
use serde_json::{Value, json};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::oneshot;
use tokio::time::timeout;

pub use commands::Outcome;
pub use view::{Client, View};

use crate::chromium::pipe;
use crate::outbox::Outbox;

const RESUME: &str = "Runtime.runIfWaitingForDebugger";
const RESUME_WITHIN: Duration = Duration::from_secs(2);

/// A command's `result`, or its `error`.
type Reply = Result<Value, Value>;
/// Runs as its reply is read, so that whatever it sends on keeps Chromium's order.
type Then = Box<dyn FnOnce(&Mux, Reply)>;

#[derive(Default)]
pub struct Mux {
    is_headed: bool,
    commands: Outbox,
    heard: Cell<bool>,
    /// Counts down. Clients' ids are never negative, so no reply to them can pass for one to us.
    last_id: Cell<i32>,
    /// With the session that was asked, unless that is the pipe's own.
    awaited: RefCell<HashMap<i32, (Option<String>, Then)>>,
    /// A second browser-level session, which attaches on request. What the first attaches is then always new.
    attacher: OnceCell<String>,
    /// By browser context.
    views: RefCell<HashMap<String, Rc<View>>>,
    targets: RefCell<IndexMap<String, Target>>,
    sessions: RefCell<HashMap<String, Session>>,
    /// By guid: Chromium's events about a download do not name its context.
    downloads: RefCell<HashMap<String, Rc<View>>>,
}

struct Target {
    view: Rc<View>,
    info: Value,
    /// Whether a browser's auto-attach takes it, as opposed to its page's.
    top_level: bool,
}

struct Session {
    client: Rc<Client>,
    /// The session that attached it, unless that is the pipe's own.
    parent: Option<String>,
}

impl Mux {
    pub fn new(is_headed: bool) -> Self {
        Self { is_headed, ..Self::default() }
    }

    /// Returns when Chromium has closed the pipe.
    pub async fn pump(&self, commands: impl AsyncWrite + Unpin, messages: impl AsyncRead + Unpin) {
        tokio::select! {
            _ = pipe::write(commands, &self.commands) => {}
            _ = pipe::read(messages, pipe::MAX_MESSAGE_BYTES, |message| self.receive(message)) => {}
        }
    }

    pub async fn start(&self) -> Result<()> {
        let attacher = self.call("Target.attachToBrowserTarget", json!({})).await?;
        let attacher = attacher["sessionId"].as_str().context("no session id")?;
        self.attacher.get_or_init(|| attacher.into());
        self.call("Target.setDiscoverTargets", json!({ "discover": true })).await?;
        let auto_attach = json!({ "autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true });
        self.call("Target.setAutoAttach", auto_attach).await.map(drop)
    }

    /// Whether Chromium has said anything since this was last asked.
    pub fn has_spoken(&self) -> bool {
        self.heard.take()
    }

    /// Fails every call that waits, and all later ones.
    pub fn close(&self) {
        self.commands.close();
        self.awaited.take();
    }

    pub async fn call(&self, method: &str, params: Value) -> Result<Value> {
        self.request(None, method, &params).await?.map_err(|error| anyhow!("{method}: {error}"))
    }

    /// Gives the id of a blank page in a new window.
    pub async fn open_window(&self, context: &str) -> Result<Value> {
        let mut params = json!({ "browserContextId": context, "url": "about:blank", "newWindow": true });
        self.hide_toolbar(&mut params);
        Ok(self.call("Target.createTarget", params).await?["targetId"].take())
    }

    /// Headless Chromium draws a toolbar too, which takes a tenth of the time of a navigation.
    fn hide_toolbar(&self, new_target: &mut Value) {
        if !self.is_headed && new_target["newWindow"] == true {
            new_target["windowState"] = "fullscreen".into();
        }
    }

    /// Runs a script of the box's own to its end.
    pub async fn evaluate(&self, target: &Value, script: &str) -> Result<()> {
        let attach = json!({ "targetId": target, "flatten": true });
        let attached = self.request(self.attacher(), "Target.attachToTarget", &attach).await?.unwrap_or_default();
        let session = attached["sessionId"].as_str().context("no session id")?;
        let run = json!({ "expression": script, "awaitPromise": true });
        let reply = self.request(Some(session), "Runtime.evaluate", &run).await;
        self.detach(self.attacher(), session);
        let outcome = reply?.map_err(|error| anyhow!("{error}"))?;
        ensure!(outcome["exceptionDetails"].is_null(), "the script threw");
        Ok(())
    }

    pub fn add_view(&self, context: &str) -> Rc<View> {
        let view = Rc::new(View::new(context));
        self.views.borrow_mut().insert(context.into(), view.clone());
        view
    }

    pub async fn dispose(&self, view: &Rc<View>) {
        self.views.borrow_mut().remove(&view.context);
        self.targets.borrow_mut().retain(|_, target| !Rc::ptr_eq(&target.view, view));
        self.downloads.borrow_mut().retain(|_, owner| !Rc::ptr_eq(owner, view));
        // It fails only when the context, or Chromium, has gone already.
        let _ = self.call("Target.disposeBrowserContext", json!({ "browserContextId": view.context })).await;
    }

    /// Undoes all that a socket had set up, so that its pages run on.
    pub async fn leave(&self, client: &Rc<Client>) {
        client.leave();
        let is_theirs = |session: &Session| Rc::ptr_eq(&session.client, client);
        let resumed: Vec<_> = (self.sessions.borrow().iter())
            .filter(|(_, session)| is_theirs(session))
            .map(|(id, _)| self.request(Some(id), RESUME, &json!({})))
            .collect();
        // A page that is busy does not answer, but neither is it paused.
        let _ = timeout(RESUME_WITHIN, join_all(resumed)).await;
        let theirs: HashMap<_, _> = self.sessions.borrow_mut().extract_if(|_, session| is_theirs(session)).collect();
        self.abandon(|asked| theirs.contains_key(asked));
        for (id, Session { parent, .. }) in &theirs {
            if !parent.as_ref().is_some_and(|parent| theirs.contains_key(parent)) {
                self.detach(parent.as_deref(), id);
            }
        }
    }

    /// Lets go of a session that no socket wants. Detaching before the reply would leave a popup paused for good.
    fn release(&self, parent: Option<&str>, session: &str) {
        let (parent, owned) = (parent.map(str::to_owned), session.to_owned());
        self.ask(Some(session), RESUME, &json!({}), move |mux, _| mux.detach(parent.as_deref(), &owned));
    }

    /// Stops waiting for replies from sessions that have ended.
    fn abandon(&self, has_ended: impl Fn(&str) -> bool) {
        self.awaited.borrow_mut().retain(|_, (asked, _)| !asked.as_deref().is_some_and(&has_ended));
    }

    fn request(&self, session: Option<&str>, method: &str, params: &Value) -> oneshot::Receiver<Reply> {
        let (sender, receiver) = oneshot::channel();
        self.ask(session, method, params, |_, reply| drop(sender.send(reply)));
        receiver
    }

    fn attacher(&self) -> Option<&str> {
        self.attacher.get().map(String::as_str)
    }

    fn detach(&self, parent: Option<&str>, session: &str) {
        self.tell(parent, "Target.detachFromTarget", &json!({ "sessionId": session }));
    }

    /// `then` is dropped unrun if the session ends first.
    fn ask(&self, session: Option<&str>, method: &str, params: &Value, then: impl FnOnce(&Mux, Reply) + 'static) {
        if !self.commands.is_closed() {
            let id = self.tell(session, method, params);
            self.awaited.borrow_mut().insert(id, (session.map(Into::into), Box::new(then)));
        }
    }

    fn tell(&self, session: Option<&str>, method: &str, params: &Value) -> i32 {
        let id = self.last_id.get().checked_sub(1).unwrap_or(-1);
        self.last_id.set(id);
        self.commands.push(wire::command(id, session, method, params));
        id
    }
}
