//! What speaks for the marks that staff give. It only ever suggests, and a failure
//! to gather it costs nobody a grade.

mod outline;
mod own_tests;
mod solutions;
mod style;
mod summary;

use std::path::Path;
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

pub use summary::summary;

use self::outline::Outline;
use self::solutions::Solutions;
use crate::assignment::{Assignment, EvidenceKind, ManualMark};
use crate::grade::{Grader, Options};
use crate::handin;
use crate::kinds::calls::generate;
use crate::model::digest::Digest;
use crate::model::error::{Error, Result};
use crate::model::submission::SourceFile;
use crate::model::test::{Selection, View};
use crate::model::text::shorten;
use crate::model::units::Points;
use crate::os::cache::Cache;
use crate::os::jobs;
use crate::os::machine::Machine;
use crate::os::sandbox::Mode;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Suggestion {
    pub points: Option<Points>,
    pub evidence: Vec<String>,
}

/// One thing that was looked at.
struct Finding {
    /// From 0 to 1. Absent if it couldn't be measured, through no fault of the student's.
    merit: Option<f64>,
    text: String,
}

impl Finding {
    fn new(merit: f64, text: impl Into<String>) -> Self {
        Self { merit: Some(merit.clamp(0.0, 1.0)), text: text.into() }
    }

    fn unknown(text: impl Into<String>) -> Self {
        Self { merit: None, text: text.into() }
    }
}

/// "a, b, c and 4 more".
fn some_of(names: &[impl AsRef<str>]) -> String {
    const MOST: usize = 4;
    let shown =
        Vec::from_iter(names.iter().take(MOST).map(|name| shorten(name.as_ref(), 60))).join(", ");
    if names.len() > MOST { format!("{shown} and {} more", names.len() - MOST) } else { shown }
}

pub struct Examiner<'a> {
    machine: &'a Machine,
    assignment: &'a Assignment,
    store: Option<&'a Cache>,
    solutions: OnceLock<Result<Solutions<'a>>>,
}

impl<'a> Examiner<'a> {
    pub fn new(machine: &'a Machine, assignment: &'a Assignment, store: Option<&'a Cache>) -> Self {
        Self { machine, assignment, store, solutions: OnceLock::new() }
    }

    /// One for each of the assignment's manual marks. `score` is without extra credit.
    pub fn suggest(&self, submission: &SourceFile, score: Points) -> Result<Vec<Suggestion>> {
        let suggest = |mark: &ManualMark| match mark.evidence {
            Some(EvidenceKind::Tests) => {
                let most = self.assignment.max_score();
                let merit = if most > Points::ZERO { score.as_f64() / most.as_f64() } else { 1.0 };
                // Full marks for "it works" are for what passes every test.
                let cap =
                    if score < most { (mark.points.as_f64() - 1.0).max(0.0) } else { f64::MAX };
                let points = Points::nearest(share(mark, merit).as_f64().min(cap));
                Ok(Suggestion {
                    points: Some(points),
                    evidence: vec![format!("the tests give {score} of {most}")],
                })
            }
            Some(EvidenceKind::Style) => self.style(mark, submission),
            None => Ok(Suggestion::default()),
        };
        self.assignment.terms.manual.iter().map(suggest).collect()
    }

    fn style(&self, mark: &ManualMark, submission: &SourceFile) -> Result<Suggestion> {
        let solutions = self
            .solutions
            .get_or_init(|| Solutions::build(self.machine, self.assignment, self.store));
        let tools = format!(
            "{:?}",
            crate::os::toolchain::STYLE_TOOLS.map(|name| self
                .machine
                .toolchain
                .tool(name)
                .is_some())
        );
        let key = solutions.as_ref().ok().map(|it| {
            Digest::of(&[
                "evidence",
                it.key.as_str(),
                self.assignment.fingerprint.as_str(),
                &tools,
                &mark.name,
                &submission.text,
            ])
        });
        if let Some(stored) =
            self.store.zip(key.as_ref()).and_then(|(store, key)| store.get_json(key))
        {
            return Ok(stored);
        }
        let outline = Outline::of(&submission.text);
        let mut has_failed = false;
        let mut settle = |what: &str, finding: Result<Finding>| match finding {
            Err(Error::Interrupted) => Err(Error::Interrupted),
            Err(error) => {
                has_failed = true;
                let why = crate::render::error(&error, crate::render::Colour::Off);
                Ok(Finding::unknown(format!(
                    "{what} couldn't be run: {}",
                    why.trim_start_matches("error: ").lines().next().unwrap_or_default()
                )))
            }
            found => found,
        };
        let own_tests = solutions
            .as_ref()
            .map_err(Error::clone)
            .and_then(|solutions| own_tests::examine(solutions, &outline));
        // Half for how it is written, as far as it is, and half for how it is tested.
        let written = outline.share_written();
        let findings = [
            (2.0, written, style::doc_comments(&outline)),
            (1.0, written, settle("rustfmt", style::rustfmt(self, submission))?),
            (1.0, written, settle("clippy", style::clippy(self, submission))?),
            (4.0, 1.0, settle("its own tests", own_tests)?),
        ];
        let measured = || {
            findings
                .iter()
                .filter_map(|(weight, scale, finding)| Some((weight, scale * finding.merit?)))
        };
        let merit = measured().map(|(weight, merit)| weight * merit).sum::<f64>()
            / measured().map(|(weight, _)| weight).sum::<f64>();
        let mut evidence = Vec::from_iter((written < 1.0).then(|| {
            format!("{:.0}% of its functions are still `todo!()`", 100.0 * (1.0 - written))
        }));
        evidence.extend(findings.into_iter().map(|(.., finding)| finding.text));
        let suggestion = Suggestion { points: (!has_failed).then(|| share(mark, merit)), evidence };
        if let Some((store, key)) = self.store.zip(key).filter(|_| !has_failed) {
            store.put_json(&key, &suggestion);
        }
        Ok(suggestion)
    }
}

/// In whole points, as people mark.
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
    let submission = handin::read_file(path, &assignment)?;
    let machine = Machine::open(sandbox, &assignment.private_files())?;
    generate::cases(&mut assignment, &machine, &Selection::default(), View::Student)?;
    let options = Options::new(View::Staff, jobs::cores());
    let grader = Grader::new(&machine, &assignment, &options, None)?;
    let score = grader.grade_file(&submission)?.required_score();
    let suggestions = Examiner::new(&machine, &assignment, None).suggest(&submission, score)?;
    Ok(assignment.terms.manual.iter().cloned().zip(suggestions).collect())
}
