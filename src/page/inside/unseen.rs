//! Tells the script what only the debugger can see: listeners, and the closed shadow roots that the parser made.

use std::collections::BTreeMap;

use futures::future::join_all;
use serde::Deserialize;
use serde_json::{Value, json};

use super::document::Document;
use super::facts::Why;
use super::obstacles::Trouble;
use crate::page::Arg;

const POINTER_EVENTS: &[&str] = &[
    "click",
    "dblclick",
    "contextmenu",
    "mousedown",
    "mouseup",
    "pointerdown",
    "pointerup",
    "mouseenter",
    "mouseover",
    "pointerenter",
    "dragstart",
    "drop",
];
/// A node with more listeners is a framework's root, which listens on behalf of all that it holds.
const MAX_OWN_LISTENERS: usize = 40;
/// The rest wait for the next look.
const MAX_NODES_AT_ONCE: usize = 3_000;

#[derive(Deserialize)]
struct Listeners {
    listeners: Vec<Listener>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Listener {
    r#type: String,
    backend_node_id: Option<i64>,
}

impl Document {
    /// Tells whether a look would now differ.
    pub(super) async fn learn_listeners(&self) -> Result<bool, Trouble> {
        let (world, handle) = (&self.world, self.handle().await?);
        // Without `pierce`, it tells only of the listeners of the handle's own world.
        let query = json!({ "objectId": handle, "depth": -1, "pierce": true });
        let Listeners { listeners } = world.session.send("DOMDebugger.getEventListeners", query).await?;
        let mut events = BTreeMap::<i64, Vec<&str>>::new();
        for listener in &listeners {
            events.entry(listener.backend_node_id.unwrap_or_default()).or_default().push(&listener.r#type);
        }
        events.retain(|_, types| {
            types.len() <= MAX_OWN_LISTENERS && types.iter().any(|name| POINTER_EVENTS.contains(name))
        });
        self.listeners.borrow_mut().retain(|node| events.contains_key(node));
        let unknown = events.iter().filter(|(node, _)| !self.listeners.borrow().contains(node));
        let news: Vec<_> =
            unknown.map(|(node, types)| (*node, types.contains(&"drop"))).take(MAX_NODES_AT_ONCE).collect();
        let differs = self.learn(&news).await?;
        self.listeners.borrow_mut().extend(news.iter().map(|(node, _)| node));
        Ok(differs)
    }

    /// Asks about the hosts that the last look suspected. Tells whether a look would now differ.
    pub(super) async fn learn_closed_roots(&self) -> Result<bool, Trouble> {
        let suspects = self.world.handle("suspects", vec![]).await?.ok_or(Why::Stale)?;
        let describe = json!({
            "objectId": suspects,
            "functionDeclaration": "function () { return this }",
            "serializationOptions": { "serialization": "deep" },
        });
        let described = self.world.session.send::<Value>("Runtime.callFunctionOn", describe).await?;
        self.world.release();
        let hosts = described["result"]["deepSerializedValue"]["value"].as_array().into_iter().flatten();
        let roots = hosts.filter_map(|host| host["value"]["shadowRoot"]["value"]["backendNodeId"].as_i64());
        self.learn(&roots.map(|root| (root, false)).collect::<Vec<_>>()).await
    }

    /// Each node comes with whether it takes drops.
    async fn learn(&self, nodes: &[(i64, bool)]) -> Result<bool, Trouble> {
        if nodes.is_empty() {
            return Ok(false);
        }
        let handles = join_all(nodes.iter().map(|(node, _)| self.world.resolve(*node))).await;
        // A node may have gone, or belong to a frame, which does its own learning.
        let found =
            nodes.iter().zip(handles).filter_map(|((_, drops), handle)| Some((*drops, Arg::Object(handle.ok()?))));
        let (drops, handles): (Vec<bool>, Vec<Arg>) = found.unzip();
        let differs = self.ask_with("learn", [Arg::Value(drops.into())].into_iter().chain(handles).collect()).await;
        self.world.release();
        differs
    }

    async fn handle(&self) -> Result<String, Trouble> {
        Ok(self.world.handle("document", vec![]).await?.ok_or(Why::Stale)?)
    }
}
