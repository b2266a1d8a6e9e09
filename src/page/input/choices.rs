//! Finding the option that a caller means, and choosing it in a native select.

use serde::Deserialize;
use serde_json::json;

use super::fill::{Field, invalid, read_back};
use crate::operation::Obstacle;
use crate::page::Cx;
use crate::page::inside::{Element, Trouble, fold, quote};

const MAX_OPTIONS_TOLD: usize = 20;

#[derive(Debug, Deserialize)]
pub(super) struct Choice {
    pub label: String,
    pub value: String,
    pub selected: bool,
    pub disabled: bool,
}

pub(super) async fn select(cx: &Cx<'_>, element: &Element, field: &Field, labels: &[&str]) -> Result<(), Trouble> {
    if labels.len() != 1 && !field.thing.is("multiple") {
        return Err(invalid("This select takes one option.".into()));
    }
    let indexes = labels.iter().map(|label| index_of(cx, &field.options, label)).collect::<Result<Vec<_>, _>>()?;
    let chosen = |index: &usize| field.options.get(*index).map(|option| &option.value);
    element.document.expect_input(cx).await?;
    let values: Vec<_> = indexes.iter().filter_map(chosen).collect();
    cx.acted();
    let set = element.document.ask_soon::<()>("choose", json!([element.number, indexes, values]));
    let kept = read_back(cx, element, |now| {
        let selected: Vec<_> =
            now.options.iter().filter(|option| option.selected).map(|option| &option.value).collect();
        selected.iter().all(|value| values.contains(value)) && values.iter().all(|value| selected.contains(value))
    });
    set.await?;
    kept.await
}

/// A snapshot shows labels, so a label is what the caller means, even if it is another option's value.
pub(super) fn index_of(cx: &Cx<'_>, options: &[Choice], wanted: &str) -> Result<usize, Trouble> {
    let folded = fold(wanted);
    let tests: [&dyn Fn(&Choice) -> bool; 3] =
        [&|option| option.label == wanted, &|option| fold(&option.label) == folded, &|option| option.value == wanted];
    for test in tests {
        let matches: Vec<_> = options.iter().enumerate().filter(|(_, option)| test(option)).collect();
        let mut enabled = matches.iter().filter(|(_, option)| !option.disabled);
        match enabled.next() {
            Some((index, first)) if enabled.all(|(_, other)| other.value == first.value) => return Ok(*index),
            Some(_) => {
                let values = listed(cx, matches.iter().map(|(_, option)| &*option.value));
                let message =
                    format!("Several options are called {}. Give one of their values: {values}.", quote(wanted));
                return Err(Trouble::refused(Obstacle::Ambiguous, message));
            }
            None if matches.is_empty() => {}
            None => {
                return Err(Trouble::not_yet(Obstacle::Disabled, format!("The option {} is disabled.", quote(wanted))));
            }
        }
    }
    let labels = listed(cx, options.iter().map(|option| &*option.label));
    Err(Trouble::not_yet(
        Obstacle::NoSuchOption,
        format!("No option is called {}. There are: {labels}.", quote(wanted)),
    ))
}

fn listed<'a>(cx: &Cx<'_>, texts: impl ExactSizeIterator<Item = &'a str>) -> String {
    let more = if texts.len() > MAX_OPTIONS_TOLD { " and more" } else { "" };
    let told: Vec<_> = texts
        .take(MAX_OPTIONS_TOLD)
        .map(|text| quote(&cx.pages.keeper.mask().apply(text).chars().take(100).collect::<String>()))
        .collect();
    if told.is_empty() { "none".into() } else { told.join(", ") + more }
}
