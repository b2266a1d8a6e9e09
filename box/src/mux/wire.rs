//! CDP's JSON. Chromium writes `id` or `method` first and `sessionId` last, so a message is routed by its two ends,
//! however large it is and whatever a page has put inside it.

use serde::Serialize;
use serde_json::{Value, json};

use super::Reply;

pub fn session_of(message: &str) -> Option<&str> {
    let (rest, session) = message.strip_suffix("\"}")?.rsplit_once('"')?;
    rest.ends_with(r#","sessionId":"#).then_some(session)
}

pub fn id_of(message: &str) -> Option<i32> {
    message.strip_prefix(r#"{"id":"#)?.split_once(',')?.0.parse().ok()
}

pub fn method_of(message: &str) -> Option<&str> {
    Some(message.strip_prefix(r#"{"method":""#)?.split_once('"')?.0)
}

pub fn command(id: i32, session: Option<&str>, method: &str, params: &(impl Serialize + ?Sized)) -> String {
    #[derive(Serialize)]
    struct Command<'a, P> {
        id: i32,
        method: &'a str,
        params: P,
        #[serde(rename = "sessionId", skip_serializing_if = "Option::is_none")]
        session: Option<&'a str>,
    }
    serde_json::to_string(&Command { id, method, params, session }).unwrap_or_default()
}

pub fn reply(id: i32, session: Option<&str>, reply: Reply) -> String {
    let mut message = match reply {
        Ok(result) => json!({ "id": id, "result": result }),
        Err(error) => json!({ "id": id, "error": error }),
    };
    if let Some(session) = session {
        message["sessionId"] = session.into();
    }
    message.to_string()
}

pub fn event(method: &str, params: &Value) -> String {
    json!({ "method": method, "params": params }).to_string()
}

pub fn error(message: &str) -> Value {
    json!({ "code": -32000, "message": message })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_page_cannot_change_where_a_message_goes() {
        let pieces = ["\"", "\\", "}", ",", ":", "sessionId", r#","sessionId":"B"}"#, r#"{"id":7,"#, "é"];
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..2_000 {
            let text: String = (0..rng.usize(..6)).map(|_| *rng.choice(&pieces).unwrap()).collect();
            let content = json!({ "value": text, "sessionId": text });
            let (id, session) = (rng.i32(..), rng.bool().then_some("A"));
            let message = reply(id, session, Ok(content.clone()));
            assert_eq!((id_of(&message), method_of(&message), session_of(&message)), (Some(id), None, session));
            let message = event("Log.entryAdded", &content);
            assert_eq!(
                (id_of(&message), method_of(&message), session_of(&message)),
                (None, Some("Log.entryAdded"), None)
            );
        }
    }
}
