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
use crate::model::submission::SourceFile;
use crate::os::machine::Machine;

const MAX_BYTES: u64 = 32 << 20;

/// The first line of a cache entry. The files' contents follow it.
#[derive(Default, Serialize, Deserialize)]
struct Contents {
    folder: String,
    files: Vec<(PathBuf, usize)>,
}

pub fn key(machine: &Machine, assignment: &Assignment, file: &SourceFile) -> Digest {
    let places = [&assignment.folder, &file.path].map(|path| std::path::absolute(path).ok());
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
        let mut folders: Vec<_> =
            path.ancestors().skip(1).take_while(|folder| !dir.path(folder).exists()).collect();
        folders.reverse();
        folders.into_iter().try_for_each(|folder| dir.make_folder(folder))?;
        dir.write(&path, rest.split_off(..length).unwrap_or_default())?;
    }
    Ok(dir)
}

/// Stores the state that is in `dir`. If that fails, the next run only takes longer.
pub fn keep(machine: &Machine, dir: &BuildDir, key: &Digest) -> Option<()> {
    let entries = |folder: &Path| {
        Some(Vec::from_iter(fs::read_dir(folder).ok()?.flatten().map(|entry| entry.path())))
    };
    let top = dir.path("");
    let sessions = entries(entries(&top.join(INCREMENTAL_FOLDER))?.first()?)?;
    // Each of the compiler's sessions has a folder and a lock file, both named after its time.
    let newest = sessions.iter().filter(|path| path.is_dir()).max()?;
    let lock = sessions.iter().filter(|path| path.is_file()).max()?;

    let mut contents = Contents { folder: top.file_name()?.to_str()?.into(), files: Vec::new() };
    let mut bytes = Vec::new();
    for path in entries(newest)?.iter().chain([lock]) {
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
