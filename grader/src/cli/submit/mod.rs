//! Runs `grader submit`, which hands work in to the course's server.

#[cfg_attr(not(feature = "submit"), path = "build_first.rs")]
mod send;

use std::path::PathBuf;

use super::{ExitStatus, terminal};
use crate::model::error::Error;
use crate::render::escape;

pub const STATUSES: &str = "\
The password is asked for, or taken from GRADER_PASSWORD. It is never stored.

Exit status:
  0  the server has given a receipt
  2  the file, the account or the password was refused, or the work is late and doesn't count
  3  the server can't be reached, or can't store the file";

#[derive(clap::Args)]
pub struct SubmitArguments {
    /// A .rs file, or a folder or archive with the assignment's file in it [default: the student template]
    submission: Option<PathBuf>,
    /// An assignment in the course's tests folder, or the folder of one
    #[arg(short, long, value_name = "NAME|DIR")]
    assignment: Option<PathBuf>,
    /// The submit server [default: `server` in tests/course.toml]
    #[arg(long, value_name = "URL")]
    server: Option<String>,
    /// Your account [default: ask]
    #[arg(long, value_name = "NAME")]
    user: Option<String>,
}

pub fn submit(arguments: &SubmitArguments) -> ExitStatus {
    send::send(arguments).unwrap_or_else(|error| match error {
        // `report_error` would end with "Nothing was graded", which doesn't fit here.
        Error::Machine(why) => {
            terminal::eprint(&escape(&format!("error: {why}\nYou have no receipt.\n")));
            ExitStatus::MachineError
        }
        other => {
            let status = super::report_error(&other);
            terminal::eprint("Nothing was handed in.\n");
            status
        }
    })
}
