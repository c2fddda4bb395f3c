//! Gives tests the cases of their generators, with the reference's answers.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use super::builder::Builder;
use super::oracle::{Oracle, reference};
use super::test_library::{self, TestLibrary};
use crate::assignment::{Assignment, CallTest, Case, CheckerInput, Generator};
use crate::model::digest::Digest;
use crate::model::error::{Error, Result};
use crate::model::test::{Limits, Selection, View};
use crate::model::units::Time;
use crate::model::value::{Int, Type, Value, wire};
use crate::os::cache::GRADER_VERSION;
use crate::os::machine::Machine;

/// This many spare cases are drawn for each test. Repeats and overlong cases are dropped.
const SPARE_DRAWS: u64 = 200;
const LONGEST_SPARE_CALL: usize = 200;

/// Generates the cases of the tests in `selection`, and of the other tests of the same functions,
/// since a spare case must differ from all secret cases.
pub fn cases(
    assignment: &mut Assignment,
    machine: &Machine,
    selection: &Selection,
    view: View,
) -> Result<()> {
    let is_in_view = |test: &CallTest| selection.has_visibility_of(&test.common);
    let selected = assignment.calls.tests.iter().filter(|test| selection.includes(&test.common));
    let functions: BTreeSet<_> = selected.map(|test| test.function).collect();
    let is_wanted = |test: &CallTest| {
        test.generator.is_some() && is_in_view(test) && functions.contains(&test.function)
    };
    if !assignment.calls.tests.iter().any(is_wanted) {
        return Ok(());
    }
    let needs_reference = |test: &CallTest| test.generator.is_some() && test.has_expected_values();
    let model = if assignment.calls.tests.iter().any(needs_reference) {
        reference(assignment)?.text
    } else {
        String::new()
    };
    assignment.fingerprint = Digest::of(&[assignment.fingerprint.as_str(), &model]);

    let generated = generate_all(machine, assignment, view, &model, is_wanted)?;
    for (test, generated) in assignment.calls.tests.iter_mut().zip(generated) {
        if let Some((generator, Generated { cases, spare_cases })) =
            test.generator.as_mut().zip(generated)
        {
            generator.has_run = true;
            test.cases.extend(cases);
            test.spare_cases.extend(spare_cases);
            test.arrange();
        }
    }
    drop_secret_spare_cases(assignment);
    Ok(())
}

/// Returns an entry for each of the assignment's tests.
fn generate_all(
    machine: &Machine,
    assignment: &Assignment,
    view: View,
    model: &str,
    is_wanted: impl Fn(&CallTest) -> bool,
) -> Result<Vec<Option<Generated>>> {
    let builder = &OnceLock::new();
    let mut generation =
        Generation { machine, assignment, view, model, builder, library: None, oracle: None };
    let all = assignment.calls.tests.iter().map(|test| match &test.generator {
        Some(generator) if is_wanted(test) => generation.cached(test, generator).map(Some),
        _ => Ok(None),
    });
    all.collect()
}

/// Drops the spare cases that a secret test has too, since a spare case may be shown.
fn drop_secret_spare_cases(assignment: &mut Assignment) {
    let tests = assignment.calls.tests.iter_mut();
    let spare = Vec::from_iter(tests.map(|test| std::mem::take(&mut test.spare_cases)));
    let secret = assignment.calls.secret_calls();
    let is_fresh = |case: &Case| !secret.contains(&(case.instance.function, &case.arguments[..]));
    let spare: Vec<_> =
        spare.into_iter().map(|cases| cases.into_iter().filter(is_fresh).collect()).collect();
    for (test, cases) in assignment.calls.tests.iter_mut().zip(spare) {
        test.spare_cases = cases;
    }
}

struct Generated {
    cases: Vec<Case>,
    spare_cases: Vec<Case>,
}

/// Runs generators and the reference. It compiles nothing until the cache lacks something.
struct Generation<'a, 'b> {
    machine: &'a Machine,
    assignment: &'a Assignment,
    view: View,
    model: &'a str,
    builder: &'b OnceLock<Result<Builder<'a>>>,
    library: Option<TestLibrary<'b>>,
    oracle: Option<Oracle<'b>>,
}

