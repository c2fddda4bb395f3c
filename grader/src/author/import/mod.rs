//! Makes an assignment of a course's own package, its solution and its tests. It only reads them.

mod cases;
mod manifest;
mod solution;
mod trial;

use std::fs;
use std::path::{Path, PathBuf};

use self::cases::Cases;
use self::manifest::Draft;
use self::solution::Solution;
use super::ProgressFn;
use crate::assignment::package::{LOCK_FILE, Starter, read_folder};
use crate::assignment::{self, Assignment, MANIFEST};
use crate::compile::package::{Goal, Prebuilt, UnitKind, lock_file};
use crate::model::error::{Blame, Error, Result};
use crate::model::test::{View, Visibility};
use crate::model::tree::{self, Tree};
use crate::model::units::Bytes;
use crate::os::machine::Machine;
use crate::os::sandbox::Mode;
use crate::os::{files, paths};

const MAX_SECRET_BYTES: Bytes = Bytes::mib(128);

#[derive(clap::Args)]
pub struct ImportArguments {
    /// The assignment's name, and so its folder in tests/
    pub name: String,
    /// The starter: a cargo package, just as students get it
    #[arg(long, value_name = "DIR")]
    package: PathBuf,
    /// The solved package, a folder with the solved files, or one solved file
    #[arg(long, value_name = "DIR|FILE")]
    solution: PathBuf,
    /// A folder of NAME.in and NAME.out files, which become public tests of the package's program
    #[arg(long, value_name = "DIR")]
    cases: Vec<PathBuf>,
    /// The program that those cases are for [default: the package's only binary]
    #[arg(long, value_name = "NAME")]
    program: Option<String>,
    /// A file or folder of tests, or of .in and .out files, that students mustn't see. It may be given several times
    #[arg(long, value_name = "PATH")]
    secret: Vec<PathBuf>,
}

pub struct Imported {
    pub folder: PathBuf,
    pub files: Vec<PathBuf>,
    pub notes: Vec<String>,
}

pub fn import(arguments: &ImportArguments, progress: ProgressFn) -> Result<Imported> {
    let name = &arguments.name;
    if name.is_empty()
        || name.starts_with(['.', '-'])
        || !name.chars().all(|it| it.is_alphanumeric() || "-_.".contains(it))
    {
        return Err(Error::Unusable(format!(
            "`{name}` can't be an assignment's name; choose one such as `lab-1`"
        )));
    }
    let course = real(&assignment::course_folder()?.unwrap_or(".".into()))?;
    let (package, solution) = (real(&arguments.package)?, real(&arguments.solution)?);
    let folder = course.join("tests").join(name);
    if folder.symlink_metadata().is_ok() {
        return Err(Error::Unusable(format!(
            "{} is there already; remove it, or choose another name",
            paths::tidy(&folder).display()
        )));
    } else if let Some(inside) = [&package, &solution].into_iter().find(|it| folder.starts_with(it))
    {
        return Err(Error::Unusable(format!(
            "the assignment would be written inside {}, which must stay as it is; run this in the folder that is to hold the course",
            inside.display()
        )));
    }
    let is_new_course = !course.join("tests").exists();
    let imported = write(arguments, &package, &solution, &folder, progress);
    if imported.is_err() {
        let _ = fs::remove_dir_all(&folder);
        let _ = is_new_course.then(|| fs::remove_dir(course.join("tests")));
    }
    imported
}

fn real(path: &Path) -> Result<PathBuf> {
    path.canonicalize().or_unusable(format!("can't read {}", path.display()))
}

