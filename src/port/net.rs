use async_trait::async_trait;
use futures::stream::LocalBoxStream;

/// Leases share their isolate's 128 MB, so nothing larger is copied in.
pub const MAX_FRAME_BYTES: usize = 16 << 20;
pub const MAX_RESPONSE_BYTES: usize = 16 << 20;

pub type Request = http::Request<Vec<u8>>;
pub type Response = http::Response<Vec<u8>>;

/// The extension of a response whose body was over [`MAX_RESPONSE_BYTES`], and was left out.
#[derive(Clone, Copy)]
pub struct Oversized;

/// HTTP to one kind of place: the internet, or a binding. Dropping a future abandons its request.
/// Redirects are never followed, since requests carry credentials.
#[async_trait(?Send)]
pub trait Http {
    async fn send(&self, request: Request) -> Result<Response, HttpError>;
    /// Asks for a WebSocket at an `http` or `https` URL.
    async fn upgrade(&self, request: Request) -> Result<Upgrade, HttpError>;
}

pub enum Upgrade {
    Accepted(Socket),
    Refused(Response),
}

/// Holds no detail, because a platform's messages can quote URLs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("could not be reached")]
pub struct HttpError;

/// A text WebSocket.
pub struct Socket {
    /// Does nothing once the socket has closed.
    pub send: Box<dyn Fn(&str)>,
    /// Ends when the socket closes. Dropping it closes the socket.
    pub frames: LocalBoxStream<'static, Frame>,
}

pub enum Frame {
    Text(String),
    /// The two ends of a message over [`MAX_FRAME_BYTES`], joined: enough to tell whom it was for.
    TooLarge(String),
}
