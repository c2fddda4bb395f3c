//! The commands for writing assignments.

use std::io;

use super::Status;
use super::staff::Which;
use super::terminal::{self, ProgressLine};
use crate::assignment::{Assignment, View};
use crate::error::Result;
use crate::render::author as render;
use crate::staff::author::{Progress, audit, bless, validate};

#[derive(clap::Subcommand)]
pub enum Command {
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
}

pub fn execute(command: &Command) -> Result<Status> {
    let colour = terminal::colour_for(&io::stdout());
    let (text, is_clean) = match command {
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
