//! The tests that call a function, and the course's code that they need.

use std::collections::{BTreeMap, BTreeSet};

use super::case::Case;
use super::file::Origin;
use super::module::{Module, TestModule};
use super::signature::{Instance, Signature};
use crate::model::test::Test;
use crate::model::tokens;
use crate::model::units::Percentage;
use crate::model::value::{Commas, Comparison, GivenTypes, Type};

#[derive(Default)]
pub struct CallTests {
    /// The name of the module that the student's file is, such as `puzzle` in `crate::puzzle`.
    pub module: String,
    pub functions: Vec<Signature>,
    pub support: Vec<Module>,
    /// The course's code that calls the student's code, where a test can't do so directly.
    pub driver: Option<Module>,
    /// The types that the support modules and the driver define.
    pub given: GivenTypes,
    /// The modules that have the checkers and generators.
    pub test_code: Vec<TestModule>,
    /// Whether a student who fails only secret tests is shown a spare case.
    pub counterexamples: bool,
    /// The share of its points that a test earns if it fails only through another function.
    pub follow_through: Option<Percentage>,
    /// The tests are in the order in which they were written, with the public tests first.
    pub tests: Vec<CallTest>,
}

pub struct CallTest {
    pub common: Test,
    /// An index into [`CallTests::functions`].
    pub function: usize,
    pub comparison: Comparison,
    pub checker: Option<Checker>,
    /// `kinds::calls::generate` runs the generator, and adds its cases to the test.
    pub generator: Option<Generator>,
    /// [`CallTest::arrange`] decides the order of the cases.
    pub cases: Vec<Case>,
    /// Spare cases earn no points, so they may be shown to a student as counterexamples.
    pub spare_cases: Vec<Case>,
    #[cfg_attr(not(feature = "staff"), expect(dead_code))]
    pub origin: Origin,
}

/// A checker or a generator, with the types that it is called with.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Routine {
    Checker { path: String, parameters: Vec<Type> },
    Generator { path: String, result: Type },
}

pub struct Checker {
    /// The checker's name, as the test file spells it.
    pub name: String,
    pub input: CheckerInput,
    pub routines: BTreeMap<Instance, Routine>,
    pub origin: Origin,
}

/// The arguments that a checker takes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CheckerInput {
    /// The checker gets one case's arguments and result.
    OneCase,
    /// The checker gets one case's arguments and result, and then the model answer's result.
    WithModel,
    /// The checker gets a list, with a tuple of arguments and result for each case.
    AllCases,
}

#[cfg_attr(not(feature = "staff"), expect(dead_code))]
pub struct Generator {
    pub routine: Routine,
    pub instance: Instance,
    pub count: u64,
    /// The size of the last case. Sizes rise evenly from 0.
    pub size: u64,
    pub seed: u64,
    pub origin: Origin,
    /// Whether the generated cases have been added to the test.
    pub has_run: bool,
}

impl CallTest {
    /// Whether the test's cases need expected values, which some checkers do without.
    pub fn has_expected_values(&self) -> bool {
        self.checker.as_ref().is_none_or(|checker| checker.input == CheckerInput::WithModel)
    }

    /// Sorts the cases by size, so that the first to fail is the easiest to think about.
    /// A checker that sees all cases at once gets them as they were written.
    pub fn arrange(&mut self) {
        if self.checker.as_ref().is_none_or(|checker| checker.input != CheckerInput::AllCases) {
            self.cases.sort_by_cached_key(Case::size);
        }
        self.spare_cases.sort_by_cached_key(Case::size);
    }

    /// Yields every instance that the test calls, with the place of the call.
    pub fn instances(&self) -> impl Iterator<Item = (&Instance, &Origin)> {
        let cases =
            self.cases.iter().chain(&self.spare_cases).map(|case| (&case.instance, &case.origin));
        cases.chain(self.generator.iter().map(|generator| (&generator.instance, &generator.origin)))
    }
}

impl CallTests {
    /// Returns every instance that any test calls, with the place of its first call. The order
    /// doesn't depend on the tests, so neither does the compiled library.
    pub fn instances(&self) -> BTreeMap<&Instance, &Origin> {
        let mut instances = BTreeMap::new();
        for (instance, origin) in self.tests.iter().flat_map(CallTest::instances) {
            instances.entry(instance).or_insert(origin);
        }
        instances
    }

    pub fn call_text(&self, case: &Case) -> String {
        self.call_with(case, case.names_types)
    }

    /// Writes `case` as a call that parses back to the same case. The call may need explicit type
    /// arguments, because values are shown without the suffixes that fixed their types.
    #[cfg(feature = "staff")]
    pub fn exact_call_text(&self, case: &Case) -> String {
        self.call_with(case, case.instance.type_arguments.iter().any(|ty| *ty != Type::DEFAULT))
    }

    fn call_with(&self, case: &Case, names_types: bool) -> String {
        let (name, arguments) =
            (&self.functions[case.instance.function].name, Commas(&case.arguments));
        if names_types {
            format!("{name}::<{}>({arguments})", Commas(&case.instance.type_arguments))
        } else {
            format!("{name}({arguments})")
        }
    }

    /// Returns the function and the arguments of each case of a secret test.
    #[cfg(feature = "staff")]
    pub fn secret_calls(&self) -> BTreeSet<(usize, &[crate::model::value::Value])> {
        use crate::model::test::Visibility::Secret;
        let tests = self.tests.iter().filter(|test| test.common.visibility == Secret);
        tests
            .flat_map(|test| test.cases.iter().map(|case| (test.function, &case.arguments[..])))
            .collect()
    }

    /// Returns the functions that a submission has to define. If there is a driver, this is a
    /// guess: every function that the driver calls counts, except the common `new` and `default`.
    pub fn required_names(&self) -> BTreeSet<&str> {
        let own = self.functions.iter().filter(|function| !function.is_driven);
        let mut names: BTreeSet<_> = own.map(|function| function.name.as_str()).collect();
        names.extend(self.functions.is_empty().then_some("main"));
        if let Some(Module { text, .. }) = &self.driver {
            let words: Vec<_> = tokens::from(text, 0).map(|token| &text[token.span()]).collect();
            let calls = words.windows(3).filter(|near| near[0] != "fn" && near[2] == "(");
            names.extend(calls.map(|near| near[1]).filter(|name| {
                name.starts_with(char::is_lowercase) && !["new", "default"].contains(name)
            }));
        }
        names
    }

    pub fn modules(&self) -> impl Iterator<Item = &Module> {
        self.support.iter().chain(&self.driver)
    }
}
