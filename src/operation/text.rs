//! Cutting text, always between characters. Both functions tell whether they cut.

pub fn cut_to_chars(text: &mut String, max: usize) -> bool {
    let end = text.char_indices().nth(max).map(|(index, _)| index);
    end.is_some_and(|end| cut_to_bytes(text, end))
}

pub fn cut_to_bytes(text: &mut String, max: usize) -> bool {
    let too_long = text.len() > max;
    text.truncate(text.floor_char_boundary(max));
    too_long
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after(cut: fn(&mut String, usize) -> bool, max: usize) -> (String, bool) {
        let mut text = "a🦪é".to_owned();
        let was_cut = cut(&mut text, max);
        (text, was_cut)
    }

    #[test]
    fn cuts_fall_between_characters() {
        assert_eq!(after(cut_to_chars, 2), ("a🦪".into(), true));
        assert_eq!(after(cut_to_chars, 3), ("a🦪é".into(), false));
        assert_eq!(after(cut_to_bytes, 4), ("a".into(), true));
        assert_eq!(after(cut_to_bytes, 6), ("a🦪".into(), true));
        assert_eq!(after(cut_to_bytes, 7), ("a🦪é".into(), false));
    }
}
