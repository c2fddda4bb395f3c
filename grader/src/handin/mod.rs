//! Finds the assignment's file in what one student handed in.

mod archive;
mod choose;
mod names;
mod tar;

use std::fs::File;
use std::io::{Read, Seek};
use std::path::Path;

pub use archive::{Entry, Kind, Place, list_folder, list_zip};
pub use choose::{Found, Unfound};
pub use names::{is_clutter, is_like};

use self::archive::Packing;
use crate::assignment::Assignment;
use crate::model::error::{Blame, Error, Result};
use crate::model::submission::{MOST_BYTES, Submission, encoding_note, source_text};
use crate::model::units::Bytes;

/// For all that is unpacked from one hand-in.
const MOST_UNPACKED: Bytes = Bytes::mib(256);
/// For all of a hand-in's tar archives. They have no index, so even `target` must be read through.
const MOST_SCANNED: Bytes = Bytes::mib(4096);
const MOST_ENTRIES: usize = 20_000;
/// In one archive, counting those that are passed over.
const MOST_ARCHIVE_ENTRIES: usize = 10 * MOST_ENTRIES;
const MOST_NESTING: usize = 4;
const MOST_SOURCE_FILES: usize = 200;

/// Gathers a hand-in's source files. Nothing is ever unpacked to a path that the student chose.
pub struct Search<'a> {
    assignment: &'a Assignment,
    sources: Vec<Source>,
    /// What couldn't be read, and might have held the file.
    problems: Vec<String>,
    /// The names of the other files.
    others: Vec<String>,
    bytes_left: u64,
    scanned_bytes_left: u64,
    entries_left: usize,
    /// A limit that was passed, so that what was found can't be trusted to be all.
    excess: Option<String>,
}

struct Source {
    /// Through any archives: `work.zip/src/answers.rs`.
    path: String,
    text: String,
    encoding_note: Option<String>,
}

impl<'a> Search<'a> {
    pub fn new(assignment: &'a Assignment) -> Self {
        let (sources, problems, others) = Default::default();
        Self {
            assignment,
            sources,
            problems,
            others,
            bytes_left: MOST_UNPACKED.0,
            scanned_bytes_left: MOST_SCANNED.0,
            entries_left: MOST_ENTRIES,
            excess: None,
        }
    }

    /// Takes note of an entry, and says whether to [`Self::add`] its content.
    pub fn wants(&mut self, path: &str, kind: &Kind) -> bool {
        if self.excess.is_some() || is_clutter(path) {
            return false;
        }
        self.entries_left = self.entries_left.saturating_sub(1);
        match kind {
            _ if self.entries_left == 0 => {
                self.excess = Some(format!("it has more than {MOST_ENTRIES} files"))
            }
            Kind::File => return true,
            Kind::Folder => {}
            Kind::Link => self.problems.push(format!("{path} is a link, and wasn't followed")),
            Kind::Escaping => {
                self.problems.push(format!("{path} points outside the submission, and wasn't read"))
            }
            Kind::Unreadable(why) => self.problems.push(unreadable(path, why)),
        }
        false
    }

