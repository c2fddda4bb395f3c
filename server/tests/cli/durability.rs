//! Nothing that has a receipt is lost, or left ungraded.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;
use std::{fs, thread};

use crate::client::PASSWORD;
use crate::harness::*;

#[test]
fn fifty_kills_during_a_stream_of_submissions_lose_none() {
    let (course, mut random) = (Course::new(""), fastrand::Rng::with_seed(8));
    let (acknowledged, sent, mut cut_short) = (Mutex::new(Vec::new()), AtomicUsize::new(0), 0);
    for _ in 0..50 {
        let server = course.serve();
        let clients = ["s1", "s2", "s3"].map(|account| (account, server.stranger(), random.fork()));
        let (acknowledged, sent) = (&acknowledged, &sent);
        let before = acknowledged.lock().unwrap().len();
        thread::scope(|scope| {
            for (account, client, mut random) in clients {
                scope.spawn(move || {
                    loop {
                        let number = sent.fetch_add(1, Ordering::Relaxed);
                        let source = format!(
                            "// {number} {}\n{}",
                            "x".repeat(random.usize(..50_000)),
                            [RIGHT, FAILS_SECRET][number % 2]
                        );
                        let Some(answer) = client.call_api(account, PASSWORD, "sums", &source)
                        else {
                            break;
                        };
                        let receipt = answer.is(201, &[]).json()["receipt"].as_i64().unwrap();
                        acknowledged.lock().unwrap().push((receipt, source));
                        thread::sleep(Duration::from_millis(random.u64(..400)));
                    }
                });
            }
            eventually("a receipt", || (acknowledged.lock().unwrap().len() > before).then_some(()));
            thread::sleep(Duration::from_millis(random.u64(..300)));
            drop(server);
        });
        cut_short += course.count("gradings WHERE tries > 0").min(1);
    }
    assert!(cut_short > 10, "only {cut_short} kills met a grading");

    let server = course.serve();
    course.wait_for_graders();
    let staff = server.sign_in("staff");
    for (receipt, source) in acknowledged.into_inner().unwrap() {
        assert!(
            staff.get(&format!("/receipts/{receipt}/file")).bytes == source.as_bytes(),
            "{receipt}"
        );
        let score = if source.ends_with(RIGHT) { "Score: 10/10" } else { "Score: 4/10" };
        staff.get(&format!("/receipts/{receipt}")).is(200, &[score]);
    }
    assert_eq!(course.count("pragma_integrity_check WHERE integrity_check != 'ok'"), 0);
    assert_eq!(course.count("uploads"), course.count("gradings WHERE stage = 3"));
}

#[test]
fn a_flood_waits_behind_other_students() {
    let course = Course::new("");
    let server = course.serve();
    let [flooder, other] = ["s1", "s2"].map(|account| server.sign_in(account));
    // Gradings are held back, so that all are queued before any is graded.
    let hold = "CREATE TRIGGER hold AFTER INSERT ON gradings BEGIN UPDATE gradings SET retry_at = 1e15; END";
    course.database().execute_batch(hold).unwrap();
    (0..30).for_each(|number| drop(flooder.hand_in(&format!("// {number}\n{RIGHT}"))));
    other.hand_in(RIGHT);
    drop(server);
    let record = "UPDATE gradings SET retry_at = 0; CREATE TABLE done (receipt, stage);
        CREATE TRIGGER record AFTER UPDATE OF stage ON gradings BEGIN INSERT INTO done VALUES (new.receipt, new.stage); END";
    course.database().execute_batch(record).unwrap();

    let _server = course.serve_with(&["-j", "1"]);
    eventually("five jobs", || (course.count("done") >= 5).then_some(()));
    // Each student's newest submission gets its public results, and then its grade, before any
    // older submission is begun.
    assert_eq!(course.count("done WHERE rowid <= 2 AND stage = 1 AND receipt >= 30"), 2);
    assert_eq!(course.count("done WHERE rowid <= 4 AND stage = 2 AND receipt >= 30"), 2);
}

