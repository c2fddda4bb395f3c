//! Writes a new assignment's first tests: one public and one secret test for each function.

use std::fmt::Write;
use std::path::Path;

use super::calls;
use super::own_tests::OwnTest;
use crate::assignment::{Assignment, OnInvalid, Signature};
use crate::author::seeds::MIN_SEEDS;
use crate::kinds::calls::oracle::Oracle;
use crate::kinds::calls::{Builder, control};
use crate::model::error::{Error, Result};
use crate::model::test::View;
use crate::model::value::{GivenTypes, Type, Value};
use crate::os::files;
use crate::os::machine::Machine;
use crate::run::SEED;

/// This text begins with `##`, so that it stays a comment when `# ` is taken off every line.
const HEADING: &str = "\
## Cases that are commented out were made up, or come from a test that couldn't be run, so their
## input may not be legal. Uncomment those whose input is, with their test, and delete the others.
## Add calls, and `grader bless` fills in their values.
";
/// At least this many cases of a function are public, even if its docs have fewer examples.
const MIN_PUBLIC_CASES: usize = 2;

const UNORDERED: &str = "compare = \"unordered\"\n";

#[derive(Default)]
pub struct FirstTests {
    pub public: String,
    /// The text of the secret test file, which is empty if there is no secret case.
    pub secret: String,
    /// The functions that have too few cases for a secret test.
    pub untested: Vec<String>,
    pub unconfirmed: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum CallSource {
    /// The call is in a doc example that passes.
    Example,
    /// The input is legal, since the call is in a `#[test]` that passes or has no arguments.
    Legal,
    /// Only the author can say whether the input is legal.
    Unconfirmed,
}

/// Returns the calls to try, starting with the calls whose input is known to be legal.
fn candidates(
    function: &Signature,
    own: &[OwnTest],
    given: &GivenTypes,
) -> Vec<(String, CallSource)> {
    let written = |source: CallSource, is_wanted: fn(&OwnTest) -> bool| {
        let tests = own.iter().filter(move |test| is_wanted(test));
        let calls = tests.flat_map(|test| calls::written_in(&test.code, function, given));
        calls.map(move |call| (call, source))
    };
    let made_up =
        if function.parameters.is_empty() { CallSource::Legal } else { CallSource::Unconfirmed };
    written(CallSource::Example, |test| test.has_returned && test.path.is_none())
        .chain(written(CallSource::Legal, |test| test.has_returned && test.path.is_some()))
        .chain(written(made_up, |test| test.not_run.is_some()))
        .chain(calls::made_up(function, given).into_iter().map(|call| (call, made_up)))
        .collect()
}

/// Tries calls on the model answer, in `folder`: a temporary copy of the assignment with no tests.
pub fn of(
    own: &[OwnTest],
    functions: &[Signature],
    given: &GivenTypes,
    machine: &Machine,
    folder: &Path,
) -> Result<FirstTests> {
    let (mut file, mut sources) = (String::new(), Vec::new());
    // Each call gets a test of its own, so that the calls keep their order.
    for (call, source) in functions.iter().flat_map(|function| candidates(function, own, given)) {
        let (name, call) = (sources.len(), toml_edit::value(call));
        let _ = writeln!(
            file,
            "[[test]]\nname = \"{name}\"\npoints = 1\ncases = [{{ call = {call} }}]"
        );
        sources.push(source);
    }
    if sources.is_empty() {
        return Err(Error::Unusable(
            "no call could be made up for these types; give the model answer a `#[test]` or a doc \
             example that calls a function with literal arguments"
                .into(),
        ));
    }
    files::put(&folder.join("public/candidates.toml"), file)?;

    let assignment = Assignment::load_unblessed(folder, View::Staff, OnInvalid::Refuse)?;
    let builder = Builder::new(machine, &assignment, None)?;
    let oracle = Oracle::new(&builder, View::Staff)?;
    if let Some(error) = oracle.first_error() {
        let message = format!("the model answer doesn't compile in the grader\n{error}");
        return Err(Error::Unusable(message));
    }
    control::check_assignment(&builder.scaffold).map_err(|error| match error {
        Error::Unusable(message) => Error::Unusable(format!("{message}\nIf a type needs an `impl` that students would write, give them its methods with `--given`.")),
        other => other,
    })?;
    let mut tests = FirstTests::default();
    for (function, signature) in functions.iter().enumerate() {
        let (cases, is_unordered) = try_calls(function, &assignment, &sources, &oracle)?;
        let settings =
            [if is_unordered { UNORDERED } else { "" }, tolerance(signature, given)].concat();
        let count = |source| cases.iter().filter(|case| case.source == source).count();
        let (public, secret) =
            cases.split_at(count(CallSource::Example).max(MIN_PUBLIC_CASES).min(cases.len()));
        tests.public += &test_text(&signature.name, &settings, public);
        tests.secret += &test_text(&signature.name, &settings, secret);
        tests.unconfirmed += count(CallSource::Unconfirmed);
        if secret.is_empty() && !signature.parameters.is_empty() {
            tests.untested.push(signature.name.clone());
        }
    }
    for text in [&mut tests.public, &mut tests.secret].into_iter().filter(|it| !it.is_empty()) {
        text.insert_str(0, HEADING);
    }
    Ok(tests)
}

/// Returns one test as TOML. A test needs a case, so it is commented out if all its cases are.
fn test_text(name: &str, settings: &str, cases: &[TriedCall]) -> String {
    if cases.is_empty() {
        return String::new();
    }
    let mark = |is_unconfirmed: bool| if is_unconfirmed { "# " } else { "" };
    let whole = mark(cases.iter().all(|case| case.source == CallSource::Unconfirmed));
    let head = format!("[[test]]\nname = \"{name}\"\npoints = 1\n{settings}cases = [");
    let mut text = String::from("\n");
    text.extend(head.lines().map(|line| format!("{whole}{line}\n")));
    for TriedCall { call, answer, source } in cases {
        let prefix = mark(*source == CallSource::Unconfirmed);
        let (call, answer) = (toml_edit::value(call), toml_edit::value(answer.to_string()));
        let _ = writeln!(text, "{prefix}  {{ call = {call}, expect = {answer} }},");
    }
    text + whole + "]\n"
}

struct TriedCall {
    call: String,
    answer: Value,
    source: CallSource,
}

/// Returns the distinct calls of `function` for which the model answer returns a value, and whether
/// its results vary in order. `sources` has an entry for each of the assignment's tests.
fn try_calls(
    function: usize,
    assignment: &Assignment,
    sources: &[CallSource],
    oracle: &Oracle,
) -> Result<(Vec<TriedCall>, bool)> {
    let (mut cases, mut is_unordered) = (Vec::<TriedCall>::new(), false);
    let tests = assignment.calls.tests.iter().zip(sources);
    for (test, &source) in tests.filter(|(test, _)| test.function == function) {
        let call = assignment.calls.exact_call_text(&test.cases[0]);
        let answer = |seed| match oracle.answers_with_seed(&test.cases, test.common.limits, seed) {
            Err(Error::Unusable(_)) => Ok(None),
            answers => answers.map(|mut answers| answers.pop()),
        };
        if cases.iter().all(|other| other.call != call)
            && let Some(first) = answer(SEED)?
        {
            // A list that is made from a hash map comes in another order with another seed.
            if matches!(&first, Value::List(items) if items.len() > 1) {
                for seed in SEED + 1..=SEED + MIN_SEEDS {
                    is_unordered = is_unordered || answer(seed)?.is_some_and(|it| it != first);
                }
            }
            cases.push(TriedCall { call, answer: first, source });
        }
    }
    for case in cases.iter_mut().filter(|_| is_unordered) {
        if let Value::List(items) = &mut case.answer {
            items.sort();
        }
    }
    Ok((cases, is_unordered))
}

/// Returns the settings for comparing floats. Right answers that add in another order differ in
/// their last digits, and near 0 in all their digits.
fn tolerance(function: &Signature, given: &GivenTypes) -> &'static str {
    let mut types = vec![function.judged.clone()];
    let within = given.within(types.clone()).unwrap_or_default();
    types.extend(within.iter().flat_map(|ty| given.variants(ty)).flat_map(|it| it.fields));
    let has = |float: Type| types.iter().any(|ty| ty.has(&|part| *part == float));
    match (has(Type::F32), has(Type::F64)) {
        (true, _) => "tolerance = 1e-4\nabsolute_tolerance = 1e-5\n",
        (false, true) => "absolute_tolerance = 1e-9\n",
        (false, false) => "",
    }
}
