//! Tests that no report shows anything of a secret case without `--reveal`.

use crate::harness::{Course, assert_has, lists, run};

const ARGUMENT: &str = "73105";
const EXPECTED: &str = "98216";

fn course() -> Course {
    let course = Course::new(
        &[("fn f(n: i32) -> i32", "f(0)", "0")],
        "secret_points = 3\n[limits]\ncpu_time = '200ms'\n[rules]\nunsafe = true",
    );
    let cases = format!(
        "[{{ call = 'f(0)', expect = '0' }}, {{ call = 'f({ARGUMENT})', expect = '{EXPECTED}' }}]"
    );
    course.write(
        "tests/work/secret/s.toml",
        format!("[[test]]\nname = 'hidden'\npoints = 3\nhint = 'staff hint'\ncases = {cases}"),
    );
    course
}

#[test]
fn every_way_of_failing_a_secret_test_looks_the_same() {
    let course = course();
    let leaks = [
        "n",
        "eprintln!(\"{n}\"); 1",
        "println!(\"{n}\"); 98_216",
        "panic!(\"{n}\")",
        "todo!(\"{n}\")",
        "std::process::exit(n)",
        "loop {}",
        "std::hint::black_box(vec![0u8; 1 << 40]).len() as i32",
        "f(n) + f(n)",
    ];
    let views = |leak: &str| {
        let source = format!("pub fn f(n: i32) -> i32 {{ if n == 0 {{ return 0 }} {leak} }}");
        [course.grade(&source), course.human(&source)].map(|outcome| {
            // Only the digest of the submission's source may differ, so that line is left out.
            let lines = outcome.stdout.lines().chain(outcome.stderr.lines());
            (outcome.status, lines.filter(|line| !line.contains("\"source\":")).collect::<String>())
        })
    };
    let plain = views("1");
    assert_has(&plain[0].1, &["s/hidden", "\"failed\""]);
    for secret in [ARGUMENT, EXPECTED, "staff hint"] {
        assert!(plain.iter().all(|(_, text)| !text.contains(secret)));
    }
    for leak in leaks {
        assert_eq!(views(leak), plain, "{leak}");
    }
}

#[test]
fn what_a_passing_secret_test_prints_is_hidden_too() {
    let (course, source) =
        (course(), "pub fn f(n: i32) -> i32 { eprintln!(\"got {n}\"); n.signum() * 98_216 }");
    let outcome = course.grade(source);
    outcome.assert_fails(&[]);
    assert!(outcome.stdout.contains("got 0") && !outcome.stdout.contains(ARGUMENT));
    assert_has(&run(course.command(source).arg("--reveal")).stdout, &[ARGUMENT]);
}

#[test]
fn reveal_shows_staff_everything() {
    for format in ["human", "json"] {
        assert_has(
            &lists("failed", &["--reveal", "--format", format]).stdout,
            &["total([-73105, 1])", "-73104", "73106", "for staff alone"],
        );
    }
}

#[test]
fn a_mistake_in_a_secret_file_is_placed_but_not_quoted() {
    let course = course();
    let lines = [
        format!("{{ call = 'f({ARGUMENT})', expect = {EXPECTED} }}"),
        format!("{{ call = 'f({ARGUMENT}, 1)', expect = '{EXPECTED}' }}"),
        format!("{{ call = 'f({ARGUMENT}{ARGUMENT}0)', expect = '{EXPECTED}' }}"),
        format!("{{ call = 'f({ARGUMENT})' expect = '{EXPECTED}' }}"),
    ];
    for line in lines {
        course.write(
            "tests/work/secret/s.toml",
            format!("[[test]]\nname = 't'\npoints = 1\ncases = [{line}]"),
        );
        let outcome = course.grade("");
        outcome.assert_refused(2, &["s.toml:4:", "--reveal"]);
        assert!(
            !outcome.stderr.contains(ARGUMENT) && !outcome.stderr.contains(EXPECTED),
            "{}",
            outcome.stderr
        );
        run(course.command("").arg("--reveal")).assert_refused(2, &[&line, "^"]);
    }
}

#[test]
fn the_summary_says_what_absent_secret_tests_are_worth() {
    assert_has(&lists("passed", &["--public"]).stdout, &["Score: 6/6", "4 more points"]);
    let course = course();
    std::fs::remove_dir_all(course.path("tests/work/secret")).unwrap();
    assert_has(
        &course.human("pub fn f(n: i32) -> i32 { n }").stdout,
        &["Score: 1/1", "3 more points"],
    );
}

#[test]
fn no_secret_test_begins_until_every_public_one_has_ended() {
    let course = Course::new(&[("fn note(pause: u64) -> bool", "note(300)", "true")], "");
    course.write("tests/work/secret/s.toml", "test = [{ name = 's', points = 1, cpu_time = '9s', cases = [{ call = 'note(0)', expect = 'true' }] }]");
    let trace = course.path("trace");
    let source = format!(
        "pub fn note(pause: u64) -> bool {{
            std::thread::sleep(std::time::Duration::from_millis(pause));
            if pause == 0 {{ std::fs::write({trace:?}, []).is_ok() }} else {{ !std::fs::exists({trace:?}).unwrap() }}
        }}"
    );
    run(course.command(&source).args(["--sandbox", "off", "-j2"])).assert_fails(&[]);
    assert!(trace.exists());
}
