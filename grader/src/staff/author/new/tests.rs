//! A new assignment's first tests: one public and one secret for each function.

use std::fmt::Write;
use std::path::Path;

use super::calls;
use super::model::{Model, is_test};
use crate::assignment::{Assignment, Misfits, Signature, View, Visibility};
use crate::build::Builder;
use crate::error::{Error, Result};
use crate::files;
use crate::machine::Machine;
use crate::sandbox::Mode;
use crate::staff::author::oracle::Oracle;
use crate::units::Points;
use crate::value::{Given, Type, Value};

const HEADING: &str = "\
# These cases come from the model answer's examples and tests, or were made up from the types.
# Delete those whose input isn't legal. Add calls, and `grader bless` fills in their values.
";
/// Where the docs have no example, this many cases are public.
const FEWEST_PUBLIC: usize = 2;

const UNORDERED: &str = "compare = \"unordered\"\n";

pub struct Tests {
    pub public: String,
    pub secret: String,
    /// The functions that have too few cases for a secret test.
    pub untested: Vec<String>,
}

/// `folder` has the assignment without tests, and is only for trying calls.
pub fn of(model: &Model, functions: &[Signature], given: &Given, folder: &Path) -> Result<Tests> {
    let docs = model.text().lines().filter_map(|line| {
        ["///", "//!"].iter().find_map(|mark| line.trim_start().strip_prefix(mark))
    });
    // An apostrophe or a quote in prose would run on into the examples.
    let examples =
        Vec::from_iter(docs).join("\n").split("```").skip(1).step_by(2).collect::<String>();
    let own_tests: String =
        model.items.iter().filter(|item| is_test(item)).map(|item| model.written(item)).collect();
    let mut candidates = String::new();
    for function in functions {
        let (documented, tested) = (
            calls::written_in(&examples, function, given),
            calls::written_in(&own_tests, function, given),
        );
        let others = tested.into_iter().chain(calls::made_up(function, given));
        // A test for each call, so that they keep their order. Its points say whether it is an example.
        for (number, (call, points)) in
            documented.into_iter().map(|it| (it, 1)).chain(others.map(|it| (it, 0))).enumerate()
        {
            let _ = writeln!(
                candidates,
                "[[test]]\nname = \"{} {number}\"\npoints = {points}\ncases = [{{ call = {} }}]",
                function.name,
                quoted(call)
            );
        }
    }
    files::put(&folder.join("public/candidates.toml"), candidates + "\n# To be tried.")?;

    let assignment = Assignment::load_unblessed(folder, View::Staff, Misfits::Refused)?;
    let machine = Machine::open(Mode::Auto, &[])?;
    let builder = Builder::new(&machine, &assignment, None)?;
    let oracle = Oracle::new(&machine, &assignment, &builder, View::Staff)?;
    if let Some(error) = oracle.first_error() {
        return Err(Error::Unusable(format!(
            "the model answer doesn't compile in the grader\n{error}"
        )));
    }
    builder.vouch().map_err(|error| match error {
        Error::Unusable(message) => Error::Unusable(format!("{message}\nIf a type needs an `impl` that students would write, give them its methods with `--given`.")),
        other => other,
    })?;
    let mut tests = Tests { public: HEADING.into(), secret: HEADING.into(), untested: Vec::new() };
    for (function, signature) in functions.iter().enumerate() {
        let Tried { cases, documented, is_unordered } = Tried::of(function, &assignment, &oracle)?;
        let settings =
            [if is_unordered { UNORDERED } else { "" }, tolerance(signature, given)].concat();
        let line = |(call, mut answer): (String, Value)| {
            if let Value::List(items) = &mut answer
                && is_unordered
            {
                items.sort();
            }
            format!("  {{ call = {}, expect = {} }},\n", quoted(call), quoted(answer.to_string()))
        };
        let lines: Vec<_> = cases.into_iter().map(line).collect();
        let (public, secret) = lines.split_at(documented.max(FEWEST_PUBLIC).min(lines.len()));
        for (visibility, lines) in [(Visibility::Public, public), (Visibility::Secret, secret)]
            .into_iter()
            .filter(|(_, lines)| !lines.is_empty())
        {
            let file = if visibility == Visibility::Public {
                &mut tests.public
            } else {
                &mut tests.secret
            };
            let _ = write!(
                file,
                "\n[[test]]\nname = \"{}\"\npoints = 1\n{settings}cases = [\n{}]\n",
                signature.name,
                lines.concat()
            );
        }
        tests.untested.extend(
            (secret.is_empty() && !signature.parameters.is_empty()).then(|| signature.name.clone()),
        );
    }
    Ok(tests)
}

/// The different calls of one function that the model answer returns from.
#[derive(Default)]
struct Tried {
    cases: Vec<(String, Value)>,
    /// How many of the first are examples in the docs.
    documented: usize,
    is_unordered: bool,
}

impl Tried {
    fn of(function: usize, assignment: &Assignment, oracle: &Oracle) -> Result<Self> {
        let mut tried = Self::default();
        for test in assignment.tests.iter().filter(|test| test.function == function) {
            let call = assignment.exact_call_text(&test.cases[0]);
            let answer = || match oracle.answers(&test.cases, test.limits) {
                Err(Error::Unusable(_)) => Ok(None),
                answers => answers.map(|mut answers| answers.pop()),
            };
            if tried.cases.iter().all(|(other, _)| *other != call)
                && let Some(first) = answer()?
            {
                // A list that is made from a hash map comes in another order each time.
                if matches!(&first, Value::List(items) if items.len() > 1) {
                    tried.is_unordered |= answer()?.is_some_and(|second| second != first);
                }
                tried.documented += usize::from(test.points > Points::ZERO);
                tried.cases.push((call, first));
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
