//! Tells whether a library may have an initialiser, which is code that runs as the library is
//! loaded. A fork server isn't fully confined, so it must never load such a library.
//!
//! Rust has no initialisers of its own. Making one takes a word that speaks to the linker, and no
//! macro can put a word together. So a source that has none of those words, even in a comment, has none.

/// Any attribute of this kind that Rust gains will need `unsafe`. `include` could bring in other words.
const WORDS: [&str; 9] = [
    "unsafe",
    "extern",
    "link_section",
    "no_mangle",
    "export_name",
    "asm",
    "global_asm",
    "naked_asm",
    "include",
];

pub fn are_possible(source: &str) -> bool {
    // This splits wherever the compiler would, so a word can't hide beside an odd character.
    let words = || source.split(|it: char| !it.is_ascii_alphanumeric() && it != '_');
    let has = |wanted: &str| source.contains(wanted) && words().any(|word| word == wanted);
    // A module with a `#[path]` may be any file.
    WORDS.into_iter().any(has) || has("mod") && has("path")
}

#[cfg(test)]
mod tests {
    use super::are_possible;

    #[test]
    fn every_way_to_the_linker_is_noticed() {
        for source in [
            "#[link_section = \".init_array\"] static START: fn() = start;",
            "#[r#link_section = \".ctors\"] static START: fn() = start;",
            "#[cfg_attr(all(),\u{200e}no_mangle\u{200e})] fn _init() {}",
            "#[export_name = \"__gmon_start__\"] fn start() {}",
            "#[link(name = \"m\")] extern {}",
            "use std::arch::global_asm as emit;",
            "use std::include as paste;",
            "#[path = \"quick.d\"] mod other;",
            "#[unsafe(not_invented_yet)] fn start() {}",
        ] {
            assert!(are_possible(source), "{source}");
        }
    }

    #[test]
    fn usual_code_is_not_suspected() {
        for source in ["mod tests { fn includes_external_links() {} }", "let path = chasm.link;"] {
            assert!(!are_possible(source), "{source}");
        }
    }
}
