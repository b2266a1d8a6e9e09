//! A browser that somebody else runs. When it dies, another takes its address.

use std::rc::Rc;

use async_trait::async_trait;
use futures::{StreamExt, stream};
use oyster_browser::port::{Frame, Http, HttpError, Request, Response, Socket, Upgrade};
use serde_json::json;

use super::provider::Chromium;
use super::{Errand, Port, World};

impl World {
    pub fn desktop(&self) -> usize {
        let browsers = &mut self.browsers.borrow_mut();
        let (living, number) = (browsers.iter().position(|one| one.is_desktop && !one.is_dead.get()), browsers.len());
        living.unwrap_or_else(|| {
            browsers.push(Rc::new(Chromium { number, is_desktop: true, ..Chromium::default() }));
            number
        })
    }
}

#[async_trait(?Send)]
impl Http for Port {
    async fn send(&self, _: Request) -> Result<Response, HttpError> {
        panic!("a debugger is only ever asked for a socket");
    }

    async fn upgrade(&self, _: Request) -> Result<Upgrade, HttpError> {
        let number = self.exchange(Errand::Connect, |port, _| port.world.desktop()).await.ok_or(HttpError)?;
        // The second frame tells the made-up pages which browser this is.
        let frames = [json!({ "result": { "defaultBrowserContextId": number.to_string() } }), json!(number)];
        let frames = stream::iter(frames.map(|frame| Frame::Text(frame.to_string()))).boxed_local();
        Ok(Upgrade::Accepted(Socket { send: Box::new(|_| {}), frames }))
    }
}
