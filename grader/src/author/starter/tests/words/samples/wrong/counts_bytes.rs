//! A model-written sample: it measures a word in bytes.

pub fn count_words(text: &str) -> usize {
    text.split_whitespace().count()
}

pub fn longest_word(text: &str) -> Option<&str> {
    text.split_whitespace().max_by_key(|word| word.len())
}
