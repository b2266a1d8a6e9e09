//! A tab's frames, in whatever process they live, and the isolated world of each.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::World;
use crate::cdp::Session;
use crate::operation::bounds::MAX_URL_CHARS;

/// Chromium's own limit for a page.
const MAX_FRAMES: usize = 1_000;
const MAX_SUBFRAME_URL_CHARS: usize = 500;

#[derive(Clone)]
pub struct Frame {
    pub id: String,
    pub parent: Option<String>,
    pub session: Session,
    pub url: String,
    /// The top frame of its session: the main frame, or one in another process than its parent's.
    pub is_root: bool,
    /// Changes with every document, and is unique on this connection.
    pub document: u32,
}

/// A frame, as Chromium describes it.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FrameInfo {
    pub id: String,
    pub parent_id: Option<String>,
    pub loader_id: String,
    url: String,
    url_fragment: Option<String>,
    /// Set on an error page.
    pub unreachable_url: Option<String>,
}

impl FrameInfo {
    pub fn url(&self) -> String {
        let whole = || self.url.clone() + self.url_fragment.as_deref().unwrap_or_default();
        self.unreachable_url.clone().unwrap_or_else(whole)
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FrameTree {
    pub frame: FrameInfo,
    #[serde(default)]
    pub child_frames: Vec<FrameTree>,
}

pub struct Frames {
    pub main: Frame,
    others: Vec<Frame>,
    /// Kept apart, because a page restored from the back-forward cache announces its worlds before its frames.
    worlds: BTreeMap<String, World>,
}

impl Frames {
    pub fn new(main: Frame) -> Self {
        Self { main, others: Vec::new(), worlds: BTreeMap::new() }
    }

    pub fn iter(&self) -> impl Iterator<Item = &Frame> {
        [&self.main].into_iter().chain(&self.others)
    }

    pub fn get(&self, id: &str) -> Option<&Frame> {
        self.iter().find(|frame| frame.id == id)
    }

    pub fn get_mut(&mut self, id: &str) -> Option<&mut Frame> {
        [&mut self.main].into_iter().chain(&mut self.others).find(|frame| frame.id == id)
    }

    /// Adds a frame, or replaces it: it has a new document, or has moved to another process.
    pub fn put(&mut self, mut frame: Frame) {
        let url = std::mem::take(&mut frame.url);
        let id = frame.id.clone();
        let has_room = self.others.len() < MAX_FRAMES;
        match self.get_mut(&id) {
            Some(known) => *known = Frame { parent: frame.parent.or(known.parent.take()), ..frame },
            None if has_room => self.others.push(frame),
            None => {}
        }
        self.set_url(&id, &url);
    }

    pub fn set_url(&mut self, id: &str, url: &str) {
        let max = if id == self.main.id { MAX_URL_CHARS } else { MAX_SUBFRAME_URL_CHARS };
        if let Some(frame) = self.get_mut(id) {
            // A cut could fall inside a secret, which could then not be masked, so whole parts are left out.
            let ends = [url.find('#'), url.find(['?', '#']), url.match_indices('/').nth(2).map(|(slash, _)| slash + 1)];
            let mut choices = [url].into_iter().chain(ends.into_iter().flatten().filter_map(|end| url.get(..end)));
            frame.url = choices.find(|url| url.len() <= max).unwrap_or_default().into();
        }
    }

    pub fn remove(&mut self, id: &str) {
        self.remove_children(id);
        self.others.retain(|frame| frame.id != id);
        self.worlds.remove(id);
    }

    /// Those in other processes go when their own sessions do.
    pub fn remove_children(&mut self, id: &str) {
        let mut parents = vec![id.to_owned()];
        while let Some(parent) = parents.pop() {
            let children = self.others.extract_if(.., |frame| !frame.is_root && frame.parent.as_ref() == Some(&parent));
            parents.extend(children.map(|child| child.id));
        }
    }

    pub fn remove_session(&mut self, session: &Session) {
        self.others.retain(|frame| frame.session != *session);
        self.forget_worlds(|world| world.session == *session);
    }

    pub fn world(&self, frame: &Frame) -> Option<&World> {
        self.worlds.get(&frame.id).filter(|world| world.session == frame.session)
    }

    pub fn put_world(&mut self, world: World) {
        if self.worlds.len() <= MAX_FRAMES || self.worlds.contains_key(&world.frame_id) {
            self.worlds.insert(world.frame_id.clone(), world);
        }
    }

    pub fn forget_worlds(&mut self, mut gone: impl FnMut(&World) -> bool) {
        self.worlds.retain(|_, world| !gone(world));
    }
}
