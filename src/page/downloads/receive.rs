//! Getting a download's bytes over CDP alone, so that it works on a remote browser and touches no disk there.

use std::cell::Cell;
use std::future::ready;
use std::mem::DropGuard;
use std::rc::Rc;

use futures::stream::{self, LocalBoxStream};
use futures::{FutureExt, StreamExt, TryStreamExt};
use serde::Deserialize;
use serde_json::json;

use super::kind::{self, UNKNOWN_TYPE};
use super::{BINDING, KEEP_BINDING, failed};
use crate::cdp::{Event, Session};
use crate::operation::bounds::MAX_URL_CHARS;
use crate::operation::{Body, Failure, File};
use crate::page::guard::{self, Paused};
use crate::page::guest::visit;
use crate::page::pages::Pages;
use crate::page::roster::Holder;
use crate::page::tab::Expected;
use crate::page::world::BindingCalled;
use crate::page::{Arg, Tab, World, shown, tabs};
use crate::port::{Millis, Runtime};

const STALL_MS: Millis = 60_000;

type Pieces = LocalBoxStream<'static, Result<Vec<u8>, Failure>>;

/// A link with `download` was followed. Nothing else tells of that until its response comes.
pub fn asked_for(pages: &Pages, tab: &Tab, session: &Session, event: &Event<'_>) -> Option<()> {
    let BindingCalled { name, payload, execution_context_id } = event.params()?;
    match name.as_str() {
        BINDING => drop(tab.expecting.replace(Some(Expected::Download { name: shown(&*tab.keeper, &payload, 200) }))),
        KEEP_BINDING => {
            let (url, name): (String, String) = serde_json::from_str(&payload).ok()?;
            let is_caller = |world: &World| world.session == *session && world.context_id == execution_context_id;
            let frame = tab.frames().into_iter().find(|frame| tab.tree.borrow().world(frame).is_some_and(is_caller))?;
            take_from_page(pages, pages.tab(tab.id)?, frame.id, url, &name)?;
        }
        _ => return None,
    }
    Some(())
}

/// Takes a held response that is a download, and tells whether it was one.
pub fn take_response(pages: &Pages, tab: Rc<Tab>, session: &Session, paused: &Paused) -> bool {
    if !matches!(paused.response_status_code, Some(200..=203 | 206..=299)) || visit::is_unattended(pages, &tab) {
        return false;
    }
    // A `download` link's request is unknown to the Network domain, as a popup's very first may be.
    let is_link = paused.network_id.is_none() && !tab.is_blank_popup.get();
    let holds_tab = !is_link && paused.frame_id == tab.target_id;
    let disposition = paused.header("content-disposition");
    let content_type = paused.header("content-type").and_then(kind::essence);
    if !is_link && !kind::is_saved(disposition, content_type.as_deref(), holds_tab) {
        return false;
    }
    if is_link {
        pages.downloads.claim(&paused.request.url);
        tab.pace.downloaded(pages.runtime.now());
    }
    let name = kind::name(&pages.keeper.mask(), disposition, &take_expected_name(&tab), &paused.request.url);
    let Some(index) = pages.downloads.begin(pages, &tab, &name, holds_tab) else {
        guard::fail(session, paused, "Aborted");
        return true;
    };
    // The declared length is of the encoded body, and we are given the decoded one.
    let length = paused.header("content-length").filter(|_| paused.header("content-encoding").is_none());
    let length = length.and_then(|length| length.trim().parse().ok());
    let (session, request_id, network_id) = (session.clone(), paused.request_id.clone(), paused.network_id.clone());
    let network_id = network_id.unwrap_or_default();

    pages.spawn(async move |pages| {
        #[derive(Deserialize)]
        struct Taken {
            stream: String,
        }
        let taken = session.send("Fetch.takeResponseBodyAsStream", json!({"requestId": request_id}));
        let cancel = {
            let session = session.clone();
            async move {
                session.call("Fetch.failRequest", json!({"requestId": request_id, "errorReason": "Aborted"})).await
            }
        };
        let cancel = cancel.map(|reply| reply.is_ok()).boxed_local().shared();
        let receiving = async {
            let Taken { stream } = taken.await?;
            // The stream of a request that its page gave up ends as if it were complete, but cannot then be cancelled.
            let check = stream::once(cancel.clone()).filter(|was_held| ready(!was_held));
            let pieces = crate::page::stream::pieces(session, stream)
                .chain(check.map(|_| Err(failed("The page went elsewhere."))));
            shelve(pages, name, content_type, whole(pieces.boxed_local(), length, pages.runtime.clone())).await
        };
        let outcome = receiving.await;
        tab.traffic.borrow_mut().end(&network_id, None, pages.runtime.now());
        cancel.await;
        if tab.loading.borrow().is_pending(&network_id) {
            tab.loading.borrow_mut().cancelled();
        }
        if tab.is_blank_popup.get() {
            tabs::discard(pages, &tab);
        }
        pages.downloads.end(pages, &tab, index, outcome);
    });
    true
}

