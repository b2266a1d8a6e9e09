//! Screenshots and PDFs.

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Cx, inside, run, stream};
use crate::cdp::Error;
use crate::operation::action::{Rect, Screenshot};
use crate::operation::bounds::{MAX_PDF_BYTES, MAX_SCREENSHOT_BYTES};
use crate::operation::{Body, Cause, Failure, File, Recovery};

/// Models refuse a larger image.
const MAX_SIDE_PIXELS: f64 = 7_990.0;
/// Bounds the browser's work on a page that is both wide and tall.
const MAX_PIXELS: f64 = 16e6;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Layout {
    css_content_size: Rect,
    css_visual_viewport: Scrolled,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Scrolled {
    page_x: f64,
    page_y: f64,
}

pub async fn screenshot(cx: &Cx<'_>, screenshot: &Screenshot) -> Result<File, Failure> {
    let mut params = framing(cx, screenshot).await?;
    let has_company = cx.pages.tabs.borrow().len() > 1;
    if has_company {
        // A tab that is stuck must not keep the camera from the others.
        cx.tab.responds_within(cx.deadline.saturating_sub(cx.started)).await;
    }
    let place = cx.pages.camera.join().ok_or_else(run::queue_is_full)?;
    place.turn().await;
    if has_company {
        cx.tab.session.tell("Page.bringToFront", json!({}));
    }
    // The quick encoder makes larger files, so a picture that it cannot fit gets a second try.
    for quick in [true, false] {
        params["optimizeForSpeed"] = quick.into();
        if let Some(png) = capture(cx, params.clone()).await? {
            return Ok(File::new("screenshot.png", "image/png", Body::Whole(png)));
        }
    }
    Err(too_large("screenshot", MAX_SCREENSHOT_BYTES, "Capture the viewport or one element."))
}

async fn framing(cx: &Cx<'_>, screenshot: &Screenshot) -> Result<Value, Failure> {
    let layout = || cx.tab.session.send::<Layout>("Page.getLayoutMetrics", json!({}));
    let (area, overflows) = match screenshot.target().map_err(Failure::invalid)? {
        Some(target) => {
            let [x, y, width, height] = inside::bounds(cx, target).await?;
            let Scrolled { page_x, page_y } = layout().await?.css_visual_viewport;
            let (right, bottom) = cx.viewport();
            let overflows = x < 0.0 || y < 0.0 || x + width > right.into() || y + height > bottom.into();
            (Rect { x: x + page_x, y: y + page_y, width, height }, overflows)
        }
        None if screenshot.full_page == Some(true) => (layout().await?.css_content_size, true),
        None => return Ok(json!({})),
    };
    let (width, height) = (area.width.ceil().max(1.0), area.height.ceil().max(1.0));
    let scale = (MAX_SIDE_PIXELS / width.max(height)).min((MAX_PIXELS / (width * height)).sqrt()).min(1.0);
    // Chromium never answers for a picture that is less than a pixel across.
    let [width, height] = [width, height].map(|side| side.max((1.0 / scale).ceil()));
    let clip = json!({"x": area.x, "y": area.y, "width": width, "height": height, "scale": scale});
    Ok(json!({"clip": clip, "captureBeyondViewport": overflows}))
}

/// Gives `None` for a picture over the bound.
async fn capture(cx: &Cx<'_>, params: Value) -> Result<Option<Vec<u8>>, Error> {
    #[derive(Deserialize)]
    struct Picture {
        data: String,
    }
    match cx.tab.session.send::<Picture>("Page.captureScreenshot", params).await {
        Ok(Picture { data }) => Ok(Some(stream::decode(&data)?).filter(|png| png.len() <= MAX_SCREENSHOT_BYTES)),
        Err(Error::TooLarge) => Ok(None),
        Err(error) => Err(error),
    }
}

pub async fn pdf(cx: &Cx<'_>) -> Result<File, Failure> {
    #[derive(Deserialize)]
    struct Printed {
        stream: String,
    }
    let params = json!({"transferMode": "ReturnAsStream", "printBackground": true, "preferCSSPageSize": true});
    let Printed { stream } = cx.tab.session.send("Page.printToPDF", params).await?;
    let bytes =
        cx.pages.keeper.gather(Body::Stream(stream::pieces(cx.tab.session.clone(), stream)), MAX_PDF_BYTES).await;
    let bytes = bytes.map_err(|failure| match failure.cause {
        Cause::InvalidInput { too_large: true } => too_large("pdf", MAX_PDF_BYTES, "Use `read` for the page's text."),
        _ => failure,
    })?;
    Ok(File::new("page.pdf", "application/pdf", Body::Whole(bytes)))
}

fn too_large(kind: &str, max: usize, advice: &str) -> Failure {
    Failure::upstream(
        kind,
        None,
        Recovery::None,
        format!("The {kind} is larger than the limit of {max} bytes. {advice}"),
    )
}
