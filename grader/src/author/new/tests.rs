//! A new assignment's first tests: one public and one secret for each function.

use std::fmt::Write;
use std::path::Path;

use super::calls;
use super::own_tests::OwnTest;
use crate::assignment::{Assignment, OnInvalid, Signature};
use crate::author::seeds::LEAST_SEEDS;
use crate::kinds::calls::oracle::Oracle;
use crate::kinds::calls::{Builder, control};
use crate::model::error::{Error, Result};
use crate::model::test::View;
use crate::model::value::{Given, Type, Value};
use crate::os::files;
use crate::os::machine::Machine;
use crate::run::SEED;

/// Prose begins with `##`, so that taking `# ` off every line leaves it a comment.
const HEADING: &str = "\
## Cases that are commented out were made up, or come from a test that couldn't be run, so their
## input may not be legal. Uncomment those whose input is, with their test, and delete the others.
## Add calls, and `grader bless` fills in their values.
";
/// Where the docs have no example, this many cases are public.
const FEWEST_PUBLIC: usize = 2;

const UNORDERED: &str = "compare = \"unordered\"\n";

#[derive(Default)]
pub struct Tests {
    pub public: String,
    /// Empty if it would have no case.
    pub secret: String,
    /// The functions that have too few cases for a secret test.
    pub untested: Vec<String>,
    /// How many cases are commented out.
    pub unconfirmed: usize,
}

/// Where a call comes from.
#[derive(Clone, Copy, PartialEq)]
enum Source {
    /// A doc example that passes.
    Example,
    /// A `#[test]` that passes, or a function without parameters: its input is legal.
    Legal,
    /// Only the author can say whether its input is legal.
    Unconfirmed,
}

/// The calls to try, with those that are known to be legal first.
fn candidates(function: &Signature, own: &[OwnTest], given: &Given) -> Vec<(String, Source)> {
    let written = |source: Source, is_wanted: fn(&OwnTest) -> bool| {
        let tests = own.iter().filter(move |test| is_wanted(test));
        tests
            .flat_map(|test| calls::written_in(&test.code, function, given))
            .map(move |call| (call, source))
    };
    let made_up = if function.parameters.is_empty() { Source::Legal } else { Source::Unconfirmed };
    written(Source::Example, |test| test.has_returned && test.path.is_none())
        .chain(written(Source::Legal, |test| test.has_returned && test.path.is_some()))
        .chain(written(made_up, |test| test.not_run.is_some()))
        .chain(calls::made_up(function, given).into_iter().map(|call| (call, made_up)))
        .collect()
}

