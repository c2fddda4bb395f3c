//! Opens a folder or zip with a whole class's work in it, and works out whose each file is.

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
use crate::handin::{self, EntryKind, EntryLocation, FileEntry, Search, is_clutter};
use crate::model::digest::Digest;
use crate::model::error::{Blame, Error, Result};
use crate::model::tree;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum CoursePlatform {
    Canvas,
    Moodle,
    Blackboard,
    Gradescope,
}

pub struct Download {
    /// The platform is `None` for plain files and folders.
    pub platform: Option<CoursePlatform>,
    pub students_by_id: BTreeMap<String, Student>,
    files: EntryReader,
}

#[derive(Default)]
pub struct Student {
    pub name: String,
    /// Other ids that a roster or a gradebook may use.
    pub aliases: Vec<String>,
    /// Students who handed in together have the same group.
    pub group: Option<String>,
    pub attempts: Vec<HandIn>,
    /// Whether the work is in a platform's download, but the platform doesn't say whose it is.
    pub is_unattributed: bool,
}

#[derive(Clone, Default)]
pub struct HandIn {
    pub moment: Option<Moment>,
    pub timing: Timing,
    /// The submit server's number for this hand-in. A hand-in on the server has no entries.
    pub receipt: Option<i64>,
    /// The entries have the paths that the student gave them, without the platform's additions.
    pub entries: Vec<FileEntry>,
}

struct EntryReader {
    zip: Option<Mutex<ZipArchive<File>>>,
}

/// What a platform's naming scheme says about one entry: whose it is and when it was handed in.
#[derive(Clone, Default)]
struct Claim {
    id: String,
    name: String,
    aliases: Vec<String>,
    moment: Option<Moment>,
    timing: Timing,
    group: Option<String>,
    is_unattributed: bool,
    /// The path within the hand-in. It is empty if the entry only shows that there was a hand-in.
    path: String,
}

/// The owners of each entry. An entry may have none, and a group's entry has several.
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
        let files = EntryReader { zip };
        entries.sort_by(|a, b| a.path.cmp(&b.path));
        loop {
            // A student's folder with only clutter in it still gets a row.
            entries.retain(|entry| !is_clutter(split(entry).0));
            if !strip_wrapper(&mut entries, assignment) {
                break;
            }
        }
        let gradescope = gradescope::claims(&mut entries, &files)?;

        let platforms = [
            (CoursePlatform::Gradescope, gradescope),
            (CoursePlatform::Moodle, moodle::claims(&entries)),
            (CoursePlatform::Blackboard, blackboard::claims(&entries, &files)),
            (CoursePlatform::Canvas, canvas::claims(&entries)),
        ];
        let fits = |claims: &Claims| {
            2 * claims.iter().filter(|claims| !claims.is_empty()).count() >= entries.len().max(1)
        };
        let (platform, claims) = platforms.into_iter().find(|(_, claims)| fits(claims)).unzip();

        let mut students: BTreeMap<String, Student> = BTreeMap::new();
        let claims = claims.unwrap_or_default().into_iter().chain(std::iter::repeat(Vec::new()));
        for (entry, claims) in entries.into_iter().zip(claims) {
            // An entry that the platform didn't name still gets a row, so that no work is lost.
            let unnamed = || {
                let is_unattributed = platform.is_some() || gradescope::is_folder(split(&entry).0);
                Vec::from_iter(
                    claim_by_name(&entry).map(|claim| Claim { is_unattributed, ..claim }),
                )
            };
            for claim in if claims.is_empty() { unnamed() } else { claims } {
                students.entry(claim.id.clone()).or_default().add(claim, &entry);
            }
        }
        if students.is_empty() {
            return Err(Error::Unusable(format!("there is no submission in {}", source.display())));
        }

        Ok(Self { platform, students_by_id: students, files })
    }

    /// Hashes the first mebibyte of `entry`, which covers the whole of any source file.
    pub fn digest(&self, entry: &FileEntry) -> Digest {
        let bytes = self.files.bytes(entry, 1 << 20).unwrap_or_default();
        Digest::of(&[&String::from_utf8_lossy(&bytes)])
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
    fn add(&mut self, claim: Claim, entry: &FileEntry) {
        if !claim.name.is_empty() {
            (self.name, self.aliases) = (claim.name, claim.aliases);
        }
        self.group = claim.group;
        self.is_unattributed |= claim.is_unattributed;
        let known = self.attempts.iter().position(|it| it.moment == claim.moment);
        let index = known.unwrap_or_else(|| {
            self.attempts.push(HandIn { moment: claim.moment, ..HandIn::default() });
            self.attempts.len() - 1
        });
        let attempt = &mut self.attempts[index];
        if attempt.timing != Timing::Late {
            attempt.timing = claim.timing;
        }
        if !claim.path.is_empty() {
            attempt.entries.push(FileEntry { path: claim.path, ..entry.clone() });
        }
    }
}

