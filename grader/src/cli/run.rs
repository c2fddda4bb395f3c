//! `grader run`.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::{fs, io, thread};

use super::Status;
use super::terminal::{self, ProgressLine};
use crate::assignment::{self, Assignment, View};
use crate::error::{Blame, Error, Result};
use crate::grade::{Grader, Options, Selection};
use crate::machine::Machine;
use crate::render::{self, Colour, Format, Look};
use crate::sandbox::Mode;
use crate::submission::Submission;
use crate::units::Points;

#[derive(clap::Args)]
pub struct Arguments {
    /// A .rs file, or a folder with the assignment's file in it [default: the student template]
    submission: Option<PathBuf>,
    /// An assignment in the course's tests folder, or the folder of one
    #[arg(short, long, value_name = "NAME|DIR")]
    assignment: Option<PathBuf>,
    /// Leave the secret tests out
    #[arg(long)]
    public: bool,
    /// Run only the tests whose name or function contains TEXT
    #[arg(long, value_name = "TEXT")]
    only: Option<String>,
    /// Staff view: show the details of secret tests too
    #[arg(long)]
    reveal: bool,
    /// How to write the report
    #[arg(long, value_enum, default_value = "human")]
    format: Format,
    /// Write the report to FILE
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The score that earns exit status 0 [default: full marks]
    #[arg(long, value_name = "N")]
    min_score: Option<Points>,
    /// How many tests to run at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Grade again whenever the submission or the tests change
    #[arg(long)]
    pub watch: bool,
    /// How to confine the submission
    #[arg(long, value_enum, default_value = "auto")]
    sandbox: Mode,
}

impl Arguments {
    fn view(&self) -> View {
        if self.reveal { View::Staff } else { View::Student }
    }

    pub fn assignment_folder(&self) -> Result<PathBuf> {
        assignment::find(self.assignment.as_deref(), self.submission.as_deref())
    }

    pub fn read(&self) -> Result<(Assignment, Submission)> {
        let assignment = Assignment::load(&self.assignment_folder()?, self.view())?;
        let submission = Submission::read(self.submission_path(&assignment)?, &assignment.file)?;
        Ok((assignment, submission))
    }

    fn submission_path<'a>(&'a self, assignment: &'a Assignment) -> Result<&'a Path> {
        let path = self.submission.as_deref().or(assignment.template.as_deref());
        path.ok_or_else(|| {
            Error::Unusable(format!(
                "name the file to grade: {} has no `template`",
                assignment.name
            ))
        })
    }

    pub fn prints_for_people(&self) -> bool {
        self.format == Format::Human && self.output.is_none()
    }

    pub fn submission(&self) -> Option<&Path> {
        self.submission.as_deref()
    }
}

pub fn once(arguments: &Arguments) -> Result<Status> {
    let (assignment, submission) = arguments.read()?;
    grade(arguments, &assignment, &submission)
}

pub fn grade(
    arguments: &Arguments,
    assignment: &Assignment,
    submission: &Submission,
) -> Result<Status> {
    if let Some(output) = &arguments.output {
        refuse_to_overwrite_work(output)?;
    }
    let options = Options {
        selection: Selection { public_only: arguments.public, only: arguments.only.clone() },
        view: arguments.view(),
        jobs: arguments.jobs.or(thread::available_parallelism().ok()).unwrap_or(NonZeroUsize::MIN),
    };
    let report = {
        let progress = ProgressLine::new();
        let machine = Machine::open(arguments.sandbox, &assignment.private_files())?;
        Grader::new(&machine, assignment, &options)?
            .grade(submission, &|step| progress.show(step))?
    };

    let colour =
        if arguments.output.is_some() { Colour::Off } else { terminal::colour_for(&io::stdout()) };
    let look = Look { colour, exhaustive: arguments.reveal || arguments.only.is_some() };
    let text =
        render::report(&report, arguments.format, look).or_machine("can't write the report")?;
    match &arguments.output {
        Some(path) => write(path, &text)?,
        None => terminal::print(&text)?,
    }
    let is_enough = report.required_score() >= arguments.min_score.unwrap_or(report.max_score);
    Ok(if is_enough { Status::Done } else { Status::Short })
}

/// `-o puzzle.rs` is one slip away from `puzzle.rs`, and no report is Rust or TOML.
fn refuse_to_overwrite_work(output: &Path) -> Result<()> {
    if output.exists()
        && output.extension().is_some_and(|ending| ending == "rs" || ending == "toml")
    {
        return Err(Error::Unusable(format!(
            "the report would overwrite {}; give --output another name",
            output.display()
        )));
    }
    Ok(())
}

fn write(path: &Path, text: &str) -> Result<()> {
    use io::ErrorKind::{IsADirectory, NotADirectory, NotFound, PermissionDenied};
    let (written, failure) = (fs::write(path, text), format!("can't write {}", path.display()));
    match written.as_ref().map_err(io::Error::kind) {
        Err(NotFound | PermissionDenied | IsADirectory | NotADirectory) => {
            written.or_unusable(failure)
        }
        _ => written.or_machine(failure),
    }
}
