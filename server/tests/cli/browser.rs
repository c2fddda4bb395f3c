//! The whole way through `fifteen` in Chromium, with JavaScript off, driven by ChromeDriver, and
//! a student's pages with JavaScript on.
//! `GRADER_TEST_SCREENSHOTS` names a folder for a picture of each page, at both widths.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fs};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::client::{Client, PASSWORD, between};
use crate::harness::*;

const PHONE_WIDTH: u32 = 375;
const DESK_WIDTH: u32 = 1100;

/// The numbers are the values of Chromium's setting for JavaScript.
enum Scripts {
    On = 1,
    Off = 2,
}

struct Browser {
    driver: Client,
    session: String,
    _process: Running,
}

impl Browser {
    fn open(course: &Course, scripts: Scripts) -> Self {
        let mut process = Running(
            Command::new("chromedriver").arg("--port=0").stdout(Stdio::piped()).spawn().unwrap(),
        );
        let mut lines =
            BufReader::new(process.0.stdout.as_mut().unwrap()).lines().map(Result::unwrap);
        let port = lines
            .find_map(|line| Some(between(&line, "successfully on port ", ".")?.to_owned()))
            .unwrap();
        let flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
                     --disable-component-update --disable-sync --hide-scrollbars";
        let mut flags = Vec::from_iter(flags.split(' ').map(String::from));
        flags.push(format!("--user-data-dir={}", course.path("profile").display()));
        flags.extend(rustix::process::geteuid().is_root().then(|| "--no-sandbox".into()));
        let prefs = json!({
            "profile.managed_default_content_settings.javascript": scripts as u8,
            "profile.password_manager_leak_detection": false,
            "credentials_enable_service": false,
            "download.default_directory": course.path("downloads"),
        });
        let driver = Client::new(&format!("http://127.0.0.1:{port}"));
        let mut browser = Self { driver, session: "/session".into(), _process: process };
        let wanted = json!({ "capabilities": { "alwaysMatch": { "goog:chromeOptions": { "args": flags, "prefs": prefs } } } });
        browser.session +=
            &format!("/{}", browser.post("", wanted).unwrap()["sessionId"].as_str().unwrap());
        browser
    }

    fn ask(&self, method: &str, path: &str, body: &str) -> Result<Value, String> {
        let (path, kind) =
            (format!("{}{path}", self.session), ("Content-Type", "application/json"));
        let answer =
            self.driver.try_send(method, &path, kind, body.as_bytes()).ok_or("no answer")?;
        if answer.status == 200 { Ok(answer.json()["value"].take()) } else { Err(answer.text) }
    }

    fn post(&self, path: &str, body: Value) -> Result<Value, String> {
        self.ask("POST", path, &body.to_string())
    }

    fn devtools(&self, command: &str, params: Value) -> Value {
        self.post("/goog/cdp/execute", json!({ "cmd": command, "params": params })).unwrap()
    }

    fn find(&self, xpath: &str) -> Result<String, String> {
        let found = self.post("/element", json!({ "using": "xpath", "value": xpath }))?;
        Ok(format!(
            "/element/{}",
            found.as_object().unwrap().values().next().unwrap().as_str().unwrap()
        ))
    }

    fn text(&self) -> Result<String, String> {
        Ok(self.ask("GET", &format!("{}/text", self.find("//body")?), "")?.as_str().unwrap().into())
    }

    #[track_caller]
    fn evaluate(&self, expression: &str) -> Value {
        let script = json!({ "script": format!("return {expression}"), "args": [] });
        self.post("/execute/sync", script).unwrap()
    }

    fn go(&self, address: &str) {
        self.post("/url", json!({ "url": address })).unwrap();
    }

    /// The first link, button or summary that begins with these words.
    #[track_caller]
    fn press(&self, words: &str) {
        let xpath =
            format!("(//a | //button | //summary)[starts-with(normalize-space(), \"{words}\")]");
        self.post(&format!("{}/click", self.find(&xpath).unwrap()), json!({})).unwrap();
    }

