//! Mutation testing: which small changes to the reference do the tests let through?

use std::num::NonZeroUsize;
use std::path::PathBuf;

use serde::Deserialize;
use toml::Spanned;

pub use super::mutants::Mutant;
use super::{Progress, mutants};
use crate::assignment::{Assignment, AssignmentFile, CallTest, Origin, Rules, Version};
use crate::grade::Options;
use crate::kinds::calls::oracle::reference;
use crate::kinds::calls::{Calls, Task, generate};
use crate::model::error::{Error, Result};
use crate::model::submission::SourceFile;
use crate::model::test::{Selection, View};
use crate::os::jobs;
use crate::os::machine::Machine;
use crate::os::sandbox::Mode;

const EQUIVALENT: &str = "equivalent.toml";

pub struct Audit {
    pub reference: SourceFile,
    pub caught: usize,
    /// They don't compile, so they say nothing about the tests.
    pub unviable: usize,
    /// Survivors that the author has explained.
    pub equivalent: usize,
    pub survivors: Vec<Mutant>,
    /// Where the explanations are kept.
    pub list: PathBuf,
    /// The places of those that fit no survivor.
    pub stale: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct List {
    #[serde(default, rename = "version")]
    _version: Version,
    #[serde(default)]
    mutant: Vec<Excuse>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Excuse {
    function: String,
    was: String,
    now: String,
    why: Spanned<String>,
}

#[derive(PartialEq)]
enum Fate {
    Caught,
    Unviable,
    Survived,
}

pub fn audit(mut assignment: Assignment, progress: Progress) -> Result<Audit> {
    let list = assignment.folder.join(EQUIVALENT);
    let mut excuses = excuses(&list)?;
    let reference = reference(&assignment)?;
    let machine = Machine::open(Mode::Auto, &assignment.private_files())?;
    let mutants = mutants::of(&reference.text, &machine.scratch)?;
    // A mutant that a rule stops would show nothing about the tests.
    assignment.compile.rules = Rules::none();
    generate::cases(&mut assignment, &machine, &Selection::default(), View::Staff)?;
    let options = Options::new(View::Staff, NonZeroUsize::MIN);
    let calls = Calls::new(options.setup(&machine, &assignment, None))?;
    if fate(&calls, &assignment, &reference, "")? != Fate::Survived {
        return Err(Error::Unusable(
            "the reference itself doesn't pass; `grader validate` shows why".into(),
        ));
    }

    let fates = jobs::map(
        &mutants,
        assignment.jobs_that_fit(jobs::cores()),
        &|done| progress("Grading mutants", done, mutants.len()),
        |mutant| {
            let submission = SourceFile::new(reference.path.clone(), mutant.text.clone())?;
            fate(&calls, &assignment, &submission, &mutant.function)
        },
    )?;
    let count = |wanted: Fate| fates.iter().filter(|fate| **fate == wanted).count();
    let mut survivors = Vec::new();
    for (mutant, _) in mutants.into_iter().zip(&fates).filter(|(_, fate)| **fate == Fate::Survived)
    {
        let fits = |(it, _): &(Excuse, Origin)| {
            (&it.function, &it.was, &it.now) == (&mutant.function, &mutant.was, &mutant.now)
        };
        match excuses.iter().position(fits) {
            Some(index) => drop(excuses.remove(index)),
            None => survivors.push(mutant),
        }
    }
    Ok(Audit {
        reference,
        caught: count(Fate::Caught),
        unviable: count(Fate::Unviable),
        equivalent: count(Fate::Survived) - survivors.len(),
        survivors,
        list,
        stale: excuses.iter().map(|(_, origin)| origin.place()).collect(),
    })
}

fn excuses(path: &std::path::Path) -> Result<Vec<(Excuse, Origin)>> {
    if !path.exists() {
        return Ok(Vec::new());
    }
    let file = AssignmentFile::read(path, true)?;
    let placed = |excuse: Excuse| {
        let origin = file.origin(excuse.why.span());
        if excuse.why.get_ref().trim().is_empty() {
            return Err(origin.mistake("say why no test could tell this mutant from the reference"));
        }
        Ok((excuse, origin))
    };
    file.parse::<List>()?.mutant.into_iter().map(placed).collect()
}

/// It stops at the first test that fails, and so begins with those of the `changed` function.
fn fate(
    calls: &Calls,
    assignment: &Assignment,
    submission: &SourceFile,
    changed: &str,
) -> Result<Fate> {
    let tester = calls.tester(submission)?;
    if tester.executor.first_error().is_some() {
        return Ok(Fate::Unviable);
    }
    let mut tests: Vec<&CallTest> = assignment.calls.tests.iter().collect();
    tests.sort_by_key(|test| {
        (assignment.calls.functions[test.function].name != changed, test.common.limits.cpu_time)
    });
    for test in tests {
        if tester.run(test, Task::new(&test.cases, test.common.limits, false))?.is_err() {
            return Ok(Fate::Caught);
        }
    }
    Ok(Fate::Survived)
}
