//! Runs `grader doctor`, which describes the toolchain and the sandbox, and grades a small built-in
//! assignment to show that they work.

use std::fs;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use super::{ExitStatus, terminal};
use crate::assignment::{self, Assignment};
use crate::grade::{Grader, Options};
use crate::model::error::{Blame, Error, Result};
use crate::model::submission::SourceFile;
use crate::model::test::View;
use crate::model::verdict::Verdict;
use crate::os::machine::Machine;
use crate::os::sandbox::Mode;

#[derive(clap::Args)]
pub struct DoctorArguments {
    /// The assignment whose secret tests must be out of reach [default: the current one, if any]
    #[arg(short, long, value_name = "NAME|DIR")]
    assignment: Option<PathBuf>,
    /// With `required`, the exit status says whether submissions are confined
    #[arg(long, value_enum, default_value = "auto")]
    sandbox: Mode,
}

const MANIFEST: &str = r#"
file = "trial.rs"
functions = ["fn twice(x: i32) -> i32", "fn size(x: i32) -> i32"]
rules = { allow = [] }
"#;
const TESTS: &str = r#"
test = [
  { name = "runs", points = 1, cases = [{ call = "twice(2)", expect = "4" }] },
  { name = "is refused", points = 1, cases = [{ call = "size(-2)", expect = "2" }] },
]
"#;
const SUBMISSION: &str =
    "pub fn twice(x: i32) -> i32 { 2 * x }\npub fn size(x: i32) -> i32 { let f = || x.abs(); f() }";

pub fn check_machine(arguments: &DoctorArguments) -> Result<ExitStatus> {
    let private = match assignment::find(arguments.assignment.as_deref(), None) {
        Ok(folder) => Assignment::load(&folder, View::Student)?.private_files(),
        Err(_) if arguments.assignment.is_none() => Vec::new(),
        Err(error) => return Err(error),
    };
    let machine = Machine::open(arguments.sandbox, &private)?;
    terminal::print(&describe(&machine)?)?;
    grade_trial_submission(&machine)?;
    terminal::print("trial       a small submission was compiled, held to its rules and graded\n")?;
    Ok(ExitStatus::Done)
}

fn describe(machine: &Machine) -> Result<String> {
    let (toolchain, sandbox) = (&machine.toolchain, &machine.sandbox.enforced);
    let mut text = String::new();
    let mut row = |label: &str, value: &str| text += &format!("{label:<12}{value}\n");
    row("compiler", &format!("{} for {}", toolchain.version, toolchain.host));
    if let Some(linker) = &toolchain.linker {
        row("linker", &linker.to_string_lossy());
    }
    match machine.cache.folder() {
        Some(folder) => row("cache", &folder.to_string_lossy()),
        None => row("cache", "none; set GRADER_CACHE to have one"),
    }
    let guards = [
        ("Landlock", sandbox.guards.landlock, "closes the file system"),
        ("seccomp", sandbox.guards.seccomp, "forbids sockets, programs and signals"),
        ("limits", sandbox.guards.resource_limits, "the kernel's, behind the grader's own"),
        ("other user", sandbox.guards.other_user, "only when run as root"),
    ];
    for (name, is_on, purpose) in guards {
        row(name, &format!("{:<5}({purpose})", if is_on { "yes" } else { "no" }));
    }
    if sandbox.confined {
        row(
            "sandbox",
            "confined: a probe could read no private file, write none and open no socket",
        );
    } else {
        row("sandbox", &format!("NOT confined: a submission can {}", sandbox.gaps.join(", and ")));
        row("", sandbox.remedy());
    }
    match machine.lack_of_own_network()? {
        None => row("loopback", "yes  (a test can have a network of its own)"),
        Some(why) => row("loopback", &format!("no   ({why})")),
    }
    for (name, program) in [("clippy", "clippy-driver"), ("rustfmt", "rustfmt")] {
        let absent =
            format!("no   (`rustup component add {name}`, if an assignment has this check)");
        row(name, toolchain.tool(program).map_or(&absent, |_| "yes"));
    }
    Ok(text)
}

fn grade_trial_submission(machine: &Machine) -> Result<()> {
    let folder = machine.scratch.folder()?;
    let write = |name: &str, text: &str| fs::write(folder.path().join(name), text);
    fs::create_dir(folder.path().join("public"))
        .and_then(|()| write(assignment::MANIFEST, MANIFEST))
        .and_then(|()| write("public/trial.toml", TESTS))
        .or_machine("can't write a temporary file")?;
    let assignment = Assignment::load(folder.path(), View::Staff)?;
    let options = Options::new(View::Staff, NonZeroUsize::MIN);
    let submission = SourceFile::new(assignment.exercise.file.clone().into(), SUBMISSION.into())?;
    let report = Grader::new(machine, &assignment, &options, None)?.grade_file(&submission)?;
    match report.tests.iter().map(|test| test.verdict).collect::<Vec<_>>()[..] {
        [Verdict::Passed, Verdict::RuleBroken] => Ok(()),
        ref verdicts => {
            Err(Error::Machine(format!("a trial submission got the wrong verdicts: {verdicts:?}")))
        }
    }
}
