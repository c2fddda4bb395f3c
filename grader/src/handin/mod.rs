//! Finds the assignment's file in what one student handed in.

mod choose;
mod entry;
mod names;
mod packing;
#[cfg(feature = "staff")]
mod unpack;

use std::fs::File;
use std::io::Read;
use std::path::Path;

pub use choose::Found;
pub use entry::{Kind, Place, list_folder};
pub use names::is_clutter;
#[cfg(feature = "staff")]
pub use {
    choose::{Absence, Unfound},
    entry::Entry,
    names::is_like,
    unpack::list_zip,
};

use self::entry::MAX_ENTRIES;
use self::packing::Packing;
use crate::assignment::Assignment;
use crate::model::error::{Error, Result};
use crate::model::submission::{
    MAX_FILE_BYTES, SourceFile, Submission, encoding_note, source_text,
};
use crate::model::units::Bytes;
use crate::os::files;

/// For all that is unpacked from one hand-in.
const MAX_UNPACKED: Bytes = Bytes::mib(256);
/// For all of a hand-in's tar archives. They have no index, so even `target` must be read through.
const MAX_SCANNED: Bytes = Bytes::mib(4096);
const MAX_NESTING: usize = 4;
const MAX_SOURCE_FILES: usize = 200;

/// Gathers a hand-in's source files. Nothing is ever unpacked to a path that the student chose.
pub struct Search<'a> {
    assignment: &'a Assignment,
    sources: Vec<Source>,
    /// What couldn't be read, and might have held the file.
    problems: Vec<String>,
    /// The names of the other files.
    others: Vec<String>,
    bytes_left: u64,
    #[cfg_attr(not(feature = "staff"), expect(dead_code))]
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
            bytes_left: MAX_UNPACKED.0,
            scanned_bytes_left: MAX_SCANNED.0,
            entries_left: MAX_ENTRIES,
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
                self.excess = Some(format!("it has more than {MAX_ENTRIES} files"))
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
            content.take(packing::HEAD_BYTES).read_to_end(&mut head).map(|_| content)
        }) {
            Ok(content) => content,
            Err(why) => return self.cannot_read(path, &why),
        };
        let mut content = head.as_slice().chain(content);
        match Packing::of(&head, path) {
            Some(_) if nesting == MAX_NESTING => {
                self.excess = Some(format!("its archives nest more than {MAX_NESTING} deep"))
            }
            #[cfg(not(feature = "staff"))]
            Some(_) => {
                self.cannot_read(path, &"only the staff's grader opens archives; unpack it first")?
            }
            #[cfg(feature = "staff")]
            Some(packing) => self.unpack(packing, path, &mut content, nesting + 1)?,
            None if names::is_source(path, &self.assignment.exercise.file) => {
                return self.read_source(path, &mut content);
            }
            None if self.others.len() < 3 => self.others.push(path.to_owned()),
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
        match source_text(&bytes) {
            _ if bytes.len() as u64 > MAX_FILE_BYTES.0 => {
                self.problems.push(format!("{path} is too large: the limit is {MAX_FILE_BYTES}"))
            }
            _ if self.sources.len() == MAX_SOURCE_FILES => {
                self.excess = Some(format!("it has more than {MAX_SOURCE_FILES} source files"))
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
            self.excess = Some(format!("it unpacks to more than {MAX_UNPACKED}"));
        }
    }

    fn cannot_read(&mut self, path: &str, why: &dyn std::fmt::Display) -> Result<()> {
        self.problems.push(unreadable(path, why));
        Ok(())
    }
}

/// The submission at `path`, which is a source file of any name, or a folder or archive with the
/// assignment's file in it.
pub fn read(path: &Path, assignment: &Assignment) -> Result<Submission> {
    Ok(Submission::of_one(&assignment.exercise.file, read_file(path, assignment)?))
}

/// The assignment's file at `path`. See [`read`].
pub fn read_file(path: &Path, assignment: &Assignment) -> Result<SourceFile> {
    let mut search = Search::new(assignment);
    let folder = if path.is_dir() {
        for entry in list_folder(path)? {
            if let (true, Place::Disk(file)) =
                (search.wants(&entry.path, &entry.kind), &entry.place)
            {
                search.add_file(&entry.path, file)?;
            }
        }
        path
    } else if is_archive(path) {
        search.add_file(&path.file_name().unwrap_or_default().to_string_lossy(), path)?;
        path.parent().unwrap_or(path)
    } else {
        return SourceFile::decode(path.to_owned(), &files::read_bytes(path, MAX_FILE_BYTES)?);
    };
    let Found { path, text, encoding_note, .. } = search
        .finish(None)
        .map_err(|unfound| Error::Unusable(format!("{}: {}", path.display(), unfound.why)))?;
    Ok(SourceFile { encoding_note, ..SourceFile::new(folder.join(path), text)? })
}

fn is_archive(path: &Path) -> bool {
    let mut head = Vec::new();
    // Opening a named pipe would wait for ever.
    path.is_file()
        && File::open(path)
            .and_then(|file| file.take(packing::HEAD_BYTES).read_to_end(&mut head))
            .is_ok()
        && Packing::of(&head, &path.to_string_lossy()).is_some()
}

fn unreadable(path: &str, why: &dyn std::fmt::Display) -> String {
    format!("{path} can't be read: {why}")
}
