//! Compiles one unit, in a copy of the sources that is its own to repair.

use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::plan::{SOURCE, TARGET, Unit, UnitKind};
use super::prebuilt::Prebuilt;
use super::sources::Sources;
use crate::compile::target::{INCREMENTAL_FOLDER, LINES, MIR_FLAGS, REPAIR_LINTS, STRIP};
use crate::compile::tool::{Privilege, Surroundings, Tool, ToolResult};
use crate::compile::{BuildDir, CompileResult, Compiler};
use crate::model::error::{Blame, Error, Result};
use crate::model::tree;

/// The folder of a build that has each unit's own folder.
pub const UNITS: &str = "units";

/// The folders of a build, which all of its units share.
pub struct Layout<'a> {
    pub dir: &'a BuildDir,
    pub prebuilt: &'a Prebuilt,
    /// The package's files are here for code that reads them by `CARGO_MANIFEST_DIR`.
    pub copy: PathBuf,
    /// This stands for the workspace's `target` folder in the copy.
    pub copys_target: PathBuf,
    /// What the units make goes here, as it would into `target/debug`.
    pub programs: PathBuf,
    pub has_lines: bool,
    /// Whether a library gets only its metadata, as under `cargo check`.
    pub is_check: bool,
    pub has_spare_cores: bool,
}

impl Layout<'_> {
    /// Returns the variables that cargo would set for `unit`.
    pub fn variables(&self, unit: &Unit) -> std::collections::BTreeMap<String, String> {
        let value = |name: &str, value: &str| match Path::new(value).file_name() {
            Some(program) if name.starts_with("CARGO_BIN_EXE_") => {
                self.programs.join(program).display().to_string()
            }
            _ if name == "CARGO_TARGET_TMPDIR" => {
                self.copys_target.join("tmp").display().to_string()
            }
            _ => self.fill_in(value),
        };
        unit.variables.iter().map(|(name, it)| (name.clone(), value(name, it))).collect()
    }

    /// Returns the path of what `unit` makes.
    fn output_of(&self, unit: &Unit) -> PathBuf {
        let path = self.programs.join(unit.output());
        if self.is_check && unit.kind == UnitKind::Library {
            path.with_extension("rmeta")
        } else {
            path
        }
    }

    fn fill_in(&self, text: &str) -> String {
        text.replace(TARGET, &self.prebuilt.folder().to_string_lossy())
            .replace(SOURCE, &self.copy.to_string_lossy())
    }
}

pub struct UnitFolder<'a> {
    pub layout: &'a Layout<'a>,
    pub unit: &'a Unit,
    /// The package's own libraries that the unit uses.
    pub libraries: Vec<&'a Unit>,
    pub compiler: Compiler<'a>,
    pub number: usize,
    pub is_incremental: bool,
}

/// What the compiler read for a unit.
#[derive(Default)]
pub struct Inputs {
    pub files: Vec<String>,
    /// Whether the code has the path of the package's folder built in.
    pub has_fixed_paths: bool,
}

