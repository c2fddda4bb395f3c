//! A new assignment's first tests: one public and one secret for each function.

use std::collections::BTreeSet;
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
use crate::value::Given;

const HEADING: &str = "\
# These cases come from the model answer's examples and tests, or were made up from the types.
# Delete those whose input isn't legal. Add calls, and `grader bless` fills in their values.
";
/// Where the docs have no example, this many cases are public.
const FEWEST_PUBLIC: usize = 2;

pub struct Tests {
    pub public: String,
    pub secret: String,
    /// The functions that the model answer returned from for no call.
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
    let mut tests = Tests { public: HEADING.into(), secret: HEADING.into(), untested: Vec::new() };
    for (function, signature) in functions.iter().enumerate() {
        let (mut lines, mut documented, mut seen) = (Vec::new(), 0, BTreeSet::new());
        for test in assignment.tests.iter().filter(|test| test.function == function) {
            let call = assignment.exact_call_text(&test.cases[0]);
            match oracle.answers(&test.cases, test.limits) {
                Ok(answers) if seen.insert(call.clone()) => {
                    documented += test.points.as_f64() as usize;
                    lines.push(format!(
                        "  {{ call = {}, expect = {} }},\n",
                        quoted(call),
                        quoted(answers[0].to_string())
                    ));
                }
                Ok(_) | Err(Error::Unusable(_)) => {}
                Err(error) => return Err(error),
            }
        }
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
                "\n[[test]]\nname = \"{}\"\npoints = 1\ncases = [\n{}]\n",
                signature.name,
                lines.concat()
            );
        }
        tests.untested.extend(lines.is_empty().then(|| signature.name.clone()));
    }
    Ok(tests)
}

pub fn quoted(text: String) -> toml_edit::Value {
    text.into()
}
