//! Runs a student's own `#[test]`s on other solutions: they should pass on the reference,
//! and fail on the wrong samples. The student's file is compiled once for each solution,
//! with that solution's functions in place of its own, so the tests keep their helpers.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::ops::Range;
use std::time::Duration;

use super::outline::Outline;
use super::solutions::{self, CRATE, Solutions};
use super::{CheckResult, some_of};
use crate::compile::items::{Item, ItemKind};
use crate::compile::repair::{Cause, PlacedError, Repairs};
use crate::compile::{BuildDir, CompileResult, Target, names};
use crate::kinds::calls::Scaffold;
use crate::kinds::calls::codegen::shim;
use crate::model::error::{Error, Result};
use crate::model::fault::{FaultKind, Message};
use crate::model::submission::definition;
use crate::model::test::Limits;
use crate::model::text::count;
use crate::model::units::{Bytes, Time};
use crate::model::value::GivenTypes;
use crate::run::{EncodedCall, Run, RunRequest, Runner, Stop};

const MAX_TESTS: usize = 200;
const MAX_ROUNDS: usize = 8;
/// One run of all of a student's tests on the reference gets this much CPU time.
const MAX_CPU_TIME: Duration = Duration::from_secs(3);
/// After this many tests have failed on the reference, the rest are not run.
const MAX_FAILURES: usize = 20;
/// On a wrong sample, the tests get this long plus five times their time on the reference.
const SPARE_TIME: Duration = Duration::from_millis(500);

struct StudentTest {
    /// The test's path, relative to the module of the student's file.
    path: String,
    should_panic: bool,
}

pub(super) fn examine(solutions: &Solutions, outline: &Outline) -> Result<CheckResult> {
    let Solutions { scaffold, replaced, .. } = solutions;
    let (text, tests) = prepare(outline, replaced, &scaffold.assignment.calls.given);
    if tests.is_empty() {
        return Ok(CheckResult::new(0.0, "it has no `#[test]`"));
    }
    let (runner, dir) = (Runner::new(scaffold.machine), scaffold.dir()?);
    let suite = StudentSuite { scaffold, runner, dir, tests: &tests };
    suite.dir.write(solutions::TARGET.library(), &solutions.library)?;
    let all = count(tests.len(), "test");
    let Some((text, compiling)) = suite.repair(&text)? else {
        let why = format!("its {all} can't be compiled against the reference");
        return Ok(CheckResult::new(0.0, why));
    };
    let numbers: Vec<_> =
        [0].into_iter().chain(solutions.wrong.iter().map(|it| it.number)).collect();
    for &number in &numbers {
        suite.dir.write(solutions::file(number), suite.copy(&text, number))?;
    }
    let write_root = |numbers: &[usize]| suite.write_root(numbers, &compiling);
    let compiler = scaffold.compiler();
    let numbers = solutions::compile_dropping_broken(
        &compiler,
        &suite.dir,
        Target::PLAIN,
        numbers,
        write_root,
    )?;

    let (passing, time) = suite.on_reference(compiling)?;
    let failing = (0..tests.len()).filter(|test| !passing.contains(test));
    let failing: Vec<_> = failing.map(|test| &tests[test].path).collect();
    let samples = solutions
        .wrong
        .iter()
        .filter(|wrong| numbers.contains(&wrong.number) && !passing.is_empty());
    let (samples, mut missed) = (Vec::from_iter(samples), Vec::new());
    for wrong in &samples {
        if suite.run(wrong.number, &passing, 5 * time + SPARE_TIME)?.stop.is_none() {
            missed.push(&wrong.name);
        }
    }
    Ok(summarise(tests.len(), &failing, samples.len(), &missed))
}

/// Of so many `tests`, some are `failing` on the reference. Of so many `samples`, the rest `missed` some.
pub(super) fn summarise(
    tests: usize,
    failing: &[&String],
    samples: usize,
    missed: &[&String],
) -> CheckResult {
    let except = |names: &[&String]| {
        if names.is_empty() { String::new() } else { format!(" (not {})", some_of(names)) }
    };
    let (passing, caught) = (tests - failing.len(), samples - missed.len());
    let mut text =
        format!("own tests that pass on the reference: {passing} of {tests}{}", except(failing));
    let mut merit = passing as f64 / tests as f64;
    if samples > 0 {
        merit *= caught as f64 / samples as f64;
        let _ = write!(
            text,
            "; they catch {caught} of {}{}",
            count(samples, "wrong sample"),
            except(missed)
        );
    }
    CheckResult::new(merit, text)
}

