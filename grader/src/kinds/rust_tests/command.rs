//! Writes the `cargo test` command that runs one test.

use crate::assignment::package::PackageTest;

pub fn to_repeat(test: &PackageTest) -> String {
    let (listed, settings) = (&test.listed, &test.settings);
    let target = match listed.target.split_once('-') {
        _ if listed.is_doc_test() => "--doc".into(),
        _ if listed.target == "lib" => "--lib".into(),
        Some((kind @ ("bin" | "example"), name)) => format!("--{kind} {name}"),
        _ => format!("--test {}", listed.target),
    };
    let mut words = vec!["cargo test".into(), target];
    words.extend(settings.flags());
    if listed.is_doc_test() {
        // Cargo's name for a doc test has its line, so all the tests of its item are run.
        let item = listed.path.split('#').next().filter(|it| *it != "crate");
        let is_plain =
            |item: &str| item.chars().all(|it| it.is_alphanumeric() || "_:".contains(it));
        words.extend(item.map(|it| if is_plain(it) { it.into() } else { format!("\"{it}\"") }));
        words.extend(listed.is_ignored.then(|| "-- --include-ignored".into()));
    } else {
        words.push(format!("{} -- --exact", listed.path));
        words.extend(listed.is_ignored.then(|| "--include-ignored".into()));
    }
    words.join(" ")
}