    #[track_caller]
    fn fill(&self, within: &str, fields: &[(&str, &str)]) {
        let scope = if within.is_empty() { String::new() } else { format!("//*[@id='{within}']") };
        for (name, text) in fields {
            let xpath = format!("{scope}//input[@name='{name}']");
            let field = eventually(&xpath, || self.find(&xpath).ok());
            self.post(&format!("{field}/value"), json!({ "text": text })).unwrap();
        }
    }

    #[track_caller]
    fn wait_for(&self, words: &str) {
        eventually(words, || self.text().ok().filter(|text| text.contains(words)));
    }

    /// Waits until the page shows the `words`, and checks that it fits a phone.
    #[track_caller]
    fn look(&self, name: &str, words: &str) {
        self.wait_for(words);
        for width in [PHONE_WIDTH, DESK_WIDTH] {
            let screen =
                json!({ "width": width, "height": 600, "deviceScaleFactor": 1, "mobile": false });
            self.devtools("Emulation.setDeviceMetricsOverride", screen);
            let size = self.devtools("Page.getLayoutMetrics", json!({}))["cssContentSize"].take();
            assert!(size["width"].as_f64().unwrap() <= width.into(), "{name} is {size} on {width}");
            let scrolling = self.evaluate(
                "[...document.querySelectorAll('#results *')]
                   .filter(it => it.clientWidth && it.scrollWidth > it.clientWidth).map(it => it.tagName)",
            );
            assert_eq!(scrolling, json!([]), "{name} on {width}");
            if let Some(folder) = env::var_os("GRADER_TEST_SCREENSHOTS") {
                let picture = self
                    .devtools("Page.captureScreenshot", json!({ "captureBeyondViewport": true }));
                let picture = BASE64_STANDARD.decode(picture["data"].as_str().unwrap()).unwrap();
                fs::write(Path::new(&folder).join(format!("{name}-{width}.png")), picture).unwrap();
            }
        }
    }

    fn switch_to(&self, account: &str, password: &str) {
        self.press("Sign out");
        self.look("sign-in", "The staff give you");
        self.fill("", &[("account", account), ("password", password)]);
        self.press("Sign in");
        self.wait_for("Assignments");
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        let _ = self.ask("DELETE", "", "");
    }
}