    /// An error is the machine's. The submission's are kept for [`Self::finish`].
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
        let content = match content.and_then(|content| {
            content.take(archive::HEAD_BYTES).read_to_end(&mut head).map(|_| content)
        }) {
            Ok(content) => content,
            Err(why) => return self.cannot_read(path, &why),
        };
        let mut content = head.as_slice().chain(content);
        match Packing::of(&head, path) {
            Some(_) if nesting == MOST_NESTING => {
                self.excess = Some(format!("its archives nest more than {MOST_NESTING} deep"))
            }
            Some(packing) => self.unpack(packing, path, &mut content, nesting + 1)?,
            None if names::is_source(path, &self.assignment.file) => {
                return self.read_source(path, &mut content);
            }
            None if self.others.len() < 3 => self.others.push(path.to_owned()),
            None => {}
        }
        Ok(())
    }

    fn read_source(&mut self, path: &str, content: &mut dyn Read) -> Result<()> {
        let mut bytes = Vec::new();
        if let Err(why) = content.take(MOST_BYTES.0 + 1).read_to_end(&mut bytes) {
            return self.cannot_read(path, &why);
        }
        self.spend(bytes.len() as u64);
        match source_text(&bytes) {
            _ if bytes.len() as u64 > MOST_BYTES.0 => {
                self.problems.push(format!("{path} is too large: the limit is {MOST_BYTES}"))
            }
            _ if self.sources.len() == MOST_SOURCE_FILES => {
                self.excess = Some(format!("it has more than {MOST_SOURCE_FILES} source files"))
            }
            Ok(text) => {
                let encoding_note = encoding_note(&bytes, &text);
                self.sources.push(Source { path: path.to_owned(), text, encoding_note })
            }
            Err(why) => self.problems.push(format!("{path} {why}")),
        }
        Ok(())
    }

    fn spend(&mut self, bytes: u64) {
        self.bytes_left = self.bytes_left.saturating_sub(bytes);
        if self.bytes_left == 0 {
            self.excess = Some(format!("it unpacks to more than {MOST_UNPACKED}"));
        }
    }

    fn cannot_read(&mut self, path: &str, why: &dyn std::fmt::Display) -> Result<()> {
        self.problems.push(unreadable(path, why));
        Ok(())
    }

    /// A copy that can be sought in, counted against the limit. `None` if there can't be one.
    fn spool(
        &mut self,
        path: &str,
        content: &mut dyn Read,
    ) -> Result<Option<impl Read + Seek + use<>>> {
        let (mut copy, mut buffer) = (tempfile::spooled_tempfile(2 << 20), vec![0; 64 << 10]);
        while self.excess.is_none() {
            crate::os::interrupt::check()?;
            match content.read(&mut buffer) {
                Ok(0) => {
                    return copy
                        .rewind()
                        .map(|()| Some(copy))
                        .or_machine("can't use a temporary file");
                }
                Ok(length) => {
                    self.spend(length as u64);
                    std::io::Write::write_all(&mut copy, &buffer[..length])
                        .or_machine("can't write a temporary file")?;
                }
                Err(why) => return self.cannot_read(path, &why).map(|()| None),
            }
        }
        Ok(None)
    }
}

/// What `grader run` grades: as [`Submission::read`], and archives too.
pub fn read_submission(path: &Path, assignment: &Assignment) -> Result<Submission> {
    let entries = if path.is_dir() {
        list_folder(path)?
    } else {
        let mut head = Vec::new();
        let is_read = path.is_file()
            && File::open(path)
                .and_then(|file| file.take(archive::HEAD_BYTES).read_to_end(&mut head))
                .is_ok();
        if !is_read || Packing::of(&head, &path.to_string_lossy()).is_none() {
            return Submission::read(path, &assignment.file);
        }
        vec![Entry {
            path: path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            kind: Kind::File,
            size: 0,
            place: Place::Disk(path.to_owned()),
        }]
    };
    let mut search = Search::new(assignment);
    for entry in &entries {
        if let (true, Place::Disk(file)) = (search.wants(&entry.path, &entry.kind), &entry.place) {
            search.add_file(&entry.path, file)?;
        }
    }
    let folder = if path.is_dir() { path } else { path.parent().unwrap_or(path) };
    match search.finish(None) {
        Ok(Found { path, text, encoding_note, .. }) => {
            Ok(Submission { encoding_note, ..Submission::new(folder.join(path), text)? })
        }
        Err(unfound) => Err(Error::Unusable(format!("{}: {}", path.display(), unfound.why))),
    }
}

fn unreadable(path: &str, why: &dyn std::fmt::Display) -> String {
    format!("{path} can't be read: {why}")
}
