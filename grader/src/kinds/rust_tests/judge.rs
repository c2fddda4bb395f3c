//! Runs one test of a package, and says how it went.

use super::command;
use super::stage::Stage;
use crate::assignment::Assignment;
use crate::assignment::package::PackageTest;
use crate::compile::items;
use crate::compile::names::{GENERATED, MARKER};
use crate::compile::package::{Author, Built, CompileError, Removal, Source, Sources, UnitKind};
use crate::kinds::{Turn, explain};
use crate::model::error::Result;
use crate::model::fault::{Fault, FaultKind};
use crate::model::judgement::{FailedCase, FailedTest, Judgement, MAX_VALUE_CHARS, Output};
use crate::model::position::{Position, SourceLine};
use crate::model::test::Visibility;
use crate::model::text::shorten;
use crate::model::tokens;
use crate::model::verdict::Verdict;
use crate::run::Panic;
use crate::run::test_program::{Ending, TestRun};
use crate::runtime::panic_text;

const MAX_CODE_CHARS: usize = 400;

pub struct Judge<'a, 'b> {
    pub assignment: &'a Assignment,
    pub stage: &'a Stage<'b>,
    /// This builds the stage again, with line tables.
    pub traced: &'a dyn Fn() -> Result<&'a Stage<'b>>,
    pub test: &'a PackageTest,
    pub turn: Turn,
}

/// Where a test is in a stage.
struct Place<'a> {
    unit: usize,
    file: &'a str,
    function: &'a str,
}