/// Chromium has met a download that no response of ours held: a `blob:` or `data:` URL, or a service worker's answer.
pub fn began_in_browser(pages: &Pages, event: &Event<'_>) -> Option<()> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Began {
        guid: String,
        frame_id: String,
        url: String,
        suggested_filename: String,
    }
    let Began { guid, frame_id, url, suggested_filename } = event.params()?;
    let tab = pages.tab_with_frame(&frame_id).filter(|tab| !visit::is_unattended(pages, tab))?;
    if pages.downloads.was_claimed(&url) {
        return None;
    }
    tab.pace.downloaded(pages.runtime.now());
    if pages.guest.is_some() && tab.holder != Holder::Host {
        // A guest cannot forbid downloads, since that would stop the host's too.
        pages.browser.tell("Browser.cancelDownload", json!({"guid": guid}));
    }
    take_from_page(pages, tab, frame_id, url, &suggested_filename)
}

fn take_from_page(pages: &Pages, tab: Rc<Tab>, frame_id: String, mut url: String, name: &str) -> Option<()> {
    take_expected_name(&tab);
    let name = kind::name(&pages.keeper.mask(), None, name, "");
    let index = pages.downloads.begin(pages, &tab, &name, false)?;
    if url.len() > MAX_URL_CHARS {
        url.clear();
    }
    let is_repeatable = !url.starts_with("http") || !tab.traffic.borrow().last_document_was_posted;
    pages.spawn(async move |pages| {
        let outcome = match is_repeatable {
            true => from_page(pages, &tab, &frame_id, url, name).await,
            false => Err(failed("It answered a form with large files, or came by a route that cannot be captured.")),
        };
        if tab.is_blank_popup.get() {
            tabs::discard(pages, &tab);
        }
        pages.downloads.end(pages, &tab, index, outcome);
    });
    Some(())
}

async fn from_page(pages: &Pages, tab: &Tab, frame_id: &str, url: String, name: String) -> super::Outcome {
    #[derive(Deserialize)]
    struct Resolved {
        uuid: String,
    }
    let world = tab.world(frame_id).await?;
    let group = format!("download-{}", tab.serials.next());
    let _held =
        DropGuard::new((), |()| world.session.tell("Runtime.releaseObjectGroup", json!({"objectGroup": group})));
    let taking = world.hold("(url) => globalThis.oysterTakeDownload(url)", vec![Arg::Value(url.into())], &group);
    let blob = pages.runtime.within(STALL_MS, taking).await.transpose()?.flatten();
    let blob = blob.ok_or_else(|| failed("The browser could not read it."))?;
    let facts = world.run::<(String, u64)>("(blob) => [blob.type, blob.size]", vec![Arg::Object(blob.clone())]);
    // Chromium would pass a blob with a text type as a string, and spoil bytes that are not UTF-8.
    let untyped = world.hold("(blob) => new Blob([blob])", vec![Arg::Object(blob)], &group);
    let (content_type, length) = facts.await?;
    let Resolved { uuid } = world.session.send("IO.resolveBlob", json!({"objectId": untyped.await?})).await?;
    let pieces = crate::page::stream::pieces(world.session.clone(), format!("blob:{uuid}"));
    shelve(pages, name, kind::essence(&content_type), whole(pieces, Some(length), pages.runtime.clone())).await
}

fn take_expected_name(tab: &Tab) -> String {
    match tab.expecting.borrow_mut().take_if(|expected| matches!(expected, Expected::Download { .. })) {
        Some(Expected::Download { name }) => name,
        _ => String::new(),
    }
}

async fn shelve(pages: &Pages, name: String, content_type: Option<String>, pieces: Pieces) -> super::Outcome {
    let content_type = content_type.unwrap_or_else(|| UNKNOWN_TYPE.into());
    pages.keeper.shelve(File::new(name, content_type, Body::Stream(pieces))).await
}

/// Fails a stream that stalls, or that ends short of its declared length.
fn whole(pieces: Pieces, length: Option<u64>, runtime: Rc<dyn Runtime>) -> Pieces {
    let received = Rc::new(Cell::new(0));
    let next = move |mut pieces: Pieces| {
        let (runtime, received) = (runtime.clone(), received.clone());
        async move {
            match runtime.within(STALL_MS, pieces.try_next()).await.ok_or_else(|| failed("It stalled."))?? {
                Some(piece) => {
                    received.update(|bytes| bytes + piece.len() as u64);
                    Ok(Some((piece, pieces)))
                }
                None if length.is_some_and(|length| received.get() < length) => Err(failed("It was cut short.")),
                None => Ok(None),
            }
        }
    };
    stream::try_unfold(pieces, next).boxed_local()
}
