//! Lays out the results of the author's commands as text for the terminal.

use std::path::PathBuf;

use similar::{ChangeTag, TextDiff};

use super::audit::Audit;
use super::bless::BlessedFile;
use super::import::Imported;
use super::mutants::Mutant;
use super::new::NewAssignment;
use super::validate::Check;
use crate::assignment::MANIFEST;
use crate::model::text::{count, shorten};
use crate::render::page::{BAD, BOLD, Colour, DIM, GOOD, Line, NOTE, PLAIN, Page, WIDTH};

/// The most problems shown for one check, so that they don't bury the other checks.
const MAX_PROBLEMS: usize = 12;

fn diff(page: &mut Page, before: &str, after: &str, context: usize) {
    let diff = TextDiff::from_lines(before, after);
    for hunk in diff.unified_diff().context_radius(context).iter_hunks() {
        page.line(Line::of(DIM, hunk.header().to_string()));
        for change in hunk.iter_changes() {
            let style = match change.tag() {
                ChangeTag::Delete => BAD,
                ChangeTag::Insert => GOOD,
                ChangeTag::Equal => PLAIN,
            };
            let text = shorten(change.value().trim_end(), 4 * WIDTH);
            page.line(Line::of(style, format!("{}{text}", change.tag())));
        }
    }
}

pub fn new_assignment(name: &str, new: &NewAssignment, colour: Colour) -> String {
    let next = "Read the template and the tests, and add cases. Then:";
    written(
        &new.files,
        &new.notes,
        next,
        ["bless", "validate", "audit"].map(|it| format!("{it} -a {name}")),
        colour,
    )
}

pub fn imported(name: &str, imported: &Imported, colour: Colour) -> String {
    let next = format!("Read {}. Then:", imported.folder.join(MANIFEST).display());
    let commands = [
        format!("validate -a {name}"),
        format!("audit -a {name}"),
        format!("handout -a {name} -o DIR"),
    ];
    written(&imported.files, &imported.notes, &next, commands, colour)
}

fn written(
    files: &[PathBuf],
    notes: &[String],
    next: &str,
    commands: [String; 3],
    colour: Colour,
) -> String {
    let mut page = Page::new(colour);
    page.field("wrote", files.iter().map(|path| Line::of(PLAIN, path.to_string_lossy())));
    page.gap();
    notes.iter().for_each(|note| page.paragraph(NOTE, note));
    page.paragraph(PLAIN, next);
    commands.iter().for_each(|command| page.line(Line::of(BOLD, format!("  grader {command}"))));
    page.finish()
}

pub fn blessed(files: &[BlessedFile], colour: Colour) -> String {
    let mut page = Page::new(colour);
    for file in files {
        page.line(Line::of(BOLD, file.path.to_string_lossy()));
        diff(&mut page, &file.before, &file.after, 0);
        page.gap();
    }
    let text = match files.iter().map(|file| file.values).sum() {
        0 => "There was no expected value to write.".into(),
        values => format!(
            "Wrote {}. Read them: they are only as right as the reference.",
            count(values, "expected value")
        ),
    };
    page.paragraph(PLAIN, &text);
    page.finish()
}

pub fn checks(name: &str, checks: &[Check], colour: Colour) -> String {
    let mut page = Page::new(colour);
    for check in checks {
        page.line(if check.problems.is_empty() {
            Line::of(GOOD, "✓ ").and(PLAIN, &check.claim)
        } else {
            Line::of(BAD.bold(), "✗ Not so: ").and(BOLD, &check.claim)
        });
        for (texts, style, label) in [(&check.problems, PLAIN, ""), (&check.notes, NOTE, "note: ")]
        {
            for text in texts.iter().take(MAX_PROBLEMS) {
                format!("{label}{text}")
                    .lines()
                    .for_each(|line| page.line(Line::of(style, format!("    {line}"))));
            }
            if texts.len() > MAX_PROBLEMS {
                page.line(Line::of(DIM, format!("    and {} more", texts.len() - MAX_PROBLEMS)));
            }
        }
    }
    page.gap();
    page.line(match checks.iter().map(|check| check.problems.len()).sum() {
        0 => Line::of(GOOD.bold(), format!("{name} is fit to release.")),
        problems => {
            Line::of(BOLD, format!("{name} is not fit to release: {}.", count(problems, "problem")))
        }
    });
    page.finish()
}

pub fn audit(audit: &Audit, colour: Colour) -> String {
    let mut page = Page::new(colour);
    for mutant in &audit.survivors {
        let original = &audit.reference.by_name()[&mutant.file];
        let place = format!("  ({}:{})", original.path.display(), mutant.line);
        let changed = if mutant.function.is_empty() { "the reference" } else { &mutant.function };
        let heading = format!("Every test passes with this change to {changed}");
        page.line(Line::of(BAD.bold(), "✗ ").and(BOLD, heading).and(DIM, place));
        diff(&mut page, &original.text, &mutant.text, 2);
        page.gap();
    }
    if !audit.survivors.is_empty() {
        let list = audit.list_path.display();
        let advice =
            format!("Add a case that catches each. Where no test could, say why in {list}:");
        page.paragraph(NOTE, &advice);
    }
    for Mutant { function, was, now, .. } in &audit.survivors {
        page.gap();
        page.line(Line::of(DIM, "[[mutant]]"));
        for (key, text) in [("function", &**function), ("was", was), ("now", now), ("why", "")] {
            page.line(Line::of(DIM, format!("{key} = {}", toml_edit::Value::from(text))));
        }
    }
    for place in &audit.stale_entries {
        page.line(Line::of(NOTE, format!("{place}: no such mutant survives; delete this entry")));
    }
    let Audit { caught, unviable, equivalent, .. } = *audit;
    let survivors = audit.survivors.len();
    if survivors + audit.stale_entries.len() > 0 {
        page.gap();
    }
    let all = count(caught + unviable + equivalent + survivors, "mutant");
    let style = if survivors == 0 { GOOD.bold() } else { BOLD };
    let rest = format!(" Caught: {caught}. Equivalent: {equivalent}. Didn't compile: {unviable}.");
    page.line(Line::of(style, format!("{survivors} of {all} survived.")).and(PLAIN, rest));
    page.finish()
}
