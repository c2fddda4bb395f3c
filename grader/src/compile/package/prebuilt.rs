//! What is built once for an assignment: its dependencies, and the crate that runs its tests.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use tempfile::TempDir;
use walkdir::WalkDir;

use super::cargo::{Cargo, Goal};
use super::plan::{Plan, Unit};
use crate::assignment::package::BuildSettings;
use crate::assignment::{CompilerLimits, Edition, Package};
use crate::compile::tool::{Privilege, Surroundings};
use crate::compile::{BuildDir, Compiler};
use crate::model::digest::Digest;
use crate::model::error::{Blame, Error, Result};
use crate::os::cache::GRADER_VERSION;
use crate::os::machine::Machine;
use crate::os::toolchain::{CHANGE_RUST, stamp};
use crate::os::{files, paths, progress};
use crate::runtime;

const LIBTEST: &str = "lib__libtest.rlib";
const LIBRARY_ENDINGS: [&str; 5] = ["rlib", "rmeta", "so", "dylib", "dll"];

pub struct Prebuilt {
    pub plan: Plan,
    /// Cargo's name for the folder of this profile, below `target`.
    pub profile: &'static str,
    /// This has the files of cargo's target folder that a build needs. A confined compiler can't
    /// reach the cache, but may read this.
    folder: TempDir,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    plan: Plan,
    /// These are the files that the plan needs from cargo's target folder.
    files: Vec<NeededFile>,
    /// This is [`Cargo::generation`] as it was when the files were made.
    generation: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct NeededFile {
    path: String,
    stamp: Option<String>,
    digest: Option<Digest>,
}

impl NeededFile {
    fn digest(file: &Path) -> Option<Digest> {
        fs::read(file).ok().map(|content| Digest::of_file(&content))
    }

    /// Copying the cache changes the stamps, and only then are the files read.
    fn is_intact(&self, target: &Path) -> bool {
        let file = target.join(&self.path);
        stamp(&file) == self.stamp || Self::digest(&file) == self.digest
    }
}

impl Prebuilt {
    /// `assignment` is the assignment's folder.
    pub fn new(
        machine: &Machine,
        package: &Package,
        assignment: &Path,
        settings: &BuildSettings,
        goal: Goal,
    ) -> Result<Self> {
        let cargo = Cargo::open(machine, package, assignment)?;
        let (target, profile) =
            (cargo.target(), if settings.release { "release" } else { "debug" });
        let facts = format!("{:?}", (&settings.features, profile, goal, &package.files.0));
        let key = Digest::of(&[
            "plan",
            GRADER_VERSION,
            &machine.toolchain.version,
            cargo.source_digest().as_str(),
            &facts,
        ]);
        let is_whole = |stored: &Stored| stored.files.iter().all(|file| file.is_intact(&target));
        let Stored { plan, files, .. } = match machine.cache.get_json::<Stored>(&key) {
            Some(stored) if is_whole(&stored) => stored,
            stored => {
                // Cargo doesn't notice that a file of its own is damaged.
                if stored.is_some_and(|it| it.generation == cargo.generation()) {
                    cargo.start_afresh();
                }
                let (plan, files) = (cargo.plan(settings, goal)?, needed_files(&target, profile));
                let stored = Stored { plan, files, generation: cargo.generation() };
                machine.cache.put_json(&key, &stored);
                stored
            }
        };
        let folder = machine.scratch.public_folder()?;
        for NeededFile { path, .. } in files {
            files::share(&target.join(&path), &folder.path().join(&path))
                .or_machine("can't copy a dependency")?;
        }
        files::put_public(&folder.path().join(LIBTEST), &libtest(machine)?)
            .or_machine("can't write a temporary file")?;
        Ok(Self { plan, profile, folder })
    }

    /// Returns the plan for a program that needs no cargo, since it has no dependencies.
    pub fn of_one(machine: &Machine, program: Unit) -> Result<Self> {
        let plan = Plan { units: vec![program], generated: Default::default() };
        Ok(Self { plan, profile: "debug", folder: machine.scratch.public_folder()? })
    }

    pub(super) fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub(super) fn libtest(&self) -> PathBuf {
        self.folder().join(LIBTEST)
    }
}

/// Lists the libraries and what the build scripts wrote.
fn needed_files(target: &Path, profile: &str) -> Vec<NeededFile> {
    let files = WalkDir::new(target).into_iter().flatten().filter(|it| it.path().is_file());
    let paths = files.map(|file| paths::below(target, file.path()));
    let is_needed = |path: &String| {
        let is_library = LIBRARY_ENDINGS.iter().any(|it| path.rsplit('.').next() == Some(it));
        path.split('/').take(2).any(|it| it == profile) && (is_library || path.contains("/out/"))
    };
    let describe = |path: String| NeededFile {
        stamp: stamp(&target.join(&path)),
        digest: NeededFile::digest(&target.join(&path)),
        path,
    };
    paths.filter(is_needed).map(describe).collect()
}

/// Returns the compiled crate that test programs get in place of `test`.
fn libtest(machine: &Machine) -> Result<Vec<u8>> {
    let key = Digest::of(&[
        "libtest",
        GRADER_VERSION,
        &machine.toolchain.version,
        &machine.toolchain.host,
    ]);
    if let Some(library) = machine.cache.get(&key) {
        return Ok(library);
    }
    let dir = BuildDir::new(machine)?;
    dir.write("__libtest.rs", runtime::libtest_source())?;
    let flags = "__libtest.rs --crate-type=rlib --edition=2024 --error-format=json --cap-lints=allow -Copt-level=1 -Ccodegen-units=1";
    let surroundings = Surroundings {
        variables: [("RUSTC_BOOTSTRAP".into(), "1".into())].into(),
        ..Surroundings::default()
    };
    let compiler = Compiler::new(machine, Edition::E2024, CompilerLimits::default());
    let flags = Vec::from_iter(flags.split(' ').map(String::from));
    let result =
        progress::first_build(|| compiler.call(&dir, &flags, Privilege::Archiving, &surroundings))?;
    if !result.is_compiled() {
        return Err(Error::Machine(format!(
            "this compiler can't build the grader's test runner: {result}\n{CHANGE_RUST}"
        )));
    }
    fs::read(dir.path(LIBTEST))
        .or_machine("can't read the test runner")
        .inspect(|it| machine.cache.put(&key, it))
}
