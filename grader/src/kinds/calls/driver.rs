//! Repairs the driver, which is the course's code but calls the student's. The parts that don't
//! compile are taken out, so that a missing method costs only the tests that use it.

use crate::assignment::{Assignment, Module};
use crate::compile::diagnostic::Diagnostic;
use crate::compile::repair::{Cause, PlacedError, Repairs};
use crate::compile::{message, names};
use crate::model::fault::{Fault, FaultKind, Message};
use crate::model::submission::SourceFile;

/// These errors say that an item, method or field is absent or private.
const ABSENT: [&str; 10] =
    ["E0405", "E0412", "E0422", "E0425", "E0432", "E0433", "E0599", "E0603", "E0616", "E0624"];

pub struct Driver<'a> {
    pub module: &'a Module,
    repairs: Repairs<'a>,
    /// The faults that led to repairs. A repair's fault is found by the message of its cause.
    faults: Vec<Fault>,
}

impl<'a> Driver<'a> {
    pub fn new(module: &'a Module) -> Self {
        Self { module, repairs: Repairs::without_stubs(&module.text), faults: Vec::new() }
    }

    pub fn text(&self) -> String {
        self.repairs.text()
    }

    /// Takes out the items that `errors` are in, and returns whether any is in the driver.
    pub fn take_out(
        &mut self,
        errors: &[Diagnostic],
        students: &Repairs,
        assignment: &Assignment,
        submission: &SourceFile,
    ) -> bool {
        let mut placed = Vec::new();
        for error in errors {
            let Some(place) = error.place_in(&names::support_file(self.module)) else { continue };
            let names = error.names();
            let (kind, message) = match students.causes_behind(&names).and_then(<[Cause]>::first) {
                Some(cause) if cause.breaks_rule() => {
                    (FaultKind::RuleBroken, cause.message.clone())
                }
                Some(cause) => (FaultKind::CompileError, cause.message.clone()),
                None => {
                    let kind = if error.has_code(&ABSENT) {
                        FaultKind::Missing
                    } else {
                        FaultKind::WrongSignature
                    };
                    let Message { text, location } =
                        message::for_student(error, assignment, submission);
                    // The compiler's help would advise a change to the driver.
                    let text = format!(
                        "The tests can't use your code. Keep the names, the signatures and the `pub` that the template has.\n{}",
                        text.split("\nhelp: ").next().unwrap_or_default()
                    );
                    (kind, Message { text, location })
                }
            };
            self.faults.push(Fault::new(kind, message.clone()));
            placed.push(PlacedError {
                names,
                ..PlacedError::at(place.offset, Cause { kind: FaultKind::CompileError, message })
            });
        }
        self.repairs.take_out(&placed)
    }

    /// Returns why `function` was taken out, if it was.
    pub fn fault(&self, function: &str) -> Option<Fault> {
        let (_, repair) = self
            .repairs
            .repaired()
            .find(|(item, _)| item.parent.is_none() && item.names == [function])?;
        let cause = repair.causes.first()?;
        self.faults.iter().find(|fault| fault.messages.contains(&cause.message)).cloned()
    }
}

/// Returns the part of the driver that compiles with no submission: its imports from `std`, and the
/// types that tests can pass.
pub fn types_only(assignment: &Assignment, driver: &Module) -> String {
    let mut text = driver.text.clone();
    for item in
        syn::parse_file(&driver.text).map(|file| file.items).unwrap_or_default().iter().rev()
    {
        let span = syn::spanned::Spanned::span(item).byte_range();
        let is_kept = match item {
            syn::Item::Use(_) => !crate::model::tokens::from(&driver.text[..span.end], span.start)
                .any(|token| driver.text[token.span()] == assignment.calls.module),
            syn::Item::Struct(syn::ItemStruct { ident, .. })
            | syn::Item::Enum(syn::ItemEnum { ident, .. })
            | syn::Item::Type(syn::ItemType { ident, .. }) => {
                assignment.calls.given.is_usable(&driver.name, &ident.to_string())
            }
            _ => false,
        };
        if !is_kept {
            text.replace_range(span.clone(), &"\n".repeat(driver.text[span].matches('\n').count()));
        }
    }
    text
}
