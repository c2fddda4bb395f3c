//! Puts what the reference's program prints and writes into `.out` files and test files.

use toml_edit::{DocumentMut, Item, TableLike, Value};

use super::file::BlessedFile;
use crate::assignment::{Assignment, ProgramCase, ProgramTest};
use crate::grade::{Options, report};
use crate::kinds::programs::Programs;
use crate::model::error::{Blame, Error, Result};
use crate::model::test::View;
use crate::model::text;
use crate::os::jobs;
use crate::os::machine::Machine;
use crate::{kinds, render};

/// The summary shows this much of an output.
const MAX_SHOWN_BYTES: usize = 4000;

/// Adds to `files`, which may have a test file that has been changed already.
pub fn bless(
    machine: &Machine,
    assignment: &Assignment,
    update: bool,
    files: &mut Vec<BlessedFile>,
) -> Result<()> {
    let (options, reference) =
        (Options::new(View::Staff, jobs::cores()), kinds::reference(assignment)?);
    let programs = Programs::new(options.setup(machine, assignment, None))?;
    let session = programs.session(&reference);
    for (index, test) in assignment.programs.iter().enumerate() {
        let is_outdated =
            |old: &[u8], new: &[u8]| update && test.comparison.mismatch(old, new).is_some();
        for (number, case) in test.cases.iter().enumerate() {
            let is_missing =
                test.lacks_output(case) || test.checker.is_none() && case.checks_nothing();
            if !is_missing && !update {
                continue;
            }
            let run = session.answer(index, number)?.map_err(|failure| {
                let details = render::details_of(&report::of_test(
                    &test.common,
                    &failure,
                    View::Staff,
                    false,
                ));
                Error::Unusable(format!(
                    "{}: the reference gives no answer here\n{}",
                    case.origin.place(),
                    details.trim_end()
                ))
            })?;
            if is_missing || case.stdout.as_ref().is_some_and(|old| is_outdated(old, &run.stdout)) {
                match &case.paths.stdout {
                    Some(path) => {
                        let old = case.stdout.as_deref().unwrap_or_default();
                        files.push(output_file(assignment, test, case, path, old, &run.stdout)?)
                    }
                    None => set(files, test, number, None, &run.stdout)?,
                }
            }
            for (name, old) in &case.writes {
                if let Some(new) = run.files[name].as_ref().ok().filter(|new| is_outdated(old, new))
                {
                    match case.paths.writes.get(name) {
                        Some(path) => {
                            files.push(output_file(assignment, test, case, path, old, new)?)
                        }
                        None => set(files, test, number, Some(name), new)?,
                    }
                }
            }
        }
    }
    Ok(())
}

fn output_file(
    assignment: &Assignment,
    test: &ProgramTest,
    case: &ProgramCase,
    name: &str,
    old: &[u8],
    output: &[u8],
) -> Result<BlessedFile> {
    if assignment.programs.iter().flat_map(|it| &it.cases).map(|it| it.uses_of(name)).sum::<usize>()
        > 1
    {
        let message = format!("{name} would be written for this case, and it has another use too");
        return Err(case
            .origin
            .help(message, "give this case a file of its own, or edit that one"));
    }
    let as_read = || {
        text::plain(output)
            .ok()
            .filter(|it| test.comparison.mismatch(it.as_bytes(), output).is_none())
    };
    if !test.is_binary && as_read().is_none() {
        let message =
            format!("the reference's output for {name} would change if it were read as text");
        return Err(case.origin.help(message, "give this test `binary = true`"));
    }
    let start = |bytes: &[u8]| {
        String::from_utf8_lossy(&bytes[..bytes.len().min(MAX_SHOWN_BYTES)]).into_owned()
    };
    let (before, after) = (start(old), start(output));
    Ok(BlessedFile {
        path: assignment.folder.join(name),
        values: 1,
        before,
        after,
        bytes: Some(output.into()),
    })
}

/// Makes the case at `number` expect `content` in the file `written`, or else on standard output.
fn set(
    files: &mut Vec<BlessedFile>,
    test: &ProgramTest,
    number: usize,
    written: Option<&str>,
    content: &[u8],
) -> Result<()> {
    let origin = &test.cases[number].origin;
    let content = str::from_utf8(content).map_err(|_| {
        origin.help(
            "the reference's output isn't UTF-8",
            "put this case in an `.in` file, and give its test `binary = true`",
        )
    })?;
    let index = files.iter().position(|file| file.path == origin.path()).unwrap_or_else(|| {
        let (path, text) = (origin.path().to_owned(), origin.text().to_owned());
        files.push(BlessedFile { path, values: 0, before: text.clone(), after: text, bytes: None });
        files.len() - 1
    });
    let cannot_edit = format!("can't edit {}", origin.place());
    let mut document: DocumentMut = files[index].after.parse().or_unusable(&cannot_edit)?;
    let case = case_in(&mut document, test, number);
    let table = if written.is_some() {
        case.and_then(|it| it.get_mut("writes")?.as_table_like_mut())
    } else {
        case
    };
    let table = table.ok_or(Error::Unusable(cannot_edit))?;
    let (key, mut value) = (written.unwrap_or("stdout"), on_one_line(content));
    match table.get_mut(key).and_then(Item::as_value_mut) {
        Some(old) => {
            *old = value.decorated(
                old.decor().prefix().cloned().unwrap_or_default(),
                old.decor().suffix().cloned().unwrap_or_default(),
            )
        }
        None => {
            // In braces, the space after the last value moves to the new one.
            let last = table.iter_mut().last().and_then(|(_, it)| it.as_value_mut());
            if let Some(last) =
                last.filter(|it| it.decor().suffix().and_then(|it| it.as_str()) == Some(" "))
            {
                last.decor_mut().set_suffix("");
                value.decor_mut().set_suffix(" ");
            }
            table.insert(key, value.into());
        }
    }
    files[index].after = document.to_string();
    files[index].values += 1;
    Ok(())
}

fn case_in<'a>(
    document: &'a mut DocumentMut,
    test: &ProgramTest,
    number: usize,
) -> Option<&'a mut dyn TableLike> {
    let (tests, name) = (document.get_mut("test")?, test.common.name.split_once('/')?.1);
    let mut names =
        (0..).map_while(|index| tests.get(index)).map(|it| it.get("name").and_then(Item::as_str));
    let index = names.position(|it| it == Some(name))?;
    tests.get_mut(index)?.get_mut("cases")?.get_mut(number)?.as_table_like_mut()
}

/// The escapes of JSON are TOML's too, and keep a case on its line.
fn on_one_line(text: &str) -> Value {
    serde_json::Value::from(text).to_string().parse().unwrap_or_else(|_| text.into())
}
