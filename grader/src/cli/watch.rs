//! Grades again whenever a file changes, for `--watch`. It polls the files, because network drives,
//! containers and some editors' ways of saving deliver no change events.

use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, SystemTime};

use walkdir::{DirEntry, WalkDir};

use super::{ExitStatus, report_error, run, terminal};
use crate::model::error::{Error, Result};
use crate::os::{interrupt, paths};

const POLL_INTERVAL: Duration = Duration::from_millis(100);
/// This depth reaches into the folders of an assignment's `secret` folder.
const MAX_DEPTH: usize = 4;

pub fn watch(arguments: &run::RunArguments) -> Result<ExitStatus> {
    arguments.refuse_to_overwrite_work()?;
    let mut watched = vec![arguments.assignment_folder()?];
    watched.extend(arguments.submission().map(Path::to_owned));
    loop {
        if arguments.prints_for_people() {
            terminal::clear();
        }
        // The state is recorded before the files are read, so a save during the grading is noticed.
        let mut before = file_states(&watched);
        let result = arguments.read().and_then(|(assignment, submission)| {
            let modules = assignment.calls.modules().map(|module| module.path.clone());
            let own = submission.files().map(|file| file.path.clone());
            // A package's folders are watched too, since a student may add a file to one.
            let starters = assignment.package.iter().flat_map(|it| {
                it.starter.files.keys().map(|path| it.starter.folder.join(it.starter.name_of(path)))
            });
            let folders = submission
                .files()
                .filter(|_| assignment.package.is_some())
                .filter_map(|it| it.path.parent());
            for path in &Vec::from_iter(
                modules.chain(own).chain(starters).chain(folders.map(Path::to_owned)),
            ) {
                if !watched.contains(path) {
                    watched.push(path.clone());
                    before.extend(file_states(std::slice::from_ref(path)));
                }
            }
            run::grade(arguments, assignment, &submission, &|| file_states(&watched) != before)
        });
        interrupt::check()?;
        match result {
            // Ctrl-C was ruled out above, so a save interrupted the grading, and it starts again.
            Err(Error::Interrupted) => {}
            result => {
                let _ = result.map_err(|error| report_error(&error));
                terminal::eprint("\nWatching for changes. Press Ctrl-C to stop.\n");
            }
        }
        wait_for_change(&watched, &before)?;
    }
}

/// Returns once the files have changed and then stopped changing, since a save takes several steps.
fn wait_for_change(watched: &[PathBuf], before: &[FileState]) -> Result<()> {
    let mut last = before.to_vec();
    loop {
        thread::sleep(POLL_INTERVAL);
        interrupt::check()?;
        let now = file_states(watched);
        if now != before && now == last {
            return Ok(());
        }
        last = now;
    }
}

#[derive(Clone, PartialEq)]
struct FileState {
    path: PathBuf,
    modified: Option<SystemTime>,
    length: u64,
}

fn file_states(watched: &[PathBuf]) -> Vec<FileState> {
    let walk = |top: &PathBuf| {
        let all = WalkDir::new(top).max_depth(MAX_DEPTH).follow_links(true).sort_by_file_name();
        all.into_iter()
            .filter_entry(|it| {
                it.depth() == 0 || !paths::is_hidden(it.path()) && it.file_name() != "target"
            })
            .flatten()
    };
    let is_read = |entry: &DirEntry| {
        let ending = entry.path().extension().unwrap_or_default();
        entry.file_type().is_file() && (entry.depth() == 0 || ending == "rs" || ending == "toml")
    };
    let state = |entry: DirEntry| {
        let metadata = entry.metadata().ok()?;
        let (modified, length) = (metadata.modified().ok(), metadata.len());
        Some(FileState { path: entry.into_path(), modified, length })
    };
    watched.iter().flat_map(walk).filter(is_read).filter_map(state).collect()
}
