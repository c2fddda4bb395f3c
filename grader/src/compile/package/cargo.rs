//! Runs cargo on the staff's package, in a copy that is kept in the cache with what cargo makes.
//! No submission is ever there, so cargo and the build scripts run unconfined.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, SystemTime};
use std::{env, io};

use tempfile::TempDir;

use super::plan::{CargoMessage, Plan, Reader};
use crate::assignment::Package;
use crate::assignment::package::{BuildSettings, CARGO_MANIFEST, LOCK_FILE, VENDOR, read_folder};
use crate::model::digest::Digest;
use crate::model::error::{Blame, Error, Result};
use crate::model::text::shorten;
use crate::model::tree::{self, Tree};
use crate::os::child::{self, wrapper};
use crate::os::machine::Machine;
use crate::os::process::{Event, Exit, Process, Stream};
use crate::os::{cache, files, paths, progress, toolchain};

/// A package's folder is removed from the cache if it hasn't been used for this long.
const MAX_IDLE_TIME: Duration = Duration::from_secs(30 * 24 * 60 * 60);
/// This file has the digest of the copy, and is written whenever the copy is made anew.
const SOURCE_DIGEST: &str = "source.digest";
const LIBRARY: &str = "src/lib.rs";
/// Cargo says one of these if it can't reach a registry or a repository.
const FETCH_FAILURES: [&str; 6] = [
    "failed to download",
    "download of ",
    "failed to fetch",
    "failed to query",
    "offline mode",
    "network failure",
];
const MACHINE_FAILURES: [&str; 5] = [
    "No space left",
    "linker `",
    "(signal: 9",
    "Read-only file system",
    "Resource temporarily unavailable",
];

/// The cargo command whose work a plan records.
#[derive(Clone, Copy, Debug)]
pub enum Goal {
    Test,
    /// `cargo test` builds a package's programs only if it has an integration test.
    Build,
}

/// Cargo's folder for one package. No other grader uses it while this value exists.
pub struct Cargo<'a> {
    machine: &'a Machine,
    package: &'a Package,
    /// The assignment's folder.
    assignment: &'a Path,
    folder: PathBuf,
    _lock: File,
    /// The folder is a temporary one if the cache can't be written.
    _temporary: Option<TempDir>,
}

impl<'a> Cargo<'a> {
    pub fn open(machine: &'a Machine, package: &'a Package, assignment: &'a Path) -> Result<Self> {
        let files = package.starter.files.iter();
        let manifests =
            files.filter(|(path, _)| [CARGO_MANIFEST, LOCK_FILE].contains(&tree::file_name(path)));
        let vendored = assignment.join(VENDOR).exists().to_string();
        let key =
            Digest::of(&[&machine.toolchain.version, tree::digest(manifests).as_str(), &vendored]);
        let cached = machine.cache.folder().map(|it| it.join("packages").join(&key.as_str()[..16]));
        let (folder, lock, temporary) = match cached.and_then(|it| Some((locked(&it).ok()?, it))) {
            Some((lock, folder)) => (folder, lock, None),
            None => {
                let temporary = machine.scratch.folder()?;
                let lock = locked(temporary.path()).or_machine("can't write a temporary file")?;
                (temporary.path().to_owned(), lock, Some(temporary))
            }
        };
        let folder = std::path::absolute(folder).or_machine("can't tell where the cache is")?;
        Ok(Self { machine, package, assignment, folder, _lock: lock, _temporary: temporary })
    }

    pub fn target(&self) -> PathBuf {
        self.folder.join("target")
    }

    /// This changes whenever cargo has had a reason to build the same files again.
    pub fn generation(&self) -> Option<String> {
        toolchain::stamp(&self.folder.join(SOURCE_DIGEST))
    }

    pub fn start_afresh(&self) {
        let _ =
            (fs::remove_file(self.folder.join(SOURCE_DIGEST)), fs::remove_dir_all(self.target()));
    }

    fn source(&self) -> PathBuf {
        self.folder.join("source")
    }

