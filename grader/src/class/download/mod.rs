//! A folder or zip with a whole class's work in it, and whose each file is.

mod blackboard;
mod canvas;
mod gradescope;
mod moodle;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use regex_lite::Regex;
use serde::{Deserialize, Serialize};
use zip::ZipArchive;

use super::sheet;
use crate::assignment::Assignment;
use crate::assignment::deadline::{Moment, Timing};
use crate::handin::{self, Entry, Kind, Place, Search, is_clutter};
use crate::model::digest::Digest;
use crate::model::error::{Blame, Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Platform {
    Canvas,
    Moodle,
    Blackboard,
    Gradescope,
}

pub struct Download {
    /// `None` for plain files and folders.
    pub platform: Option<Platform>,
    /// By id.
    pub students: BTreeMap<String, Student>,
    files: Files,
}

#[derive(Default)]
pub struct Student {
    pub name: String,
    /// Other ids that a roster or a gradebook may use.
    pub aliases: Vec<String>,
    /// Shared by those who handed in together.
    pub group: Option<String>,
    pub attempts: Vec<HandIn>,
    /// It is in a platform's download, but the platform doesn't say whose it is.
    pub is_unattributed: bool,
}

#[derive(Clone, Default)]
pub struct HandIn {
    pub moment: Option<Moment>,
    pub timing: Timing,
    /// The submit server's number for it. There it has no entries.
    pub receipt: Option<i64>,
    /// With the paths that the student gave them.
    pub entries: Vec<Entry>,
}

struct Files {
    zip: Option<Mutex<ZipArchive<File>>>,
}

/// What a platform's reader makes of one entry.
#[derive(Clone, Default)]
struct Claim {
    id: String,
    name: String,
    aliases: Vec<String>,
    moment: Option<Moment>,
    timing: Timing,
    group: Option<String>,
    is_unattributed: bool,
    /// Within the hand-in. Empty if the entry only shows that there is one.
    path: String,
}

/// For each entry, whose it is: none, one, or a group's several.
type Claims = Vec<Vec<Claim>>;

impl Download {
    pub fn open(source: &Path, assignment: &Assignment) -> Result<Self> {
        if sheet::is_workbook(source) && source.is_file() {
            return Err(Error::Unusable(format!(
                "{} is a workbook, not a download of submissions; save it as CSV, and give it as --gradebook or --roster",
                source.display()
            )));
        }
        let cannot_read = format!("can't read {} as a folder or a zip", source.display());
        let (mut entries, zip) = if source.is_dir() {
            (handin::list_folder(source)?, None)
        } else {
            let mut zip = ZipArchive::new(File::open(source).or_unusable(&cannot_read)?)
                .or_unusable(&cannot_read)?;
            (handin::list_zip(&mut zip), Some(Mutex::new(zip)))
        };
        let files = Files { zip };
        entries.sort_by(|a, b| a.path.cmp(&b.path));
        loop {
            // A student's folder with only clutter in it still gets a row.
            entries.retain(|entry| !is_clutter(split(entry).0));
            if !unwrap(&mut entries, assignment) {
                break;
            }
        }
        let gradescope = gradescope::claims(&mut entries, &files)?;

        let platforms = [
            (Platform::Gradescope, gradescope),
            (Platform::Moodle, moodle::claims(&entries)),
            (Platform::Blackboard, blackboard::claims(&entries, &files)),
            (Platform::Canvas, canvas::claims(&entries)),
        ];
        let fits = |claims: &Claims| {
            2 * claims.iter().filter(|claims| !claims.is_empty()).count() >= entries.len().max(1)
        };
        let (platform, claims) = platforms.into_iter().find(|(_, claims)| fits(claims)).unzip();

        let mut students: BTreeMap<String, Student> = BTreeMap::new();
        let claims = claims.unwrap_or_default().into_iter().chain(std::iter::repeat(Vec::new()));
        for (entry, claims) in entries.into_iter().zip(claims) {
            // What a platform didn't name still gets a row, so that nothing is lost unseen.
            let unnamed = || {
                let is_unattributed = platform.is_some() || gradescope::is_folder(split(&entry).0);
                Vec::from_iter(plain(&entry).map(|claim| Claim { is_unattributed, ..claim }))
            };
            for claim in if claims.is_empty() { unnamed() } else { claims } {
                students.entry(claim.id.clone()).or_default().take(claim, &entry);
            }
        }
        if students.is_empty() {
            return Err(Error::Unusable(format!("there is no submission in {}", source.display())));
        }

        Ok(Self { platform, students, files })
    }

    /// Of the first mebibyte, which is all of any source file.
    pub fn digest(&self, entry: &Entry) -> Digest {
        Digest::of(&[&String::from_utf8_lossy(
            &self.files.bytes(entry, 1 << 20).unwrap_or_default(),
        )])
    }

    pub fn search<'a>(&self, hand_in: &HandIn, assignment: &'a Assignment) -> Result<Search<'a>> {
        let mut search = Search::new(assignment);
        for entry in &hand_in.entries {
            if search.wants(&entry.path, &entry.kind) {
                self.files.read(entry, |content| search.add(&entry.path, content))?;
            }
        }
        Ok(search)
    }
}

