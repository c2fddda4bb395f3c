//! Words are what white space sets apart.

/// How many words `text` has.
pub fn count_words(text: &str) -> usize {
    text.split_whitespace().count()
}

/// A word with the most characters, or `None` if there is no word.
/// Of several as long, any will do.
pub fn longest_word(text: &str) -> Option<&str> {
    let words = text.split_whitespace();
    words.max_by_key(|word| word.chars().count())
}