    /// Returns a digest of what cargo's work depends on. Cargo compiles none of the package's own
    /// code, so that counts only if a build script might read it.
    pub fn source_digest(&self) -> Digest {
        let starter = &self.package.starter;
        let has_script = starter.files.contains_key(&starter.path_of("build.rs"))
            || starter
                .manifest(&starter.package)
                .get("package")
                .is_some_and(|it| it.get("build").is_some());
        let is_own = |path: &str| {
            self.package.is_students(path)
                || tree::is_rust(path) && self.owner_of(path) == Some(&starter.package)
        };
        let unread = Vec::new();
        let files = starter.files.iter();
        let files = files.map(|(path, content)| {
            (path, if has_script || !is_own(path) { content } else { &unread })
        });
        let absent = self.absent_files();
        tree::digest(files.chain(absent.iter().map(|path| (path, &unread))))
    }

    /// Returns the folder of the package that `path` is in.
    fn owner_of<'b>(&self, path: &'b str) -> Option<&'b str> {
        let mut folders = std::iter::successors(Some(tree::parent(path)), |it| {
            (!it.is_empty()).then(|| tree::parent(it))
        });
        folders.find(|folder| {
            self.package.starter.files.contains_key(&tree::join(folder, CARGO_MANIFEST))
        })
    }

    /// Returns the paths of the files that cargo must find, though the starter may lack them.
    fn absent_files(&self) -> Vec<String> {
        let Package { starter, files, secret, .. } = self.package;
        // Where a pattern covers it, each student decides whether the package has a library.
        let names = files.named().chain(files.covers(LIBRARY).then_some(LIBRARY));
        let paths = names.map(|name| starter.path_of(name)).chain(secret.keys().cloned());
        paths.filter(|path| tree::is_rust(path) && !starter.files.contains_key(path)).collect()
    }

    /// Builds the dependencies, and records how cargo would build the package's own crates.
    pub fn plan(&self, settings: &BuildSettings, goal: Goal) -> Result<Plan> {
        let (starter, source, calls) =
            (&self.package.starter, self.source(), self.machine.scratch.folder()?);
        let students = starter.files.keys().filter(|path| self.package.is_students(path));
        let owners = students.filter_map(|path| self.owner_of(path)).chain([&*starter.package]);
        let recording = wrapper::Recording {
            folder: calls.path().into(),
            packages: owners.map(|it| source.join(it)).collect(),
        };
        let mut command = self.command(match goal {
            Goal::Test => &["test", "--no-run"],
            Goal::Build => &["build", "--all-targets"],
        })?;
        command
            .arg("--message-format=json")
            .args(["--features", &settings.features.join(",")])
            .args(settings.release.then_some("--release"));
        command.env("RUSTC_WRAPPER", child::program()?);
        command.env(
            wrapper::VARIABLE,
            serde_json::to_string(&recording).or_machine("can't name the cache's folder")?,
        );
        let messages = self.run(&mut command)?;

        let messages = Vec::from_iter(
            messages.lines().filter_map(|line| serde_json::from_str::<CargoMessage>(line).ok()),
        );
        let (target, package) = (self.target(), source.join(&starter.package));
        let reader =
            Reader { source: &source, target: &target, package: &package, messages: &messages };
        let mut units = Vec::new();
        for file in fs::read_dir(&calls).or_machine("can't read cargo's calls")?.flatten() {
            let call = fs::read(file.path()).and_then(|json| Ok(serde_json::from_slice(&json)?));
            units.extend(reader.unit(call.or_machine("can't read cargo's calls")?));
        }
        units.sort_by_key(|unit| (unit.is_test, unit.kind, unit.name.clone(), unit.suffix.clone()));
        Ok(Plan { units, generated: self.generated()? })
    }

    fn generated(&self) -> Result<Tree> {
        let (starter, mut generated) = (&self.package.starter, Tree::new());
        for (name, content) in read_folder(&self.source().join(&starter.package), &[])? {
            let path = starter.path_of(&name);
            let is_new =
                starter.files.get(&path).map_or(!content.is_empty(), |given| *given != content);
            if is_new && name != LOCK_FILE && !self.package.is_students(&path) {
                generated.insert(path, content);
            }
        }
        Ok(generated)
    }

    /// Brings the copy up to date, and returns a command that runs cargo in it.
    fn command(&self, arguments: &[&str]) -> Result<Command> {
        self.write_source()?;
        let mut command = Command::new(&self.machine.toolchain.cargo);
        command
            .args(arguments)
            .arg("--color=never")
            .current_dir(self.source().join(&self.package.starter.package));
        // A grade must not depend on the settings of whoever runs the grader.
        let is_setting = |name: &str| {
            ["CARGO_PROFILE_", "CARGO_BUILD_", "CARGO_BIN_", "CARGO_TARGET_", "OUT_DIR", "RUSTC_"]
                .iter()
                .any(|it| name.starts_with(it))
        };
        for (name, _) in env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_setting)) {
            command.env_remove(name);
        }
        command
            .envs(["CARGO_TARGET_DIR", "CARGO_BUILD_BUILD_DIR"].map(|name| (name, self.target())));
        command.env("RUSTC", &self.machine.toolchain.rustc).env("RUSTC_WORKSPACE_WRAPPER", "");
        command.envs([
            ("CARGO_ENCODED_RUSTFLAGS", ""),
            ("CARGO_INCREMENTAL", "0"),
            ("CARGO_TERM_QUIET", "false"),
        ]);
        for profile in ["DEV", "TEST", "RELEASE"] {
            // macOS may refuse to load a procedural macro that has been stripped.
            command.envs(
                cfg!(target_os = "macos")
                    .then(|| (format!("CARGO_PROFILE_{profile}_STRIP"), "false")),
            );
            command.envs(
                ["DEBUG", "LTO"].map(|key| (format!("CARGO_PROFILE_{profile}_{key}"), "false")),
            );
        }
        if self.assignment.join(VENDOR).exists() {
            command.args(["--offline", "--config"]).arg(self.vendored()?.join("config.toml"));
        }
        Ok(command)
    }

    fn write_source(&self) -> Result<()> {
        let (source, stamp, digest) =
            (self.source(), self.folder.join(SOURCE_DIGEST), self.source_digest());
        let starter = &self.package.starter;
        let lock_path = tree::join(&starter.workspace, LOCK_FILE);
        let is_stale = fs::read_to_string(&stamp).ok().as_deref() != Some(digest.as_str());
        if is_stale {
            // The same versions are used again if the package has no lock file of its own.
            let lock = fs::read(source.join(&lock_path)).ok();
            let _ = (fs::remove_file(&stamp), fs::remove_dir_all(&source));
            lock.map(|lock| write(&source.join(&lock_path), &lock)).transpose()?;
        }
        for (path, content) in &starter.files {
            // A file that is written again would make cargo build again.
            if is_stale
                || !fs::read(source.join(path)).is_ok_and(|old| old == *content)
                    && *path != lock_path
            {
                write(&source.join(path), content)?;
            }
        }
        let absent = self.absent_files().into_iter().map(|path| source.join(path));
        absent.filter(|path| !path.exists()).try_for_each(|path| write(&path, b""))?;
        if is_stale { write(&stamp, digest.as_str().as_bytes()) } else { Ok(()) }
    }

    /// Copies a bundle's dependencies here, since cargo builds them again if their folder changes.
    fn vendored(&self) -> Result<PathBuf> {
        let (copy, draft) = (self.folder.join(VENDOR), self.folder.join("draft"));
        if !copy.exists() {
            let _ = fs::remove_dir_all(&draft);
            files::share(&self.assignment.join(VENDOR), &draft)
                .and_then(|()| fs::rename(&draft, &copy))
                .or_machine("can't copy the bundle's dependencies")?;
        }
        Ok(copy)
    }

    /// Returns what cargo writes to standard output.
    fn run(&self, command: &mut Command) -> Result<String> {
        remove_idle(&self.folder);
        let (mut process, mut stdout, mut stderr, mut shown) =
            (Process::start(command, None)?, Vec::new(), String::new(), 0);
        let exit = loop {
            match process.next()? {
                Event::Ended(exit) => break exit,
                Event::Data(Stream::Stdout, bytes) => stdout.extend(bytes),
                Event::Data(_, bytes) => stderr += &String::from_utf8_lossy(&bytes),
                Event::Tick => {}
            }
            let whole_lines = stderr.rfind('\n').map_or(0, |end| end + 1);
            stderr[shown..whole_lines]
                .lines()
                .filter_map(progress_line)
                .for_each(|it| progress::report(&it));
            shown = whole_lines;
        };
        let stdout = String::from_utf8_lossy(&stdout).into_owned();
        if exit == Exit::Code(0) { Ok(stdout) } else { Err(self.explain(&stdout, &stderr)) }
    }

    fn explain(&self, stdout: &str, stderr: &str) -> Error {
        let messages =
            stdout.lines().filter_map(|line| serde_json::from_str::<serde_json::Value>(line).ok());
        let errors = messages.filter(|it| it["message"]["level"] == "error");
        let mut said = String::from_iter(
            errors.filter_map(|it| it["message"]["rendered"].as_str().map(String::from)),
        );
        said += stderr.find("error").map_or(stderr, |start| &stderr[start..]);
        let (starter, source) = (&self.package.starter, self.source());
        let copy = source
            .join(&starter.package)
            .to_string_lossy()
            .trim_end_matches(['/', '\\'])
            .to_owned();
        let said = shorten(said.replace(&copy, &starter.folder.to_string_lossy()).trim(), 4000);
        let (has, folder) = (
            |signs: &[&str]| signs.iter().any(|it| said.contains(it)),
            paths::tidy(&starter.folder),
        );
        if has(&FETCH_FAILURES) {
            Error::Machine(format!(
                "the dependencies of {} can't be fetched. That needs the network, but only once; cargo says:\n{said}",
                folder.display()
            ))
        } else if has(&MACHINE_FAILURES) || !said.contains("error") {
            Error::Machine(format!("cargo failed on {}:\n{said}", folder.display()))
        } else {
            Error::Unusable(format!("cargo can't build {}:\n{said}", folder.display()))
        }
    }
}

