//! Tests each bundle by unpacking and running it as its platform would.

use serde_json::{Value, json};

use super::*;
use crate::harness::{assert_has, eventually, has_sandbox};

/// Returns a submission that earns the public points only if it can't read the secret tests at
/// `path`.
fn thief(course: &Course, path: &str) -> String {
    let path = course.path(path);
    format!(
        "pub fn one() -> i32 {{ std::fs::read({path:?}).is_err() as i32 }}\npub fn two() -> i32 {{ include_str!({path:?}).len().min(2) as i32 }}"
    )
}

fn bundle(course: &Course, platform: &str, out: &str, arguments: &[&str]) {
    assert_eq!(
        run(course.grader().args(["bundle", platform, "-o", out]).args(arguments)).status,
        0
    );
}

fn in_folder(course: &Course, folder: &str, program: impl AsRef<std::ffi::OsStr>) -> Command {
    let mut command = Command::new(program);
    command.current_dir(course.path(folder)).env("GRADER_CACHE", course.path("cache"));
    command
}

fn gradescope(
    course: &Course,
    arguments: &[&str],
    source: &str,
    variables: &[(&str, &str)],
) -> Option<Value> {
    bundle(course, "gradescope", "bundle.zip", arguments);
    ::zip::ZipArchive::new(fs::File::open(course.path("bundle.zip")).unwrap())
        .unwrap()
        .extract(course.path("autograder/source"))
        .unwrap();
    fs::copy(
        course.path("autograder/source/run_autograder"),
        course.path("autograder/run_autograder"),
    )
    .unwrap();
    course.write("autograder/submission/work.rs", source);
    run(in_folder(course, "autograder", "bash")
        .arg("./run_autograder")
        .envs(variables.iter().copied()));
    fs::read(course.path("autograder/results/results.json"))
        .ok()
        .map(|json| serde_json::from_slice(&json).unwrap())
}

#[test]
fn gradescope_keeps_the_secret_tests_from_a_submission() {
    if has_sandbox() {
        let course = course("");
        let thief = thief(&course, "autograder/source/assignments/work/secret/s.toml");
        let scores = |arguments| {
            Vec::from_iter(
                gradescope(&course, arguments, &thief, &[]).unwrap()["tests"]
                    .as_array()
                    .unwrap()
                    .iter()
                    .map(|test| test["score"].clone()),
            )
        };
        assert_eq!(scores(&[]), [5, 0]);
        assert_eq!(scores(&["--sandbox", "off"]), [0, 5]);
        assert_eq!(gradescope(&course, &[], FULL, &[("RUSTC", "no-such-rustc")]), None);
    }
}

#[test]
fn finished_results_survive_the_time_limit() {
    let course = course("[limits]\ncpu_time = '5min'");
    let sleeper =
        FULL.replace("{ 2 }", "{ std::thread::sleep(std::time::Duration::from_secs(100)); 2 }");
    let results =
        gradescope(&course, &["--sandbox", "auto", "--time-limit", "15"], &sleeper, &[]).unwrap();
    assert_eq!(
        (&results["score"], &results["tests"][1]["output"]),
        (&json!(5), &json!("not finished in time"))
    );
}

