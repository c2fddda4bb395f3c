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

/// The first with `PanicHookInfo::payload_as_str`, which the runtime uses.
const OLDEST_MINOR_VERSION: u32 = 91;

/// Where the linker is looked for before the user's PATH, which may have a wrapper
/// such as ccache that can't work confined.
const SYSTEM_PATH: [&str; 2] = ["/usr/bin", "/bin"];

pub const STYLE_TOOLS: [&str; 2] = ["rustfmt", "clippy-driver"];

pub struct Toolchain {
    /// The compiler itself, not rustup's proxy, which is slow and reads the user's home.
    pub rustc: PathBuf,
    pub sysroot: PathBuf,
    /// As `rustc --version` prints it.
    pub version: String,
    pub host: String,
    pub linker: Option<PathBuf>,
}

/// Asking for these takes a third as long as compiling a submission, so they are kept.
#[derive(Serialize, Deserialize)]
struct Facts {
    rustc: PathBuf,
    sysroot: PathBuf,
    version: String,
    host: String,
    /// Of `rustc`, which an update replaces.
    stamp: Option<String>,
}

fn stamp(file: &Path) -> Option<String> {
    let metadata = file.metadata().ok()?;
    Some(format!("{:?}", (metadata.len(), metadata.modified().ok()?, metadata.created().ok())))
}

impl Facts {
    fn ask(program: PathBuf) -> Result<Self> {
        let facts = ask(&program, &["--print", "sysroot", "--print", "host-tuple"])?;
        let (sysroot, host) = facts.split_once('\n').unwrap_or((&facts, ""));
        let sysroot = PathBuf::from(sysroot.trim_end());
        let own = sysroot.join("bin").join(format!("rustc{}", env::consts::EXE_SUFFIX));
        let rustc = if own.is_file() { own } else { program };
        Ok(Self {
            stamp: stamp(&rustc),
            version: ask(&rustc, &["--version"])?,
            host: host.to_owned(),
            rustc,
            sysroot,
        })
    }
}

impl Toolchain {
    pub fn find(cache: &Cache) -> Result<Self> {
        let program = PathBuf::from(
            env::var_os("RUSTC").filter(|path| !path.is_empty()).unwrap_or("rustc".into()),
        );
        let key = rustup::choice(&program);
        let known = key.as_ref().and_then(|key| cache.get_json::<Facts>(key));
        let Facts { rustc, sysroot, version, host, .. } = match known
            .filter(|facts| facts.stamp.is_some() && facts.stamp == stamp(&facts.rustc))
        {
            Some(facts) => facts,
            None => {
                let facts = Facts::ask(program)?;
                key.inspect(|key| cache.put_json(key, &facts));
                facts
            }
        };
        match version.split('.').nth(1).and_then(|minor| minor.parse::<u32>().ok()) {
            Some(OLDEST_MINOR_VERSION..) => {}
            Some(_) => {
                return Err(Error::Machine(format!(
                    "{version} is too old: the grader needs 1.{OLDEST_MINOR_VERSION} or later\nRun `rustup update`."
                )));
            }
            None => {
                return Err(Error::Machine(format!(
                    "{} is not a Rust compiler\n{INSTALL_RUST}",
                    rustc.display()
                )));
            }
        }
        let path = env::var_os("PATH").unwrap_or_default();
        let folders = SYSTEM_PATH.into_iter().map(PathBuf::from).chain(env::split_paths(&path));
        let linker = folders
            .map(|folder| folder.join("cc"))
            .find(|linker| linker.is_absolute() && linker.is_file());
        Ok(Self { rustc, sysroot, version, host, linker })
    }

    /// The file with this `ending` of one of the crates that `std` is made of.
    #[cfg(feature = "staff")]
    pub fn crate_file(&self, name: &str, ending: &str) -> Option<PathBuf> {
        let start = format!("lib{name}-");
        let files =
            std::fs::read_dir(self.sysroot.join("lib/rustlib").join(&self.host).join("lib"))
                .ok()?
                .flatten();
        let mut named = files.filter(|file| file.file_name().to_string_lossy().starts_with(&start));
        named.find_map(|file| {
            Some(file.path()).filter(|path| path.extension() == Some(ending.as_ref()))
        })
    }

    /// One of [`STYLE_TOOLS`], if it is installed.
    pub fn tool(&self, name: &str) -> Option<PathBuf> {
        Some(self.sysroot.join("bin").join(format!("{name}{}", env::consts::EXE_SUFFIX)))
            .filter(|path| path.is_file())
    }

    /// What a confined compiler must read, besides the system's libraries and programs.
    pub fn folders(&self) -> Vec<OsString> {
        let linker = self
            .linker
            .iter()
            .flat_map(|linker| [Some(linker.clone()), linker.canonicalize().ok()])
            .flatten();
        let prefixes = linker
            .filter_map(|linker| Some(linker.parent()?.parent()?.to_owned()))
            .chain([self.sysroot.clone()]);
        let conda = format!("{}-conda-linux-gnu", env::consts::ARCH);
        let parts = ["bin", "lib", "lib64", "libexec", &conda];
        prefixes.flat_map(|prefix| parts.map(|part| prefix.join(part).into())).collect()
    }

    /// The PATH of a confined compiler.
    pub fn confined_path(&self) -> OsString {
        let beside_linker = self.linker.as_deref().and_then(Path::parent);
        env::join_paths(SYSTEM_PATH.into_iter().map(Path::new).chain(beside_linker))
            .unwrap_or_default()
    }
}

fn ask(program: &Path, arguments: &[&str]) -> Result<String> {
    let failed = |why: &str| {
        Error::Machine(format!(
            "can't run the Rust compiler `{}`: {why}\n{INSTALL_RUST}",
            program.display()
        ))
    };
    let output = Command::new(program).args(arguments).stdin(Stdio::null()).output();
    crate::os::interrupt::check()?;
    match output {
        Ok(output) if output.status.success() => {
            Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
        }
        Ok(output) => Err(failed(
            format!("{} {}", output.status, String::from_utf8_lossy(&output.stderr)).trim(),
        )),
        Err(error) => Err(failed(&error.to_string())),
    }
}
