//! Choosing in a list that the page draws itself.

use futures::future::ok;
use serde::Deserialize;
use serde_json::json;

use super::choices::{Choice, index_of};
use super::fill::{Field, read, read_back};
use super::landing::{Purpose, aim};
use super::pointer::{click_and_check, click_to_open};
use crate::operation::Obstacle;
use crate::operation::action::Click;
use crate::page::Cx;
use crate::page::inside::{Element, Patience, Piece, Trouble, View, find_ref, fold, gather, quote, wait_for_work};

/// What the page shows that could be chosen. Each has its ref for a value.
#[derive(Default)]
struct Offer {
    options: Vec<Choice>,
    /// Some lists give their options no role.
    clickables: Vec<Choice>,
}

/// The list that an option is in.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Listing {
    takes_several: bool,
    is_in_field: bool,
    floats: bool,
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
    let mut while_shut = None;
    if !is_list && !field.thing.is("expanded") {
        while_shut = Some(offer(cx, None).await?);
        click_to_open(cx, element, tries).await?;
        wait_for_work(cx).await?;
    }
    let mut patience = Patience::for_obstacles(cx);
    let (option, takes_several) = loop {
        let clicked = async {
            let mut options = own_options(cx, is_list.then_some(element), while_shut.as_ref()).await?;
            let option = options.swap_remove(index_of(cx, &options, label)?);
            let shown = find_ref(cx, &option.value)?;
            let Listing { takes_several, is_in_field, .. } = shown.ask("listing", json!([])).await?;
            if option.selected && (is_list || (takes_several && !is_in_field)) {
                let is_chosen =
                    is_list || field.held.split([',', ';', '\n', '×']).any(|item| fold(item) == fold(&option.label));
                return is_chosen.ok_or_else(|| may_be_chosen(&option)).map(|()| None);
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
    confirm_choice(cx, element, field, &option, takes_several).await
}

/// `selected` may only mean that it is highlighted, and a click on one that is chosen would take it out.
fn may_be_chosen(option: &Choice) -> Trouble {
    let advice = format!("If it is not yet chosen, click {}.", option.value);
    Trouble::refused(Obstacle::Ambiguous, format!("That option is marked as selected, and was left alone. {advice}"))
}

async fn confirm_choice(
    cx: &Cx<'_>,
    element: &Element,
    field: &Field,
    option: &Choice,
    takes_several: bool,
) -> Result<(), Trouble> {
    let (label, before) = (words(&option.label), texts(field));
    let has_gained_it =
        |now: &Field| texts(now).iter().zip(&before).any(|(text, was)| text != was && text.contains(&label));
    let shows_it = |now: &Field| {
        let is_alone = words(&now.held) == label || now.thing.value.as_deref().map(words).as_ref() == Some(&label);
        field.thing.role != "listbox" && (is_alone || (has_gained_it(now) && !now.thing.is("expanded")))
    };
    let is_selected = async { find_ref(cx, &option.value)?.ask("isSelected", json!([])).await };
    let has_left_the_list = async {
        let is_gone = offer(cx, None).await?.options.iter().all(|other| other.label != option.label);
        Ok::<_, Trouble>(is_gone && has_gained_it(&read(element).await?))
    };
    match read_back(cx, element, shows_it).await {
        // A list, and some pickers, show the choice only on the option.
        Err(_) if is_selected.await.unwrap_or(false) => Ok(()),
        // One that takes several may stay open, and offer only the rest.
        Err(_) if takes_several && has_left_the_list.await.unwrap_or(false) => Ok(()),
        outcome => outcome,
    }
}

/// What was shown while the list was shut belongs to something else.
async fn own_options(
    cx: &Cx<'_>,
    within: Option<&Element>,
    while_shut: Option<&Offer>,
) -> Result<Vec<Choice>, Trouble> {
    let Offer { mut options, mut clickables } = offer(cx, within).await?;
    let Some(others) = while_shut else { return Ok(options) };
    options.retain(|option| others.options.iter().all(|other| other.value != option.value));
    if options.is_empty() {
        // One that is gone may only have been drawn anew.
        let is_gone = |other: &&Choice| clickables.iter().all(|clickable| clickable.value != other.value);
        let redrawn: Vec<_> = others.clickables.iter().filter(is_gone).map(|other| &other.label).collect();
        clickables.retain(|clickable| {
            !redrawn.contains(&&clickable.label) && others.clickables.iter().all(|other| other.value != clickable.value)
        });
        for clickable in clickables {
            if find_ref(cx, &clickable.value)?.ask::<Listing>("listing", json!([])).await?.floats {
                options.push(clickable);
            }
        }
    }
    Ok(options)
}

async fn offer(cx: &Cx<'_>, within: Option<&Element>) -> Result<Offer, Trouble> {
    let mut offer = Offer::default();
    for piece in gather(cx, View::Text, within).await?.pieces {
        let Piece::Thing(thing) = piece else { continue };
        let list = match &*thing.role {
            "option" => &mut offer.options,
            "clickable" => &mut offer.clickables,
            _ => continue,
        };
        let (selected, disabled) = (thing.is("selected"), thing.is("disabled"));
        let (label, name) = (thing.name, thing.r#ref);
        list.extend(name.map(|value| Choice { label, value, selected, disabled }));
    }
    Ok(offer)
}

/// With a space at each end, so that one holds another only as whole words.
fn words(text: &str) -> String {
    format!(" {} ", fold(&text.replace(|letter: char| !letter.is_alphanumeric(), " ")))
}

/// Where a field may show its choice.
fn texts(field: &Field) -> [String; 3] {
    [&field.held, &field.thing.name, field.thing.value.as_ref().unwrap_or(&field.held)].map(|text| words(text))
}
