//! Compiles, repairs and compiles again, until what is left of a submission compiles.
//! One round isn't enough: the compiler reports a later kind of error only once
//! the earlier kinds are gone.

use super::compiler::Compiler;
use super::diagnostic::{CAPITALISED_VARIABLE, Diagnostic, UNSAFE_CODE};
use super::dir::BuildDir;
use super::items::Item;
use super::mir::Mir;
use super::repair::{Cause, PlacedError, Repairs};
use super::result::CompileResult;
use super::rules::Breaches;
use super::target::{Extras, INPUTS, MIR, Target};
use super::{message, names};
use crate::assignment::Assignment;
use crate::model::error::{Error, Result};
use crate::model::fault::{Fault, FaultKind, Message};
use crate::model::position::Position;
use crate::model::submission::SourceFile;
use crate::model::text::shorten;
use crate::model::tokens;
use crate::os::machine::Machine;

pub(super) const MAX_ROUNDS: usize = 80;
/// One round handles at most this many errors. The rest come up again in the next.
pub(super) const MAX_ERRORS: usize = 100;
pub(super) const MAX_REPAIRED_ITEMS: usize = 500;
/// All rounds together may take this many times the CPU time that one compile may.
pub(super) const MAX_TIME: u32 = 3;

/// These errors mean that an import, item, method or `impl` block is there twice.
pub(super) const DEFINED_TWICE: [&str; 6] = ["E0119", "E0201", "E0252", "E0255", "E0428", "E0592"];

/// The code that a kind of test puts around a submission. If the submission lacks something that a
/// part of this code calls, that part is left out, so that only its own tests fail.
pub trait CallingCode {
    /// Writes the crate root, and any other file that a round may have changed.
    fn write(&self, dir: &BuildDir) -> Result<()>;

    /// Returns the names of this code's files, besides the crate root.
    fn files(&self) -> Vec<String>;

    /// Whether `error` is in this code, and not in the submission.
    fn contains(&self, error: &Diagnostic) -> bool;

    /// Leaves out the parts that `errors` are in. Returns false if no error is in this code.
    fn leave_out(&mut self, errors: &[Diagnostic], repairs: &Repairs) -> Result<bool>;

    /// Fails if this code doesn't compile even with an empty submission, which clears the student.
    fn check_without_submission(&self) -> Result<()>;
}

/// A submission that compiles, now that repair has taken out what didn't.
pub struct Repaired<'a> {
    pub repairs: Repairs<'a>,
    /// The messages of the lints that would stop cargo. They cost the student no points.
    pub denied: Vec<Message>,
    /// The MIR is kept only if it shows that a rule is broken.
    pub mir: Option<Mir>,
}

/// The rounds of one submission, in one build folder.
pub struct Rounds<'a, 'b> {
    pub machine: &'b Machine,
    pub assignment: &'b Assignment,
    pub dir: &'b BuildDir,
    pub submission: &'a SourceFile,
    pub calling_code: &'b mut dyn CallingCode,
}

enum Next {
    Compile(Target),
    Finish,
    GiveUp(Fault),
}

