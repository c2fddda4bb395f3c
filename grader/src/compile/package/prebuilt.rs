//! What is built once for an assignment: its dependencies, and the crate that runs its tests.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use tempfile::TempDir;
use walkdir::WalkDir;

use super::cargo::Cargo;
use super::plan::Plan;
use crate::assignment::package::BuildSettings;
use crate::assignment::{CompilerLimits, Edition, Package};
use crate::compile::tool::{Privilege, Surroundings};
use crate::compile::{BuildDir, Compiler};
use crate::model::digest::Digest;
use crate::model::error::{Blame, Error, Result};
use crate::os::cache::GRADER_VERSION;
use crate::os::machine::Machine;
use crate::os::toolchain::stamp;
use crate::os::{files, paths};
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
    /// The path and the stamp of each file that the plan needs from cargo's target folder.
    files: Vec<(String, Option<String>)>,
}

impl Prebuilt {
    /// `assignment` is the assignment's folder.
    pub fn new(
        machine: &Machine,
        package: &Package,
        assignment: &Path,
        settings: &BuildSettings,
    ) -> Result<Self> {
        let cargo = Cargo::open(machine, package, assignment)?;
        let (target, profile) =
            (cargo.target(), if settings.release { "release" } else { "debug" });
        let facts =
            format!("{:?}", (&settings.features, profile, &package.files.0, cargo.absent_files()));
        let key = Digest::of(&[
            "plan",
            GRADER_VERSION,
            &machine.toolchain.version,
            cargo.source_digest().as_str(),
            &facts,
        ]);
        let is_whole = |stored: &Stored| {
            stored.files.iter().all(|(path, it)| stamp(&target.join(path)) == *it)
        };
        let Stored { plan, files } = match machine.cache.get_json::<Stored>(&key) {
            Some(stored) if is_whole(&stored) => stored,
            _ => {
                let stored =
                    Stored { plan: cargo.plan(settings)?, files: needed_files(&target, profile) };
                machine.cache.put_json(&key, &stored);
                stored
            }
        };
        let folder = machine.scratch.public_folder()?;
        for (path, _) in files {
            files::share(&target.join(&path), &folder.path().join(&path))
                .or_machine("can't copy a dependency")?;
        }
        files::put_public(&folder.path().join(LIBTEST), &libtest(machine)?)
            .or_machine("can't write a temporary file")?;
        Ok(Self { plan, profile, folder })
    }

    pub(super) fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub(super) fn libtest(&self) -> PathBuf {
        self.folder().join(LIBTEST)
    }
}

/// Lists the libraries and what the build scripts wrote.
fn needed_files(target: &Path, profile: &str) -> Vec<(String, Option<String>)> {
    let files = WalkDir::new(target).into_iter().flatten().filter(|it| it.path().is_file());
    let paths = files.map(|file| paths::below(target, file.path()));
    let is_needed = |path: &String| {
        let is_library = LIBRARY_ENDINGS.iter().any(|it| path.rsplit('.').next() == Some(it));
        path.split('/').take(2).any(|it| it == profile) && (is_library || path.contains("/out/"))
    };
    paths.filter(is_needed).map(|path| (path.clone(), stamp(&target.join(path)))).collect()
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
    let result = compiler.call(
        &dir,
        &Vec::from_iter(flags.split(' ').map(String::from)),
        Privilege::Archiving,
        &surroundings,
    )?;
    if !result.is_compiled() {
        return Err(Error::Machine(format!(
            "this compiler can't build the grader's test runner: {result}\nUpdate the grader, or use Rust 1.95."
        )));
    }
    fs::read(dir.path(LIBTEST))
        .or_machine("can't read the test runner")
        .inspect(|it| machine.cache.put(&key, it))
}
