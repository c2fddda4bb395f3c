//! Runs a student's own `#[test]`s on other solutions: they should pass on the reference,
//! and fail on the wrong samples. The student's file is compiled once for each solution,
//! with that solution's functions in place of its own, so the tests keep their helpers.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::ops::Range;
use std::time::Duration;

use super::outline::Outline;
use super::solutions::{self, CRATE, Solutions};
use super::{Finding, some_of};
use crate::compile::items::{Item, Kind};
use crate::compile::repair::{Cause, Complaint, Repairs};
use crate::compile::{BuildDir, CompileResult, Target, names};
use crate::kinds::calls::Scaffold;
use crate::kinds::calls::codegen::shim;
use crate::model::error::{Error, Result};
use crate::model::fault::Message;
use crate::model::test::Limits;
use crate::model::text::count;
use crate::model::units::{Bytes, Time};
use crate::model::value::Given;
use crate::run::{Call, Request, Run, Runner, Stop};

const MAX_TESTS: usize = 200;
const MAX_ROUNDS: usize = 8;
/// For all of a student's tests on the reference.
const TIME: Duration = Duration::from_secs(3);
/// Of the tests on the reference, this many may fail before the rest are given up.
const MAX_FAILURES: usize = 20;
/// On a wrong sample the tests get this, and five times what they took on the reference.
const SPARE_TIME: Duration = Duration::from_millis(500);

struct OwnTest {
    /// From the file's module.
    path: String,
    should_panic: bool,
}

pub(super) fn examine(solutions: &Solutions, outline: &Outline) -> Result<Finding> {
    let (text, tests) =
        prepare(outline, &solutions.replaced, &solutions.scaffold.assignment.calls.given);
    if tests.is_empty() {
        return Ok(Finding::new(0.0, "it has no `#[test]`"));
    }
    let Solutions { scaffold, .. } = solutions;
    let bench = Bench {
        scaffold,
        runner: Runner::new(scaffold.machine),
        dir: scaffold.dir()?,
        tests: &tests,
    };
    bench.dir.write(solutions::TARGET.library(), &solutions.library)?;
    let all = count(tests.len(), "test");
    let Some((text, compiling)) = bench.repair(&text)? else {
        return Ok(Finding::new(0.0, format!("its {all} can't be compiled against the reference")));
    };
    for number in [0].into_iter().chain(solutions.wrong.iter().map(|wrong| wrong.number)) {
        bench.dir.write(solutions::file(number), bench.copy(&text, number))?;
    }
    let numbers = [0].into_iter().chain(solutions.wrong.iter().map(|wrong| wrong.number)).collect();
    let numbers = solutions::compile_most(
        &scaffold.compiler(),
        &bench.dir,
        Target::PLAIN,
        numbers,
        |numbers| bench.write_root(numbers, &compiling),
    )?;

    let (passing, time) = bench.on_reference(compiling)?;
    let failing: Vec<_> = (0..tests.len())
        .filter(|test| !passing.contains(test))
        .map(|test| &tests[test].path)
        .collect();
    let mut text =
        format!("own tests that pass on the reference: {} of {}", passing.len(), tests.len());
    if !failing.is_empty() {
        let _ = write!(text, " (not {})", some_of(&failing));
    }
    let mut merit = passing.len() as f64 / tests.len() as f64;
    let tried: Vec<_> =
        solutions.wrong.iter().filter(|wrong| numbers.contains(&wrong.number)).collect();
    if !tried.is_empty() && !passing.is_empty() {
        let mut missed = Vec::new();
        for wrong in &tried {
            if bench.run(wrong.number, &passing, 5 * time + SPARE_TIME)?.stop.is_none() {
                missed.push(&wrong.name);
            }
        }
        let caught = tried.len() - missed.len();
        merit *= caught as f64 / tried.len() as f64;
        let _ = write!(text, "; they catch {caught} of {}", count(tried.len(), "wrong sample"));
        if !missed.is_empty() {
            let _ = write!(text, " (not {})", some_of(&missed));
        }
    }
    Ok(Finding::new(merit, text))
}

/// The file without what is `replaced`, and with its tests as public functions. No line moves.
fn prepare(
    outline: &Outline,
    replaced: &BTreeSet<String>,
    given: &Given,
) -> (String, Vec<OwnTest>) {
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
                item.kind != Kind::Invocation
                    && item.names.first().is_some_and(|name| replaced.contains(name))
            }
        };
        if item.parent.is_none() && is_replaced {
            // Inner doc comments may come before the first item.
            blanks.push(item.first.start..item.span.end);
            let comments = outline.text[item.span.start..item.first.start]
                .match_indices("///")
                .chain(outline.text[item.span.start..item.first.start].match_indices("/**"));
            blanks
                .extend(comments.map(|(at, _)| item.span.start + at + 2..item.span.start + at + 3));
            continue;
        }
        let is_ours = |words: &str| {
            ["test", "cfg(test)"].contains(&words)
                || ["should_panic", "ignore"].iter().any(|it| words.starts_with(it))
        };
        blanks.extend(attributes.iter().filter(|it| is_ours(&it.words)).map(|it| it.span.clone()));
        let is_test = matches!(item.kind, Kind::Function { .. })
            && outline.has_attribute(item, "test")
            && !outline.has_attribute(item, "ignore");
        if (is_test || is_module(item)) && !outline.text[start..].starts_with("pub") {
            opened.insert(start);
        }
        if is_test && outline.lineage(item).skip(1).all(is_module) && tests.len() < MAX_TESTS {
            let mut path: Vec<_> =
                outline.lineage(item).filter_map(|item| item.names.first().cloned()).collect();
            path.reverse();
            tests.push(OwnTest {
                path: path.join("::"),
                should_panic: outline.has_attribute(item, "should_panic"),
            });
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

struct Bench<'a> {
    scaffold: &'a Scaffold<'a>,
    runner: Runner<'a>,
    dir: BuildDir,
    tests: &'a [OwnTest],
}

