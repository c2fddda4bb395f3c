//! Gives the tests in a student's file back the macros that the student's own would hide.
//!
//! The last definition of a macro wins. So the staff's is repeated just before the tests, one of `std`
//! gets its full path there, and the student's code still gets the student's macro.

use std::collections::{BTreeMap, BTreeSet};

use super::assertions::{ASSERTIONS, Assertions};
use super::outline::Outline;

/// Tests write their expected values with these macros of `std`.
const VALUE_MACROS: [&str; 4] = ["vec", "format", "concat", "stringify"];

/// The definitions of the macros that tests rely on, by their names.
#[derive(Default)]
pub struct TestsMacros(BTreeMap<String, String>);

impl TestsMacros {
    /// `staffs` are the modules that students don't write, and `students` are the starter's others.
    pub fn new(staffs: &[&Outline], students: &[&Outline], assertions: &Assertions) -> Self {
        let mut definitions = BTreeMap::new();
        let all = Vec::from_iter(staffs.iter().chain(students).flat_map(|it| it.macros()));
        // A name that is defined twice may mean either macro.
        let is_unique = |name: &str| all.iter().filter(|(other, _)| *other == name).count() == 1;
        for (name, text) in staffs.iter().flat_map(|it| it.outermost_macros()) {
            let asserts = Outline::of(text).all_words().iter().any(|it| ASSERTIONS.contains(it));
            if asserts && is_unique(name) && !text.contains("unsafe") {
                definitions.insert(name.into(), assertions.tie(text, false));
            }
        }
        Self(definitions)
    }

    /// Returns the definitions that the macros named `defined` would hide.
    pub fn hidden_by(&self, defined: &BTreeSet<String>) -> String {
        let hidden = self.0.iter().filter(|(name, _)| defined.contains(*name));
        hidden.map(|(_, definition)| format!("#[cfg(test)] {definition}\n")).collect()
    }
}

/// Returns the value macros of `std` that the macros named `defined` would hide.
pub fn hidden_values(defined: &BTreeSet<String>, assertions: &Assertions) -> Vec<&'static str> {
    let is_hidden = |name: &&str| defined.contains(*name) && !assertions.own_macros.contains(*name);
    VALUE_MACROS.into_iter().filter(is_hidden).filter(|_| assertions.library == "std").collect()
}

/// Returns the names of the macros of `std` that `files` define for themselves.
pub fn standard_macros_in<'a>(files: impl Iterator<Item = &'a str>) -> BTreeSet<String> {
    let mut names = macros_in(files);
    names.retain(|it| ASSERTIONS.contains(&it.as_str()) || VALUE_MACROS.contains(&it.as_str()));
    names
}

/// Returns the names of the macros that `files` define, at any depth.
pub fn macros_in<'a>(files: impl Iterator<Item = &'a str>) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for outline in files.filter(|text| text.contains("macro_rules")).map(Outline::of) {
        let heads = outline.all_words().windows(3).filter(|it| it[..2] == ["macro_rules", "!"]);
        names.extend(heads.map(|it| it[2].trim_start_matches("r#").to_owned()));
    }
    names
}
