//! The interface through which `grader-server` uses the grader. The two are released together, so
//! this module is not part of the library's API, and may change with any release.

mod class;
mod differences;
mod hosted;
mod pictures;
mod roster;
mod session;
mod snapshot;
mod snapshot_package;
mod stored_source;

use std::path::{Path, PathBuf};

pub use self::class::{Class, GradingState, Participant, ReceivedAttempt};
pub use self::differences::Difference;
pub use self::hosted::{ExtractedSource, HostedAssignment, Lateness};
pub use self::pictures::Picture;
pub use self::roster::{Member, Roster, RosterRow, read_roster};
pub use self::session::{Grade, GradingConfig, GradingSession, RenderedReport, Review, TooSlow};
pub use self::snapshot::Snapshot;
use crate::Failure;
use crate::assignment::Course;
pub use crate::assignment::{ManualMark, ServerKeys};
pub use crate::class::evidence::Suggestion;
pub use crate::class::marks::FILE_CHANGED;
pub use crate::class::marks::given as given_mark;
pub use crate::class::overview::SCRIPT;
pub use crate::class::record::{Row, Status};
pub use crate::class::score::Breakdown;
pub use crate::class::tables::{Change as ScoreChange, excel_file};
pub use crate::class::{FilledGradebook, source_path};
pub use crate::model::digest::Digest;
use crate::model::error::Blame;
pub use crate::model::text::parse_number;
pub use crate::model::units::{Bytes, Points};
pub use crate::os::progress::listen as listen_for_progress;
pub use crate::os::sandbox::Mode as Sandbox;
pub use crate::render::escape;
pub use crate::render::html::STYLE;
pub use crate::submit::receipt::{MAX_UPLOAD_BYTES, Receipt, Refusal, Standing};

/// A snapshot has this folder for the files that the manifest names, wherever they came from.
/// The name can't clash with the assignment's own files, since hidden files are left out.
const NAMED: &str = ".named";

type Result<T> = std::result::Result<T, Failure>;

pub struct CourseFolders {
    pub top: PathBuf,
    pub assignments: Vec<PathBuf>,
}

pub fn find_course(place: &Path) -> Result<CourseFolders> {
    let place = place.canonicalize().or_unusable(format!("can't read {}", place.display()))?;
    let Course { tests, assignments } = Course::around(&place).ok_or_else(|| {
        Failure::Unusable(format!(
            "no course was found from {} upward: name the folder that has its `tests` with --course",
            place.display()
        ))
    })?;
    Ok(CourseFolders { top: tests.parent().unwrap_or(&tests).to_owned(), assignments })
}

/// From now on, Ctrl-C and other stop signals make gradings fail and [`is_stopping`] return true.
pub fn listen_for_stop() -> Result<()> {
    Ok(crate::os::interrupt::listen()?)
}

pub fn is_stopping() -> bool {
    crate::os::interrupt::is_requested()
}

/// Writes CSV for a spreadsheet or a mail merge. Every id is written as it is.
pub fn csv(rows: impl IntoIterator<Item = Vec<String>>) -> Result<Vec<u8>> {
    Ok(crate::class::sheet::with_byte_order_mark(crate::class::sheet::write(b',', rows)?))
}

/// Like [`csv`], but an id that Excel would take for a number is written so that it stays whole.
pub fn csv_for_excel(rows: impl IntoIterator<Item = Vec<String>>) -> Result<Vec<u8>> {
    Ok(crate::class::sheet::write_for_excel(rows)?)
}
