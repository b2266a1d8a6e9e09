//! Replacing a field's text, and judging what the page has made of it.

use std::cell::Cell;

use futures::TryFutureExt;
use serde_json::json;

use super::fill::{Field, read, read_back};
use super::keyboard::{Selection, focus, insert, select_by_key};
use super::keys::Chord;
use super::landing::{confirm, send_and_check};
use crate::operation::Obstacle;
use crate::page::Cx;
use crate::page::inside::{Element, Trouble, fold};

const CURRENCY_SIGNS: [char; 5] = ['$', '£', '€', '¥', '₹'];

pub(super) async fn write(cx: &Cx<'_>, element: &Element, field: &Field, text: &str) -> Result<(), Trouble> {
    let text = text.replace("\r\n", "\n");
    if field.r#type == "number" && !text.trim().is_empty() && !text.trim().parse::<f64>().is_ok_and(f64::is_finite) {
        return Err(Trouble::refused(Obstacle::ValueRejected, "This field takes only a number, such as 12.5.".into()));
    }
    if field.is_ready {
        element.document.expect_input(cx).await?;
    } else {
        focus(cx, element, Selection::All).await?;
    }
    cx.acted();
    // A code editor would indent typed lines as it sees fit.
    let was_pasted = field.is_windowed && !text.is_empty() && element.ask("pasteInto", json!([text])).await?;
    let is_windowed = Cell::new(field.is_windowed);
    let is_kept = |now: &Field| {
        is_windowed.update(|was| was || now.is_windowed);
        is_windowed.get() || now.holds(&text)
    };
    let check = || {
        let landed = confirm(cx, &element.document);
        let _committed = element.document.ask_soon::<()>("commit", json!([element.number]));
        let kept = read_back(cx, element, is_kept);
        landed.and_then(|()| kept)
    };
    match &*text {
        _ if was_pasted => check().await?,
        "" => send_and_check(cx, Chord::parse("Delete").iter().flat_map(Chord::stroke).collect(), check).await?,
        text => send_and_check(cx, vec![insert(text)], check).await?,
    }
    if is_windowed.get() {
        confirm_whole(cx, element, &text).await?;
    }
    if cx.observe && !text.is_empty() && (field.thing.is("expanded") || field.thing.is("collapsed")) {
        cx.tab.sight.remark.set(Some("The text is only typed. To choose an option, click it.".into()));
    }
    Ok(())
}

/// An editor that draws only a part of its text gives all of it only when it is copied.
async fn confirm_whole(cx: &Cx<'_>, element: &Element, wanted: &str) -> Result<(), Trouble> {
    let reading = async {
        if let Field { is_windowed: false, held, .. } = read(element).await? {
            return Ok(held);
        }
        focus(cx, element, Selection::All).await?;
        let copied = element.ask::<String>("copyOf", json!([])).await?;
        select_by_key(cx, element, Selection::End).await?;
        cx.tab.sight.disarm();
        Ok::<_, Trouble>(copied)
    };
    // The text has been sent, so there is no trying again.
    let whole = reading.await.map_err(|trouble| Trouble::Final(trouble.tell("The editor")))?;
    let message = "The editor refused the text, or changed it. Take a snapshot.";
    code_lines(wanted).eq(code_lines(&whole)).ok_or_else(|| Trouble::refused(Obstacle::ValueRejected, message.into()))
}

/// In code, indentation and letter case have meaning.
fn code_lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().map(str::trim_end).filter(|line| !line.is_empty())
}

/// Pages lay out what they are given, as with a phone number or a price. That is the same value; a lost digit is not.
pub(super) fn is_same_text(wanted: &str, held: &str) -> bool {
    let (wanted, held) = (fold(wanted), fold(held));
    let is_bare_mask = wanted.is_empty() && held.contains('_') && !held.contains(char::is_alphanumeric);
    is_bare_mask || is_spaced_out(&wanted, &held) || is_same_amount(&wanted, &held)
}

fn is_spaced_out(wanted: &str, held: &str) -> bool {
    let mut wanted = wanted.chars().filter(|character| *character != ' ').peekable();
    !(held.starts_with('-') && wanted.peek() != Some(&'-'))
        && held.chars().all(|character| wanted.next_if_eq(&character).is_some() || " ()-/_".contains(character))
        && wanted.next().is_none()
}

/// `1234.5` may become `$1,234.50`.
fn is_same_amount(wanted: &str, held: &str) -> bool {
    let held = held.trim_matches(CURRENCY_SIGNS).trim();
    let [(whole, fraction), (held_whole, held_fraction)] =
        [wanted, held].map(|amount| amount.split_once('.').unwrap_or((amount, "")));
    wanted.bytes().all(|byte| byte.is_ascii_digit() || b"-.".contains(&byte))
        && !whole.is_empty()
        && held_whole.split(',').skip(1).all(|group| group.len() == 3)
        && held_whole.replace(',', "") == whole
        && held_fraction.strip_prefix(fraction).is_some_and(|padding| padding.bytes().all(|digit| digit == b'0'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn layout_is_the_same_value_and_loss_is_not() {
        let spaced = [("5550142", "(555) 01-42"), ("ab1 2cd", "AB12CD"), ("one\ntwo", "one\n\ntwo\n")];
        let priced = [("1234.5", "$ 1,234.50"), ("99", "99.00"), ("-1000000", "-1,000,000 €")];
        for (wanted, held) in [spaced, priced, [("", "\n"), ("", "__.__.____"), ("", "(___) ___")]].concat() {
            assert!(is_same_text(wanted, held), "{wanted}");
        }
        let lost = [("1.5", "15"), ("150", "1.50"), ("5", "-5"), ("-5", "5"), ("abcd", "abc"), ("", "a")];
        let mispriced = [("150", "1,50"), ("007", "7"), ("1.10", "1.1"), ("1.5", "1.51"), ("", "$0.00"), ("", "$")];
        for (wanted, held) in [lost, mispriced].concat() {
            assert!(!is_same_text(wanted, held), "{wanted}");
        }
    }
}
