//! Writes the command for a POSIX shell that repeats one case.

use std::path::Path;

use crate::assignment::{ProgramCase, ProgramTest};
use crate::compile::package::{Unit, UnitKind};
use crate::kinds::Setup;
use crate::model::submission::Submission;
use crate::model::tree;

/// Nobody would paste a longer command.
const MAX_BYTES: usize = 4000;

/// Returns the program's name and its arguments.
pub fn line(test: &ProgramTest, case: &ProgramCase) -> String {
    let input = case.input_file.as_ref().map(|it| format!("< {}", quoted(tree::file_name(it))));
    let words = [&test.program].into_iter().chain(&case.args).map(|it| quoted(it));
    Vec::from_iter(words.chain(input)).join(" ")
}

/// Returns the command, unless the case's input is too long for one.
pub fn to_repeat(
    setup: Setup,
    submission: &Submission,
    unit: &Unit,
    test: &ProgramTest,
    case: &ProgramCase,
) -> Option<String> {
    let typed = if case.input_file.is_some() { &[][..] } else { &case.stdin };
    if typed.len() + case.files.values().map(Vec::len).sum::<usize>() > MAX_BYTES {
        return None;
    }
    // A case with files runs in a new folder, so that the command overwrites none of the student's.
    let has_folder = !case.files.is_empty() || !case.writes.is_empty();
    let from_here = |path: &Path| match quoted(&path.to_string_lossy()) {
        text if has_folder && path.is_relative() => format!("\"$OLDPWD\"/{text}"),
        text => text,
    };
    // Only a reader who has just run the grader has the files where the grader found them.
    let (assignment, is_local) = (setup.assignment, setup.expects_edits);
    let (build, mut words) = if assignment.package.is_some() {
        let own = Some(submission.path().join("Cargo.toml")).filter(|it| is_local && it.exists());
        let manifest = own.or(has_folder.then(|| "Cargo.toml".into()));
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
    let folder = if is_local {
        assignment.folder.clone()
    } else {
        Path::new("tests").join(&assignment.name)
    };
    let run = match &case.input_file {
        Some(name) => format!("{} < {}", words.join(" "), from_here(&folder.join(name))),
        None if typed.is_empty() => format!("{} < /dev/null", words.join(" ")),
        None => format!("{} | {}", printf(typed), words.join(" ")),
    };
    if !has_folder {
        return Some(build + &run);
    }
    let path = |name: &str| quoted(&format!("./{name}"));
    let mut steps = vec![r#"cd "$(mktemp -d)""#.to_owned()];
    for (name, content) in &case.files {
        steps.extend(name.contains('/').then(|| format!("mkdir -p {}", path(tree::parent(name)))));
        steps.push(format!("{} > {}", printf(content), path(name)));
    }
    let shown = String::from_iter(case.writes.keys().map(|name| format!("; cat {}", path(name))));
    Some(format!("{build}({} && {run}{shown})", steps.join(" && ")))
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
