//! Beginning a batch's next step in the message that checks a fill, which halves a form's round trips.
//!
//! The next step runs as it always does, and finds its first question answered already.

use serde_json::{Value, json};

use super::fill::first_question;
use super::landing::Purpose;
use crate::operation::Action;
use crate::operation::action::{Aim, Fill, Target};
use crate::page::Cx;
use crate::page::inside::{Element, presume};

/// Call after the questions that read `field` back. The page goes on only if it is idle and the field holds `wanted`.
pub(super) fn take(cx: &Cx<'_>, field: &Element, wanted: &str) {
    let document = &field.document;
    let Some((target, question, argument)) = cx.next.and_then(opening) else { return };
    let foresee = |question: &str, arguments| document.foresee(field.number, wanted, question, arguments);
    if let Some(number) = presume(cx, document, target, foresee) {
        foresee(question, json!([number, argument]));
        cx.tab.sight.has_head_start.set(true);
    }
}

fn opening(action: &Action) -> Option<(Target<'_>, &'static str, Value)> {
    match action {
        Action::Fill(fill @ Fill { secret: None, value: Some(value), .. }) => {
            let (question, checked) = first_question(value);
            Some((fill.target().ok()?, question, json!(checked)))
        }
        Action::Click(click) => match click.aim().ok()? {
            Aim::Element(target) => Some((target, "aim", json!(Purpose::Press))),
            Aim::Point { .. } => None,
        },
        _ => None,
    }
}
