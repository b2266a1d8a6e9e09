//! Tells the script what only the debugger can see: listeners, and the closed shadow roots that the parser made.

use std::collections::BTreeMap;

use futures::future::join_all;
use serde::Deserialize;
use serde_json::{Value, json};

use super::document::Document;
use super::facts::Why;
use super::obstacles::Trouble;
use crate::cdp;
use crate::page::{Arg, Cx, Frame};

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
    pub(super) async fn learn_listeners(&self, cx: &Cx<'_>) -> Result<bool, Trouble> {
        let (world, handle) = (&self.world, self.page_handle(cx).await?);
        let query = json!({ "objectId": handle, "depth": -1, "pierce": true });
        let Listeners { listeners } = world.session.send("DOMDebugger.getEventListeners", query).await?;
        let mut events = BTreeMap::<i64, Vec<&str>>::new();
        for listener in &listeners {
            events.entry(listener.backend_node_id.unwrap_or_default()).or_default().push(&listener.r#type);
        }
        events.retain(|_, types| {
            types.len() <= MAX_OWN_LISTENERS && types.iter().any(|name| POINTER_EVENTS.contains(name))
        });
        let mut known = self.listeners.borrow().clone().unwrap_or_default();
        known.retain(|node| events.contains_key(node));
        let unknown = events.iter().filter(|(node, _)| !known.contains(node));
        let news: Vec<_> =
            unknown.map(|(node, types)| (*node, types.contains(&"drop"))).take(MAX_NODES_AT_ONCE).collect();
        let differs = self.learn(&news).await?;
        known.extend(news.iter().map(|(node, _)| node));
        self.listeners.replace(Some(known));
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

    /// The document as the page's own world has it. Chromium corrupts a node's wrappers, and the renderer later crashes,
    /// if it is asked in one world about a listener that another put on that node. So no script of ours listens on one.
    pub(super) async fn page_handle(&self, cx: &Cx<'_>) -> Result<String, Trouble> {
        // A frame's first document hands its world on to the next.
        let Frame { document: current, is_root, .. } = cx.tab.frame(&self.world.frame_id).ok_or(Why::Stale)?;
        if let Some((_, handle)) = self.page_handle.borrow().clone().filter(|(document, _)| *document == current) {
            return Ok(handle);
        }
        // A page cannot redefine `document`, but a session's default context is only its top frame's.
        let (method, params, key) = if is_root {
            ("Runtime.evaluate", json!({ "expression": "document" }), "result")
        } else {
            let node = self.describe("document", vec![]).await?;
            ("DOM.resolveNode", json!({ "backendNodeId": node.backend_node_id }), "object")
        };
        let answer: Value = self.world.session.send(method, params).await?;
        let handle = answer[key]["objectId"].as_str().ok_or(cdp::Error::Malformed)?.to_owned();
        self.page_handle.replace(Some((current, handle.clone())));
        Ok(handle)
    }
}
