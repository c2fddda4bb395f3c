//! Stands between cargo and the compiler, as `RUSTC_WRAPPER`. It lets dependencies and build scripts
//! be compiled, but only records the calls for the package's own code, which needn't compile yet.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io, process};

use serde::{Deserialize, Serialize};

/// This variable holds a [`Recording`]. It makes the grader's program a wrapper.
pub const VARIABLE: &str = "GRADER_RECORDING";

#[derive(Serialize, Deserialize)]
pub struct Recording {
    /// Each call is written to a file of its own in this folder.
    pub folder: PathBuf,
    /// The folders of the packages that students write in.
    pub packages: Vec<PathBuf>,
}

#[derive(Serialize, Deserialize)]
pub struct RecordedCall {
    pub folder: PathBuf,
    pub arguments: Vec<String>,
    pub variables: BTreeMap<String, String>,
}

pub fn main(recording: &str) -> ! {
    process::exit(serve(recording).unwrap_or_else(|cause| {
        eprintln!("error: can't run the compiler: {cause}");
        1
    }))
}

fn serve(recording: &str) -> io::Result<i32> {
    let Recording { folder, packages } = serde_json::from_str(recording)?;
    let (program, arguments) =
        (env::args_os().nth(1).unwrap_or_default(), Vec::from_iter(env::args().skip(2)));
    let is_own = env::var_os("CARGO_MANIFEST_DIR").is_some_and(|folder| {
        packages.iter().any(|it| it.canonicalize().ok() == Path::new(&folder).canonicalize().ok())
    });
    // A crate that uses the package can't be compiled before it either.
    let needs_recorded = arguments.windows(2).any(|pair| {
        pair[0] == "--extern"
            && pair[1].split_once('=').is_some_and(|(_, file)| !Path::new(file).exists())
    });
    // Cargo names no crate when it only asks the compiler something, and nor does a build script.
    let is_target =
        env::var("CARGO_CRATE_NAME").is_ok_and(|name| !name.starts_with("build_script_"));
    if !(is_target && (is_own || needs_recorded)) {
        return Ok(Command::new(program).args(arguments).status()?.code().unwrap_or(1));
    }
    let variables = env::vars_os()
        .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
    let call =
        RecordedCall { folder: env::current_dir()?, arguments, variables: variables.collect() };
    let (_, file) = tempfile::NamedTempFile::new_in(folder)?.keep()?;
    fs::write(file, serde_json::to_vec(&call)?).map(|()| 0)
}
