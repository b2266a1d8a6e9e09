//! What changed since the last look, in as few words as the change needs.

use std::collections::{HashMap, HashSet};

use super::gather::{Look, View, gather};
use super::lines::{self, quote, refs_in, without_refs};
use super::parts::split;
use super::reading::{first_part, page_text};
use super::sight::Recall;
use crate::operation::Failure;
use crate::page::Cx;

/// A new page is shown up to here, with a cursor for the rest.
const FRESH_CHARS: u32 = 12_000;
const MAX_ADDED_BYTES: usize = 6_000;
const MAX_REMOVED_LINES: usize = 8;
/// Enough of a line that is gone, or of one that only says where a change is, to know it by.
const GIST_BYTES: usize = 70;
/// Of a long line that changed, only this much is shown on each side of the change.
const MARGIN_BYTES: usize = 100;

pub struct LastLook {
    document: u32,
    title: String,
    text: String,
    focused: Option<String>,
}

impl LastLook {
    pub(super) fn bytes(&self) -> usize {
        self.text.len()
    }

    pub(super) fn of(look: &Look, text: String) -> Self {
        let focused = look.focused.as_ref().and_then(|thing| thing.r#ref.clone());
        Self { document: look.document, title: look.title.clone(), text, focused }
    }
}

pub async fn changes(cx: &Cx<'_>) -> Result<String, Failure> {
    let look = gather(cx, View::Controls, None).await?;
    let text = page_text(&look, lines::full(&look.pieces));
    let last = Recall::of(cx).last_look.take().filter(|last| last.document == look.document);
    let mut told = Vec::from_iter(cx.tab.sight.remark.take());
    if last.as_ref().map_or(!look.title.is_empty(), |last| last.title != look.title) {
        told.push(format!("Title: {}", quote(&look.title)));
    }
    let now = LastLook::of(&look, text);
    match last.and_then(|last| Some((diff(&last.text, &now.text)?, last.focused))) {
        Some((changed, was_focused)) => {
            let is_news = now.focused != was_focused
                && !changed.iter().flat_map(|line| refs_in(line)).any(|name| Some(name) == now.focused.as_deref());
            told.extend(changed);
            // The focus goes to whatever is clicked or filled, which is no news.
            if let Some(focused) = look.focused.filter(|_| is_news && matches!(cx.kind, "press" | "type")) {
                told.push(format!("Focus: {}", focused.line()));
            }
        }
        None => {
            let part = first_part(cx, now.text.clone(), Some(FRESH_CHARS));
            told.push(part.text);
            told.extend(
                part.cursor.map(|cursor| format!("The page goes on: pass this to `snapshot`.\ncursor: {cursor}")),
            );
        }
    }
    Recall::of(cx).last_look.replace(Some(now));
    Ok(if told.is_empty() { "Nothing changed.".into() } else { told.join("\n") })
}

/// One run of lines that were removed and added, after a line that stayed.
#[derive(Debug, Default)]
struct Hunk<'a> {
    after: Option<&'a str>,
    removed: Vec<&'a str>,
    added: Vec<&'a str>,
}

/// Gives `None` if so little of the page is left that it reads better afresh.
fn diff(before: &str, after: &str) -> Option<Vec<String>> {
    let (old, new): (Vec<_>, Vec<_>) = (before.lines().collect(), after.lines().collect());
    let hunks = hunks(&old, &new);
    let added_bytes: usize = hunks.iter().flat_map(|hunk| &hunk.added).map(|line| line.len() + 1).sum();
    if new.len() > 3 && added_bytes > after.len() / 5 * 4 {
        return None;
    }
    let kept_refs: HashSet<_> = hunks.iter().flat_map(|hunk| &hunk.added).flat_map(|line| refs_in(line)).collect();
    let mut told = Vec::new();
    let (mut room, mut removed, mut untold) = (MAX_ADDED_BYTES, 0, 0);
    for Hunk { after, removed: gone, added } in &hunks {
        // A control's new line says all that there is to say of its old one.
        let is_replaced =
            |line: &str| refs_in(line).next().is_some() && refs_in(line).all(|name| kept_refs.contains(name));
        if let Some(after) = after.filter(|_| gone.is_empty() && room > 0) {
            let context = format!("  {}", gist(&without_refs(after)));
            room = room.saturating_sub(context.len());
            told.push(context);
        }
        let changed_part = match (&gone[..], &added[..]) {
            ([old], [new]) => Some((changed_part(old, new), changed_part(new, old))),
            _ => None,
        };
        for line in gone.iter().filter(|line| !is_replaced(line)) {
            removed += 1;
            if removed <= MAX_REMOVED_LINES {
                told.push(format!("- {}", gist(&without_refs(changed_part.as_ref().map_or(line, |(old, _)| old)))));
            }
        }
        for line in added {
            let line = changed_part.as_ref().map_or(*line, |(_, new)| new);
            let (head, rest) = split(line, line.floor_char_boundary(room));
            if head.is_empty() || (!rest.is_empty() && room < MAX_ADDED_BYTES / 2) {
                (room, untold) = (0, untold + 1);
            } else {
                room = room.saturating_sub(line.len() + 3);
                told.push(format!("+ {head}{}", if rest.is_empty() { "" } else { "…" }));
            }
        }
    }
    told.extend(
        (removed > MAX_REMOVED_LINES).then(|| format!("({} more lines are gone)", removed - MAX_REMOVED_LINES)),
    );
    told.extend((untold > 0).then(|| format!("({untold} more lines are new: take a snapshot)")));
    Some(told)
}