/// Blanks the items that are `replaced`, and turns the tests into public functions. It moves no
/// line. Returns the new text and its tests.
fn prepare(
    outline: &Outline,
    replaced: &BTreeSet<String>,
    given: &GivenTypes,
) -> (String, Vec<StudentTest>) {
    let (mut blanks, mut opened, mut tests) =
        (Vec::<Range<usize>>::new(), BTreeSet::new(), Vec::new());
    let is_module = |item: &Item| outline.head(item).contains(&"mod");
    for item in &outline.items {
        let (attributes, start) = outline.attributes(item);
        let is_replaced = match outline.head(item).first() {
            Some(&"impl") => {
                item.names.iter().any(|name| replaced.contains(name) || given.has(name))
            }
            _ => {
                item.kind != ItemKind::Invocation
                    && item.names.first().is_some_and(|name| replaced.contains(name))
            }
        };
        if item.parent.is_none() && is_replaced {
            // Outer doc comments become plain comments. Inner doc comments at the top are kept.
            blanks.push(item.first.start..item.span.end);
            let (offset, before) =
                (item.span.start, &outline.text[item.span.start..item.first.start]);
            let comments = before.match_indices("///").chain(before.match_indices("/**"));
            blanks.extend(comments.map(|(at, _)| offset + at + 2..offset + at + 3));
            continue;
        }
        let is_ours = |words: &str| {
            ["test", "cfg(test)"].contains(&words)
                || ["should_panic", "ignore"].iter().any(|it| words.starts_with(it))
        };
        blanks.extend(attributes.iter().filter(|it| is_ours(&it.words)).map(|it| it.span.clone()));
        let is_test = matches!(item.kind, ItemKind::Function { .. })
            && outline.has_attribute(item, "test")
            && !outline.has_attribute(item, "ignore");
        if (is_test || is_module(item)) && !outline.text[start..].starts_with("pub") {
            opened.insert(start);
        }
        if is_test && outline.ancestry(item).skip(1).all(is_module) && tests.len() < MAX_TESTS {
            let mut path: Vec<_> =
                outline.ancestry(item).filter_map(|item| item.names.first().cloned()).collect();
            path.reverse();
            let should_panic = outline.has_attribute(item, "should_panic");
            tests.push(StudentTest { path: path.join("::"), should_panic });
        }
    }
    let mut bytes = outline.text.as_bytes().to_vec();
    for span in blanks {
        bytes[span].iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
    }
    let (mut text, mut from) = (String::new(), 0);
    for at in opened {
        text += &String::from_utf8_lossy(&bytes[std::mem::replace(&mut from, at)..at]);
        text += if bytes.get(at) == Some(&b' ') { "" } else { "pub " };
    }
    (text + &String::from_utf8_lossy(&bytes[from..]), tests)
}

/// Compiles one student's tests against the solutions, and runs them.
struct StudentSuite<'a> {
    scaffold: &'a Scaffold<'a>,
    runner: Runner<'a>,
    dir: BuildDir,
    tests: &'a [StudentTest],
}

