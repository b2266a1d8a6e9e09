//! From Chromium to the sockets.

use std::rc::Rc;

use serde_json::Value;

use super::{Client, Mux, Target, wire};
use crate::chromium::pipe::{MAX_MESSAGE_BYTES, Message};

impl Mux {
    pub(super) fn receive(&self, message: Message) {
        self.heard.set(true);
        let message = match message {
            Message::Whole(message) => message,
            Message::TooLarge(ends, bytes) => {
                let Some(id) = wire::id_of(&ends) else {
                    if let Some(client) = wire::session_of(&ends).and_then(|session| self.client_of(session)) {
                        client.view.charge(bytes);
                    }
                    return;
                };
                let error = wire::error(&format!("The answer is larger than {MAX_MESSAGE_BYTES} bytes."));
                wire::reply(id, wire::session_of(&ends), Err(error))
            }
        };
        let session = wire::session_of(&message).filter(|session| Some(*session) != self.attacher());
        match (session, wire::id_of(&message)) {
            (_, Some(id @ ..0)) => self.settle(id, &message),
            // A client's command met a session that had just ended. The client has been told of that.
            (None, Some(_)) => {}
            (None, None) => self.browser_event(message),
            (Some(session), _) => {
                if let Some(client) = self.client_of(session) {
                    self.page_message(&client, message);
                }
            }
        }
    }

    fn client_of(&self, session: &str) -> Option<Rc<Client>> {
        self.sessions.borrow().get(session).map(|session| session.client.clone())
    }

    fn settle(&self, id: i32, message: &str) {
        let Some((_, then)) = self.awaited.borrow_mut().remove(&id) else { return };
        let mut reply = parse(message);
        let result = reply.get_mut("result").map(Value::take);
        then(
            self,
            result.ok_or_else(|| reply.get("error").cloned().unwrap_or_else(|| wire::error("Unreadable answer"))),
        );
    }

    fn page_message(&self, client: &Rc<Client>, message: String) {
        let method = wire::method_of(&message);
        // Replies and pictures come only as fast as the client asks for them.
        if method.is_some_and(|method| method != "Page.screencastFrame") {
            client.view.charge(message.len());
        }
        match method {
            Some("Target.attachedToTarget") => {
                let event = parse(&message);
                return self.give(text(&event["params"]["sessionId"]), event["sessionId"].as_str(), client, message);
            }
            Some("Target.detachedFromTarget") => drop(self.forget(text(&parse(&message)["params"]["sessionId"]))),
            // It comes before the browser's own event, whose frame may not be a target.
            Some("Page.downloadWillBegin") => {
                let guid = text(&parse(&message)["params"]["guid"]).into();
                self.downloads.borrow_mut().insert(guid, client.view.clone());
            }
            _ => {}
        }
        client.send(message);
    }

    fn browser_event(&self, message: String) {
        let event = parse(&message);
        let (method, params) = (text(&event["method"]), &event["params"]);
        match method {
            "Target.detachedFromTarget" => {
                if let Some(client) = self.forget(text(&params["sessionId"])) {
                    client.send(wire::event(method, params));
                }
            }
            // The attacher's other news also comes in its replies.
            _ if event.get("sessionId").is_some() => {}
            "Target.attachedToTarget" if params["targetInfo"]["type"] != "browser" => self.place(params, message),
            "Target.targetCreated" => {
                self.adopt(&params["targetInfo"]);
                self.report(&params["targetInfo"]["targetId"], &message);
            }
            "Target.targetInfoChanged" => {
                let info = &params["targetInfo"];
                if let Some(target) = self.targets.borrow_mut().get_mut(text(&info["targetId"])) {
                    target.info = info.clone();
                }
                self.report(&info["targetId"], &message);
            }
            "Target.targetCrashed" => self.report(&params["targetId"], &message),
            "Target.targetDestroyed" => {
                self.report(&params["targetId"], &message);
                self.targets.borrow_mut().shift_remove(text(&params["targetId"]));
            }
            "Browser.downloadWillBegin" | "Browser.downloadProgress" => self.download_event(params, &message),
            _ => {}
        }
    }

    /// Chromium's own windows are in a context too, but are no lease's to see.
    fn adopt(&self, info: &Value) {
        let view = self.views.borrow().get(text(&info["browserContextId"])).cloned();
        if let Some(view) = view.filter(|_| info["type"] != "browser_ui") {
            let target = Target { view, info: info.clone(), top_level: false };
            self.targets.borrow_mut().entry(text(&info["targetId"]).into()).or_insert(target);
        }
    }

    fn report(&self, target: &Value, message: &str) {
        if let Some(Target { view, info, .. }) = self.targets.borrow().get(text(target)) {
            view.charge(message.len());
            view.send_if(message, |client| client.discovers(info));
        }
    }

    /// Every new target starts paused, on a session of ours. The newest socket that wants it paused is given that
    /// very session, so the common case costs no round trip. Any other socket is attached beside it.
    fn place(&self, params: &Value, message: String) {
        let (session, info) = (text(&params["sessionId"]), &params["targetInfo"]);
        self.adopt(info);
        let view = self.targets.borrow_mut().get_mut(text(&info["targetId"])).map(|target| {
            target.top_level = true;
            target.view.clone()
        });
        let mut clients = view.map_or_default(|view| view.clients());
        clients.retain(|client| client.attaches(info));
        let holder = clients.iter().rposition(|client| client.pauses_new_targets.get()).map(|at| clients.remove(at));
        clients.iter().for_each(|client| self.attach(client, info.clone(), drop));
        match holder {
            Some(client) => self.give(session, None, &client, message),
            None => self.release(None, session),
        }
    }

    /// Forgets a session with all its descendants, and tells whose it was.
    fn forget(&self, session: &str) -> Option<Rc<Client>> {
        let mut sessions = self.sessions.borrow_mut();
        let client = sessions.remove(session).map(|session| session.client);
        let mut gone = vec![session.to_owned()];
        while let Some(parent) = gone.pop() {
            self.abandon(|asked| asked == parent);
            gone.extend(sessions.extract_if(|_, child| child.parent.as_ref() == Some(&parent)).map(|(id, _)| id));
        }
        client
    }

    fn download_event(&self, params: &Value, message: &str) {
        let (guid, mut downloads) = (text(&params["guid"]), self.downloads.borrow_mut());
        if let Some(target) = self.targets.borrow().get(text(&params["frameId"])) {
            downloads.insert(guid.into(), target.view.clone());
        }
        let has_ended = params.get("state").is_some_and(|state| state != "inProgress");
        let view = if has_ended { downloads.remove(guid) } else { downloads.get(guid).cloned() };
        if let Some(view) = view {
            view.charge(message.len());
            view.send_if(message, |client| client.hears_downloads.get());
        }
    }
}

fn parse(message: &str) -> Value {
    serde_json::from_str(message).unwrap_or_default()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