/// Takes linear time on any page, which a shortest diff does not. Lines are matched where they next occur.
fn hunks<'a>(old: &[&'a str], new: &[&'a str]) -> Vec<Hunk<'a>> {
    let same_end = old.iter().rev().zip(new.iter().rev()).take_while(|(old, new)| old == new).count();
    let [mut old, mut new] = [old, new].map(|lines| lines.get(..lines.len() - same_end).unwrap_or_default());
    // Where each line has yet to come, as the number of lines from there to the end, nearest last.
    let [mut in_old, mut in_new] = [old, new].map(|lines| {
        let mut places = HashMap::<&str, Vec<usize>>::new();
        lines.iter().rev().zip(1..).for_each(|(line, left)| places.entry(line).or_default().push(left));
        places
    });
    let distance = |places: &mut HashMap<&str, Vec<usize>>, line: &str, left: usize| {
        let Some(places) = places.get_mut(line) else { return usize::MAX };
        while places.pop_if(|place| *place > left).is_some() {}
        places.last().map_or(usize::MAX, |place| left - place)
    };

    let mut hunks = Vec::new();
    let mut hunk = Hunk::default();
    while !old.is_empty() || !new.is_empty() {
        let is_removal = match (old.first(), new.first()) {
            (Some(was), Some(is)) if was == is => {
                let ended = std::mem::replace(&mut hunk, Hunk { after: Some(is), ..Hunk::default() });
                hunks.extend((ended.added.len() + ended.removed.len() > 0).then_some(ended));
                old.split_off_first();
                new.split_off_first();
                continue;
            }
            (Some(was), Some(is)) => distance(&mut in_new, was, new.len()) >= distance(&mut in_old, is, old.len()),
            (was, _) => was.is_some(),
        };
        if is_removal { hunk.removed.extend(old.split_off_first()) } else { hunk.added.extend(new.split_off_first()) }
    }
    hunks.extend((hunk.added.len() + hunk.removed.len() > 0).then_some(hunk));
    hunks
}

/// The part of `line` that differs from `other`, with some words on each side.
fn changed_part(line: &str, other: &str) -> String {
    let same_start = line.bytes().zip(other.bytes()).take_while(|(one, other)| one == other).count();
    let same_end = line.bytes().rev().zip(other.bytes().rev()).take_while(|(one, other)| one == other).count();
    let start = line.floor_char_boundary(same_start.saturating_sub(MARGIN_BYTES));
    let end = line.floor_char_boundary((line.len() - same_end).max(same_start) + MARGIN_BYTES);
    let start = line.get(..start).and_then(|head| head.rfind(' ')).map_or(0, |space| space + 1);
    let end = line.get(end..).and_then(|tail| tail.find(' ')).map_or(line.len(), |space| end + space);
    let dots = |is_cut: bool| if is_cut { "…" } else { "" };
    [dots(start > 0), line.get(start..end).unwrap_or(line), dots(end < line.len())].concat()
}

fn gist(line: &str) -> String {
    match split(line, line.floor_char_boundary(GIST_BYTES)) {
        (whole, "") => whole.to_owned(),
        (head, _) => format!("{}…", head.trim_end()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn told(before: &str, after: &str) -> String {
        diff(before, after).unwrap().join("\n")
    }

    #[test]
    fn each_kind_of_change_is_told_briefly() {
        assert_eq!(told("a\nb", "a\nb"), "");
        assert_eq!(told("a\nold\nb", "a\nnew\nb"), "- old\n+ new");
        assert_eq!(told("link \"x\" [a1]\nb", "link \"x\" [a1]\nnew\nb"), "  link \"x\"\n+ new");
        assert_eq!(told("a\nradio \"x\" [a1]", "a\nradio \"x\" checked [a1]"), "+ radio \"x\" checked [a1]");
        assert_eq!(told("a\nlink \"x\" [a1]", "a"), "- link \"x\"");
    }

    #[test]
    fn a_change_in_a_long_line_is_told_without_the_line() {
        let filler = "word ".repeat(2000);
        let told = told(&format!("{filler}old {filler}"), &format!("{filler}new {filler}"));
        assert!(told.contains(" new ") && told.len() < 400, "{told}");
    }

    #[test]
    fn a_large_change_is_bounded() {
        let lines = |name: &str| (0..5000).map(|index| format!("{name} {index}\n")).collect::<String>();
        let told = told(&(lines("same") + &lines("old")), &(lines("same") + &lines("new")));
        assert!(told.len() < MAX_ADDED_BYTES + 1000 && told.ends_with("take a snapshot)"));
    }

    #[test]
    fn hunks_account_for_every_line() {
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..3000 {
            let mut any =
                || (0..random.usize(..12)).map(|_| ["a", "b", "c", "d"][random.usize(..4)]).collect::<Vec<_>>();
            let (old, new) = (any(), any());
            let hunks = hunks(&old, &new);
            assert_eq!(hunks.is_empty(), old == new);
            let mut left = [old, hunks.iter().flat_map(|hunk| hunk.added.clone()).collect()].concat();
            let mut right = [new, hunks.iter().flat_map(|hunk| hunk.removed.clone()).collect()].concat();
            left.sort_unstable();
            right.sort_unstable();
            assert_eq!(left, right);
        }
    }
}
