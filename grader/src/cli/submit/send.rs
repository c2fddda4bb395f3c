//! Sends a file to the course's server and prints the receipt.

use std::env;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use super::SubmitArguments;
use crate::assignment::{self, Assignment, Course};
use crate::cli::{ExitStatus, terminal};
use crate::handin::{self, pack};
use crate::model::error::{Blame, Error, Result};
use crate::os::files;
use crate::render::escape;
use crate::submit::receipt::{MAX_UPLOAD_BYTES, Receipt, Standing};
use crate::submit::{Credentials, OutgoingFile, Server};

pub fn send(arguments: &SubmitArguments) -> Result<ExitStatus> {
    let course = Course::nearest()?;
    let (outgoing, description) = choose_upload(arguments, course.is_some())?;
    let address = match (&arguments.server, course) {
        (None, Some(course)) => course.server()?,
        (named, _) => named.clone(),
    };
    let server = Server::at(&address.ok_or_else(|| {
        Error::Unusable("name the --server: tests/course.toml has no `server`".into())
    })?)?;
    terminal::eprint(&escape(&format!(
        "Sending {} ({} bytes) for {} to {}\n{}",
        description.path.display(),
        outgoing.content.len(),
        outgoing.assignment,
        server.address,
        String::from_iter(description.files.iter().map(|file| format!("  {file}\n"))),
    )));
    if server.is_in_the_clear() {
        terminal::eprint(
            "warning: this address isn't HTTPS, so your password will cross the network in the clear\n",
        );
        if io::stdin().is_terminal() {
            ask("Enter goes on, and Ctrl-C stops")?;
        }
    }
    let receipt = server.send(&outgoing, &credentials(arguments.user.clone())?)?;
    // The server has the work, so a failure to print the receipt is no error.
    let _ = terminal::print(&escape(&describe(&receipt, &server)));
    Ok(if receipt.standing == Standing::Refused { ExitStatus::Unusable } else { ExitStatus::Done })
}

/// What the student is told is being sent.
struct Description {
    path: PathBuf,
    /// The files that were packed, if the upload is a package's.
    files: Vec<String>,
}

fn choose_upload(
    arguments: &SubmitArguments,
    has_course: bool,
) -> Result<(OutgoingFile, Description)> {
    let (named, submission) = (arguments.assignment.as_deref(), arguments.submission.as_deref());
    // With a name and a file, no local copy of the course is needed: the server knows the rest.
    if let Some((name, file)) = named.zip(submission)
        && !(has_course || name.exists() || file.is_dir())
    {
        return as_it_is(name.display().to_string(), file);
    }
    let assignment = Assignment::load_manifest(&assignment::find(named, submission)?)?;
    let path = submission.or(assignment.exercise.template.as_deref()).ok_or_else(|| {
        Error::Unusable(format!("name the file to send: {} has no `template`", assignment.name))
    })?;
    if !path.is_dir() {
        return as_it_is(assignment.name.clone(), path);
    }
    if let Some(package) = &assignment.package {
        let submission = handin::read(path, &assignment)?;
        let (file_name, content) =
            (format!("{}.tar", assignment.name), pack::of_submission(package, &submission)?);
        let files = submission.files().map(|file| file.path.display().to_string()).collect();
        return Ok((
            OutgoingFile { assignment: assignment.name.clone(), file_name, content },
            Description { path: path.into(), files },
        ));
    }
    // If the file was found in an archive, the archive is sent.
    let found = handin::read_file(path, &assignment)?.path;
    as_it_is(assignment.name.clone(), found.ancestors().find(|it| it.is_file()).unwrap_or(&found))
}

fn as_it_is(assignment: String, path: &Path) -> Result<(OutgoingFile, Description)> {
    let (file_name, content) = (
        path.file_name().unwrap_or_default().display().to_string(),
        files::read_bytes(path, MAX_UPLOAD_BYTES)?,
    );
    Ok((
        OutgoingFile { assignment, file_name, content },
        Description { path: path.into(), files: Vec::new() },
    ))
}

fn credentials(account: Option<String>) -> Result<Credentials> {
    let account = account.map_or_else(|| ask("Account"), Ok)?.trim().to_owned();
    let password = match env::var("GRADER_PASSWORD") {
        Ok(password) if !password.is_empty() => password,
        _ if account.is_empty() => String::new(),
        _ if io::stdin().is_terminal() => {
            rpassword::prompt_password("Password: ").or_unusable("can't read the password")?
        }
        _ => ask("Password")?,
    };
    if account.is_empty() || password.is_empty() {
        let why = "an account and a password are needed; a script gives --user and GRADER_PASSWORD";
        return Err(Error::Unusable(why.into()));
    }
    Ok(Credentials { account, password })
}

fn ask(what: &str) -> Result<String> {
    let mut line = String::new();
    terminal::eprint(&format!("{what}: "));
    io::stdin().read_line(&mut line).or_unusable("can't read the answer")?;
    if !io::stdin().is_terminal() {
        terminal::eprint("\n");
    }
    Ok(line.trim_end_matches(['\r', '\n']).to_owned())
}

fn describe(receipt: &Receipt, server: &Server) -> String {
    let Receipt { receipt: number, assignment, title, student, file, received_at, message, .. } =
        receipt;
    let partner = receipt.partner.as_ref().map(|name| format!(", with {name}")).unwrap_or_default();
    format!(
        "Receipt {number}: {title} ({assignment})\n  \
         from      {student}{partner}\n  \
         file      {file}\n  \
         SHA-256   {}\n  \
         received  {received_at}\n  \
         results   {}/receipts/{number}\n\
         {message}\n",
        receipt.sha256, server.address
    )
}
