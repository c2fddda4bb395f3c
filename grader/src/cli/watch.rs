//! `--watch`. It looks at the files' times rather than waiting for events, which
//! network drives, containers and some editors' ways of saving don't deliver.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{fs, thread};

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
            for path in assignment.modules().map(|module| &module.path).chain([&submission.path]) {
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
    fn add(stamps: &mut Vec<Stamp>, path: &Path, depth: usize) {
        let Ok(metadata) = path.metadata() else { return };
        if metadata.is_dir() && depth < DEPTH {
            let mut entries: Vec<_> = fs::read_dir(path)
                .into_iter()
                .flatten()
                .flatten()
                .map(|entry| entry.path())
                .collect();
            entries.retain(|entry| !paths::is_hidden(entry));
            entries.sort();
            entries.iter().for_each(|entry| add(stamps, entry, depth + 1));
        } else if depth == 0
            || path.extension().is_some_and(|ending| ending == "rs" || ending == "toml")
        {
            stamps.push(Stamp {
                path: path.to_owned(),
                modified: metadata.modified().ok(),
                length: metadata.len(),
            });
        }
    }
    let mut stamps = Vec::new();
    watched.iter().for_each(|path| add(&mut stamps, path, 0));
    stamps
}
