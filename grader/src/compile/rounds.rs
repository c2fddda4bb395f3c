//! Compiles, repairs and compiles again, until what is left of a submission compiles.
//! One round isn't enough: the compiler reports a later kind of error only once
//! the earlier kinds are gone.

use std::collections::BTreeMap;

use super::compiler::{Goal, INPUTS, MIR, Quick, Verdict, Workshop};
use super::diagnostic::{CAPITALISED_VARIABLE, Diagnostic, UNSAFE_CODE};
use super::driver::Driver;
use super::fault::{Fault, FaultKind};
use super::items::Item;
use super::mir::Mir;
use super::repair::{Cause, Complaint, Repairs};
use super::rules::Breaches;
use super::shim::{self, Wrapper};
use super::{Builder, control};
use crate::model::error::{Error, Result};
use crate::model::submission::Submission;
use crate::model::text::Position;
use crate::model::tokens;

const MOST_ROUNDS: usize = 80;
/// In one round. The rest come up again in the next.
const MOST_ERRORS: usize = 100;
const MOST_DAMAGED_ITEMS: usize = 500;
/// All rounds together get this many times the limit of one.
const MOST_TIME: u32 = 3;

/// The errors for two imports, items, methods or `impl` blocks where there may be only one.
const DEFINED_TWICE: [&str; 6] = ["E0119", "E0201", "E0252", "E0255", "E0428", "E0592"];

pub enum Outcome<'a> {
    Compiled(Box<Compiled<'a>>),
    /// No function can be tested.
    Hopeless(Fault),
}

pub struct Compiled<'a> {
    pub repairs: Repairs<'a>,
    pub driver: Option<Driver<'a>>,
    /// The errors of the functions whose wrappers don't compile.
    pub misfits: BTreeMap<usize, Diagnostic>,
    /// The messages of the lints that would stop cargo. They cost nothing here.
    pub denied: Vec<String>,
    /// If it breaks a rule.
    pub mir: Option<Mir>,
}

pub fn compile<'a>(
    builder: &Builder<'a>,
    workshop: &Workshop,
    submission: &'a Submission,
    is_incremental: bool,
) -> Result<Outcome<'a>> {
    let (assignment, rules) = (builder.assignment, &builder.assignment.rules);
    let wants_mir = rules.restrict_std() || !rules.allow_unsafe;
    let texts = assignment.modules().map(|module| &module.text).chain([&submission.text]);
    let shares_std =
        builder.harness.has_runtime() && texts.into_iter().all(|text| links_only_std(text));
    let quick = Quick {
        has_mir: wants_mir,
        has_lines: false,
        shares_std,
        is_incremental: false,
        ignores_lints: true,
    };
    let mut state = Compiled {
        repairs: Repairs::new(&submission.text),
        driver: assignment.driver.as_ref().map(Driver::new),
        misfits: BTreeMap::new(),
        denied: Vec::new(),
        mir: None,
    };
    let hopeless =
        |message: String| Ok(Outcome::Hopeless(Fault::of_file(FaultKind::CompileError, message)));

    // Lints are heeded at first, since that is how the student learns of them.
    let is_incremental = is_incremental && shares_std;
    let mut goal = Goal::Quick(Quick { is_incremental, ignores_lints: false, ..quick });
    for round in 0..MOST_ROUNDS {
        if workshop.cpu_used() > MOST_TIME * assignment.compiler.cpu_time.0
            || state.repairs.damaged().count() > MOST_DAMAGED_ITEMS
        {
            break;
        }
        let text = state.repairs.text();
        workshop.write(shim::SUBMISSION, text.as_bytes())?;
        let wrapper = |function| {
            if state.misfits.contains_key(&function) { Wrapper::Absent } else { Wrapper::Calling }
        };
        workshop.write(shim::FILE, builder.shim.text(wrapper).as_bytes())?;
        if let Some(driver) = &state.driver {
            builder.give(workshop, driver.module, &driver.text())?;
        }
        match workshop.compile(goal)? {
            Verdict::Compiled { .. } if goal == Goal::Check => {
                goal = Goal::Quick(Quick { has_lines: state.is_repaired(), ..quick })
            }
            Verdict::Denied(lints) => {
                // In a repaired file, a lint that the student turned on may be about our own text.
                let is_repaired = state.is_repaired();
                let own = lints.iter().filter(|lint| {
                    lint.place_in(shim::SUBMISSION).is_some()
                        && (!is_repaired || lint.is_on_by_default())
                });
                state.denied = own
                    .take(MOST_ERRORS)
                    .map(|it| it.for_student(assignment, submission))
                    .collect();
                goal = Goal::Quick(Quick { has_lines: state.is_repaired(), ..quick })
            }
            Verdict::Compiled { warnings } => {
                if state.remove_stray_bindings(&warnings) {
                    goal = Goal::Check;
                    continue;
                }
                if wants_mir && !is_self_contained(builder, &workshop.read(INPUTS)?) {
                    let message = "This assignment's rules can be checked only on one file. Remove `include!` and `#[path]`.";
                    return Ok(Outcome::Hopeless(Fault::of_file(
                        FaultKind::RuleBroken,
                        message.into(),
                    )));
                }
                state.mir = wants_mir.then(|| Mir::read(&workshop.read(MIR)?)).transpose()?;
                // The lint misses naked functions, but their assembly shows in the MIR.
                let linted = offsets(warnings.iter().filter(|it| it.has_code(&[UNSAFE_CODE])));
                let assembly = state
                    .mir
                    .iter()
                    .flat_map(|mir| &mir.assembly)
                    .map(|position| position.offset(&text));
                let offsets =
                    linted.chain(assembly).filter(|_| !rules.allow_unsafe).take(MOST_ERRORS);
                let complaints: Vec<_> =
                    offsets.map(|offset| unsafe_at(offset, &text, submission)).collect();
                match complaints.first() {
                    None => {
                        state.mir =
                            state.mir.filter(|mir| Breaches::find(assignment, mir).is_some());
                        // It takes lines to tell which functions reach a breach.
                        let with_lines = Goal::Quick(Quick { has_lines: true, ..quick });
                        if state.mir.is_none() || goal == with_lines {
                            return Ok(Outcome::Compiled(state.into()));
                        }
                        goal = with_lines;
                    }
                    Some(_) if state.repairs.mend(&complaints) => goal = Goal::Check,
                    Some(first) => {
                        return Ok(Outcome::Hopeless(Fault::of_file(
                            FaultKind::RuleBroken,
                            first.cause.message.clone(),
                        )));
                    }
                }
            }
            // The flags for MIR spell out every path in messages, so get these without them.
            Verdict::Errors(errors)
                if round == 0 && wants_mir && !errors.iter().all(Diagnostic::is_nowhere) =>
            {
                goal = Goal::Check
            }
            Verdict::Errors(errors) => {
                if !state.absorb(&errors, builder, submission)? {
                    return hopeless(explain(&errors, builder, submission)?);
                }
                goal = Goal::Check;
            }
            Verdict::OverLimit(how) => {
                control::build(builder)?;
                return hopeless(format!("The file is over a limit. Compiling it {how}."));
            }
            Verdict::Unexplained(how) => {
                return Err(Error::Machine(format!(
                    "the compiler failed on {} twice, with no error message: {how}",
                    submission.path.display()
                )));
            }
        }
    }
    let first = state.repairs.damaged().flat_map(|(_, damage)| &damage.causes).next();
    hopeless(format!(
        "{}\nThere are too many errors to work around.",
        first.map_or("", |cause| &cause.message)
    ))
}

