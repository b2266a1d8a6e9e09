//! Keeping secrets out of what the script tells. Only a page's own words are masked, and before anything is cut.

use serde_json::json;

use super::document::Element;
use super::facts::{Piece, Tag, Thing};
use super::obstacles::Trouble;
use crate::operation::{Failure, cut_to_bytes};
use crate::page::Cx;
use crate::vault::Mask;

/// Where the script would have cut a text. What follows is sent only so that a secret across the cut can be found.
const CUT: char = '\u{ffff}';
/// `OVERLAP` in `script/things.js`.
const OVERLAP_BYTES: usize = 8_192;

/// Masks a text from the script, and then makes the cut that it marked.
pub fn finish(mask: &Mask, text: &mut String) {
    match text.split_once(CUT) {
        Some((head, tail)) => {
            let (mut head, mut tail) = (head.to_owned(), tail.replace(CUT, ""));
            mask.apply_across(&mut [&mut head, &mut tail]);
            *text = head + "…";
        }
        None => mask.apply_across(&mut [text]),
    }
}

pub fn finish_thing(mask: &Mask, thing: &mut Thing) {
    [&mut thing.name].into_iter().chain(&mut thing.value).chain(&mut thing.options).for_each(|text| finish(mask, text));
}

/// Masks a secret that markup has split. If the pieces were cut short, their end may be half of one, and goes.
pub fn mask_pieces(mask: &Mask, pieces: &mut [Piece], were_cut: bool) {
    if mask.is_empty() {
        return;
    }
    let values =
        pieces.iter_mut().filter_map(|piece| if let Piece::Thing(thing) = piece { thing.value.as_mut() } else { None });
    mask.apply_across(&mut values.collect::<Vec<_>>());
    let texts = pieces.iter_mut().filter_map(|piece| match piece {
        Piece::Text(text) => Some(text),
        Piece::Thing(thing) => Some(&mut thing.name),
        Piece::Tag(Tag(_, attributes)) => {
            attributes.iter_mut().for_each(|(_, value)| finish(mask, value));
            None
        }
        _ => None,
    });
    let mut texts: Vec<_> = texts.collect();
    mask.apply_across(&mut texts);
    let mut excess = if were_cut { OVERLAP_BYTES } else { 0 };
    for text in texts.into_iter().rev() {
        let length = text.len();
        cut_to_bytes(text, length.saturating_sub(excess));
        excess = excess.saturating_sub(length);
    }
    unlink_masked(pieces);
}

/// A page may make a link of a part of a secret, such as what looks like an email address.
fn unlink_masked(pieces: &mut [Piece]) {
    let mut is_masked = false;
    for piece in pieces.iter_mut().rev() {
        match piece {
            Piece::Text(text) => is_masked |= text.contains(Mask::DOTS),
            Piece::Tag(Tag(name, _)) if name == "/a" => is_masked = false,
            Piece::Tag(Tag(name, attributes)) if name == "a" && is_masked => attributes.clear(),
            _ => {}
        }
    }
}

/// Refuses to show an element alone if it holds only a part of a secret, which could not be masked without the rest.
pub async fn require_whole(cx: &Cx<'_>, element: &Element) -> Result<(), Trouble> {
    let mask = cx.pages.keeper.mask();
    if mask.is_empty() {
        return Ok(());
    }
    let [mut before, mut start, mut end, mut after]: [String; 4] = element.ask("surroundings", json!([])).await?;
    let alone = [&start, &end].map(|text| mask.apply(text).into_owned());
    if start == end {
        mask.apply_across(&mut [&mut before, &mut start, &mut after]);
        end.clone_from(&start);
    } else {
        mask.apply_across(&mut [&mut before, &mut start]);
        mask.apply_across(&mut [&mut end, &mut after]);
    }
    if alone == [start, end] {
        return Ok(());
    }
    Err(Failure::invalid("This element holds part of a secret. Name one that holds all of it.").into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cut_leaves_no_half_of_a_secret() {
        let mut text = format!("It is hun{CUT}ter2, they said");
        finish(&Mask::new(&["hunter2".into()]), &mut text);
        assert_eq!(text, "It is •••…");
    }
}
