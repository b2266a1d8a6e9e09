//! Saving and restoring what keeps a browser signed in: cookies, and each site's `localStorage` and IndexedDB.

pub mod backstage;
mod cookies;
mod sites;

use serde_json::{Value, json};

use self::backstage::Backstage;
pub use self::sites::{Missed, Sites, Unsaved, visited};
use super::pages::Pages;
use super::run;
use crate::cdp::Error;
use crate::operation::bounds::MAX_PROFILE_BYTES;
use crate::operation::{Failure, Recovery};
use crate::port::Millis;
use crate::vault::{Logins, Site};

/// Longer than `storage.js` waits for a database that a page holds locked.
const SITE_MS: Millis = 5_000;
/// A tab that takes longer is busy, and its site is read backstage.
const IN_TAB_MS: Millis = 250;

pub async fn restore(pages: &Pages, logins: &Logins) -> Result<(), Failure> {
    refuse_guest(pages)?;
    cookies::set(pages, &logins.cookies).await?;
    if logins.origins.is_empty() {
        return Ok(());
    }
    let backstage = Backstage::open(pages).await?;
    for site in &logins.origins {
        // Going on without it would later be saved as a sign-out.
        backstage.run::<bool>(&site.origin, &storage_task(&site.origin, "write", json!(site))).await.map_err(
            |error| {
                let message = format!("The profile's storage for {} could not be restored. {error}", site.origin);
                Failure::upstream("open", None, Recovery::Retry, message)
            },
        )?;
    }
    Ok(())
}

pub async fn capture(pages: &Pages, patience: Millis) -> Result<Logins, Failure> {
    refuse_guest(pages)?;
    let cookies = cookies::get(pages).await?;
    let mut origins = Vec::new();
    let mut missed = Missed { for_now: pages.sites.unsaved().origins, ..Missed::default() };
    pages.sites.captured.take();
    if !missed.for_now.is_empty() {
        pages.runtime.within(patience, read_sites(pages, &mut origins, &mut missed)).await;
    }
    pages.sites.captured.borrow_mut().retain(|origin| origins.iter().any(|site| site.origin == *origin));
    pages.sites.missed.replace(missed);
    Ok(Logins { cookies, origins })
}

fn refuse_guest(pages: &Pages) -> Result<(), Failure> {
    match pages.guest {
        Some(_) => Err(Failure::invalid("An attached browser's logins are its own. They are never saved or replaced.")),
        None => Ok(()),
    }
}

async fn read_sites(pages: &Pages, read: &mut Vec<Site>, missed: &mut Missed) -> Option<()> {
    let mut backstage = None;
    let mut room = 2 * MAX_PROFILE_BYTES;
    for origin in &missed.for_now.clone() {
        // To the back, so that slow or large sites cannot keep the rest from every capture.
        pages.sites.unsaved.borrow_mut().origins.sort_by_key(|unsaved| unsaved == origin);
        if !sites::is_open(pages, origin) {
            pages.sites.captured.borrow_mut().push(origin.clone());
        }
        let task = storage_task(origin, "read", json!(MAX_PROFILE_BYTES / 2));
        let mut reading = pages.runtime.within(IN_TAB_MS, read_in_tab(pages, origin, &task)).await.flatten().map(Ok);
        if reading.is_none() {
            if backstage.is_none() {
                backstage = Backstage::open(pages).await.ok();
            }
            reading = pages.runtime.within(SITE_MS, backstage.as_ref()?.run(origin, &task)).await;
        }
        let (site, loss) = match reading {
            None | Some(Err(Error::Closed | Error::Detached)) => continue,
            Some(Err(_)) => (None, Some(format!("The storage of {origin} could not be read."))),
            Some(Ok(site)) => match room.checked_sub(serde_json::to_vec(&site).ok()?.len()) {
                None => (None, Some(format!("There was no room for the storage of {origin}."))),
                Some(left) => {
                    room = left;
                    let part = || {
                        format!(
                            "Part of the storage of {origin} was locked, too large, or of a kind that cannot be saved."
                        )
                    };
                    let loss = (!site.skipped.is_empty()).then(part);
                    (Some(site), loss)
                }
            },
        };
        read.extend(site);
        missed.for_good.extend(loss);
        missed.for_now.retain(|unread| unread != origin);
    }
    Some(())
}

/// A tab that shows the site spares us a page of our own. A frame will not do, as its storage is partitioned.
async fn read_in_tab(pages: &Pages, origin: &str, task: &str) -> Option<Site> {
    let tab = pages.find_tab(|tab| sites::is_at(&tab.url(), origin) && run::obstacle(tab).is_none())?;
    tab.world(&tab.target_id).await.ok()?.evaluate(task.into()).await.ok()
}

/// A script that runs one of the tasks of `storage.js`, and leaves no names behind.
fn storage_task(origin: &str, task: &str, argument: Value) -> String {
    // As a string, since in a literal the key `__proto__` would be no key.
    let arguments = Value::from(json!([origin, task, argument]).to_string());
    let scripts = concat!(include_str!("values.js"), include_str!("storage.js"));
    format!("(() => {{ {scripts}; return useStorage(...JSON.parse({arguments})) }})()")
}
