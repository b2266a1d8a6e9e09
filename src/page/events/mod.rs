//! Keeping our picture of the browser up to date. Nothing here waits; an event that cannot be read is ignored.

mod documents;
mod network;

use serde::Deserialize;
use serde_json::Value;

use super::logins::backstage;
use super::pages::Pages;
use super::tab::{Expected, Life};
use super::targets::Attached;
use super::{Tab, dialog, downloads, guard, live, targets};
use crate::cdp::Event;

pub fn handle(pages: &Pages, event: &Event<'_>) {
    if !backstage::handle(pages, event) && route(pages, event).is_some() {
        pages.changed.notify();
    }
}

fn route(pages: &Pages, event: &Event<'_>) -> Option<()> {
    let from = match event.session_id {
        Some(session_id) => Some(pages.attached.borrow().get(session_id)?.clone()),
        None => None,
    };
    match (event.method, &from) {
        ("Target.attachedToTarget", from) => targets::attached(pages, event, from.as_ref()),
        ("Target.detachedFromTarget", _) => targets::detached(pages, event),
        ("Oyster.denied" | "Oyster.unreachable", None) => pages.refusals.note(event, pages.runtime.now()),
        ("Browser.downloadWillBegin", None) => downloads::began_in_browser(pages, event),
        ("Page.downloadWillBegin", Some(_)) if pages.guest.is_some() => downloads::began_in_browser(pages, event),
        ("Fetch.requestPaused", from) => guard::paused(pages, from.as_ref(), event),
        ("Page.screencastFrame", Some(from)) => live::pictured(pages, &from.session, event),
        (_, Some(from)) => in_tab(pages, from.tab.as_ref()?, from, event),
        _ => None,
    }
}

fn in_tab(pages: &Pages, tab: &Tab, from: &Attached, event: &Event<'_>) -> Option<()> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Chooser {
        frame_id: String,
        backend_node_id: i64,
    }
    #[derive(Deserialize)]
    struct Drag {
        data: Value,
    }
    #[derive(Deserialize)]
    struct WindowOpen {
        url: String,
    }
    match event.method {
        method if method.starts_with("Network.") => return network::handle(pages, tab, event),
        "Runtime.consoleAPICalled" | "Runtime.exceptionThrown" => return tab.console.borrow_mut().hear(pages, event),
        "Runtime.bindingCalled" if pages.is_hushed.get() && pages.passwords.note(&*pages.keeper, event).is_some() => {}
        "Runtime.bindingCalled" => return downloads::asked_for(pages, tab, &from.session, event),
        "Page.javascriptDialogOpening" => return dialog::opened(pages, tab, event),
        "Page.javascriptDialogClosed" => return dialog::closed(tab, event),
        "Page.windowOpen" => {
            let blank = event.params::<WindowOpen>()?.url.starts_with("about:");
            tab.expecting.replace(Some(Expected::Popup { blank }));
        }
        "Page.fileChooserOpened" => {
            let Chooser { frame_id, backend_node_id } = event.params()?;
            tab.chooser.set(Some((frame_id, backend_node_id)));
        }
        "Input.dragIntercepted" => tab.drag.set(Some(event.params::<Drag>()?.data)),
        "Inspector.targetCrashed" => {
            tab.tree.borrow_mut().remove_session(&from.session);
            if from.session == tab.session {
                tab.life.set(Life::Crashed);
                tab.loading.borrow_mut().cancelled();
                tab.dialog.take();
            }
        }
        "Inspector.targetReloadedAfterCrash" if from.session == tab.session => tab.life.set(Life::Alive),
        _ => return documents::handle(pages, tab, from, event),
    }
    Some(())
}
