//! Tests that a file gives the same report however an editor has encoded and saved it.

use std::fs;

use serde_json::Value;

use crate::harness::{Course, run};

type Save = fn(&str) -> Vec<u8>;

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes).collect()
}

const WAYS: [(&str, Save); 7] = [
    ("BOM", |text| format!("\u{feff}{text}").into()),
    ("CRLF", |text| text.replace('\n', "\r\n").into()),
    ("CR", |text| text.replace('\n', "\r").into()),
    ("DOS end mark", |text| format!("{text}\x1a").into()),
    ("UTF-16 as Notepad saves it", |text| {
        utf16(&format!("\u{feff}{}", text.replace('\n', "\r\n")), u16::to_le_bytes)
    }),
    ("big-endian UTF-16", |text| utf16(&format!("\u{feff}{text}"), u16::to_be_bytes)),
    ("Windows-1252", |text| encoding_rs::WINDOWS_1252.encode(text).0.into()),
];

#[test]
fn every_kind_of_file_may_be_saved_in_every_way() {
    let rows = [
        ("fn price() -> String", "price()", r#""café\n5 €""#),
        ("fn broken()", "broken()", "()"),
        ("fn panics()", "panics()", "()"),
    ];
    let course = Course::new(&rows, "title = 'Café'\nsupport = ['given.rs']\n");
    course.write("tests/course.toml", "# é\ncurrent = 'work'\n");
    course.write("tests/work/given.rs", "pub const EURO: char = '€';\n");
    let name = "Zoë Müller/my work (1).rs";
    course.write(name, "// Zoë’s\npub fn price() -> String {\n    format!(\"café\n5 {}\", crate::given::EURO)\n}\npub fn broken() { 'é' }\npub fn panics() { panic!(\"é\") }\n");
    fs::create_dir(course.path("tëmp dir")).unwrap();
    let grade = || {
        run(course.grader().args([name, "--format", "json"]).env("TMPDIR", course.path("tëmp dir")))
    };
    let clean = grade();
    clean.assert_fails(&[("broken", "compile_error"), ("panics", "panicked")]);

    let files = [
        name,
        "tests/course.toml",
        "tests/work/assignment.toml",
        "tests/work/public/a.toml",
        "tests/work/given.rs",
    ];
    let texts = files.map(|file| fs::read_to_string(course.path(file)).unwrap());
    course.write("tests/work/public/._a.toml", [0, 5, 22, 7]);
    for (way, save) in WAYS {
        files.iter().zip(&texts).for_each(|(file, text)| drop(course.write(file, save(text))));
        let mut report: Value = serde_json::from_str(&grade().stdout).unwrap();
        // The student gets a notice about the encoding only if the grader had to guess it.
        let notices = report.as_object_mut().unwrap().remove("notices");
        let says_so = notices.map(|it| it.to_string().contains("read as windows-1252"));
        assert_eq!(says_so, (way == "Windows-1252").then_some(true), "{way}");
        assert_eq!(report, serde_json::from_str::<Value>(&clean.stdout).unwrap(), "{way}");
    }
}

#[test]
fn a_file_that_is_not_text_is_refused() {
    let course = Course::of_checks(&["a"], "");
    course
        .grade("\x7fELF\x02\x01\x01\0\0\0\0\0\0\0\0\0\x03\0>")
        .assert_refused(2, &["work.rs is not a text file"]);
}

#[test]
fn a_document_is_refused_with_its_kind() {
    let course = Course::of_checks(&["a"], "");
    let source = "pub fn a() -> bool { true }";
    let files: [(&str, Vec<u8>, &str); 6] = [
        ("work.rs", format!("{{\\rtf1\\ansi {source}}}").into(), "not plain text: it is an RTF"),
        ("work.rtf", format!("{{\\rtf1\\ansi {source}}}").into(), "not plain text: it is an RTF"),
        ("work.pdf", format!("%PDF-1.7\n({source})").into(), "not plain text: it is a PDF"),
        ("work.docx", b"PK\x03\x04\x14\0".into(), "not plain text: it is an office"),
        (
            "work.rs",
            format!("\n<!DOCTYPE html><pre>{source}").into(),
            "not plain text: it is an HTML",
        ),
        ("work.rs", utf16(source, u16::to_le_bytes), "UTF-16 with no byte-order mark"),
    ];
    for (name, content, cause) in files {
        course.write(name, content);
        run(course.grader().arg(name)).assert_refused(2, &[name, cause]);
    }
}

#[test]
fn a_source_file_in_a_regional_encoding_means_what_its_editor_showed() {
    let texts = [
        (encoding_rs::GBK, "你好，世界。这是我的作业"),
        // The second byte of 表 is a backslash.
        (encoding_rs::SHIFT_JIS, "計算結果を画面に表示する関数"),
        (encoding_rs::WINDOWS_1251, "Привет, это моя работа"),
        (encoding_rs::WINDOWS_1250, "Zażółć gęślą jaźń"),
    ];
    for (encoding, text) in texts {
        let course = Course::new(&[("fn greet() -> String", "greet()", &format!("{text:?}"))], "");
        let source = format!("// {text}\npub fn greet() -> String {{ {text:?}.into() }}\n");
        course.write("work.rs", encoding.encode(&source).0);
        run(course.grader().args(["work.rs", "--format", "json"])).assert_fails(&[]);
    }
}
