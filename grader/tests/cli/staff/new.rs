//! Tests `grader init` and `grader new`.

use std::fs;

use super::read;
use crate::harness::{Course, Outcome, assert_has, fixtures, run};

fn started() -> Course {
    let course = Course::empty();
    assert_eq!(course.run(&["init", "."]).status, 0);
    course
}

/// Uncomments every suggested case, as an author would who finds them all valid.
fn confirm_cases(course: &Course, name: &str) {
    for file in ["public/examples.toml", "secret/more.toml"] {
        let path = course.path(&format!("tests/{name}/{file}"));
        let text = fs::read_to_string(&path).unwrap();
        fs::write(path, text.replace("\n# ", "\n")).unwrap();
    }
}

fn derive(course: &Course, model: &str) -> Outcome {
    course.write("model.rs", model);
    course.run(&["new", "x", "--from", "model.rs"])
}

#[test]
fn a_new_course_is_fit_to_release_and_is_not_written_over() {
    let course = started();
    assert_eq!(course.run(&["validate"]).status, 0);
    course.write("README.md", "Mine.");
    course.run(&["init", "."]).assert_refused(2, &["needs an empty folder"]);
    assert_eq!(read(&course, "README.md"), "Mine.");
}

#[test]
fn a_model_answer_with_types_and_methods_becomes_an_assignment_that_is_fit_to_release() {
    let course = started();
    let outcome = run(course
        .grader()
        .args(["new", "many-kinds", "--given", "show", "--skip", "apply", "--from"])
        .arg(fixtures().join("model/answer.rs")));
    assert_has(&outcome.stdout, &["calls them itself: Stack::iter.", "`variety` has no test"]);
    let files = [
        "tests/many-kinds/assignment.toml",
        "student-template/src/many_kinds.rs",
        "tests/many-kinds/support/many_kinds_types.rs",
        "tests/many-kinds/support/driver.rs",
        "tests/many-kinds/public/examples.toml",
        "reference/src/lib.rs",
    ];
    insta::assert_snapshot!(
        files.map(|file| format!("==> {file}\n{}", read(&course, file))).join("\n")
    );
    confirm_cases(&course, "many-kinds");
    let outcome = course.run(&["validate", "-a", "many-kinds"]);
    assert_eq!(
        (outcome.status, outcome.stdout.matches("no secret test").count()),
        (0, 0),
        "{}",
        outcome.stdout
    );
    for root in ["reference/src/lib.rs", "student-template/src/lib.rs"] {
        let compiled = run(std::process::Command::new("rustc")
            .current_dir(course.path(""))
            .args([root, "--edition=2024", "--test", "--emit=metadata"]));
        assert_eq!(compiled.status, 0, "{}", compiled.stderr);
    }

    // The starter tests must tell a stack from a queue, and `grader class` must recognise a hand-in
    // by its methods.
    let reference = read(&course, "reference/src/many_kinds.rs");
    course.write(
        "in/ann.rs",
        reference
            .replace("self.items.pop()", "(!self.items.is_empty()).then(|| self.items.remove(0))"),
    );
    let failures = course.run(&["in/ann.rs", "-a", "many-kinds", "--format", "json"]).failures();
    assert_eq!(Vec::from_iter(failures.keys()), ["use_stack"]);
    course.write("in/bob.rs", "pub struct Stack; impl Stack { pub fn push(&self) {} }");
    course.write("in/cy.rs", "pub fn other() {}");
    let rows = super::grades(&course, "in", &["-a", "many-kinds"]);
    assert_eq!(
        ["ann", "bob", "cy"].map(|name| &*rows[name]["status"]),
        ["graded", "graded", "wrong_assignment"]
    );

    // A template leaks the answer if one of its methods is solved, even one that no test calls.
    let template = read(&course, "student-template/src/many_kinds.rs");
    course.write(
        "student-template/src/many_kinds.rs",
        template.replace("todo!() as std::iter::Empty<_>", "self.items.iter().rev()"),
    );
    course
        .run(&["handout", "-a", "many-kinds", "-o", "handout"])
        .assert_refused(2, &["the reference's `iter`"]);
}

