//! Hashes the settings by which rustup chooses a toolchain.

use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::model::digest::Digest;

/// Returns a key that changes whenever `program` might come to mean another compiler. Only rustup's
/// proxy gets a key, since we don't know how another wrapper chooses its compiler.
pub fn cache_key(program: &Path) -> Option<Digest> {
    let in_path = || {
        let name = program.with_extension(env::consts::EXE_EXTENSION);
        env::split_paths(&env::var_os("PATH")?)
            .map(|folder| folder.join(&name))
            .find(|file| file.is_file())
    };
    let proxy = if program.components().count() > 1 { program.to_owned() } else { in_path()? };
    let rustup = proxy.with_file_name(format!("rustup{}", env::consts::EXE_SUFFIX));
    if proxy.metadata().ok()?.len() != rustup.metadata().ok()?.len() {
        return None;
    }
    let home = env::var_os("RUSTUP_HOME")
        .map(PathBuf::from)
        .or_else(|| Some(env::home_dir()?.join(".rustup")))?;
    let here = env::current_dir().ok()?;
    let overrides = here
        .ancestors()
        .flat_map(|folder| ["rust-toolchain", "rust-toolchain.toml"].map(|name| folder.join(name)));
    let files: Vec<_> = overrides
        .chain([home.join("settings.toml"), "/etc/rustup/settings.toml".into()])
        .map(|file| fs::read_to_string(file).ok())
        .collect();
    // A linked toolchain can be pointed elsewhere.
    let toolchains = fs::read_dir(home.join("toolchains"))
        .ok()?
        .flatten()
        .map(|entry| (entry.path(), fs::read_link(entry.path()).ok()));
    let facts = (proxy, env::var_os("RUSTUP_TOOLCHAIN"), &here, files, Vec::from_iter(toolchains));
    Some(Digest::of(&["toolchain", &format!("{facts:?}")]))
}
