//! Finds a spare case to show a student who fails only secret tests. Spare cases earn no points,
//! and are in no secret test.

use super::executor::TestRun;
use super::judge::{CaseFailure, TestResult};
use super::results::StoredResults;
use super::tester::CaseTester;
use crate::assignment::CallTest;
use crate::model::digest::Digest;
use crate::model::error::{Error, Result};
use crate::model::judgement::{Counterexample, FailedCase};

/// This many tests of a function are tried. Each may take its whole time, twice.
const MAX_TESTS: usize = 3;

/// Returns the first of `tests` that has a failing spare case, and that case. The tests all belong
/// to one function. Failed tests come first, and each has the key of its stored results.
pub fn find<'t>(
    tester: &CaseTester,
    results: &StoredResults,
    tests: impl Iterator<Item = (&'t CallTest, Option<&'t Digest>)>,
) -> Result<Option<(&'t CallTest, Counterexample)>> {
    for (test, key) in tests.filter(|(test, _)| !test.spare_cases.is_empty()).take(MAX_TESTS) {
        match results.recall(key, "spare cases", || run_spare_cases(tester, test)) {
            Ok(Err(failure)) => {
                // A secret test's hint may give its cases away.
                let case = tester.describe(test, &test.spare_cases, &failure)?;
                let (verdict, case) = (failure.reason.verdict(), FailedCase { hint: None, ..case });
                return Ok(Some((test, Counterexample { verdict, case })));
            }
            // The grade stands even if a checker fails on a spare case.
            Ok(Ok(_)) | Err(Error::Machine(_)) => {}
            Err(error) => return Err(error),
        }
    }
    Ok(None)
}

fn run_spare_cases(tester: &CaseTester, test: &CallTest) -> Result<TestResult> {
    let (cases, limits) = (&test.spare_cases, test.common.limits);
    let Err(first) = tester.run(test, TestRun::new(cases, limits, false))? else {
        return Ok(Ok(Vec::new()));
    };
    // The failing case is run again alone, since the cases before it may have used up the time.
    let alone = tester.run(test, TestRun::new(&cases[first.cases.clone()], limits, true))?;
    Ok(alone.map_err(|failure| CaseFailure { cases: first.cases, ..*failure }.into()))
}
