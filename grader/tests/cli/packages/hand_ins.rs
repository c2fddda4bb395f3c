//! Tests how a package's files are found in what people hand in.

use super::{CARGO_TOML, Files, Lab};
use crate::harness::assert_has;

const CARD: &str = "pub fn rank() -> u32 { 1 }";
const HAND: &str = "mod sum;\npub fn total() -> u32 { sum::SUM }";
const SUM: &str = "pub const SUM: u32 = 2;";
const UNTOUCHED: &str = "pub fn rank() -> u32 { todo!() }";

fn lab() -> Lab {
    let tests = "#[test] fn rank() { assert_eq!(lab::card::rank(), 1) }\n#[test] fn total() { assert_eq!(lab::hand::total(), 2) }";
    let starter = [
        ("src/lib.rs", "pub mod card;\npub mod hand;"),
        ("src/card.rs", UNTOUCHED),
        ("src/hand/mod.rs", "pub fn total() -> u32 { todo!() }"),
        ("tests/card.rs", tests),
    ];
    let lab = Lab::without_assignment(
        &starter,
        &[("src/card.rs", CARD), ("src/hand/mod.rs", "pub fn total() -> u32 { 2 }")],
    );
    lab.set_manifest("files = ['src/card.rs', 'src/hand/**']");
    lab
}

#[test]
fn the_files_are_found_however_they_are_laid_out() {
    let (lab, other) = (lab(), CARGO_TOML.replace("lab", "other"));
    let layouts: [Files; 6] = [
        &[
            ("Cargo.toml", CARGO_TOML),
            ("src/lib.rs", "ignored"),
            ("tests/card.rs", "ignored"),
            ("src/card.rs", CARD),
            ("src/hand/mod.rs", HAND),
            ("src/hand/sum.rs", SUM),
        ],
        &[
            ("a/b/src/card.rs", CARD),
            ("a/b/src/hand/mod.rs", HAND),
            ("a/b/src/hand/sum.rs", SUM),
            ("a/b/target/src/card.rs", "old"),
        ],
        &[("card.rs", CARD), ("hand/mod.rs", HAND), ("hand/sum.rs", SUM)],
        &[("Card (1).rs", CARD), ("mod.rs", HAND), ("sum.rs", SUM)],
        &[
            ("given/src/card.rs", UNTOUCHED),
            ("mine/src/card.rs", CARD),
            ("mine/src/hand/mod.rs", HAND),
            ("mine/src/hand/sum.rs", SUM),
        ],
        &[
            ("one/Cargo.toml", &other),
            ("one/src/card.rs", "other work"),
            ("two/Cargo.toml", CARGO_TOML),
            ("two/src/card.rs", CARD),
            ("two/src/hand/mod.rs", HAND),
            ("two/src/hand/sum.rs", SUM),
        ],
    ];
    for files in layouts {
        let outcome = lab.hand_in(files, &[]);
        assert_eq!(outcome.status, 0, "{files:?}\n{}{}", outcome.stdout, outcome.stderr);
    }
}

#[test]
fn a_file_that_is_absent_stays_the_starters() {
    let lab = lab();
    lab.write("card.rs", CARD);
    lab.run(&["card.rs", "--format", "json"])
        .assert_tests_fail(&[("card::total", "not_implemented")]);
}

#[test]
fn where_students_write_one_file_it_may_have_any_name() {
    let lab = Lab::of_checks(&["one"], "");
    lab.write("my answer.txt", "pub fn one() -> bool { true }");
    assert_eq!(lab.run(&["my answer.txt"]).status, 0);
    assert_eq!(lab.hand_in(&[("answer.rs", "pub fn one() -> bool { true }")], &[]).status, 0);
}

#[test]
fn files_saved_on_windows_are_graded_like_any_other() {
    let lab = lab();
    let utf16 = |text: &str| {
        Vec::from_iter(
            format!("\u{feff}{text}")
                .replace('\n', "\r\n")
                .encode_utf16()
                .flat_map(u16::to_le_bytes),
        )
    };
    for name in ["lab/tests/card.rs", "lab/src/lib.rs", "lab/Cargo.toml"] {
        lab.write(name, format!("\u{feff}{}", lab.read(name).replace('\n', "\r\n")));
    }
    for (name, text) in [("card.rs", CARD), ("hand/mod.rs", HAND), ("hand/sum.rs", SUM)] {
        lab.write(&format!("work/src/{name}"), utf16(text));
    }
    assert_eq!(lab.run(&["work"]).status, 0);
}

#[test]
fn a_refusal_names_its_cause() {
    let lab = lab();
    let rivals = [("first/src/card.rs", CARD), ("final/src/card.rs", "pub fn rank() -> u32 { 2 }")];
    lab.hand_in(&rivals, &[])
        .assert_refused(2, &["these differ", "first/src/card.rs", "final/src/card.rs"]);
    lab.hand_in(&[("notes.txt", "")], &[])
        .assert_refused(2, &["there is none of src/card.rs, src/hand/**"]);
    let large = " ".repeat((1 << 20) + 1);
    lab.hand_in(&[("src/card.rs", CARD), ("src/hand/mod.rs", &large)], &[])
        .assert_refused(2, &["src/hand/mod.rs is too large: the limit is 1 MiB"]);
    let names = Vec::from_iter((0..201).map(|number| format!("src/hand/m{number}.rs")));
    lab.hand_in(&Vec::from_iter(names.iter().map(|name| (&**name, SUM))), &[])
        .assert_refused(2, &["more than 200"]);
}

#[test]
fn a_report_says_which_files_were_not_graded_as_they_were_handed_in() {
    let starter = [
        ("src/lib.rs", "pub mod work;"),
        ("src/work.rs", ""),
        ("tests/it.rs", "#[test] fn one() { assert_eq!(lab::work::one(), 1) }"),
    ];
    let lab = Lab::new(&starter, &[("src/work.rs", "pub fn one() -> u8 { 1 }")], "");
    let work = ("src/work.rs", "pub fn one() -> u8 { crate::util::ONE }");
    let files = [
        work,
        ("src/lib.rs", "mod util; pub mod work;"),
        ("src/util.rs", "pub const ONE: u8 = 1;"),
    ];
    assert_has(
        &lab.json(&files).json()["notices"].to_string(),
        &["from src/util.rs, since students write only src/work.rs", "in place of src/lib.rs"],
    );
    let flat = [("work.rs", work.1), ("util.rs", files[2].1)];
    assert_has(&lab.json(&flat).json()["notices"].to_string(), &["nothing is taken from util.rs"]);
    #[cfg(feature = "staff")]
    {
        lab.put("in/ada", &files);
        assert_eq!(lab.run(&["class", "in", "-o", "out"]).status, 0);
        assert_has(&lab.read("out/reports/ada.html"), &["nothing is taken from src/util.rs"]);
    }
    lab.write("other.rs", work.1);
    assert_has(&lab.run(&["other.rs"]).stdout, &["other.rs is graded as src/work.rs"]);
}
