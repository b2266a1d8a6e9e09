//! Taking charge of each page, frame and worker as it appears. Chromium holds a new one still until we let it run.

use std::rc::Rc;

use serde::Deserialize;
use serde_json::{Value, json};

use super::frames::FrameTree;
use super::pages::Pages;
use super::roster::{Holder, Origin, Seat};
use super::tab::Life;
use super::{Caller, Frame, Guard, Tab, arrivals, downloads, emulation, guard, guest, inside, logins, tabs, world};
use crate::cdp::{Event, Session};
use crate::operation::Failure;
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

/// One that has been announced, and waits for us.
pub struct Target {
    pub session: Session,
    pub info: TargetInfo,
    /// The session that announced it.
    parent: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TargetInfo {
    pub target_id: String,
    r#type: String,
    /// Set on a page that no tab shows, such as one that is being prerendered.
    pub subtype: Option<String>,
    pub url: String,
    #[serde(default)]
    pub title: String,
    pub opener_id: Option<String>,
    parent_frame_id: Option<String>,
    pub browser_context_id: Option<String>,
}

/// Attaches to what the browser already holds, and to all that it will.
///
/// A guest must too, and let go of the host's at once: nothing else holds a popup before its first request.
pub async fn survey(pages: &Pages) -> Result<(), Failure> {
    let kinds: &[&str] = match pages.guard {
        Guard::Wire => &["page"],
        Guard::Intercept => &["page", "shared_worker", "service_worker"],
    };
    let guarded = guard::intercept_browser(pages);
    // Chromium announces the existing targets before it answers.
    let surveyed = pages.browser.call("Target.setAutoAttach", auto_attach(kinds));
    if pages.guest.is_none() {
        let browser = |method, params| pages.browser.tell(method, in_context(pages, params));
        // Nothing is written to the browser's disk: `downloads` takes the bytes on their way in.
        browser("Browser.setDownloadBehavior", json!({"behavior": "deny", "eventsEnabled": true}));
        // All contexts share one clipboard.
        browser("Browser.setPermission", json!({"permission": {"name": "clipboard-read"}, "setting": "denied"}));
    }
    if let Some(guarded) = guarded {
        guarded.await?;
    }
    surveyed.await?;
    arrivals::place_undecided(pages);
    arrivals::place_workers(pages);
    pages.is_surveyed.set(true);
    tabs::unseat_missing(pages);
    if pages.find_tab(|tab| tab.holder != Holder::Host).is_none() {
        arrivals::open(pages, Holder::OWNER).await?;
    }
    if pages.roster.borrow().last_selected(Caller::OWNER.number).is_none() {
        tabs::go_back(pages, Caller::OWNER);
    }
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
    let Params { session_id, target_info: info } = event.params()?;
    if parent.is_none() && pages.context.is_some() && info.browser_context_id != pages.context {
        // Another lease's. Chromium cannot attach by context, and resuming it is for its own guard to do.
        pages.browser.tell("Target.detachFromTarget", json!({"sessionId": session_id}));
        return None;
    }
    let target = Target { session: pages.browser.with_id(session_id), info, parent: event.session_id.map(Into::into) };
    match target.info.r#type.as_str() {
        "page" => arrivals::appeared(pages, target),
        _ if pages.attached.borrow().len() >= MAX_ATTACHED => {}
        _ if parent.is_none() && pages.guest.is_some() => arrivals::worker_appeared(pages, target),
        _ => adopt(pages, &target, parent.and_then(|parent| parent.tab.clone())),
    }
    Some(())
}

/// The tab that a target is part of. It may have just been closed.
pub fn tab_of(pages: &Pages, target_id: &str) -> Option<Rc<Tab>> {
    pages.attached.borrow().values().find(|target| target.is_root(target_id))?.tab.clone()
}

