//! Finds the assignment's files in what one student handed in.

mod archive_format;
mod choose;
mod entry;
mod names;
#[cfg(feature = "submit")]
pub mod pack;
#[cfg(not(only_calls))]
mod package;
#[cfg(feature = "staff")]
pub mod sample;
#[cfg(feature = "staff")]
mod unpack;

use std::fs::File;
use std::io::Read;
use std::path::Path;

pub use choose::{Absence, Chosen, NoFile};
pub use entry::{EntryKind, EntryLocation, list_folder};
pub use names::is_clutter;
#[cfg(feature = "staff")]
pub use {entry::FileEntry, names::is_variant_of, unpack::list_zip};

use self::archive_format::{ArchiveFormat, HEAD_BYTES};
use self::entry::MAX_ENTRIES;
use crate::assignment::Assignment;
use crate::model::error::{Error, Result};
use crate::model::submission::{
    MAX_FILE_BYTES, SourceFile, Submission, encoding_note, source_text,
};
use crate::model::units::Bytes;
use crate::os::{files, paths};

/// This limit applies to the sum of everything that is unpacked from one hand-in.
const MAX_UNPACKED_BYTES: Bytes = Bytes::mib(256);
/// This limit applies to the sum of a hand-in's tar archives. It is higher because they have no
/// index, so even a `target` folder must be read through.
const MAX_SCANNED_BYTES: Bytes = Bytes::mib(4096);
const MAX_NESTING: usize = 4;
const MAX_SOURCE_FILES: usize = 200;
/// A package may come in a repository with a whole term's work, and the grader's own source.
const MAX_SOURCE_FILES_AROUND_A_PACKAGE: usize = 2000;

/// Gathers a hand-in's source files. Nothing is ever unpacked to a path that the student chose.
pub struct Search<'a> {
    assignment: &'a Assignment,
    sources: Vec<Candidate>,
    /// The entries that couldn't be read, and that might have held the file.
    problems: Vec<Problem>,
    /// The paths of the first few files that aren't source code.
    other_files: Vec<String>,
    bytes_left: u64,
    #[cfg_attr(not(feature = "staff"), expect(dead_code))]
    scanned_bytes_left: u64,
    entries_left: usize,
    /// The message about a limit that was exceeded. If it is set, the search may have missed files.
    exceeded_limit: Option<String>,
}

struct Problem {
    path: String,
    message: String,
}

#[derive(Clone)]
struct Candidate {
    /// The path includes any archives that hold the file, as in `work.zip/src/answers.rs`.
    path: String,
    text: String,
    encoding_note: Option<String>,
}

impl<'a> Search<'a> {
    pub fn new(assignment: &'a Assignment) -> Self {
        let (sources, problems, other_files) = Default::default();
        Self {
            assignment,
            sources,
            problems,
            other_files,
            bytes_left: MAX_UNPACKED_BYTES.0,
            scanned_bytes_left: MAX_SCANNED_BYTES.0,
            entries_left: MAX_ENTRIES,
            exceeded_limit: None,
        }
    }

    /// Takes note of an entry, and says whether to [`Self::add`] its content.
    pub fn wants(&mut self, path: &str, kind: &EntryKind) -> bool {
        if self.exceeded_limit.is_some() || is_clutter(path) {
            return false;
        }
        self.entries_left = self.entries_left.saturating_sub(1);
        match kind {
            _ if self.entries_left == 0 => {
                self.exceeded_limit = Some(format!("it has more than {MAX_ENTRIES} files"))
            }
            EntryKind::File => return true,
            EntryKind::Folder => {}
            EntryKind::Link => self.note(path, "is a link, and wasn't followed"),
            EntryKind::Escaping => {
                self.note(path, "points outside the submission, and wasn't read")
            }
            EntryKind::Unreadable(why) => self.note(path, format!("can't be read: {why}")),
        }
        false
    }

    /// Reads a file or an archive. Only a failure of the machine is an error here. Problems with
    /// the hand-in are kept for [`Self::finish`].
    pub fn add(&mut self, path: &str, content: std::io::Result<&mut dyn Read>) -> Result<()> {
        self.add_at(path, content, 0)
    }

    pub fn add_file(&mut self, path: &str, file: &Path) -> Result<()> {
        match File::open(file) {
            Ok(mut file) => self.add(path, Ok(&mut file)),
            Err(why) => self.add(path, Err(why)),
        }
    }

    fn add_at(
        &mut self,
        path: &str,
        content: std::io::Result<&mut dyn Read>,
        nesting: usize,
    ) -> Result<()> {
        let mut head = Vec::new();
        let content = content.and_then(|it| it.take(HEAD_BYTES).read_to_end(&mut head).map(|_| it));
        let content = match content {
            Ok(content) => content,
            Err(why) => return self.cannot_read(path, &why),
        };
        let mut content = head.as_slice().chain(content);
        match ArchiveFormat::of(&head, path) {
            Some(_) if nesting == MAX_NESTING => {
                self.exceeded_limit =
                    Some(format!("its archives nest more than {MAX_NESTING} deep"))
            }
            #[cfg(not(feature = "staff"))]
            Some(_) => {
                self.cannot_read(path, &"only the staff's grader opens archives; unpack it first")?
            }
            #[cfg(feature = "staff")]
            Some(format) => self.unpack(format, path, &mut content, nesting + 1)?,
            None if names::is_source(path, self.assignment) => {
                return self.read_source(path, &mut content);
            }
            None if self.other_files.len() < 3 => self.other_files.push(path.to_owned()),
            None => {}
        }
        Ok(())
    }