impl EntryReader {
    fn read<T>(
        &self,
        entry: &FileEntry,
        take: impl FnOnce(std::io::Result<&mut dyn Read>) -> T,
    ) -> T {
        match (&entry.location, &self.zip) {
            (EntryLocation::Disk(path), _) => match File::open(path) {
                Ok(mut file) => take(Ok(&mut file)),
                Err(why) => take(Err(why)),
            },
            (EntryLocation::Zip(index), Some(zip)) => {
                match zip.lock().unwrap_or_else(PoisonError::into_inner).by_index(*index) {
                    Ok(mut file) => take(Ok(&mut file)),
                    Err(why) => take(Err(why.into())),
                }
            }
            (EntryLocation::Zip(_), None) => take(Err(std::io::ErrorKind::NotFound.into())),
        }
    }

    fn bytes(&self, entry: &FileEntry, max_bytes: u64) -> Option<Vec<u8>> {
        if entry.kind != EntryKind::File {
            return None;
        }
        let mut bytes = Vec::new();
        self.read(entry, |content| content?.take(max_bytes).read_to_end(&mut bytes)).ok()?;
        Some(bytes)
    }

    /// Reads a text file that the platform wrote, such as a receipt.
    fn text(&self, entry: &FileEntry, max_bytes: u64) -> Option<String> {
        crate::model::text::decode(&self.bytes(entry, max_bytes)?)
    }
}

fn split(entry: &FileEntry) -> (&str, &str) {
    entry.path.split_once('/').unwrap_or((&entry.path, ""))
}

fn pattern(pattern: &str) -> Regex {
    Regex::new(pattern).expect("a pattern in the source is wrong")
}

/// If one folder wraps all entries, strips it from their paths, unless it is a student's own
/// folder. Returns whether a folder was stripped.
fn strip_wrapper(entries: &mut Vec<FileEntry>, assignment: &Assignment) -> bool {
    let Some(top) = entries.first().map(|entry| format!("{}/", split(entry).0)) else {
        return false;
    };
    let inside = || {
        let paths = entries.iter().filter_map(|entry| entry.path.strip_prefix(&top));
        paths.filter(|path| !is_clutter(path)).map(|path| path.split('/').next().unwrap_or(path))
    };
    let is_everything = entries.iter().all(|entry| {
        entry.path.starts_with(&top)
            || entry.kind == EntryKind::Folder && top.starts_with(&entry.path)
    });
    let is_students =
        |name: &str| {
            ["cargo.toml", "src"].contains(&&*name.to_lowercase())
                || handin::is_variant_of(name, &assignment.exercise.file) && name.contains('.')
                || assignment.package.iter().flat_map(|it| it.files.named()).any(|it| {
                    handin::is_variant_of(name, tree::file_name(it)) && name.contains('.')
                })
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

/// Takes the student's id from the top folder's name, or from a file's name without its extension.
fn claim_by_name(entry: &FileEntry) -> Option<Claim> {
    let (top, rest) = split(entry);
    if !rest.is_empty() || entry.kind == EntryKind::Folder {
        return Some(Claim { id: top.to_owned(), path: rest.to_owned(), ..Claim::default() });
    }
    let lower = top.to_ascii_lowercase();
    if lower.split('.').next() == Some("readme")
        || [".csv", ".yml"].iter().any(|ending| lower.ends_with(ending))
    {
        return None;
    }
    let double_endings = [".rs.txt", ".tar.gz", ".rs.gz", ".rs.zip"];
    let double = double_endings.iter().find_map(|ending| lower.strip_suffix(ending));
    let length = double.map(str::len).or(top.rfind('.')).unwrap_or(top.len());
    Some(Claim { id: top[..length].to_owned(), path: top.to_owned(), ..Claim::default() })
}
