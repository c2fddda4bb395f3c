//! The groups that check a package as a whole: with clippy, with rustfmt, or by building it.
//!
//! A check is one public test, which passes if the tool finds nothing in the student's files. Before
//! the tool looks, the [`attributes`] with which a student could silence it are made ineffective.

mod attributes;
mod rustfmt;

use std::path::PathBuf;

use super::rust_tests::given::Given;
use super::{Group, Kind, Session, Setup, Turn};
use crate::assignment::package::{BuildSettings, Check, CheckTest};
use crate::assignment::{Assignment, Package};
use crate::compile::package::{Author, Build, BuildRequest, Goal, Linter, Source, UnitKind};
use crate::model::error::{Error, Result};
use crate::model::fault::{Fault, FaultKind, Message};
use crate::model::judgement::{Judgement, Output};
use crate::model::submission::Submission;
use crate::model::test::Test;
use crate::model::text::count;
use crate::os::machine::Machine;

/// A report shows this many findings of one check. The tool's own command shows the rest.
const MAX_FINDINGS: usize = 10;

pub struct Checks<'a> {
    setup: Setup<'a>,
    checks: Vec<(&'a CheckTest, Checked<'a>)>,
}

/// The staff's side of a check, ready for any submission.
pub struct Checked<'a> {
    machine: &'a Machine,
    assignment: &'a Assignment,
    given: Given<'a>,
}

struct CheckSession<'a> {
    kind: &'a Checks<'a>,
    submission: &'a Submission,
}

impl<'a> Checks<'a> {
    pub fn new(setup: Setup<'a>, package: &'a Package) -> Result<Self> {
        let prepare = |test: &'a CheckTest| {
            program(setup.machine, test.check)?;
            Ok((test, Checked::new(setup.machine, setup.assignment, package, &test.settings)?))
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

impl<'a> Checked<'a> {
    pub fn new(
        machine: &'a Machine,
        assignment: &'a Assignment,
        package: &'a Package,
        settings: &BuildSettings,
    ) -> Result<Self> {
        // The tools see the student's files whole, with the student's version of any tests in them.
        let settings = BuildSettings { editable: true, ..settings.clone() };
        Ok(Self {
            machine,
            assignment,
            given: Given::of(machine, assignment, package, settings, Goal::Build)?,
        })
    }

    pub fn edition(&self) -> &str {
        let mut units = self.given.prebuilt.plan.units.iter();
        units.find(|unit| unit.is_primary).map_or("2024", |unit| &unit.edition)
    }

    /// Has `linter` look at the libraries and programs that may have the student's code.
    pub fn lint(&self, submission: &Submission, linter: Linter, jobs: usize) -> Result<Build> {
        let (given, mut sources) = (&self.given, self.given.sources(submission));
        for (path, source) in sources.code.iter_mut().filter(|(_, it)| it.author == Author::Student)
        {
            let starters = given.originals.get(path).map_or("", |it| &it.text);
            let text = attributes::with_starters_lints(&source.text, starters);
            *source =
                Source { text, original: source.original.clone(), author: Author::Student }.into();
        }
        let units = &given.prebuilt.plan.units;
        let writes_roots =
            units.iter().any(|it| it.kind == UnitKind::Program && given.is_students(&it.root));
        let is_linted = |&number: &usize| {
            let unit = &units[number];
            // Where students write some of a package's programs, the others may be unfinished.
            let may_have_work = unit.is_library()
                || given.is_students(&unit.root)
                || unit.kind == UnitKind::Program && !writes_roots;
            !unit.is_test && may_have_work && sources.code.contains_key(&unit.root)
        };
        let wanted = Vec::from_iter((0..units.len()).filter(is_linted));
        let request =
            BuildRequest::new(self.machine, self.assignment, &given.prebuilt, &sources, &wanted);
        Build::new(&BuildRequest { may_repair: false, linter: Some(linter), jobs, ..request })
    }

    /// Returns the findings of `linter`, or why the submission doesn't compile.
    fn findings(
        &self,
        submission: &Submission,
        linter: Linter,
        jobs: usize,
    ) -> Result<std::result::Result<Vec<Message>, Fault>> {
        let build = self.lint(submission, linter, jobs)?;
        let fault = build.all_built().find_map(|built| built.fault.clone());
        Ok(fault.map_or_else(
            || Ok(build.findings().into_iter().map(|it| it.message.clone()).collect()),
            Err,
        ))
    }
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
        let ((test, checked), jobs) = (&self.kind.checks[turn.test], self.kind.setup.compilers());
        let program = program(checked.machine, test.check)?;
        let found = match test.check {
            Check::Clippy => checked.findings(self.submission, Linter::Clippy(&program), jobs),
            Check::Build => checked.findings(self.submission, Linter::Compiler, jobs),
            Check::Rustfmt => rustfmt::differences(checked, self.submission, &program),
        };
        let mut messages = match found? {
            Ok(findings) if findings.is_empty() => return Ok(Judgement::Passed(Output::default())),
            Ok(findings) => findings,
            Err(fault) => {
                return Ok(Judgement::NotRun(Fault {
                    kind: FaultKind::CompileError,
                    through: None,
                    ..fault
                }));
            }
        };
        let advice = advice(test, messages.len());
        messages.truncate(MAX_FINDINGS);
        messages.extend([advice].into_iter().chain(test.common.hint.clone()).map(Message::from));
        Ok(Judgement::NotRun(Fault { kind: FaultKind::RuleBroken, messages, through: None }))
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
        return format!(
            "Rustfmt would make {}. Run `cargo fmt` to mend that. A `#[rustfmt::skip]` of your own is ignored.",
            amount("change")
        );
    }
    format!(
        "Clippy has {}. Run `cargo clippy{flags}` to see them, and `cargo clippy{flags} --fix --allow-dirty` to mend the simple ones. An `#[allow]` of your own is ignored.",
        amount("finding")
    )
}
