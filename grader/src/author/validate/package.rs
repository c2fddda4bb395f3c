//! The checks that only a package needs.

use std::collections::BTreeSet;

use super::{Check, misstated_secret_points, weak_programs};
use crate::assignment::package::LOCK_FILE;
use crate::assignment::{Assignment, Package};
use crate::author::pinned_rust;
use crate::grade::report::Report;
use crate::kinds::given::outline::Outline;
use crate::model::test::Visibility;
use crate::model::text::{count, shorten};
use crate::model::tree;
use crate::model::units::Points;
use crate::model::verdict::Verdict;
use crate::os::machine::Machine;

const MAX_LIST_CHARS: usize = 2000;

pub fn coverage(machine: &Machine, assignment: &Assignment, package: &Package) -> Check {
    let tests = count(assignment.tests().count(), "test");
    let mut check = Check::new(
        format!("Every pattern fits, and the points add up ({tests})"),
        misstated_secret_points(assignment),
    );
    check.notes.extend(weak_programs(assignment));
    let has_rust_tests = || {
        package
            .starter
            .files
            .values()
            .any(|it| str::from_utf8(it).is_ok_and(|it| it.contains("#[test]")))
    };
    check.notes.extend(
        (package.groups.is_empty() && has_rust_tests())
            .then(|| "no group has `tests`, so the package's `#[test]`s aren't run".into()),
    );
    let listed =
        || package.list.iter().flat_map(|list| &list.builds).flat_map(|build| &build.tests);
    let graded = BTreeSet::from_iter(package.tests.iter().map(|test| test.listed.name()));
    let ungraded = listed()
        .filter(|it| package.runs_ignored || !it.is_ignored)
        .map(|it| it.name())
        .filter(|name| !graded.contains(name));
    check.notes.extend(
        names(BTreeSet::from_iter(ungraded))
            .map(|names| format!("these tests are in no group, and so aren't run: {names}")),
    );
    let has_secret_tests =
        package.tests.iter().any(|test| test.common.visibility == Visibility::Secret);
    if !package.secret.is_empty() && !has_secret_tests {
        check.problems.push("no test comes from secret/. Its files are laid over the package, as in secret/tests/NAME.rs, and a group must match their tests".into());
    }
    check.notes.extend(names(students_helpers(package)).map(|names| {
        format!("tests rely on these, which students can change; move them into the test module: {names}")
    }));
    let starter = &package.starter;
    if !starter.files.contains_key(&tree::join(&starter.workspace, LOCK_FILE))
        && starter
            .manifest(&starter.package)
            .get("dependencies")
            .is_some_and(|it| it.as_table().is_some_and(|it| !it.is_empty()))
    {
        check
            .notes
            .push(format!("there is no {LOCK_FILE}, so a crate's next release may change a grade"));
    }
    let compiler = &machine.toolchain.version;
    let other = pinned_compiler(package)
        .filter(|pinned| pinned != "stable" && !compiler.contains(pinned.as_str()));
    check.notes.extend(
        other.map(|pinned| {
            format!("the package pins Rust {pinned}, but it is graded with {compiler}")
        }),
    );
    check
}

/// Lists what the tests in the students' files use, and what only tests need, yet isn't part of them.
fn students_helpers(package: &Package) -> Vec<String> {
    let starter = &package.starter;
    let paths = starter.files.keys().filter(|it| tree::is_rust(it) && package.is_students(it));
    let mut helpers = Vec::new();
    for file in paths.filter_map(|path| starter.source(path).map(|it| (path, it.text))) {
        let (name, outline) = (starter.name_of(file.0), Outline::of(&file.1));
        let tests = Vec::from_iter(
            outline.tests(&BTreeSet::new()).into_iter().map(|it| outline.code_of(it)),
        );
        let is_used = |helper: &&String| {
            tests.iter().any(|it| {
                Outline::of(&outline.text[it.clone()]).all_words().contains(&helper.as_str())
            })
        };
        for item in outline
            .items
            .iter()
            .filter(|it| !tests.iter().any(|test| test.contains(&it.first.start)))
        {
            let words = outline.words(item);
            let asserts = matches!(words.rest, ["macro_rules", rules @ ..] if rules.iter().any(|it| it.starts_with("assert")));
            if asserts || words.is_for_tests() && !matches!(words.rest, ["use" | "impl", ..]) {
                helpers.extend(
                    item.names.iter().filter(is_used).map(|it| format!("`{it}` in {name}")),
                );
            }
        }
    }
    helpers
}

fn pinned_compiler(package: &Package) -> Option<String> {
    let files = package
        .starter
        .files
        .keys()
        .filter(|path| tree::file_name(path).starts_with("rust-toolchain"));
    pinned_rust::channel(&package.starter.source(files.max_by_key(|path| path.len())?)?.text)
}

/// Lists the tests that the starter passes, by its `report`. A starter needn't compile.
pub fn starter(report: &Report) -> Check {
    let is_solved = report.required_score() >= report.max_score;
    let mut check = Check::new(
        "The starter leaves points to earn",
        is_solved.then(|| "it earns full marks".into()),
    );
    for (has_points, words) in [
        (true, format!("it earns {} by passing", report.score)),
        (false, "for no points, it passes".into()),
    ] {
        let passed = report
            .tests
            .iter()
            .filter(|it| it.verdict == Verdict::Passed && (it.score > Points::ZERO) == has_points);
        check.notes.extend(
            names(passed.map(|it| it.name.clone())).map(|names| format!("{words} {names}")),
        );
    }
    check
}

fn names(names: impl IntoIterator<Item = String>) -> Option<String> {
    Some(shorten(&Vec::from_iter(names).join(", "), MAX_LIST_CHARS)).filter(|list| !list.is_empty())
}
