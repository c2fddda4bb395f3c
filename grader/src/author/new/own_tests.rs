//! Runs the model answer's own `#[test]`s and doc examples. Expected values come from the model
//! answer, so it must not become an assignment if it fails the tests that its author wrote.
//!
//! The tests are graded as a small assignment, in which each is a function that must return `true`.
//! So each test has its own limits, and a test that doesn't compile here doesn't stop the others.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::Path;

use syn::spanned::Spanned;
use syn::{Attribute, Item};

use crate::assignment::{Assignment, Module};
use crate::author::syntax::{Edit, ParsedFile, edited, make_public};
use crate::grade::report::{TestFailure, TestReport};
use crate::grade::{Grader, Options};
use crate::model::error::{Error, Result};
use crate::model::judgement::FailedCase;
use crate::model::position::Position;
use crate::model::submission::SourceFile;
use crate::model::test::View;
use crate::model::text::{count, shorten};
use crate::model::tokens;
use crate::model::verdict::Verdict;
use crate::os::machine::Machine;
use crate::os::{files, jobs};
use crate::render::words;

/// A `#[test]` or a doc example.
#[derive(Default)]
pub struct OwnTest {
    pub code: String,
    /// The line of the model answer on which the test begins.
    pub line: usize,
    /// The path of a `#[test]` within the model answer. An example has no path.
    pub path: Option<String>,
    /// Whether the test ran, and rightly ended without a panic.
    pub has_returned: bool,
    pub not_run: Option<&'static str>,
    /// The text that the panic's message must contain, if the test should panic.
    pub should_panic: Option<String>,
    /// Whether `cargo test` would not run it. Such a test may be very slow, or never end.
    pub is_ignored: bool,
}

impl OwnTest {
    fn name(&self) -> String {
        match &self.path {
            Some(path) => format!("test `{path}`"),
            None => format!("example at line {}", self.line),
        }
    }

    fn call(&self) -> String {
        match &self.path {
            Some(path) => format!("{path}()\n"),
            None if tokens::signature(&self.code, "main").is_some() => {
                format!("{{\n{}main() }}\n", self.code)
            }
            None => format!("(|| {{\n{}}})()\n", self.code),
        }
    }
}

/// Returns a note for the author on each reason why some of `tests` couldn't be run.
pub fn notes(tests: &[OwnTest]) -> Vec<String> {
    let mut by_reason: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (why, test) in tests.iter().filter_map(|test| Some((test.not_run?, test))) {
        by_reason.entry(why).or_default().push(test.name());
    }
    let note = |(why, names): (_, Vec<_>)| {
        let (amount, names) = (count(names.len(), "test"), shorten(&names.join(", "), 300));
        format!("Of the model answer's own, {amount} couldn't be checked here ({why}): {names}.")
    };
    by_reason.into_iter().map(note).collect()
}

/// Runs the `examples` and the `#[test]`s of `model`. It is an error if any of them fails.
pub fn run(
    model: &ParsedFile,
    examples: Vec<OwnTest>,
    module: &str,
    support: &[Module],
    machine: &Machine,
) -> Result<Vec<OwnTest>> {
    let (mut tests, mut edits) = (examples, Vec::new());
    expose_tests(model, &model.items, "", &mut tests, &mut edits);
    if tests.is_empty() {
        return Ok(tests);
    }
    let mut text = as_under_test(&edited(model.text(), edits), model, module, support) + "\n";
    let mut first_lines = Vec::new();
    for (number, test) in tests.iter().enumerate() {
        first_lines.push(Position::of(&text, text.len()).line);
        // An example with unbalanced brackets would keep the other tests from compiling.
        let is_whole = test.call().parse::<proc_macro2::TokenStream>().is_ok();
        let _ = writeln!(
            text,
            "pub fn own_test_{number}() -> bool {{ std::process::ExitCode::SUCCESS == \
             std::process::Termination::report({}) }}",
            if is_whole { test.call() } else { "compile_error!(\"\")".into() }
        );
    }

    let folder = machine.scratch.folder()?;
    write_assignment(folder.path(), module, support, tests.len())?;
    let assignment = Assignment::load(folder.path(), View::Staff)?;
    let options = Options::new(View::Staff, jobs::cores());
    let path = model.source.origin(0..0).path().to_owned();
    let file = SourceFile { path, text, encoding_note: None };
    let report = Grader::new(machine, &assignment, &options, None)?.grade_file(&file)?;

    let original = SourceFile { text: model.text().to_owned(), ..file };
    let mut failures = Vec::new();
    for ((test, result), first_line) in tests.iter_mut().zip(&report.tests).zip(first_lines) {
        let Some(why) = judge(test, result) else { continue };
        // An example's code was copied to the end of the file, so its lines are mapped back.
        let line = match failed_case(result).and_then(|case| case.location.as_ref()) {
            Some(location) if location.line >= first_line => location.line - first_line + test.line,
            Some(location) => location.line,
            None => test.line,
        };
        let place = original.quote(Position { line, column: 1 });
        failures.push(format!("the model answer fails its own {}\n{place}\n{why}", test.name()));
    }
    if failures.is_empty() {
        return Ok(tests);
    }
    Err(Error::Unusable(format!(
        "{}\n\nNothing was written. Correct the model answer or the test, whichever is wrong.",
        failures.join("\n\n")
    )))
}

