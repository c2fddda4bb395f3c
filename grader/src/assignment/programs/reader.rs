//! Reads one `[[test]]` that names a `program`.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::Deserialize;
use toml::Spanned;

use super::ProgramTest;
use super::case_reader::{CaseKeys, CaseReader, Content};
use crate::assignment::Assignment;
use crate::assignment::file::AssignmentFile;
use crate::assignment::limit_keys::LimitKeys;
use crate::assignment::package::BuildSettings;
use crate::assignment::test_code::TestFunction;
use crate::assignment::tolerance::{self, Tolerances};
use crate::model::digest::Digest;
use crate::model::error::{Error, Result};
use crate::model::output::{Compare, OutputComparison};
use crate::model::test::{Limits, Test, Visibility};
use crate::model::units::{Bytes, Points, Time};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ProgramKeys {
    pub name: Spanned<String>,
    points: Points,
    program: Spanned<String>,
    #[serde(default)]
    cases: Vec<Spanned<CaseKeys>>,
    cases_from: Option<Spanned<String>>,
    /// These are for the cases that have none of their own.
    #[serde(default)]
    args: Vec<String>,
    /// Every case gets these, besides its own.
    #[serde(default)]
    files: BTreeMap<String, Content>,
    #[serde(default)]
    binary: bool,
    compare: Option<Compare>,
    tolerance: Option<Spanned<f64>>,
    absolute_tolerance: Option<Spanned<f64>>,
    checker: Option<Spanned<String>>,
    features: Option<Spanned<BTreeSet<String>>>,
    release: Option<Spanned<bool>>,
    #[serde(default)]
    after: Vec<String>,
    #[serde(default)]
    extra_credit: bool,
    hint: Option<String>,
    cpu_time: Option<Time>,
    memory: Option<Bytes>,
    stack: Option<Bytes>,
    output: Option<Bytes>,
}

pub struct ProgramReader<'a> {
    pub toml: &'a Arc<AssignmentFile>,
    pub assignment: &'a Assignment,
    pub visibility: Visibility,
    pub limits: Limits,
}

impl ProgramReader<'_> {
    /// `name` is the test's full name.
    pub fn test(
        &self,
        name: String,
        keys: ProgramKeys,
        digest_of_keys: Digest,
    ) -> Result<ProgramTest> {
        let (comparison, settings) = (self.comparison(&keys)?, self.settings(&keys)?);
        let reader = CaseReader {
            assignment: &self.assignment.folder,
            visibility: self.visibility,
            args: &keys.args,
            files: &keys.files,
            is_binary: keys.binary,
        };
        let read = |it: &Spanned<CaseKeys>| reader.case(it.get_ref(), self.toml.origin(it.span()));
        let mut cases = keys.cases.iter().map(read).collect::<Result<Vec<_>>>()?;
        if let Some(pattern) = &keys.cases_from {
            cases.extend(reader.pairs(pattern.get_ref(), &self.toml.origin(pattern.span()))?);
        }
        if cases.is_empty() {
            return Err(self.mistake(&keys.name, "a test needs `cases`, or `cases_from`"));
        } else if let Some(case) =
            cases.iter().find(|it| it.args.iter().any(|it| it.contains('\0')))
        {
            return Err(case.origin.mistake("an argument can't have a zero character in it"));
        }
        let checker = keys.checker.as_ref().map(|name| {
            let origin = self.toml.origin(name.span());
            TestFunction::find(self.assignment, name.get_ref(), self.visibility, origin)?
                .output_checker()
        });
        let ProgramKeys { cpu_time, memory, stack, output, .. } = keys;
        let test = ProgramTest {
            common: Test {
                name,
                group: keys.program.get_ref().clone(),
                visibility: self.visibility,
                points: keys.points,
                extra_credit: keys.extra_credit,
                needs: keys.after,
                hint: keys.hint,
                limits: LimitKeys { cpu_time, memory, stack, output }.over(self.limits),
            },
            origin: self.toml.origin(keys.program.span()),
            program: keys.program.into_inner(),
            settings,
            comparison,
            checker: checker.transpose()?,
            is_binary: keys.binary,
            cases,
            digest_of_keys,
        };
        let mut written = test.cases.iter().filter(|case| case.paths.stdout.is_none());
        if let Some(case) =
            written.find(|case| case.stdout.is_some() && !test.has_expected_output())
        {
            let help = "leave `stdout` out, or give the checker a last parameter for it";
            return Err(case.origin.help("this test's checker takes no expected output", help));
        }
        let limit = test.common.limits.output;
        let is_too_long = |it: &Vec<u8>| {
            // A right answer may be much shorter if spacing is ignored, or a checker judges it.
            let is_literal = comparison.compare != Compare::Words && test.checker.is_none();
            is_literal && it.trim_ascii_end().len() > limit.as_usize()
        };
        if let Some(case) = test.cases.iter().find(|it| it.stdout.as_ref().is_some_and(is_too_long))
        {
            let message =
                format!("the expected output is longer than the {limit} that a program may print");
            return Err(case.origin.help(message, "raise this test's `output`"));
        }
        Ok(test)
    }

    fn comparison(&self, keys: &ProgramKeys) -> Result<OutputComparison> {
        let compare = keys.compare.unwrap_or_default();
        let (relative, absolute) = (keys.tolerance.as_ref(), keys.absolute_tolerance.as_ref());
        if let Some(key) = relative.or(absolute).filter(|_| compare != Compare::Words) {
            return Err(self.mistake(key, r#"a tolerance needs `compare = "words"`"#));
        }
        let Tolerances { relative, absolute } = tolerance::read(self.toml, relative, absolute)?;
        let [tolerance, absolute_tolerance] = [relative, absolute].map(Option::unwrap_or_default);
        Ok(OutputComparison { compare, tolerance, absolute_tolerance })
    }

    fn settings(&self, keys: &ProgramKeys) -> Result<BuildSettings> {
        let stem = self.assignment.exercise.file.trim_end_matches(".rs");
        let of_package =
            keys.features.as_ref().map(Spanned::span).or(keys.release.as_ref().map(Spanned::span));
        match of_package {
            _ if self.assignment.package.is_some() => {}
            Some(span) => {
                return Err(self
                    .toml
                    .origin(span)
                    .mistake("this key is for an assignment with a `package`"));
            }
            None if keys.program.get_ref() != stem => {
                return Err(self.mistake(
                    &keys.program,
                    &format!("this assignment's only program is `{stem}`"),
                ));
            }
            None => {}
        }
        Ok(BuildSettings {
            features: keys.features.iter().flat_map(|it| it.get_ref().clone()).collect(),
            release: keys.release.as_ref().is_some_and(|it| *it.get_ref()),
            editable: false,
        })
    }

    fn mistake<T>(&self, key: &Spanned<T>, message: &str) -> Error {
        self.toml.origin(key.span()).mistake(message)
    }
}