impl UnitFolder<'_> {
    fn path(&self, part: &str) -> PathBuf {
        Path::new(UNITS).join(self.number.to_string()).join(part)
    }

    pub fn fill(&self, sources: &Sources) -> Result<()> {
        // The student's code could read the secret tests, so it is given as few as possible.
        let is_withheld = |path: &String| {
            sources.secret.contains(path)
                && self.unit.kind != UnitKind::IntegrationTest
                && tree::is_rust(path)
                && tree::file_name(tree::parent(path)) == "tests"
                && !path.contains("src/")
        };
        for (path, source) in sources.code.iter().filter(|(path, _)| !is_withheld(path)) {
            self.write(path, &source.text)?;
        }
        for (path, content) in &sources.data {
            self.layout.dir.put(self.path("source").join(path), content)?;
        }
        self.layout.dir.make_folders(&self.path("source").join(&self.unit.folder))?;
        self.layout.dir.make_folders(&self.path("out"))
    }

    pub fn remove(&self) {
        let _ = fs::remove_dir_all(self.layout.dir.path(self.path("")));
    }

    pub fn write(&self, path: &str, text: &str) -> Result<()> {
        self.layout.dir.put(self.path("source").join(path), text)
    }

    pub fn compile(&self) -> Result<CompileResult> {
        let Layout { dir, has_lines, .. } = self.layout;
        let is_archive = self.unit.kind == UnitKind::Library && !self.unit.is_test;
        let privilege = if is_archive { Privilege::ArchivingSubmission } else { Privilege::None };
        let mut flags =
            vec!["--emit=link,dep-info".to_owned(), if *has_lines { LINES } else { STRIP }.into()];
        // Incremental code is less optimised, and could miss a time limit that it otherwise meets.
        if self.is_incremental && !self.is_optimised() {
            let state = dir.path(INCREMENTAL_FOLDER).join(self.number.to_string());
            let with_state =
                [format!("-Cincremental={}", state.display()), "-Ccodegen-units=32".into()];
            let result = self.call([&flags[..], &with_state].concat(), privilege)?;
            // The state may be damaged, so the student is judged by a compile without it.
            if !(result.is_suspect() || matches!(result, CompileResult::OverLimit(_))) {
                return Ok(result);
            }
            let _ = fs::remove_dir_all(state);
        }
        // Several parts are compiled side by side, but take longer in all.
        let is_whole = !self.is_optimised() && !self.layout.has_spare_cores;
        flags.extend(is_whole.then(|| "-Ccodegen-units=1".into()));
        self.call(flags, privilege)
    }

    fn is_optimised(&self) -> bool {
        self.unit.arguments.iter().any(|it| it.starts_with("opt-level="))
    }

    /// Returns the unit's MIR, or how the compiler failed.
    pub fn mir(&self) -> Result<std::result::Result<Vec<u8>, CompileResult>> {
        let flags = MIR_FLAGS.split(' ').map(String::from).collect();
        let result = self.call(flags, Privilege::UnstableFlags)?;
        if result.is_compiled() { self.read("mir").map(Ok) } else { Ok(Err(result)) }
    }

    /// Runs a `tool` that takes the compiler's arguments, and leaves the lints as the package sets them.
    pub fn run(&self, tool: &Tool, flags: &[&str]) -> Result<ToolResult> {
        // Without these empty settings, clippy would look for settings in the folders above.
        self.layout.dir.write("clippy.toml", "")?;
        let (flags, surroundings) =
            self.invocation(flags.iter().map(ToString::to_string).collect());
        tool.run_in(self.layout.dir, &flags, &surroundings)
    }

    fn call(&self, mut flags: Vec<String>, privilege: Privilege) -> Result<CompileResult> {
        flags.extend(REPAIR_LINTS.split(' ').map(String::from));
        let (flags, surroundings) = self.invocation(flags);
        self.compiler.call(self.layout.dir, &flags, privilege, &surroundings)
    }

    /// Adds to `flags` what cargo would pass.
    fn invocation(&self, mut flags: Vec<String>) -> (Vec<String>, Surroundings) {
        let (Layout { dir, prebuilt, programs, .. }, unit) = (self.layout, self.unit);
        let output = dir.path(self.path("out"));
        flags.extend([
            tree::relative(&unit.folder, &unit.root),
            match unit.kind {
                _ if unit.is_test => "--test",
                UnitKind::Library => "--crate-type=rlib",
                UnitKind::ProcMacro => "--crate-type=proc-macro",
                _ => "--crate-type=bin",
            }
            .into(),
            format!("--crate-name={}", unit.crate_name),
            format!("--edition={}", unit.edition),
            format!("-Cextra-filename={}", unit.suffix),
            format!("--out-dir={}", output.display()),
            format!("-Ldependency={}", programs.join("deps").display()),
            format!("-Ldependency={}", prebuilt.folder().display()),
            "--error-format=json".into(),
        ]);
        flags.extend(unit.arguments.iter().map(|it| self.layout.fill_in(it)));
        flags.extend(
            unit.is_test.then(|| format!("--extern=test={}", prebuilt.libtest().display())),
        );
        for (name, file) in &unit.externs {
            let own =
                self.libraries.iter().find(|it| it.makes(file)).map(|it| self.layout.output_of(it));
            flags.push(format!(
                "--extern={name}={}",
                own.unwrap_or_else(|| self.layout.fill_in(file).into()).display()
            ));
        }
        let surroundings = Surroundings {
            folder: Some(dir.path(self.path("source")).join(&unit.folder)),
            variables: self.layout.variables(unit),
            readable: Some(prebuilt.folder().into()),
            output: Some(output),
        };
        (flags, surroundings)
    }

    fn read(&self, ending: &str) -> Result<Vec<u8>> {
        let name = format!("{}{}.{ending}", self.unit.crate_name, self.unit.suffix);
        self.layout.dir.read(&self.path("out").join(name).to_string_lossy())
    }

    pub fn inputs(&self) -> Result<Inputs> {
        // The file is in the form of a Makefile, and ends with an empty rule for each input.
        let rules = String::from_utf8_lossy(&self.read("d")?).into_owned();
        let names = rules
            .lines()
            .filter_map(|line| line.strip_suffix(':'))
            .map(|it| it.replace("\\ ", " "));
        let in_copy = |name: &str| {
            Some(tree::join("", Path::new(name).strip_prefix(&self.layout.copy).ok()?.to_str()?))
        };
        let fixed = ["CARGO_MANIFEST_", "CARGO_TARGET_TMPDIR"];
        Ok(Inputs {
            files: names
                .filter_map(|name| self.unit.path_of(&name).or_else(|| in_copy(&name)))
                .collect(),
            has_fixed_paths: fixed.iter().any(|name| rules.contains(&format!("# env-dep:{name}"))),
        })
    }

    /// Moves what the compiler made to where cargo would put it.
    pub fn install(&self) -> Result<()> {
        let (target, output) =
            (self.layout.output_of(self.unit), self.layout.dir.path(self.path("out")));
        let name = self.unit.file_name();
        let name = if self.layout.is_check { name.replace(".rlib", ".rmeta") } else { name };
        // Under Landlock's first version, an archive stays in the compiler's temporary folder.
        let files = WalkDir::new(output)
            .max_depth(2)
            .into_iter()
            .flatten()
            .filter(|it| it.file_type().is_file());
        let made = files.filter(|it| it.file_name() == &*name || it.file_name() == "tmp.a");
        let newest = made.max_by_key(|it| it.metadata().ok().and_then(|it| it.modified().ok()));
        let made = newest.ok_or_else(|| Error::Machine(format!("the compiler made no {name}")))?;
        fs::rename(made.path(), target).or_machine(format!("can't move {name}"))
    }
}
