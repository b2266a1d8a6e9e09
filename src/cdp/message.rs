//! Reading what the browser sends.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use super::Error;

/// Its parameters are parsed only if someone asks for them.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Event<'a> {
    pub method: &'a str,
    pub session_id: Option<&'a str>,
    #[serde(borrow)]
    params: Option<&'a RawValue>,
}

impl<'a> Event<'a> {
    pub fn params<T: Deserialize<'a>>(&self) -> Option<T> {
        serde_json::from_str(self.params?.get()).ok()
    }
}

pub(super) enum Message<'a> {
    Reply(u64),
    Event(Event<'a>),
}

impl<'a> Message<'a> {
    /// A reply's body is left unread, so that a large one is parsed once, by the caller who knows its type.
    pub fn sort(text: &'a str) -> Option<Self> {
        #[derive(Deserialize)]
        struct Numbered {
            id: u64,
        }
        leading_id(text)
            .map(Self::Reply)
            .or_else(|| serde_json::from_str(text).ok().map(Self::Event))
            .or_else(|| serde_json::from_str(text).ok().map(|Numbered { id }| Self::Reply(id)))
    }
}

/// Chromium writes a reply's id first.
pub(super) fn leading_id(text: &str) -> Option<u64> {
    text.strip_prefix(r#"{"id":"#)?.split_once(',')?.0.parse().ok()
}

/// Makes a whole `Fetch.requestPaused` from the two ends of one that its request's body made too large. Dropped, it
/// would hold the request for ever. No string in JSON has a bare quote, so a page cannot forge these landmarks.
pub(super) fn paused_without_body(ends: &str) -> Option<String> {
    const START: &str = r#"{"method":"Fetch.requestPaused","#;
    let (request, _) = ends.strip_prefix(START)?.split_once(r#","method":"#)?;
    let rest = ends.get(ends.rfind(r#","initialPriority":"#)?..)?;
    Some([START, request, rest].concat())
}

pub(super) fn result_of<T: DeserializeOwned>(reply: &str) -> Result<T, Error> {
    #[derive(Deserialize)]
    struct Envelope<T> {
        result: Option<T>,
        error: Option<Refusal>,
    }
    #[derive(Deserialize)]
    struct Refusal {
        code: Option<i64>,
        message: String,
    }
    const NO_SUCH_SESSION: i64 = -32001;

    match serde_json::from_str(reply) {
        Ok(Envelope { result: Some(result), .. }) => Ok(result),
        Ok(Envelope { error: Some(Refusal { code: Some(NO_SUCH_SESSION), .. }), .. }) => Err(Error::Detached),
        Ok(Envelope { error: Some(Refusal { message, .. }), .. }) => {
            Err(Error::Refused { message: Error::brief(&message) })
        }
        _ => Err(Error::Malformed),
    }
}

/// Turns each escaped half of a surrogate pair that lacks its other half into U+FFFD. JavaScript strings may hold
/// them and Chromium passes them on, but no Rust string can.
pub(super) fn mend_surrogates(mut text: String) -> String {
    const ESCAPE_LEN: usize = r"\ud800".len();
    let bytes = text.as_bytes();
    let unit_at = |at: usize| u16::from_str_radix(text.get(at..at + ESCAPE_LEN)?.strip_prefix(r"\u")?, 16).ok();
    let mut lone = Vec::new();
    let mut read_to = 0;
    for at in memchr::memchr_iter(b'\\', bytes) {
        if at < read_to {
            continue;
        }
        read_to = at + 2;
        if !matches!(bytes.get(at + 1..at + 3), Some(b"ud" | b"uD")) {
            continue;
        }
        match (unit_at(at), unit_at(at + ESCAPE_LEN)) {
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => read_to = at + 2 * ESCAPE_LEN,
            (Some(0xD800..=0xDFFF), _) => lone.push(at),
            _ => {}
        }
    }
    for at in lone {
        text.replace_range(at..at + ESCAPE_LEN, r"\ufffd");
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_javascript_string_is_read_as_its_lossy_form() {
        let mut random = fastrand::Rng::with_seed(2);
        let pieces: [&[u16]; 7] =
            [&[0xD83E], &[0xDDAA], &[0xD83E, 0xDDAA], &[0xD7FF], &[0x5C], &[0x75, 0x64, 0x38, 0x30, 0x30], &[0x22]];
        for _ in 0..2_000 {
            let units: Vec<u16> = (0..random.usize(..8)).flat_map(|_| pieces[random.usize(..7)]).copied().collect();
            let escape = |&unit: &u16| match unit {
                0x5C | 0x22 => format!("\\{}", unit as u8 as char),
                ..0x80 => (unit as u8 as char).to_string(),
                _ => format!("\\u{unit:04x}"),
            };
            let json = format!("\"{}\"", units.iter().map(escape).collect::<String>());
            let read: String = serde_json::from_str(&mend_surrogates(json)).unwrap();
            assert_eq!(read, String::from_utf16_lossy(&units));
        }
    }

    #[test]
    fn a_message_cut_anywhere_is_ignored_or_malformed() {
        let whole = r#"{"id":7,"result":{"value":"é\ud83e\uddaa\\"}}"#;
        for (end, _) in whole.char_indices() {
            let text = mend_surrogates(whole[..end].to_owned());
            assert!(matches!(Message::sort(&text), None | Some(Message::Reply(7))));
            assert_eq!(result_of::<serde_json::Value>(&text), Err(Error::Malformed));
        }
    }

    #[test]
    fn a_held_request_is_known_from_its_two_ends() {
        let start = r#"{"method":"Fetch.requestPaused","params":{"requestId":"7","request":{"url":"https://a/""#;
        let end = r#","initialPriority":"High"},"frameId":"F"},"sessionId":"S"}"#;
        let body = r#","method":"POST","postData":",\"initialPriority\":\u00AAAA"}]"#;
        let whole = paused_without_body(&[start, body, end].concat()).unwrap();
        assert_eq!(whole, [start, end].concat());
        assert!(matches!(Message::sort(&whole), Some(Message::Event(Event { session_id: Some("S"), .. }))));
    }

    #[test]
    fn a_reply_is_known_wherever_its_id_stands() {
        assert!(matches!(Message::sort(r#"{"result":{"id":1},"id":9}"#), Some(Message::Reply(9))));
    }
}