#[test]
fn what_cannot_be_graded_is_refused_by_name_and_nothing_is_written() {
    let course = started();
    let rows: [(_, _, &[&str]); 10] = [
        (
            "x",
            "pub fn fine() -> u8 { 1 }\npub fn apply(f: impl Fn()) {}",
            &["`apply` can't be graded", "model.rs:2:17", "--given apply"],
        ),
        (
            "x",
            "pub struct S(std::fs::File);\npub fn open(s: S) {}",
            &["`open` can't be graded", "`S` holds `std::fs::File`"],
        ),
        (
            "x",
            "pub enum E { A }\n\npub fn f(e: E) -> u8 {\n    true\n}",
            &["doesn't compile", "model.rs:4:5"],
        ),
        ("x", "pub fn greet() { println!() }", &["`greet` can't be graded", "returns nothing"]),
        (
            "x",
            "#[derive(Eq)] pub struct S(u8); impl PartialEq for S { fn eq(&self, _: &S) -> bool { true } } pub fn f(s: S) -> S { s }",
            &["can't compare", "`--given`"],
        ),
        ("x", "pub fn f( {}", &["doesn't compile", "model.rs:1"]),
        ("x", "fn private() {}", &["nothing to grade"]),
        ("x", "pub fn f() { crate::gone::g() }", &["no gone.rs", "--support"]),
        ("words", "pub fn f() {}", &["there is already", "words"]),
        ("../x", "pub fn f() {}", &["can't be a module's name"]),
    ];
    for (name, model, words) in rows {
        course.write("model.rs", model);
        course.run(&["new", name, "--from", "model.rs"]).assert_refused(2, words);
        assert!(!course.path("tests/x").exists() && !course.path("reference/src/x.rs").exists());
    }
    course.write("model.rs", "pub fn f() -> u8 { 1 }");
    course.write("student-template/src/x.rs", "// Mine.");
    course
        .run(&["new", "x", "--from", "model.rs"])
        .assert_refused(2, &["there is already", "x.rs"]);
    assert_eq!(read(&course, "student-template/src/x.rs"), "// Mine.");
}

#[test]
fn calls_that_the_model_answer_fails_are_dropped() {
    let course = Course::empty();
    course.write(
        "reference/src/x.rs",
        "pub fn first(list: &[u8]) -> u8 { list[0] }\npub fn never(_: u8) -> u8 { panic!() }",
    );
    assert_has(
        &course.run(&["new", "x", "--from", "reference/src/x.rs"]).stdout,
        &["`never` has few cases or none"],
    );
    confirm_cases(&course, "x");
    course.run(&["reference", "--format", "json"]).assert_fails(&[]);
}

