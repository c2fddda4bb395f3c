//! Tests that exceeding a limit fails only the test that did it, and gets the right verdict.

use crate::harness::{Course, assert_has};

const TIGHT: &str =
    "[limits]\ncpu_time = '500ms'\nmemory = '32MiB'\nstack = '4MiB'\noutput = '256KiB'";

/// Grades functions without parameters. Each row is a name, a body and the expected verdict.
fn check(manifest: &str, helpers: &str, rows: &[(&str, &str, &str)]) {
    let course = Course::of_checks(&Vec::from_iter(rows.iter().map(|row| row.0)), manifest);
    let functions: String = rows
        .iter()
        .map(|(name, body, _)| format!("pub fn {name}() -> bool {{ {body} }}\n"))
        .collect();
    let failing = rows.iter().filter(|row| row.2 != "passed").map(|row| (row.0, row.2));
    course
        .grade_both_ways(&format!("use std::hint::black_box; {helpers}\n{functions}"))
        .assert_fails(&Vec::from_iter(failing));
}

#[test]
fn each_way_to_fail_has_its_own_verdict() {
    let helpers = "fn deep(n: u64) -> u64 { black_box(deep(black_box(n + 1))) + 1 }
        fn endless(n: u8) -> bool { endless(n) }
        struct Bomb; impl Drop for Bomb { fn drop(&mut self) { panic!() } }";
    check(
        TIGHT,
        helpers,
        &[
            ("before", "true", "passed"),
            ("overflows", "black_box(255u8) + 1 > 0", "panicked"),
            ("asserts", "debug_assert!(black_box(false)); true", "panicked"),
            ("panics_oddly", "std::panic::panic_any(7)", "panicked"),
            ("panics_twice", "let _bomb = Bomb; panic!()", "crashed"),
            ("recovers", "std::panic::catch_unwind(|| panic!()).is_err()", "passed"),
            ("exits", "std::process::exit(0)", "crashed"),
            ("segfaults", "unsafe { black_box(8 as *const bool).read_volatile() }", "crashed"),
            ("recurses", "deep(0) > 0", "stack_overflow"),
            ("recurses_in_tail", "endless(0)", "stack_overflow"),
            (
                "recurses_in_thread",
                "std::thread::spawn(|| deep(0)).join().is_ok()",
                "stack_overflow",
            ),
            ("has_huge_frame", "black_box([1u8; 16 << 20])[5] == 1", "stack_overflow"),
            ("has_large_frame", "black_box(&[black_box(1u8); 3 << 20])[5] == 1", "passed"),
            ("spins_in_thread", "std::thread::spawn(|| loop {}).join().is_ok()", "timed_out"),
            ("leaves_thread", "std::thread::spawn(|| loop {}); true", "passed"),
            ("allocates_once", "black_box(vec![0u8; 33 << 20]).len() > 0", "out_of_memory"),
            (
                "allocates_absurdly",
                "black_box(Vec::<u8>::with_capacity(1 << 50)).is_empty()",
                "out_of_memory",
            ),
            (
                "reuses_memory",
                "(0..20).all(|_| black_box(vec![0u8; 30 << 20]).len() > 0)",
                "passed",
            ),
            ("floods_slowly", "loop { println!(\"x\") }", "output_limit"),
            (
                "floods_then_returns",
                "eprint!(\"{}\", \"x\".repeat(300 << 10)); true",
                "output_limit",
            ),
            ("prints_much", "eprint!(\"{}\", \"x\".repeat(200 << 10)); println!(); true", "passed"),
            (
                "reads_input",
                "std::io::stdin().read_line(&mut String::new()).unwrap() == 0",
                "passed",
            ),
            ("after", "true", "passed"),
        ],
    );
}

#[test]
fn a_sleeper_meets_the_wall_clock_but_a_nap_costs_nothing() {
    check(
        "[limits]\ncpu_time = '100ms'",
        "use std::{thread::sleep, time::Duration};",
        &[
            ("naps", "sleep(Duration::from_millis(400)); true", "passed"),
            ("sleeps", "sleep(Duration::from_secs(600)); true", "timed_out"),
        ],
    );
}

#[test]
fn optimised_code_decides_time_stack_and_memory() {
    check(
        TIGHT,
        "fn down(n: u32) -> bool { n == 0 || down(n - 1) }",
        &[
            (
                "time",
                "let mut odd = false; for n in 0..black_box(4_000_000_001u64) { odd = n % 2 == 0 } odd",
                "passed",
            ),
            ("stack", "down(black_box(5_000_000))", "passed"),
            ("memory", "let unused = vec![0u8; 64 << 20]; unused.len() > 0", "passed"),
            (
                "overflow_still_panics",
                "down(black_box(5_000_000)) && black_box(i32::MAX) + 1 < 0",
                "panicked",
            ),
        ],
    );
}