impl StudentSuite<'_> {
    fn copy(&self, text: &str, number: usize) -> String {
        let module = &self.scaffold.assignment.calls.module;
        let text = solutions::with_paths_moved(text, number);
        format!("{text}\npub use {CRATE}::__{number}::r#{module}::*;")
    }

    /// Writes the crate root. Its Nth line runs `tests` on the Nth solution in `numbers`.
    fn write_root(&self, numbers: &[usize], tests: &[usize]) -> Result<()> {
        let assignment = self.scaffold.assignment;
        let module = &assignment.calls.module;
        let mut root = String::from("#![allow(warnings)] ");
        for &number in numbers {
            let import = |name: &String| format!("pub use {CRATE}::__{number}::r#{name};");
            let support: String =
                assignment.calls.support.iter().map(|it| import(&it.name)).collect();
            root += &solutions::declare_module(assignment, number, &support);
            root += &format!(" fn __on{number}(test: usize) {{ match test {{");
            for &test in tests {
                let StudentTest { path, should_panic } = &self.tests[test];
                let path = path.replace("::", "::r#");
                root +=
                    &format!(" {test} => __run(__{number}::r#{module}::r#{path}, {should_panic}),");
            }
            root += " _ => {} } }\n";
        }
        let arm = |number| format!("{number} => __on{number}(number % {MAX_TESTS}), ");
        let arms: String = numbers.iter().map(arm).collect();
        let _ = write!(
            root,
            "extern crate {CRATE}; extern crate {0}; {1}
            fn __dispatch(number: usize, call: &mut {0}::Call) {{ match number / {MAX_TESTS} {{ {arms}_ => {{}} }} call.result(&()) }}
            fn __run<T: std::process::Termination>(test: fn() -> T, should_panic: bool) {{
                let passes = std::panic::catch_unwind(|| test().report() == std::process::ExitCode::SUCCESS);
                assert!(passes.map_or(should_panic, |passes| passes && !should_panic));
            }}",
            names::HARNESS,
            shim::entry(),
        );
        self.dir.write(names::ROOT, root)
    }

    /// Removes the items of `text` that don't compile against the reference. Returns the rest and
    /// the indexes of the tests in it, or `None` if no test can be compiled.
    fn repair(&self, text: &str) -> Result<Option<(String, Vec<usize>)>> {
        // Repair places errors by their offsets, so it needs the text that is compiled.
        let text = solutions::with_paths_moved(text, 0);
        let mut repairs = Repairs::without_stubs(&text);
        let mut tests: Vec<_> = (0..self.tests.len()).collect();
        for _ in 0..MAX_ROUNDS {
            let repaired = repairs.text().replace("__0::", "");
            self.dir.write(solutions::file(0), self.copy(&repaired, 0))?;
            self.write_root(&[0], &tests)?;
            let errors = match self.scaffold.compiler().compile(&self.dir, Target::Check)? {
                CompileResult::Compiled { .. } | CompileResult::Denied(_) => {
                    return Ok((!tests.is_empty()).then_some((repaired, tests)));
                }
                CompileResult::Errors(errors) => errors,
                CompileResult::OverLimit(_) => break,
                CompileResult::Unexplained(how) => return Err(Error::Machine(how)),
            };
            let places =
                errors.iter().filter_map(|error| error.place_in(&solutions::file(0))).take(100);
            repairs.take_out(&Vec::from_iter(places.map(|place| {
                PlacedError::at(
                    place.offset,
                    Cause { kind: FaultKind::CompileError, message: Message::default() },
                )
            })));
            let left = repairs.text();
            tests.retain(|&test| {
                let name = self.tests[test].path.rsplit("::").next();
                name.is_some_and(|name| definition(&left, name).is_some())
            });
        }
        Ok(None)
    }

    fn run(&self, solution: usize, tests: &[usize], time: Duration) -> Result<Run> {
        let calls: Vec<_> = tests
            .iter()
            .map(|test| EncodedCall { number: solution * MAX_TESTS + test, arguments: Vec::new() })
            .collect();
        let limits = Limits {
            cpu_time: Time(time),
            memory: Bytes::mib(512),
            stack: Bytes::mib(64),
            output: Bytes::mib(16),
        };
        let path = self.dir.path(Target::PLAIN.library());
        let run = self.runner.run(&RunRequest::new(&path, self.dir.user, &calls, limits))?;
        match &run.stop {
            Some(Stop::Killed(why) | Stop::NotLoaded(why)) => Err(Error::Machine(why.clone())),
            _ => Ok(run),
        }
    }

    /// Returns the tests that pass on the reference, and the CPU time that they take together.
    fn on_reference(&self, mut pending: Vec<usize>) -> Result<(Vec<usize>, Duration)> {
        let (mut passing, mut used) = (Vec::new(), Duration::ZERO);
        for _ in 0..MAX_FAILURES {
            // Each run gets the full time, so that an endless test leaves time for the others.
            let run = self.run(0, &pending, MAX_CPU_TIME)?;
            used += if run.stop == Some(Stop::Asleep) { MAX_CPU_TIME } else { run.cpu };
            passing.extend(pending.drain(..run.results.len()));
            if pending.len() <= 1 || used > 3 * MAX_CPU_TIME {
                break;
            }
            pending.remove(0);
        }
        let again = self.run(0, &passing, MAX_CPU_TIME)?;
        passing.truncate(again.results.len());
        Ok((passing, again.cpu))
    }
}
