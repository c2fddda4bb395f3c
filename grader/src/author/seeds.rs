//! Finds the tests that the reference passes only in one order of its hash maps.
//!
//! Every grading in the sandbox has the same order. But the order may differ on a student's own
//! machine, in a right answer that fills its map differently, or with another version of Rust.

use std::time::{Duration, Instant};

use crate::assignment::{Assignment, CallTest};
use crate::grade::Options;
use crate::kinds::calls::{Calls, TestRun};
use crate::model::error::Result;
use crate::model::submission::SourceFile;
use crate::model::test::View;
use crate::os::jobs;
use crate::os::machine::Machine;
use crate::render::words;
use crate::run::SEED;

/// An order-dependent test passes with at most half of all seeds, as when a set has two elements.
/// With this many seeds, only one such test in 65,000 goes unnoticed.
pub const MIN_SEEDS: u64 = 16;
/// A quick test gets more seeds, in case the order matters only now and then.
const MAX_SEEDS: u64 = 200;
const TIME_FOR_MORE: Duration = Duration::from_millis(500);

/// Returns a message for each test that the reference fails with some other seed.
pub fn order_dependent(
    machine: &Machine,
    assignment: &Assignment,
    reference: &SourceFile,
) -> Result<Vec<String>> {
    let mut texts = assignment.calls.modules().map(|module| &module.text).chain([&reference.text]);
    if !texts.any(|text| text.contains("Hash") || text.contains("RandomState")) {
        return Ok(Vec::new());
    }
    let options = Options::new(View::Staff, jobs::cores());
    let calls = Calls::new(options.setup(machine, assignment, None))?;
    let tester = calls.tester(reference)?;
    let try_seeds = |test: &CallTest| {
        let start = Instant::now();
        let has_time = |&number: &u64| number <= MIN_SEEDS || start.elapsed() < TIME_FOR_MORE;
        for number in (1..=MAX_SEEDS).take_while(has_time) {
            let task = TestRun {
                seed: SEED + number,
                ..TestRun::new(&test.cases, test.common.limits, true)
            };
            if let Err(failure) = tester.run(test, task)? {
                let case = &test.cases[failure.cases.start];
                return Ok(Some(format!(
                    "{}: with hash maps in another order, {} fails: {}\n\
                     Sort the result, or accept any order with `compare = \"unordered\"` or a checker.",
                    case.origin.place(),
                    test.common.name,
                    words(failure.reason.verdict())
                )));
            }
        }
        Ok(None)
    };
    let jobs = assignment.jobs_that_fit(options.jobs);
    let problems = jobs::map(&assignment.calls.tests, jobs, &|_| (), try_seeds)?;
    Ok(problems.into_iter().flatten().collect())
}
