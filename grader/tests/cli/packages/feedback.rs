//! Tests what a student reads about a package's failing tests.

use std::process::Command;

use super::Lab;
use crate::harness::{assert_has, run};

const STARTER: &str = "#[derive(Debug, PartialEq)]
pub struct Card { pub name: &'static str, pub rank: u32 }

pub fn deal() -> Vec<Card> {
    todo!()
}

pub fn total(ranks: &[u8]) -> u8 {
    todo!()
}
";
const TESTS: &str = r#"use lab::*;

#[test]
fn deals() {
    let names = ["ace", "two", "three", "four", "five", "six", "seven"];
    let cards = Vec::from_iter(names.into_iter().zip(1..).map(|(name, rank)| Card { name, rank }));
    assert_eq!(
        deal(),
        cards,
        "a new deck",
    );
}

#[test]
#[ignore]
fn adds() {
    assert_eq!(total(&[200, 100]), 255);
}
"#;
const DEAL: &str = r#"["ace", "two", "three", "four", "five", "six", "seven"].into_iter().zip(1..).map(|(name, rank)| Card { name, rank }).collect()"#;

fn solved(deal: &str, total: &str) -> String {
    STARTER.replacen("todo!()", deal, 1).replacen("todo!()", total, 1)
}

fn lab() -> Lab {
    let reference = solved(DEAL, "ranks.iter().fold(0, |a, b| a.saturating_add(*b))");
    let group = "[[group]]\nname = 'cards'\ntests = ['*']\npoints = 4\nhint = 'Aces are low.'";
    Lab::new(
        &[("src/lib.rs", STARTER), ("tests/it.rs", TESTS)],
        &[("src/lib.rs", &reference)],
        group,
    )
}

fn wrong() -> String {
    solved(
        &format!("println!(\"dealing\"); {}", DEAL.replace("five", "fife")),
        "ranks.iter().sum()",
    )
}

#[test]
fn an_untouched_starter_gets_a_list_of_what_to_write() {
    insta::assert_snapshot!(lab().run(&["--sandbox", "off"]).stdout);
}

#[test]
fn a_failure_shows_its_line_a_diff_what_was_printed_and_how_to_repeat_it() {
    insta::assert_snapshot!(
        lab().hand_in(&[("src/lib.rs", &wrong())], &["--sandbox", "off"]).stdout
    );
}

#[test]
fn a_panic_inside_std_is_traced_to_the_students_line() {
    let location = &lab().library(&wrong()).test("it::adds")["failure"]["location"];
    assert_eq!((&location["file"], &location["line"]), (&"work/src/lib.rs".into(), &9.into()));
}

#[test]
fn the_command_repeats_just_that_failure_under_cargo() {
    let lab = lab();
    lab.write("lab/src/lib.rs", wrong());
    let command = lab.run(&["--format", "json"]).test("it::adds")["failure"]["command"].clone();
    let words = Vec::from_iter(command.as_str().unwrap().split(' '));
    let outcome = run(Command::new(words[0]).args(&words[1..]).current_dir(lab.path("lab")));
    assert_has(&outcome.stdout, &["test adds ... FAILED", "0 passed; 1 failed"]);
}

#[test]
fn every_format_shows_the_failure() {
    let lab = lab();
    lab.put("work", &[("src/lib.rs", &wrong())]);
    for format in ["junit", "html", "github", "gradescope", "autolab", "prairielearn"] {
        assert_has(
            &lab.run(&["work", "--format", format]).stdout,
            &["it::deals", "fife", "cargo test --test it deals"],
        );
    }
    assert_has(
        &lab.run(&["work", "--format", "github"]).stdout,
        &["::error file=tests/it.rs,line=7,"],
    );
}

#[test]
fn the_reason_why_the_staffs_program_lacks_something_is_shown() {
    let test = "#[test] fn runs() { assert!(std::process::Command::new(env!(\"CARGO_BIN_EXE_lab\")).output().unwrap().status.success()) }";
    let lab = Lab::of_library("pub fn work() {}", test, "");
    lab.write("lab/src/main.rs", "fn main() { lab::work() }");
    let errors = lab.library("fn work() {}").json()["harmless_errors"].to_string();
    assert_has(&errors, &["function `work` is private"]);
}
