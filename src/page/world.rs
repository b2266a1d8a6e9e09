//! Calling our script in a frame's isolated world, where the page can neither see it nor replace its builtins.

use std::rc::Rc;
use std::sync::LazyLock;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::inside;
use crate::cdp::{Error, Session};

const HANDLES: &str = "oyster";

/// All that runs in the isolated world of each new document.
pub fn script() -> &'static str {
    static SCRIPT: LazyLock<String> =
        LazyLock::new(|| [inside::script(), include_str!("downloads/hold.js")].join(";\n"));
    &SCRIPT
}

/// Like [`Session::send`], its calls go out at once.
#[derive(Clone)]
pub struct World {
    pub session: Session,
    pub frame_id: String,
    pub context_id: i64,
    /// Unlike `context_id`, no other process reuses it.
    pub(super) unique_id: Option<Rc<str>>,
    pub serial: u32,
}

/// How a world's script speaks unasked.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct BindingCalled {
    pub name: String,
    pub payload: String,
    pub execution_context_id: i64,
}

pub enum Arg {
    Value(Value),
    /// A handle from the same world.
    Object(String),
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Evaluated<T> {
    result: Remote<T>,
    exception_details: Option<Thrown>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Remote<T> {
    value: Option<T>,
    object_id: Option<String>,
}

#[derive(Deserialize)]
struct Thrown {
    exception: Option<Described>,
}

#[derive(Deserialize)]
struct Described {
    description: Option<String>,
}

impl World {
    /// Runs a script, awaits it, and gives its value.
    pub fn evaluate<T: DeserializeOwned>(&self, script: String) -> impl Future<Output = Result<T, Error>> + use<T> {
        let mut params = json!({"returnByValue": true});
        params["expression"] = script.into();
        let remote = self.send::<T>("Runtime.evaluate", "contextId", params);
        async { remote.await?.into_value() }
    }

    /// Runs `oyster[name](...args)`, awaits it, and gives its value.
    pub fn call_with<T: DeserializeOwned>(
        &self,
        name: &str,
        args: Vec<Arg>,
    ) -> impl Future<Output = Result<T, Error>> + use<T> {
        self.run(&method(name), args)
    }

    /// Like [`Self::call_with`], for a result that stays in the page until [`Self::release`].
    pub fn handle(&self, name: &str, args: Vec<Arg>) -> impl Future<Output = Result<Option<String>, Error>> + use<> {
        self.hold(&method(name), args, HANDLES)
    }

    /// A handle to a node.
    pub fn resolve(&self, backend_node_id: i64) -> impl Future<Output = Result<String, Error>> + use<> {
        #[derive(Deserialize)]
        struct Resolved {
            object: Remote<()>,
        }
        let params =
            json!({"backendNodeId": backend_node_id, "executionContextId": self.context_id, "objectGroup": HANDLES});
        let reply = self.session.send::<Resolved>("DOM.resolveNode", params);
        async { reply.await?.object.object_id.ok_or(Error::Malformed) }
    }

    pub fn release(&self) {
        self.session.tell("Runtime.releaseObjectGroup", json!({"objectGroup": HANDLES}));
    }

    /// Runs any function, given as source.
    pub(super) fn run<T: DeserializeOwned>(
        &self,
        function: &str,
        args: Vec<Arg>,
    ) -> impl Future<Output = Result<T, Error>> + use<T> {
        let remote = self.invoke::<T>(function, args, None);
        async { remote.await?.into_value() }
    }

    pub(super) fn hold(
        &self,
        function: &str,
        args: Vec<Arg>,
        group: &str,
    ) -> impl Future<Output = Result<Option<String>, Error>> + use<> {
        let remote = self.invoke::<Value>(function, args, Some(group));
        async { Ok(remote.await?.object_id) }
    }

    fn invoke<T: DeserializeOwned>(
        &self,
        function: &str,
        args: Vec<Arg>,
        group: Option<&str>,
    ) -> impl Future<Output = Result<Remote<T>, Error>> + use<T> {
        let mut params = json!({"functionDeclaration": function});
        params["arguments"] = args.into_iter().map(Arg::into_json).collect();
        match group {
            Some(group) => params["objectGroup"] = group.into(),
            None => params["returnByValue"] = true.into(),
        }
        self.send("Runtime.callFunctionOn", "executionContextId", params)
    }

    /// Each command has its own name for a context's id.
    fn send<T: DeserializeOwned>(
        &self,
        command: &str,
        id_name: &str,
        mut params: Value,
    ) -> impl Future<Output = Result<Remote<T>, Error>> + use<T> {
        (params["awaitPromise"], params["silent"]) = (true.into(), true.into());
        match &self.unique_id {
            Some(unique_id) => params["uniqueContextId"] = (**unique_id).into(),
            None => params[id_name] = self.context_id.into(),
        }
        let reply = self.session.send::<Evaluated<T>>(command, params);
        async { reply.await?.into_result() }
    }
}

/// Runs a script in a page's own world, awaits it, and gives its value.
pub async fn evaluate<T: DeserializeOwned>(session: &Session, script: &str) -> Result<T, Error> {
    let params = json!({"expression": script, "awaitPromise": true, "returnByValue": true});
    session.send::<Evaluated<T>>("Runtime.evaluate", params).await?.into_result()?.into_value()
}

impl<T> Evaluated<T> {
    fn into_result(self) -> Result<Remote<T>, Error> {
        let Some(Thrown { exception }) = self.exception_details else { return Ok(self.result) };
        let description = exception.and_then(|exception| exception.description).unwrap_or_default();
        Err(Error::Threw { message: Error::brief(&description) })
    }
}

impl<T: DeserializeOwned> Remote<T> {
    fn into_value(self) -> Result<T, Error> {
        self.value.map_or_else(|| T::deserialize(Value::Null).map_err(|_| Error::Malformed), Ok)
    }
}

impl Arg {
    fn into_json(self) -> Value {
        let (key, value) = match self {
            Self::Value(value) => ("value", value),
            Self::Object(object_id) => ("objectId", object_id.into()),
        };
        Value::from_iter([(key, value)])
    }
}

fn method(name: &str) -> String {
    format!("(...args) => globalThis.oyster.{name}(...args)")
}