#[test]
#[ignore = "needs Chromium and ChromeDriver"]
fn from_the_first_sign_in_through_upload_results_and_marking_to_export() {
    let course = Course::without_accounts("");
    let server = course.serve_with(&["--course", repository().to_str().unwrap()]);
    let browser = Browser::open(&course, Scripts::Off);
    let file = |name: &str, content: &str| {
        course.write(name, content);
        course.path(name).display().to_string()
    };
    let downloaded = |name: &str| {
        eventually(name, || {
            fs::read(course.path("downloads").join(name)).ok().filter(|it| !it.is_empty())
        })
    };
    let sheet = |name: &str| String::from_utf8(downloaded(name)).unwrap();
    let mistaken = |name: &str, right: &str, wrong: &str| {
        let source = fs::read_to_string(repository().join("reference/src").join(name)).unwrap();
        assert!(source.contains(right));
        file(name, &source.replacen(right, wrong, 1))
    };

    browser.go(server.greeting.split_whitespace().last().unwrap());
    browser.look("setup", "Make your staff account");
    browser.fill("", &[("account", "staff"), ("new", PASSWORD), ("again", PASSWORD)]);
    browser.press("Make it");
    browser.look("staff-home", "No student has an account yet");
    browser.press("Import your roster");
    let roster =
        file("roster.csv", "student,name\ns1,Student One\ns2,Student Two\ns3,Student Three\n");
    browser.fill("roster", &[("file", &roster)]);
    browser.press("Import");
    browser.look("roster", "Nothing has changed yet");
    browser.press("Import");
    browser.look("passwords", "3 accounts added");
    browser.press("Download passwords.csv");
    let passwords = sheet("passwords.csv");
    let password = |line: usize| passwords.lines().nth(line).unwrap().rsplit(',').next().unwrap();
    browser.press("Accounts");
    browser.look("accounts", "4 accounts");
    browser.press("s3");
    browser.look("account", "Reset the password");

    browser.switch_to("s2", password(2));
    browser.press("The 15-puzzle");
    browser.fill("partner", &[("partner", "s1")]);
    browser.press("Ask");
    browser.wait_for("has yet to confirm");

    browser.switch_to("s1", password(1));
    browser.look("home", "Nothing handed in yet");
    browser.press("The 15-puzzle");
    browser.look("assignment-empty", "asks to be your partner");
    browser.press("Confirm");
    browser.wait_for("You work with");
    browser.press("Read the handout");
    browser.look("handout", "You work in pairs");
    browser.press("The 15-puzzle");
    let report = file("report.pdf", "%PDF-1.7");
    browser.fill("submit", &[("file", &report)]);
    browser.press("Hand in");
    browser.look("refusal", "Nothing was handed in");
    browser.press("Go back");
    browser.fill("report", &[("file", &report)]);
    browser.press("Hand in the report");
    browser.wait_for("Receipt 1");
    browser.press("The 15-puzzle");
    let head = "pub fn state_key(board: &[i32]) -> String {";
    browser.fill(
        "submit",
        &[(
            "file",
            &mistaken("fifteen.rs", head, &format!("{head}\n    let board = &board[1..];")),
        )],
    );
    browser.press("Hand in");
    browser.look("receipt", "state_key: wrong answer");

    browser.press("Submit");
    browser.press("Sliding puzzle");
    let head = "pub fn get_val(x: &[i32], n: i32) -> i32 {";
    browser.fill(
        "submit",
        &[(
            "file",
            &mistaken("puzzle.rs", head, &format!("{head}\n    if n == i32::MAX {{ return 0; }}")),
        )],
    );
    browser.press("Hand in");
    browser.look("token", "3 of 3 left");
    browser.press("Spend a token");
    browser.look("token-spent", "secret 5");

    course.wait_for_graders();
    browser.switch_to("staff", PASSWORD);
    browser.press("The 15-puzzle");
    browser.look("class", "Still to be marked: 2 students");
    browser.press("Mark the next");
    browser.press("Extension");
    browser.look("marking", "they catch 28 of 28 wrong samples");
    browser.fill("marks", &[("mark:works", "3"), ("mark:written and tested", "2.5")]);
    browser.press("Save, and mark");
    browser.wait_for("Preview a regrade");
    browser.press("Preview a regrade");
    browser.look("regrade", "No score would change");
    browser.press("Apply the regrade");
    browser.wait_for("The regrade is applied");
    browser.press("Release");
    browser.wait_for("Take them back");

    browser.press("grades.csv");
    let grades = sheet("fifteen-grades.csv");
    let rows = Vec::from_iter(grades.lines().skip(1).map(|line| Vec::from_iter(line.split(','))));
    let score = rows[0][3];
    assert!(
        rows[0][2] == "graded" && rows[1][3] == score && rows[2][2] == "no_submission",
        "{grades}"
    );
    assert!(rows[0].ends_with(&["3", "2.5"]) && rows[1].ends_with(&["3", "2.5"]));
    browser.press("All submissions");
    assert_eq!(
        zip::ZipArchive::new(std::io::Cursor::new(downloaded("fifteen-submissions.zip")))
            .unwrap()
            .len(),
        5
    );
    browser.press("Fill in a Canvas");
    let canvas = file(
        "canvas.csv",
        "Student,ID,SIS Login ID,Section,The 15-puzzle (7)\nOne,901,s1,A,\nTwo,902,s2,A,\n",
    );
    browser.fill("gradebook", &[("file", &canvas)]);
    browser.press("Fill it in");
    browser.look("gradebook", "2 grades");
    browser.press("Download fifteen-upload.csv");
    assert!(sheet("fifteen-upload.csv").ends_with(&format!("Two,902,s2,A,{score}\n")));

    browser.switch_to("s2", password(2));
    browser.press("The 15-puzzle");
    browser.look("assignment", &format!("{score}/100\nyour score"));
    browser.press("s2");
    browser.look("password", "Present password");
}