/// Returns what to show for a line of cargo's, if it is about a crate from elsewhere.
fn progress_line(line: &str) -> Option<String> {
    match line.trim().split_once(' ')? {
        ("Compiling", what) if !what.contains('(') || what.contains("://") => {
            Some(format!("Building the dependency {what}, once"))
        }
        ("Downloading", _) => Some("Fetching the dependencies, once".into()),
        _ => None,
    }
}

fn write(path: &Path, content: &[u8]) -> Result<()> {
    files::write_with_folders(path, content).or_machine(format!("can't write {}", path.display()))
}

/// Makes `folder`, and waits until no other grader uses it.
fn locked(folder: &Path) -> io::Result<File> {
    cache::make_private_folder(folder)?;
    let lock = File::create(folder.join("lock"))?;
    // Some network file systems have no locks, and that is no reason to stop.
    if let Err(fs::TryLockError::WouldBlock) = lock.try_lock() {
        lock.lock()?;
    }
    let _ = lock.set_modified(SystemTime::now());
    Ok(lock)
}

fn remove_idle(own: &Path) {
    let others =
        own.parent().filter(|it| it.ends_with("packages")).and_then(|it| fs::read_dir(it).ok());
    for folder in others.into_iter().flatten().flatten().map(|entry| entry.path()) {
        let used = folder.join("lock").metadata().and_then(|it| it.modified()).ok();
        if used.and_then(|time| time.elapsed().ok()).is_some_and(|idle| idle > MAX_IDLE_TIME) {
            let _ = fs::remove_dir_all(folder);
        }
    }
}

