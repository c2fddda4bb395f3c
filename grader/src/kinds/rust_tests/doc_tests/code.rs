//! Makes `#[test]`s of doc tests. They share one crate where they can, as they do in rustdoc.

use std::collections::BTreeMap;
use std::fmt::Write;

use super::DocTest;
use crate::compile::names::GENERATED;
use crate::compile::package::{Author, Source, Sources, Unit, UnitKind};
use crate::kinds::given::assertions::Assertions;
use crate::kinds::given::outline::Outline;
use crate::model::submission::SourceFile;
use crate::model::tree;

const FUNCTION: &str = "__doc_test";
/// Code with one of these words means something else in a module than in a crate's root.
const NEEDS_A_CRATE: [&str; 4] = ["crate", "macro_export", "macro_use", "global_allocator"];

/// Where a doc test is compiled.
pub struct PlacedDocTest {
    pub unit: usize,
    /// The path of the file that has the test, and the test's path in its crate.
    pub file: String,
    pub function: String,
}

/// Returns the library's unit for its doc tests to use, if it has doc tests at all.
pub fn library(units: &[Unit]) -> Option<&Unit> {
    // A library is compiled twice if programs abort at a panic, since tests can't.
    let mut libraries =
        units.iter().filter(|it| it.is_library() && it.is_primary && it.has_doc_tests);
    libraries.find(|it| !it.arguments.iter().any(|it| it == "panic=abort"))
}

/// Adds the files and the units of these `tests`, and returns where each one is. They may
/// become modules of the `host` unit.
pub fn add(
    tests: &[DocTest],
    assertions: &Assertions,
    host: Option<usize>,
    units: &mut Vec<Unit>,
    sources: &mut Sources,
) -> Vec<PlacedDocTest> {
    let Some(library) = library(units).cloned() else { return Vec::new() };
    // Doc tests may use the same crates as the other tests.
    let others =
        units.iter().filter(|it| it.is_primary && it.is_test).flat_map(|it| it.externs.clone());
    let own = (library.crate_name.clone(), library.file_name());
    let externs: BTreeMap<_, _> =
        library.externs.clone().into_iter().chain(others).chain([own]).collect();
    let unit = |kind, root: &str, edition: &str, number: usize| Unit {
        kind,
        is_test: true,
        edition: edition.into(),
        root: root.into(),
        crate_name: "rust_out".into(),
        suffix: format!("-{number}"),
        externs: externs.clone(),
        ..library.clone()
    };
    // A host's own macros and attributes would apply to the doc tests too.
    let is_plain = |host: &usize| {
        let root = sources.code.get(&units[*host].root);
        units[*host].edition == library.edition
            && root.is_some_and(|it| !["macro_", "#!["].iter().any(|word| it.text.contains(word)))
    };
    let host = host.filter(is_plain);
    let shared_unit = host.unwrap_or_else(|| {
        let root = tree::join(tree::parent(&library.root), &format!("{GENERATED}docs.rs"));
        units.push(unit(UnitKind::DocTests, &root, &library.edition, units.len()));
        units.len() - 1
    });
    let shared_root = units[shared_unit].root.clone();
    let (mut placed, mut modules) = (Vec::new(), String::new());
    for (number, test) in tests.iter().enumerate() {
        let file = tree::join(tree::parent(&test.path), &format!("{GENERATED}doc_{number}.rs"));
        let (block, edition) = (&test.block, test.block.edition().unwrap_or(&library.edition));
        let (is_compile_fail, code) = (block.has_tag("compile_fail"), block.code.join("\n"));
        let outline = Outline::of(&code);
        let is_alone = is_compile_fail
            || block.has_tag("standalone_crate")
            || edition != library.edition
            || edition == "2015"
            || outline.all_words().iter().any(|word| NEEDS_A_CRATE.contains(word));
        // From the 2024 edition on, `--include-ignored` passes an ignored doc test without a look.
        let is_skipped = block.has_tag("ignore") && !is_alone && edition >= "2024";
        let imports = if edition == "2015" && !code.contains("extern crate") {
            format!("extern crate {};", library.crate_name)
        } else {
            String::new()
        };
        let text = if is_skipped {
            format!("#[test] fn {FUNCTION}() {{}}")
        } else {
            as_test(test, &outline, &imports)
        };
        let source = Source {
            text: assertions.tie(&text, true),
            original: test.file.clone(),
            author: Author::Staff,
        };
        sources.code.insert(file.clone(), source.into());
        placed.push(if is_alone {
            units.push(unit(
                if is_compile_fail { UnitKind::CompileFail } else { UnitKind::DocTests },
                &file,
                edition,
                units.len(),
            ));
            PlacedDocTest { unit: units.len() - 1, file, function: FUNCTION.into() }
        } else {
            let _ = writeln!(
                modules,
                "#[path = {:?}] mod {GENERATED}{number};",
                tree::relative(tree::parent(&shared_root), &file)
            );
            PlacedDocTest {
                unit: shared_unit,
                file,
                function: format!("{GENERATED}{number}::{FUNCTION}"),
            }
        });
    }
    let (text, original) = match sources.code.get(&shared_root) {
        Some(host) => (format!("{}\n{modules}", host.text), host.original.clone()),
        None => (
            modules.clone(),
            SourceFile { path: "the doc tests".into(), text: modules, encoding_note: None },
        ),
    };
    sources.code.insert(shared_root, Source { text, original, author: Author::Staff }.into());
    placed
}

/// Returns a module with the test, in which each line has the number that it has in the comment.
fn as_test(test: &DocTest, outline: &Outline, imports: &str) -> String {
    let (block, code) = (&test.block, outline.text);
    let top =
        || outline.items.iter().filter(|item| item.parent.is_none() && !item.first.is_empty());
    let is_for_the_crate = |item: &&crate::compile::items::Item| {
        let words = outline.words_from(item.first.start);
        words.starts_with(&["#", "!"]) || outline.words(item).rest.first() == Some(&"crate")
    };
    let (heading, body) =
        code.split_at(top().take_while(is_for_the_crate).last().map_or(0, |item| item.span.end));
    let should_panic = if block.has_tag("should_panic") { "#[should_panic]" } else { "" };
    let is_run = !block.has_tag("no_run") && !block.has_tag("compile_fail");
    let has_main = top().any(|item| outline.words(item).rest.starts_with(&["fn", "main"]));
    let (before, after) = match () {
        _ if has_main => ("", ""),
        _ if body.trim_end().ends_with("(())") => {
            ("fn main() -> Result<(), impl ::std::fmt::Debug> {", "}")
        }
        _ => ("fn main() {", "}"),
    };
    let call = if is_run {
        "::std::process::Termination::report(main()) == ::std::process::ExitCode::SUCCESS"
    } else {
        "{ let _ = main; true }"
    };
    let ending = if should_panic.is_empty() || !is_run {
        format!(
            "#[test] fn {FUNCTION}() -> ::std::process::ExitCode {{ ::std::process::ExitCode::from(!({call}) as u8) }}"
        )
    } else {
        format!("#[test] {should_panic} fn {FUNCTION}() {{ if !({call}) {{ ::std::panic!() }} }}")
    };
    // The opening goes on the line before the code if it can, so that messages don't show it.
    let gap = "\n".repeat(block.line.saturating_sub(1));
    let start = if heading.is_empty() {
        format!("{imports}{before}\n")
    } else {
        format!("\n{heading}{imports}{before}")
    };
    format!("{gap}{start}{body}\n{after}\n{ending}\n")
}
