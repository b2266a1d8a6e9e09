//! Giving files to a page as bytes, which works on a remote browser too.

use std::rc::Rc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use futures::TryStreamExt;
use serde::Deserialize;
use serde_json::{Value, json};

use super::pointer::click_to_open;
use crate::operation::action::Target;
use crate::operation::{Failure, File, Obstacle, Recovery};
use crate::page::inside::{Document, Element, Trouble, attempt};
use crate::page::{Arg, Cx};
use crate::port::Millis;

/// Keeps each command under the 1 MiB that some providers allow a message.
const CHUNK_BYTES: usize = 512 << 10;
const CHOOSER_MS: Millis = 2_000;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Delivery {
    Taken,
    OnlyOne,
}

pub async fn upload(cx: &Cx<'_>, target: Target<'_>, files: Vec<File>) -> Result<(), Failure> {
    let (document, receiver) =
        attempt(cx, target, async |element, tries| receiver_for(cx, element, tries).await).await?;
    let names: Vec<_> = files.iter().map(|file| json!({ "name": file.name, "type": file.content_type })).collect();
    let about = |trouble: Trouble| trouble.about(target);
    let _begun = document.ask_soon::<()>("stageFiles", json!([names]));
    // The page takes in one chunk while the next is read and sent.
    let (mut staging, mut sent_bytes) = (None, 0);
    for (index, file) in files.into_iter().enumerate() {
        let mut stream = file.body.into_stream();
        while let Some(bytes) = stream.try_next().await? {
            sent_bytes += bytes.len();
            for chunk in bytes.chunks(CHUNK_BYTES) {
                let sent =
                    document.ask::<()>("stageBytes", vec![Value::from(index), STANDARD.encode(chunk).into()].into());
                if let Some(earlier) = staging.replace(sent) {
                    earlier.await.map_err(about)?;
                }
            }
        }
    }
    document.expect_input(cx).await?;
    cx.acted();
    let delivery = document.ask_with("deliverFiles", vec![receiver, Arg::Value(sent_bytes.into())]);
    cx.pulse.ask_soon(cx);
    document.send_round();
    match delivery.await.map_err(about)? {
        Delivery::Taken => Ok(()),
        Delivery::OnlyOne => {
            Err(Failure::action_failed(Obstacle::ValueRejected, Recovery::None, "This input takes one file."))
        }
    }
}

/// The element itself if it takes files, or else the input whose chooser opens when it is clicked.
async fn receiver_for(cx: &Cx<'_>, element: Element, tries: u32) -> Result<(Rc<Document>, Arg), Trouble> {
    if element.ask("takesFiles", json!([])).await? {
        return Ok((element.document, Arg::Value(element.number.into())));
    }
    cx.tab.take_chooser();
    click_to_open(cx, &element, tries).await?;
    match cx.runtime.within(CHOOSER_MS, cx.tab.until(|| cx.tab.take_chooser())).await {
        Some((frame_id, node)) if frame_id == element.document.world.frame_id => {
            let input = element.document.world.resolve(node).await?;
            Ok((element.document, Arg::Object(input)))
        }
        _ => {
            let message = "It is no file input or drop zone, and clicking it opened no file chooser. Take a snapshot.";
            Err(Trouble::refused(Obstacle::NotEditable, message.into()))
        }
    }
}
