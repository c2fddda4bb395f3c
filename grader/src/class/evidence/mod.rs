//! Gathers evidence for the manual marks that staff give, and suggests points for them. A
//! suggestion never changes a score, and a failure to gather evidence costs nobody a grade.

mod outline;
mod own_tests;
mod package;
mod solutions;
mod style;
mod summary;

use std::path::Path;
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

pub use summary::summary;

use self::outline::Outline;
use self::package::PackageEvidence;
use self::solutions::Solutions;
use crate::assignment::{Assignment, EvidenceKind, ManualMark, Package};
use crate::grade::{Grader, Options};
use crate::handin;
use crate::kinds;
use crate::model::digest::Digest;
use crate::model::error::{Error, Result};
use crate::model::submission::Submission;
use crate::model::test::{Selection, View};
use crate::model::text::shorten;
use crate::model::tree;
use crate::model::units::Points;
use crate::os::cache::Cache;
use crate::os::jobs;
use crate::os::machine::Machine;
use crate::os::sandbox::Mode;
use crate::os::toolchain::STYLE_TOOLS;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Suggestion {
    pub points: Option<Points>,
    pub evidence: Vec<String>,
}

/// The result of one check of a submission's style or tests.
struct CheckResult {
    /// The share of credit earned, from 0 to 1, or `None` if the check couldn't be made.
    merit: Option<f64>,
    text: String,
}

impl CheckResult {
    fn new(merit: f64, text: impl Into<String>) -> Self {
        Self { merit: Some(merit.clamp(0.0, 1.0)), text: text.into() }
    }

    fn unknown(text: impl Into<String>) -> Self {
        Self { merit: None, text: text.into() }
    }
}

/// Lists the first few names, as in "a, b, c, d and 4 more".
fn some_of(names: &[impl AsRef<str>]) -> String {
    const MAX_SHOWN: usize = 4;
    let shown = names.iter().take(MAX_SHOWN).map(|name| shorten(name.as_ref(), 60));
    let shown = Vec::from_iter(shown).join(", ");
    let more = names.len().saturating_sub(MAX_SHOWN);
    if more > 0 { format!("{shown} and {more} more") } else { shown }
}

pub struct MarkSuggester<'a> {
    machine: &'a Machine,
    assignment: &'a Assignment,
    store: Option<&'a Cache>,
    solutions: OnceLock<Result<Solutions<'a>>>,
    of_package: OnceLock<Result<PackageEvidence<'a>>>,
}

impl<'a> MarkSuggester<'a> {
    pub fn new(machine: &'a Machine, assignment: &'a Assignment, store: Option<&'a Cache>) -> Self {
        Self { machine, assignment, store, solutions: OnceLock::new(), of_package: OnceLock::new() }
    }

    /// Returns a suggestion for each manual mark. `score` is the tests' score without extra credit.
    pub fn suggest(&self, submission: &Submission, score: Points) -> Result<Vec<Suggestion>> {
        let suggest = |mark: &ManualMark| match mark.evidence {
            Some(EvidenceKind::Tests) => {
                let max = self.assignment.max_score();
                let merit = if max > Points::ZERO { score.as_f64() / max.as_f64() } else { 1.0 };
                // The full points are suggested only if the submission passes every test.
                let cap =
                    if score < max { (mark.points.as_f64() - 1.0).max(0.0) } else { f64::MAX };
                let points = Points::nearest(share(mark, merit).as_f64().min(cap));
                let evidence = vec![format!("the tests give {score} of {max}")];
                Ok(Suggestion { points: Some(points), evidence })
            }
            Some(EvidenceKind::Style) => self.style(mark, submission),
            None => Ok(Suggestion::default()),
        };
        self.assignment.terms.manual.iter().map(suggest).collect()
    }

