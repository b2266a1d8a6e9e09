use crate::operation::{Failure, Recovery};
use crate::port::MAX_FRAME_BYTES;

/// Why a command has no result.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("The connection to the browser was lost.")]
    Closed,
    #[error("The page went away.")]
    Detached,
    #[error("The browser's answer was larger than {MAX_FRAME_BYTES} bytes. Ask for less.")]
    TooLarge,
    #[error("The browser's answer could not be read.")]
    Malformed,
    #[error("The browser refused: {message}")]
    Refused { message: String },
    #[error("The page could not be read: {message}")]
    Threw { message: String },
}

/// How Chromium says that a document, frame or node no longer exists. They all share one error code.
const GONE: &[&str] = &[
    "Cannot find context",
    "uniqueContextId not found",
    "Execution context was destroyed",
    "Inspected target navigated or closed",
    "Promise was collected",
    "Not attached to an active page",
    "Could not find object",
    "No node",
    "does not belong to the document",
    "No frame",
    "Frame with the given",
];

impl Error {
    /// A message's first line. It may quote a page, and a cut could leave half of a secret, so a long one is left out.
    pub fn brief(message: &str) -> String {
        const MAX_BYTES: usize = 500;
        message.lines().next().filter(|line| line.len() <= MAX_BYTES).unwrap_or("no reason that can be shown").into()
    }

    /// Whether what the command named went away, as it does in a navigation.
    pub fn is_gone(&self) -> bool {
        match self {
            Self::Detached => true,
            Self::Refused { message } => GONE.iter().any(|phrase| message.contains(phrase)),
            _ => false,
        }
    }
}

/// The operation's name is left empty, for whoever knows it.
impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            _ if error.is_gone() => Self::upstream("", None, Recovery::Observe, "The page changed during the call."),
            Error::TooLarge => Self::upstream("", None, Recovery::None, error.to_string()),
            _ => Self::upstream("", None, Recovery::Observe, error.to_string()),
        }
    }
}
