//! Mutation testing: which small changes to the reference do the tests let through?

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use toml::Spanned;

use super::ProgressFn;
use super::mutants::{self, Mutant};
use crate::assignment::{Assignment, AssignmentFile, CallTest, Origin, Rules, Version};
use crate::grade::Options;
use crate::kinds::calls::{Calls, TestRun};
use crate::kinds::programs::Programs;
use crate::kinds::rust_tests::RustTests;
use crate::kinds::{self, Kind, Turn};
use crate::model::error::{Error, Result};
use crate::model::submission::{SourceFile, Submission};
use crate::model::test::{Selection, View};
use crate::model::tree;
use crate::model::verdict::Verdict;
use crate::os::jobs;
use crate::os::machine::Machine;
use crate::os::sandbox::Mode;

const EQUIVALENT: &str = "equivalent.toml";

pub struct Audit {
    pub reference: Submission,
    pub caught: usize,
    /// How many mutants don't compile, and so say nothing about the tests.
    pub unviable: usize,
    /// How many mutants pass every test, but are listed by the author as equivalent.
    pub equivalent: usize,
    pub survivors: Vec<Mutant>,
    /// The file in which the author lists equivalent mutants.
    pub list_path: PathBuf,
    /// The `path:line` of each entry in the list that matches no surviving mutant.
    pub stale_entries: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct EquivalentList {
    #[serde(default, rename = "version")]
    _version: Version,
    #[serde(default)]
    mutant: Vec<EquivalentMutant>,
}

/// The author's explanation of why no test could tell one mutant from the reference.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct EquivalentMutant {
    function: String,
    was: String,
    now: String,
    why: Spanned<String>,
}

#[derive(PartialEq)]
enum MutantResult {
    Caught,
    Unviable,
    Survived,
}

pub fn audit(mut assignment: Assignment, progress: ProgressFn) -> Result<Audit> {
    let list_path = assignment.folder.join(EQUIVALENT);
    let mut entries = read_entries(&list_path)?;
    let reference = kinds::reference(&assignment)?;
    let machine = Machine::open(Mode::Auto, &assignment.private_files())?;
    let mut mutants = Vec::new();
    for (name, file) in reference.by_name().iter().filter(|(name, _)| tree::is_rust(name)) {
        mutants.extend(mutants::of(name, &file.text, &machine.scratch)?);
    }
    // The rules are turned off, since a mutant that breaks a rule says nothing about the tests.
    assignment.compile.rules = Rules::none();
    kinds::prepare(&mut assignment, &machine, &Selection::default(), View::Staff)?;
    let options = Options::new(View::Staff, NonZeroUsize::MIN);
    let setup = options.setup(&machine, &assignment, None);
    let has_calls = !assignment.calls.tests.is_empty();
    let calls = has_calls.then(|| Calls::new(setup)).transpose()?;
    let rust_tests = assignment.package.as_ref().map(|it| RustTests::new(setup, it)).transpose()?;
    let programs = Programs::new(setup)?;
    // The checks are left out, since how a mutant is laid out says nothing about the tests either.
    let grade = |submission: &Submission, changed: &str| {
        let mut result = MutantResult::Survived;
        if let Some(calls) = &calls {
            result = grade_calls(
                calls,
                &assignment,
                submission.file(&assignment.exercise.file)?,
                changed,
            )?;
        }
        for kind in rust_tests.iter().map(|it| it as &dyn Kind).chain([&programs as &dyn Kind]) {
            if result == MutantResult::Survived {
                result = grade_by(kind, submission)?;
            }
        }
        Ok(result)
    };
    if grade(&reference, "")? != MutantResult::Survived {
        let message = "the reference itself doesn't pass; `grader validate` shows why";
        return Err(Error::Unusable(message.into()));
    }

    let jobs = assignment.jobs_that_fit(jobs::cores());
    let on_done = |done| progress("Grading mutants", done, mutants.len());
    let results = jobs::map(&mutants, jobs, &on_done, |mutant| {
        let mut files = reference.by_name().clone();
        let path = files[&mutant.file].path.clone();
        files.insert(mutant.file.clone(), SourceFile::new(path, mutant.text.clone())?);
        grade(&assignment.submission(reference.path().into(), files), &mutant.function)
    })?;
    let (mut caught, mut unviable, mut equivalent, mut survivors) = (0, 0, 0, Vec::new());
    for (mutant, result) in mutants.into_iter().zip(results) {
        let entry = entries.iter().position(|(it, _)| {
            (&it.function, &it.was, &it.now) == (&mutant.function, &mutant.was, &mutant.now)
        });
        match (result, entry) {
            (MutantResult::Caught, _) => caught += 1,
            (MutantResult::Unviable, _) => unviable += 1,
            (MutantResult::Survived, None) => survivors.push(mutant),
            (MutantResult::Survived, Some(index)) => {
                entries.remove(index);
                equivalent += 1;
            }
        }
    }
    let stale_entries = entries.iter().map(|(_, origin)| origin.place()).collect();
    Ok(Audit { reference, caught, unviable, equivalent, survivors, list_path, stale_entries })
}

fn read_entries(path: &Path) -> Result<Vec<(EquivalentMutant, Origin)>> {
    if !path.exists() {
        return Ok(Vec::new());
    }
    let file = AssignmentFile::read(path, true)?;
    let with_origin = |entry: EquivalentMutant| {
        let origin = file.origin(entry.why.span());
        if entry.why.get_ref().trim().is_empty() {
            return Err(origin.mistake("say why no test could tell this mutant from the reference"));
        }
        Ok((entry, origin))
    };
    file.parse::<EquivalentList>()?.mutant.into_iter().map(with_origin).collect()
}

/// Runs tests until one fails. The `changed` function's tests go first, being likeliest to fail.
fn grade_calls(
    calls: &Calls,
    assignment: &Assignment,
    submission: &SourceFile,
    changed: &str,
) -> Result<MutantResult> {
    let tester = calls.tester(submission)?;
    if tester.executor.first_error().is_some() {
        return Ok(MutantResult::Unviable);
    }
    let mut tests: Vec<&CallTest> = assignment.calls.tests.iter().collect();
    tests.sort_by_key(|test| {
        (assignment.calls.functions[test.function].name != changed, test.common.limits.cpu_time)
    });
    for test in tests {
        if tester.run(test, TestRun::new(&test.cases, test.common.limits, false))?.is_err() {
            return Ok(MutantResult::Caught);
        }
    }
    Ok(MutantResult::Survived)
}

/// Runs tests until one fails. The public tests go first, so the secret ones are seldom built.
fn grade_by(tests: &dyn Kind, submission: &Submission) -> Result<MutantResult> {
    let session = tests.compile(submission)?;
    session.prepare()?;
    if !session.harmless_errors().is_empty() {
        return Ok(MutantResult::Unviable);
    }
    for (index, test) in tests.tests().into_iter().enumerate() {
        let turn = Turn { test: index, cpu_time: test.limits.cpu_time.0, is_shown: false };
        if session.judge(turn)?.verdict() != Verdict::Passed {
            return Ok(MutantResult::Caught);
        }
    }
    Ok(MutantResult::Survived)
}
