//! The groups that check a package as a whole: with clippy, with rustfmt, or by building it.
//!
//! A check is one public test, which passes if the tool finds nothing in the student's files. Before
//! the tool looks, the [`attributes`] with which a student could silence it are made ineffective.

mod attributes;
mod package;
mod rustfmt;

use std::path::PathBuf;

pub use self::package::CheckedPackage;
use self::package::Review;
use super::{Group, Kind, Session, Setup, Turn};
use crate::assignment::Package;
use crate::assignment::package::{Check, CheckTest};
use crate::compile::package::Linter;
use crate::model::error::{Error, Result};
use crate::model::fault::{Fault, FaultKind, Message};
use crate::model::judgement::{Judgement, Output};
use crate::model::submission::Submission;
use crate::model::test::Test;
use crate::model::text::count;
use crate::model::tree;
use crate::os::machine::Machine;

/// A report shows this many findings of one check. The tool's own command shows the rest.
const MAX_FINDINGS: usize = 10;

pub struct Checks<'a> {
    setup: Setup<'a>,
    checks: Vec<(&'a CheckTest, CheckedPackage<'a>)>,
}

struct CheckSession<'a> {
    kind: &'a Checks<'a>,
    submission: &'a Submission,
}

impl<'a> Checks<'a> {
    pub fn new(setup: Setup<'a>, package: &'a Package) -> Result<Self> {
        let prepare = |test: &'a CheckTest| {
            program(setup.machine, test.check)?;
            Ok((
                test,
                CheckedPackage::new(setup.machine, setup.assignment, package, &test.settings)?,
            ))
        };
        let selected = package.checks.iter().filter(|it| setup.selection.includes(&it.common));
        Ok(Self { setup, checks: selected.map(prepare).collect::<Result<_>>()? })
    }
}

fn program(machine: &Machine, check: Check) -> Result<PathBuf> {
    let Some(component) = check.component() else { return Ok(machine.toolchain.rustc.clone()) };
    let program = if check == Check::Clippy { "clippy-driver" } else { component };
    machine.toolchain.tool(program).ok_or_else(|| {
        Error::Machine(format!(
            "this assignment is checked with {component}, which this Rust lacks\nInstall it: rustup component add {component}"
        ))
    })
}

fn lint(
    package: &CheckedPackage,
    submission: &Submission,
    linter: Linter,
    jobs: usize,
) -> Result<Review> {
    let build = package.lint(submission, linter, jobs)?;
    Ok(match build.all_built().find_map(|built| built.fault.clone()) {
        Some(fault) => Review::Refusal(fault),
        None => Review::Findings(build.findings().iter().map(|it| it.message.clone()).collect()),
    })
}

impl Kind for Checks<'_> {
    fn tests(&self) -> Vec<&Test> {
        self.checks.iter().map(|(test, _)| &test.common).collect()
    }

    fn compile<'a>(&'a self, submission: &'a Submission) -> Result<Box<dyn Session + 'a>> {
        Ok(Box::new(CheckSession { kind: self, submission }))
    }
}

impl Session for CheckSession<'_> {
    fn judge(&self, turn: Turn) -> Result<Judgement> {
        let ((test, package), jobs) = (&self.kind.checks[turn.test], self.kind.setup.compilers());
        let program = program(package.machine, test.check)?;
        let review = match test.check {
            Check::Clippy => lint(package, self.submission, Linter::Clippy(&program), jobs),
            Check::Build => lint(package, self.submission, Linter::Compiler, jobs),
            Check::Rustfmt => rustfmt::review(package, self.submission, &program),
        };
        let (kind, mut messages) = match review? {
            Review::Findings(none) if none.is_empty() => {
                return Ok(Judgement::Passed(Output::default()));
            }
            Review::Findings(mut findings) => {
                let advice = advice(test, findings.len());
                findings.truncate(MAX_FINDINGS);
                findings.extend(
                    [advice].into_iter().chain(test.common.hint.clone()).map(Message::from),
                );
                (FaultKind::RuleBroken, findings)
            }
            Review::Refusal(fault) => (FaultKind::CompileError, fault.messages),
        };
        messages.iter_mut().for_each(|it| it.text = attributes::as_written(&it.text));
        // To the other tools, an ignored attribute can't be why the code doesn't compile.
        if kind == FaultKind::RuleBroken || test.check == Check::Build {
            messages.extend(ignored_attributes(test.check, package, self.submission));
        }
        // A check runs none of the student's code, so all of its failure may be shown.
        Ok(Judgement::NotRun(Fault { kind, messages, through: None }))
    }

    fn groups(&self, _: bool) -> Result<Vec<Group>> {
        Ok(self.kind.checks.iter().map(|(test, _)| Group::named(&test.common.group)).collect())
    }

    fn harmless_errors(&self) -> Vec<String> {
        Vec::new()
    }
}

/// Says how many findings there are, and which command mends them.
fn advice(test: &CheckTest, findings: usize) -> String {
    let flags = test.settings.flags().iter().fold(String::new(), |all, flag| all + " " + flag);
    let amount = |noun| match count(findings, noun) {
        all if findings > MAX_FINDINGS => format!("{all}, of which {MAX_FINDINGS} are shown"),
        all => all,
    };
    if test.check == Check::Rustfmt {
        return format!("Rustfmt would make {}. Run `cargo fmt` to mend that.", amount("change"));
    }
    format!(
        "Clippy has {}. Run `cargo clippy{flags}` to see them, and `cargo clippy{flags} --fix --allow-dirty` to mend the simple ones.",
        amount("finding")
    )
}

/// Names the attributes that would keep the student's own run of the tool from showing a finding.
fn ignored_attributes(
    check: Check,
    package: &CheckedPackage,
    submission: &Submission,
) -> Option<Message> {
    let unsilence = match check {
        Check::Rustfmt => attributes::without_added_skips,
        Check::Clippy | Check::Build => attributes::with_starters_lints,
    };
    let mut places = Vec::new();
    for (name, file) in submission.by_name().iter().filter(|(name, _)| tree::is_rust(name)) {
        let starters = package.starters(&package.given.package.starter.path_of(name));
        let lines = unsilence(&file.text, starters).ignored_lines;
        places.extend(lines.iter().map(|line| format!("{}:{line}", file.path.display())));
    }
    places.truncate(MAX_FINDINGS);
    let text = format!(
        "This check ignores the attributes at {}, since the starter doesn't have them there. Remove them, and cargo shows what it finds.",
        places.join(", ")
    );
    (!places.is_empty()).then(|| text.into())
}