impl<'a: 'b, 'b> Generation<'a, 'b> {
    fn cached(&mut self, test: &CallTest, generator: &Generator) -> Result<Generated> {
        let (calls, edition) = (&self.assignment.calls, self.assignment.compile.edition);
        let Generator { routine, instance, count, size, seed, .. } = generator;
        let (function, input) =
            (&calls.functions[test.function], test.checker.as_ref().map(|it| it.input));
        let settings = format!(
            "{:?} {:?}",
            (&test.common.name, routine, instance, count, size, seed),
            (calls.counterexamples, edition, input, &function.judged)
        );
        let compiler = &self.machine.toolchain.version;
        let mut parts =
            vec!["generated", GRADER_VERSION, compiler, &settings, &function.text, self.model];
        let modules = calls.modules().chain(calls.test_code.iter().map(|it| &it.module));
        parts.extend(modules.map(|it| it.text.as_str()));
        let key = Digest::of(&parts);
        if let Some(generated) =
            self.machine.cache.get(&key).and_then(|bytes| Generated::decode(&bytes, generator))
        {
            return Ok(generated);
        }
        let generated = self.generate(test, generator)?;
        self.machine.cache.put(&key, &generated.encode());
        Ok(generated)
    }

    fn generate(&mut self, test: &CallTest, generator: &Generator) -> Result<Generated> {
        let mut cases = self.draw(test, generator, "case", generator.count)?;
        let (mut spare_cases, mut seen) = (Vec::new(), BTreeSet::new());
        if test.checker.as_ref().is_none_or(|checker| checker.input != CheckerInput::AllCases) {
            cases.retain(|case| seen.insert(case.arguments.clone()));
            if self.assignment.calls.counterexamples {
                spare_cases = self.draw(test, generator, "spare", SPARE_DRAWS)?;
                spare_cases.retain(|case| {
                    self.assignment.calls.call_text(case).len() <= LONGEST_SPARE_CALL
                        && seen.insert(case.arguments.clone())
                });
            }
        }
        if test.has_expected_values() {
            let (limits, share) =
                (test.common.limits, SPARE_DRAWS.div_ceil(generator.count) as u32);
            self.answer(&mut cases, limits)?;
            let cpu_time = Time(limits.cpu_time.0 * share);
            self.answer(&mut spare_cases, Limits { cpu_time, ..limits })?;
        }
        Ok(Generated { cases, spare_cases })
    }

    fn builder(&self) -> Result<&'b Builder<'a>> {
        let new = || Builder::new(self.machine, self.assignment, None);
        self.builder.get_or_init(new).as_ref().map_err(Error::clone)
    }

    fn draw(
        &mut self,
        test: &CallTest,
        generator: &Generator,
        purpose: &str,
        count: u64,
    ) -> Result<Vec<Case>> {
        let library = match &mut self.library {
            Some(library) => library,
            None => self.library.insert(TestLibrary::new(self.builder()?, self.view)?),
        };
        let call = |number: u64| {
            // Seeds are hashed, so that the spare cases that students see reveal no other case.
            let text = format!("{purpose} {number} {} {}", generator.seed, test.common.name);
            let digest = Digest::of(&[&text]);
            let seed = u64::from_str_radix(&digest.as_str()[..16], 16).unwrap_or_default();
            let size = ((number + 1) * (generator.size + 1) - 1) / count;
            (&generator.routine, [seed, size].map(|it| Value::Int(Int::Natural(it.into()))).into())
        };
        let run = library.run((0..count).map(call))?;
        if let Some(stop) = &run.stop {
            let how = test_library::explain(stop, self.view.shows(test.common.visibility));
            return Err(generator.origin.mistake(format!("this generator {how}")));
        }
        let takes_one = self.assignment.calls.functions[test.function].parameters.len() == 1;
        let arguments = |drawn: Value| match drawn {
            Value::Tuple(all) if !takes_one => all,
            only => vec![only],
        };
        Ok(run.results.into_iter().map(|drawn| case(generator, arguments(drawn), None)).collect())
    }

    fn answer(&mut self, cases: &mut [Case], limits: Limits) -> Result<()> {
        let oracle = match &mut self.oracle {
            Some(oracle) => oracle,
            None => self.oracle.insert(Oracle::new(self.builder()?, self.view)?),
        };
        let answers = oracle.answers(cases, limits)?;
        cases.iter_mut().zip(answers).for_each(|(case, answer)| case.expected = Some(answer));
        Ok(())
    }
}

fn case(generator: &Generator, arguments: Vec<Value>, expected: Option<Value>) -> Case {
    Case {
        names_types: generator.instance.type_arguments.iter().any(|ty| *ty != Type::DEFAULT),
        instance: generator.instance.clone(),
        arguments,
        expected,
        must_panic: false,
        origin: generator.origin.clone(),
        expect_span: None,
    }
}

impl Generated {
    /// Encodes the cases and the spare cases, each as its arguments and any expected value.
    fn encode(&self) -> Vec<u8> {
        let value = |case: &Case| {
            let arguments = Value::List(case.arguments.clone());
            Value::List([arguments].into_iter().chain(case.expected.clone()).collect())
        };
        let lists = [&self.cases, &self.spare_cases]
            .map(|cases| Value::List(cases.iter().map(value).collect()));
        wire::encode(&[Value::List(lists.into())])
    }

    fn decode(bytes: &[u8], generator: &Generator) -> Option<Self> {
        let items = |value: Value| {
            if let Value::List(items) = value { Some(items.into_iter()) } else { None }
        };
        let one = |value: Value| {
            let mut parts = items(value)?;
            Some(case(generator, items(parts.next()?)?.collect(), parts.next()))
        };
        let mut lists = items(wire::decode(bytes, &mut { usize::MAX }).ok()?)?;
        let mut next = || items(lists.next()?)?.map(one).collect::<Option<Vec<_>>>();
        Some(Self { cases: next()?, spare_cases: next()? })
    }
}
