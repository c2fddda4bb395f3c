//! Defines and runs the commands for grading a class and for distributing an assignment.

use std::path::{Path, PathBuf};
use std::time::Instant;

use super::ExitStatus;
use super::terminal::{self, ProgressLine};
use crate::assignment::{self, Assignment};
use crate::author::{bundle, handout};
use crate::class;
use crate::kinds;
use crate::kinds::calls::{Scaffold, control};
use crate::model::error::Result;
use crate::model::test::{Selection, View};
use crate::model::text::{count, shorten};
use crate::os::machine::Machine;
use crate::os::sandbox::Mode;
use crate::render::escape;

#[derive(clap::Subcommand)]
pub enum StaffCommand {
    /// Grade a whole class, and fill in the gradebook
    Class {
        #[command(flatten)]
        choice: AssignmentChoice,
        #[command(flatten)]
        request: class::ClassArgs,
    },
    /// Join the shards of a class
    Merge {
        /// The output folders of all the shards
        #[arg(required = true, value_name = "DIR")]
        shards: Vec<PathBuf>,
        /// Where the whole class's results go
        #[arg(short, long, value_name = "DIR")]
        output: PathBuf,
        #[command(flatten)]
        gradebook: class::GradebookChoice,
    },
    /// Write what students receive, or update an earlier handout
    Handout {
        #[command(flatten)]
        choice: AssignmentChoice,
        /// An empty folder, or an earlier handout, with or without a student's work in it
        #[arg(short, long, value_name = "DIR")]
        output: PathBuf,
    },
    /// Pack an assignment and the grader for a platform
    Bundle {
        platform: bundle::Platform,
        #[command(flatten)]
        choice: AssignmentChoice,
        /// Where the bundle goes. It holds the secret tests
        #[arg(short, long, value_name = "PATH")]
        output: PathBuf,
        /// How the platform's machine must confine a submission
        #[arg(long, value_enum, default_value = "required")]
        sandbox: Mode,
        /// Hand over the finished results after this long [default: 570, 165 or 110, by platform]
        #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(1..86_400))]
        time_limit: Option<u64>,
    },
}

#[derive(clap::Args)]
pub struct AssignmentChoice {
    /// An assignment in the course's tests folder, or the folder of one [default: the current one]
    #[arg(short, long, value_name = "NAME|DIR")]
    assignment: Option<PathBuf>,
}

impl AssignmentChoice {
    pub fn folder(&self) -> Result<PathBuf> {
        assignment::find(self.assignment.as_deref(), None)
    }

    pub fn folder_for(&self, submission: &Path) -> Result<PathBuf> {
        assignment::find(self.assignment.as_deref(), Some(submission))
    }

    fn load(&self) -> Result<Assignment> {
        Assignment::load(&self.folder()?, View::Student)
    }

    /// Loads the assignment and does the work that needs the reference, such as generating cases,
    /// because a handout or a bundle has no reference.
    fn load_for_export(&self) -> Result<Assignment> {
        let mut assignment = self.load()?;
        if assignment.package.is_some() {
            let machine = Machine::open(Mode::Auto, &assignment.private_files())?;
            kinds::prepare(&mut assignment, &machine, &Selection::default(), View::Student)?;
            handout::add_lock_file(&mut assignment, &machine)?;
        } else if assignment.calls.driver.is_some()
            || assignment.calls.tests.iter().any(|test| test.generator.is_some())
        {
            let machine = Machine::open(Mode::Auto, &assignment.private_files())?;
            kinds::prepare(&mut assignment, &machine, &Selection::default(), View::Student)?;
            control::check_assignment(&Scaffold::new(&machine, &assignment, None)?)?;
        }
        Ok(assignment)
    }
}