impl Student {
    fn take(&mut self, claim: Claim, entry: &Entry) {
        if !claim.name.is_empty() {
            (self.name, self.aliases) = (claim.name, claim.aliases);
        }
        self.group = claim.group;
        self.is_unattributed |= claim.is_unattributed;
        let index =
            self.attempts.iter().position(|attempt| attempt.moment == claim.moment).unwrap_or_else(
                || {
                    self.attempts.push(HandIn { moment: claim.moment, ..HandIn::default() });
                    self.attempts.len() - 1
                },
            );
        if self.attempts[index].timing != Timing::Late {
            self.attempts[index].timing = claim.timing;
        }
        if !claim.path.is_empty() {
            self.attempts[index].entries.push(Entry { path: claim.path, ..entry.clone() });
        }
    }
}

impl Files {
    fn read<T>(&self, entry: &Entry, take: impl FnOnce(std::io::Result<&mut dyn Read>) -> T) -> T {
        match (&entry.place, &self.zip) {
            (Place::Disk(path), _) => match File::open(path) {
                Ok(mut file) => take(Ok(&mut file)),
                Err(why) => take(Err(why)),
            },
            (Place::Zip(index), Some(zip)) => {
                match zip.lock().unwrap_or_else(PoisonError::into_inner).by_index(*index) {
                    Ok(mut file) => take(Ok(&mut file)),
                    Err(why) => take(Err(why.into())),
                }
            }
            (Place::Zip(_), None) => take(Err(std::io::ErrorKind::NotFound.into())),
        }
    }

    fn bytes(&self, entry: &Entry, most: u64) -> Option<Vec<u8>> {
        let mut bytes = Vec::new();
        (entry.kind == Kind::File).then_some(())?;
        self.read(entry, |content| content?.take(most).read_to_end(&mut bytes)).ok().map(|_| bytes)
    }

    /// One that the platform wrote.
    fn text(&self, entry: &Entry, most_bytes: u64) -> Option<String> {
        crate::model::text::decode(&self.bytes(entry, most_bytes)?)
    }
}

/// The entry's first part, and the rest.
fn split(entry: &Entry) -> (&str, &str) {
    entry.path.split_once('/').unwrap_or((&entry.path, ""))
}

fn pattern(pattern: &str) -> Regex {
    Regex::new(pattern).expect("a pattern in the source is wrong")
}

/// Takes away a folder that holds everything, unless that is one student's.
fn unwrap(entries: &mut Vec<Entry>, assignment: &Assignment) -> bool {
    let Some(top) = entries.first().map(|entry| format!("{}/", split(entry).0)) else {
        return false;
    };
    let inside = || {
        entries
            .iter()
            .filter_map(|entry| entry.path.strip_prefix(&top))
            .filter(|path| !is_clutter(path))
            .map(|path| path.split('/').next().unwrap_or(path))
    };
    let is_everything = entries.iter().all(|entry| {
        entry.path.starts_with(&top) || entry.kind == Kind::Folder && top.starts_with(&entry.path)
    });
    let is_students = |name: &str| {
        ["cargo.toml", "src"].contains(&&*name.to_lowercase())
            || handin::is_like(name, &assignment.exercise.file) && name.contains('.')
    };
    let is_platforms =
        |name: &str| name.contains("_attempt_") || name.contains("_assignsubmission_");
    let first = inside().next();
    let is_wrapper = is_everything
        && !top.contains("_assignsubmission_")
        && (inside().any(is_platforms)
            || !inside().any(is_students)
                && (inside().any(|name| Some(name) != first) || inside().count() > 6));
    if is_wrapper {
        entries.retain(|entry| entry.path.starts_with(&top));
        entries.iter_mut().for_each(|entry| entry.path = entry.path[top.len()..].to_owned());
    }
    is_wrapper
}

/// The student is the folder's name, or the file's without its ending.
fn plain(entry: &Entry) -> Option<Claim> {
    let (top, rest) = split(entry);
    if !rest.is_empty() || entry.kind == Kind::Folder {
        return Some(Claim { id: top.to_owned(), path: rest.to_owned(), ..Claim::default() });
    }
    let lower = top.to_ascii_lowercase();
    if lower.split('.').next() == Some("readme")
        || [".csv", ".yml"].iter().any(|ending| lower.ends_with(ending))
    {
        return None;
    }
    let double = [".rs.txt", ".tar.gz", ".rs.gz", ".rs.zip"]
        .iter()
        .find_map(|ending| lower.strip_suffix(ending));
    let length = double.map(str::len).or(top.rfind('.')).unwrap_or(top.len());
    Some(Claim { id: top[..length].to_owned(), path: top.to_owned(), ..Claim::default() })
}
