//! Telling a download from a page, and naming it.

use percent_encoding::percent_decode_str;
use url::Url;

use crate::page::clipped;
use crate::vault::Mask;

const MAX_NAME_CHARS: usize = 120;
pub const UNKNOWN_TYPE: &str = "application/octet-stream";

/// The kinds of text that Chromium does not show.
const SAVED_TEXT: &[&str] = &[
    "calendar",
    "comma-separated-values",
    "csv",
    "directory",
    "ldif",
    "ofx",
    "qif",
    "rtf",
    "tab-separated-values",
    "tsv",
    "vcalendar",
    "vcard",
    "x-calendar",
    "x-csv",
    "x-vcard",
    "x-vcf",
];

/// A `Content-Type` less its parameters, if it is well formed.
pub fn essence(content_type: &str) -> Option<String> {
    let essence = content_type.split([';', ',']).next()?.trim().to_ascii_lowercase();
    let (top, sub) = essence.split_once('/')?;
    let is_token = |part: &str| {
        (1..100).contains(&part.len())
            && part.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+-._".contains(&byte))
    };
    (is_token(top) && is_token(sub)).then_some(essence)
}

/// Whether a response is to be saved and not shown. When in doubt it is not, and Chromium decides.
///
/// A PDF that would fill the tab is saved, since an agent can read nothing in the viewer.
pub fn is_saved(disposition: Option<&str>, essence: Option<&str>, fills_tab: bool) -> bool {
    let disposition = disposition.and_then(|header| header.split(';').next()).unwrap_or_default().trim();
    if disposition.eq_ignore_ascii_case("attachment") {
        return true;
    }
    match essence.and_then(|essence| essence.split_once('/')) {
        Some(("text", sub)) => SAVED_TEXT.contains(&sub),
        Some(("application", "pdf")) => fills_tab,
        Some(("application", "xml" | "xhtml+xml" | "rss+xml" | "atom+xml" | "ogg" | "unknown")) => false,
        Some(("application", sub)) => !["json", "script", "mpegurl"].iter().any(|shown| sub.ends_with(shown)),
        _ => false,
    }
}

/// The server's name for it, or else the link's, or else the URL's. It is never a path.
pub fn name(mask: &Mask, disposition: Option<&str>, suggested: &str, url: &str) -> String {
    let given = disposition.and_then(filename);
    let from_url = Url::parse(url)
        .ok()
        .and_then(|url| Some(percent_decode_str(url.path_segments()?.next_back()?).decode_utf8_lossy().into_owned()));
    let candidates = [given.as_deref(), Some(suggested), from_url.as_deref()];
    let cleaned = candidates.into_iter().flatten().map(|name| {
        let name = mask.apply(name);
        let last = name.rsplit(['/', '\\']).next().unwrap_or_default().replace(char::is_control, "");
        clipped(last.trim_matches([' ', '.']), MAX_NAME_CHARS)
    });
    cleaned.into_iter().find(|name| !name.is_empty()).unwrap_or_else(|| "download".into())
}

/// RFC 6266: the encoded `filename*` wins over the plain `filename`.
fn filename(disposition: &str) -> Option<String> {
    let mut quoted = false;
    let parameters = disposition.split(|letter| {
        quoted ^= letter == '"';
        letter == ';' && !quoted
    });
    let parameters: Vec<_> = parameters.filter_map(|parameter| parameter.split_once('=')).collect();
    let value = |wanted: &str| {
        let (_, value) = parameters.iter().find(|(name, _)| name.trim().eq_ignore_ascii_case(wanted))?;
        Some(value.trim().trim_matches('"'))
    };
    let encoded =
        value("filename*").and_then(|value| percent_decode_str(value.splitn(3, '\'').nth(2)?).decode_utf8().ok());
    encoded.or(value("filename").map(Into::into)).map(Into::into)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn name(disposition: Option<&str>, suggested: &str, url: &str) -> String {
        super::name(&Mask::default(), disposition, suggested, url)
    }

    #[test]
    fn only_what_cannot_be_shown_is_saved() {
        for (content_type, saved) in [
            ("text/html; charset=utf-8", false),
            ("Text/CSV", true),
            ("application/ld+json", false),
            ("application/zip", true),
            ("application/pdf", true),
            ("image/png", false),
            ("nonsense", false),
        ] {
            assert_eq!(is_saved(Some("inline"), essence(content_type).as_deref(), true), saved, "{content_type}");
        }
        assert!(is_saved(Some(" Attachment; filename=a"), Some("text/html"), false));
    }

    #[test]
    fn a_name_comes_from_the_server_then_the_link_then_the_url() {
        let url = "https://example.com/a/tide%20tables.csv?x=1";
        assert_eq!(name(Some("attachment; filename=a; filename*=UTF-8''mar%C3%A9.csv"), "link.csv", url), "maré.csv");
        assert_eq!(name(Some(r#"attachment; FileName="a;b.csv"; size=1"#), "", url), "a;b.csv");
        assert_eq!(name(Some("attachment"), "link.csv", url), "link.csv");
        assert_eq!(name(None, "", url), "tide tables.csv");
        assert_eq!(name(Some(r#"attachment; filename="../../.profile""#), "", url), "profile");
    }

    #[test]
    fn no_header_gives_a_path_an_empty_name_or_a_panic() {
        let mut random = fastrand::Rng::with_seed(4);
        let pieces = [
            "attachment",
            ";",
            "filename",
            "*",
            "*0",
            "=",
            "\"",
            "'",
            "utf-8",
            "%",
            "%2F",
            "%0",
            "/",
            "\\",
            "..",
            "é",
            "\n",
            " ",
        ];
        for _ in 0..50_000 {
            let header: String = (0..random.usize(..12)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            let name = name(Some(&format!("attachment; filename{header}")), "", &header);
            assert!(!name.is_empty() && !name.starts_with('.') && !name.contains(['/', '\\', '\n']), "{header:?}");
            assert!(essence(&header).is_none_or(|essence| essence.is_ascii() && !essence.contains(['\n', ' '])));
        }
    }
}
