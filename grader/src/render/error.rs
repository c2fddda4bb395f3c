//! Formats errors in the style of the compiler's messages.

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use super::escaping::escape;
use super::page::{BAD, Colour, PLAIN};
use crate::model::error::{Error, Mistake};

pub fn error(error: &Error, colour: Colour) -> String {
    let style = if colour == Colour::On { BAD.bold() } else { PLAIN };
    match error {
        Error::Mistake(it) => mistake(it, colour),
        Error::Unusable(message) => format!("{style}error{style:#}: {}", escape(message)),
        Error::Machine(message) => format!(
            "{style}error{style:#}: {}\nNothing was graded: this is a fault of the grader or the machine.",
            escape(message)
        ),
        Error::Interrupted => "interrupted".into(),
    }
}

fn mistake(mistake: &Mistake, colour: Colour) -> String {
    let path = mistake.path.to_string_lossy();
    let mut group = Group::with_title(Level::ERROR.primary_title(&mistake.message));
    group = match &mistake.excerpt {
        Some(excerpt) => group.element(
            Snippet::source(&excerpt.text)
                .path(&path)
                .annotation(AnnotationKind::Primary.span(excerpt.span.clone())),
        ),
        None => group
            .element(Origin::path(&*path).line(mistake.line).char_column(mistake.column))
            .element(Level::NOTE.message("this file is secret; `--reveal` shows the text")),
    };
    group = group.elements(mistake.help.iter().map(|help| Level::HELP.message(escape(help))));
    let renderer = if colour == Colour::On { Renderer::styled() } else { Renderer::plain() };
    renderer.term_width(100).render(&[group])
}