#[test]
fn a_model_answer_that_fails_its_own_tests_or_examples_is_refused() {
    let model = r#"//! ```
//! # use lab::answers::*;
//! assert_eq!(5, double(2));
//! ```

/// ```
/// fn main() { assert!(lab::double(1) > 2); }
/// ```
/// ```ignore
/// let n: i32 = "3".parse()?;
/// assert_ne!(double(n), 6);
/// # Ok::<(), std::num::ParseIntError>(())
/// ```
/// ```should_panic
/// double(0);
/// ```
pub fn double(n: i32) -> i32 { n * 2 }

pub struct Counter(u8);
impl Counter {
    pub fn new() -> Self { Self(1) }
    /**
     * ```
     * assert_eq!(Counter::new().get(), 0);
     * ```
     */
    pub fn get(&self) -> u8 { self.0 }
}

#[test]
fn at_the_top() { for (n, twice) in [(1, 2), (2, 3)] { assert_eq!(double(n), twice) } }

#[cfg(all(test, not(miri)))]
mod tests {
    use crate::*;
    #[test] fn fine() { assert_eq!(double(4), 8) }
    #[test] #[should_panic(expected = "overflow")] fn panics_well() { double(i32::MAX); }
    #[test] #[should_panic(expected = "negative")] fn panics_otherwise() { double(i32::MIN); }
    #[test] fn overflows() { assert_eq!(crate::double(i32::MAX), -2) }
    #[test] fn errs() -> Result<(), String> { Err(format!("got {}", double(7))) }
    mod inner { #[test] #[ignore] fn deep() { assert!(matches!(super::super::double(1), 3)) } }
}
"#;
    let course = Course::empty();
    let outcome = derive(&course, model);
    outcome.assert_refused(
        2,
        &[
            "example at line 1\n",
            "3 | //! assert_eq!(5, double(2));",
            "left: 5",
            "right: 4",
            "model.rs:7:",
            "model.rs:11:",
            "should panic, but doesn't",
            "model.rs:24:",
            "`at_the_top`",
            "should panic with \"negative\"",
            "`tests::overflows`",
            "got 14",
            "`tests::inner::deep`",
        ],
    );
    assert_eq!(outcome.stderr.matches("fails its own").count(), 10, "{}", outcome.stderr);
    assert!(!course.path("tests").exists() && !course.path("reference").exists());
}

#[test]
fn only_calls_from_tests_that_pass_are_graded_until_the_author_confirms_more() {
    let course = Course::empty();
    let model = "/// ```\n/// assert_eq!(half(8), 4);\n/// ```\n\
         /// ```text\n/// assert_eq!(half(30), 0);\n/// ```\n\
         /// ```\n/// assert_eq!(half(50), other::value());\n/// ```\n\
         /// ```\n/// half(1\n/// ```\n\
         pub fn half(even: u32) -> u32 { even / 2 }\n\
         pub fn unit() -> u32 { 1 }\n\
         #[test] fn more() { let input: u32 = 200; assert_eq!(half(100) + half(input), 150) }\n\
         #[test] fn changed() { let mut n = 301; n += 1; assert_eq!(half(n), 151) }";
    let outcome = derive(&course, model);
    assert_has(&outcome.stdout, &["2 tests couldn't be checked", "commented out", "accepts it"]);
    let files =
        ["public/examples", "secret/more"].map(|it| read(&course, &format!("tests/x/{it}.toml")));
    let graded = files.iter().flat_map(|file| file.lines()).filter(|line| line.starts_with("  {"));
    assert_eq!(
        Vec::from_iter(graded.filter_map(|line| line.split('"').nth(1))),
        ["half(8)", "half(100)", "unit()", "half(200)"]
    );
    assert_has(&files[1], &["\n#   { call = \"half(50)\""]);

    // This solution is right for every even number, and the task has only even inputs.
    let right = "pub fn half(even: u32) -> u32 { even.div_ceil(2) }\npub fn unit() -> u32 { 1 }";
    course.grade(right).assert_fails(&[]);
    confirm_cases(&course, "x");
    course.grade(right).assert_fails(&[("half", "failed")]);
}

#[test]
fn what_validate_will_refuse_is_said() {
    let example = "/// ```\n/// assert_eq!(f(1), 1);\n/// ```\npub fn f(n: u8) -> u8 { n }\n";
    let rows = [
        ("pub fn f(n: u8) -> u8 { n }".to_owned(), "has no tests"),
        (format!("{example}pub fn g(n: u8) -> u8 {{ n }}"), "`g` has no test"),
        (format!("// pub fn f(n: u8) -> u8 {{ n }}\n\n{example}"), "the reference's `f`"),
    ];
    for (model, problem) in rows {
        let course = Course::empty();
        let (made, checked) = (derive(&course, &model), course.run(&["validate"]));
        assert_eq!(made.status, 0, "{}", made.stderr);
        assert_has(&made.stdout, &["`grader validate` refuses it", problem]);
        assert_ne!(checked.status, 0);
        assert_has(&(checked.stdout + &checked.stderr), &[problem]);
    }
}
