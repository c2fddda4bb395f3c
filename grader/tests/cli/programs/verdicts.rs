//! Tests the verdict that each way of running gets.

use super::{ECHO, by_argument, course, test_file};
use crate::harness::{Course, assert_has};
use crate::packages::{CARGO_TOML, Lab};

#[test]
fn a_program_gets_its_arguments_input_and_files_and_is_judged_by_all_that_it_leaves() {
    let copy = r#"fs::copy("in/a.txt", "b.txt").unwrap();"#;
    let files = "files = { 'in/a.txt' = 'x' }, writes = { 'b.txt' = 'x' }";
    let (course, source) = by_argument(
        &[
            (
                "reads",
                "print!(\"{}\", io::read_to_string(io::stdin()).unwrap())",
                "stdin = 'a b', stdout = 'a b'",
            ),
            ("waits", "print!(\"{}\", io::stdin().lines().count())", "stdout = '0'"),
            ("copies", copy, files),
            ("fresh", "print!(\"{}\", fs::read_dir(\".\").unwrap().count())", "stdout = '0'"),
            ("fails", "eprint!(\"no such\"); process::exit(3)", "status = 3, stderr_has = 'such'"),
            ("output", "print!(\"b\")", "stdout = 'a'"),
            ("status", "process::exit(1)", ""),
            ("succeeds", "", "status = 1"),
            ("quiet", "", "stderr_has = 'such'"),
            ("unwritten", "", files),
            ("miswritten", "fs::write(\"b.txt\", \"y\").unwrap()", files),
        ],
        "",
    );
    let wrong = ["a/output", "a/status", "a/succeeds", "a/quiet", "a/unwritten", "a/miswritten"];
    course.grade_both_ways(&source).assert_tests_fail(&wrong.map(|name| (name, "wrong_answer")));
}

