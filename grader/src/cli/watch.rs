//! `--watch`. It looks at the files' times rather than waiting for events, which
//! network drives, containers and some editors' ways of saving don't deliver.

use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, SystemTime};

use walkdir::{DirEntry, WalkDir};

use super::{Status, complain, run, terminal};
use crate::model::error::{Error, Result};
use crate::os::{interrupt, paths};

const INTERVAL: Duration = Duration::from_millis(100);
/// Deep enough for an assignment's folders, and a submission's `src`.
const DEPTH: usize = 2;

pub fn watch(arguments: &run::Arguments) -> Result<Status> {
    arguments.refuse_to_overwrite_work()?;
    let mut watched = vec![arguments.assignment_folder()?];
    watched.extend(arguments.submission().map(Path::to_owned));
    loop {
        if arguments.prints_for_people() {
            terminal::clear();
        }
        // Taken before reading, so that a save during the grading isn't missed.
        let mut before = stamps(&watched);
        let outcome = arguments.read().and_then(|(assignment, submission)| {
            for path in assignment
                .calls
                .modules()
                .map(|module| &module.path)
                .chain(submission.files().map(|file| &file.path))
            {
                if !watched.contains(path) {
                    watched.push(path.clone());
                    before.extend(stamps(std::slice::from_ref(path)));
                }
            }
            run::grade(arguments, assignment, &submission, &|| stamps(&watched) != before)
        });
        interrupt::check()?;
        match outcome {
            // By a save, so there is nothing to report.
            Err(Error::Interrupted) => {}
            outcome => {
                let _ = outcome.map_err(|error| complain(&error));
                terminal::say("\nWatching for changes. Press Ctrl-C to stop.\n");
            }
        }
        wait_for_change(&watched, &before)?;
    }
}

/// Returns once the files have changed and then held still: saving takes several steps.
fn wait_for_change(watched: &[PathBuf], before: &[Stamp]) -> Result<()> {
    let mut last = before.to_vec();
    loop {
        thread::sleep(INTERVAL);
        interrupt::check()?;
        let now = stamps(watched);
        if now != before && now == last {
            return Ok(());
        }
        last = now;
    }
}

#[derive(Clone, PartialEq)]
struct Stamp {
    path: PathBuf,
    modified: Option<SystemTime>,
    length: u64,
}

fn stamps(watched: &[PathBuf]) -> Vec<Stamp> {
    let walk = |top: &PathBuf| {
        let all = WalkDir::new(top).max_depth(DEPTH).follow_links(true).sort_by_file_name();
        all.into_iter().filter_entry(|it| it.depth() == 0 || !paths::is_hidden(it.path())).flatten()
    };
    let is_read = |entry: &DirEntry| {
        let ending = entry.path().extension().unwrap_or_default();
        entry.file_type().is_file() && (entry.depth() == 0 || ending == "rs" || ending == "toml")
    };
    let stamp = |entry: DirEntry| {
        let metadata = entry.metadata().ok()?;
        Some(Stamp {
            path: entry.into_path(),
            modified: metadata.modified().ok(),
            length: metadata.len(),
        })
    };
    watched.iter().flat_map(walk).filter(is_read).filter_map(stamp).collect()
}
