//! Tests that nothing that is cached between runs changes a result.

use std::collections::BTreeSet;
use std::fs;

use super::{class_command, read};
use crate::harness::{Course, run};

const CHECKS: &str = "pub fn even(_: i32, result: i32) -> Result<(), String> { if result % 2 == 0 { Ok(()) } else { Err(format!(\"{result} is odd\")) } }
pub fn numbers(random: &mut crate::Random, size: usize) -> i32 { random.between(0, 20 * size as i64) as i32 }";
const PUBLIC: &str = "[[test]]\nname = 'one'\npoints = 1\nhint = 'Add.'\ncases = [{ call = 'double(1)', expect = '2' }, { call = 'double(2)', expect = '4' }]
[[test]]\nname = 'even'\npoints = 1\nchecker = 'even'\ncases = [{ call = 'double(3)' }]\n";
const BODIES: [&str; 8] = [
    "n * 2",
    "eprintln!(\"n is {n}\"); n * 2",
    "n + 1",
    "if n > 9 { eprintln!(\"hidden {n}\"); 0 } else { n * 2 }",
    "[0, 2][n as usize]",
    "while n == 2 {} n * 2",
    "vec![n; 1 << 20][std::hint::black_box(5)] * 2",
    "m",
];

fn course() -> Course {
    let course = Course::new(
        &[("fn double(n: i32) -> i32", "", "")],
        "reference = 'model.rs'\ncounterexamples = true\n[limits]\ncpu_time = '200ms'\nmemory = '64MiB'",
    );
    course.write("tests/work/model.rs", "pub fn double(n: i32) -> i32 { n + n }");
    course.write("tests/work/public/a.toml", PUBLIC);
    course.write("tests/work/public/code.rs", CHECKS);
    course.write(
        "tests/work/secret/s.toml",
        "test = [{ name = 'any', points = 1, generator = 'numbers', seed = 5, count = 8 }]",
    );
    course
}

fn grade(course: &Course, out: &str, cache: &str) {
    let outcome = run(class_command(course, "in", out).env("GRADER_CACHE", course.path(cache)));
    assert_eq!(outcome.status, 0, "{}", outcome.stderr);
}

#[test]
fn after_any_change_a_regrade_says_what_a_fresh_grading_does() {
    let course = course();
    for (student, body) in BODIES.iter().enumerate() {
        course.write(
            &format!("in/{student}.rs"),
            format!("pub fn double(n: i32) -> i32 {{ {body} }}"),
        );
    }
    grade(&course, "kept", "cache");
    let changes: [&[_]; 3] = [
        &[("public/a.toml", "expect = '2'", "expect = '3'"), ("public/code.rs", "== 0", "== 1")],
        &[
            ("public/a.toml", "expect = '3'", "expect = '2'"),
            ("public/a.toml", "Add.", "Double."),
            ("model.rs", "n + n", "n + n.min(30)"),
            ("public/code.rs", "== 1", "== 0"),
        ],
        &[("assignment.toml", "64MiB", "1MiB"), ("secret/s.toml", "seed = 5", "seed = 6")],
    ];
    for (round, changes) in changes.into_iter().enumerate() {
        for (file, old, new) in changes {
            let file = format!("tests/work/{file}");
            course.write(&file, read(&course, &file).replace(old, new));
        }
        grade(&course, "kept", "cache");
        grade(&course, &format!("fresh{round}"), &format!("cache{round}"));
        let reports = (0..BODIES.len()).flat_map(|student| {
            ["json", "html"].map(|ending| format!("reports/{student}.{ending}"))
        });
        for file in reports.chain(["grades.csv".into()]) {
            assert_eq!(
                read(&course, &format!("kept/{file}")),
                read(&course, &format!("fresh{round}/{file}")),
                "{file} in round {round}"
            );
        }
    }
}

#[test]
fn a_test_that_has_not_changed_is_not_run_again_and_no_secret_output_is_kept() {
    let course = course();
    let source = r#"pub fn double(n: i32) -> i32 { eprint!("got {n} {:?}", std::time::SystemTime::now()); n * 2 }"#;
    course.write("in/ann.rs", source);
    let printed = || {
        grade(&course, "out", "cache");
        let report: serde_json::Value =
            serde_json::from_str(&read(&course, "out/reports/ann.json")).unwrap();
        [0, 1].map(|test| report["tests"][test]["stderr"].as_str().unwrap().to_owned())
    };
    let before = printed();
    course.write(
        "tests/work/public/a.toml",
        PUBLIC
            .replace("double(3)", "double(3) ' }, { call = 'double(3)")
            .replace("points = 1", "points = 2"),
    );
    let after = printed();
    assert!(before[0] == after[0] && !after[1].contains(&before[1]), "{before:?} {after:?}");
    let mut kept = BTreeSet::new();
    for entry in fs::read_dir(course.path("out/state/cache")).unwrap() {
        let text = String::from_utf8_lossy(&fs::read(entry.unwrap().path()).unwrap()).into_owned();
        kept.extend(
            text.split("got ")
                .skip(1)
                .filter_map(|rest| rest.split_once(" System")?.0.parse::<i32>().ok()),
        );
    }
    assert_eq!(kept, BTreeSet::from([1, 2, 3]));
}

