//! Asks a test's checker about a submission's results.

use super::judge::Objection;
use super::test_library::{self, TestLibrary};
use crate::assignment::{Case, Checker, CheckerInput};
use crate::model::error::{Error, Result};
use crate::model::text::shorten;
use crate::model::value::Value;
use crate::run::Run;

const MAX_REASON_CHARS: usize = 2000;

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
    let checked = library.run(calls)?;
    if let Some(stop) = &checked.stop {
        return Err(Error::Machine(format!(
            "{}: the checker `{}` failed, so there is no score. It {}",
            checker.origin.place(),
            checker.name,
            test_library::explain(stop, is_shown)
        )));
    }
    Ok(checked.results.iter().enumerate().find_map(|(index, outcome)| {
        let Value::Variant(_, fields) = outcome else { return None };
        // A checker returns a `Result`, and only its `Err` holds a string.
        let [Value::Str(why)] = &fields[..] else { return None };
        Some(Objection {
            case: (!sees_all).then_some(index),
            why: Some(shorten(why, MAX_REASON_CHARS)),
        })
    }))
}
