//! Choosing among options, in a native select or in a list that the page draws itself.

use futures::future::ok;
use serde::Deserialize;
use serde_json::json;

use super::fill::{Field, invalid, read, read_back};
use super::landing::{Purpose, aim};
use super::pointer::{click_and_check, click_to_open};
use crate::operation::Obstacle;
use crate::operation::action::Click;
use crate::page::Cx;
use crate::page::inside::{Element, Patience, Piece, Trouble, View, find_ref, fold, gather, quote, wait_for_work};

const MAX_OPTIONS_TOLD: usize = 20;

#[derive(Debug, Deserialize)]
pub(super) struct Choice {
    label: String,
    value: String,
    selected: bool,
    disabled: bool,
    #[serde(skip)]
    has_no_role: bool,
}

/// The list that a drawn option is in.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Listing {
    takes_several: bool,
    is_in_field: bool,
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
fn index_of(cx: &Cx<'_>, options: &[Choice], wanted: &str) -> Result<usize, Trouble> {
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

/// Opens the list, and clicks the option.
pub(super) async fn pick(
    cx: &Cx<'_>,
    element: &Element,
    field: &Field,
    label: &str,
    tries: u32,
) -> Result<(), Trouble> {
    let is_list = field.thing.role == "listbox";
    // Options that show while the list is shut belong to some other list.
    let mut others = Vec::new();
    let opens_it = !is_list && !field.thing.is("expanded");
    if opens_it {
        others = shown_options(cx, None).await?;
        click_to_open(cx, element, tries).await?;
        wait_for_work(cx).await?;
    }
    let mut patience = Patience::for_obstacles(cx);
    let (option, takes_several) = loop {
        let clicked = async {
            let mut options = shown_options(cx, is_list.then_some(element)).await?;
            options.retain(|option| others.iter().all(|other| other.value != option.value));
            // Some lists give their options no role, and they are then known only by having just appeared.
            if !opens_it || options.iter().any(|option| !option.has_no_role) {
                options.retain(|option| !option.has_no_role);
            }
            let option = options.swap_remove(index_of(cx, &options, label)?);
            let shown = find_ref(cx, &option.value)?;
            let Listing { takes_several, is_in_field } = shown.ask("listing", json!([])).await?;
            // Elsewhere, `selected` may only mean that it is highlighted.
            if option.selected && (is_list || (takes_several && !is_in_field)) {
                return Ok(None);
            }
            let point = aim(cx, &shown, Purpose::Press, 0).await?;
            click_and_check(cx, &shown, point, &Click::default(), || ok(())).await?;
            Ok(Some((option, takes_several)))
        };
        match clicked.await {
            Ok(Some(clicked)) => break clicked,
            Ok(None) => return Ok(()),
            Err(Trouble::NotYet(_) | Trouble::Hindered(_)) if patience.pause(cx).await => {}
            Err(trouble) => return Err(Trouble::Final(trouble.tell(&format!("The option {}", quote(label))))),
        }
    };
    let words = |text: &str| format!(" {} ", fold(&text.replace(|letter: char| !letter.is_alphanumeric(), " ")));
    let texts = |field: &Field| {
        [&field.held, &field.thing.name, field.thing.value.as_ref().unwrap_or(&field.held)].map(|text| words(text))
    };
    let (label, before) = (words(&option.label), texts(field));
    // It shows the label alone, or has changed to show it among other words.
    let shows_it = |now: &Field| {
        let is_news =
            |(text, was): (String, &String)| text != *was && text.contains(&label) && !now.thing.is("expanded");
        !is_list
            && (words(&now.held) == label
                || now.thing.value.as_deref().map(words).as_ref() == Some(&label)
                || texts(now).into_iter().zip(&before).any(is_news))
    };
    let is_selected = async { find_ref(cx, &option.value)?.ask("isSelected", json!([])).await };
    let has_left_the_list = async {
        let (now, offered) = (read(element).await?, shown_options(cx, None).await?);
        let is_gone = offered.iter().all(|other| other.label != option.label);
        Ok::<_, Trouble>(takes_several && is_gone && words(&now.held).contains(label.trim()))
    };
    match read_back(cx, element, shows_it).await {
        // A list, and some pickers, show the choice only on the option.
        Err(_) if is_selected.await.unwrap_or(false) => Ok(()),
        // One that takes several may stay open, and offer only the rest.
        Err(_) if has_left_the_list.await.unwrap_or(false) => Ok(()),
        outcome => outcome,
    }
}

/// Each has its ref for a value.
async fn shown_options(cx: &Cx<'_>, within: Option<&Element>) -> Result<Vec<Choice>, Trouble> {
    let options = gather(cx, View::Text, within).await?.pieces.into_iter().filter_map(|piece| match piece {
        Piece::Thing(thing) if thing.role == "option" || thing.role == "clickable" => {
            let (selected, disabled) = (thing.is("selected"), thing.is("disabled"));
            Some(Choice {
                label: thing.name,
                value: thing.r#ref?,
                selected,
                disabled,
                has_no_role: thing.role != "option",
            })
        }
        _ => None,
    });
    Ok(options.collect())
}
