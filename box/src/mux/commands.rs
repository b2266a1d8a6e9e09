//! From a socket to Chromium.

use std::rc::Rc;

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

use super::screen::{self, NOT_OFFERED, Rule};
use super::view::Filter;
use super::{Client, Mux, Reply, Session, Target, wire};

/// Chromium's own answers for what does not exist, so that another lease's ids cannot be told from made-up ones.
const NO_TARGET: &str = "No target with given id found";
const NO_SESSION: &str = "Session with given id not found.";

#[derive(PartialEq)]
pub enum Outcome {
    Handled,
    CloseBrowser,
}

#[derive(Deserialize)]
struct Command<'a> {
    id: i32,
    method: String,
    #[serde(borrow)]
    params: Option<&'a RawValue>,
    #[serde(rename = "sessionId")]
    session: Option<String>,
}

/// Whom to answer.
#[derive(Clone)]
struct Caller {
    client: Rc<Client>,
    id: i32,
    session: Option<String>,
}

type Handled = Result<(), &'static str>;

impl Caller {
    fn answer(&self, reply: Reply) {
        self.client.send(wire::reply(self.id, self.session.as_deref(), reply));
    }

    fn done(&self) {
        self.answer(Ok(json!({})));
    }
}

impl Command<'_> {
    /// What is checked is then written out again, so that Chromium cannot read the same text in another way.
    fn params(&self) -> Result<Value, &'static str> {
        let params = serde_json::from_str::<Map<_, _>>(self.params.map_or("{}", RawValue::get));
        params.map(Value::Object).map_err(|_| "Invalid parameters")
    }
}

impl Mux {
    pub fn command(&self, client: &Rc<Client>, text: &str) -> Outcome {
        let Some(command) = serde_json::from_str::<Command>(text).ok().filter(|command| command.id >= 0) else {
            let message = "A command is a JSON object with a method and an id from 0 to 2147483647.";
            client.send(json!({ "error": { "code": -32600, "message": message } }).to_string());
            return Outcome::Handled;
        };
        let caller = Caller { client: client.clone(), id: command.id, session: command.session.clone() };
        let handled = match (command.session.as_deref(), command.method.as_str()) {
            _ if client.outbox.is_closed() => Ok(()),
            _ if self.commands.is_full() => Err("Chromium is too far behind to take more commands."),
            (Some(session), _) if self.parent_of(session, client).is_none() => {
                caller.answer(Err(json!({ "code": -32001, "message": NO_SESSION })));
                Ok(())
            }
            (_, "Browser.close") => {
                caller.done();
                return Outcome::CloseBrowser;
            }
            (Some(session), _) => self.for_page(session, &command, &caller),
            (None, _) => self.for_browser(&command, &caller),
        };
        if let Err(why) = handled {
            caller.answer(Err(wire::error(why)));
        }
        Outcome::Handled
    }

    fn for_page(&self, session: &str, command: &Command, caller: &Caller) -> Handled {
        let (id, session, method) = (command.id, Some(session), command.method.as_str());
        let message = match (screen::on_page(method), command.params) {
            (Rule::Pass, Some(params)) => wire::command(id, session, method, params),
            (Rule::Pass, None) => wire::command(id, session, method, &Map::new()),
            (Rule::Check(check), _) => {
                let params = command.params()?;
                check(&params)?;
                wire::command(id, session, method, &params)
            }
            // Sent to a page, a browser-level command means what it means on the browser.
            (Rule::Refuse(NOT_OFFERED), _) => return self.for_browser(command, caller),
            (Rule::Refuse(why), _) => return Err(why),
        };
        self.commands.push(message);
        Ok(())
    }

    fn for_browser(&self, command: &Command, caller: &Caller) -> Handled {
        let (client, method, mut params) = (&caller.client, command.method.as_str(), command.params()?);
        let context = client.view.context.as_str();
        if params.get("browserContextId").is_some_and(|named| named != context) {
            return Err("Failed to find browser context for id");
        }
        match method {
            "Browser.getVersion" => self.relay(method, &params, caller),
            "Browser.setDownloadBehavior" => {
                client.hears_downloads.set(params["eventsEnabled"] == true);
                caller.done();
            }
            "Browser.setPermission"
            | "Browser.grantPermissions"
            | "Browser.resetPermissions"
            | "Storage.getCookies"
            | "Storage.setCookies"
            | "Storage.clearCookies"
            | "Target.createTarget" => {
                screen::permission(&params)?;
                screen::url(&params)?;
                params["browserContextId"] = context.into();
                self.hide_toolbar(&mut params);
                self.relay(method, &params, caller);
            }
            "Target.activateTarget" | "Target.closeTarget" | "Target.getTargetInfo" => {
                self.own_target(&params, client)?;
                self.relay(method, &params, caller);
            }
            "Target.attachToTarget" if params["flatten"] == true => {
                let caller = caller.clone();
                self.attach(client, self.own_target(&params, client)?, move |reply| caller.answer(reply));
            }
            "Target.detachFromTarget" => {
                let session = params["sessionId"].as_str().unwrap_or_default();
                let parent = self.parent_of(session, client).ok_or(NO_SESSION)?;
                let caller = caller.clone();
                self.ask(parent.as_deref(), method, &json!({ "sessionId": session }), move |_, reply| {
                    caller.answer(reply)
                });
            }
            "Target.getBrowserContexts" => caller.answer(Ok(json!({ "browserContextIds": [] }))),
            "Target.getTargets" => self.list_targets(filter(&params)?, caller.clone()),
            "Target.setDiscoverTargets" => self.discover(filter_if(&params, "discover")?, caller),
            "Target.setAutoAttach" if params["flatten"] == true || params["autoAttach"] == false => {
                client.pauses_new_targets.set(params["waitForDebuggerOnStart"] == true);
                self.auto_attach(filter_if(&params, "autoAttach")?, caller);
            }
            _ => return Err(NOT_OFFERED),
        }
        Ok(())
    }