impl Bench<'_> {
    fn copy(&self, text: &str, number: usize) -> String {
        let module = &self.scaffold.assignment.exercise.module;
        format!("{}\npub use {CRATE}::__{number}::r#{module}::*;", solutions::rehomed(text, number))
    }

    /// Line N calls the tests on the Nth of `numbers`.
    fn write_root(&self, numbers: &[usize], tests: &[usize]) -> Result<()> {
        let (assignment, mut root) =
            (self.scaffold.assignment, String::from("#![allow(warnings)] "));
        for &number in numbers {
            let support: String = assignment
                .calls
                .support
                .iter()
                .map(|it| format!("pub use {CRATE}::__{number}::r#{};", it.name))
                .collect();
            let _ = write!(
                root,
                "{} fn __on{number}(test: usize) {{ match test {{",
                solutions::home(assignment, number, &support)
            );
            for &test in tests {
                let OwnTest { path, should_panic } = &self.tests[test];
                let _ = write!(
                    root,
                    " {test} => __run(__{number}::r#{}::r#{}, {should_panic}),",
                    assignment.exercise.module,
                    path.replace("::", "::r#")
                );
            }
            root += " _ => {} } }\n";
        }
        let arms: String = numbers
            .iter()
            .map(|number| format!("{number} => __on{number}(number % {MAX_TESTS}), "))
            .collect();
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

    /// What compiles of `text`, and the tests that are left in it. `None` if that is nothing.
    fn repair(&self, text: &str) -> Result<Option<(String, Vec<usize>)>> {
        // Repair places errors by their offsets, so it needs the text that is compiled.
        let text = solutions::rehomed(text, 0);
        let mut repairs = Repairs::without_stubs(&text);
        let mut tests: Vec<_> = (0..self.tests.len()).collect();
        for _ in 0..MAX_ROUNDS {
            let repaired = repairs.text().replace("__0::", "");
            self.dir.write(solutions::file(0), self.copy(&repaired, 0))?;
            self.write_root(&[0], &tests)?;
            let errors = match self.scaffold.compiler().compile(&self.dir, Target::Check)? {
                CompileResult::Compiled { .. } | CompileResult::Denied(_) if tests.is_empty() => {
                    break;
                }
                CompileResult::Compiled { .. } | CompileResult::Denied(_) => {
                    return Ok(Some((repaired, tests)));
                }
                CompileResult::Errors(errors) => errors,
                CompileResult::OverLimit(_) => break,
                CompileResult::Unexplained(how) => return Err(Error::Machine(how)),
            };
            let places =
                errors.iter().filter_map(|error| error.place_in(&solutions::file(0))).take(100);
            repairs.mend(&Vec::from_iter(places.map(|place| {
                Complaint::at(place.offset, Cause { is_unsafe: false, message: Message::default() })
            })));
            let left = repairs.text();
            tests.retain(|&test| {
                self.tests[test]
                    .path
                    .rsplit("::")
                    .next()
                    .is_some_and(|name| crate::model::submission::definition(&left, name).is_some())
            });
        }
        Ok(None)
    }

    fn run(&self, solution: usize, tests: &[usize], time: Duration) -> Result<Run> {
        let calls: Vec<_> = tests
            .iter()
            .map(|test| Call { number: solution * MAX_TESTS + test, arguments: Vec::new() })
            .collect();
        let limits = Limits {
            cpu_time: Time(time),
            memory: Bytes::mib(512),
            stack: Bytes::mib(64),
            output: Bytes::mib(16),
        };
        let path = self.dir.path(Target::PLAIN.library());
        let run = self.runner.run(&Request::new(&path, self.dir.user, &calls, limits))?;
        match &run.stop {
            Some(Stop::Killed(why) | Stop::NotLoaded(why)) => Err(Error::Machine(why.clone())),
            _ => Ok(run),
        }
    }

    /// The tests that pass, and the time that they take.
    fn on_reference(&self, mut pending: Vec<usize>) -> Result<(Vec<usize>, Duration)> {
        let (mut passing, mut used) = (Vec::new(), Duration::ZERO);
        for _ in 0..MAX_FAILURES {
            // One endless test leaves the others their time.
            let run = self.run(0, &pending, TIME)?;
            used += if run.stop == Some(Stop::Asleep) { TIME } else { run.cpu };
            passing.extend(pending.drain(..run.results.len()));
            if pending.len() <= 1 || used > 3 * TIME {
                break;
            }
            pending.remove(0);
        }
        let again = self.run(0, &passing, TIME)?;
        passing.truncate(again.results.len());
        Ok((passing, again.cpu))
    }
}