fn write(
    arguments: &ImportArguments,
    package: &Path,
    solution: &Path,
    folder: &Path,
    progress: ProgressFn,
) -> Result<Imported> {
    let secret_paths = arguments.secret.iter().map(|it| real(it)).collect::<Result<Vec<_>>>()?;
    let hidden = [&secret_paths[..], &[solution.to_owned()]].concat();
    let starter = Starter::read(package, &hidden)?;
    let (mut cases, mut of_tests) = (Cases::default(), Vec::new());
    for folder in &arguments.cases {
        if !cases.add(&real(folder)?, &secret_paths, Visibility::Public)? {
            return Err(Error::Unusable(format!("{} has no .in and .out files", folder.display())));
        }
    }
    for path in secret_paths {
        // Beside Rust tests, such files are their data.
        let has_tests =
            || Result::<_>::Ok(read_folder(&path, &[])?.keys().any(|name| tree::is_rust(name)));
        if !path.is_dir() || has_tests()? || !cases.add(&path, &[], Visibility::Secret)? {
            of_tests.push(path);
        }
    }
    let secret = secret_files(&of_tests, package, solution)?;
    let solution = Solution::read(solution, &starter, &secret)?;
    let mut draft = Draft::new(folder, package, &solution, &hidden);
    let mut notes = solution.notes.clone();
    for (name, content) in &secret {
        files::put(&folder.join("secret").join(name), content)?;
    }
    let load = |draft: &Draft| {
        files::put(&folder.join(MANIFEST), draft.text())?;
        draft
            .cases
            .test_files()
            .into_iter()
            .try_for_each(|(name, text)| files::put(&folder.join(name), text))?;
        Assignment::load(&paths::tidy(folder), View::Staff)
    };
    let assignment = load(&draft)?;
    let machine = Machine::open(Mode::Auto, &assignment.private_files())?;
    if let Some(package) = &assignment.package {
        // Versions are fixed now, so that a crate's later release can't change a grade.
        let (lock, own) = (
            lock_file(&machine, package, folder)?,
            starter.files.get(&tree::join(&starter.workspace, LOCK_FILE)),
        );
        if own.is_none() || !solution.dependencies.is_empty() {
            files::put(&folder.join(LOCK_FILE), lock)?;
        }
    }
    if !cases.files.is_empty() {
        cases.program =
            arguments.program.clone().map_or_else(|| only_program(&machine, &load(&draft)?), Ok)?;
        cases
            .files
            .iter()
            .try_for_each(|(name, content)| files::put(&folder.join(name), content))?;
        draft.cases = cases;
    }
    notes.extend(trial::settle(&machine, &mut draft, &load, progress)?);
    load(&draft)?;
    let names =
        read_folder(folder, &[])?.into_keys().filter(|name| !draft.cases.files.contains_key(name));
    let files = names.map(|name| paths::tidy(&folder.join(name))).collect();
    Ok(Imported { folder: paths::tidy(folder), files, notes })
}

fn only_program(machine: &Machine, assignment: &Assignment) -> Result<String> {
    let plan = |package| {
        Prebuilt::new(machine, package, &assignment.folder, &Default::default(), Goal::Build)
    };
    let units =
        assignment.package.as_ref().map(plan).transpose()?.into_iter().flat_map(|it| it.plan.units);
    let programs = units.filter(|it| it.kind == UnitKind::Program && it.is_primary && !it.is_test);
    match &Vec::from_iter(programs.map(|it| it.name))[..] {
        [only] => Ok(only.clone()),
        [] => Err(Error::Unusable(
            "the package has no binary to run the cases with; `--program` can name an example"
                .into(),
        )),
        all => Err(Error::Unusable(format!(
            "say with `--program` which binary the cases are for: {}",
            all.join(", ")
        ))),
    }
}

/// Reads the secret files, by the names that they get in the package. One that is in the starter or
/// the solution keeps its place, a folder with `tests` or `src` in it is laid over the package, and
/// anything else goes into `tests`.
fn secret_files(given: &[PathBuf], package: &Path, solution: &Path) -> Result<Tree> {
    let mut secret = Tree::new();
    for path in given {
        let is_overlay = ["tests", "src"].iter().any(|it| path.join(it).is_dir());
        let place =
            match [solution, package].into_iter().find(|it| path.starts_with(it) && path != it) {
                _ if is_overlay => String::new(),
                Some(top) if ["tests", "src"].iter().any(|it| path.starts_with(top.join(it))) => {
                    paths::below(top, path)
                }
                _ if path.is_dir() => "tests".into(),
                _ => format!("tests/{}", path.file_name().unwrap_or_default().display()),
            };
        if path.is_dir() {
            let inside =
                read_folder(path, &[])?.into_iter().filter(|(name, _)| !name.starts_with("Cargo."));
            secret.extend(inside.map(|(name, content)| (tree::join(&place, &name), content)));
        } else {
            secret.insert(place, files::read_bytes(path, MAX_SECRET_BYTES)?);
        }
    }
    Ok(secret)
}
