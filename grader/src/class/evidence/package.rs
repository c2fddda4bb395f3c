//! Gathers the evidence on the style and the own tests of a package's submission.

use super::style::{self, Formatted};
use super::{CheckResult, own_tests};
use crate::assignment::{Assignment, Package};
use crate::compile::BuildDir;
use crate::compile::package::{Finding, Linter};
use crate::handin::sample::{self, Sample};
use crate::kinds;
use crate::kinds::checks::CheckedPackage;
use crate::kinds::rust_tests::inspection::Inspector;
use crate::model::digest::Digest;
use crate::model::error::Result;
use crate::model::submission::Submission;
use crate::model::tree;
use crate::os::cache::GRADER_VERSION;
use crate::os::machine::Machine;

/// Each sample costs one more build for each student.
const MAX_SAMPLES: usize = 6;

pub(super) struct PackageEvidence<'a> {
    machine: &'a Machine,
    assignment: &'a Assignment,
    package: &'a Package,
    inspector: Inspector<'a>,
    checked: CheckedPackage<'a>,
    reference: Submission,
    wrong: Vec<Sample>,
    /// A digest of the solutions, on which the evidence depends.
    pub key: Digest,
}

impl<'a> PackageEvidence<'a> {
    pub fn new(
        machine: &'a Machine,
        assignment: &'a Assignment,
        package: &'a Package,
    ) -> Result<Self> {
        let reference = kinds::reference(assignment)?;
        let mut wrong =
            sample::all(assignment, &reference)?.into_iter().collect::<Result<Vec<_>>>()?;
        wrong.retain(|sample| sample.is_wrong);
        let step = wrong.len().div_ceil(MAX_SAMPLES).max(1);
        let wrong = Vec::from_iter(wrong.into_iter().step_by(step));
        let digests = Vec::from_iter(
            wrong.iter().map(|it| &it.submission).chain([&reference]).map(Submission::digest),
        );
        let key =
            Digest::of(&[GRADER_VERSION, &machine.toolchain.version, &format!("{digests:?}")]);
        Ok(Self {
            machine,
            assignment,
            package,
            inspector: Inspector::new(machine, assignment, package)?,
            checked: CheckedPackage::new(machine, assignment, package, &Default::default())?,
            reference,
            wrong,
            key,
        })
    }

    /// Formats the files among the starter's, where rustfmt finds their modules and the course's settings.
    pub fn rustfmt(&self, submission: &Submission) -> Result<CheckResult> {
        let (starter, dir) = (&self.package.starter, BuildDir::new(self.machine)?);
        let place = |path: &str| format!("package/{path}");
        dir.write("rustfmt.toml", "")?;
        starter.files.iter().try_for_each(|(path, content)| dir.put(place(path), content))?;
        let mut files = Vec::new();
        for (name, file) in submission.by_name().iter().filter(|(name, _)| tree::is_rust(name)) {
            let name = place(&starter.path_of(name));
            dir.put(&name, &file.text)?;
            files.push(Formatted { name, text: &file.text });
        }
        style::format(self.machine, self.assignment, &dir, self.checked.edition(), &files)
    }

    pub fn clippy(&self, submission: &Submission) -> Result<CheckResult> {
        let Some(program) = self.machine.toolchain.tool("clippy-driver") else {
            return Ok(style::not_installed("clippy"));
        };
        let build = self.checked.lint(submission, Linter::Clippy(&program), 1)?;
        if build.all_built().any(|built| built.fault.is_some()) {
            return Ok(style::not_compiled());
        }
        let place =
            |it: &Finding| format!("{}:{}", self.package.starter.name_of(&it.path), it.line);
        Ok(style::of_findings(build.findings().into_iter().map(|it| (it.lint.clone(), place(it)))))
    }

    pub fn own_tests(&self, submission: &Submission) -> Result<CheckResult> {
        let results = self.inspector.own_tests(submission, &self.reference)?;
        if results.is_empty() {
            return Ok(CheckResult::new(
                0.0,
                "it has no `#[test]` of its own that compiles with the reference",
            ));
        }
        let failing = Vec::from_iter(
            results.iter().filter(|(_, has_passed)| !has_passed).map(|(name, _)| name),
        );
        let samples = if failing.len() < results.len() { &self.wrong[..] } else { &[] };
        let mut missed = Vec::new();
        for sample in samples {
            let on_sample = self.inspector.own_tests(submission, &sample.submission)?;
            if on_sample.iter().all(|(name, has_passed)| *has_passed || failing.contains(&name)) {
                missed.push(
                    sample.path.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
                );
            }
        }
        Ok(own_tests::summarise(results.len(), &failing, samples.len(), &Vec::from_iter(&missed)))
    }
}