    fn read_source(&mut self, path: &str, content: &mut dyn Read) -> Result<()> {
        let mut bytes = Vec::new();
        if let Err(why) = content.take(MAX_FILE_BYTES.0 + 1).read_to_end(&mut bytes) {
            return self.cannot_read(path, &why);
        }
        self.spend(bytes.len() as u64);
        let max_files = if self.assignment.package.is_some() {
            MAX_SOURCE_FILES_AROUND_A_PACKAGE
        } else {
            MAX_SOURCE_FILES
        };
        match source_text(&bytes) {
            _ if bytes.len() as u64 > MAX_FILE_BYTES.0 => {
                self.note(path, format!("is too large: the limit is {MAX_FILE_BYTES}"))
            }
            _ if self.sources.len() == max_files => {
                self.exceeded_limit = Some(format!("it has more than {max_files} source files"))
            }
            Ok(text) => {
                let encoding_note = encoding_note(&bytes, &text);
                self.sources.push(Candidate { path: path.to_owned(), text, encoding_note })
            }
            Err(why) => self.note(path, why),
        }
        Ok(())
    }

    fn spend(&mut self, bytes: u64) {
        self.bytes_left = self.bytes_left.saturating_sub(bytes);
        if self.bytes_left == 0 {
            self.exceeded_limit = Some(format!("it unpacks to more than {MAX_UNPACKED_BYTES}"));
        }
    }

    fn cannot_read(&mut self, path: &str, why: &dyn std::fmt::Display) -> Result<()> {
        self.note(path, format!("can't be read: {why}"));
        Ok(())
    }

    /// Records a problem, in words that follow the entry's path.
    fn note(&mut self, path: &str, words: impl std::fmt::Display) {
        self.problems.push(Problem { path: path.into(), message: format!("{path} {words}") });
    }
}

/// Reads the submission at `path`, which is a source file, or a folder or archive with the
/// assignment's files in it. Where students write one file, that may have any name.
pub fn read(path: &Path, assignment: &Assignment) -> Result<Submission> {
    let (mut search, package) = (Search::new(assignment), assignment.package.as_ref());
    let real = |path: &Path| path.canonicalize().ok();
    let is_template = assignment
        .exercise
        .template
        .as_deref()
        .is_some_and(|it| real(it).is_some() && real(it) == real(path));
    let folder =
        match (package, package.map_or(Some(&*assignment.exercise.file), |it| it.files.only())) {
            #[cfg(not(only_calls))]
            (Some(package), _) if is_template => return package.work_in(path),
            _ if path.is_dir() => {
                // A course may keep its reference inside the folder that students work in.
                let top = real(path).unwrap_or_default();
                let private = package
                    .iter()
                    .flat_map(|it| &it.hidden)
                    .filter_map(|it| Some(paths::below(&top, real(it)?.strip_prefix(&top).ok()?)));
                let private = Vec::from_iter(private.filter(|it| !it.is_empty()));
                for entry in list_folder(path)?.into_iter().filter(|entry| {
                    !private.iter().any(|it| Path::new(&entry.path).starts_with(it))
                }) {
                    if search.wants(&entry.path, &entry.kind)
                        && let EntryLocation::Disk(file) = &entry.location
                    {
                        search.add_file(&entry.path, file)?;
                    }
                }
                path
            }
            (_, Some(name)) if !is_archive(path) => {
                let file =
                    SourceFile::decode(path.to_owned(), &files::read_bytes(path, MAX_FILE_BYTES)?)?;
                let mut submission =
                    assignment.submission(path.to_owned(), [(name.to_owned(), file)].into());
                let is_renamed =
                    package.is_some() && path.file_name() != Path::new(name).file_name();
                submission
                    .notes
                    .extend(is_renamed.then(|| format!("{} is graded as {name}", path.display())));
                return Ok(submission);
            }
            _ => {
                files::check_regular(path)?;
                search.add_file(&path.file_name().unwrap_or_default().to_string_lossy(), path)?;
                path.parent().unwrap_or(path)
            }
        };
    let chosen = search
        .finish(None)
        .map_err(|no_file| Error::Unusable(format!("{}: {}", path.display(), no_file.why)))?;
    let located = |(name, file): (String, Candidate)| {
        Ok((
            name,
            SourceFile {
                encoding_note: file.encoding_note,
                ..SourceFile::new(folder.join(file.path), file.text)?
            },
        ))
    };
    let files = chosen.files.into_iter().map(located).collect::<Result<_>>()?;
    let mut submission = assignment.submission(path.to_owned(), files);
    submission.notes = chosen.remarks;
    Ok(submission)
}

/// Reads the file of a one-file assignment.
pub fn read_file(path: &Path, assignment: &Assignment) -> Result<SourceFile> {
    read(path, assignment)?.file(&assignment.exercise.file).cloned()
}

fn is_archive(path: &Path) -> bool {
    let mut head = Vec::new();
    // Opening a named pipe would wait for ever.
    path.is_file()
        && File::open(path).and_then(|file| file.take(HEAD_BYTES).read_to_end(&mut head)).is_ok()
        && ArchiveFormat::of(&head, &path.to_string_lossy()).is_some()
}