impl<'a> Rounds<'a, '_> {
    /// Leaves an unoptimised library in the folder. A [`Fault`] means that no test can run.
    pub fn compile(
        mut self,
        is_incremental: bool,
    ) -> Result<std::result::Result<Repaired<'a>, Fault>> {
        let compiler = Compiler::for_assignment(self.machine, self.assignment);
        let mut state = Repaired {
            repairs: Repairs::new(&self.submission.text),
            denied: Vec::new(),
            mir: None,
        };
        // The first round lets denied lints fail, since that is how the student is told of them.
        let mut target =
            Target::Unoptimised(Extras { is_incremental, heeds_lints: true, ..self.extras(false) });
        for round in 0..MAX_ROUNDS {
            if compiler.cpu_used() > MAX_TIME * self.assignment.compile.limits.cpu_time.0
                || state.repairs.repaired().count() > MAX_REPAIRED_ITEMS
            {
                break;
            }
            self.dir.write(names::SUBMISSION, state.repairs.text())?;
            self.calling_code.write(self.dir)?;
            let next = match compiler.compile(self.dir, target)? {
                CompileResult::Compiled { .. } if target == Target::Check => self.library(&state),
                CompileResult::Compiled { warnings } => {
                    self.after_success(&mut state, &warnings, target)?
                }
                CompileResult::Denied(lints) => {
                    state.denied = self.students_own(&lints, state.is_changed());
                    self.library(&state)
                }
                // The MIR flags make messages spell out every path, so this retries without MIR.
                CompileResult::Errors(errors)
                    if round == 0
                        && target.extras().has_mir
                        && !errors.iter().all(Diagnostic::is_unplaced) =>
                {
                    Next::Compile(Target::Check)
                }
                CompileResult::Errors(errors)
                    if self.work_around(&mut state.repairs, &errors)? =>
                {
                    Next::Compile(Target::Check)
                }
                CompileResult::Errors(errors) => {
                    Next::GiveUp(Fault::new(FaultKind::CompileError, self.explain(&errors)?))
                }
                CompileResult::OverLimit(how) => {
                    self.calling_code.check_without_submission()?;
                    let message = format!("The file is over a limit. Compiling it {how}.");
                    Next::GiveUp(Fault::new(FaultKind::CompileError, message))
                }
                CompileResult::Unexplained(how) => {
                    return Err(Error::Machine(format!(
                        "the compiler failed on {} twice, with no error message: {how}",
                        self.submission.path.display()
                    )));
                }
            };
            match next {
                Next::Compile(next) => target = next,
                Next::Finish => return Ok(Ok(state)),
                Next::GiveUp(fault) => return Ok(Err(fault)),
            }
        }
        let first = state.repairs.repaired().flat_map(|(_, repair)| &repair.causes).next();
        Ok(Err(Fault::of_too_many_errors(first.map(|cause| cause.message.clone()))))
    }

    fn extras(&self, has_lines: bool) -> Extras {
        let rules = &self.assignment.compile.rules;
        Extras { has_mir: rules.restrict_std() || !rules.allow_unsafe, has_lines, ..Extras::NONE }
    }

    /// Returns the round that makes the library, which follows a check that found no error.
    fn library(&self, state: &Repaired) -> Next {
        Next::Compile(Target::Unoptimised(self.extras(state.is_changed())))
    }

    /// Returns the lints that are about the student's own text. In a repaired file, a lint that the
    /// student turned on may be about text that repair added.
    fn students_own(&self, lints: &[Diagnostic], is_repaired: bool) -> Vec<Message> {
        let own = lints.iter().filter(|lint| {
            lint.place_in(names::SUBMISSION).is_some() && (!is_repaired || lint.is_on_by_default())
        });
        own.take(MAX_ERRORS).map(|lint| self.message(lint)).collect()
    }

    fn message(&self, error: &Diagnostic) -> Message {
        message::for_student(error, self.assignment, self.submission)
    }

    /// Checks a library that compiled, since it may still break a rule or have changed its meaning.
    fn after_success(
        &self,
        state: &mut Repaired,
        warnings: &[Diagnostic],
        target: Target,
    ) -> Result<Next> {
        if remove_stray_bindings(&mut state.repairs, warnings, |file| file == names::SUBMISSION) {
            return Ok(Next::Compile(Target::Check));
        }
        if !target.extras().has_mir {
            return Ok(Next::Finish);
        }
        if !is_self_contained(self.calling_code.files(), &self.dir.read(INPUTS)?) {
            let message = "This assignment's rules can be checked only on one file. Remove `include!` and `#[path]`.";
            return Ok(Next::GiveUp(Fault::new(FaultKind::RuleBroken, message.to_owned())));
        }
        let (mir, text) = (Mir::read(&self.dir.read(MIR)?)?, state.repairs.text());
        // The lint misses naked functions, but their assembly shows in the MIR.
        let linted = offsets(warnings.iter().filter(|it| it.has_code(&[UNSAFE_CODE])));
        let assembly = mir.assembly.iter().map(|position| position.offset(&text));
        let forbidden =
            linted.chain(assembly).filter(|_| !self.assignment.compile.rules.allow_unsafe);
        let placed: Vec<_> = forbidden
            .take(MAX_ERRORS)
            .map(|offset| unsafe_at(offset, &text, self.submission))
            .collect();
        if let Some(first) = placed.first() {
            return Ok(if state.repairs.take_out(&placed) {
                Next::Compile(Target::Check)
            } else {
                Next::GiveUp(Fault::new(FaultKind::RuleBroken, first.cause.message.clone()))
            });
        }
        state.mir = Some(mir).filter(|mir| Breaches::find(self.assignment, mir).is_some());
        // Only IR with line tables shows which functions reach the code that breaks a rule.
        let needs_lines = state.mir.is_some() && !target.extras().has_lines;
        let with_lines = Target::Unoptimised(self.extras(true));
        Ok(if needs_lines { Next::Compile(with_lines) } else { Next::Finish })
    }

    /// Takes out the code that has `errors`, and returns whether anything changed.
    fn work_around(&mut self, repairs: &mut Repairs, errors: &[Diagnostic]) -> Result<bool> {
        let offsets = |error: &Diagnostic| {
            error.places_in(names::SUBMISSION).iter().map(|it| it.offset).collect()
        };
        let cause = |item: &Item| {
            unbalanced(item, self.submission, errors.iter().map(|it| (it, offsets(it))), |it| {
                self.message(it)
            })
        };
        if repairs.take_out_unbalanced(cause) {
            return Ok(true);
        }
        let place = |error| {
            let places = Diagnostic::places_in(error, names::SUBMISSION);
            let Some(place) = error.place_in(names::SUBMISSION).or(places.first().copied()) else {
                return own_allocator(error, &repairs.text(), self.submission);
            };
            Some(PlacedError {
                offset: place.offset,
                places: places.iter().map(|place| place.offset).collect(),
                is_defined_twice: error.has_code(&DEFINED_TWICE),
                names: error.names(),
                cause: Cause { kind: FaultKind::CompileError, message: self.message(error) },
            })
        };
        let own = errors.iter().filter(|error| !self.calling_code.contains(error));
        let placed: Vec<_> = own.take(MAX_ERRORS).filter_map(place).collect();
        // A syntax error can hide a function that is there, so the calling code is judged last.
        Ok(repairs.take_out(&placed) || self.calling_code.leave_out(errors, repairs)?)
    }

    /// Explains errors that belong to no item. It fails if the machine may have caused them.
    fn explain(&self, errors: &[Diagnostic]) -> Result<Message> {
        self.calling_code.check_without_submission()?;
        if let Some(placed) = errors.iter().find(|error| !error.is_unplaced()) {
            return Ok(self.message(placed));
        }
        match errors.iter().find_map(Diagnostic::line_that_blames_submission) {
            Some(line) => Ok(shorten(line.trim(), 500).into()),
            None => Err(Error::Machine(format!(
                "the compiler failed on {}: {}",
                self.submission.path.display(),
                CompileResult::Errors(errors.to_vec())
            ))),
        }
    }
}

