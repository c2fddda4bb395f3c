//! Has cargo build a grader that can send, and leaves the work to that one. Students whose course
//! has no server are spared compiling a web client and TLS.

use std::env;
use std::path::Path;
use std::process::Command;

use super::SubmitArguments;
use crate::cli::{ExitStatus, terminal};
use crate::model::error::{Blame, Error, Result};

pub fn send(_: &SubmitArguments) -> Result<ExitStatus> {
    terminal::eprint("Building the part that hands in. The first time, that takes a minute.\n");
    let own_crate = Path::new(env!("CARGO_MANIFEST_DIR"));
    let status = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()))
        .args(["run", "--quiet", "--no-default-features", "--features=submit", "--manifest-path"])
        .arg(own_crate.join("Cargo.toml"))
        // Windows wouldn't let cargo replace the program that is running.
        .arg("--target-dir")
        .arg(own_crate.join("../target/submit"))
        .arg("--")
        .args(env::args_os().skip(1))
        .status()
        .or_machine("can't start cargo")?;
    let own = [ExitStatus::Done, ExitStatus::Unusable, ExitStatus::MachineError];
    own.into_iter().find(|&it| status.code() == Some(it as i32)).ok_or_else(|| {
        Error::Machine("cargo can't build that part; upload your work in a browser instead".into())
    })
}