    fn relay(&self, method: &str, params: &Value, caller: &Caller) {
        let caller = caller.clone();
        self.ask(None, method, params, move |_, reply| caller.answer(reply));
    }

    /// `None` unless the session is this socket's.
    fn parent_of(&self, session: &str, client: &Rc<Client>) -> Option<Option<String>> {
        let sessions = self.sessions.borrow();
        sessions.get(session).filter(|session| Rc::ptr_eq(&session.client, client)).map(|found| found.parent.clone())
    }

    fn own_target(&self, params: &Value, client: &Client) -> Result<Value, &'static str> {
        let targets = self.targets.borrow();
        let target = params["targetId"].as_str().and_then(|id| targets.get(id));
        target.filter(|target| Rc::ptr_eq(&target.view, &client.view)).map(|own| own.info.clone()).ok_or(NO_TARGET)
    }

    /// Asks Chromium, because no event tells of a page changing its title.
    fn list_targets(&self, filter: Filter, caller: Caller) {
        self.ask(None, "Target.getTargets", &json!({}), move |mux, reply| {
            caller.answer(reply.map(|all| {
                let all = all["targetInfos"].as_array().into_iter().flatten();
                let own = all.filter(|info| mux.own_target(info, &caller.client).is_ok() && filter.takes(info));
                json!({ "targetInfos": own.collect::<Vec<_>>() })
            }));
        });
    }

    /// The lease's targets, oldest first, that `wanted` takes.
    fn targets_of(&self, client: &Client, wanted: impl Fn(&Target) -> bool) -> Vec<Value> {
        let targets = self.targets.borrow();
        let own = targets.values().filter(|target| Rc::ptr_eq(&target.view, &client.view) && wanted(target));
        own.map(|target| target.info.clone()).collect()
    }

    fn discover(&self, filter: Option<Filter>, caller: &Caller) {
        let client = &caller.client;
        if client.discovers.replace(filter).is_none() {
            for info in self.targets_of(client, |target| client.discovers(&target.info)) {
                client.send(wire::event("Target.targetCreated", &json!({ "targetInfo": info })));
            }
        }
        caller.done();
    }

    /// As in Chromium, the reply follows the events for the targets that exist already.
    fn auto_attach(&self, filter: Option<Filter>, caller: &Caller) {
        let client = &caller.client;
        let was_off = client.attaches.replace(filter).is_none();
        let mut existing =
            self.targets_of(client, |target| was_off && target.top_level && client.attaches(&target.info));
        let Some(last) = existing.pop() else { return caller.done() };
        existing.into_iter().for_each(|info| self.attach(client, info, drop));
        let caller = caller.clone();
        self.attach(client, last, move |_| caller.done());
    }

    pub(super) fn attach(&self, client: &Rc<Client>, mut info: Value, then: impl FnOnce(Reply) + 'static) {
        let client = client.clone();
        let params = json!({ "targetId": info["targetId"], "flatten": true });
        self.ask(self.attacher(), "Target.attachToTarget", &params, move |mux, reply| {
            if let Some(session) = reply.as_ref().ok().and_then(|result| result["sessionId"].as_str()) {
                info["attached"] = true.into();
                let event = json!({ "sessionId": session, "targetInfo": info, "waitingForDebugger": false });
                mux.give(session, mux.attacher(), &client, wire::event("Target.attachedToTarget", &event));
            }
            then(reply);
        });
    }

    /// Makes a new session a socket's own, and tells it so with `event`.
    pub(super) fn give(&self, session: &str, parent: Option<&str>, client: &Rc<Client>, event: String) {
        if client.outbox.is_closed() {
            return self.release(parent, session);
        }
        let owned = Session { client: client.clone(), parent: parent.map(Into::into) };
        self.sessions.borrow_mut().insert(session.into(), owned);
        client.send(event);
    }
}

fn filter(params: &Value) -> Result<Filter, &'static str> {
    Filter::deserialize(&params["filter"]).map_err(|_| "Invalid parameters")
}

fn filter_if(params: &Value, switch: &str) -> Result<Option<Filter>, &'static str> {
    (params[switch] == true).then(|| filter(params)).transpose()
}
