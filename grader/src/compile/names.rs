//! The names of the files and crates in a build folder. Each begins with `__`, so that no message
//! of the compiler has it by chance.

use crate::assignment::Module;
use crate::model::position::{Location, Position};

/// The crate root, which a kind of test generates around the submission.
pub const ROOT: &str = "__shim.rs";
/// The module of [`ROOT`] that has the generated code.
pub const SHIM: &str = "__shim";
pub const SUBMISSION: &str = "__submission.rs";
/// The crate of the `runtime`, which every library links.
pub const RUNTIME: &str = "__runtime";
/// The crate that decodes arguments and encodes results.
pub const HARNESS: &str = "__harness";
/// The crate with instances of `std`'s generic code, compiled once for all submissions.
pub const GENERICS: &str = "__generics";
/// This function of [`SHIM`] makes the [`SELF_TEST_CALLS`]. If the MIR reader doesn't find them,
/// the format has changed.
pub const SELF_TEST: &str = "__probe";
pub const SELF_TEST_CALLS: [&str; 2] = ["std::slice::contains", "std::mem::transmute"];
/// Repair labels whatever it takes out with this prefix and a number. The label then shows in the
/// compiler's messages and IR wherever that item is used.
pub const MARKER: &str = "__removed_";
/// Every file that the grader adds to a package has this in its name.
pub const GENERATED: &str = "__grader_";

/// Returns the source of the function [`SELF_TEST`].
pub fn self_test() -> String {
    format!(
        "fn {SELF_TEST}(list: &[u8], n: i8) -> bool {{ list.contains(&unsafe {{ ::std::mem::transmute(n) }}) }}"
    )
}

pub fn support_file(module: &Module) -> String {
    format!("__given_{}.rs", module.name)
}

/// Returns the position of `location`, if that is in the student's file.
pub fn in_submission(location: &Location) -> Option<Position> {
    (location.file == SUBMISSION).then_some(location.position)
}
