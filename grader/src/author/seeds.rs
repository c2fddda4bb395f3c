//! Finds the tests that the reference passes only in one order of its hash maps.
//!
//! Every grading in the sandbox has the same order. But a student's own machine may not, nor does
//! a right answer that fills its map differently, or another version of Rust.

use std::time::{Duration, Instant};

use crate::assignment::{Assignment, Test};
use crate::grade::{Grader, Options};
use crate::model::error::Result;
use crate::model::submission::Submission;
use crate::os::jobs;
use crate::os::machine::Machine;
use crate::render::words;
use crate::run::{Request, SEED};

/// A test that depends on the order passes half the time at worst, as with a set of two. After
/// this many seeds, one such test in 65,000 is missed.
pub const LEAST_SEEDS: u64 = 16;
/// A quick test gets more, for an order that matters only now and then.
const MOST_SEEDS: u64 = 200;
const TIME_FOR_MORE: Duration = Duration::from_millis(500);

/// A sentence for each such test.
pub fn order_dependent(
    machine: &Machine,
    assignment: &Assignment,
    reference: &Submission,
) -> Result<Vec<String>> {
    let mut texts = assignment.modules().map(|module| &module.text).chain([&reference.text]);
    if !texts.any(|text| text.contains("Hash") || text.contains("RandomState")) {
        return Ok(Vec::new());
    }
    let options = Options::for_staff(jobs::cores());
    let grader = Grader::new(machine, assignment, &options, None)?;
    let build = grader.build(reference)?;
    let try_seeds = |test: &Test| {
        let (Ok(library), start) = (build.library_for(test.function)?, Instant::now()) else {
            return Ok(None);
        };
        let has_time = |&number: &u64| number <= LEAST_SEEDS || start.elapsed() < TIME_FOR_MORE;
        for number in (1..=MOST_SEEDS).take_while(has_time) {
            let request =
                Request { seed: SEED + number, ..Request::new(&test.cases, test.limits, true) };
            if let Err(failure) = grader.run(library, test, request)? {
                let case = &test.cases[failure.cases.start];
                return Ok(Some(format!(
                    "{}: with hash maps in another order, {} fails: {}\n\
                     Sort the result, or accept any order with `compare = \"unordered\"` or a checker.",
                    case.origin.place(),
                    test.name,
                    words(failure.mistake.verdict())
                )));
            }
        }
        Ok(None)
    };
    let jobs = assignment.jobs_that_fit(options.jobs);
    Ok(jobs::map(&assignment.tests, jobs, &|_| (), try_seeds)?.into_iter().flatten().collect())
}
