//! The deadline rush, on loopback. `docs/performance.md` has the method.

#![allow(dead_code, reason = "it shares the tests' harness")]

#[path = "../tests/cli/client.rs"]
mod client;
#[path = "../tests/cli/harness.rs"]
mod harness;

use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use self::client::{Answer, Client};
use self::harness::{Course, repository};

const STUDENTS: usize = 300;
const RUSH: Duration = Duration::from_secs(60);
const FLOOD_CONNECTIONS: usize = 16;

struct Student {
    account: String,
    password: String,
}

/// How long one student waited, in seconds from the moment of sending.
struct Wait {
    receipt: f64,
    public_results: f64,
}

/// One student in this many hands in a solver that never returns.
const STUCK_EVERY: usize = 20;

fn is_stuck(number: usize) -> bool {
    number < STUDENTS && number.is_multiple_of(STUCK_EVERY)
}

/// The model answer, with a branch that no other submission has.
fn source(number: usize) -> String {
    let reference = fs::read_to_string(repository().join("reference/src/puzzle.rs")).unwrap();
    let insert = |text: String, function: &str, line: &str| {
        let start = text.find(&format!("pub fn {function}(")).unwrap();
        let (head, body) = text.split_at(start + text[start..].find("{\n").unwrap() + 2);
        format!("{head}    {line}\n{body}")
    };
    let source =
        insert(reference, "get_val", &format!("if n == -{} {{ return -1; }}", 1000 + number));
    let stuck = match number / STUCK_EVERY % 2 {
        0 => "while std::convert::identity(true) {}",
        _ => "let lock = std::sync::Mutex::new(0); let _both = (lock.lock(), lock.lock());",
    };
    if is_stuck(number) { insert(source, "solve_board", stuck) } else { source }
}

impl Student {
    /// Submits as `grader submit` does: on a new connection, and with a password to be checked.
    fn submit(&self, address: &str, source: &str) -> Answer {
        Client::new(address).call_api(&self.account, &self.password, "puzzle", source).unwrap()
    }
}

fn rush(has_flood: bool) {
    let course = Course::new("");
    // The puzzle's rules would refuse a `Mutex` before it could be locked twice.
    let copy = ["tests", "reference", "student-template"].map(|folder| repository().join(folder));
    fs::create_dir(course.path("real")).unwrap();
    assert!(
        Command::new("cp")
            .arg("-r")
            .args(copy)
            .arg(course.path("real"))
            .status()
            .unwrap()
            .success()
    );
    let manifest = fs::read_to_string(course.path("real/tests/puzzle/assignment.toml")).unwrap();
    course.write(
        "real/tests/puzzle/assignment.toml",
        manifest.replace("allow = [", "allow = [\"Mutex\","),
    );
    let server = course.try_serve(&["--course", "real"]).expect("it needs the sandbox");
    let staff = server.sign_in("staff");
    let roster: String = (0..=STUDENTS).map(|number| format!("r{number}\n")).collect();
    let sheet = staff.upload("/staff/roster", "roster.csv", format!("student\n{roster}")).sheet();
    let student = |line: &str| Student {
        account: line.split(',').next().unwrap().into(),
        password: line.rsplit(',').next().unwrap().into(),
    };
    let mut students: Vec<Student> = sheet.lines().skip(1).map(student).collect();
    let (flooder, address) = (students.pop().unwrap(), server.address.as_str());

    let (start, mut random, flooded) =
        (Instant::now(), fastrand::Rng::with_seed(1), AtomicUsize::new(0));
    let flood = || {
        while start.elapsed() < RUSH {
            flooder.submit(address, &source(STUDENTS + flooded.fetch_add(1, Ordering::Relaxed)));
        }
    };
    let take_part = |number: usize, delay: Duration| {
        let source = source(number);
        thread::sleep(delay.saturating_sub(start.elapsed()));
        let sent = Instant::now();
        let receipt = students[number].submit(address, &source).is(201, &[]).json()["receipt"]
            .as_i64()
            .unwrap();
        (receipt, sent.elapsed())
    };
    let database = course.database();
    let now = "CAST(unixepoch('subsec') * 1000 AS INTEGER)";
    let record = format!(
        "CREATE TABLE finished (receipt, stage, at); CREATE TRIGGER record AFTER UPDATE OF stage ON gradings
         BEGIN INSERT INTO finished VALUES (new.receipt, new.stage, {now}); END"
    );
    database.execute_batch(&record).unwrap();
    let receipts: Vec<(i64, Duration)> = thread::scope(|scope| {
        (0..FLOOD_CONNECTIONS).filter(|_| has_flood).for_each(|_| drop(scope.spawn(flood)));
        let spawn = |number| {
            let (delay, take_part) = (RUSH.mul_f64(random.f64()), &take_part);
            scope.spawn(move || take_part(number, delay))
        };
        Vec::from_iter((0..STUDENTS).map(spawn)).into_iter().map(|it| it.join().unwrap()).collect()
    });
    // Stuck submissions use up every limit, and end long after the others are done.
    let sound = Vec::from_iter((0..STUDENTS).filter(|&number| !is_stuck(number)));
    let list =
        Vec::from_iter(sound.iter().map(|&number| receipts[number].0.to_string())).join(", ");
    while course.count(&format!("gradings WHERE stage < 2 AND receipt IN ({list})")) > 0 {
        thread::sleep(Duration::from_secs(1));
    }
    let all_graded = start.elapsed().as_secs();
    let grades = staff.get("/staff/assignments/puzzle/grades.csv").text;
    for (number, student) in students.iter().enumerate() {
        let has_full_marks = grades.contains(&format!(" {},,graded,100,100,", student.account));
        assert_eq!(has_full_marks, !is_stuck(number), "{}", student.account);
    }

    let wait = |&(receipt, time): &(i64, Duration)| {
        let sql = "SELECT at - received_at FROM finished JOIN uploads USING (receipt) WHERE stage = 1 AND receipt = ?";
        let millis: i64 = database.query_row(sql, [receipt], |row| row.get(0)).unwrap();
        Wait { receipt: time.as_secs_f64(), public_results: millis as f64 / 1e3 }
    };
    let waits: Vec<Wait> = sound.iter().map(|&number| wait(&receipts[number])).collect();
    let percentile = |percent: usize, of: fn(&Wait) -> f64| {
        let mut times: Vec<f64> = waits.iter().map(of).collect();
        times.sort_by(f64::total_cmp);
        times[(times.len() * percent).div_ceil(100) - 1]
    };
    let [median, high, worst] =
        [50, 99, 100].map(|percent| percentile(percent, |wait| wait.receipt));
    let [usual, slow] = [50, 99].map(|percent| percentile(percent, |wait| wait.public_results));
    let name = if has_flood {
        format!("With a flood of {} requests", flooded.into_inner())
    } else {
        "Alone".into()
    };
    println!(
        "| {name} | {median:.2} / {high:.2} / {worst:.2} s | {usual:.1} / {slow:.1} s | {all_graded} s |"
    );
}

fn main() {
    // `cargo test --all-targets` runs this too, and doesn't pass the flag.
    if env::args().any(|argument| argument == "--bench") {
        println!(
            "| {STUDENTS} students | Receipt: median / 99% / worst | Public results: median / 99% | All graded after |"
        );
        println!("|---|--:|--:|--:|");
        let is_wanted =
            |name: &str| env::args().all(|it| !["alone", "flood"].contains(&&*it) || it == name);
        for (name, has_flood) in [("alone", false), ("flood", true)] {
            if is_wanted(name) {
                rush(has_flood);
            }
        }
    }
}
