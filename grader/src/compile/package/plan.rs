//! The calls of the compiler that build a package's own crates, in a form that works in any folder.

use std::collections::{BTreeMap, BTreeSet};
use std::env::consts::{DLL_PREFIX, DLL_SUFFIX, EXE_SUFFIX};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::model::tree::{self, Tree};
use crate::os::child::wrapper::RecordedCall;
use crate::os::paths;

/// These stand for the top of the package's files and for cargo's target folder.
pub const SOURCE: &str = "{source}";
pub const TARGET: &str = "{target}";

/// The grader chooses these options of the compiler itself.
const OWN_OPTIONS: [&str; 8] = [
    "--error-format",
    "--json",
    "--emit",
    "--out-dir",
    "--diagnostic-width",
    "--color",
    "--cap-lints",
    "--check-cfg",
];
const OWN_CODEGEN_OPTIONS: [&str; 5] =
    ["incremental", "debuginfo", "split-debuginfo", "strip", "linker"];
/// Cargo sets the variables that begin with these for the code to read.
const VARIABLES: [&str; 7] = [
    "CARGO_PKG_",
    "CARGO_CRATE_NAME",
    "CARGO_BIN_",
    "CARGO_MANIFEST_",
    "CARGO_PRIMARY_PACKAGE",
    "CARGO_TARGET_TMPDIR",
    "OUT_DIR",
];

#[derive(Serialize, Deserialize)]
pub struct Plan {
    pub units: Vec<Unit>,
    /// The files that a build script wrote among the package's own.
    pub generated: Tree,
}

/// One crate as cargo compiles it. A library is two units, one with its tests and one without.
#[derive(Clone, Serialize, Deserialize)]
pub struct Unit {
    pub kind: UnitKind,
    /// The target's name in `Cargo.toml`.
    pub name: String,
    pub is_test: bool,
    /// Whether this is the package's own crate, and not another that uses it.
    pub is_primary: bool,
    pub has_doc_tests: bool,
    pub edition: String,
    /// The paths of the folder that the compiler works in, and of the crate's root file.
    pub folder: String,
    pub root: String,
    pub crate_name: String,
    /// Cargo adds this to the names of the unit's files, to tell them from those of other units.
    pub suffix: String,
    /// The file of each crate that the unit may use, by that crate's name.
    pub externs: BTreeMap<String, String>,
    pub arguments: Vec<String>,
    pub variables: BTreeMap<String, String>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum UnitKind {
    Library,
    ProcMacro,
    Program,
    Example,
    IntegrationTest,
    DocTests,
    /// A doc test that must not compile. It is never repaired.
    CompileFail,
}

/// One of cargo's messages. Only those on a target or on a build script are of use.
#[derive(Deserialize)]
pub(super) struct CargoMessage {
    target: Option<CargoTarget>,
    #[serde(default)]
    env: Vec<(String, String)>,
}

#[derive(Deserialize)]
struct CargoTarget {
    name: String,
    kind: Vec<String>,
    src_path: PathBuf,
    edition: String,
    doctest: bool,
}

/// Reads recorded calls. The folders are those in which cargo has worked.
pub(super) struct Reader<'a> {
    pub source: &'a Path,
    pub target: &'a Path,
    pub package: &'a Path,
    pub messages: &'a [CargoMessage],
}

