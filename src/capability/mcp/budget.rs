//! Keeps one answer within what MCP clients accept.

use crate::operation::action::token_overflow;

const MAX_TOKENS: usize = 24_500;
const MAX_LAST_LINE_BYTES: usize = 300;
const NOTICE: &str = "\n[Cut here to fit one answer. Ask for less at a time.]";

/// Cuts text that might pass the bound. A short last line is kept, since it may hold an id.
pub fn fit(text: String) -> String {
    let Some(end) = token_overflow(&text, MAX_TOKENS) else { return text };
    let (kept, rest) = text.split_at(text.floor_char_boundary(end));
    let last_line = rest.rfind('\n').map(|start| &rest[start..]).filter(|line| line.len() <= MAX_LAST_LINE_BYTES);
    // A cursor would go on from the end of what was cut, and so skip it.
    let last_line = last_line.filter(|line| !line.starts_with("\ncursor:"));
    // Half a line may be half a URL, which is a wrong one.
    let kept = kept.rsplit_once('\n').map(|(lines, _)| lines).filter(|lines| lines.len() > end / 2).unwrap_or(kept);
    [kept, NOTICE, last_line.unwrap_or_default()].concat()
}
