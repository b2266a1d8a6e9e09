//! Ids: 80 random bits and a check on them, in hexadecimal. A model repeats one in every call, so they are short.
//!
//! The check is no secret. It only spares us waking an object for an id that was mistyped or made up.

use sha2::{Digest, Sha256};

use crate::operation::Name;

const RANDOM_BYTES: usize = 10;
const DIGITS: usize = 24;

pub fn from_random(mut bytes: [u8; 16]) -> Name {
    let (random, check) = bytes.split_at_mut(RANDOM_BYTES);
    check.copy_from_slice(&Sha256::digest(random)[..check.len()]);
    Name::hex::<DIGITS>(bytes)
}

/// Forgives its case and surrounding spaces.
pub fn parse(text: &str) -> Option<Name> {
    let bits = u128::from_str_radix(text.trim(), 16).ok()?;
    Some(from_random((bits << (128 - 4 * DIGITS)).to_be_bytes())).filter(|id| id.eq_ignore_ascii_case(text.trim()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_with_a_slip_in_it_is_not_well_formed() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let id = from_random(random.u128(..).to_be_bytes());
            let (mut slipped, at) = (id.to_string(), random.usize(..DIGITS));
            slipped.replace_range(at..=at, ["", "0", "f", "+", "é", "00"][random.usize(..6)]);
            assert_eq!(parse(&format!(" {}\r\n", id.to_uppercase())).as_ref(), Some(&id));
            assert_eq!(parse(&slipped).is_some(), slipped == *id, "{slipped}");
        }
    }
}