#[test]
fn each_way_of_failing_has_its_verdict_and_costs_only_its_test() {
    let deep =
        "fn go(n: u64) -> u64 { std::hint::black_box(go(std::hint::black_box(n))) + 1 } go(0);";
    let (course, source) = by_argument(
        &[
            ("fine", "", ""),
            ("panics", "None::<u8>.unwrap();", ""),
            ("todo", "todo!()", "status = 101"),
            ("caught", "let _ = std::thread::spawn(|| todo!()).join();", ""),
            ("broken", "nothing", "status = 101"),
            ("aborts", "process::abort()", ""),
            ("deep", deep, ""),
            ("loops", "loop { std::hint::black_box(0); }", ""),
            ("floods", "loop { println!(\"more\") }", ""),
        ],
        "limits = { cpu_time = '300ms', output = '1MiB', stack = '8MiB' }",
    );
    course.grade_both_ways(&source).assert_tests_fail(&[
        ("a/panics", "panicked"),
        ("a/todo", "not_implemented"),
        ("a/caught", "not_implemented"),
        ("a/broken", "compile_error"),
        ("a/aborts", "crashed"),
        ("a/deep", "stack_overflow"),
        ("a/loops", "timed_out"),
        ("a/floods", "output_limit"),
    ]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_short_peak_of_memory_counts_and_the_stack_is_the_limits() {
    let deep = "fn go(n: u32) { let pad = [n as u8; 1 << 20]; std::hint::black_box(&pad); if n > 0 { go(n - 1) } std::hint::black_box(&pad); } go(20)";
    let (course, source) = by_argument(
        &[("peak", "std::hint::black_box(vec![1_u8; 90 << 20]);", ""), ("deep", deep, "")],
        "limits = { memory = '48MiB' }",
    );
    course.grade_both_ways(&source).assert_tests_fail(&[("a/peak", "out_of_memory")]);
}

#[test]
fn each_comparison_ignores_just_what_it_says() {
    let case = |keys: &str, stdout: &str| {
        format!("{keys}\ncases = [{{ stdin = \"1.0001  b \\r\\nc\\n\\n\", stdout = {stdout:?} }}]")
    };
    let rows = [
        ("lines", case("", "1.0001  b\nc")),
        ("inner spaces", case("", "1.0001 b\nc")),
        ("exact", case("compare = 'exact'", "1.0001  b \r\nc\n\n")),
        ("not exact", case("compare = 'exact'", "1.0001  b \r\nc\n")),
        ("words", case("compare = 'words'", "1.0001\nb c")),
        ("no tolerance", case("compare = 'words'", "1.00010 b c")),
        ("near", case("compare = 'words'\ntolerance = 1e-3", "1 b c")),
        ("far", case("compare = 'words'\ntolerance = 1e-5", "1 b c")),
    ];
    let wrong = ["a/inner spaces", "a/not exact", "a/no tolerance", "a/far"];
    course(&rows.each_ref().map(|(name, keys)| (*name, keys.as_str())), "")
        .grade(ECHO)
        .assert_tests_fail(&wrong.map(|name| (name, "wrong_answer")));
}

#[test]
fn a_file_without_main_is_missing_it() {
    let outcome = course(&[("any", "cases = [{}]")], "").grade("pub fn other() {}\n");
    outcome.assert_tests_fail(&[("a/any", "missing")]);
    assert_has(&outcome.test_message("a/any"), &["`main` function not found"]);
}

#[test]
fn a_checker_judges_the_output_where_many_are_right() {
    let case =
        |args| format!("checker = 'checks::ends'\ncases = [{{ stdin = 'x', args = {args} }}]");
    let course = course(&[("right", &case("['a']")), ("wrong", &case("['a', 'b']"))], "");
    let checker = r#"pub fn ends(args: &[String], input: &str, output: &str) -> Result<(), String> {
        if output == format!("{input}{}\n", args[0]) { Ok(()) } else { Err("it goes on".into()) }
    }"#;
    course.write("tests/work/public/checks.rs", checker);
    let outcome = course.grade(ECHO);
    outcome.assert_tests_fail(&[("a/wrong", "wrong_answer")]);
    assert_eq!(outcome.test_message("a/wrong"), "it goes on");

    course.write("tests/work/public/checks.rs", checker.replace("args[0]", "args[9]"));
    course.grade(ECHO).assert_refused(3, &["the checker `checks::ends` failed"]);
    course.write(
        "tests/work/public/checks.rs",
        "pub fn ends(output: u8) -> Result<(), String> { Ok(()) }",
    );
    course.grade(ECHO).assert_refused(2, &["checks.rs:1", "take (input: &str, output: &str)"]);
}

#[test]
fn one_file_may_have_both_functions_and_a_program() {
    let course = Course::new(&[("fn two() -> u8", "two()", "2")], "support = ['given.rs']");
    course.write("tests/work/given.rs", "pub const ONE: u8 = 1;");
    course.write(
        "tests/work/secret/s.toml",
        "test = [{ name = 'call', points = 1, cases = [{ call = 'two()', expect = '2' }] }]",
    );
    course.write(
        "tests/work/public/b.toml",
        test_file("work", &[("prints", "cases = [{ stdout = '2' }]")]),
    );
    let outcome = course.grade(
        "pub fn two() -> u8 { 2 * crate::given::ONE }\nfn main() { println!(\"{}\", two()) }",
    );
    outcome.assert_tests_fail(&[]);
    assert_eq!(outcome.test_names(), ["a/0", "b/prints", "s/call"]);
}

#[test]
fn a_packages_binaries_and_examples_are_run_with_their_features_and_keep_their_points() {
    let library =
        "pub fn word() -> &'static str { if cfg!(feature = \"loud\") { \"HI\" } else { \"hi\" } }";
    let lab = Lab::new(&[("src/lib.rs", "")], &[("src/lib.rs", library)], "");
    lab.write("lab/Cargo.toml", lab.read("lab/Cargo.toml") + "[features]\nloud = []\n");
    let main = "fn main() { println!(\"{}\", lab::word()) }";
    lab.put("lab", &[("src/main.rs", main), ("examples/demo.rs", main)]);
    let tests = test_file(
        "lab",
        &[
            ("plain", "cases = [{ stdout = 'hi' }]"),
            ("loud", "features = ['loud']\ncases = [{ stdout = 'HI' }]"),
        ],
    );
    let demo = test_file("demo", &[("demo", "cases = [{ stdout = 'hi' }]")]);
    lab.write("tests/lab/public/a.toml", tests.replacen("points = 1", "points = 5", 1) + &demo);
    lab.library_both_ways(library).assert_tests_fail(&[]);
    assert_eq!(lab.library("pub fn word() -> &'static str { \"HI\" }").json()["score"], 1);
    assert_eq!(lab.library("").failed_tests()["a/plain"], "missing");

    lab.write("tests/lab/public/a.toml", test_file("lob", &[("any", "cases = [{}]")]));
    lab.library(library).assert_refused(2, &["a.toml:4", "it has `lab`, `demo`"]);
}

#[test]
fn a_secret_test_shows_only_that_it_failed() {
    let course = course(&[("open", "cases = [{}]")], "");
    let case = "cases = [{ args = ['marker_a'], stdin = 'marker_b', stdout = 'marker_c' }]";
    course.write("tests/work/secret/s.toml", test_file("work", &[("hidden", case)]));
    let stubbed =
        "fn broken() { nothing }\nfn main() { if std::env::args().len() > 1 { broken() } }";
    for source in [ECHO, stubbed] {
        let outcome = course.grade(source);
        outcome.assert_tests_fail(&[("s/hidden", "failed")]);
        assert!(!outcome.stdout.contains("marker_"), "{}", outcome.stdout);
    }
    course.write("work.rs", ECHO);
    assert_has(&course.run(&["work.rs", "--reveal"]).stdout, &["marker_a", "marker_b", "marker_c"]);
}

#[test]
fn a_mistake_in_a_test_is_named_with_its_place() {
    for (keys, words) in [
        ("", "needs `cases`, or `cases_from`"),
        ("cases = [{ stdot = '' }]", "unknown key `stdot`"),
        ("cases = [{ files = { '../x' = '' } }]", "a path in the case's folder"),
        ("cases = [{}]\ntolerance = 0.1", "needs `compare = \"words\"`"),
        ("cases = [{}]\nfeatures = ['x']", "an assignment with a `package`"),
        ("cases = [{}]\nafter = ['style']", "`style`, which is no group"),
        ("cases_from = '../secret/*.in'", "in or below the test file's folder"),
        ("cases = [{ status = 256 }]", "from 0 to 255, or \"nonzero\""),
        ("cases = [{ stdin = { form = 'a' } }]", "a text, or `{ from"),
        ("cases = [{ stdin = { from = 'absent' } }]", "there is no tests/work/public/absent"),
        ("cases = [{ stdout = { from = '../secret/a' } }]", "in or below the test file's folder"),
        (
            &format!("cases = [{{ stdout = '{:1025}' }}]\noutput = '1KiB'", 0),
            "raise this test's `output`",
        ),
        ("cases_from = 'none/*.in'", "matches this"),
    ] {
        course(&[("any", keys)], "").grade(ECHO).assert_refused(2, &["public/a.toml:", words]);
    }
}

#[test]
fn a_case_may_accept_any_failure_but_an_unwritten_program() {
    let rows =
        [("exits", "process::exit(7)"), ("panics", "panic!()"), ("ends", ""), ("waits", "todo!()")];
    let (course, source) =
        by_argument(&rows.map(|(name, code)| (name, code, "status = 'nonzero'")), "");
    course
        .grade(&source)
        .assert_tests_fail(&[("a/ends", "wrong_answer"), ("a/waits", "not_implemented")]);
}

#[test]
#[cfg(unix)]
fn a_program_may_open_its_streams_by_name() {
    let code = r#"fs::write("/dev/stdout", fs::read("/dev/stdin").unwrap()).unwrap(); fs::write("/dev/stderr", "b").unwrap()"#;
    let (course, source) =
        by_argument(&[("opens", code, "stdin = 'a', stdout = 'a', stderr_has = 'b'")], "");
    course.grade(&source).assert_tests_fail(&[]);
}

#[test]
fn each_student_decides_whether_a_program_has_a_library() {
    let alone = [("src/main.rs", "fn main() { print!(\"hi\") }\n")];
    let split = [
        ("src/main.rs", "fn main() { lab::hi() }\n"),
        ("src/lib.rs", "pub fn hi() { print!(\"hi\") }\n"),
    ];
    for reference in [&split[..], &alone] {
        let lab = Lab::new(&[("src/main.rs", "fn main() { todo!() }\n")], reference, "");
        lab.write(
            "tests/lab/public/a.toml",
            test_file("lab", &[("hi", "cases = [{ stdout = 'hi' }]")]),
        );
        lab.json(reference).assert_tests_fail(&[]);
        lab.set_manifest("files = ['src/**']\ngroup = [{ name = 'style', check = 'clippy' }]");
        lab.json(&alone).assert_tests_fail(&[]);
        lab.json(&split).assert_tests_fail(&[]);
        lab.run(&["--format", "json"]).assert_tests_fail(&[("a/hi", "not_implemented")]);
        let bin = "[[bin]]\nname = 'lab'\npath = 'src/main.rs'\n[lints.rust]\nwarnings = 'deny'";
        lab.write("lab/Cargo.toml", CARGO_TOML.replace("lab", "MyLab") + bin);
        lab.set_manifest("files = ['src/**']\ngroup = [{ name = 'builds', check = 'build' }]");
        lab.json(&alone).assert_tests_fail(&[]);
    }
}