impl<'a> Judge<'a, '_> {
    pub fn judge(&self) -> Result<Judgement> {
        let Some((built, place)) =
            self.place().and_then(|it| Some((self.stage.built(it.unit)?, it)))
        else {
            return Ok(Judgement::NotRun(self.absence()));
        };
        if let Some(fault) = self.fault_before_running(&place, built) {
            return Ok(Judgement::NotRun(fault));
        } else if self.stage.units[place.unit].kind == UnitKind::CompileFail {
            return Ok(self.must_not_compile(&place, built));
        }
        let mut output = Output::default();
        for number in 1..=self.test.repeat {
            let run = self.stage.run(
                place.unit,
                place.function,
                self.test.common.limits,
                self.turn.cpu_time,
                false,
            )?;
            match self.judge_run(&place, run)? {
                Judgement::Passed(printed) => output = printed,
                Judgement::Failed(verdict, Some(mut case)) if number > 1 => {
                    case.notes.push(format!("It passed at first, and failed on run {number} of {}. Does it depend on timing, or on the order of a hash map?", self.test.repeat));
                    return Ok(Judgement::Failed(verdict, Some(case)));
                }
                failure => return Ok(failure),
            }
        }
        Ok(Judgement::Passed(output))
    }

    fn place(&self) -> Option<Place<'a>> {
        let listed = &self.test.listed;
        if listed.is_doc_test() {
            let placed = self.stage.doc_tests.get(&listed.path)?;
            return Some(Place {
                unit: placed.unit,
                file: &placed.file,
                function: &placed.function,
            });
        }
        Some(Place {
            unit: self.stage.unit_of(&listed.target)?,
            file: &listed.file,
            function: &listed.path,
        })
    }

    fn removals(&self) -> impl Iterator<Item = &'a Removal> + use<'a> {
        Vec::from_iter(self.stage.build.removals()).into_iter()
    }

    fn fault_before_running(&self, place: &Place, built: &Built) -> Option<Fault> {
        let any_error = || self.stage.build.first_error(&self.stage.sources);
        let is_own = |it: &&Removal| self.test.listed.is_doc_test() && it.path == place.file;
        let removal = (!self.assignment.compile.partial_credit)
            .then(any_error)
            .flatten()
            .or_else(|| built.removals.iter().find(is_own));
        // A test that mustn't compile has errors of its own, but a library's fault comes with none.
        built
            .fault
            .clone()
            .filter(|_| built.errors.is_empty())
            .or(removal.map(|it| self.fault_of(it)))
    }

    fn must_not_compile(&self, place: &Place, built: &Built) -> Judgement {
        let is_by_accident = |error: &&CompileError| {
            error.is_about_removal
                || error.cause.kind == FaultKind::Missing
                    && !self.test.listed.errors.contains(&error.summary)
        };
        if let Some(error) = built.errors.iter().find(is_by_accident) {
            return Judgement::NotRun(error.cause.clone().into());
        } else if !built.errors.is_empty() {
            return Judgement::Passed(Output::default());
        }
        let source = &self.stage.sources.code[place.file];
        let line = source.text.len() - source.text.trim_start_matches('\n').len() + 1;
        let location = source_line(&self.stage.sources, source, Position { line, column: 1 });
        self.failure(
            Verdict::WrongAnswer,
            "This example must not compile, but it does.".into(),
            Some(location),
            Output::default(),
        )
    }

    fn judge_run(&self, place: &Place, run: TestRun) -> Result<Judgement> {
        let TestRun { ending, found, printed, .. } = run;
        let output = Output { stdout: printed.stdout, stderr: printed.stderr };
        let found = found.first().map(|it| (self.stage.source(place.unit, &it.file), it.line));
        // A submission may have put a test of its own at the same path.
        let is_genuine = found.is_none_or(|(file, _)| {
            self.test.settings.editable || file.map_or("", |(path, _)| path) == place.file
        });
        let own_line = found
            .and_then(|(file, line)| {
                Some(source_line(&self.stage.sources, file?.1, Position { line, column: 1 }))
            })
            .filter(|_| !self.test.listed.is_doc_test());
        let wrong = |message: String, output| {
            Ok(self.failure(Verdict::WrongAnswer, message, own_line.clone(), output))
        };
        let ending = unheard_panic(&output.stderr).map_or(ending, Ending::Panicked);
        match ending {
            Ending::Absent => Ok(Judgement::NotRun(self.absence())),
            _ if !is_genuine => Ok(Judgement::NotRun(self.absence())),
            Ending::Passed if self.has_printed(&output) => {
                Ok(self.failure(Verdict::Printed, explain::PRINTED.into(), None, output))
            }
            Ending::Passed => Ok(Judgement::Passed(output)),
            Ending::ReturnedError => {
                let (printed, error) =
                    output.stderr.rsplit_once("Error: ").unwrap_or((&output.stderr, ""));
                let message = match error.trim() {
                    "" => "The test returned a failure.".into(),
                    error => format!("The test returned an error: {error}"),
                };
                wrong(message, Output { stderr: printed.into(), stdout: output.stdout.clone() })
            }
            Ending::DidNotPanic => wrong("This test must panic, but it didn't.".into(), output),
            Ending::OtherPanic(panic, wanted) => {
                let message = format!(
                    "This test must panic with {wanted:?} in its message, but the message was: {}",
                    panic.message
                );
                wrong(message, output)
            }
            Ending::Panicked(panic) => self.panicked(place, panic, output),
            Ending::WroteTooMuch(how) => {
                Ok(self.failure(Verdict::OutputLimit, format!("It {how}."), own_line, output))
            }
            Ending::Stopped(stop) => Ok(self.failure(
                stop.verdict(),
                explain::stop(&stop, self.test.common.limits),
                own_line,
                output,
            )),
        }
    }

    fn has_printed(&self, output: &Output) -> bool {
        let prints = |source: &Source| {
            source.author == Author::Student
                && ["print", "stdout"].iter().any(|it| source.text.contains(it))
        };
        !self.assignment.compile.rules.allow_stdout
            && !output.stdout.is_empty()
            && self.stage.sources.code.values().any(|it| prints(it))
    }

    fn panicked(&self, place: &Place, mut panic: Panic, output: Output) -> Result<Judgement> {
        // The marker may also be in what the test has read from one of the package's programs.
        if let Some(removal) = self.stage.build.removal_named_in(&panic.message) {
            return Ok(Judgement::NotRun(self.fault_of(removal)));
        }
        let known = |panic: &Panic| {
            panic
                .places
                .iter()
                .find_map(|it| Some((self.stage.source(place.unit, &it.file)?, it.position)))
        };
        if self.turn.is_shown && known(&panic).is_none() && !panic.places.is_empty() {
            let run = (self.traced)()?.run(
                place.unit,
                place.function,
                self.test.common.limits,
                2 * self.turn.cpu_time,
                true,
            )?;
            if let Ending::Panicked(traced) = run.ending
                && traced.message == panic.message
            {
                panic = traced;
            }
        }
        let found = known(&panic);
        let is_in_test = found.is_some_and(|((path, source), _)| match source.author {
            Author::Staff => path == place.file || !self.is_in_library(path),
            Author::Student => {
                self.test.settings.editable
                    && path == place.file
                    && panic.message.starts_with("assertion")
            }
        });
        let verdict = match () {
            _ if panic_text::is_unwritten(&panic.message) => Verdict::NotImplemented,
            _ if is_in_test => Verdict::WrongAnswer,
            _ => Verdict::Panicked,
        };
        Ok(self.failure(
            verdict,
            panic.message,
            found.map(|((_, source), position)| source_line(&self.stage.sources, source, position)),
            output,
        ))
    }

    fn is_in_library(&self, path: &String) -> bool {
        let libraries = (0..self.stage.units.len()).filter(|&it| self.stage.units[it].is_library());
        libraries
            .filter_map(|it| self.stage.built(it))
            .any(|built| built.inputs.files.contains(path))
    }

    fn fault_of(&self, removal: &Removal) -> Fault {
        removal.fault(&self.stage.sources)
    }

    /// Explains why the test isn't in its program.
    fn absence(&self) -> Fault {
        let listed = &self.test.listed;
        let has_it = |it: &&Removal| {
            !it.is_stub && it.names.iter().any(|name| listed.path.split("::").any(|it| it == name))
        };
        let is_beside = |it: &&Removal| !it.is_stub && it.path == listed.file;
        if let Some(removal) =
            self.removals().find(has_it).or_else(|| self.removals().find(is_beside))
        {
            return self.fault_of(removal);
        }
        let file = listed
            .file
            .split_once(GENERATED)
            .map_or(listed.file.clone(), |(stem, _)| format!("{stem}rs"));
        let name = self.stage.given.package.starter.name_of(&file);
        let message = format!(
            "The tests of {name} aren't part of your crate. Is there a `mod` line for each module, and are its name and its tests' names as they were?"
        );
        Fault::new(FaultKind::Missing, message)
    }

    fn failure(
        &self,
        verdict: Verdict,
        message: String,
        location: Option<SourceLine>,
        output: Output,
    ) -> Judgement {
        if !self.turn.is_shown {
            return Judgement::Failed(verdict, None);
        }
        let (message, sides) = split_assertion(&message);
        let is_public = self.test.common.visibility == Visibility::Public;
        let [left, right] = sides
            .map_or([None, None], |it| it.map(|side| Some(shorten(side, 10 * MAX_VALUE_CHARS))));
        let case = FailedCase {
            call: self.test.common.name.clone(),
            message: Some(shorten(message, MAX_VALUE_CHARS)),
            location,
            hint: self.test.common.hint.clone(),
            test: Some(FailedTest { left, right }),
            command: is_public.then(|| command::to_repeat(self.test)),
            output,
            ..FailedCase::default()
        };
        Judgement::Failed(verdict, Some(case.into()))
    }
}

