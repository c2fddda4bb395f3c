//! The command line.

mod serve;

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use crate::text::count;
use clap::{Parser, Subcommand};
use grader::hosting::{self, CourseFolders, Hosted, Member, Snapshot, Status, escape};

use crate::passwords::Hash;
use crate::problem::{Problem, Result};
use crate::store::{Role, Store};
use crate::{course, standings};

/// The author that the history gives for a change which no account made.
const COMMAND_LINE: &str = "the command line";

/// The course's submit server: takes work in, grades it, and shows the results.
#[derive(Parser)]
#[command(version)]
struct CommandLine {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    places: Places,
    #[command(flatten)]
    serving: serve::Arguments,
}

#[derive(clap::Args)]
struct Places {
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

impl Places {
    fn course(&self) -> Result<CourseFolders> {
        Ok(hosting::find_course(self.course.as_deref().unwrap_or(Path::new(".")))?)
    }

    fn data(&self) -> Result<PathBuf> {
        self.data.clone().map_or_else(|| Ok(self.course()?.top.join("server-data")), Ok)
    }
}

pub fn main() -> ExitCode {
    let CommandLine { command, places, serving } = CommandLine::parse();
    let outcome = match command {
        None => serve::serve(&places, &serving),
        Some(Command::AddUser { name, reset: true, .. }) => reset_password(&places, &name),
        Some(Command::AddUser { name, staff, .. }) => {
            add_user(&places, &name, if staff { Role::Staff } else { Role::Student })
        }
        Some(Command::Grades { assignment }) => grades(&places, &assignment),
        Some(Command::Backup { file }) => back_up(&places, &file),
    };
    let Err(problem) = outcome else { return ExitCode::SUCCESS };
    say(&format!("error: {problem}"));
    ExitCode::from(if problem.is_ours() { 3 } else { 2 })
}

fn say(text: &str) {
    let _ = writeln!(io::stderr(), "{}", escape(text));
}

fn read_password() -> Result<Hash> {
    let mut line = String::new();
    if io::stdin().is_terminal() {
        line = rpassword::prompt_password("Password: ")?;
    } else {
        io::stdin().read_line(&mut line)?;
    }
    Hash::of(line.trim_end_matches(['\r', '\n']))
}

fn add_user(places: &Places, name: &str, role: Role) -> Result<()> {
    let (data, password) = (places.data()?, read_password()?);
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

fn reset_password(places: &Places, name: &str) -> Result<()> {
    let (store, password) = (Store::open(&places.data()?)?, read_password()?);
    store.write(|db| {
        let missing = || Problem::NotFound(format!("there is no account `{name}`"));
        let account = db.account_named(name)?.ok_or_else(missing)?;
        db.set_password(account.id, &password)?;
        db.recorder(COMMAND_LINE, &account).event("Password reset")
    })
}

fn back_up(places: &Places, file: &Path) -> Result<()> {
    let receipts = Store::open_unchanged(&places.data()?)?.back_up(file)?;
    say(&format!("{} has been checked, and holds {}.", file.display(), count(receipts, "receipt")));
    Ok(())
}

/// Loads the version that the server grades by. A database from before versions were stored has
/// none until it is served again, so the course's folder is read instead.
fn accepted(places: &Places, store: &Store, name: &str) -> Result<Hosted> {
    let served = store.read(|db| db.course_folder())?;
    if let Some(version) = store.read(|db| db.accepted_version(name))? {
        let snapshot = store.read(|db| db.snapshot(&version))?;
        return course::open(store, &served.unwrap_or_default(), &snapshot);
    }
    let course = match served {
        Some(served) if places.course.is_none() && served.exists() => {
            hosting::find_course(&served)?
        }
        _ => places.course()?,
    };
    let folder = course.assignments.iter().find(|folder| folder.ends_with(name));
    let missing =
        || Problem::NotFound(format!("{} has no assignment `{name}`", course.top.display()));
    course::open(store, &course.top, &Snapshot::read(folder.ok_or_else(missing)?, &store.folder)?)
}

fn grades(places: &Places, name: &str) -> Result<()> {
    let store = Store::open(&places.data()?)?;
    store.check_receipts()?;
    let hosted = accepted(places, &store, name)?;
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
    Err(Problem::Machine(format!(
        "the grader failed for {}: {}",
        row.student,
        row.notes.join("; ")
    )))
}
