//! Tests assignments whose programs are judged by their output.

mod case_files;
#[cfg(target_os = "linux")]
mod containment;
#[cfg(unix)]
mod feedback;
#[cfg(feature = "staff")]
mod staff;
mod verdicts;

use crate::harness::Course;

/// Prints its input, and then each of its arguments on a line.
pub const ECHO: &str = r#"fn main() {
    std::io::copy(&mut std::io::stdin(), &mut std::io::stdout()).unwrap();
    std::env::args().skip(1).for_each(|it| println!("{it}"));
}
"#;

/// Makes a course whose one file is the program `work`. Each test is a name and the rest of its keys.
pub fn course(tests: &[(&str, &str)], rest_of_manifest: &str) -> Course {
    let course = Course::empty();
    course.write("tests/work/assignment.toml", format!("file = 'work.rs'\n{rest_of_manifest}"));
    course.write("tests/work/public/a.toml", test_file("work", tests));
    course
}

pub fn test_file(program: &str, tests: &[(&str, &str)]) -> String {
    let test = |(name, keys): &(&str, &str)| {
        format!("[[test]]\nname = '{name}'\npoints = 1\nprogram = '{program}'\n{keys}\n")
    };
    tests.iter().map(test).collect()
}

/// Makes a test for each row, which is a name, the program's code for it, and the keys of its case.
/// Returns the course and the program, which picks the code by its first argument.
pub fn by_argument(rows: &[(&str, &str, &str)], rest_of_manifest: &str) -> (Course, String) {
    let keys = Vec::from_iter(
        rows.iter().map(|(name, _, keys)| format!("cases = [{{ args = ['{name}'], {keys} }}]")),
    );
    let tests =
        Vec::from_iter(rows.iter().zip(&keys).map(|((name, ..), keys)| (*name, keys.as_str())));
    let functions =
        String::from_iter(rows.iter().map(|(name, code, _)| format!("fn {name}() {{ {code} }}\n")));
    let arms = String::from_iter(rows.iter().map(|(name, ..)| format!("{name:?} => {name}(), ")));
    let main =
        format!("fn main() {{ match &*std::env::args().nth(1).unwrap() {{ {arms}_ => {{}} }} }}\n");
    (course(&tests, rest_of_manifest), format!("use std::{{fs, io, process}};\n{functions}{main}"))
}
