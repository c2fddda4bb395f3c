//! Tests that a student's file is found in the forms that students hand in, and is never guessed.

use super::*;
use crate::harness::assert_has;

#[test]
fn messy_hand_ins_are_found() {
    let course = course("");
    let files: &[(&str, Vec<u8>)] = &[
        ("loose.rs", FULL.into()),
        ("notepad.rs.txt", FULL.replace('\n', "\r\n").into()),
        ("deep/My Project/src/Work.RS", FULL.into()),
        ("numbered/work-2.rs", FULL.into()),
        ("twice/work (1).rs", FULL.into()),
        ("twice/work.rs", FULL.into()),
        ("renamed/main.rs", FULL.into()),
        ("cloned/src/work.rs", FULL.into()),
        ("cloned/target/debug/work.rs", NONE.into()),
        ("cloned/.git/work.rs", NONE.into()),
        ("cloned/tests/work.rs", "#[test] fn works() {}".into()),
        ("cloned/original/work.rs", TEMPLATE.into()),
        ("mac.zip", zip(&[("work/work.rs", FULL), ("__MACOSX/work/._work.rs", "\0\x05")])),
        ("windows.zip", zip(&[("a\\src\\work.rs", FULL), ("a\\target\\work.rs", NONE)])),
        ("nested.tar.gz", gzip(&tar("inner.dat", &zip(&[("work.rs", FULL)])))),
        ("disguised/work.rs", zip(&[("work.rs", FULL)])),
        ("misnamed/work.zip", tar("work.rs", FULL.as_bytes())),
    ];
    files.iter().for_each(|(name, content)| drop(course.write(&format!("in/{name}"), content)));
    let rows = grades(&course, "in", &[]);
    let students = [
        "loose",
        "notepad",
        "deep",
        "numbered",
        "twice",
        "renamed",
        "cloned",
        "mac",
        "windows",
        "nested",
        "disguised",
        "misnamed",
    ];
    assert_results(&rows, &students.map(|student| (student, "10")));
    assert_has(&rows["numbered"]["notes"], &["work-2.rs"]);
    assert_has(&rows["cloned"]["notes"], &["passed over original/work.rs"]);
    assert_eq!(read(&course, "out/sources/nested/work.rs"), FULL);
    assert_eq!(run(course.grader().arg("in/nested.tar.gz")).status, 0);
}

#[test]
fn what_cannot_be_graded_has_a_status_and_no_score() {
    let course = course("");
    let onion = (0..6).fold(zip(&[("work.rs", FULL)]), |inner, _| zip(&[("a.zip", inner)]));
    let files: &[(&str, Vec<u8>)] = &[
        ("two/work.rs", FULL.into()),
        ("two/work (1).rs", HALF.into()),
        ("final/work.rs", HALF.into()),
        ("final/work_final.rs", FULL.into()),
        ("report/report.pdf", "%PDF-1.4".into()),
        ("other/work.rs", "pub fn three() {}".into()),
        ("blank/work.rs", "".into()),
        ("elsewhere/lists.rs", "pub fn three() {}".into()),
        ("binary/work.rs", b"\x7fELF\x02\0\0\0\0\0\x01".into()),
        ("cut.zip", zip(&[("work.rs", FULL)])[..60].into()),
        ("rar.rar", b"Rar!\x1a\x07".into()),
        ("huge/work.rs", FULL.repeat(30_000).into()),
        ("onion.zip", onion),
        ("bomb.gz", gzip(&vec![0; 1 << 20]).repeat(300)),
        ("escape.zip", zip(&[("../../escaped/work.rs", FULL), ("/work.rs", FULL)])),
        ("untouched/work.rs", TEMPLATE.into()),
        ("broken/work.rs", "pub fn one( {".into()),
    ];
    files.iter().for_each(|(name, content)| drop(course.write(&format!("in/{name}"), content)));
    fs::create_dir(course.path("in/empty")).unwrap();
    let rows = grades(&course, "in", &[]);
    let mut expected = vec![
        ("two", "ambiguous"),
        ("final", "ambiguous"),
        ("report", "no_submission"),
        ("empty", "no_submission"),
        ("untouched", "0"),
        ("broken", "0"),
    ];
    expected.extend(["other", "blank", "elsewhere"].map(|student| (student, "wrong_assignment")));
    expected.extend(
        ["binary", "cut", "rar", "huge", "onion", "bomb", "escape"]
            .map(|student| (student, "unreadable")),
    );
    assert_results(&rows, &expected);
    assert_has(&rows["two"]["notes"], &["work.rs, work (1).rs"]);
    assert_has(&rows["bomb"]["notes"], &["256 MiB"]);
    assert_eq!((&*rows["two"]["a/one"], &*rows["untouched"]["a/one"]), ("", "0"));
}