#[test]
fn a_backup_of_a_running_server_serves_in_its_place() {
    let mut course = Course::new("");
    let server = course.serve();
    let page = server.sign_in("s1").hand_in(FAILS_SECRET);
    fs::create_dir(course.path("restored")).unwrap();
    let back_up = || run(course.command().args(["backup", "restored/server.sqlite"]), "");
    back_up().is(0, &[]);
    back_up().is(2, &["can't make restored/server.sqlite"]);
    assert!(
        course.try_serve(&["--sandbox", "auto"]).is_none()
            && course.log().contains("another server is using")
    );
    drop(server);

    course.data = course.path("restored");
    let server = course.serve();
    assert_eq!(course.scores(), ["4", "", ""]);
    server.sign_in("s1").get(&page).is(200, &["Score: 4/4"]);
}

#[test]
fn a_database_of_version_1_opens_whole_and_a_newer_one_is_left_alone() {
    let course = Course::without_accounts("tokens = 1\npartners = true\nreport = true");
    fs::create_dir(&course.data).unwrap();
    course.database().execute_batch(include_str!("version_1.sql")).unwrap();
    // A backup is the way back to the older server, so it leaves the version alone.
    run(course.command().args(["backup", "copy.sqlite"]), "").is(0, &[]);
    for database in
        [course.database(), rusqlite::Connection::open(course.path("copy.sqlite")).unwrap()]
    {
        assert_eq!(database.pragma_query_value(None, "user_version", |row| row.get(0)), Ok(1));
    }
    let server = course.serve();
    let grades = course.grades();
    assert!(
        grades[0].starts_with("s1,,graded,5,10,") && grades[0].ends_with(",2,2,0,3,2.5"),
        "{grades:?}"
    );
    assert!(grades[1].starts_with("s2,,graded,4,10,") && !grades[1].contains("earlier tests"));
    server.sign_in("s2").get("/receipts/1").is(200, &["s1, with s2", SECRET_NAME]);
    server.sign_in("s1").get("/receipts/2/file").is(200, &["%PDF"]);
    server
        .sign_in("staff")
        .get(&format!("{CLASS}/students/1"))
        .is(200, &["the tests give 4 of 10", SECRET_CASE]);
    drop(server);

    course.database().pragma_update(None, "user_version", 99).unwrap();
    run(&mut course.command(), "").is(2, &["written by a newer server"]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_signal_stops_it_cleanly_in_the_middle_of_a_grading() {
    let course = Course::new("[limits]\ncpu_time = '2s'");
    let server = course.serve();
    server.sign_in("s1").hand_in(&RIGHT.replace("{ -n }", "{ loop { std::hint::black_box(n); } }"));
    eventually("a grading", || (course.count("gradings WHERE tries > 0") > 0).then_some(()));
    assert!(server.terminate().success());
    assert_eq!(fs::read_dir(course.path("temporary")).unwrap().count(), 0);
    run(course.command().args(["grades", "-a", "sums"]), "")
        .is(0, &["s1,,waiting,,10", "still in the server's queue"]);
    let _server = course.serve();
    assert_eq!(course.scores()[0], "8");
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs root, to mount a small file system"]
fn a_full_disk_gives_an_error_and_no_receipt() {
    use std::process::Command;

    struct Mounted<'a>(&'a Course);
    impl Drop for Mounted<'_> {
        fn drop(&mut self) {
            let _ = Command::new("umount").arg("--lazy").arg(&self.0.data).status();
        }
    }
    let course = Course::without_accounts("");
    fs::create_dir(&course.data).unwrap();
    run(
        Command::new("mount")
            .args(["-t", "tmpfs", "-o", "size=16m,mode=700", "tmpfs"])
            .arg(&course.data),
        "",
    )
    .is(0, &[]);
    let _mounted = Mounted(&course);
    course.add_accounts();
    let server = course.serve();
    let student = server.sign_in("s1");
    let page = student.hand_in(FAILS_SECRET);
    course.wait_for_graders();

    let filler = course.data.join("filler");
    assert_eq!(
        fs::write(&filler, vec![0; 16 << 20]).unwrap_err().kind(),
        std::io::ErrorKind::StorageFull
    );
    let source = format!("// {}\n{RIGHT}", "x".repeat(900_000));
    student.try_to_hand_in("sums.rs", &source).is(507, &["Nothing was handed in", "disk is full"]);
    course.write("large.rs", &source);
    let ended = run(
        crate::submit::grader(&course).args([
            "submit",
            "large.rs",
            "--user",
            "s1",
            "--server",
            &server.address,
        ]),
        PASSWORD,
    );
    assert_eq!(ended.is(3, &["disk is full", "You have no receipt"]).stdout, "");
    student.get(&page).is(200, &["Score: 4/4"]);
    assert_eq!(course.count("uploads"), 1);

    fs::remove_file(filler).unwrap();
    student.hand_in(&source);
    assert_eq!(course.scores()[0], "10");
}

#[test]
fn a_reader_in_the_run_that_made_the_database_hides_no_later_work() {
    let course = Course::without_accounts("");
    let server = course.serve();
    course.add_accounts();
    let student = server.sign_in("s1");
    student.hand_in(FAILS_SECRET);
    // An SQLite reader that finds no other lock assumes that it is the last connection, and removes
    // the write-ahead log.
    assert_eq!(course.count("uploads"), 1);
    let page = student.hand_in(RIGHT);
    run(course.command().args(["backup", "copy.sqlite"]), "").is(0, &["holds 2 receipts"]);
    drop(server);
    let server = course.serve();
    assert_eq!(course.scores()[0], "10");
    server.sign_in("s1").get(&page).is(200, &[]);
}

#[test]
fn a_database_that_lacks_receipts_is_never_passed_off_as_whole() {
    let course = Course::new("");
    let server = course.serve();
    server.sign_in("s1").hand_in(FAILS_SECRET);
    run(course.command().args(["backup", "old.sqlite"]), "").is(0, &["holds 1 receipt"]);
    server.sign_in("s2").hand_in(RIGHT);
    drop(server);
    for ending in ["-wal", "-shm"] {
        let _ = fs::remove_file(course.data.join(format!("server.sqlite{ending}")));
    }
    fs::rename(course.path("old.sqlite"), course.data.join("server.sqlite")).unwrap();

    for arguments in [&["backup", "new.sqlite"][..], &["grades", "-a", "sums"]] {
        run(course.command().args(arguments), "").is(3, &["has given receipt 2", "ends at 1"]);
    }
    assert!(!course.path("new.sqlite").exists());
    let server = course.serve();
    assert!(course.log().contains("receipts 2 to 2 were given"));
    assert!(server.sign_in("s3").hand_in(RIGHT).starts_with("/receipts/3"));
    run(course.command().args(["backup", "new.sqlite"]), "").is(0, &["holds 2 receipts"]);
}

#[test]
fn a_deadlock_and_an_endless_loop_keep_nobody_from_their_public_results() {
    // Neither submission ends while this test runs, and there is only one grader for each lane.
    let course = Course::new("[limits]\ncpu_time = '3600s'");
    let server = course.serve_with(&["-j", "1"]);
    let deadlock =
        "{ let lock = std::sync::Mutex::new(n); let _first = lock.lock(); *lock.lock().unwrap() }";
    for (account, body) in [("s1", deadlock), ("s2", "{ loop { std::hint::black_box(n); } }")] {
        server.sign_in(account).hand_in(&RIGHT.replace("{ -n }", body));
    }
    eventually("both are put off", || (course.count("gradings WHERE is_slow") >= 2).then_some(()));
    // A student's own earlier attempt doesn't hold up the attempt that fixes it either.
    for account in ["s3", "s1"] {
        let student = server.sign_in(account);
        let page = student.hand_in(RIGHT);
        eventually("public results", || {
            student.get(&page).text.contains("Score: 4/4").then_some(())
        });
    }
}

#[test]
fn a_slow_submission_is_put_off_and_then_graded_in_full() {
    let course = Course::new("");
    let server = course.serve();
    let nap = "{ std::thread::sleep(std::time::Duration::from_secs(2)); -n }";
    server.sign_in("s1").hand_in(&RIGHT.replace("{ -n }", nap));
    assert_eq!(course.scores()[0], "10");
    assert_eq!(course.count("gradings WHERE is_slow AND error ISNULL"), 1);
}
