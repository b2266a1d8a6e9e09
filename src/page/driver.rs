//! What a lease asks of its pages, and what they ask of it.

use std::rc::Rc;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use url::Url;

use super::downloads::Received;
use super::logins::Unsaved;
use super::roster::Roster;
use super::{Layout, Viewer};
use crate::operation::{Body, Failure, File, Output, PageOptions, Read, Report, Shelved, Slug, Step};
use crate::port::{Millis, Runtime, Socket};
use crate::vault::{Logins, Mask};

/// One connection to one browser. Dropping it closes the socket and leaves the browser running.
#[async_trait(?Send)]
pub trait Driver {
    /// Runs a step in its tab's turn. Dropping the future aborts it and frees the tab.
    async fn run(&self, step: Step, turn: Turn<'_>) -> Result<Yield, Failure>;
    /// Answers a Quick Read from the selected tab, which is already at `url`. `extract` gets the page's markdown.
    async fn read(&self, read: &Read, url: &Url) -> Result<Output, Failure>;
    /// Whether the browser answers. The caller bounds the wait.
    async fn ping(&self) -> bool;
    /// Ends when the socket does.
    async fn lost(&self);
    /// The whole URL of the tab that a person would see, unmasked, and so never for an agent.
    fn address(&self) -> Option<String>;
    /// Makes every ref stale and forgets the last look, because someone else has had the pages.
    fn renew(&self, generation: u32);
    /// Shows the pages to a viewer, and obeys it while it has control. Ends when the viewer's messages do.
    async fn view(&self, viewer: Viewer<'_>);
    /// While a person has the pages, no log is kept, and dialogs are theirs to answer. It is told after every change,
    /// with the number of the caller that asked for the person.
    fn hush(&self, asker: Option<u32>);
    /// Puts logins into a browser that has shown no page yet, without loading any site.
    async fn restore(&self, logins: &Logins) -> Result<(), Failure>;
    /// Every cookie, and the storage of each site that may have changed and can be read within `patience`.
    async fn capture(&self, patience: Millis) -> Result<Logins, Failure>;
    /// Says that the last capture has been stored. Until then, the next one reads its sites again.
    fn confirm_capture(&self);
    /// A borrower has left. What was kept for it goes, and its tabs stay for those who see all.
    fn dismiss(&self, number: u32);
    /// The tabs as they stand, and what the last capture missed, for [`Self::reopen`].
    fn layout(&self) -> Layout;
    /// Opens a layout's tabs in a new browser, after [`Self::restore`]. Gives a masked sentence for each that did not
    /// come back as it was.
    async fn reopen(&self, layout: &Layout, deadline: Millis) -> Vec<String>;
    /// Leaves a browser in which we are a [`Guest`] as we found it. The caller bounds the wait.
    async fn withdraw(&self);
}

/// Whom a step is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Caller {
    /// Never given to a second caller of the lease.
    pub number: u32,
    /// Otherwise it sees only the tabs that it opened, and their popups.
    pub sees_all: bool,
}

impl Caller {
    pub const OWNER: Self = Self { number: 0, sees_all: true };
    /// Whichever member is in control.
    pub(super) const PERSON: Self = Self { number: u32::MAX, sees_all: true };
}

pub struct Turn<'a> {
    /// A member's is ignored.
    pub caller: Caller,
    pub deadline: Millis,
    /// How long the whole call was given, for the failure's sake.
    pub timeout_ms: Millis,
    /// Asked when the step leaves the queue, and before each step of a batch.
    pub may_run: &'a dyn Fn() -> Result<(), Failure>,
    /// A person is driving: what they type into a password field is concealed, and nothing is covered from them.
    pub by_member: bool,
}

#[derive(Debug)]
pub enum Yield {
    Report(Report),
    File(File),
}

pub struct Setup {
    pub runtime: Rc<dyn Runtime>,
    pub link: Link,
    pub options: PageOptions,
    /// Never the same twice in a lease, so that a ref from another connection cannot name an element.
    pub generation: u32,
    /// What [`Keeper::remember`] was last given.
    pub memory: Memory,
    pub keeper: Rc<dyn Keeper>,
    /// What [`Driver::hush`] would be told now.
    pub asker: Option<u32>,
}

/// A browser-level CDP socket.
pub struct Link {
    pub socket: Socket,
    /// Set when the socket shows other leases' pages too: only this browser context is ours.
    pub context: Option<String>,
    pub guard: Guard,
    pub guest: Option<Guest>,
}

/// The browser is someone's own, and we share its default context with them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Guest {
    /// Whether their tabs may be listed and driven, by callers that see all.
    pub sees_existing: bool,
}

/// Who enforces the egress policy on a page's own requests.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Guard {
    /// The box's proxy, which tells of each refusal in an `Oyster.denied` event.
    Wire,
    /// The driver, by intercepting requests.
    Intercept,
}

/// The lease, as its pages see it.
#[async_trait(?Send)]
pub trait Keeper {
    /// Applies the egress policy as it stands now. The browser must be given the URL that this returns.
    async fn admit(&self, url: &str) -> Result<Url, Failure>;
    /// Writes to storage, so it is for rare changes, such as a new tab.
    fn remember(&self, memory: Memory);
    /// Stores a file, a piece at a time. It fails past the lease's bounds on files.
    async fn shelve(&self, file: File) -> Result<Shelved, Failure>;
    /// A file that was shelved, or that the caller uploaded.
    fn unshelve(&self, file_id: &str) -> Result<File, Failure>;
    /// [`Body::collect`], drawing on the memory that all leases share.
    async fn gather(&self, body: Body, max: usize) -> Result<Vec<u8>, Failure>;
    /// What to type for a secret, if the frame at `frame_url` is on one of its hosts. It is masked from now on.
    async fn secret(&self, name: &Slug, frame_url: &str) -> Result<String, Failure>;
    /// Masks a value from now on, unless it is very short. It writes to storage.
    fn conceal(&self, value: &str);
    /// Hides every secret that this lease has met. It is the same `Rc` until there is another.
    fn mask(&self) -> Rc<Mask>;
}

/// What a driver needs in order to go on after a restart. It is stored, so fields are only ever added.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Memory {
    pub(super) tabs: Roster,
    pub(super) downloads: Vec<Received>,
    pub(super) unsaved_sites: Unsaved,
}

impl Memory {
    pub fn selected_tab(&self, number: u32) -> Option<String> {
        self.tabs.selected(number).map(|id| id.to_string())
    }

    /// What still holds once the browser has ended.
    pub fn for_new_browser(&self) -> Self {
        Self { tabs: self.tabs.emptied(), downloads: self.downloads.clone(), ..Self::default() }
    }
}
