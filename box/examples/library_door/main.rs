//! The library in a native program, on a running box: no Worker, and no Durable Objects. `npm run bench` times it.
//!
//! It takes the Worker's settings from the environment, and answers each line of JSON on stdin with one on stdout.

mod ports;

use std::env;
use std::io::stdin;
use std::path::PathBuf;
use std::rc::Rc;

use anyhow::{Result, anyhow};
use futures::TryStreamExt;
use oyster_browser::browser::{Grants, PageQuery};
use oyster_browser::operation::{Body, Fields, File, LeaseId, LeaseOwner, Operation, Output};
use oyster_browser::provider::{ChatCompletions, DohResolver, Service, SessionApi};
use oyster_browser::vault::Keyring;
use oyster_browser::{Browser, BrowserHost, BrowserLimits, create_browser};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::task::{LocalSet, spawn_blocking};

use self::ports::{Hyper, Tokio};

#[derive(Deserialize)]
struct Line {
    owner: LeaseOwner,
    grants: Grants,
    request: Request,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
enum Request {
    Call(Fields),
    Keep { lease_id: LeaseId, path: PathBuf },
    Usage(PageQuery),
}

fn browser() -> Result<Browser> {
    let http = Hyper::shared();
    let service = |url, key| anyhow::Ok(Service::new(http.clone(), &env::var(url)?, Some(env::var(key)?)));
    let sessions = SessionApi::on_box(service("OYSTER_ONBOX_URL", "OYSTER_BOX_KEY")?);
    let resolver = DohResolver { http: http.clone(), endpoint: env::var("OYSTER_DOH_URL")?.parse()? };
    let model =
        ChatCompletions { service: service("OYSTER_AI_URL", "OYSTER_AI_KEY")?, model: env::var("OYSTER_AI_MODEL")? };
    let host = BrowserHost {
        exceptions: env::var("OYSTER_ALLOW_PRIVATE")?.parse().map_err(|problem| anyhow!("{problem}"))?,
        keyring: Rc::new(Keyring::new([&*env::var("OYSTER_SECRET")?])),
        model: Some(Rc::new(model)),
        ..BrowserHost::new(Rc::new(Tokio), Rc::new(sessions), Rc::new(resolver))
    };
    let calls_per_second = env::var("OYSTER_CALLS_PER_SECOND")?.parse()?;
    Ok(create_browser(host, BrowserLimits { calls_per_second, ..BrowserLimits::default() }))
}

async fn answer(browser: &Browser, Line { owner, grants, request }: Line) -> Result<Value> {
    let browser = browser.granting(grants);
    Ok(match request {
        Request::Call(fields) => match browser.call(&owner, Operation::parse(fields)?).await? {
            Output::File { file, .. } => {
                let count = async |length, piece: Vec<u8>| Ok(length + piece.len());
                json!({ "length": file.body.into_stream().try_fold(0, count).await? })
            }
            output => output.fields().into(),
        },
        Request::Keep { lease_id, path } => {
            let body = Body::Whole(std::fs::read(path)?);
            let file = File::new("file.bin", "application/octet-stream", body);
            json!(browser.upload(&owner, &lease_id, file).await?)
        }
        Request::Usage(query) => json!(browser.usage(&owner.team_id, query).await?),
    })
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let serve = async {
        let browser = browser()?;
        while let Some(line) = spawn_blocking(|| stdin().lines().next().transpose()).await?? {
            println!("{}", answer(&browser, serde_json::from_str(&line)?).await?);
        }
        Ok(())
    };
    LocalSet::new().run_until(serve).await
}
