//! Renders the evidence for one submission, as `grader evidence` prints it.

use super::Suggestion;
use crate::assignment::ManualMark;
use crate::render::page::{BOLD, Colour, Line, PLAIN, Page, WIDTH, wrap};

pub fn summary(marks: &[(ManualMark, Suggestion)], colour: Colour) -> String {
    let mut page = Page::new(colour);
    for (mark, suggestion) in marks {
        let points = suggestion.points.map_or("no suggestion".into(), |points| {
            format!("{points} of {} suggested", mark.points)
        });
        page.line(Line::of(BOLD, format!("{}: {points}", mark.name)));
        for fact in &suggestion.evidence {
            for (index, line) in wrap(PLAIN, fact, WIDTH - 4).into_iter().enumerate() {
                page.line(Line::of(PLAIN, if index == 0 { "  · " } else { "    " }).then(line));
            }
        }
    }
    page.finish()
}
