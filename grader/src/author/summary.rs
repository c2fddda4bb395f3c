//! What the author's commands made or found.

use similar::{ChangeTag, TextDiff};

use super::audit::Audit;
use super::bless::Blessed;
use super::new::Made;
use super::validate::Check;
use crate::model::text::{count, shorten};
use crate::render::page::{BAD, BOLD, Colour, DIM, GOOD, Line, NOTE, PLAIN, Page, WIDTH};

/// More problems of one kind would bury the other kinds.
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
            page.line(Line::of(
                style,
                format!("{}{}", change.tag(), shorten(change.value().trim_end(), 4 * WIDTH)),
            ));
        }
    }
}

pub fn made(name: &str, made: &Made, colour: Colour) -> String {
    let mut page = Page::new(colour);
    page.field("wrote", made.files.iter().map(|path| Line::of(PLAIN, path.to_string_lossy())));
    page.gap();
    made.notes.iter().for_each(|note| page.paragraph(NOTE, note));
    page.paragraph(PLAIN, "Read the template and the tests, and add cases. Then:");
    for command in ["bless", "validate", "audit"] {
        page.line(Line::of(BOLD, format!("  grader {command} -a {name}")));
    }
    page.finish()
}

pub fn blessed(files: &[Blessed], colour: Colour) -> String {
    let mut page = Page::new(colour);
    for file in files {
        page.line(Line::of(BOLD, file.path.to_string_lossy()));
        diff(&mut page, &file.before, &file.after, 0);
        page.gap();
    }
    match files.iter().map(|file| file.values).sum() {
        0 => page.paragraph(PLAIN, "There was no expected value to write."),
        values => page.paragraph(
            PLAIN,
            &format!(
                "Wrote {}. Read them: they are only as right as the reference.",
                count(values, "expected value")
            ),
        ),
    }
    page.finish()
}

pub fn checks(name: &str, checks: &[Check], colour: Colour) -> String {
    let mut page = Page::new(colour);
    for check in checks {
        let mark = if check.problems.is_empty() {
            Line::of(GOOD, "✓ ")
        } else {
            Line::of(BAD.bold(), "✗ Not so: ")
        };
        page.line(mark.and(if check.problems.is_empty() { PLAIN } else { BOLD }, &check.claim));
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
        let place = format!("  ({}:{})", audit.reference.path.display(), mutant.line);
        page.line(
            Line::of(BAD.bold(), "✗ ")
                .and(
                    BOLD,
                    format!(
                        "Every test passes with this change to {}",
                        if mutant.function.is_empty() { "the reference" } else { &mutant.function }
                    ),
                )
                .and(DIM, place),
        );
        diff(&mut page, &audit.reference.text, &mutant.text, 2);
        page.gap();
    }
    if !audit.survivors.is_empty() {
        let advice = format!(
            "Add a case that catches each. Where no test could, say why in {}:",
            audit.list.display()
        );
        page.paragraph(NOTE, &advice);
    }
    for mutant in &audit.survivors {
        page.gap();
        page.line(Line::of(DIM, "[[mutant]]"));
        for (key, text) in [
            ("function", &*mutant.function),
            ("was", &mutant.was),
            ("now", &mutant.now),
            ("why", ""),
        ] {
            page.line(Line::of(DIM, format!("{key} = {}", toml_edit::Value::from(text))));
        }
    }
    for place in &audit.stale {
        page.line(Line::of(NOTE, format!("{place}: no such mutant survives; delete this entry")));
    }
    let Audit { caught, unviable, equivalent, .. } = *audit;
    let survivors = audit.survivors.len();
    if survivors + audit.stale.len() > 0 {
        page.gap();
    }
    let all = count(caught + unviable + equivalent + survivors, "mutant");
    page.line(
        Line::of(
            if survivors == 0 { GOOD.bold() } else { BOLD },
            format!("{survivors} of {all} survived."),
        )
        .and(
            PLAIN,
            format!(" Caught: {caught}. Equivalent: {equivalent}. Didn't compile: {unviable}."),
        ),
    );
    page.finish()
}
