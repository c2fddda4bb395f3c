//! Asks a test's checker about a submission's results.

use super::judge::Objection;
use super::test_library::TestLibrary;
use crate::assignment::{Case, Checker, CheckerInput};
use crate::model::error::Result;
use crate::model::value::Value;
use crate::run::Run;

/// Returns the checker's first objection. Unless `is_shown` is set, an error won't quote the test.
pub fn objection(
    library: &TestLibrary,
    checker: &Checker,
    cases: &[Case],
    run: &Run,
    is_shown: bool,
) -> Result<Option<Objection>> {
    let mut calls = Vec::new();
    for (case, result) in cases.iter().zip(&run.results) {
        let values = case.arguments.iter().chain([result]).chain(&case.expected);
        calls.push((&checker.routines[&case.instance], Vec::from_iter(values.cloned())));
    }
    let Some(&(first, _)) = calls.first() else { return Ok(None) };
    let sees_all = checker.input == CheckerInput::AllCases;
    if sees_all {
        if run.stop.is_some() {
            return Ok(None);
        }
        let all = calls.into_iter().map(|(_, values)| Value::Tuple(values)).collect();
        calls = vec![(first, vec![Value::List(all)])];
    }
    let found = library.check(&checker.name, &checker.origin, calls, is_shown)?;
    Ok(found.map(|(index, why)| Objection { case: (!sees_all).then_some(index), why: Some(why) }))
}
