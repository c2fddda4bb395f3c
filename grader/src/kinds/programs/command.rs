//! Writes the command for a POSIX shell that repeats one case.

use std::path::{Path, PathBuf};

use crate::assignment::{Assignment, ProgramCase, ProgramTest};
use crate::compile::package::{Unit, UnitKind};
use crate::kinds::Setup;
use crate::model::submission::Submission;
use crate::model::tree;

/// Nobody would paste a longer input.
const MAX_BYTES: usize = 4000;

/// Returns the program's name and its arguments.
pub fn line(test: &ProgramTest, case: &ProgramCase) -> String {
    let input = case.paths.stdin.as_ref().map(|it| format!("< {}", quoted(tree::file_name(it))));
    let words = [&test.program].into_iter().chain(&case.args).map(|it| quoted(it));
    Vec::from_iter(words.chain(input)).join(" ")
}

/// Returns the command, unless the case's input is too long for one.
///
/// A reader who has just run the grader pastes it in the same folder. Any other reader pastes it in
/// the folder of their work, and may have a handout around that.
pub fn to_repeat(
    setup: Setup,
    submission: &Submission,
    unit: &Unit,
    test: &ProgramTest,
    case: &ProgramCase,
) -> Option<String> {
    let (assignment, manifest) = (setup.assignment, submission.path().join("Cargo.toml"));
    let is_local = setup.expects_edits && (assignment.package.is_none() || manifest.exists());
    // A case with files runs in a new folder, so that the command overwrites none of the student's.
    let has_folder = !case.files.is_empty() || !case.writes.is_empty();
    let from_here = |path: &Path| match quoted(&path.to_string_lossy()) {
        text if has_folder && path.is_relative() => format!("\"$OLDPWD\"/{text}"),
        text => text,
    };
    let (build, mut words) = if assignment.package.is_some() {
        let manifest = is_local.then_some(manifest).or(has_folder.then(|| "Cargo.toml".into()));
        let target = if unit.kind == UnitKind::Example { "--example" } else { "--bin" };
        let mut words = vec!["cargo run -q".to_owned()];
        words.extend(manifest.map(|it| format!("--manifest-path {}", from_here(&it))));
        words.extend([target.into(), quoted(&test.program)]);
        words.extend(
            test.settings.flags().into_iter().chain((!case.args.is_empty()).then(|| "--".into())),
        );
        (String::new(), words)
    } else {
        let file = if is_local { submission.path() } else { assignment.exercise.file.as_ref() };
        let (name, edition) = (&unit.crate_name, &unit.edition);
        let build = format!(
            "rustc --edition {edition} --crate-name {name} --out-dir target {} && ",
            quoted(&file.to_string_lossy())
        );
        (build, vec![from_here(&Path::new("target").join(name))])
    };
    words.extend(case.args.iter().map(|it| quoted(it)));

    let folder = if is_local { assignment.folder.clone() } else { in_handout(assignment) };
    let input = |content: &[u8], path: Option<&String>| {
        // A file that was saved on Windows isn't what the program was given.
        let is_verbatim = |path: &&String| {
            assignment.folder.join(path).metadata().is_ok_and(|it| it.len() == content.len() as u64)
        };
        let is_short = content.len() <= MAX_BYTES && str::from_utf8(content).is_ok();
        match path.filter(|path| !is_short || is_local && is_verbatim(path)) {
            Some(path) => Some(Input::File(from_here(&folder.join(path)))),
            None => is_short.then(|| Input::Printed(printf(content))),
        }
    };
    let run = match input(&case.stdin, case.paths.stdin.as_ref())? {
        Input::File(path) => format!("{} < {path}", words.join(" ")),
        Input::Printed(_) if case.stdin.is_empty() => format!("{} < /dev/null", words.join(" ")),
        Input::Printed(printf) => format!("{printf} | {}", words.join(" ")),
    };
    if !has_folder {
        return Some(build + &run);
    }
    let path = |name: &str| quoted(&format!("./{name}"));
    let mut steps = vec![r#"cd "$(mktemp -d)""#.to_owned()];
    for (name, content) in &case.files {
        steps.extend(name.contains('/').then(|| format!("mkdir -p {}", path(tree::parent(name)))));
        steps.push(match input(content, case.paths.files.get(name))? {
            Input::File(source) => format!("cp {source} {}", path(name)),
            Input::Printed(printf) => format!("{printf} > {}", path(name)),
        });
    }
    let shown = String::from_iter(case.writes.keys().map(|name| format!("; cat {}", path(name))));
    Some(format!("{build}({} && {run}{shown})", steps.join(" && ")))
        .filter(|it| it.len() < 3 * MAX_BYTES)
}

/// Where the command gets an input from, in the shell's words.
enum Input {
    File(String),
    Printed(String),
}

/// Returns the way from a student's work to the assignment's folder, in a handout.
fn in_handout(assignment: &Assignment) -> PathBuf {
    let work = match &assignment.package {
        Some(package) => tree::join("work", &package.starter.package),
        None => "student-template/src".into(),
    };
    tree::relative(&work, &format!("tests/{}", assignment.name)).into()
}

fn printf(content: &[u8]) -> String {
    let escape = |(index, character): (usize, char)| match character {
        '\n' => r"\n".into(),
        '\t' => r"\t".into(),
        '\\' => r"\\".into(),
        '%' => "%%".into(),
        // A leading dash would be taken for an option.
        _ if character.is_ascii_control() || index == 0 && character == '-' => {
            format!(r"\{:03o}", u32::from(character))
        }
        _ => character.to_string(),
    };
    let format = String::from_iter(String::from_utf8_lossy(content).char_indices().map(escape));
    format!("printf {}", quoted(&format))
}

fn quoted(word: &str) -> String {
    let is_plain = |it: char| it.is_ascii_alphanumeric() || "-_./=:,+@".contains(it);
    if !word.is_empty() && word.chars().all(is_plain) {
        word.into()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}