    fn solutions(&self) -> Result<&Solutions<'a>> {
        let build = || Solutions::build(self.machine, self.assignment, self.store);
        self.solutions.get_or_init(build).as_ref().map_err(Error::clone)
    }

    fn of_package(&self, package: &'a Package) -> Result<&PackageEvidence<'a>> {
        let build = || PackageEvidence::new(self.machine, self.assignment, package);
        self.of_package.get_or_init(build).as_ref().map_err(Error::clone)
    }

    /// Returns the checks by rustfmt, by clippy and by the student's own tests.
    fn by_tools(
        &self,
        submission: &Submission,
        outlines: &[Outline],
    ) -> Result<[Result<CheckResult>; 3]> {
        let Self { machine, assignment, .. } = *self;
        if let Some(package) = &assignment.package {
            let checks =
                [PackageEvidence::rustfmt, PackageEvidence::clippy, PackageEvidence::own_tests];
            return Ok(checks.map(|check| check(self.of_package(package)?, submission)));
        }
        let file = submission.file(&assignment.exercise.file)?;
        let own_tests =
            self.solutions().and_then(|solutions| own_tests::examine(solutions, &outlines[0]));
        Ok([
            style::rustfmt(machine, assignment, file),
            style::clippy(machine, assignment, file),
            own_tests,
        ])
    }

    fn style(&self, mark: &ManualMark, submission: &Submission) -> Result<Suggestion> {
        let Self { machine, assignment, store, .. } = *self;
        let solutions = match &assignment.package {
            Some(package) => self.of_package(package).map(|it| &it.key),
            None => self.solutions().map(|it| &it.key),
        };
        let tools = format!("{:?}", STYLE_TOOLS.map(|name| machine.toolchain.tool(name).is_some()));
        let key = solutions.ok().map(|solutions| {
            let (solutions, tests) = (solutions.as_str(), assignment.fingerprint.as_str());
            Digest::of(&[
                "evidence",
                solutions,
                tests,
                &tools,
                &mark.name,
                submission.digest().as_str(),
            ])
        });
        if let Some(stored) = store.zip(key.as_ref()).and_then(|(store, key)| store.get_json(key)) {
            return Ok(stored);
        }
        let code = submission
            .by_name()
            .iter()
            .filter(|(name, _)| assignment.package.is_none() || tree::is_rust(name));
        let outlines = Vec::from_iter(code.map(|(_, file)| Outline::of(&file.text)));
        let mut has_failed = false;
        let mut or_unknown = |what: &str, check: Result<CheckResult>| match check {
            Err(Error::Interrupted) => Err(Error::Interrupted),
            Err(error) => {
                has_failed = true;
                let why = crate::render::error(&error, crate::render::Colour::Off);
                let why = why.trim_start_matches("error: ").lines().next().unwrap_or_default();
                Ok(CheckResult::unknown(format!("{what} couldn't be run: {why}")))
            }
            found => found,
        };
        let [rustfmt, clippy, own_tests] = self.by_tools(submission, &outlines)?;
        // Each row has a weight and a scale. Style and the student's own tests weigh half each, and
        // style is scaled by the share of the functions that are written.
        let written = outline::share_written(&outlines);
        let checks = [
            (2.0, written, style::doc_comments(&outlines)),
            (1.0, written, or_unknown("rustfmt", rustfmt)?),
            (1.0, written, or_unknown("clippy", clippy)?),
            (4.0, 1.0, or_unknown("its own tests", own_tests)?),
        ];
        let (mut earned, mut possible) = (0.0, 0.0);
        for (weight, scale, check) in &checks {
            if let Some(merit) = check.merit {
                earned += weight * (scale * merit);
                possible += weight;
            }
        }
        let merit = earned / possible;
        let mut evidence = Vec::from_iter((written < 1.0).then(|| {
            format!("{:.0}% of its functions are still `todo!()`", 100.0 * (1.0 - written))
        }));
        evidence.extend(checks.into_iter().map(|(.., check)| check.text));
        let suggestion = Suggestion { points: (!has_failed).then(|| share(mark, merit)), evidence };
        if let Some((store, key)) = self.store.zip(key).filter(|_| !has_failed) {
            store.put_json(&key, &suggestion);
        }
        Ok(suggestion)
    }
}

/// Returns the share `merit` of a mark's points, rounded to whole points as people would give them.
fn share(mark: &ManualMark, merit: f64) -> Points {
    if merit >= 1.0 {
        mark.points
    } else {
        Points::nearest((mark.points.as_f64() * merit).round()).min(mark.points)
    }
}

/// Grades one submission, and gathers the evidence for each mark.
pub fn of_one(
    mut assignment: Assignment,
    path: &Path,
    sandbox: Mode,
) -> Result<Vec<(ManualMark, Suggestion)>> {
    if assignment.terms.manual.is_empty() {
        return Err(Error::Unusable(format!(
            "{} has no `[[manual]]` mark to gather evidence for",
            assignment.name
        )));
    }
    let submission = handin::read(path, &assignment)?;
    let machine = Machine::open(sandbox, &assignment.private_files())?;
    kinds::prepare(&mut assignment, &machine, &Selection::default(), View::Student)?;
    let options = Options::new(View::Staff, jobs::cores());
    let grader = Grader::new(&machine, &assignment, &options, None)?;
    let score = grader.grade(&submission, &())?.required_score();
    let suggestions =
        MarkSuggester::new(&machine, &assignment, None).suggest(&submission, score)?;
    Ok(assignment.terms.manual.iter().cloned().zip(suggestions).collect())
}