#[test]
fn graders_share_a_cache_that_is_empty_damaged_or_too_full() {
    let course = course();
    course.write("work.rs", "pub fn double(n: i32) -> i32 { n * 2 }");
    let grade_twice_at_once = || {
        let one = || {
            run(course
                .grader()
                .args(["work.rs", "--format", "json"])
                .env("GRADER_CACHE", course.path("cache")))
        };
        std::thread::scope(|scope| {
            [scope.spawn(one), scope.spawn(one)]
                .map(|grader| grader.join().unwrap().assert_fails(&[]))
        });
    };
    let entries = || {
        let all = walkdir::WalkDir::new(course.path("cache/v1")).into_iter();
        Vec::from_iter(all.map(|entry| entry.unwrap().into_path()).filter(|path| path.is_file()))
    };
    grade_twice_at_once();
    for entry in entries() {
        let mut content = fs::read(&entry).unwrap();
        content.iter_mut().take(1).for_each(|byte| *byte ^= 1);
        fs::write(entry, content).unwrap();
    }
    let old = fs::File::create(course.path("cache/v1/old.entry")).unwrap();
    old.set_len(256 << 20).and_then(|()| old.set_modified(std::time::UNIX_EPOCH)).unwrap();
    grade_twice_at_once();
    assert!(entries().iter().map(|entry| entry.metadata().unwrap().len()).sum::<u64>() < 256 << 20);
}

#[test]
fn after_any_edit_a_grading_says_what_a_fresh_one_does() {
    let course = Course::of_checks(&["a", "b", "c"], "[rules]\ndeny = ['slice::contains']");
    let first = "const N: u8 = 1;
        trait Check { fn check(&self) -> bool; }
        impl Check for u8 { fn check(&self) -> bool { a() } }
        mod other { pub fn text() -> String { format!(\"{:?}\", [1]) } }
        fn has<T: PartialEq>(list: &[T], x: T) -> bool { list[0] == x }
        pub fn a() -> bool { has(&[1], N) }
        pub fn b() -> bool { (&N as &dyn Check).check() }
        pub fn c() -> bool { other::text() == \"[1]\" }";
    let edits = [
        ("", ""),
        ("= 1;", "= 2;"),
        ("[1]) }", "[2]) }"),
        ("list[0] == x", "list.contains(&x)"),
        ("list[0]", "\n\nlist[1]"),
        ("has(&", "hax(&"),
        ("", ""),
    ];
    let mut source = first.to_owned();
    for (number, (old, new)) in edits.into_iter().enumerate() {
        source = if number == 2 { &source } else { first }.replace(old, new);
        let kept = course.grade(&source);
        // A file at a new path has no cached state yet, so it is compiled from nothing.
        course.write(&format!("{number}/work.rs"), &source);
        let fresh = run(course
            .grader()
            .current_dir(course.path(&number.to_string()))
            .args(["work.rs", "--format", "json"]));
        assert_eq!(kept.stdout, fresh.stdout);
        assert_eq!(kept.status, i32::from(!old.is_empty()));
        if number == 2 {
            let blamed =
                |function: usize| kept.json()["functions"][function]["calls_failing"].clone();
            assert_eq!([blamed(1), blamed(2)], [serde_json::json!(["a"]), serde_json::json!([])]);
        }
    }
}

#[test]
fn a_regrade_that_first_finds_a_failure_still_says_which_function_to_fix_first() {
    let course = Course::of_checks(&["a", "b"], "");
    course.write("in/ann.rs", "pub fn a() -> bool { true } pub fn b() -> bool { a() }");
    grade(&course, "out", "cache");
    let tests = "tests/work/public/a.toml";
    course.write(tests, read(&course, tests).replace("true", "false"));
    grade(&course, "out", "cache");
    let report: serde_json::Value =
        serde_json::from_str(&read(&course, "out/reports/ann.json")).unwrap();
    assert_eq!(report["functions"][1]["calls_failing"], serde_json::json!(["a"]));
}