#[test]
fn each_test_has_a_fresh_process() {
    let helpers =
        "static USED: std::sync::atomic::AtomicBool = std::sync::atomic::AtomicBool::new(false);";
    let body = "!USED.swap(true, std::sync::atomic::Ordering::SeqCst)";
    check("", helpers, &[("a", body, "passed"), ("b", body, "passed"), ("c", body, "passed")]);
}

#[test]
fn a_tests_own_limits_replace_the_manifests() {
    let course = Course::of_checks(&["a"], TIGHT);
    let test = |name, key| {
        format!(
            "[[test]]\nname = '{name}'\npoints = 1\n{key}\ncases = [{{ call = 'a()', expect = 'true' }}]\n"
        )
    };
    course
        .write("tests/work/public/a.toml", test("tight", "") + &test("roomy", "memory = '64MiB'"));
    let tests = course
        .grade("pub fn a() -> bool { std::hint::black_box(vec![0u8; 40 << 20]).len() > 0 }")
        .tests();
    assert_eq!([&tests[0]["verdict"], &tests[1]["verdict"]], ["out_of_memory", "passed"]);
}

#[test]
fn the_size_of_a_result_is_limited() {
    let course = Course::new(
        &[
            ("fn large() -> Vec<u8>", "large()", "[7; 100_000]"),
            ("fn many() -> Vec<u8>", "many()", "[]"),
            ("fn long() -> String", "long()", "\"\""),
            ("fn endless() -> Vec<()>", "endless()", "[]"),
        ],
        "",
    );
    let outcome = course.grade_both_ways(
        "pub fn large() -> Vec<u8> { vec![7; 100_000] }
        pub fn many() -> Vec<u8> { vec![7; 3_000_000] }
        pub fn long() -> String { \"x\".repeat(100 << 20) }
        pub fn endless() -> Vec<()> { [(); usize::MAX].into() }",
    );
    outcome.assert_fails(&[
        ("many", "output_limit"),
        ("long", "output_limit"),
        ("endless", "output_limit"),
    ]);
}

#[test]
fn the_size_and_nesting_of_source_are_limited() {
    let course = Course::of_checks(&["a"], "");
    let nested = |depth: usize| {
        format!("\npub fn a() -> bool {{ {}true{} }}", "(".repeat(depth), ")".repeat(depth))
    };
    course.grade(&nested(250)).assert_fails(&[]);
    let chain = course.grade(&format!("pub fn a() -> bool {{ {}true }}", "!".repeat(200_000)));
    chain.assert_fails(&[("a", "compile_error")]);
    assert_has(&chain.message("a"), &["nests too deep"]);
    course.grade(&nested(100_000)).assert_refused(2, &["work.rs:2", "256"]);
    course
        .grade(&format!("{} //{}", nested(0), "x".repeat(1 << 20)))
        .assert_refused(2, &["work.rs", "1 MiB"]);
}

#[test]
fn compiling_is_limited_in_messages() {
    let course = Course::of_checks(&["a"], "");
    let outcome = course.grade(&format!(
        "pub fn a() -> bool {{ true }}\n{}",
        format!("compile_error!(\"{}\");\n", "x".repeat(99)).repeat(8500)
    ));
    outcome.assert_fails(&[("a", "compile_error")]);
    assert_has(&outcome.message("a"), &["8 MiB of messages"]);
}

#[test]
fn compiling_is_limited_in_the_size_of_what_it_makes() {
    let source = "static LARGE: [u8; 130 << 20] = [1; 130 << 20]; pub fn a() -> bool { std::hint::black_box(&LARGE)[0] == 1 }";
    let outcome = Course::of_checks(&["a"], "").grade(source);
    outcome.assert_fails(&[("a", "compile_error")]);
    assert_has(&outcome.message("a"), &["a file of more than 128 MiB"]);
}

#[test]
fn an_endless_constant_costs_only_its_users() {
    let course = Course::of_checks(&["a", "b"], "");
    course
        .grade("const C: bool = loop {}; pub fn a() -> bool { C } pub fn b() -> bool { true }")
        .assert_fails(&[("a", "compile_error")]);
}

#[cfg(target_os = "linux")]
#[test]
fn compiling_is_limited_in_time_and_memory() {
    // The expansion is finite, so that the compile ends by itself if the limits fail.
    let doubling = format!(
        "macro_rules! twice {{ () => {{ 1u64 }}; (x $($rest:tt)*) => {{ (twice!($($rest)*) + twice!($($rest)*)) }} }}
        pub fn a() -> bool {{ twice!({}) > 0 }}",
        "x ".repeat(19)
    );
    for (limit, words) in
        [("cpu_time = '1s'", "more than 1 s"), ("memory = '300MiB'", "more than 300 MiB")]
    {
        let outcome = Course::of_checks(&["a"], &format!("[compiler]\n{limit}")).grade(&doubling);
        outcome.assert_fails(&[("a", "compile_error")]);
        assert_has(&outcome.message("a"), &[words]);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn verdicts_are_the_same_on_a_busy_machine() {
    use std::sync::atomic::{AtomicBool, Ordering};

    let helpers = "unsafe extern \"C\" { safe fn clock() -> i64; }
        fn work(millis: i64) -> bool { let start = clock(); while clock() - start < millis * 1000 {} true }";
    let done = AtomicBool::new(false);
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| {
                while !done.load(Ordering::Relaxed) {
                    std::hint::spin_loop();
                }
            });
        }
        let rows = [("within", "work(400)", "passed"), ("beyond", "work(650)", "timed_out")];
        let checked = scope.spawn(move || check(TIGHT, helpers, &rows)).join();
        done.store(true, Ordering::Relaxed);
        checked.unwrap();
    });
}

