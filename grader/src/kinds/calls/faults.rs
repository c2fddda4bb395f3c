//! Says, for each required function, what keeps its tests from running.

use super::call_graph::CallGraph;
use super::scaffold::Scaffold;
use super::wrappers::Wrappers;
use crate::assignment::{Assignment, Signature};
use crate::compile::diagnostic::Diagnostic;
use crate::compile::items::{self, Item, ItemKind};
use crate::compile::repair::{Cause, Repair};
use crate::compile::rounds::Repaired;
use crate::compile::rules::Breaches;
use crate::compile::{BuildDir, ir, probe};
use crate::model::error::{Error, Result, closest};
use crate::model::fault::{Fault, FaultKind, Message};
use crate::model::position::Position;
use crate::model::submission::SourceFile;

/// More messages would bury the first, which is the one to fix.
const MAX_MESSAGES: usize = 3;

/// What compiling a submission has shown.
#[cfg_attr(feature = "staff", derive(serde::Serialize, serde::Deserialize))]
pub struct Findings {
    /// For each of the assignment's functions, this says why it can't be tested, if it can't.
    pub faults: Vec<Option<Fault>>,
    /// These errors are in code that no required function uses.
    pub harmless_errors: Vec<Message>,
}

/// Makes the fault of a function that reaches repaired items. A compile error is reported in
/// preference to `unsafe`, and the function's own errors in preference to those of its helpers.
fn from_repairs(function: &Signature, mut repaired: Vec<(&Item, &Repair)>) -> Option<Fault> {
    let is_own = |item: &Item| item.names.contains(&function.name);
    let is_unsafe =
        repaired.iter().flat_map(|(_, repair)| &repair.causes).all(|cause| cause.breaks_rule());
    repaired
        .retain(|(_, repair)| repair.causes.iter().any(|cause| cause.breaks_rule() == is_unsafe));
    repaired.sort_by_key(|(item, _)| !is_own(item));
    let &(first, _) = repaired.first()?;
    let mut messages = Vec::new();
    let alike = repaired.iter().filter(|(item, _)| is_own(item) == is_own(first));
    for cause in alike.flat_map(|(_, repair)| &repair.causes) {
        if messages.len() < MAX_MESSAGES && !messages.contains(&cause.message) {
            messages.push(cause.message.clone());
        }
    }
    Some(Fault {
        kind: if is_unsafe { FaultKind::RuleBroken } else { FaultKind::CompileError },
        messages,
        through: first.names.first().filter(|_| !is_own(first)).cloned(),
    })
}

/// Finds each function's fault. `dir` has the library that was built from `compiled`.
pub fn find(wrappers: &Wrappers, compiled: &Repaired, dir: &BuildDir) -> Result<Findings> {
    let Wrappers { scaffold: Scaffold { assignment, shim, .. }, submission, .. } = *wrappers;
    let breaches = compiled.mir.as_ref().and_then(|mir| Breaches::find(assignment, mir));
    if breaches.is_some() {
        probe::check_names(wrappers.scaffold.machine)?;
    }
    let repaired: Vec<_> = compiled.repairs.repaired().collect();
    let mut costly: Vec<&Cause> = Vec::new();
    let (mut faults, mut items, mut graph) = (Vec::new(), None, None);
    for (function, signature) in assignment.calls.functions.iter().enumerate() {
        let mut reached = Vec::new();
        let mut other = None;
        let driver = wrappers.driver.as_ref().filter(|_| signature.is_driven);
        if let Some(fault) = driver.and_then(|driver| driver.fault(&signature.name)) {
            let causes = repaired.iter().flat_map(|(_, repair)| &repair.causes);
            costly.extend(causes.filter(|cause| fault.messages.contains(&cause.message)));
            other = Some(fault);
        } else if let Some(error) = wrappers.errors.get(&function) {
            let own = repaired.iter().filter(|(item, _)| item.names.contains(&signature.name));
            reached.extend(own.clone().filter(|(_, repair)| repair.is_removed && is_absent(error)));
            let items = items.get_or_insert_with(|| items::split(&submission.text));
            let mut fault = from_wrapper_error(assignment, signature, error, submission, items);
            if let Some(cause) = own.flat_map(|(_, repair)| &repair.causes).next() {
                fault.messages.push(cause.message.clone());
                costly.push(cause);
            }
            other = Some(fault);
        } else if (breaches.is_some() || !repaired.is_empty()) && shim.is_tested(function) {
            let calls = match &mut graph {
                Some(graph) => graph,
                None => graph.insert(CallGraph::read(&ir::read(dir)?, shim)),
            };
            if !calls.knows(function) {
                return Err(Error::Machine("this compiler's LLVM IR is in a form that the grader can't read; update the grader".into()));
            }
            reached = compiled.repairs.stubs_among(&calls.stubs_reached_by(function));
            let own = breaches.iter().flat_map(|breaches| breaches.at(&calls.owned_by(function)));
            let messages = own.take(MAX_MESSAGES).map(|it| it.message(assignment, submission));
            let fault =
                Fault { kind: FaultKind::RuleBroken, messages: messages.collect(), through: None };
            other = (!fault.messages.is_empty()).then_some(fault);
        }
        costly.extend(reached.iter().flat_map(|(_, repair)| &repair.causes));
        faults.push(from_repairs(signature, reached).or(other));
    }

    let mut harmless: Vec<Message> = Vec::new();
    for cause in repaired.iter().flat_map(|(_, repair)| &repair.causes) {
        if !cause.breaks_rule()
            && !costly.contains(&cause)
            && !harmless.contains(&cause.message)
            && harmless.len() < MAX_MESSAGES
        {
            harmless.push(cause.message.clone());
        }
    }
    if !assignment.compile.partial_credit {
        apply_to_all(&mut faults, &mut harmless);
    }
    let room = MAX_MESSAGES.saturating_sub(harmless.len());
    harmless.extend(compiled.denied.iter().take(room).map(|lint| {
        lint.clone()
            .followed_by("\nThis is a lint. The grader lets it pass, but `cargo build` won't.")
    }));
    Ok(Findings { faults, harmless_errors: harmless })
}

