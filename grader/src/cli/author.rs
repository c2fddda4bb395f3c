//! Defines and runs the commands for writing assignments.

use std::io;
use std::path::PathBuf;

use super::ExitStatus;
use super::staff::AssignmentChoice;
use super::terminal::{self, ProgressLine};
use crate::assignment::Assignment;
use crate::author::{ProgressFn, audit, bless, import, init, new, summary, validate};
use crate::class::evidence;
use crate::model::error::Result;
use crate::model::test::View;
use crate::os::sandbox::Mode;
use crate::render::escape;

#[derive(clap::Subcommand)]
pub enum AuthorCommand {
    /// Make an assignment of a cargo package, its solution and its #[test]s
    Import(import::ImportArguments),
    /// Start a course, with one small assignment
    Init {
        /// A new or empty folder
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
    /// Derive an assignment from its model answer
    New(new::NewArguments),
    /// Write the expected values that tests lack, from the reference
    Bless {
        #[command(flatten)]
        choice: AssignmentChoice,
        /// Also replace those that differ from the reference's
        #[arg(long)]
        update: bool,
    },
    /// Check that an assignment is fit to release
    Validate(AssignmentChoice),
    /// Find wrong solutions that would pass, by mutating the reference
    Audit(AssignmentChoice),
    /// Show what speaks for a submission's manual marks
    Evidence {
        /// A .rs file, or a folder or archive with the assignment's file in it
        submission: PathBuf,
        #[command(flatten)]
        choice: AssignmentChoice,
        /// How to confine the submission
        #[arg(long, value_enum, default_value = "auto")]
        sandbox: Mode,
    },
}

pub fn execute(command: &AuthorCommand) -> Result<ExitStatus> {
    let colour = terminal::colour_for(&io::stdout());
    let (text, is_clean) = match command {
        AuthorCommand::Import(arguments) => {
            let imported = with_progress(|progress| import::import(arguments, progress))?;
            (summary::imported(&arguments.name, &imported, colour), true)
        }
        AuthorCommand::Init { folder } => {
            init::init(folder)?;
            let text = format!(
                "Made a course in {}, with the assignment `words`. Its README.md says what to try.\n",
                folder.display()
            );
            (escape(&text), true)
        }
        AuthorCommand::New(arguments) => {
            let created = new::new(arguments)?;
            terminal::print(&summary::new_assignment(&arguments.name, &created, colour))?;
            let checks = with_progress(|progress| new::failing_checks(&created.folder, progress))?;
            let text = if checks.is_empty() {
                "\n`grader validate` accepts it as it stands.\n".into()
            } else {
                let checks = summary::checks(&arguments.name, &checks, colour);
                format!("\n`grader validate` refuses it until this is put right:\n{checks}")
            };
            (text, true)
        }
        AuthorCommand::Evidence { submission, choice, sandbox } => {
            let assignment = Assignment::load(&choice.folder_for(submission)?, View::Student)?;
            let marks = with_progress(|_| evidence::of_one(assignment, submission, *sandbox))?;
            (evidence::summary(&marks, colour), true)
        }
        AuthorCommand::Bless { choice, update } => {
            (summary::blessed(&bless::bless(&choice.folder()?, *update)?, colour), true)
        }
        AuthorCommand::Validate(choice) => {
            let assignment = Assignment::load(&choice.folder()?, View::Staff)?;
            let name = assignment.name.clone();
            let checks = with_progress(|progress| validate::validate(assignment, progress))?;
            let is_clean = checks.iter().all(|check| check.problems.is_empty());
            (summary::checks(&name, &checks, colour), is_clean)
        }
        AuthorCommand::Audit(choice) => {
            let assignment = Assignment::load(&choice.folder()?, View::Staff)?;
            let audit = with_progress(|progress| audit::audit(assignment, progress))?;
            (
                summary::audit(&audit, colour),
                audit.survivors.is_empty() && audit.stale_entries.is_empty(),
            )
        }
    };
    terminal::print(&text)?;
    Ok(if is_clean { ExitStatus::Done } else { ExitStatus::ChecksFailed })
}

fn with_progress<T>(work: impl FnOnce(ProgressFn) -> T) -> T {
    let line = ProgressLine::new("Compiling");
    work(&|activity, done, total| line.show(activity, done, total, ""))
}
