//! How refs are spelled: letters for the document, the element's number in it, then letters for any later generation.
//! None of the three is ever used twice, so a ref means one element for good.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Address {
    pub document: u32,
    pub number: u32,
    pub generation: u32,
}

impl Address {
    pub fn spell(self) -> String {
        let document = letters(u64::from(self.document) + 1);
        format!("{document}{}{}", self.number, letters(self.generation.into()))
    }

    pub fn parse(text: &str) -> Option<Self> {
        let (document, rest) = text.split_at_checked(text.find(|character: char| character.is_ascii_digit())?)?;
        let generation = rest.trim_start_matches(|character: char| character.is_ascii_digit());
        Some(Self {
            document: count(document)?.checked_sub(1)?.try_into().ok()?,
            number: rest.strip_suffix(generation)?.parse().ok()?,
            generation: count(generation)?.try_into().ok()?,
        })
    }
}

/// As spreadsheet columns are named, with nothing for 0.
fn letters(count: u64) -> String {
    match count.checked_sub(1) {
        Some(index) => format!("{}{}", letters(index / 26), char::from(b'a' + (index % 26) as u8)),
        None => String::new(),
    }
}

fn count(letters: &str) -> Option<u64> {
    letters.bytes().try_fold(0_u64, |count, letter| {
        let digit = letter.is_ascii_lowercase().then(|| letter - b'a' + 1)?;
        count.checked_mul(26)?.checked_add(digit.into())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_address_has_a_spelling_of_its_own() {
        assert_eq!(Address { document: 4, number: 12, generation: 0 }.spell(), "e12");
        assert_eq!(Address { document: 26, number: 1, generation: 2 }.spell(), "aa1b");
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let mut any = || random.u32(..) >> random.u32(..32);
            let address = Address { document: any(), number: any(), generation: any() };
            assert_eq!(Address::parse(&address.spell()), Some(address));
        }
    }

    #[test]
    fn other_text_is_no_address() {
        for text in ["", "e", "12", "e1a2", "é1", "e99999999999", "zzzzzzzzzzzzzzzzzzzz1"] {
            assert_eq!(Address::parse(text), None, "{text}");
        }
    }
}
