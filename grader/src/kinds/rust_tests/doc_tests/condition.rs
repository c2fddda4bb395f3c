//! Works out whether a `#[cfg]` attribute keeps its item when doc tests are collected.

use std::env::consts::{ARCH, FAMILY, OS};

/// `attribute` is the words inside the brackets. Any attribute but `cfg` holds.
pub fn holds(attribute: &[&str], features: &[&str]) -> bool {
    match attribute {
        ["cfg", "(", condition @ .., ")"] => is_true(condition, features),
        _ => true,
    }
}

fn is_true(condition: &[&str], features: &[&str]) -> bool {
    match *condition {
        [operator, "(", ref inside @ .., ")"] => {
            let mut depth = 0;
            let parts = inside.split(move |word| {
                depth += i32::from(*word == "(") - i32::from(*word == ")");
                depth == 0 && *word == ","
            });
            let mut values = parts.filter(|it| !it.is_empty()).map(|it| is_true(it, features));
            match operator {
                "all" => values.all(|it| it),
                "any" => values.any(|it| it),
                _ => !values.any(|it| it),
            }
        }
        ["feature", "=", name] => features.contains(&name.trim_matches('"')),
        [_, "=", value] => {
            [ARCH, FAMILY, OS, &usize::BITS.to_string()].contains(&value.trim_matches('"'))
        }
        [name] => [FAMILY, "doc", "doctest", "debug_assertions", "true"].contains(&name),
        _ => false,
    }
}