/// `folder` has the assignment without tests, and is only for trying calls.
pub fn of(
    own: &[OwnTest],
    functions: &[Signature],
    given: &Given,
    machine: &Machine,
    folder: &Path,
) -> Result<Tests> {
    let (mut file, mut sources) = (String::new(), Vec::new());
    // A test for each call, so that they keep their order.
    for (call, source) in functions.iter().flat_map(|function| candidates(function, own, given)) {
        let _ = writeln!(
            file,
            "[[test]]\nname = \"{}\"\npoints = 1\ncases = [{{ call = {} }}]",
            sources.len(),
            quoted(call)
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
        return Err(Error::Unusable(format!(
            "the model answer doesn't compile in the grader\n{error}"
        )));
    }
    control::check_assignment(&builder.scaffold).map_err(|error| match error {
        Error::Unusable(message) => Error::Unusable(format!("{message}\nIf a type needs an `impl` that students would write, give them its methods with `--given`.")),
        other => other,
    })?;
    let mut tests = Tests::default();
    for (function, signature) in functions.iter().enumerate() {
        let Tried { cases, is_unordered } = Tried::of(function, &assignment, &sources, &oracle)?;
        let settings =
            [if is_unordered { UNORDERED } else { "" }, tolerance(signature, given)].concat();
        let count = |source| cases.iter().filter(|case| case.source == source).count();
        let (public, secret) =
            cases.split_at(count(Source::Example).max(FEWEST_PUBLIC).min(cases.len()));
        tests.public += &test_text(&signature.name, &settings, public);
        tests.secret += &test_text(&signature.name, &settings, secret);
        tests.unconfirmed += count(Source::Unconfirmed);
        tests.untested.extend(
            (secret.is_empty() && !signature.parameters.is_empty()).then(|| signature.name.clone()),
        );
    }
    for text in [&mut tests.public, &mut tests.secret].into_iter().filter(|it| !it.is_empty()) {
        text.insert_str(0, HEADING);
    }
    Ok(tests)
}

/// A test needs a case, so one whose cases are all commented out is commented out whole.
fn test_text(name: &str, settings: &str, cases: &[TriedCall]) -> String {
    if cases.is_empty() {
        return String::new();
    }
    let mark = |is_unconfirmed: bool| if is_unconfirmed { "# " } else { "" };
    let whole = mark(cases.iter().all(|case| case.source == Source::Unconfirmed));
    let head = format!("[[test]]\nname = \"{name}\"\npoints = 1\n{settings}cases = [");
    let mut text = String::from("\n");
    text.extend(head.lines().map(|line| format!("{whole}{line}\n")));
    for TriedCall { call, answer, source } in cases {
        let _ = writeln!(
            text,
            "{}  {{ call = {}, expect = {} }},",
            mark(*source == Source::Unconfirmed),
            quoted(call.clone()),
            quoted(answer.to_string())
        );
    }
    text + whole + "]\n"
}

struct TriedCall {
    call: String,
    answer: Value,
    source: Source,
}

/// The different calls of one function that the model answer returns from.
#[derive(Default)]
struct Tried {
    cases: Vec<TriedCall>,
    is_unordered: bool,
}

impl Tried {
    /// `sources` has an entry for each of the assignment's tests.
    fn of(
        function: usize,
        assignment: &Assignment,
        sources: &[Source],
        oracle: &Oracle,
    ) -> Result<Self> {
        let mut tried = Self::default();
        let tests = assignment.calls.tests.iter().zip(sources);
        for (test, &source) in tests.filter(|(test, _)| test.function == function) {
            let call = assignment.calls.exact_call_text(&test.cases[0]);
            let answer =
                |seed| match oracle.answers_with_seed(&test.cases, test.common.limits, seed) {
                    Err(Error::Unusable(_)) => Ok(None),
                    answers => answers.map(|mut answers| answers.pop()),
                };
            if tried.cases.iter().all(|other| other.call != call)
                && let Some(first) = answer(SEED)?
            {
                // A list that is made from a hash map comes in another order with another seed.
                if matches!(&first, Value::List(items) if items.len() > 1) {
                    for seed in SEED + 1..=SEED + LEAST_SEEDS {
                        tried.is_unordered =
                            tried.is_unordered || answer(seed)?.is_some_and(|other| other != first);
                    }
                }
                tried.cases.push(TriedCall { call, answer: first, source });
            }
        }
        for case in tried.cases.iter_mut().filter(|_| tried.is_unordered) {
            if let Value::List(items) = &mut case.answer {
                items.sort();
            }
        }
        Ok(tried)
    }
}

/// Right answers that add in another order differ in their last digits, which near 0 is all of them.
fn tolerance(function: &Signature, given: &Given) -> &'static str {
    let mut types = vec![function.judged.clone()];
    let within = given.within(types.clone()).unwrap_or_default();
    types
        .extend(within.iter().flat_map(|ty| given.variants(ty)).flat_map(|variant| variant.fields));
    let has = |float: Type| types.iter().any(|ty| ty.has(&|part| *part == float));
    match (has(Type::F32), has(Type::F64)) {
        (true, _) => "tolerance = 1e-4\nabsolute_tolerance = 1e-5\n",
        (false, true) => "absolute_tolerance = 1e-9\n",
        (false, false) => "",
    }
}

pub fn quoted(text: String) -> toml_edit::Value {
    text.into()
}