impl Repaired<'_> {
    pub fn is_changed(&self) -> bool {
        self.repairs.is_changed()
    }
}

fn offsets<'a>(warnings: impl Iterator<Item = &'a Diagnostic>) -> impl Iterator<Item = usize> {
    warnings.filter_map(|warning| Some(warning.place_in(names::SUBMISSION)?.offset))
}

/// Explains why the brackets of `item` don't pair up, by the compiler's error on it if any. Each of
/// the `errors` comes with the offsets in `file` that it points at.
pub(super) fn unbalanced<'a>(
    item: &Item,
    file: &SourceFile,
    mut errors: impl Iterator<Item = (&'a Diagnostic, Vec<usize>)>,
    message_of: impl Fn(&Diagnostic) -> Message,
) -> Cause {
    let own = errors.find(|(error, offsets)| {
        ["delimiter", "unterminated"].iter().any(|word| error.message.contains(word))
            && offsets.iter().any(|offset| item.span.contains(offset))
    });
    let message = own.map(|(error, _)| message_of(error)).unwrap_or_else(|| {
        let text = "A delimiter is unclosed or left over in what begins here: its brackets or quotes don't pair up.";
        Message::quoting(text.into(), file, Some(Position::of(&file.text, item.first.start)))
    });
    Cause { kind: FaultKind::CompileError, message }
}

