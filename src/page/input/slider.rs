//! A slider that the page draws itself, which moves only by its arrow keys.

use super::fill::{Field, invalid, read, read_back};
use super::keyboard::{Selection, focus};
use super::keys::Chord;
use super::landing::{confirm, send};
use crate::page::Cx;
use crate::page::inside::{Element, Trouble};

const MAX_ROUNDS: usize = 200;
const MAX_KEYS_AT_ONCE: f64 = 200.0;

pub(super) async fn slide(cx: &Cx<'_>, element: &Element, field: &Field, text: &str) -> Result<(), Trouble> {
    let wanted = number(text).ok_or_else(|| invalid(format!("This {} takes a number.", field.thing.role)))?;
    let mut at = number(&field.held).unwrap_or_default();
    let rises = wanted > at;
    let mut keys = if field.thing.role == "slider" { ["ArrowLeft", "ArrowRight"] } else { ["ArrowDown", "ArrowUp"] };
    if rises {
        keys.reverse();
    }
    let mut presses = 1.0;
    for round in 0..MAX_ROUNDS {
        if at == wanted || (wanted > at) != rises {
            break;
        }
        let before = at;
        at = match press(cx, element, keys[0], presses as usize, at).await {
            // One that runs from right to left may stand at the end that the key leads to.
            Err(Trouble::Final(_)) if round == 0 => {
                keys.reverse();
                press(cx, element, keys[0], 1, at).await?
            }
            moved => moved?,
        }
        .unwrap_or(wanted);
        if round == 0 && (at > before) != rises {
            keys.reverse();
        }
        // Half of the way at a time, as its steps may grow.
        let step = (at - before).abs() / presses;
        presses = ((wanted - at).abs() / step / 2.0).floor().clamp(1.0, MAX_KEYS_AT_ONCE.min(4.0 * presses));
    }
    read_back(cx, element, |now| number(&now.held) == Some(wanted)).await
}

/// Gives where it has moved to, and fails if it has not.
async fn press(cx: &Cx<'_>, element: &Element, key: &str, times: usize, from: f64) -> Result<Option<f64>, Trouble> {
    focus(cx, element, Selection::Keep).await?;
    send(cx, Chord::parse(key).iter().flat_map(|chord| (0..times).flat_map(|_| chord.stroke()))).await?;
    confirm(cx, &element.document).await?;
    read_back(cx, element, |now| number(&now.held) != Some(from)).await?;
    Ok(number(&read(element).await?.held))
}

fn number(text: &str) -> Option<f64> {
    text.trim().parse::<f64>().ok().filter(|number| number.is_finite())
}
