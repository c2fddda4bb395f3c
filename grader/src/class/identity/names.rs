//! Compares people's names. A name never identifies anyone, but it can show that an id is wrong.

use std::collections::BTreeSet;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

pub const NAME_TITLES: [&str; 8] = [
    "name",
    "fullname",
    "studentname",
    "vollständigername",
    "nomcomplet",
    "nombrecompleto",
    "nomecompleto",
    "volledigenaam",
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Similarity {
    /// One name is missing, or all of its words are in the other name.
    Compatible,
    /// The names share only some words, as with relatives, or a nickname and a full name.
    Partial,
    Different,
}

/// Compares two names, ignoring word order, letter case, accents and initials.
pub fn compare(one: &str, other: &str) -> Similarity {
    let (one, other) = (words(one), words(other));
    // Canvas's download runs a name's words together.
    let is_within = |parts: &BTreeSet<String>, whole: &BTreeSet<String>| {
        let is_joined = |word: &String| parts.iter().all(|part| word.contains(part));
        parts.is_subset(whole) || parts.len() > 1 && whole.iter().any(is_joined)
    };
    if is_within(&one, &other) || is_within(&other, &one) {
        Similarity::Compatible
    } else if one.is_disjoint(&other) {
        Similarity::Different
    } else {
        Similarity::Partial
    }
}

/// Tells whether two names have the same words, in any order.
pub fn are_equal(one: &str, other: &str) -> bool {
    let one = words(one);
    !one.is_empty() && one == words(other)
}

/// Tells whether the cells of a column are people's names, and not logins or numbers.
pub fn are_names(cells: &[&str]) -> bool {
    let may_be_name = |cell: &str| !cell.contains(|c: char| c.is_ascii_digit() || c == '@');
    let is_full_name = |cell: &&&str| may_be_name(cell) && cell.contains([' ', ',']);
    // A name of one word may be a login too, but no two people share a login.
    let is_short_name = |cell: &&str| may_be_name(cell) && !cell.starts_with(char::is_lowercase);
    let has_repeats = BTreeSet::from_iter(cells).len() < cells.len();
    2 * cells.iter().filter(is_full_name).count() >= cells.len().max(1)
        || has_repeats && cells.iter().all(is_short_name)
}

/// Lowers the case and drops accents. It drops apostrophes too, as Moodle does in a folder's name.
fn fold(name: &str) -> String {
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
    use super::Similarity::*;

    #[test]
    fn names_are_compared_as_platforms_spell_them() {
        for (one, other, similarity) in [
            ("Jose\u{301} Garci\u{301}a", "José García", Compatible),
            ("doejane", "Doe, Jane", Compatible),
            ("Sean OBrien", "Seán P. O'Brien", Compatible),
            ("王伟", "王 伟", Compatible),
            ("", "Ann", Compatible),
            ("Wei Zhang", "Li Zhang", Partial),
            ("Al", "Alice", Different),
            ("第1组", "王伟", Different),
        ] {
            assert_eq!(super::compare(one, other), similarity, "{one} and {other}");
            assert_eq!(super::compare(other, one), similarity, "{other} and {one}");
        }
    }
}