#[cfg(unix)]
#[test]
fn links_are_never_followed() {
    use std::os::unix::fs::symlink;
    let course = course("");
    let answer = course.write("answers/work.rs", FULL);
    course.write("in/honest/work.rs", HALF);
    fs::create_dir(course.path("in/file")).unwrap();
    symlink(&answer, course.path("in/file/work.rs")).unwrap();
    symlink(course.path("answers"), course.path("in/honest/more")).unwrap();
    symlink(course.path("answers"), course.path("in/folder")).unwrap();
    let mut zipped = ::zip::ZipWriter::new(Cursor::new(Vec::new()));
    zipped
        .add_symlink(
            "work.rs",
            answer.to_str().unwrap(),
            ::zip::write::SimpleFileOptions::default(),
        )
        .unwrap();
    course.write("in/zipped.zip", zipped.finish().unwrap().into_inner());
    assert_results(
        &grades(&course, "in", &[]),
        &[
            ("honest", "5"),
            ("file", "unreadable"),
            ("folder", "unreadable"),
            ("zipped", "unreadable"),
        ],
    );
}

/// Makes a `.tar.gz` with a solution and a large file of zeros called `name`. Each mebibyte is a
/// gzip member of its own, so only one has to be compressed.
fn project_with(name: &str, mebibytes: usize) -> Vec<u8> {
    let mut header = ::tar::Header::new_gnu();
    header.set_path(name).unwrap();
    header.set_size((mebibytes as u64) << 20);
    header.set_cksum();
    let zeros = gzip(&vec![0; 1 << 20]).repeat(mebibytes);
    [gzip(header.as_bytes()), zeros, gzip(&tar("lab/src/work.rs", FULL.as_bytes()))].concat()
}

#[test]
fn a_tar_archive_is_held_to_the_same_limits_as_a_zip() {
    let course = course("");
    course.write("in/built.tar.gz", project_with("lab/target/debug/big", 300));
    let mut cut = project_with("lab/target/big", 1);
    cut.truncate(cut.len() - 4);
    course.write("in/cut.tar.gz", cut);
    let mut vast = ::tar::Header::new_gnu();
    vast.set_path("lab/target/vast").unwrap();
    vast.set_size(1 << 40);
    vast.set_cksum();
    course.write("in/vast.tar.gz", gzip(vast.as_bytes()));
    course.write("in/long.tar.gz", gzip(&tar(&"a".repeat(2 << 20), b"")));
    let rows = grades(&course, "in", &[]);
    let refused = ["cut", "vast", "long"].map(|student| (student, "unreadable"));
    assert_results(&rows, &[&[("built", "10")], &refused[..]].concat());
    assert_has(&rows["vast"]["notes"], &["4 GiB"]);
    assert_has(&rows["long"]["notes"], &["too large"]);
}

#[test]
fn names_in_a_zip_from_windows_keep_their_accents() {
    let course = course("");
    let mut download = zip(&[("Ren#/work.rs", FULL), ("Zoë/work.rs", HALF)]);
    while let Some(at) = download.windows(4).position(|bytes| bytes == b"Ren#") {
        // This is `é` in code page 437.
        download[at + 3] = 0x82;
    }
    course.write("in.zip", download);
    assert_results(&grades(&course, "in.zip", &[]), &[("René", "10"), ("Zoë", "5")]);
}
