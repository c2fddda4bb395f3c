//! The compiler and the linker on this machine.

mod rustup;

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde::{Deserialize, Serialize};

use super::cache::Cache;
use crate::model::error::{Error, Result};

pub const INSTALL_LINKER: &str = if cfg!(windows) {
    "Rust needs a linker: install Visual Studio's Build Tools, with \"Desktop development with C++\"."
} else if cfg!(target_os = "macos") {
    "Rust needs a linker: run `xcode-select --install`."
} else {
    "Rust needs a C compiler as its linker: install `build-essential` on Debian or Ubuntu, `gcc` elsewhere."
};

const INSTALL_RUST: &str = "Install Rust from https://rustup.rs and open a new terminal, or set RUSTC to the compiler's path.";

pub const CHANGE_RUST: &str =
    "Update the grader, or use a Rust that it was tested with: `rustup override set 1.95`.";

/// The manifest's `rust-version`. It is the first with `PanicHookInfo::payload_as_str`, which the
/// runtime uses.
pub const OLDEST_RUST: &str = env!("CARGO_PKG_RUST_VERSION");

/// These folders are searched for the linker before the user's PATH, which may have a wrapper such
/// as ccache that can't work confined.
const SYSTEM_PATH: [&str; 2] = ["/usr/bin", "/bin"];

#[cfg(any(target_os = "linux", feature = "staff"))]
pub const STYLE_TOOLS: [&str; 2] = ["rustfmt", "clippy-driver"];

/// Facts about the compiler. They are cached, since asking takes a third as long as a compile.
#[derive(Serialize, Deserialize)]
pub struct Toolchain {
    /// The compiler itself, not rustup's proxy, which is slow and reads the user's home.
    pub rustc: PathBuf,
    pub sysroot: PathBuf,
    /// The version as `rustc --version` prints it.
    pub version: String,
    pub host: String,
    #[serde(skip)]
    pub linker: Option<PathBuf>,
    /// This is the compiler's own cargo, or else whichever is on the path.
    #[serde(skip)]
    pub cargo: PathBuf,
    /// The size and times of the `rustc` file, which change when the compiler is updated.
    stamp: Option<String>,
}

/// Returns the size and times of `file`, which change whenever it does.
pub fn stamp(file: &Path) -> Option<String> {
    let metadata = file.metadata().ok()?;
    Some(format!("{:?}", (metadata.len(), metadata.modified().ok()?, metadata.created().ok())))
}

impl Toolchain {
    pub fn find(cache: &Cache) -> Result<Self> {
        let program = env::var_os("RUSTC").filter(|path| !path.is_empty());
        let program = PathBuf::from(program.unwrap_or("rustc".into()));
        let key = rustup::cache_key(&program);
        let mut toolchain = match key.as_ref().and_then(|key| cache.get_json::<Self>(key)) {
            Some(cached) if cached.stamp.is_some() && cached.stamp == stamp(&cached.rustc) => {
                cached
            }
            _ => {
                let toolchain = Self::query(program)?;
                key.inspect(|key| cache.put_json(key, &toolchain));
                toolchain
            }
        };
        toolchain.check_version().map_err(Error::Machine)?;
        let path = env::var_os("PATH").unwrap_or_default();
        let folders = SYSTEM_PATH.into_iter().map(PathBuf::from).chain(env::split_paths(&path));
        let mut linkers = folders.map(|folder| folder.join("cc"));
        toolchain.linker = linkers.find(|linker| linker.is_absolute() && linker.is_file());
        toolchain.cargo = toolchain.tool("cargo").unwrap_or("cargo".into());
        Ok(toolchain)
    }

    fn query(program: PathBuf) -> Result<Self> {
        let facts = ask(&program, &["--print", "sysroot", "--print", "host-tuple"])?;
        let (sysroot, host) = facts.split_once('\n').unwrap_or((&facts, ""));
        let sysroot = PathBuf::from(sysroot.trim_end());
        let rustc = program_in(&sysroot, "rustc").unwrap_or(program);
        let (stamp, version) = (stamp(&rustc), ask(&rustc, &["--version"])?);
        Ok(Self {
            rustc,
            sysroot,
            version,
            host: host.to_owned(),
            linker: None,
            cargo: PathBuf::new(),
            stamp,
        })
    }

    fn check_version(&self) -> Result<(), String> {
        let Self { version, rustc, .. } = self;
        match is_new_enough(version) {
            Some(true) => Ok(()),
            Some(false) => Err(format!(
                "{version} is too old: the grader needs {OLDEST_RUST} or later\nRun `rustup update`."
            )),
            None => Err(format!("{} is not a Rust compiler\n{INSTALL_RUST}", rustc.display())),
        }
    }

    /// Finds the file with this `extension` of one of the crates that `std` is made of.
    #[cfg(feature = "staff")]
    pub fn crate_file(&self, name: &str, extension: &str) -> Option<PathBuf> {
        let start = format!("lib{name}-");
        let folder = self.sysroot.join("lib/rustlib").join(&self.host).join("lib");
        let files = std::fs::read_dir(folder).ok()?.flatten();
        let named = files.filter(|file| file.file_name().to_string_lossy().starts_with(&start));
        named.map(|file| file.path()).find(|path| path.extension() == Some(extension.as_ref()))
    }

    pub fn tool(&self, name: &str) -> Option<PathBuf> {
        program_in(&self.sysroot, name)
    }

    /// Lists the folders that a confined compiler needs, besides system libraries and programs.
    pub fn folders(&self) -> Vec<OsString> {
        let real_linker = self.linker.as_ref().and_then(|linker| linker.canonicalize().ok());
        let linkers = self.linker.iter().chain(&real_linker);
        let prefixes =
            linkers.filter_map(|linker| linker.parent()?.parent()).chain([&*self.sysroot]);
        let conda = format!("{}-conda-linux-gnu", env::consts::ARCH);
        let parts = ["bin", "lib", "lib64", "libexec", &conda];
        prefixes.flat_map(|prefix| parts.map(|part| prefix.join(part).into())).collect()
    }

    pub fn confined_path(&self) -> OsString {
        let beside_linker = self.linker.as_deref().and_then(Path::parent);
        env::join_paths(SYSTEM_PATH.into_iter().map(Path::new).chain(beside_linker))
            .unwrap_or_default()
    }
}

/// Returns `None` if `version` has no number such as `1.95` in it.
pub fn is_new_enough(version: &str) -> Option<bool> {
    let minor = |version: &str| version.split('.').nth(1)?.parse::<u32>().ok();
    Some(minor(version)? >= minor(OLDEST_RUST)?)
}

fn program_in(sysroot: &Path, name: &str) -> Option<PathBuf> {
    let path = sysroot.join("bin").join(format!("{name}{}", env::consts::EXE_SUFFIX));
    path.is_file().then_some(path)
}

fn ask(program: &Path, arguments: &[&str]) -> Result<String> {
    let output = Command::new(program).args(arguments).stdin(Stdio::null()).output();
    crate::os::interrupt::check()?;
    let why = match output {
        Ok(output) if output.status.success() => {
            return Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned());
        }
        Ok(output) => format!("{} {}", output.status, String::from_utf8_lossy(&output.stderr)),
        Err(error) => error.to_string(),
    };
    let (program, why) = (program.display(), why.trim());
    Err(Error::Machine(format!("can't run the Rust compiler `{program}`: {why}\n{INSTALL_RUST}")))
}
