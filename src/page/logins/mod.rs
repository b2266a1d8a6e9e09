//! Saving and restoring what keeps a browser signed in: cookies, and each site's `localStorage` and IndexedDB.

pub mod backstage;
mod cookies;
mod sites;

use serde_json::json;

use self::backstage::Backstage;
pub use self::sites::{Sites, Unsaved, visited};
use super::pages::Pages;
use crate::operation::bounds::MAX_PROFILE_BYTES;
use crate::operation::{Failure, Recovery};
use crate::port::Millis;
use crate::vault::{Logins, Site};

/// A capture gives what it has by then, so that slow sites cannot cost the cookies.
const CAPTURE_MS: Millis = 6_000;
/// A page can hold its own database locked.
const SITE_MS: Millis = 3_000;

pub async fn restore(pages: &Pages, logins: &Logins) -> Result<(), Failure> {
    refuse_guest(pages)?;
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
    refuse_guest(pages)?;
    let cookies = cookies::get(pages).await?;
    let mut origins = Vec::new();
    let unsaved = pages.sites.unsaved().origins;
    pages.sites.captured.take();
    if !unsaved.is_empty() {
        pages.runtime.within(CAPTURE_MS, read_sites(pages, &unsaved, &mut origins)).await;
    }
    pages.sites.note_capture(&unsaved, &origins);
    Ok(Logins { cookies, origins })
}

fn refuse_guest(pages: &Pages) -> Result<(), Failure> {
    match pages.guest {
        Some(_) => Err(Failure::invalid("An attached browser's logins are its own. They are never saved or replaced.")),
        None => Ok(()),
    }
}

async fn read_sites(pages: &Pages, origins: &[String], read: &mut Vec<Site>) -> Option<()> {
    let backstage = Backstage::open(pages).await.ok()?;
    let mut room = 2 * MAX_PROFILE_BYTES;
    for origin in origins {
        // To the back, so that slow or large sites cannot keep the rest from every capture.
        pages.sites.unsaved.borrow_mut().origins.sort_by_key(|unsaved| unsaved == origin);
        if !sites::is_open(pages, origin) {
            pages.sites.captured.borrow_mut().push(origin.clone());
        }
        let reading = backstage.run::<Site>(origin, "read", json!(MAX_PROFILE_BYTES / 2));
        let Some(Ok(site)) = pages.runtime.within(SITE_MS, reading).await else { continue };
        room = room.checked_sub(serde_json::to_vec(&site).ok()?.len())?;
        read.push(site);
    }
    Some(())
}