/// Returns the lock file with which the package is built.
#[cfg(feature = "staff")]
pub fn lock_file(machine: &Machine, package: &Package, assignment: &Path) -> Result<Vec<u8>> {
    let cargo = Cargo::open(machine, package, assignment)?;
    cargo.run(&mut cargo.command(&["update", "--workspace"])?)?;
    fs::read(cargo.source().join(&package.starter.workspace).join(LOCK_FILE))
        .or_machine("can't read cargo's lock file")
}

/// Returns the files of a [`VENDOR`] folder: the source of every dependency, and cargo's settings.
#[cfg(feature = "staff")]
pub fn vendor(machine: &Machine, package: &Package, assignment: &Path) -> Result<Tree> {
    let (cargo, folder) = (Cargo::open(machine, package, assignment)?, machine.scratch.folder()?);
    let crates = folder.path().join("crates");
    let settings =
        cargo.run(cargo.command(&["vendor", "--respect-source-config"])?.arg(&crates))?;
    // Cargo reads a path in these settings from the folder above theirs.
    let relocate = |line: &str| {
        if line.starts_with("directory") {
            format!("directory = \"{VENDOR}/crates\"\n")
        } else {
            format!("{line}\n")
        }
    };
    let mut files = Tree::from([(
        "config.toml".into(),
        String::from_iter(settings.lines().map(relocate)).into(),
    )]);
    for entry in
        walkdir::WalkDir::new(&crates).into_iter().flatten().filter(|it| it.file_type().is_file())
    {
        let content = fs::read(entry.path()).or_machine("can't read a dependency")?;
        files.insert(paths::below(folder.path(), entry.path()), content);
    }
    Ok(files)
}
