//! Saving and restoring what keeps a browser signed in: cookies, and each site's `localStorage` and IndexedDB.

pub mod backstage;
mod cookies;

use serde_json::json;
use url::Url;

use self::backstage::Backstage;
use super::pages::Pages;
use crate::operation::bounds::MAX_PROFILE_BYTES;
use crate::operation::{Failure, Recovery};
use crate::port::Millis;
use crate::vault::{Logins, Site};

/// Of the sites shown since the last capture, only the latest are read, and those that fill a tab.
const MAX_SITES: usize = 50;
const MAX_ORIGIN_BYTES: usize = 300;
/// A capture gives what it has by then, so that slow sites cannot cost the cookies.
const CAPTURE_MS: Millis = 6_000;
/// A page can hold its own database locked.
const SITE_MS: Millis = 3_000;

pub async fn restore(pages: &Pages, logins: &Logins) -> Result<(), Failure> {
    pages.unsaved_sites.borrow_mut().get_or_insert_default();
    pages.remember();
    cookies::set(pages, &logins.cookies).await?;
    if logins.origins.is_empty() {
        return Ok(());
    }
    let backstage = Backstage::open(pages).await?;
    for site in &logins.origins {
        // Going on without it would later be saved as a sign-out.
        backstage.run::<bool>(&site.origin, "write", json!(site)).await.map_err(|error| {
            let message = format!("The profile's storage for {} could not be restored. {error}", site.origin);
            Failure::upstream("open", None, Recovery::Retry, message)
        })?;
    }
    Ok(())
}

pub async fn capture(pages: &Pages) -> Result<Logins, Failure> {
    let cookies = cookies::get(pages).await?;
    let mut origins = Vec::new();
    let unsaved = pages.unsaved_sites.borrow().clone().unwrap_or_default();
    pages.captured_sites.take();
    if !unsaved.is_empty() {
        pages.runtime.within(CAPTURE_MS, read_sites(pages, &unsaved, &mut origins)).await;
    }
    pages.captured_sites.borrow_mut().retain(|origin| origins.iter().any(|site| site.origin == *origin));
    Ok(Logins { cookies, origins })
}

/// The last capture is safe, so the sites in it that cannot have changed since need not be read again.
pub fn confirm_capture(pages: &Pages) {
    let captured = pages.captured_sites.take();
    pages.unsaved_sites.borrow_mut().iter_mut().for_each(|unsaved| unsaved.retain(|origin| !captured.contains(origin)));
    pages.remember();
}

async fn read_sites(pages: &Pages, origins: &[String], sites: &mut Vec<Site>) -> Option<()> {
    let backstage = Backstage::open(pages).await.ok()?;
    let mut room = 2 * MAX_PROFILE_BYTES;
    for origin in origins {
        // To the back, so that slow or large sites cannot keep the rest from every capture.
        pages.unsaved_sites.borrow_mut().as_mut()?.sort_by_key(|unsaved| unsaved == origin);
        if !open_sites(pages).contains(origin) {
            pages.captured_sites.borrow_mut().push(origin.clone());
        }
        let reading = backstage.run::<Site>(origin, "read", json!(MAX_PROFILE_BYTES / 2));
        let Some(Ok(site)) = pages.runtime.within(SITE_MS, reading).await else { continue };
        room = room.checked_sub(serde_json::to_vec(&site).ok()?.len())?;
        sites.push(site);
    }
    Some(())
}

/// Notes that a site has run, and so may have written to its storage. A lease with no profile keeps no such list.
pub fn visited(pages: &Pages, url: &str) {
    let Some(origin) = origin_of(url) else { return };
    pages.captured_sites.borrow_mut().retain(|captured| *captured != origin);
    if let Some(unsaved) = pages.unsaved_sites.borrow_mut().as_mut() {
        unsaved.retain(|known| *known != origin);
        unsaved.insert(0, origin);
        if unsaved.len() > MAX_SITES {
            let shown: Vec<_> = pages.tabs.borrow().values().filter_map(|tab| origin_of(&tab.url())).collect();
            unsaved.sort_by_key(|origin| !shown.contains(origin));
            unsaved.truncate(MAX_SITES);
        }
    }
    pages.remember();
}

fn open_sites(pages: &Pages) -> Vec<String> {
    pages.tabs.borrow().values().flat_map(|tab| tab.frames()).filter_map(|frame| origin_of(&frame.url)).collect()
}

fn origin_of(url: &str) -> Option<String> {
    let url = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
    Some(url.origin().ascii_serialization()).filter(|origin| origin.len() <= MAX_ORIGIN_BYTES)
}
