//! Frames, documents and worlds, as they come and go.

use serde::Deserialize;

use crate::cdp::Event;
use crate::page::frames::FrameInfo;
use crate::page::guest::visit;
use crate::page::loading::Course;
use crate::page::pages::Pages;
use crate::page::tab::Expected;
use crate::page::targets::{self, Attached};
use crate::page::{Frame, Tab, World, forms, guard, logins};

/// The fields of every event about one frame.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct AboutFrame<'a> {
    frame_id: &'a str,
    parent_frame_id: Option<String>,
    loader_id: &'a str,
    navigation_type: &'a str,
    disposition: &'a str,
    reason: &'a str,
    url: String,
}

pub fn handle(pages: &Pages, tab: &Tab, from: &Attached, event: &Event<'_>) -> Option<()> {
    let is_page = from.session == tab.session;
    match event.method {
        "Runtime.executionContextCreated" => return world_created(pages, tab, from, event),
        "Runtime.executionContextDestroyed" => {
            #[derive(Deserialize)]
            #[serde(rename_all = "camelCase")]
            struct Destroyed<'a> {
                execution_context_unique_id: &'a str,
            }
            let gone = event.params::<Destroyed>()?.execution_context_unique_id;
            tab.tree.borrow_mut().forget_worlds(|world| world.unique_id.as_deref() == Some(gone));
        }
        "Runtime.executionContextsCleared" => {
            tab.tree.borrow_mut().forget_worlds(|world| world.session == from.session)
        }
        "Page.frameNavigated" => return committed(pages, tab, from, event),
        "Page.domContentEventFired" if is_page => tab.loading.borrow_mut().parsed(pages.runtime.now()),
        "Page.loadEventFired" if is_page => tab.loading.borrow_mut().loaded(),
        method if method.starts_with("Page.") => return about_frame(pages, tab, from, method, event.params()?),
        _ => return None,
    }
    Some(())
}

fn about_frame(pages: &Pages, tab: &Tab, from: &Attached, method: &str, about: AboutFrame<'_>) -> Option<()> {
    let is_main = about.frame_id == tab.target_id;
    let (mut tree, mut loading) = (tab.tree.borrow_mut(), tab.loading.borrow_mut());
    match method {
        "Page.frameAttached" => tree.put(Frame {
            id: about.frame_id.into(),
            parent: about.parent_frame_id,
            session: from.session.clone(),
            url: "about:blank".into(),
            is_root: false,
            document: pages.serials.next(),
        }),
        // It lives on in another process, whose session tells of it.
        "Page.frameDetached" if about.reason == "swap" => {
            if tree.get(about.frame_id)?.session == from.session {
                tree.remove_children(about.frame_id);
            }
        }
        "Page.frameDetached" => {
            tree.remove(about.frame_id);
            tab.traffic.borrow_mut().forget_frame(about.frame_id);
        }
        "Page.navigatedWithinDocument" => {
            tree.set_url(about.frame_id, &about.url);
            tab.pace.moved_within_document(pages.runtime.now());
            if is_main {
                loading.moved_within_document();
            }
        }
        "Page.frameRequestedNavigation" => match about.disposition {
            "currentTab" if is_main => {
                loading.requested(pages.runtime.now());
                tab.visit.asked_to_leave_at.set(pages.runtime.now());
                if about.reason == "formSubmissionGet" {
                    tab.forms.asked_by_get(&about.url);
                }
            }
            "newTab" | "newWindow" => {
                tab.expecting.replace(Some(Expected::Popup { blank: false }));
                tab.followed_link_at.set(Some(pages.runtime.now()));
            }
            _ => return None,
        },
        "Page.frameStartedNavigating" if is_main => {
            let course = match about.navigation_type {
                "sameDocument" | "historySameDocument" => Course::SameDocument,
                "historyDifferentDocument" => Course::Certain,
                _ => Course::NewDocument,
            };
            loading.started(about.loader_id, course);
            if course != Course::SameDocument {
                visit::setting_out(pages, tab, about.navigation_type == "differentDocument");
            }
        }
        "Page.frameStoppedLoading" if is_main => loading.stopped(),
        _ => return None,
    }
    Some(())
}

fn committed(pages: &Pages, tab: &Tab, from: &Attached, event: &Event<'_>) -> Option<()> {
    #[derive(Deserialize)]
    struct Navigated<'a> {
        frame: FrameInfo,
        r#type: &'a str,
    }
    let Navigated { frame, r#type } = event.params()?;
    let restored = r#type == "BackForwardCacheRestore";
    let is_root = from.is_root(&frame.id);
    {
        let mut tree = tab.tree.borrow_mut();
        tree.remove_children(&frame.id);
        if !restored {
            tree.forget_worlds(|world| world.frame_id == frame.id);
        }
        tree.put(Frame {
            id: frame.id.clone(),
            parent: frame.parent_id.clone(),
            session: from.session.clone(),
            url: frame.url(),
            is_root,
            document: pages.serials.next(),
        });
    }
    if is_root {
        // The document may be in a new process, which must be told of our world's own policy.
        from.session.tell("Page.createIsolatedWorld", tab.world_params(&frame.id));
    }
    if from.session == tab.session && frame.unreachable_url.is_none() {
        logins::visited(pages, &frame.url());
    }
    if frame.id == tab.target_id {
        tab.console.borrow_mut().close_the_past();
        tab.dialogs_opened.set(0);
        guard::weigh_uploads(pages, tab, 0);
        if let Some(popup) = from.tab.clone().filter(|tab| tab.is_blank_popup.get()) {
            guard::vet_popup(pages, popup);
        }
        tab.loading.borrow_mut().committed(&frame.loader_id, restored, pages.runtime.now());
        tab.traffic.borrow_mut().keep_only(&frame.loader_id);
        forms::committed(pages, tab, &frame.loader_id);
        visit::arrived(pages, tab);
        tab.leaving.set(false);
    }
    if restored {
        targets::read_frames(pages, from);
    }
    Some(())
}

fn world_created(pages: &Pages, tab: &Tab, from: &Attached, event: &Event<'_>) -> Option<()> {
    #[derive(Deserialize)]
    struct Created {
        context: Context,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Context {
        id: i64,
        name: String,
        unique_id: String,
        aux_data: Owner,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Owner {
        frame_id: String,
    }
    let Context { id, name, unique_id, aux_data } = event.params::<Created>()?.context;
    (name == pages.world_name).then(|| {
        tab.tree.borrow_mut().put_world(World {
            session: from.session.clone(),
            frame_id: aux_data.frame_id,
            context_id: id,
            unique_id: Some(unique_id.into()),
            serial: pages.serials.next(),
        });
    })
}
