//! What can be in the way of a call, how long it is waited out, and how it is told.

use super::facts::{Hindrance, Why};
use crate::cdp;
use crate::operation::action::Target;
use crate::operation::{Failure, Obstacle, Recovery};
use crate::page::Cx;
use crate::port::Millis;

/// How long an obstacle is waited out, unless the caller gives `timeoutMs`.
const PATIENCE_MS: Millis = 2_500;
const LONGEST_PAUSE_MS: Millis = 100;

#[derive(Debug)]
pub enum Trouble {
    /// The page's doing, and it may pass.
    Hindered(Hindrance),
    /// Likewise, and already in words.
    NotYet(Failure),
    Final(Failure),
}

impl Trouble {
    pub fn is_stale(&self) -> bool {
        matches!(self, Self::Hindered(Hindrance { why: Why::Stale, .. }))
    }

    pub fn not_yet(obstacle: Obstacle, message: String) -> Self {
        Self::NotYet(Failure::action_failed(obstacle, Recovery::Observe, message))
    }

    pub fn refused(obstacle: Obstacle, message: String) -> Self {
        Self::Final(Failure::action_failed(obstacle, Recovery::Observe, message))
    }

    pub fn about(self, target: Target<'_>) -> Failure {
        self.tell(&format!("The element with {target}"))
    }

    pub fn tell(self, subject: &str) -> Failure {
        let Hindrance { why, by } = match self {
            Self::Hindered(hindrance) => hindrance,
            Self::NotYet(failure) | Self::Final(failure) => return failure,
        };
        let cover = by.map_or("something".to_owned(), |thing| thing.line());
        let (obstacle, problem) = match why {
            Why::Stale => (Obstacle::StaleRef, "is gone, or is not in this tab. Take a new snapshot.".into()),
            Why::Hidden => (Obstacle::NotVisible, "is not visible. Open whatever holds it first.".into()),
            Why::Backing => (Obstacle::NotVisible, "is a hidden field behind a widget. Use the widget.".into()),
            Why::OutOfView => (Obstacle::NotVisible, "cannot be scrolled into view. Open whatever holds it.".into()),
            Why::Moving => (Obstacle::Unstable, "did not stay still. Wait, then try again.".into()),
            Why::Disabled => (Obstacle::Disabled, "is disabled. Do what the page asks for first.".into()),
            Why::ReadOnly => (Obstacle::NotEditable, "is read-only. Look for another way to change it.".into()),
            Why::Covered => (Obstacle::Covered, format!("is covered by {cover}. Deal with that first.")),
            Why::Unfocusable => (Obstacle::NotEditable, "does not take the focus. Click it, then use keys.".into()),
        };
        Failure::action_failed(obstacle, Recovery::Observe, format!("{subject} {problem}"))
    }
}

impl From<Why> for Trouble {
    fn from(why: Why) -> Self {
        Self::Hindered(Hindrance { why, by: None })
    }
}

impl From<cdp::Error> for Trouble {
    fn from(error: cdp::Error) -> Self {
        if error.is_gone() { Why::Stale.into() } else { Self::Final(error.into()) }
    }
}

impl From<Failure> for Trouble {
    fn from(failure: Failure) -> Self {
        Self::Final(failure)
    }
}

/// For a call that names no element.
impl From<Trouble> for Failure {
    fn from(trouble: Trouble) -> Self {
        if trouble.is_stale() { cdp::Error::Detached.into() } else { trouble.tell("The page") }
    }
}

/// Pauses that grow, up to an end.
pub struct Patience {
    until: Millis,
    pause: Millis,
}

impl Patience {
    pub fn for_obstacles(cx: &Cx<'_>) -> Self {
        Self {
            pause: 10,
            ..Self::until(cx, if cx.timeout_given { cx.deadline } else { cx.runtime.now() + PATIENCE_MS })
        }
    }

    pub fn until(cx: &Cx<'_>, end: Millis) -> Self {
        Self { until: end.min(cx.patience()), pause: 1 }
    }

    /// Pauses, or tells that the time is up.
    pub async fn pause(&mut self, cx: &Cx<'_>) -> bool {
        let left = self.until.saturating_sub(cx.runtime.now());
        if left > 0 {
            cx.runtime.sleep(self.pause.min(left)).await;
            self.pause = (self.pause + self.pause / 3 + 1).min(LONGEST_PAUSE_MS);
        }
        left > 0
    }
}
