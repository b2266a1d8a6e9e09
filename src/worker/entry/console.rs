//! The console's files.

use super::answer::Answer;

/// `path` is what follows `/console`.
pub fn file(_path: &[&str]) -> Option<Answer> {
    None
}
