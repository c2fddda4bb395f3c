//! Reads the tests in the `.toml` files of `public/` and `secret/`.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::Arc;

use serde::Deserialize;
use serde::de::IgnoredAny;
use toml::Spanned;

use super::case::{CaseKeys, CaseReader, OnInvalid};
use super::file::{AssignmentFile, Version};
use super::limit_keys::LimitKeys;
use super::programs::ProgramTest;
#[cfg(not(only_calls))]
use super::programs::{ProgramKeys, ProgramReader};
use super::test_code::TestFunction;
use super::tolerance::{self, Tolerances};
use super::{Assignment, CallTest, Case, Generator, Origin};
use crate::model::digest::Digest;
use crate::model::error::{Error, Result};
use crate::model::test::{Limits, Test, View, Visibility};
use crate::model::units::{Bytes, Points, Time};
use crate::model::value::Comparison;

const DEFAULT_TOLERANCE: f64 = 1e-9;
const NO_FUNCTION: &str = r#"say which function this is for, with `function = "NAME"`"#;
const NO_CASES: &str = "a test needs at least one case, or a `generator`";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct FileKeys {
    #[serde(default, rename = "version")]
    _version: Version,
    #[serde(default, rename = "test")]
    _test: Vec<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct TestKeys {
    name: Spanned<String>,
    points: Points,
    #[serde(default)]
    extra_credit: bool,
    hint: Option<String>,
    cpu_time: Option<Time>,
    memory: Option<Bytes>,
    stack: Option<Bytes>,
    output: Option<Bytes>,
    #[serde(default)]
    compare: Compare,
    tolerance: Option<Spanned<f64>>,
    absolute_tolerance: Option<Spanned<f64>>,
    #[serde(default)]
    cases: Vec<CaseKeys>,
    #[serde(default)]
    spare_cases: Vec<CaseKeys>,
    function: Option<Spanned<String>>,
    checker: Option<Spanned<String>>,
    generator: Option<Spanned<String>>,
    count: Option<Spanned<u64>>,
    size: Option<Spanned<u64>>,
    seed: Option<Spanned<u64>>,
}

#[derive(Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Compare {
    #[default]
    Exact,
    Unordered,
}

pub(super) struct WrittenTests {
    pub calls: Vec<CallTest>,
    pub programs: Vec<ProgramTest>,
    /// The assignment's fingerprint, with the tests' files added to it.
    pub fingerprint: Digest,
}

pub(super) fn read_all(
    assignment: &Assignment,
    limits: Limits,
    view: View,
    on_invalid: OnInvalid,
) -> Result<WrittenTests> {
    let mut fingerprint = assignment.fingerprint.clone();
    let (mut calls, mut programs) = (Vec::new(), Vec::<ProgramTest>::new());
    let mut names: HashMap<String, Origin> = HashMap::new();
    for visibility in [Visibility::Public, Visibility::Secret] {
        for path in assignment.test_files(visibility)?.iter().filter(|it| is_toml(it)) {
            let toml = AssignmentFile::read(path, view.shows(visibility))?;
            // A failed copy leaves an empty file, whose tests would silently drop out of the score.
            if toml.text().trim().is_empty() {
                let message = format!("{} is empty; restore it, or delete it", path.display());
                return Err(Error::Unusable(message));
            }
            let stem = path.file_stem().unwrap_or_default().to_string_lossy();
            fingerprint =
                Digest::of(&[fingerprint.as_str(), &format!("{visibility:?}/{stem}"), toml.text()]);
            let mut full_name = |own: &Spanned<String>| {
                let (origin, name) = (toml.origin(own.span()), format!("{stem}/{}", own.get_ref()));
                if own.get_ref().trim().is_empty() || own.get_ref().contains(char::is_control) {
                    return Err(origin.mistake("a test needs a name, on one line"));
                }
                let Some(first) = names.insert(name.clone(), origin.clone()) else {
                    return Ok(name);
                };
                Err(origin.mistake(format!(
                    "duplicate test name `{name}`: the first is at {}",
                    first.place()
                )))
            };
            for entry in toml.parse_around::<FileKeys>("test")?.1 {
                if entry.get_ref().get("program").is_some() || assignment.calls.functions.is_empty()
                {
                    #[cfg(only_calls)]
                    return Err(toml.origin(entry.span()).lacking_feature());
                    #[cfg(not(only_calls))]
                    {
                        let digest = Digest::of(&[&toml
                            .parse_entry::<toml::Table>(entry.clone())?
                            .to_string()]);
                        let keys: ProgramKeys = toml.parse_entry(entry)?;
                        let reader = ProgramReader { toml: &toml, assignment, visibility, limits };
                        programs.push(reader.test(full_name(&keys.name)?, keys, digest)?);
                    }
                } else {
                    let keys: TestKeys = toml.parse_entry(entry)?;
                    let reader =
                        TestReader { toml: &toml, assignment, on_invalid, visibility, limits };
                    calls.push(reader.test(full_name(&keys.name)?, &keys)?);
                }
            }
        }
    }
    for test in programs.iter().filter(|test| test.case_files().next().is_some()) {
        fingerprint = Digest::of(&[fingerprint.as_str(), test.digest_of_files().as_str()]);
    }
    Ok(WrittenTests { calls, programs, fingerprint })
}

fn is_toml(path: &Path) -> bool {
    path.extension().is_some_and(|it| it.eq_ignore_ascii_case("toml"))
}

struct TestReader<'a> {
    toml: &'a Arc<AssignmentFile>,
    assignment: &'a Assignment,
    on_invalid: OnInvalid,
    visibility: Visibility,
    limits: Limits,
}