fn offsets<'a>(warnings: impl Iterator<Item = &'a Diagnostic>) -> impl Iterator<Item = usize> {
    warnings.filter_map(|warning| Some(warning.place_in(shim::SUBMISSION)?.offset))
}

/// Without these words, code can't name a symbol or a library, and how it is linked makes no difference.
fn links_only_std(text: &str) -> bool {
    let mut words = tokens::from(text, 0).map(|token| &text[token.span()]);
    !words.any(|word| {
        ["extern", "unsafe", "global_asm", "global_allocator", "include"].contains(&word)
    })
}

impl Compiled<'_> {
    pub fn is_repaired(&self) -> bool {
        self.repairs.damaged().next().is_some()
    }

    /// Without the import that named it, a constant or a variant in a pattern is a new variable, which
    /// matches anything. This takes out the functions that have such a variable. False if none has.
    fn remove_stray_bindings(&mut self, warnings: &[Diagnostic]) -> bool {
        let Some(cause) = self.repairs.lost_unknown_names().cloned() else { return false };
        let is_stray = |warning: &&Diagnostic| {
            let name = warning.message.strip_prefix("variable `").unwrap_or_default();
            warning.has_code(&[CAPITALISED_VARIABLE]) && name.starts_with(char::is_uppercase)
        };
        let text = self.repairs.text();
        // `let N = …` declares a variable with or without the import.
        let is_in_pattern = |offset: &usize| {
            let before = text.get(..*offset).unwrap_or_default().trim_end();
            !before.ends_with(" let") && !before.ends_with("mut") || before.ends_with("if let")
        };
        let offsets = offsets(warnings.iter().filter(is_stray)).filter(is_in_pattern);
        let complaints: Vec<_> =
            offsets.take(MOST_ERRORS).map(|offset| Complaint::at(offset, cause.clone())).collect();
        self.repairs.mend(&complaints)
    }

    /// False if none of the errors could be worked around.
    fn absorb(
        &mut self,
        errors: &[Diagnostic],
        builder: &Builder,
        submission: &Submission,
    ) -> Result<bool> {
        if self.repairs.straighten(|item| lopsided(item, errors, builder, submission)) {
            return Ok(true);
        }
        let (mut complaints, mut misfits) = (Vec::new(), BTreeMap::new());
        let is_in_driver = |error: &Diagnostic| {
            self.driver
                .iter()
                .any(|driver| error.place_in(&shim::support_file(driver.module)).is_some())
        };
        for error in errors.iter().filter(|error| !is_in_driver(error)).take(MOST_ERRORS) {
            let places = error.places_in(shim::SUBMISSION);
            let wrapper =
                error.place_in(shim::FILE).and_then(|place| builder.shim.function_at(place.line));
            match (wrapper, error.place_in(shim::SUBMISSION).or(places.first().copied())) {
                (Some(function), _) => {
                    misfits.entry(function).or_insert_with(|| error.clone());
                }
                (None, Some(place)) => {
                    complaints.push(Complaint {
                        offset: place.offset,
                        places: places.iter().map(|place| place.offset).collect(),
                        is_defined_twice: error.has_code(&DEFINED_TWICE),
                        names: error.names(),
                        cause: Cause {
                            is_unsafe: false,
                            message: error.for_student(builder.assignment, submission),
                        },
                    });
                }
                (None, None) => {
                    complaints.extend(own_allocator(error, &self.repairs.text(), submission))
                }
            }
        }
        // A syntax error can hide a function that is there, so wrappers are judged last.
        if self.repairs.mend(&complaints) {
            return Ok(true);
        }
        builder.vouch()?;
        if let Some(driver) = &mut self.driver
            && driver.prune(errors, &self.repairs, builder.assignment, submission)
        {
            return Ok(true);
        }
        let has_changed = !misfits.is_empty();
        self.misfits.extend(misfits);
        Ok(has_changed)
    }
}