/// Lets a target run, and ends when it does. It may share a process with another, which stands still until then.
pub fn resume(pages: &Pages, session: &Session) -> impl Future<Output = ()> + use<> {
    let (runtime, resumed) = (pages.runtime.clone(), session.call("Runtime.runIfWaitingForDebugger", json!({})));
    async move { drop(runtime.within(RESUME_MS, resumed).await) }
}

/// Leaves a target as if we had never attached to it. Detaching alone would leave it held for ever.
pub fn let_go(pages: &Pages, Target { session, .. }: Target) {
    let resumed = resume(pages, &session);
    pages.spawn(async move |pages| {
        resumed.await;
        pages.browser.tell("Target.detachFromTarget", json!({"sessionId": session.id()}));
    });
}

/// Makes a tab of a page, which is then for [`adopt`].
pub fn seat_page(pages: &Pages, Target { session, info, .. }: &Target, seat: &Seat) -> Rc<Tab> {
    let is_inherited = pages.is_resuming() || seat.origin == Origin::Entered;
    let tab = Rc::new(Tab::new(pages, seat, session.clone(), &info.url, is_inherited));
    tab.traffic.borrow_mut().is_hushed = pages.is_hushed.get();
    pages.tabs.borrow_mut().insert(seat.id, tab.clone());
    if seat.holder != Holder::Host {
        pages.home.replace(info.browser_context_id.clone());
    }
    if is_inherited {
        // It may have gone there with nobody listening.
        logins::visited(pages, &info.url);
    }
    tab
}

pub fn adopt_page(pages: &Pages, page: &Target, seat: &Seat) -> Rc<Tab> {
    let tab = seat_page(pages, page, seat);
    adopt(pages, page, Some(tab.clone()));
    tab
}

/// Guards a target, listens to it, and lets it run.
pub fn adopt(pages: &Pages, Target { session, info: target, parent }: &Target, tab: Option<Rc<Tab>>) {
    let has_frames = matches!(target.r#type.as_str(), "page" | "iframe");
    let root = has_frames.then(|| target.target_id.clone());
    let attached = Attached { session: session.clone(), tab, parent: parent.clone(), root };
    pages.attached.borrow_mut().insert(session.id().unwrap_or_default().into(), attached.clone());

    // A dedicated worker's requests are intercepted with its page's.
    if target.r#type != "worker" {
        guard::intercept(pages, &attached);
    }
    if let Some(tab) = &attached.tab {
        // The log needs no bodies, so Chromium need neither keep nor send them.
        session
            .tell("Network.enable", json!({"maxTotalBufferSize": 1, "maxResourceBufferSize": 1, "maxPostDataSize": 1}));
        if pages.guest.is_some() {
            // One that the host's browser already had is not guarded, and would carry the page's requests past us.
            session.tell("Network.setBypassServiceWorker", json!({"bypass": true}));
        }
        if has_frames {
            prepare_frames(pages, tab, session, target);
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
    session.tell("Page.setInterceptFileChooserDialog", json!({"enabled": !guest::visit::is_unattended(pages, tab)}));
    // A tab that we opened is blank until it navigates, and a look at it installs the script on demand.
    let at_once = tab.is_inherited || tab.is_blank_popup.get() || target.opener_id.is_some() || *session != tab.session;
    let add_script = |params| session.tell("Page.addScriptToEvaluateOnNewDocument", params);
    let visits = (tab.holder == Holder::Host).then_some(guest::VISIT_SCRIPT);
    for source in visits.into_iter().chain([world::script()]) {
        add_script(json!({"source": source, "worldName": pages.world_name, "runImmediately": at_once}));
    }
    add_script(json!({"source": inside::probe(), "runImmediately": at_once}));
    // After the scripts, or the worlds that they make at once would go without.
    let keeps = (tab.holder != Holder::Host).then_some(downloads::KEEP_BINDING);
    for name in [downloads::BINDING, inside::Passwords::BINDING].into_iter().chain(keeps) {
        session.tell("Runtime.addBinding", json!({"name": name, "executionContextName": pages.world_name}));
    }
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
        pages.arrivals.forget(&session_id);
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