impl TestReader<'_> {
    fn test(&self, name: String, keys: &TestKeys) -> Result<CallTest> {
        let Tolerances { relative, absolute } =
            tolerance::read(self.toml, keys.tolerance.as_ref(), keys.absolute_tolerance.as_ref())?;
        let reader = CaseReader {
            toml: self.toml,
            assignment: self.assignment,
            on_invalid: self.on_invalid,
        };
        let read = |cases: &[CaseKeys]| {
            cases.iter().map(|case| reader.read(case)).collect::<Result<Vec<_>>>()
        };
        let cases = read(&keys.cases)?;
        let function = self.function(keys, &cases)?;
        let TestKeys { cpu_time, memory, stack, output, .. } = *keys;
        let mut test = CallTest {
            common: Test {
                needs: Vec::new(),
                name,
                visibility: self.visibility,
                group: self.assignment.calls.functions[function].name.clone(),
                points: keys.points,
                extra_credit: keys.extra_credit,
                hint: keys.hint.clone(),
                limits: LimitKeys { cpu_time, memory, stack, output }.over(self.limits),
            },
            function,
            comparison: Comparison {
                unordered: keys.compare == Compare::Unordered,
                tolerance: relative.unwrap_or(DEFAULT_TOLERANCE),
                absolute_tolerance: absolute.unwrap_or(0.0),
            },
            checker: None,
            generator: self.generator(keys, function)?,
            cases,
            spare_cases: read(&keys.spare_cases)?,
            origin: self.toml.origin(keys.name.span()),
        };
        if test.cases.is_empty() && test.generator.is_none() {
            return Err(self.mistake(&keys.name, NO_CASES));
        }
        self.check_instances(&test)?;
        if let Some(name) = &keys.checker {
            if test.comparison.unordered || relative.is_some() || absolute.is_some() {
                let message =
                    "a checker decides by itself, so `compare` and `tolerance` would do nothing";
                return Err(self.mistake(name, message));
            }
            let mut cases = test.cases.iter().chain(&test.spare_cases);
            if let Some(Case { origin, .. }) = cases.find(|case| case.must_panic) {
                let help = "move it to a test of its own";
                return Err(origin.help("a checker judges results, and a panic is none", help));
            }
            test.checker = Some(self.find(name)?.checker(&test)?);
        }
        if let Some(case) =
            test.cases.iter().find(|case| case.expected.is_some() && !test.has_expected_values())
        {
            let help = "leave `expect` out, or give the checker a last parameter for it";
            return Err(case.origin.help("this test's checker takes no expected value", help));
        }
        test.arrange();
        Ok(test)
    }

    fn check_instances(&self, test: &CallTest) -> Result<()> {
        let signature = &self.assignment.calls.functions[test.function];
        let name = &signature.name;
        for (instance, origin) in test.instances() {
            if instance.function != test.function {
                return Err(origin.mistake(format!(
                    "a test exercises one function, and this test began with `{name}`"
                )));
            }
            if test.comparison.unordered
                && signature.concrete(&signature.judged, instance).pointee().element().is_none()
            {
                return Err(origin
                    .mistake(format!("only a list can be unordered, and `{name}` gives none")));
            }
        }
        Ok(())
    }

    /// Finds the function under test from the `function` key, or else from the first case, or else
    /// from the name of the test or of its generator.
    fn function(&self, keys: &TestKeys, cases: &[Case]) -> Result<usize> {
        let functions = &self.assignment.calls.functions;
        let named = |name: &str| functions.iter().position(|function| function.name == name);
        if let Some(name) = &keys.function {
            return named(name.get_ref()).ok_or_else(|| {
                self.mistake(name, "this is not in `functions` in assignment.toml")
            });
        }
        match (cases.first(), &keys.generator) {
            (Some(case), _) => Ok(case.instance.function),
            (None, Some(generator)) => named(keys.name.get_ref())
                .or_else(|| named(generator.get_ref().rsplit("::").next()?))
                .or((functions.len() == 1).then_some(0))
                .ok_or_else(|| self.mistake(generator, NO_FUNCTION)),
            (None, None) => Err(self.mistake(&keys.name, NO_CASES)),
        }
    }

    fn generator(&self, keys: &TestKeys, function: usize) -> Result<Option<Generator>> {
        let Some(name) = &keys.generator else {
            return match [&keys.count, &keys.size, &keys.seed].into_iter().flatten().next() {
                Some(key) => Err(self.mistake(key, "this is for a test with a `generator`")),
                None => Ok(None),
            };
        };
        let within = |key: &Option<Spanned<u64>>, range: RangeInclusive<u64>| match key {
            Some(key) if !range.contains(key.get_ref()) => {
                Err(self.mistake(key, &format!("expected {} to {}", range.start(), range.end())))
            }
            _ => Ok(key.as_ref().map(|key| *key.get_ref())),
        };
        let test_function = self.find(name)?;
        if test_function.visibility() != self.visibility && keys.seed.is_none() {
            return Err(self.mistake(name, "students have this generator, so a secret test needs a `seed` that they can't guess"));
        }
        let count = within(&keys.count, 1..=10_000)?.unwrap_or(50);
        let size = within(&keys.size, 0..=1_000_000)?.unwrap_or(10);
        let seed = keys.seed.as_ref().map_or(0, |seed| *seed.get_ref());
        test_function.generator(function, count, size, seed).map(Some)
    }

    fn find<'b>(&'b self, name: &'b Spanned<String>) -> Result<TestFunction<'b>> {
        let origin = self.toml.origin(name.span());
        TestFunction::find(self.assignment, name.get_ref(), self.visibility, origin)
    }

    fn mistake<T>(&self, key: &Spanned<T>, message: &str) -> Error {
        self.toml.origin(key.span()).mistake(message)
    }
}