/// The compiler's own message if that points at `item`, as it does for one slip by itself.
fn lopsided(
    item: &Item,
    errors: &[Diagnostic],
    builder: &Builder,
    submission: &Submission,
) -> Cause {
    let is_about_it = |error: &&Diagnostic| {
        let is_about_pairs =
            ["delimiter", "unterminated"].iter().any(|word| error.message.contains(word));
        is_about_pairs
            && error
                .places_in(shim::SUBMISSION)
                .iter()
                .any(|place| item.span.contains(&place.offset))
    };
    let message = errors.iter().find(is_about_it).map(|error| error.for_student(builder.assignment, submission)).unwrap_or_else(|| {
        let place = submission.quote(Position::of(&submission.text, item.first.start));
        format!("A delimiter is unclosed or left over in what begins here: its brackets or quotes don't pair up.\n{place}")
    });
    Cause { is_unsafe: false, message }
}

/// Code from any other file, even the submission under a second name, would escape the rules.
fn is_self_contained(builder: &Builder, inputs: &[u8]) -> bool {
    let mut known: Vec<_> = builder.assignment.modules().map(shim::support_file).collect();
    known.extend([shim::FILE, shim::SUBMISSION].map(String::from));
    // The file is in the form of a Makefile, and ends with an empty rule for each input.
    let inputs = String::from_utf8_lossy(inputs);
    inputs
        .lines()
        .filter_map(|line| line.strip_suffix(':'))
        .all(|input| known.iter().any(|file| file == input))
}

fn unsafe_at(offset: usize, text: &str, submission: &Submission) -> Complaint<'static> {
    let place = submission.quote(Position::of(text, offset));
    let message = format!(
        "This assignment doesn't allow `unsafe`. Use safe Rust: plain indexing is checked for you.\n{place}"
    );
    Complaint::at(offset, Cause { is_unsafe: true, message })
}

/// A global allocator clashes with the runtime's, in an error that has no place.
fn own_allocator(
    error: &Diagnostic,
    text: &str,
    submission: &Submission,
) -> Option<Complaint<'static>> {
    const ATTRIBUTE: &str = "global_allocator";
    let token = tokens::from(text, 0)
        .find(|token| error.message.contains(ATTRIBUTE) && &text[token.span()] == ATTRIBUTE)?;
    let place = submission.quote(Position::of(text, token.start));
    let message = format!(
        "The grader has its own allocator, to count memory, so this one is left out.\n{place}"
    );
    Some(Complaint::at(token.start, Cause { is_unsafe: false, message }))
}

/// For errors that belong to no item. They count against the student only if the machine is sound.
fn explain(errors: &[Diagnostic], builder: &Builder, submission: &Submission) -> Result<String> {
    control::build(builder)?;
    let Some(first) = errors.first() else { return Ok(String::new()) };
    if !errors.iter().all(Diagnostic::is_nowhere) {
        let placed = errors.iter().find(|error| !error.is_nowhere()).unwrap_or(first);
        return Ok(placed.for_student(builder.assignment, submission));
    }
    match errors.iter().find_map(Diagnostic::submissions_own_doing) {
        Some(line) => Ok(crate::model::text::shorten(line.trim(), 500)),
        None => Err(Error::Machine(format!(
            "the compiler failed on {}: {}",
            submission.path.display(),
            Verdict::Errors(errors.to_vec())
        ))),
    }
}
