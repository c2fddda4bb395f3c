use crate::Random;

/// Up to `size` pieces, with every kind of gap, and letters of more than one byte.
pub fn text(random: &mut Random, size: usize) -> String {
    let pieces = ["a", "be", "sea", "été", " ", " ", "\t", "\n"];
    random.list(size, |random| random.pick(&pieces)).concat()
}

pub fn is_as_long(text: &str, word: Option<&str>, model: Option<&str>) -> Result<(), String> {
    let length = |word: &str| word.chars().count();
    match word {
        Some(word) if !text.split_whitespace().any(|it| it == word) => {
            Err("That is not a word of the text.".into())
        }
        _ if word.map(length) != model.map(length) => Err("There is a longer word.".into()),
        _ => Ok(()),
    }
}
