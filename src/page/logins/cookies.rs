use futures::future::join_all;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::cdp::Error;
use crate::page::pages::Pages;
use crate::page::targets::in_context;
use crate::vault::Cookie;

pub async fn get(pages: &Pages) -> Result<Vec<Cookie>, Error> {
    #[derive(Deserialize)]
    struct Jar {
        cookies: Vec<Kept>,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Kept {
        #[serde(flatten)]
        cookie: Cookie,
        /// Its partition ends with the page, and cannot be named again.
        #[serde(default)]
        partition_key_opaque: bool,
    }
    let Jar { cookies } = pages.browser.send("Storage.getCookies", in_context(pages, json!({}))).await?;
    Ok(cookies.into_iter().filter(|kept| !kept.partition_key_opaque).map(|kept| kept.cookie).collect())
}

/// Leaves out any that the browser refuses.
pub async fn set(pages: &Pages, cookies: &[Cookie]) -> Result<(), Error> {
    let send = |cookies: &[Cookie]| {
        let cookies: Value = cookies.iter().map(as_parameter).collect();
        pages.browser.call("Storage.setCookies", in_context(pages, json!({"cookies": cookies})))
    };
    let replies = match send(cookies).await {
        // One bad cookie fails them all.
        Err(Error::Refused { .. }) => join_all(cookies.chunks(1).map(send)).await,
        reply => vec![reply],
    };
    replies
        .into_iter()
        .filter_map(Result::err)
        .find(|error| !matches!(error, Error::Refused { .. }))
        .map_or(Ok(()), Err)
}

fn as_parameter(cookie: &Cookie) -> Value {
    let mut parameter = json!(cookie);
    // Playwright names a partition by its site alone.
    if let Some(Value::String(site)) = &cookie.partition_key {
        parameter["partitionKey"] = json!({"topLevelSite": site, "hasCrossSiteAncestor": true});
    }
    parameter
}
