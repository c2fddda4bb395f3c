//! The command line.

mod serve;

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use crate::text::count;
use clap::{Parser, Subcommand};
use grader::hosting::{self, CourseFolders, HostedAssignment, Member, Snapshot, Status, escape};

use crate::error::{Error, Result};
use crate::passwords::PasswordHash;
use crate::store::{Role, Store};
use crate::{course, standings};

/// The history shows this in place of a user's name for a change made from the command line.
const COMMAND_LINE: &str = "the command line";

/// The course's submit server: takes work in, grades it, and shows the results.
#[derive(Parser)]
#[command(version)]
struct CommandLine {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    folders: Folders,
    #[command(flatten)]
    serving: serve::Arguments,
}

#[derive(clap::Args)]
struct Folders {
    /// Where the database is kept [default: server-data in the course's folder]
    #[arg(long, global = true, value_name = "DIR")]
    data: Option<PathBuf>,
    /// The folder that has the course's `tests` [default: from the current one upward]
    #[arg(long, global = true, value_name = "DIR")]
    course: Option<PathBuf>,
}

#[derive(Subcommand)]
enum Command {
    /// Add an account, with a password from standard input
    AddUser {
        name: String,
        /// One that sees and marks everyone's work
        #[arg(long)]
        staff: bool,
        /// Set the password of an account that exists
        #[arg(long, conflicts_with = "staff")]
        reset: bool,
    },
    /// Print an assignment's grades.csv
    Grades {
        #[arg(short, long, value_name = "NAME")]
        assignment: String,
    },
    /// Copy the database to a new file, even while the server runs
    Backup { file: PathBuf },
}

impl Folders {
    fn course(&self) -> Result<CourseFolders> {
        Ok(hosting::find_course(self.course.as_deref().unwrap_or(Path::new(".")))?)
    }

    fn data(&self) -> Result<PathBuf> {
        self.data.clone().map_or_else(|| Ok(self.course()?.top.join("server-data")), Ok)
    }
}

pub fn main() -> ExitCode {
    let CommandLine { command, folders, serving } = CommandLine::parse();
    let outcome = match command {
        None => serve::serve(&folders, &serving),
        Some(Command::AddUser { name, reset: true, .. }) => reset_password(&folders, &name),
        Some(Command::AddUser { name, staff, .. }) => {
            add_user(&folders, &name, if staff { Role::Staff } else { Role::Student })
        }
        Some(Command::Grades { assignment }) => grades(&folders, &assignment),
        Some(Command::Backup { file }) => back_up(&folders, &file),
    };
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    say(&format!("error: {error}"));
    ExitCode::from(if error.is_internal() { 3 } else { 2 })
}

fn say(text: &str) {
    let _ = writeln!(io::stderr(), "{}", escape(text));
}

fn read_password() -> Result<PasswordHash> {
    let mut line = String::new();
    if io::stdin().is_terminal() {
        line = rpassword::prompt_password("Password: ")?;
    } else {
        io::stdin().read_line(&mut line)?;
    }
    PasswordHash::of(line.trim_end_matches(['\r', '\n']))
}

fn add_user(folders: &Folders, name: &str, role: Role) -> Result<()> {
    let (data, password) = (folders.data()?, read_password()?);
    let store = Store::open_or_create(&data)?;
    let account = store.write(|db| {
        let account = db.add_account(&Member::new(name, ""), role, &password)?;
        db.recorder(COMMAND_LINE, &account).event("Account added")?;
        Ok(account)
    })?;
    let is_unused = store.read(|db| db.course_folder())?.is_none();
    let which = if is_unused { ", which no server has used yet" } else { "" };
    say(&format!("Added {} to {}{which}.", account.name, store.file().display()));
    Ok(())
}

fn reset_password(folders: &Folders, name: &str) -> Result<()> {
    let (store, password) = (Store::open(&folders.data()?)?, read_password()?);
    store.write(|db| {
        let missing = || Error::NotFound(format!("there is no account `{name}`"));
        let account = db.account_named(name)?.ok_or_else(missing)?;
        db.set_password(account.id, &password)?;
        db.recorder(COMMAND_LINE, &account).event("Password reset")
    })
}

fn back_up(folders: &Folders, file: &Path) -> Result<()> {
    let receipts = Store::open_unchanged(&folders.data()?)?.back_up(file)?;
    say(&format!("{} has been checked, and holds {}.", file.display(), count(receipts, "receipt")));
    Ok(())
}

/// Loads the accepted version of an assignment. A database from an older release stores no versions
/// until the server next starts, and in that case the course's folder is read instead.
fn accepted(folders: &Folders, store: &Store, name: &str) -> Result<HostedAssignment> {
    let served = store.read(|db| db.course_folder())?;
    if let Some(version) = store.read(|db| db.accepted_version(name))? {
        let snapshot = store.read(|db| db.snapshot(&version))?;
        return course::open(store, &served.unwrap_or_default(), &snapshot);
    }
    let course = match served {
        Some(served) if folders.course.is_none() && served.exists() => {
            hosting::find_course(&served)?
        }
        _ => folders.course()?,
    };
    let folder = course.assignments.iter().find(|folder| folder.ends_with(name));
    let missing =
        || Error::NotFound(format!("{} has no assignment `{name}`", course.top.display()));
    course::open(store, &course.top, &Snapshot::read(folder.ok_or_else(missing)?, &store.folder)?)
}

fn grades(folders: &Folders, name: &str) -> Result<()> {
    let store = Store::open(&folders.data()?)?;
    store.check_receipts()?;
    let hosted = accepted(folders, &store, name)?;
    let class = store.read(|db| standings::of_class(db, &hosted))?;
    match io::stdout().write_all(&class.grades_csv()?) {
        Err(cause) if cause.kind() == io::ErrorKind::BrokenPipe => {}
        written => written?,
    }
    let with = |status| class.rows().iter().filter(move |row| row.status == status);
    if let waiting @ 1.. = with(Status::Waiting).count() {
        let students = count(waiting, "student");
        say(&format!("note: still in the server's queue: the work of {students}"));
    }
    let Some(row) = with(Status::GraderError).next() else { return Ok(()) };
    Err(Error::Machine(format!("the grader failed for {}: {}", row.student, row.notes.join("; "))))
}