fn failed_case(result: &TestReport) -> Option<&FailedCase> {
    if let Some(TestFailure::Case(case)) = &result.failure { Some(case) } else { None }
}

/// Records the `result` in `test`. If the test failed, this returns the reason.
fn judge(test: &mut OwnTest, result: &TestReport) -> Option<String> {
    let message = failed_case(result).and_then(|case| case.message.clone()).unwrap_or_default();
    match (result.verdict, &test.should_panic) {
        (Verdict::Passed, None) => test.has_returned = true,
        (Verdict::Passed, Some(_)) => return Some("It should panic, but doesn't.".into()),
        (Verdict::WrongAnswer, _) => {
            let printed = failed_case(result).map_or("", |case| case.output.stderr.trim_end());
            return Some(format!("It returns an error. {printed}"));
        }
        // This is the text of an `io::Error`. The test has none of its crate's files here.
        (Verdict::Panicked, _) if message.contains("Os { code: ") => {
            test.not_run = Some("needs a file");
        }
        (Verdict::Panicked | Verdict::NotImplemented, None) => return Some(message),
        (Verdict::Panicked | Verdict::NotImplemented, Some(expected)) => {
            return (!message.contains(expected))
                .then(|| format!("It should panic with {expected:?}, but says: {message}"));
        }
        (Verdict::TimedOut | Verdict::StackOverflow | Verdict::OutOfMemory, _)
            if !test.is_ignored =>
        {
            return Some(message);
        }
        (verdict, _) => test.not_run = Some(words(verdict)),
    }
    None
}

/// Adds the `#[test]`s among `items` to `tests`, with `edits` that make them public functions.
fn expose_tests(
    model: &ParsedFile,
    items: &[Item],
    parent: &str,
    tests: &mut Vec<OwnTest>,
    edits: &mut Vec<Edit>,
) {
    for item in items {
        match item {
            Item::Mod(module) => {
                let Some((_, items)) = &module.content else { continue };
                edits.extend(make_public(&module.vis, module.mod_token.span));
                expose_tests(model, items, &format!("{parent}{}::", module.ident), tests, edits);
            }
            Item::Fn(function) => {
                let find = |name| function.attrs.iter().find(|it| it.path().is_ident(name));
                let marks = ["test", "should_panic", "ignore"].map(find);
                let [Some(_), should_panic, ignore] = marks else { continue };
                edits.extend(marks.into_iter().flatten().map(|mark| {
                    (mark.span().byte_range(), model.text_of(mark).replace(|c| c != '\n', " "))
                }));
                edits.extend(make_public(&function.vis, function.sig.span()));
                tests.push(OwnTest {
                    code: model.text_of(&function.block).to_owned(),
                    line: function.sig.ident.span().start().line,
                    path: Some(format!("{parent}{}", function.sig.ident)),
                    should_panic: should_panic.map(|mark| expected_message(model, mark)),
                    is_ignored: ignore.is_some(),
                    ..OwnTest::default()
                });
            }
            _ => {}
        }
    }
}

fn expected_message(model: &ParsedFile, should_panic: &Attribute) -> String {
    let text = model.text_of(should_panic);
    let literal = tokens::from(text, 0).find_map(|it| syn::parse_str(&text[it.span()]).ok());
    literal.as_ref().map(syn::LitStr::value).unwrap_or_default()
}

/// Makes `cfg(test)` true in `text`, and redirects to `module` the paths meant for a crate's root.
fn as_under_test(text: &str, model: &ParsedFile, module: &str, support: &[Module]) -> String {
    let all: Vec<_> = tokens::from(text, 0).collect();
    let word = |index: usize| all.get(index).map_or("", |token| &text[token.span()]);
    let defined = model.defined_names();
    let is_module = |word: &str| word == module || support.iter().any(|it| it.name == word);
    let (mut edits, mut is_in_condition) = (Vec::<Edit>::new(), false);
    for (index, token) in all.iter().enumerate() {
        match word(index) {
            "[" | "]" => {
                is_in_condition = word(index + 1) == "cfg" || word(index + 1) == "cfg_attr"
            }
            "test" if is_in_condition => edits.push((token.span(), "all()".into())),
            "crate" if word(index + 1) == ":" => {
                let first = word(index + if word(index + 3) == "{" { 4 } else { 3 });
                if first == "*" || defined.contains(first) && !is_module(first) {
                    edits.push((token.span(), format!("crate::{module}")));
                }
            }
            _ => {}
        }
    }
    edited(text, edits)
}

fn write_assignment(folder: &Path, module: &str, support: &[Module], tests: usize) -> Result<()> {
    let file = |module: &Module| format!("{}.rs", module.name);
    support.iter().try_for_each(|it| files::put(&folder.join(file(it)), &it.text))?;
    let functions = Vec::from_iter((0..tests).map(|it| format!("fn own_test_{it}() -> bool")));
    let manifest = format!(
        "file = \"{module}.rs\"\nsupport = {:?}\nfunctions = {functions:?}\n\
         [limits]\ncpu_time = \"10s\"\n",
        Vec::from_iter(support.iter().map(file))
    );
    files::put(&folder.join("assignment.toml"), manifest)?;
    let test = |number| {
        format!(
            "[[test]]\nname = \"{number}\"\npoints = 1\n\
             cases = [{{ call = \"own_test_{number}()\", expect = \"true\" }}]\n"
        )
    };
    files::put(&folder.join("public/own.toml"), String::from_iter((0..tests).map(test)))
}
