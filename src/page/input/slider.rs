//! A slider that the page draws itself, which moves only by its arrow keys.

use serde_json::json;

use super::fill::{Field, invalid, read, read_back};
use super::keyboard::{Selection, focus};
use super::keys::Chord;
use super::landing::{confirm, send};
use crate::operation::{Cause, Failure, Obstacle};
use crate::page::Cx;
use crate::page::inside::{Element, Trouble};

const MAX_ROUNDS: usize = 400;
const MAX_KEYS_AT_ONCE: f64 = 200.0;

pub(super) async fn slide(cx: &Cx<'_>, element: &Element, field: &Field, text: &str) -> Result<(), Trouble> {
    let wanted = number(text).ok_or_else(|| invalid(format!("This {} takes a number.", field.thing.role)))?;
    let mut at = number(&field.held).unwrap_or_default();
    // The key that lowers it, and the one that raises it.
    let mut keys = if field.thing.role == "slider" { ["ArrowLeft", "ArrowRight"] } else { ["ArrowDown", "ArrowUp"] };
    let (mut presses, mut has_overshot) = (1.0, false);
    for round in 0..MAX_ROUNDS {
        if at == wanted {
            break;
        }
        let (before, rises) = (at, wanted > at);
        at = match press(cx, element, keys[usize::from(rises)], presses as usize, at).await {
            // One that runs from right to left may stand at the end that the key leads to.
            Err(Trouble::Final(Failure { cause: Cause::ActionFailed { reason: Obstacle::ValueRejected }, .. }))
                if round == 0 =>
            {
                keys.reverse();
                press(cx, element, keys[usize::from(rises)], 1, at).await?
            }
            moved => moved?,
        }
        .unwrap_or(wanted);
        if round == 0 && (at > before) != rises {
            keys.reverse();
        } else if (wanted > at) != rises {
            if presses == 1.0 {
                break;
            }
            has_overshot = true;
        }
        // Half of the way at a time, as its steps may grow.
        let steps_left = (wanted - at).abs() / ((at - before).abs() / presses);
        let most = if has_overshot { 1.0 } else { MAX_KEYS_AT_ONCE.min(4.0 * presses) };
        presses = (steps_left / 2.0).floor().clamp(1.0, most);
    }
    read_back(cx, element, |now| number(&now.held) == Some(wanted)).await
}

/// Gives where it has moved to, and fails if it has not.
async fn press(cx: &Cx<'_>, element: &Element, key: &str, times: usize, from: f64) -> Result<Option<f64>, Trouble> {
    focus(cx, element, Selection::Keep).await?;
    send(cx, Chord::parse(key).iter().flat_map(|chord| (0..times).flat_map(|_| chord.stroke()))).await?;
    confirm(cx, &element.document).await?;
    read_back(cx, element, |now| number(&now.held) != Some(from)).await?;
    if element.document.ask::<bool>("isOtherSliderFocused", json!([element.number])).await? {
        let message = "It ran into the slider's other handle, and both may have moved. Take a snapshot.";
        return Err(Trouble::refused(Obstacle::OutcomeUnknown, message.into()));
    }
    Ok(number(&read(element).await?.held))
}

/// Rounded, since three steps of 0.1 do not make 0.3.
fn number(text: &str) -> Option<f64> {
    text.trim().parse::<f64>().ok().map(|number| (number * 1e9).round() / 1e9).filter(|number| number.is_finite())
}
