//! The part of SOCKS5 (RFC 1928) that Chromium speaks: no authentication, and TCP to a host given as text.

use std::io;

use oyster_browser::egress::{Endpoint, Host};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};

const VERSION: u8 = 5;
const NO_AUTHENTICATION: u8 = 0;
const CONNECT: u8 = 1;
const BY_NAME: u8 = 3;
const GRANTED: u8 = 0;
const NOT_ALLOWED: u8 = 2;

/// `None` for a request that is well formed but names no valid host.
pub async fn destination(stream: &mut (impl AsyncRead + AsyncWrite + Unpin)) -> io::Result<Option<Endpoint>> {
    counted_after(stream, [VERSION]).await?;
    stream.write_all(&[VERSION, NO_AUTHENTICATION]).await?;
    let host = counted_after(stream, [VERSION, CONNECT, 0, BY_NAME]).await?;
    let port = stream.read_u16().await?;
    Ok(str::from_utf8(&host).ok().and_then(Host::parse).map(|host| Endpoint { host, port }))
}

pub async fn grant(stream: &mut (impl AsyncWrite + Unpin)) -> io::Result<()> {
    stream.write_all(&reply(GRANTED)).await
}

pub async fn refuse(stream: &mut (impl AsyncWrite + Unpin)) -> io::Result<()> {
    stream.write_all(&reply(NOT_ALLOWED)).await
}

/// Its address is always 0.0.0.0:0.
fn reply(code: u8) -> [u8; 10] {
    [VERSION, code, 0, 1, 0, 0, 0, 0, 0, 0]
}

/// Reads `header`, a length, and then that many bytes.
async fn counted_after<const N: usize>(stream: &mut (impl AsyncRead + Unpin), header: [u8; N]) -> io::Result<Vec<u8>> {
    let mut found = [0; N];
    stream.read_exact(&mut found).await?;
    if found != header {
        return Err(io::ErrorKind::InvalidData.into());
    }
    let mut bytes = vec![0; stream.read_u8().await?.into()];
    stream.read_exact(&mut bytes).await?;
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    async fn read(bytes: &[u8]) -> Option<String> {
        let mut stream = tokio::io::join(bytes, tokio::io::sink());
        Some(destination(&mut stream).await.ok()??.to_string())
    }

    fn request(host: &str) -> Vec<u8> {
        [&[5, 1, 0, 5, 1, 0, 3, host.len() as u8], host.as_bytes(), &[1, 187]].concat()
    }

    #[tokio::test]
    async fn a_host_is_read_as_the_policy_reads_it() {
        assert_eq!(read(&request("Example.com.")).await.as_deref(), Some("example.com:443"));
        assert_eq!(read(&request("::ffff:7f00:1")).await.as_deref(), Some("127.0.0.1:443"));
        assert_eq!(read(&request("a\0.com")).await, None);
        assert_eq!(read(b"CONNECT a.com:443 HTTP/1.1\r\n\r\n").await, None);
    }

    #[tokio::test]
    async fn a_cut_request_or_another_command_names_nothing() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..1_000 {
            let mut bytes = request(&"a".repeat(rng.usize(1..60)));
            assert_eq!(read(&bytes[..rng.usize(..bytes.len())]).await, None);
            bytes[rng.choice([0, 3, 4, 5, 6]).unwrap()] ^= rng.u8(1..);
            assert_eq!(read(&bytes).await, None);
        }
    }
}