/// Finds a `todo!()` or a stub that only standard error tells of, as when a test has taken the hook.
fn unheard_panic(stderr: &str) -> Option<Panic> {
    let is_fatal =
        |it: &Panic| panic_text::is_unwritten(&it.message) || it.message.starts_with(MARKER);
    Panic::all_in(stderr).find(is_fatal)
}

/// Divides the message of a failed `assert_eq!` or `assert_ne!` into its words and its two sides.
fn split_assertion(message: &str) -> (&str, Option<[&str; 2]>) {
    let parts = message.split_once("\n  left: ").filter(|_| message.starts_with("assertion `left"));
    let parts = parts.and_then(|(words, sides)| Some((words, sides.split_once("\n right: ")?)));
    parts.map_or((message, None), |(words, (left, right))| (words, Some([left, right])))
}

/// Returns the line at `position`. An assertion that goes on over several lines is shown whole.
fn source_line(sources: &Sources, source: &Source, position: Position) -> SourceLine {
    let file = sources.shown(source);
    let mut line = file.source_line(position);
    if source.author == Author::Staff && line.code.ends_with("!(") {
        let start = Position { column: 1, ..position }.offset(&file.text);
        let tokens = Vec::from_iter(tokens::from(&file.text, start).take(MAX_CODE_CHARS));
        let open =
            tokens.windows(2).position(|it| &file.text[it[0].span()] == "!" && it[1].opens());
        if let Some(last) = open.and_then(|it| tokens.get(items::skip(&tokens, it + 1) - 1)) {
            let code = Vec::from_iter(file.text[start..last.end].lines().map(str::trim)).join(" ");
            line.code = shorten(
                &code.replacen("!( ", "!(", 1).replace(", )", ")").replace(" )", ")"),
                MAX_CODE_CHARS,
            );
        }
    }
    line
}
