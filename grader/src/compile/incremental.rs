//! Keeps the compiler's incremental state between gradings of one submission, as cargo does.
//!
//! A confined compiler can't reach the cache, so the state's files are linked into the cache after
//! a run, and moved back before the next. The compiler accepts the state only in a folder with the
//! original name, so that name is stored too.

use std::cmp::Reverse;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::dir::BuildDir;
use super::target::INCREMENTAL_FOLDER;
use crate::assignment::Assignment;
use crate::model::digest::Digest;
use crate::model::error::Result;
use crate::os::cache;
use crate::os::machine::Machine;

const MAX_BYTES: u64 = 128 << 20;
/// The cache keeps the states of this many submissions.
const MAX_STATES: usize = 8;

/// A cache entry that lists one state.
#[derive(Default, Serialize, Deserialize)]
struct Contents {
    /// The name of the build folder, which is also that of the state's folder in the cache.
    folder: String,
    /// In the cache, each file is named after its place in this list.
    files: Vec<StateFile>,
}

#[derive(Serialize, Deserialize)]
struct StateFile {
    path: PathBuf,
    stamp: Stamp,
}

/// A file's size and the time of its last change, which show whether it has been damaged.
#[derive(PartialEq, Serialize, Deserialize)]
struct Stamp(u64, SystemTime);

impl Stamp {
    fn of(file: &Path) -> Option<Self> {
        let metadata = file.symlink_metadata().ok().filter(|it| it.is_file())?;
        Some(Self(metadata.len(), metadata.modified().ok()?))
    }
}

pub fn key(machine: &Machine, assignment: &Assignment, submission: &Path) -> Digest {
    let places = [&assignment.folder, submission].map(|path| std::path::absolute(path).ok());
    let settings = format!("{:?}", (places, machine.sandbox.guards()));
    Digest::of(&["incremental", &machine.toolchain.version, &settings])
}

/// Returns a build folder with the last run's state. The folder is empty if nothing is cached, or
/// if another grader is using its name.
pub fn restore(machine: &Machine, key: &Digest) -> Result<BuildDir> {
    let contents: Contents = machine.cache.get_json(key).unwrap_or_default();
    let Some((folder, states)) = machine.scratch.beside_as(&contents.folder).zip(states(machine))
    else {
        return BuildDir::within(machine, machine.scratch.beside()?);
    };
    let (dir, state) = (BuildDir::within(machine, folder)?, states.join(&contents.folder));
    for (number, StateFile { path, stamp }) in contents.files.into_iter().enumerate() {
        let kept = state.join(number.to_string());
        if Stamp::of(&kept) != Some(stamp) || dir.take(&kept, &path).is_err() {
            let _ = fs::remove_dir_all(dir.path(INCREMENTAL_FOLDER));
            break;
        }
    }
    Ok(dir)
}

fn states(machine: &Machine) -> Option<PathBuf> {
    Some(machine.cache.folder()?.join(INCREMENTAL_FOLDER))
}

/// Stores the state that is in `dir`. If that fails, the next run only takes longer.
pub fn keep(machine: &Machine, dir: &BuildDir, key: &Digest) -> Option<()> {
    let (top, states) = (dir.top(), states(machine)?);
    let files = newest_sessions(&top.join(INCREMENTAL_FOLDER));
    let sizes = files.iter().map(|file| Some(Stamp::of(file)?.0));
    sizes.sum::<Option<u64>>().filter(|bytes| (1..=MAX_BYTES).contains(bytes))?;
    let mut contents = Contents { folder: top.file_name()?.to_str()?.into(), files: Vec::new() };
    let state = states.join(&contents.folder);
    let _ = fs::remove_dir_all(&state);
    cache::make_private_folder(&state).ok()?;
    for (number, file) in files.iter().enumerate() {
        let kept = state.join(number.to_string());
        fs::hard_link(file, &kept).or_else(|_| fs::copy(file, &kept).map(drop)).ok()?;
        contents.files.push(StateFile {
            path: file.strip_prefix(top).ok()?.into(),
            stamp: Stamp::of(&kept)?,
        });
    }
    machine.cache.put_json(key, &contents);

    let mut all = Vec::from_iter(fs::read_dir(states).ok()?.flatten());
    all.sort_by_cached_key(|entry| Reverse(entry.metadata().and_then(|it| it.modified()).ok()));
    all.iter().skip(MAX_STATES).for_each(|old| drop(fs::remove_dir_all(old.path())));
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
