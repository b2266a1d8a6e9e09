//! A page of our own, which is no tab. Only a document of a site's origin can reach its storage, so this one goes to
//! each origin in turn, and we answer its requests ourselves: the site is never asked, and none of its code runs.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use crate::cdp::{Error, Session};
use crate::operation::Failure;
use crate::page::guard::{self, Paused};
use crate::page::pages::Pages;
use crate::page::queue::Place;
use crate::page::{run, targets, world};

/// Ends each of its URLs, so that it is known when it appears, even to a later connection.
const MARK: &str = "#oyster-backstage";

#[derive(Default)]
pub struct Stage {
    /// A [`Backstage`] is being opened, or is open.
    is_wanted: bool,
    page: Option<(Session, String)>,
    origin: String,
}

/// Dropping it closes the page.
pub struct Backstage<'a> {
    pages: &'a Pages,
    _place: Place,
}

impl<'a> Backstage<'a> {
    pub async fn open(pages: &'a Pages) -> Result<Self, Failure> {
        let place = pages.stage_door.join().ok_or_else(run::queue_is_full)?;
        place.turn().await;
        pages.stage.borrow_mut().is_wanted = true;
        let backstage = Self { pages, _place: place };
        let params = targets::in_context(pages, json!({"url": format!("about:blank{MARK}"), "background": true}));
        pages.browser.call("Target.createTarget", params).await?;
        Ok(backstage)
    }

    /// Runs a script at an origin.
    pub async fn run<T: DeserializeOwned>(&self, origin: &str, script: &str) -> Result<T, Error> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Arrived {
            error_text: Option<String>,
        }
        let (session, _) = self.pages.stage.borrow().page.clone().ok_or(Error::Detached)?;
        self.pages.stage.borrow_mut().origin = origin.into();
        let url = format!("{origin}/?{}{MARK}", self.pages.serials.next());
        if let Arrived { error_text: Some(message) } = session.send("Page.navigate", json!({"url": url})).await? {
            return Err(Error::Refused { message });
        }
        world::evaluate(&session, script).await
    }
}

impl Drop for Backstage<'_> {
    fn drop(&mut self) {
        if let Some((_, target_id)) = self.pages.stage.take().page {
            close(self.pages, &target_id);
        }
    }
}

pub fn is_marked(url: &str) -> bool {
    url.ends_with(MARK)
}

pub fn attached(pages: &Pages, session: Session, target_id: &str) {
    session.tell("Fetch.enable", json!({}));
    session.tell("Network.enable", json!({}));
    session.tell("Network.setBypassServiceWorker", json!({"bypass": true}));
    session.tell("Runtime.runIfWaitingForDebugger", json!({}));
    let mut stage = pages.stage.borrow_mut();
    if stage.is_wanted && stage.page.is_none() {
        stage.page = Some((session, target_id.into()));
    } else {
        close(pages, target_id);
    }
}

/// Answers the page's requests. Tells whether the event was the page's.
pub fn handle(pages: &Pages, event: &crate::cdp::Event<'_>) -> bool {
    let stage = pages.stage.borrow();
    let Some((session, _)) = stage.page.as_ref().filter(|(session, _)| session.id() == event.session_id) else {
        return false;
    };
    if let Some(paused) = event.params::<Paused>().filter(|_| event.method == "Fetch.requestPaused") {
        // Anything else is an icon, or Chromium trying `https` first, from which it falls back.
        if paused.request.url.strip_prefix(&stage.origin).is_some_and(|rest| rest.starts_with("/?")) {
            let headers = json!([{"name": "content-type", "value": "text/html"}]);
            let answer =
                json!({"requestId": paused.request_id, "responseCode": 200, "responseHeaders": headers, "body": ""});
            session.tell("Fetch.fulfillRequest", answer);
        } else {
            guard::fail(session, &paused, "ConnectionRefused");
        }
    }
    true
}

fn close(pages: &Pages, target_id: &str) {
    pages.browser.tell("Target.closeTarget", json!({"targetId": target_id}));
}