#[test]
fn autolab_ends_with_the_scores() {
    if has_sandbox() && Command::new("make").arg("--version").output().is_ok() {
        let course = course("");
        bundle(&course, "autolab", "bundle", &[]);
        course.write("job/work.rs", thief(&course, "job/kit/assignments/work/secret/s.toml"));
        for (from, to) in [("autograde.tar", "autograde.tar"), ("autograde-Makefile", "Makefile")] {
            fs::copy(course.path(&format!("bundle/{from}")), course.path(&format!("job/{to}")))
                .unwrap();
        }
        let outcome = run(in_folder(&course, "job", "sh").args(["-c", "make 2>&1"]));
        assert_eq!(
            (outcome.status, outcome.stdout.lines().last()),
            (0, Some(r#"{"scores":{"work":5}}"#)),
            "{}",
            outcome.stdout
        );
    }
}

#[test]
fn autolab_grades_the_upload_under_any_name() {
    let has_make = Command::new("make").arg("--version").output().is_ok();
    if !crate::harness::unless_skipped(has_make, "this needs make") {
        return;
    }
    let course = course("");
    bundle(&course, "autolab", "bundle", &["--sandbox", "auto"]);
    let job = |files: &[(&str, &[u8])], rustc: &str| {
        let _ = fs::remove_dir_all(course.path("job"));
        files
            .iter()
            .for_each(|(name, content)| drop(course.write(&format!("job/{name}"), content)));
        for (from, to) in [("autograde.tar", "autograde.tar"), ("autograde-Makefile", "Makefile")] {
            fs::copy(course.path(&format!("bundle/{from}")), course.path(&format!("job/{to}")))
                .unwrap();
        }
        run(in_folder(&course, "job", "sh").args(["-c", "make 2>&1"]).env("RUSTC", rustc)).stdout
    };
    let late_start = format!("/*{}*/\n{FULL}", " ".repeat(600));
    let (source, packed) = (FULL.as_bytes(), tar("lab/src/work.rs", FULL.as_bytes()));
    let uploads: [&[(&str, &[u8])]; 9] = [
        &[("handin.c", source)],
        &[("-my $work's.txt", source)],
        &[("kit", source)],
        &[("all", source)],
        &[("handin.tar", late_start.as_bytes())],
        &[("handin.c", &zip(&[("lab/work.rs", FULL)]))],
        &[("handin.c", &gzip(source))],
        &[("handin.zip", &gzip(&packed))],
        &[("lab.c", source), ("settings.json", b"{}")],
    ];
    for files in uploads {
        let output = job(files, "rustc");
        let name = files[0].0;
        assert_eq!(output.lines().last(), Some(r#"{"scores":{"work":10}}"#), "{name}: {output}");
    }
    let output = job(uploads[0], "no-such-rustc");
    assert!(output.contains("no fault of yours") && !output.contains("scores"), "{output}");
}

#[test]
fn an_endless_function_does_not_starve_a_right_one() {
    let course = course("");
    let test = |number, function: &str, value| {
        format!(
            "[[test]]\nname = '{function} {number}'\npoints = 1\n\
             cases = [{{ call = '{function}()', expect = '{value}' }}]\n"
        )
    };
    let endless = String::from_iter((0..80).map(|number| test(number, "one", 1)));
    course.write("tests/work/public/a.toml", endless + &test(0, "two", 2));
    let source = FULL.replace("{ 1 }", "{ loop { std::hint::spin_loop() } }");
    let results =
        gradescope(&course, &["--sandbox", "auto", "--time-limit", "25"], &source, &[]).unwrap();
    assert_eq!(results["score"], 6, "{results}");
    assert_eq!(results["tests"][80]["visibility"], "visible");
    assert_has(results["output"].as_str().unwrap(), &["public tests of `one` had to wait"]);
}

#[test]
fn a_public_test_that_runs_after_a_secret_one_earns_its_points_but_shows_nothing() {
    let course = course("");
    let test = |number, value| {
        format!(
            "[[test]]\nname = '{number}'\npoints = 1\ncases = [{{ call = 'one()', expect = '{value}' }}]\n"
        )
    };
    course.write("tests/work/public/a.toml", test(1, 1) + &test(2, 7));
    course.write("work.rs", FULL.replace("{ 1 }", "{ eprintln!(\"a trace\"); 1 }"));
    // A compiler that takes the whole second leaves no time for public tests to go first.
    let rustc = script(&course, "sleep 1");
    run(course
        .grader()
        .args(["work.rs", "--format", "gradescope", "-o", "results.json", "--stopped-after", "1"])
        .args(["--sandbox", "off"])
        .env("RUSTC", rustc));
    let results: Value = serde_json::from_str(&read(&course, "results.json")).unwrap();
    assert_eq!(results["score"], 6);
    for (test, output) in results["tests"].as_array().unwrap().iter().zip(["passed", "failed"]) {
        assert_eq!([&test["output"], &test["visibility"]], [output, "after_published"]);
    }
}

/// Writes a compiler wrapper that runs the shell command `action` first.
fn script(course: &Course, action: &str) -> std::path::PathBuf {
    let path = course.write("rustc", format!("#!/bin/sh\n{action}\nexec rustc \"$@\"\n"));
    fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    path
}

#[test]
fn results_are_there_from_the_start_but_our_own_fault_is_no_score() {
    let course = course("");
    course.write("results.json", r#"{"score": 10}"#);
    // The compiler evaluates this endless loop, so the grading stays at the compile stage.
    course.write(
        "work.rs",
        format!("{FULL}#[allow(long_running_const_eval)] const _: () = loop {{}};"),
    );
    let arguments = ["work.rs", "--format", "gradescope", "-o", "results.json"];
    let mut grader = course.grader().args(arguments).spawn().unwrap();
    let results = eventually("the file is being compiled", || {
        fs::read_to_string(course.path("results.json")).ok().filter(|it| it.contains("compiling"))
    });
    run(Command::new("sh").args(["-c", &format!("kill {}", grader.id())]));
    grader.wait().unwrap();
    assert_eq!(read(&course, "results.json"), results);
    assert_eq!(serde_json::from_str::<Value>(&results).unwrap()["score"], 0);

    // A results file without a score must exist before the grader first runs the compiler.
    let copy = format!("cp {:?} {:?}; exit 1", course.path("results.json"), course.path("first"));
    let outcome = run(course.grader().args(arguments).env("RUSTC", script(&course, &copy)));
    assert_eq!((outcome.status, course.path("results.json").exists()), (3, false));
    assert_eq!(serde_json::from_str::<Value>(&read(&course, "first")).unwrap().get("score"), None);

    course.write("results.json", r#"{"score": 10}"#);
    course.write("tests/work/public/a.toml", "test = ");
    assert_eq!((course.run(&arguments).status, course.path("results.json").exists()), (2, false));
}

#[test]
fn a_grader_that_dies_before_the_time_limit_leaves_no_score() {
    let course = course("");
    bundle(&course, "prairielearn", "grade", &[]);
    for signal in ["KILL", "ABRT"] {
        // This stands in for a grader that has written interim results when it dies.
        let stand_in = format!(
            "#!/bin/sh\n[ $1 = --version ] && exit\nulimit -c 0\n\
             echo '{{\"score\": 0}}' >results/results.json\nkill -{signal} $$\n"
        );
        course.write("grade/tests/bin/grader", stand_in);
        assert_eq!(run(in_folder(&course, "", "bash").arg("grade/tests/run.sh")).status, 0);
        assert_has(&read(&course, "grade/results/results.json"), &["\"gradable\": false"]);
    }
}

#[test]
fn limits_that_cannot_fit_are_warned_of() {
    let rows = [
        ("", "prairielearn", "110", None),
        ("[limits]\ncpu_time = '50s'", "prairielearn", "110", Some("tests may take 100 s")),
        ("[compiler]\ncpu_time = '3min'", "autolab", "165", Some("compiling 180 s")),
        ("", "autolab", "300", Some("Set its timeout to 310 s")),
        ("", "prairielearn", "600", Some("Lower --time-limit to 590")),
        ("[limits]\nmemory = '2GiB'", "prairielearn", "110", Some("gives a job 2 GiB")),
    ];
    for (limits, platform, seconds, warning) in rows {
        let outcome =
            course(limits).run(&["bundle", platform, "-o", "out", "--time-limit", seconds]);
        assert_eq!(outcome.status, 0);
        assert_eq!(outcome.stderr.lines().count(), warning.iter().len(), "{}", outcome.stderr);
        assert_has(&outcome.stderr, warning.as_slice());
    }
}

#[test]
fn prairielearn_costs_no_attempt_for_a_fault_or_a_missing_file() {
    if has_sandbox() {
        let course = course("");
        bundle(&course, "prairielearn", "grade", &[]);
        let results = |rustc: &str| {
            let outcome =
                run(in_folder(&course, "", "bash").arg("grade/tests/run.sh").env("RUSTC", rustc));
            assert_eq!(outcome.status, 0, "PrairieLearn would not read the results");
            serde_json::from_str::<Value>(&read(&course, "grade/results/results.json")).unwrap()
        };
        course.write("grade/student/notes.txt", "");
        assert_eq!(results("rustc")["gradable"], false);
        course.write(
            "grade/student/work.rs",
            thief(&course, "grade/tests/assignments/work/secret/s.toml"),
        );
        assert_eq!(results("rustc")["score"], 0.5);
        assert_eq!(results("no-such-rustc")["gradable"], false);
    }
}
