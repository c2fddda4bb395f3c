//! The commands for writing assignments.

use std::io;
use std::path::PathBuf;

use super::Status;
use super::staff::Which;
use super::terminal::{self, ProgressLine};
use crate::assignment::Assignment;
use crate::author::{Progress, audit, bless, init, new, summary as render, validate};
use crate::class::evidence;
use crate::model::error::Result;
use crate::model::test::View;
use crate::os::sandbox::Mode;
use crate::render::escape;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Start a course, with one small assignment
    Init {
        /// A new or empty folder
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
    /// Derive an assignment from its model answer
    New(new::Request),
    /// Write the expected values that tests lack, from the reference
    Bless {
        #[command(flatten)]
        which: Which,
        /// Also replace those that differ from the reference's
        #[arg(long)]
        update: bool,
    },
    /// Check that an assignment is fit to release
    Validate(Which),
    /// Find wrong solutions that would pass, by mutating the reference
    Audit(Which),
    /// Show what speaks for a submission's manual marks
    Evidence {
        /// A .rs file, or a folder or archive with the assignment's file in it
        submission: PathBuf,
        #[command(flatten)]
        which: Which,
        /// How to confine the submission
        #[arg(long, value_enum, default_value = "auto")]
        sandbox: Mode,
    },
}

pub fn execute(command: &Command) -> Result<Status> {
    let colour = terminal::colour_for(&io::stdout());
    let (text, is_clean) = match command {
        Command::Init { folder } => {
            init::init(folder)?;
            let text = format!(
                "Made a course in {}, with the assignment `words`. Its README.md says what to try.\n",
                folder.display()
            );
            (escape(&text), true)
        }
        Command::New(request) => {
            let made = new::new(request)?;
            terminal::print(&render::made(&request.name, &made, colour))?;
            let checks = with_progress(|progress| new::remaining(&made.folder, progress))?;
            let text = if checks.is_empty() {
                "\n`grader validate` accepts it as it stands.\n".into()
            } else {
                let checks = render::checks(&request.name, &checks, colour);
                format!("\n`grader validate` refuses it until this is put right:\n{checks}")
            };
            (text, true)
        }
        Command::Evidence { submission, which, sandbox } => {
            let assignment = Assignment::load(&which.folder_for(submission)?, View::Student)?;
            (
                with_progress(|_| evidence::of_one(assignment, submission, *sandbox))
                    .map(|marks| evidence::summary(&marks, colour))?,
                true,
            )
        }
        Command::Bless { which, update } => {
            (render::blessed(&bless::bless(&which.folder()?, *update)?, colour), true)
        }
        Command::Validate(which) => {
            let assignment = Assignment::load(&which.folder()?, View::Staff)?;
            let name = assignment.name.clone();
            let checks = with_progress(|progress| validate::validate(assignment, progress))?;
            (
                render::checks(&name, &checks, colour),
                checks.iter().all(|check| check.problems.is_empty()),
            )
        }
        Command::Audit(which) => {
            let assignment = Assignment::load(&which.folder()?, View::Staff)?;
            let audit = with_progress(|progress| audit::audit(assignment, progress))?;
            (render::audit(&audit, colour), audit.survivors.is_empty() && audit.stale.is_empty())
        }
    };
    terminal::print(&text)?;
    Ok(if is_clean { Status::Done } else { Status::Short })
}

fn with_progress<T>(work: impl FnOnce(Progress) -> T) -> T {
    let line = ProgressLine::new("Compiling");
    work(&|doing, done, of| line.show(doing, done, of, ""))
}
