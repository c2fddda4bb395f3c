//! Names the `#[test]` that a handout has for a public case, and the command that runs it.

use crate::assignment::{Assignment, CallTest, CheckerInput};
use crate::model::submission::SourceFile;
use crate::model::test::Visibility;
use crate::model::units::Bytes;
use crate::os::files;

/// Returns the stem of the file in the template's `tests` folder.
pub fn target(assignment: &Assignment) -> String {
    format!("public_{}", assignment.calls.module)
}

/// Returns the function's name for the case at this index, such as `lists_sums_3`.
pub fn name(assignment: &Assignment, test: &CallTest, case: usize) -> String {
    let plain = |test: &CallTest| {
        test.common.name.to_lowercase().replace(|it: char| !it.is_ascii_alphanumeric(), "_")
    };
    let earlier = assignment.calls.tests.iter().take_while(|it| it.common.name != test.common.name);
    let (stem, twins) = (plain(test), earlier.filter(|it| plain(it) == plain(test)).count());
    let start = if stem.starts_with(|it: char| it.is_ascii_digit()) { "_" } else { "" };
    let number = if sees_all_cases(test) { "all".into() } else { (case + 1).to_string() };
    format!("{start}{stem}_{number}{}", "_".repeat(twins))
}

pub fn sees_all_cases(test: &CallTest) -> bool {
    test.checker.as_ref().is_some_and(|it| it.input == CheckerInput::AllCases)
}

/// Returns the command, if the `submission`'s own crate has that `#[test]`.
pub fn command(
    assignment: &Assignment,
    submission: &SourceFile,
    test: &CallTest,
    case: usize,
) -> Option<String> {
    if test.common.visibility != Visibility::Public {
        return None;
    }
    let own_crate = submission.path.parent().filter(|it| it.ends_with("src"))?.parent()?;
    let (target, name) = (target(assignment), name(assignment, test, case));
    let tests =
        files::read_text(&own_crate.join(format!("tests/{target}.rs")), Bytes::mib(16)).ok()?;
    tests
        .contains(&format!("fn {name}()"))
        .then(|| format!("cargo test -p student-template --test {target} {name} -- --exact"))
}
