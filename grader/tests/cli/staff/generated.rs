//! Tests `grader class` on a generated class, in which every student's result is known.

use super::*;

/// Generates `size` students with distinct sources from a fixed seed, and returns each student's
/// expected result.
pub fn generate(course: &Course, size: usize) -> Vec<(String, &'static str)> {
    let mut random = fastrand::Rng::with_seed(4);
    let (mut files, mut results) = (Vec::new(), Vec::new());
    for number in 0..size {
        let (source, result) = match random.usize(..20) {
            0 => (FULL.replace("{ 2 }", "{ loop {} }"), "5"),
            1 | 2 => (FULL.replace("{ 1 }", "{ 1; }"), "5"),
            3 => (FULL.replace("{ 1 }", "{ (1 }"), "5"),
            4 => (FULL.replace("{ 2 }", "{ std::process::exit(0) }"), "5"),
            5 => (TEMPLATE.into(), "0"),
            6 | 7 => (NONE.into(), "0"),
            8..=10 => (HALF.into(), "5"),
            _ => (FULL.into(), "10"),
        };
        let is_template = source == TEMPLATE;
        let source = format!("{source}// {number}\n").into_bytes();
        let (name, content, result) = match random.usize(..24) {
            0 => ("report.pdf", b"%PDF".into(), "no_submission"),
            1 => (
                "work.zip",
                zip(&[("work.rs", &source[..]), ("work (1).rs", FULL.as_bytes())]),
                // The template is no rival to the student's work, even with a comment added.
                if is_template { "10" } else { "ambiguous" },
            ),
            2 => ("work.zip", zip(&[("work.rs", source)])[..50].into(), "unreadable"),
            3 => ("lists.rs", b"fn main() {}".into(), "wrong_assignment"),
            4..=6 => (
                "all.zip",
                zip(&[("a\\src\\Work.rs", &source[..]), ("a\\target\\work.rs", NONE.as_bytes())]),
                result,
            ),
            7 | 8 => {
                ("all.tar-1.gz", gzip(&tar("inner.zip", &zip(&[("work.rs", source)]))), result)
            }
            9 | 10 => ("work.rs.txt", source, result),
            _ => ("work-1.rs", source, result),
        };
        let late = if random.usize(..15) == 0 { "_LATE" } else { "" };
        files.push((
            format!("student{number}{late}_{}_{}_{name}", 1000 + number, 50_000 + number),
            content,
        ));
        results.push(((1000 + number).to_string(), result));
    }
    course.write(
        "in.zip",
        zip(&Vec::from_iter(files.iter().map(|(name, content)| (&**name, content)))),
    );
    results
}

/// `GRADER_TEST_CLASS` sets the size of the class. `GRADER_TEST_KEEP` names a folder in which to
/// keep the course for benchmarks.
#[test]
fn every_row_of_a_generated_class_is_right() {
    let size = std::env::var("GRADER_TEST_CLASS").map_or(30, |size| size.parse().unwrap());
    let course = course("[limits]\ncpu_time = '200ms'");
    let expected = generate(&course, size);
    if let Some(place) = std::env::var_os("GRADER_TEST_KEEP") {
        assert!(
            Command::new("cp")
                .arg("-R")
                .arg(course.path(""))
                .arg(place)
                .status()
                .unwrap()
                .success()
        );
    }
    assert_results(
        &grades(&course, "in.zip", &[]),
        &Vec::from_iter(expected.iter().map(|(student, result)| (&**student, *result))),
    );
}
