//! Entity tags, by which two admins avoid overwriting each other.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{Cause, Failure, Recovery};

/// Made from the content, so that no version has to be stored.
pub fn entity_tag(value: &impl Serialize) -> String {
    hex::encode(&Sha256::digest(serde_json::to_vec(value).unwrap_or_default())[..12])
}

/// An `If-Match` header. The default is none.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct IfMatch(pub Option<String>);

impl IfMatch {
    /// `current` is what a `GET` would now give.
    pub fn check(&self, current: Option<&impl Serialize>) -> Result<(), Failure> {
        let Some(header) = &self.0 else { return Ok(()) };
        // A proxy that compresses an answer marks its tag as weak.
        let mut tags = header.split(',').map(|tag| tag.trim().trim_start_matches(['W', 'w', '/']).trim_matches('"'));
        if current
            .map(entity_tag)
            .is_some_and(|current| tags.any(|tag| tag == "*" || tag.eq_ignore_ascii_case(&current)))
        {
            return Ok(());
        }
        let message = "Somebody has changed this since you read it, so nothing was done. Load it again.";
        Err(Failure::new(Cause::PreconditionFailed, Recovery::Observe, message))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tag_matches_only_what_it_was_made_from() {
        let (tag, check) = (entity_tag(&1), |header: &str, now| IfMatch(Some(header.into())).check(now).is_ok());
        for header in [format!("\"{tag}\""), format!(" \"0\" , W/\"{tag}\""), tag.to_uppercase()] {
            assert_eq!([Some(&1), Some(&2), None].map(|now| check(&header, now)), [true, false, false], "{header}");
        }
        assert_eq!([check("*", Some(&2)), check("*", None), check("", Some(&1))], [true, false, false]);
    }
}