impl Reader<'_> {
    /// Returns `None` for a test that has its own `main`, whose result can't be trusted.
    pub fn unit(&self, call: RecordedCall) -> Option<Unit> {
        let (mut arguments, mut externs, mut values) =
            (Vec::new(), BTreeMap::new(), BTreeMap::new());
        let (mut root, mut words) = (PathBuf::new(), call.arguments.into_iter());
        while let Some(word) = words.next() {
            let (option, value) = match word.split_once('=').filter(|_| word.starts_with("--")) {
                Some((option, value)) => (option, value.to_owned()),
                None if !word.starts_with('-') => {
                    root = call.folder.join(&word).canonicalize().ok()?;
                    continue;
                }
                None if word == "--test" || word.len() > 2 && !word.starts_with("--") => {
                    (&*word, String::new())
                }
                None => (&*word, words.next()?),
            };
            let value = self.portable(&value);
            let (key, rest) = value.split_once('=').unwrap_or((&value, ""));
            match option {
                "--extern" if !rest.is_empty() => {
                    drop(externs.insert(key.to_owned(), rest.to_owned()))
                }
                "-C" if key == "extra-filename" => {
                    drop(values.insert(key.to_owned(), rest.to_owned()))
                }
                "--crate-name" | "--crate-type" | "--edition" | "--test" => {
                    drop(values.insert(option.to_owned(), value))
                }
                "-C" if OWN_CODEGEN_OPTIONS.contains(&key) => {}
                _ if OWN_OPTIONS.contains(&option) => {}
                _ => arguments
                    .extend([option.to_owned(), value].into_iter().filter(|it| !it.is_empty())),
            }
        }
        let (crate_name, is_test) = (values.remove("--crate-name")?, values.contains_key("--test"));
        if !is_test && arguments.windows(2).any(|pair| pair == ["--cfg", "test"]) {
            return None;
        }
        let target = self.messages.iter().filter_map(|it| it.target.as_ref()).find(|target| {
            target.name.replace('-', "_") == crate_name
                && target.src_path.canonicalize().is_ok_and(|it| it == root)
        })?;
        let of_scripts =
            BTreeSet::from_iter(self.messages.iter().flat_map(|it| &it.env).map(|(name, _)| name));
        let is_kept = |name: &String| {
            of_scripts.contains(name) || VARIABLES.iter().any(|it| name.starts_with(it))
        };
        let variables = call.variables.iter().filter(|(name, _)| is_kept(name));
        let manifest_folder =
            Path::new(call.variables.get("CARGO_MANIFEST_DIR")?).canonicalize().ok()?;
        let source = self.source.canonicalize().ok()?;
        Some(Unit {
            kind: match target.kind.first()?.as_str() {
                "proc-macro" => UnitKind::ProcMacro,
                "bin" => UnitKind::Program,
                "example" => UnitKind::Example,
                "test" | "bench" => UnitKind::IntegrationTest,
                _ => UnitKind::Library,
            },
            name: target.name.clone(),
            is_test,
            is_primary: manifest_folder == self.package.canonicalize().ok()?,
            has_doc_tests: target.doctest,
            edition: target.edition.clone(),
            folder: paths::below(&source, &call.folder.canonicalize().ok()?),
            root: paths::below(&source, &root),
            crate_name,
            suffix: values.remove("extra-filename").unwrap_or_default(),
            externs,
            arguments,
            variables: variables
                .map(|(name, value)| (name.clone(), self.portable(value)))
                .collect(),
        })
    }

    fn portable(&self, text: &str) -> String {
        text.replace(&*self.target.to_string_lossy(), TARGET)
            .replace(&*self.source.to_string_lossy(), SOURCE)
    }
}

impl Unit {
    pub fn is_library(&self) -> bool {
        !self.is_test && matches!(self.kind, UnitKind::Library | UnitKind::ProcMacro)
    }

    /// Returns the first part of the names of this unit's tests, if it is one that has tests.
    pub fn test_target(&self) -> Option<String> {
        let name = match self.kind {
            UnitKind::Library | UnitKind::ProcMacro => "lib".into(),
            UnitKind::Program => format!("bin-{}", self.name),
            UnitKind::Example => format!("example-{}", self.name),
            UnitKind::IntegrationTest => self.name.clone(),
            UnitKind::DocTests | UnitKind::CompileFail => "doc".into(),
        };
        (self.is_test && self.is_primary).then_some(name)
    }

    /// Returns the name that the compiler gives to what it makes.
    pub fn file_name(&self) -> String {
        let stem = format!("{}{}", self.crate_name, self.suffix);
        match self.kind {
            UnitKind::Library if !self.is_test => format!("lib{stem}.rlib"),
            UnitKind::ProcMacro if !self.is_test => format!("{DLL_PREFIX}{stem}{DLL_SUFFIX}"),
            _ => stem + EXE_SUFFIX,
        }
    }

    /// Returns where cargo would put that file, below a folder such as `target/debug`.
    pub fn output(&self) -> String {
        match self.kind {
            UnitKind::Program if !self.is_test => format!("{}{EXE_SUFFIX}", self.name),
            UnitKind::Example if !self.is_test => format!("examples/{}{EXE_SUFFIX}", self.name),
            _ => format!("deps/{}", self.file_name()),
        }
    }

    /// Whether `file`, which is a value of some unit's `externs`, is what this unit makes.
    pub fn makes(&self, file: &str) -> bool {
        self.is_library() && Path::new(file).file_stem() == Path::new(&self.file_name()).file_stem()
    }

    /// Returns the path of a file that the compiler calls `name`.
    pub fn path_of(&self, name: &str) -> Option<String> {
        (!Path::new(name).has_root()).then(|| tree::join(&self.folder, name))
    }
}