pub fn execute(command: &StaffCommand) -> Result<ExitStatus> {
    match command {
        StaffCommand::Class { choice, request } => {
            let mut assignment = choice.load()?;
            let (progress, start) = (ProgressLine::new("Reading"), Instant::now());
            let summary = class::grade(&mut assignment, request, &|done, total| {
                progress.show("Grading", done, total, &time_left(start, done, total))
            });
            drop(progress);
            print_class_summary(&summary?, &request.output)
        }
        StaffCommand::Merge { shards, output, gradebook } => {
            print_class_summary(&class::merge(shards, output, gradebook)?, output)
        }
        StaffCommand::Handout { choice, output } => {
            let assignment = choice.load_for_export()?;
            let changes = handout::write(&assignment, output)?;
            let mut text = format!(
                "Wrote {} for {} to {}. A search of them found no answer and no secret test.\n",
                count(changes.written, "file"),
                assignment.name,
                output.display()
            );
            text.extend(changes.kept.iter().map(|file| format!("Kept the student's {file}.\n")));
            text.extend(changes.backups.iter().map(|file| {
                format!(
                    "The student had changed one of the course's files. Their version is {file}.\n"
                )
            }));
            for other in &changes.other_editions {
                warn(&format!(
                    "{other} has another edition, and the template's crate is now Rust {}. \
                     The grader still goes by each manifest, but cargo may refuse the earlier work",
                    assignment.compile.edition
                ));
            }
            terminal::print(&text).map(|()| ExitStatus::Done)
        }
        StaffCommand::Bundle { platform, choice, output, sandbox, time_limit } => {
            let assignment = choice.load_for_export()?;
            let seconds = time_limit.or(platform.format().default_seconds()).unwrap_or_default();
            bundle::write(&assignment, *platform, *sandbox, seconds, output)?;
            for warning in platform.warnings(&assignment, seconds) {
                warn(&warning);
            }
            terminal::print(&format!("Wrote {}. It holds the secret tests.\n", output.display()))
                .map(|()| ExitStatus::Done)
        }
    }
}

fn time_left(start: Instant, done: usize, total: usize) -> String {
    match (start.elapsed().as_secs_f64() * (total - done) as f64 / done as f64).ceil() as u64 {
        _ if done < 3 => String::new(),
        seconds @ ..100 => format!(", {seconds} s left"),
        seconds => format!(", {} min left", seconds.div_ceil(60)),
    }
}

fn print_class_summary(summary: &class::Summary, folder: &Path) -> Result<ExitStatus> {
    let (basis, rows) = (&summary.record.basis, &summary.record.rows);
    let from =
        basis.platform.as_ref().map(|platform| format!(" from {platform:?}")).unwrap_or_default();
    let mut text = format!("{}: {}{from}\n", basis.title, count(rows.len(), "student"));
    for status in class::Status::ALL {
        let matching = rows.iter().filter(|row| row.status == status);
        let students: Vec<_> = matching.map(|row| row.student.as_str()).collect();
        let is_graded = status == class::Status::Graded;
        let who = if is_graded { String::new() } else { shorten(&students.join(", "), 50) };
        if !students.is_empty() {
            text += format!("{:>6} {:<17}{who}", students.len(), status.name()).trim_end();
            text += "\n";
        }
    }
    let mut file =
        |name: &str, what: &str| text += &format!("{:<28} {what}\n", folder.join(name).display());
    file("index.html", "the overview; start here");
    file("grades.csv", "a row for each student");
    file(&class::excel_file(&basis.assignment), "the same, for Excel");
    if !basis.manual.is_empty() {
        let graded = rows.iter().filter(|row| row.score.is_some());
        let missing = graded.flat_map(|row| &row.marks).filter(|mark| mark.is_none()).count();
        let what = match missing {
            0 => "every mark is given".into(),
            _ => format!("{} to give; fill them in, and run this again", count(missing, "mark")),
        };
        file("marks.csv", &what);
    }
    if summary.is_regrade {
        file("changes.csv", "what changed since the last run");
    }
    if let Some(upload) = &summary.upload {
        let (grades, column) = (count(upload.filled, "grade"), &upload.column);
        let what = format!(
            "{grades} in \"{column}\", out of {}; {} replace another",
            upload.out_of, upload.replaced
        );
        file("upload.csv", &what);
        if !upload.unmatched.is_empty() {
            warn(&format!("graded, but not in the gradebook: {}", upload.unmatched.join(", ")));
        }
    }
    let advice = summary.upload.as_ref().and_then(|upload| upload.advice);
    text.extend(advice.map(|advice| format!("{advice}\n")));
    terminal::print(&escape(&text))?;
    summary.warnings().iter().for_each(|warning| warn(warning));
    let Some(row) = rows.iter().find(|row| row.status == class::Status::GraderError) else {
        return Ok(ExitStatus::Done);
    };
    terminal::eprint(&escape(&format!(
        "error: the grader failed for {}: {}\nOnce the cause is gone, run it again to retry those rows.\n",
        row.student,
        row.notes.join("; ")
    )));
    Ok(ExitStatus::MachineError)
}

fn warn(warning: &str) {
    terminal::eprint(&escape(&format!("warning: {warning}\n")));
}
