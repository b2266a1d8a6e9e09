//! Waiting for the page to show something.

use super::tabs::MAX_SHOWN_URL_CHARS;
use super::{Cx, inside, run};
use crate::operation::action::Wait;
use crate::operation::bounds::MAX_URL_CHARS;
use crate::operation::{Cause, Failure, Recovery};
use crate::port::Millis;

const FIRST_PAUSE_MS: Millis = 20;
const LONGEST_PAUSE_MS: Millis = 250;
/// Lets our failure, which names what is missing, come before the call's own.
const MARGIN_MS: Millis = 25;

pub async fn wait(cx: &Cx<'_>, wait: &Wait, timeout_ms: Millis) -> Result<(), Failure> {
    let mut missing = "the page did not answer".to_owned();
    let watching = async {
        let mut pause = FIRST_PAUSE_MS;
        loop {
            let document = cx.tab.document();
            match unmet(cx, wait).await {
                Ok(None) => return Ok(()),
                Ok(Some(condition)) => missing = condition,
                Err(failure) if run::is_overtaken(cx.tab, document, &failure) => {}
                Err(failure) => return Err(failure),
            }
            cx.runtime.sleep(pause).await;
            pause = (pause * 3 / 2).min(LONGEST_PAUSE_MS);
        }
    };
    let outcome = cx.runtime.before(cx.deadline.saturating_sub(MARGIN_MS), watching).await;
    outcome.unwrap_or_else(|| {
        let message = format!("After {timeout_ms} ms, {missing}. Take a snapshot, or wait again.");
        Err(Failure::new(Cause::Timeout { op: cx.kind.into(), timeout_ms }, Recovery::Retry, message))
    })
}

/// The first condition that does not hold.
async fn unmet(cx: &Cx<'_>, wait: &Wait) -> Result<Option<String>, Failure> {
    let tab = cx.tab;
    Ok(Some(match wait {
        Wait { url: Some(part), .. } if !tab.shown_url(MAX_URL_CHARS).contains(part.trim()) => {
            format!("the URL is still {}", tab.shown_url(MAX_SHOWN_URL_CHARS))
        }
        Wait { network_idle: Some(true), .. } if cx.runtime.now() < tab.traffic.borrow().idle_at() => {
            "the network is not idle".into()
        }
        Wait { text: Some(text), .. } if !inside::shows(cx, text).await? => {
            format!("the page does not show {:?}", &**text)
        }
        Wait { text_gone: Some(text), .. } if inside::shows(cx, text).await? => {
            format!("the page still shows {:?}", &**text)
        }
        Wait { selector: Some(selector), .. } if !inside::has(cx, selector).await? => {
            format!("nothing visible matches `{selector}`")
        }
        _ => return Ok(None),
    }))
}
