//! WebRTC can go round a proxy. Only flags stop it, which a build may not know, and a wrapper or a policy may override.

use std::net::Ipv4Addr;

use anyhow::Result;
use serde_json::Value;
use tokio::net::UdpSocket;

use crate::mux::Mux;

/// Has a page call a STUN server of our own, and tells whether the call arrived.
pub async fn sends_udp(mux: &Mux, page: &Value) -> Result<bool> {
    let canary = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0)).await?;
    let script = include_str!("leak.js").replace("CANARY", &canary.local_addr()?.to_string());
    tokio::select! {
        // A call that arrives just as the script ends must still count.
        biased;
        heard = canary.peek_sender() => Ok(heard.map(|_| true)?),
        gathered = mux.evaluate(page, &script) => gathered.map(|()| false),
    }
}
