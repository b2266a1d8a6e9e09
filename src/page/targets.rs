//! Taking charge of each page, frame and worker as it appears. Chromium holds a new one still until we let it run.

use std::rc::Rc;

use serde::Deserialize;
use serde_json::{Value, json};

use super::frames::FrameTree;
use super::logins::backstage;
use super::pages::Pages;
use super::roster::MAX_TABS;
use super::tab::{Expected, Life};
use super::{Frame, Guard, Tab, downloads, emulation, guard, inside, logins, tabs, world};
use crate::cdp::{Event, Session};
use crate::operation::Failure;
use crate::operation::action::{PageEvent, Popups};
use crate::port::Millis;

/// A target beyond this is never let run.
const MAX_ATTACHED: usize = 2_000;
const RESUME_MS: Millis = 1_000;

#[derive(Clone)]
pub struct Attached {
    pub session: Session,
    /// A shared worker or a service worker belongs to no tab.
    pub tab: Option<Rc<Tab>>,
    /// The session that announced it, whose end is its end too.
    parent: Option<String>,
    /// The top frame of a page or frame target.
    root: Option<String>,
}

impl Attached {
    pub fn has_frames_of(&self, tab: &Tab) -> bool {
        self.root.is_some() && self.tab.as_ref().is_some_and(|own| own.id == tab.id)
    }