/// Takes out the functions in which a removed import has turned a constant or variant in a pattern
/// into a variable that matches anything. Returns whether there were any.
pub(super) fn remove_stray_bindings(
    repairs: &mut Repairs,
    warnings: &[Diagnostic],
    is_here: impl Fn(&str) -> bool,
) -> bool {
    let Some(cause) = repairs.lost_unknown_names().cloned() else { return false };
    let is_stray = |warning: &&Diagnostic| {
        let name = warning.message.strip_prefix("variable `").unwrap_or_default();
        warning.has_code(&[CAPITALISED_VARIABLE]) && name.starts_with(char::is_uppercase)
    };
    let text = repairs.text();
    // `let N = …` declares a variable with or without the import.
    let is_in_pattern = |offset: &usize| {
        let before = text.get(..*offset).unwrap_or_default().trim_end();
        !before.ends_with(" let") && !before.ends_with("mut") || before.ends_with("if let")
    };
    let strays = warnings.iter().filter(is_stray).filter_map(|it| it.place_where(&is_here));
    let offsets = strays.map(|span| span.offset).filter(is_in_pattern);
    let placed: Vec<_> =
        offsets.take(MAX_ERRORS).map(|offset| PlacedError::at(offset, cause.clone())).collect();
    repairs.take_out(&placed)
}

/// Whether the compiler read only the files that it was given. Code from any other file, even the
/// submission under a second name, would escape the rules.
fn is_self_contained(mut known: Vec<String>, inputs: &[u8]) -> bool {
    known.extend([names::ROOT, names::SUBMISSION].map(String::from));
    // The file is in the form of a Makefile, and ends with an empty rule for each input.
    let inputs = String::from_utf8_lossy(inputs);
    let mut inputs = inputs.lines().filter_map(|line| line.strip_suffix(':'));
    inputs.all(|input| known.iter().any(|file| file == input))
}

pub(super) fn unsafe_at(
    offset: usize,
    text: &str,
    submission: &SourceFile,
) -> PlacedError<'static> {
    let words =
        "This assignment doesn't allow `unsafe`. Use safe Rust: plain indexing is checked for you.";
    let message = Message::quoting(words.into(), submission, Some(Position::of(text, offset)));
    PlacedError::at(offset, Cause { kind: FaultKind::RuleBroken, message })
}

/// Recognises a student's global allocator. Its clash with the runtime's has no source line.
fn own_allocator(
    error: &Diagnostic,
    text: &str,
    submission: &SourceFile,
) -> Option<PlacedError<'static>> {
    const ATTRIBUTE: &str = "global_allocator";
    let token = tokens::from(text, 0)
        .find(|token| error.message.contains(ATTRIBUTE) && &text[token.span()] == ATTRIBUTE)?;
    let words = "The grader has its own allocator, to count memory, so this one is left out.";
    let message = Message::quoting(words.into(), submission, Some(Position::of(text, token.start)));
    Some(PlacedError::at(token.start, Cause { kind: FaultKind::CompileError, message }))
}