/// Without partial credit, whatever would stop `cargo test` from compiling costs every test.
fn apply_to_all(faults: &mut [Option<Fault>], harmless: &mut Vec<Message>) {
    let first = faults.iter().flatten().find(|fault| fault.kind != FaultKind::RuleBroken);
    let mut messages =
        first.map_or_else(|| std::mem::take(harmless), |fault| fault.messages.clone());
    if !messages.is_empty() {
        messages.push("This assignment is graded only once all of it compiles.".to_owned().into());
        let common = Fault { kind: FaultKind::CompileError, messages, through: None };
        for fault in faults {
            if fault.as_ref().is_none_or(|fault| fault.kind == FaultKind::RuleBroken) {
                *fault = Some(common.clone());
            }
        }
    }
}

/// Whether a wrapper's error says that there is no function of that name.
fn is_absent(error: &Diagnostic) -> bool {
    error.has_code(&["E0423", "E0425", "E0433", "E0618", "E0659"]) || error.is_about_placeholder()
}

/// Explains why the wrapper of `signature` can't call the student's function.
fn from_wrapper_error(
    assignment: &Assignment,
    signature: &Signature,
    error: &Diagnostic,
    submission: &SourceFile,
    items: &[Item],
) -> Fault {
    let (name, wanted) = (signature.name.trim_start_matches("r#"), &signature.text);
    let functions = || {
        items.iter().filter_map(|item| match &item.kind {
            ItemKind::Function { head, .. } => {
                Some((item.names.first()?.as_str(), head, item.parent.is_none()))
            }
            _ => None,
        })
    };
    let written = functions()
        .filter(|(other, ..)| *other == name)
        .max_by_key(|(.., is_outermost)| *is_outermost);
    let position = written.map(|(_, head, _)| Position::of(&submission.text, head.start));
    let here = |text: String| Message::quoting(text, submission, position);
    let should_be = format!("\nIt should be:\n    pub {wanted}");

    let (kind, message) = if error.has_code(&["E0603"]) {
        (FaultKind::Missing, here(format!("`{name}` is private. Write `pub` before it.")))
    } else if !is_absent(error) {
        let is_redefined = |item: &&Item| {
            let is_given =
                |name: &String| assignment.calls.given.has(name) && wanted.contains(name.as_str());
            item.kind == ItemKind::Other
                && item.names.iter().any(is_given)
                && !submission.text[item.first.start..].starts_with("impl")
        };
        let advice = match items.iter().find(is_redefined) {
            Some(item) => format!(
                " `{}` is given: `use` it as the template does, and don't define your own.",
                item.names[0]
            ),
            None if error.has_code(&["E0277"]) => {
                " Add no bound, even if the compiler suggests one; do without what needs it.".into()
            }
            None => String::new(),
        };
        // The compiler's message would mislead, since its "expected" is what the student wrote.
        let reason = match error {
            _ if error.has_code(&["E0308"]) => "a parameter or the result has another type",
            _ if error.has_code(&["E0061"]) => "it takes another number of parameters",
            _ => &error.message,
        };
        let text =
            format!("`{name}` doesn't fit the signature that the tests call: {reason}.{advice}");
        (FaultKind::WrongSignature, here(text).followed_by(&should_be))
    } else if written.is_some() {
        let text = format!(
            "`{name}` must be at the top level of the file, outside any `mod`, `impl` or `#[cfg]`."
        );
        (FaultKind::Missing, here(text))
    } else {
        let similar = closest(name, functions().map(|(other, ..)| other));
        let advice =
            similar.map(|it| format!(" Is `{it}` a misspelling of it?")).unwrap_or_default();
        (FaultKind::Missing, format!("There is no function `{name}`.{advice}{should_be}").into())
    };
    Fault::new(kind, message)
}