    pub fn is_root(&self, frame_id: &str) -> bool {
        self.root.as_deref() == Some(frame_id)
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TargetInfo {
    target_id: String,
    r#type: String,
    url: String,
    opener_id: Option<String>,
    parent_frame_id: Option<String>,
    browser_context_id: Option<String>,
}

/// Attaches to what the browser already holds, and to all that it will.
pub async fn survey(pages: &Pages) -> Result<(), Failure> {
    let kinds: &[&str] = match pages.guard {
        Guard::Wire => &["page"],
        Guard::Intercept => &["page", "shared_worker", "service_worker"],
    };
    let guarded = guard::intercept_browser(pages);
    // Chromium announces the existing targets before it answers.
    let surveyed = pages.browser.call("Target.setAutoAttach", auto_attach(kinds));
    let browser = |method, params| pages.browser.tell(method, in_context(pages, params));
    // Nothing is written to the browser's disk: `downloads` takes the bytes on their way in.
    browser("Browser.setDownloadBehavior", json!({"behavior": "deny", "eventsEnabled": true}));
    // All contexts share one clipboard.
    browser("Browser.setPermission", json!({"permission": {"name": "clipboard-read"}, "setting": "denied"}));
    if let Some(guarded) = guarded {
        guarded.await?;
    }
    surveyed.await?;
    pages.is_surveyed.set(true);
    pages.roster.borrow_mut().retain(|id| pages.tab(id).is_some());
    tabs::selected(pages).await?;
    pages.remember();
    Ok(())
}

pub fn in_context(pages: &Pages, mut params: Value) -> Value {
    if let Some(context) = &pages.context {
        params["browserContextId"] = context.as_str().into();
    }
    params
}

fn auto_attach(kinds: &[&str]) -> Value {
    let filter: Value = kinds.iter().map(|kind| json!({"type": kind})).collect();
    json!({"autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true, "filter": filter})
}

pub fn attached(pages: &Pages, event: &Event<'_>, parent: Option<&Attached>) -> Option<()> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Params<'a> {
        session_id: &'a str,
        target_info: TargetInfo,
    }
    let Params { session_id, target_info: target } = event.params()?;
    if parent.is_none() && pages.context.is_some() && target.browser_context_id != pages.context {
        // Another lease's. Chromium cannot attach by context, and resuming it is for its own guard to do.
        pages.browser.tell("Target.detachFromTarget", json!({"sessionId": session_id}));
        return None;
    }
    if pages.attached.borrow().len() >= MAX_ATTACHED {
        return None;
    }
    let session = pages.browser.with_id(session_id);
    let is_tab = target.opener_id.is_some() || pages.roster.borrow().find(&target.target_id).is_some();
    if parent.is_none() && !is_tab && backstage::is_marked(&target.url) {
        backstage::attached(pages, session, &target.target_id);
        return None;
    }
    let tab = match target.r#type.as_str() {
        "page" => Some(seat(pages, &session, &target)?),
        _ => parent.and_then(|parent| parent.tab.clone()),
    };
    let has_frames = matches!(target.r#type.as_str(), "page" | "iframe");
    let attached = Attached {
        session: session.clone(),
        tab,
        parent: event.session_id.map(Into::into),
        root: has_frames.then(|| target.target_id.clone()),
    };
    pages.attached.borrow_mut().insert(session_id.into(), attached.clone());

    // A dedicated worker's requests are intercepted with its page's.
    if target.r#type != "worker" {
        guard::intercept(pages, &attached);
    }
    if let Some(tab) = &attached.tab {
        // The log needs no bodies, so Chromium need neither keep nor send them.
        session
            .tell("Network.enable", json!({"maxTotalBufferSize": 1, "maxResourceBufferSize": 1, "maxPostDataSize": 1}));
        if has_frames {
            prepare_frames(pages, tab, &session, &target);
        }
        if tab.is_inherited {
            // Chromium would replay what was logged before, perhaps while a person had the page.
            session.tell("Runtime.discardConsoleEntries", json!({}));
        }
        session.tell("Runtime.enable", json!({}));
    }
    session.tell("Target.setAutoAttach", auto_attach(&["iframe", "worker"]));
    if let Some(tab) = attached.tab.as_ref().filter(|_| has_frames) {
        if tab.is_inherited {
            session.tell("Page.createIsolatedWorld", tab.world_params(&target.target_id));
        }
        read_frames(pages, &attached);
    }
    session.tell("Runtime.runIfWaitingForDebugger", json!({}));
    Some(())
}

/// Makes a tab of a page, or closes the page if there is no room for it.
fn seat(pages: &Pages, session: &Session, target: &TargetInfo) -> Option<Rc<Tab>> {
    let known = pages.roster.borrow().find(&target.target_id);
    if known.is_none() && pages.tabs.borrow().len() >= MAX_TABS {
        // It may share its opener's process, which stands still until it runs. Its requests are never let through.
        session.tell("Fetch.enable", json!({}));
        let resumed = session.call("Runtime.runIfWaitingForDebugger", json!({}));
        let params = json!({"targetId": target.target_id});
        pages.spawn(async move |pages| {
            pages.runtime.within(RESUME_MS, resumed).await;
            pages.browser.tell("Target.closeTarget", params);
        });
        pages.news.tell_anyone(PageEvent::PopupRefused);
        return None;
    }
    let id = known.unwrap_or_else(|| pages.roster.borrow_mut().add(&target.target_id));
    let tab = Rc::new(Tab::new(pages, id, session.clone(), &target.target_id, &target.url));
    pages.tabs.borrow_mut().insert(id, tab.clone());
    tab.traffic.borrow_mut().is_hushed = pages.is_hushed.get();
    if pages.is_surveyed.get() {
        if target.opener_id.is_some() || pages.opening.get() == 0 {
            welcome_popup(pages, &tab, target);
        }
        pages.remember();
    }
    Some(tab)
}

fn welcome_popup(pages: &Pages, popup: &Tab, target: &TargetInfo) {
    let opener = pages.find_tab(|tab| match &target.opener_id {
        Some(opener_id) => tab.target_id == *opener_id,
        None => matches!(*tab.expecting.borrow(), Some(Expected::Popup { .. })),
    });
    let expected = opener.and_then(|opener| opener.expecting.take());
    if !matches!(expected, Some(Expected::Popup { blank: true })) {
        popup.loading.borrow_mut().requested(pages.runtime.now());
        popup.is_blank_popup.set(true);
    }
    if pages.options.popups != Some(Popups::Report) || pages.is_hushed.get() {
        pages.roster.borrow_mut().select(popup.id);
    }
    pages.news.tell_of_popup(popup.id);
}

fn prepare_frames(pages: &Pages, tab: &Tab, session: &Session, target: &TargetInfo) {
    if *session == tab.session {
        emulation::screen(session, &pages.options);
    } else {
        tab.tree.borrow_mut().put(Frame {
            id: target.target_id.clone(),
            parent: target.parent_frame_id.clone(),
            session: session.clone(),
            url: target.url.clone(),
            is_root: true,
            document: pages.serials.next(),
        });
    }
    emulation::surroundings(session, &pages.options);
    if tab.is_inherited {
        // Tells of a crash that came before us. It would take a process that has yet to start for one, too.
        session.tell("Inspector.enable", json!({}));
    }
    session.tell("Page.enable", json!({}));
    session.tell("Page.setInterceptFileChooserDialog", json!({"enabled": true}));
    for name in [downloads::BINDING, inside::Passwords::BINDING] {
        session.tell("Runtime.addBinding", json!({"name": name, "executionContextName": pages.world_name}));
    }
    // A tab that we opened is blank until it navigates, and a look at it installs the script on demand.
    let at_once = tab.is_inherited || tab.is_blank_popup.get() || target.opener_id.is_some() || *session != tab.session;
    let add_script = |params| session.tell("Page.addScriptToEvaluateOnNewDocument", params);

    add_script(json!({"source": world::script(), "worldName": pages.world_name, "runImmediately": at_once}));
    add_script(json!({"source": inside::probe(), "runImmediately": at_once}));
}

/// Learns of the frames that no event will announce, because they were there before us.
pub fn read_frames(pages: &Pages, attached: &Attached) {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Answer {
        frame_tree: FrameTree,
    }
    let Attached { session, tab: Some(tab), .. } = attached.clone() else { return };
    let answer = session.send::<Answer>("Page.getFrameTree", json!({}));
    let document = tab.document();
    pages.spawn(async move |pages| {
        let answer = answer.await.ok().filter(|_| tab.document() == document);
        let missed = answer.as_ref().map(|answer| &answer.frame_tree.frame).filter(|frame| frame.url().contains("://"));
        if let Some(frame) = missed.filter(|frame| frame.id == tab.target_id && tab.is_blank_popup.get()) {
            // A link opened in the background is not held, and can commit before we listen.
            tab.tree.borrow_mut().set_url(&frame.id, &frame.url());
            tab.loading.borrow_mut().committed(&frame.loader_id, true, pages.runtime.now());
            logins::visited(pages, &frame.url());
            guard::vet_popup(pages, tab.clone());
        }
        let mut unread: Vec<_> = answer.into_iter().map(|answer| answer.frame_tree).collect();
        let mut tree = tab.tree.borrow_mut();
        while let Some(FrameTree { frame, child_frames }) = unread.pop() {
            unread.extend(child_frames);
            match tree.get_mut(&frame.id) {
                Some(known) => known.parent = frame.parent_id.or(known.parent.take()),
                None => tree.put(Frame {
                    url: frame.url(),
                    id: frame.id,
                    parent: frame.parent_id,
                    session: session.clone(),
                    is_root: false,
                    document: pages.serials.next(),
                }),
            }
        }
        if session == tab.session && tab.life.get() == Life::Waking {
            tab.life.set(Life::Alive);
        }
    });
}

pub fn detached(pages: &Pages, event: &Event<'_>) -> Option<()> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Params {
        session_id: String,
    }
    let mut ended = vec![event.params::<Params>()?.session_id];
    while let Some(session_id) = ended.pop() {
        let Some(Attached { session, tab, root, .. }) = pages.attached.borrow_mut().remove(&session_id) else {
            continue;
        };
        let attached = pages.attached.borrow();
        let children = attached.iter().filter(|(_, child)| child.parent.as_ref() == Some(&session_id));
        ended.extend(children.map(|(id, _)| id.clone()));
        session.abandon();
        match (tab, root) {
            (Some(tab), _) if tab.session == session => tabs::closed(pages, &tab),
            (Some(tab), Some(_)) => tab.tree.borrow_mut().remove_session(&session),
            _ => {}
        }
    }
    Some(())
}
