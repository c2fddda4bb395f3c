//! Matches names against patterns with `*` in them.

/// Whether `text` matches `pattern`, in which `*` stands for any text.
pub fn matches(pattern: &str, text: &str) -> bool {
    let Some((start, pattern)) = pattern.split_once('*') else { return pattern == text };
    let (middle, end) = pattern.rsplit_once('*').unwrap_or(("", pattern));
    let inside = text.strip_prefix(start).and_then(|text| text.strip_suffix(end));
    let after =
        |rest| middle.split('*').try_fold(rest, |rest, part| Some(str::split_once(rest, part)?.1));
    inside.and_then(after).is_some()
}

/// Whether `path` matches `pattern`, in which `*` stays within one name, and `**` stands for any
/// number of names. No `*` stands for `..`.
pub fn matches_path(pattern: &str, path: &str) -> bool {
    fn rest_matches(pattern: &[&str], path: &[&str]) -> bool {
        match (pattern, path) {
            ([], _) | (_, []) => pattern.is_empty() && path.is_empty(),
            ([part, rest @ ..], ["..", below @ ..]) => *part == ".." && rest_matches(rest, below),
            (["**"], _) => true,
            (["**", rest @ ..], [_, below @ ..]) => {
                rest_matches(rest, path) || rest_matches(pattern, below)
            }
            ([part, rest @ ..], [name, below @ ..]) => {
                matches(part, name) && rest_matches(rest, below)
            }
        }
    }
    rest_matches(&Vec::from_iter(pattern.split('/')), &Vec::from_iter(path.split('/')))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_star_stands_for_any_text() {
        for pattern in ["*", "lib::*", "*::parses", "lib*card*s", "lib::card::parses*", "**"] {
            assert!(matches(pattern, "lib::card::parses"), "{pattern}");
        }
        for pattern in ["", "lib", "card*", "*card", "*card*card*", "lib::card::parses*s"] {
            assert!(!matches(pattern, "lib::card::parses"), "{pattern}");
        }
    }

    #[test]
    fn in_a_path_only_two_stars_cross_folders() {
        for pattern in ["src/**", "**", "src/*/*.rs", "**/mod.rs", "src/hand/**/*.rs"] {
            assert!(matches_path(pattern, "src/hand/mod.rs"), "{pattern}");
        }
        for pattern in ["src/*", "*.rs", "src/hand", "src/hand/mod.rs/**"] {
            assert!(!matches_path(pattern, "src/hand/mod.rs"), "{pattern}");
        }
        assert!(matches_path("../lab/*.rs", "../lab/a.rs") && !matches_path("**", "../lab/a.rs"));
    }
}
