//! Compares people's names. A name never identifies anyone, but it can show that a number misleads.

use std::collections::BTreeSet;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Likeness {
    /// One name is missing, or has only words of the other.
    Compatible,
    /// They share a word, as relatives do, or as a nickname and a full name do.
    Partial,
    Different,
}

/// Ignores order, letter case, accents and initials.
pub fn compare(one: &str, other: &str) -> Likeness {
    let (one, other) = (words(one), words(other));
    // Canvas's download runs a name's words together.
    let is_within = |parts: &BTreeSet<String>, whole: &BTreeSet<String>| {
        let is_joined = |word: &String| parts.iter().all(|part| word.contains(part));
        parts.is_subset(whole) || parts.len() > 1 && whole.iter().any(is_joined)
    };
    if is_within(&one, &other) || is_within(&other, &one) {
        Likeness::Compatible
    } else if one.is_disjoint(&other) {
        Likeness::Different
    } else {
        Likeness::Partial
    }
}

/// In lower case and without accents. Moodle drops apostrophes from a folder's name.
pub fn fold(name: &str) -> String {
    let is_kept = |&c: &char| !is_combining_mark(c) && !"'’`".contains(c);
    name.nfkd().filter(is_kept).flat_map(char::to_lowercase).collect()
}

fn words(name: &str) -> BTreeSet<String> {
    let is_initial =
        |word: &str| word.len() == 1 && word.bytes().all(|it| it.is_ascii_alphabetic());
    fold(name)
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty() && !is_initial(word))
        .map(str::to_owned)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::Likeness::*;

    #[test]
    fn names_are_compared_as_platforms_spell_them() {
        for (one, other, likeness) in [
            ("Jose\u{301} Garci\u{301}a", "José García", Compatible),
            ("doejane", "Doe, Jane", Compatible),
            ("Sean OBrien", "Seán P. O'Brien", Compatible),
            ("王伟", "王 伟", Compatible),
            ("", "Ann", Compatible),
            ("Wei Zhang", "Li Zhang", Partial),
            ("Al", "Alice", Different),
            ("第1组", "王伟", Different),
        ] {
            assert_eq!(super::compare(one, other), likeness, "{one} and {other}");
            assert_eq!(super::compare(other, one), likeness, "{other} and {one}");
        }
    }
}