/// In the sandbox, safe code is linked against a shared `std`. Without the sandbox, each submission
/// has its own copy.
#[test]
fn all_of_std_works_however_a_submission_is_linked() {
    check(
        TIGHT,
        "use std::{cell::Cell, collections::HashMap}; thread_local!(static COUNT: Cell<u8> = Cell::new(1));",
        &[
            (
                "mathematics",
                "(black_box(1.0_f64).sin().powf(black_box(0.3)).ln() % black_box(7.0)).cbrt() < 0.0",
                "passed",
            ),
            (
                "wide_division",
                "black_box(u128::MAX) / black_box(3) > 0 && black_box(2.0_f32).powi(black_box(2)) as i128 == 4",
                "passed",
            ),
            ("hashing", "HashMap::from([(1, 2)])[&1] == 2", "passed"),
            (
                "thread_locals",
                "COUNT.set(2); std::thread::spawn(|| COUNT.get()).join().unwrap() == 1",
                "passed",
            ),
            (
                "unwinding",
                "std::panic::catch_unwind(|| vec![String::new()][black_box(1)].clone()).is_err()",
                "passed",
            ),
            (
                "counted_memory",
                "black_box(black_box(\"x\").repeat(40 << 20)).is_empty()",
                "out_of_memory",
            ),
        ],
    );
}

#[test]
fn secret_tests_are_judged_alike_once_there_is_an_optimised_library() {
    let course = Course::of_checks(&["spins", "passes", "is_wrong", "hoards"], TIGHT);
    let test = |name| {
        format!(
            "{{ name = '{name}', points = 1, cases = [{{ call = '{name}()', expect = 'true' }}] }},"
        )
    };
    course.write(
        "tests/work/secret/hidden.toml",
        format!("test = [{}]", ["spins", "passes", "is_wrong", "hoards"].map(test).concat()),
    );
    let tests = course
        .grade(
            "pub fn spins() -> bool { loop {} } pub fn passes() -> bool { true } pub fn is_wrong() -> bool { false }
             pub fn hoards() -> bool { std::hint::black_box(vec![1u8; 64 << 20])[0] == 1 }",
        )
        .tests();
    let verdicts = Vec::from_iter(tests.iter().map(|test| test["verdict"].as_str().unwrap()));
    assert_eq!(verdicts[..4], ["timed_out", "passed", "wrong_answer", "out_of_memory"]);
    assert_eq!(verdicts[4..], ["failed", "passed", "failed", "failed"]);
}

#[test]
fn the_arguments_of_earlier_cases_give_a_later_one_no_more_memory() {
    let course = Course::new(&[("fn f(text: String) -> bool", "f(\"\")", "true")], "");
    let case = |length| format!("{{ call = 'f(\"{}\")', expect = 'true' }},", "a".repeat(length));
    let cases = case(40_000).repeat(20) + &case(40_001);
    let test = format!("test = [{{ name = 'a', points = 1, memory = '1MiB', cases = [{cases}] }}]");
    course.write("tests/work/public/a.toml", test);
    let taking = |kib: u32| {
        course.grade(&format!(
            "pub fn f(text: String) -> bool {{
                text.len() == 40_000 || std::hint::black_box(vec![1_u8; {kib} << 10])[0] == 1 }}"
        ))
    };
    taking(1000).assert_fails(&[]);
    taking(1100).assert_fails(&[("f", "out_of_memory")]);
}
