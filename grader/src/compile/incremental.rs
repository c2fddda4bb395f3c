//! Keeps the compiler's incremental state between gradings of one file, as cargo does.
//!
//! A confined compiler can't reach the cache, so the state is packed into one cache entry and
//! unpacked for each run. The compiler accepts the state only in a folder with the original name,
//! so that name is stored too.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::dir::BuildDir;
use super::target::INCREMENTAL_FOLDER;
use crate::assignment::Assignment;
use crate::model::digest::Digest;
use crate::model::error::Result;
use crate::os::machine::Machine;

const MAX_BYTES: u64 = 32 << 20;

/// The first line of a cache entry. The files' contents follow it.
#[derive(Default, Serialize, Deserialize)]
struct Contents {
    folder: String,
    files: Vec<(PathBuf, usize)>,
}

pub fn key(machine: &Machine, assignment: &Assignment, submission: &Path) -> Digest {
    let places = [&assignment.folder, submission].map(|path| std::path::absolute(path).ok());
    let settings = format!("{:?}", (places, machine.sandbox.guards()));
    Digest::of(&["incremental", &machine.toolchain.version, &settings])
}

/// Returns a build folder with the last run's state. The folder is empty if nothing is cached, or
/// if another grader is using its name.
pub fn restore(machine: &Machine, key: &Digest) -> Result<BuildDir> {
    let entry = machine.cache.get(key).unwrap_or_default();
    let (header, mut rest) =
        entry.split_at(entry.iter().position(|&byte| byte == b'\n').map_or(0, |end| end + 1));
    let contents: Contents = serde_json::from_slice(header).unwrap_or_default();
    let Some(folder) = machine.scratch.beside_as(&contents.folder) else {
        return BuildDir::within(machine, machine.scratch.beside()?);
    };
    let dir = BuildDir::within(machine, folder)?;
    for (path, length) in contents.files {
        dir.put(&path, rest.split_off(..length).unwrap_or_default())?;
    }
    Ok(dir)
}

/// Stores the state that is in `dir`. If that fails, the next run only takes longer.
pub fn keep(machine: &Machine, dir: &BuildDir, key: &Digest) -> Option<()> {
    let top = dir.path("");
    let files = newest_sessions(&top.join(INCREMENTAL_FOLDER));
    files.first()?;
    let mut contents = Contents { folder: top.file_name()?.to_str()?.into(), files: Vec::new() };
    let mut bytes = Vec::new();
    for path in &files {
        path.symlink_metadata()
            .ok()
            .filter(|it| it.is_file() && bytes.len() as u64 + it.len() <= MAX_BYTES)?;
        let content = fs::read(path).ok()?;
        contents.files.push((path.strip_prefix(&top).ok()?.into(), content.len()));
        bytes.extend(content);
    }
    machine.cache.put(key, &[&serde_json::to_vec(&contents).ok()?, &b"\n"[..], &bytes].concat());
    Some(())
}

/// Lists the files of the newest session of each crate below `folder`.
fn newest_sessions(folder: &Path) -> Vec<PathBuf> {
    let entries = |folder: &Path| {
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        Vec::from_iter(
            entries
                .filter(|it| it.file_type().is_ok_and(|it| !it.is_symlink()))
                .map(|it| it.path()),
        )
    };
    // Each of the compiler's sessions has a folder and a lock file, both named after its time.
    let (folders, locks): (Vec<_>, Vec<_>) =
        entries(folder).into_iter().partition(|path| path.is_dir());
    match folders.iter().max().zip(locks.into_iter().max()) {
        Some((newest, lock)) => [entries(newest), vec![lock]].concat(),
        None => folders.iter().flat_map(|folder| newest_sessions(folder)).collect(),
    }
}