#[test]
#[ignore = "needs Chromium and ChromeDriver"]
fn results_arrive_without_a_reload_and_a_students_pages_fit_a_phone() {
    let terms = crate::deadlines::due_hours_ago(25, "10% per day");
    let course = Course::new(&format!("report = true\npartners = true\n{terms}"));
    let manifest = fs::read_to_string(course.path("tests/sums/assignment.toml")).unwrap();
    course.write(
        "tests/sums/assignment.toml",
        manifest.replace("'written'", "'written', counts = true"),
    );
    let drawing = "<svg xmlns='http://www.w3.org/2000/svg' width='900' height='200'>\
                   <circle cx='450' cy='100' r='90' fill='teal'/></svg>";
    course.write("tests/sums/circle.svg", drawing);
    let handout = "# Sums\n\nRead this.\n\n## The task\n\n![A circle](circle.svg)\n\n### `double`\n\nDouble it.";
    course.write("tests/sums/handout.md", handout);
    let server = course.serve();
    let [student, asker, staff] = ["s1", "s2", "staff"].map(|account| server.sign_in(account));
    let extend =
        |id: u8, due| staff.post(&format!("{CLASS}/students/{id}/exception"), &[("due", due)]);
    [1, 2].into_iter().for_each(|id| drop(extend(id, "2999-01-01").place()));
    asker.post(&format!("{SUMS}/partner"), &[("partner", "s1")]).place();

    let browser = Browser::open(&course, Scripts::On);
    browser.go(&server.address);
    browser.fill("", &[("account", "s1"), ("password", PASSWORD)]);
    browser.press("Sign in");
    browser.look("request", "asks to be your partner");
    browser.press("Decline");
    browser.wait_for("Your own report");
    browser.press("Read the handout");
    browser.look("pictures", "Double it");
    eventually("a picture", || {
        (browser.evaluate("document.images[0].naturalWidth") == 900).then_some(())
    });

    // The grading is held back until the page is open.
    extend(1, "").place();
    let hold = "CREATE TRIGGER hold AFTER INSERT ON gradings BEGIN UPDATE gradings SET retry_at = 1e15; END";
    course.database().execute_batch(hold).unwrap();
    let panic = format!("{{ panic!(\"{{n}} is {}\") }}", "much too hard ".repeat(8));
    let receipt = student.hand_in(&FAILS_PUBLIC.replace("{ n * 2 }", &panic));
    browser.press("Sums");
    browser.wait_for("waiting");
    browser.fill("report", &[("file", course.path("sums.rs").to_str().unwrap())]);
    course.database().execute_batch("DROP TRIGGER hold; UPDATE gradings SET retry_at = 0").unwrap();
    // An upload wakes the graders.
    asker.hand_in(RIGHT);
    browser.look("live", "0/4 ✗");
    // A reload would have lost the chosen file.
    browser.press("Hand in the report");
    browser.look("source-as-report", "you sent it as your report");
    browser.go(&format!("{}{receipt}", server.address));
    browser.look("diff", "much too hard");

    student.hand_in(RIGHT);
    course.wait_for_graders();
    staff.post(&format!("{CLASS}/students/1/marks"), &[("mark:written", "3")]).place();
    staff.release();
    browser.press("Sums");
    browser.look("score", "Tests 10 · marks +3 · late penalty −2.6");

    browser.switch_to("staff", PASSWORD);
    browser.press("Sums");
    browser.look("overview", "In the score");
    browser.press("grades.csv");
    eventually("a sheet", || course.path("downloads/sums-grades.csv").exists().then_some(()));
}
