//! An assignment's files at one moment. The server grades by a stored snapshot, so that nothing
//! that happens to the course's folder changes a grade until staff accept it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use toml_edit::{DocumentMut, Item, Value};
use walkdir::{DirEntry, WalkDir};

use super::{NAMED, Result, pictures, snapshot_package};
use crate::Failure;
use crate::assignment::package::TEST_LIST;
use crate::assignment::{Assignment, MANIFEST, OnInvalid, ProgramTest};
use crate::model::digest::Digest;
use crate::model::error::Blame;
use crate::model::test::View;
use crate::model::text;
use crate::model::units::Bytes;
use crate::os::{files, paths};

const MAX_BYTES: Bytes = Bytes::mib(256);
/// The file extensions of manifests, tests, source, samples, the handout and programs' cases.
const READ_ENDINGS: [&str; 6] = ["toml", "rs", "patch", "md", "in", "out"];
const MAX_DEPTH: usize = 8;

pub struct Snapshot {
    pub name: String,
    /// The files by path, with `/` between the parts. The manifest is as staff wrote it.
    pub files: BTreeMap<String, Vec<u8>>,
}

impl Snapshot {
    /// Reads what the server needs of the assignment's `folder`, and the files that its manifest
    /// names. The server's own folder `data` is left out.
    pub fn read(folder: &Path, data: &Path) -> Result<Self> {
        let assignment = Assignment::load_manifest(folder)?;
        let mut found = list(folder, &data.canonicalize().unwrap_or_default())?;
        // A mistake in the tests is reported once the snapshot is opened.
        let tests = Assignment::load_unblessed(folder, View::Student, OnInvalid::Refuse);
        let programs = tests.iter().flat_map(|it| &it.programs);
        let case_files = BTreeSet::from_iter(programs.flat_map(ProgramTest::case_files));
        // A broken link to a test is kept, so that reading it fails. A picture is kept only if
        // students may see it, since a link could expose a secret.
        found.retain(|(name, path)| {
            let ending = path.extension().unwrap_or_default();
            READ_ENDINGS.iter().any(|it| ending.eq_ignore_ascii_case(it))
                || case_files.contains(name)
                || pictures::find(folder, name).is_some()
                || assignment.package.is_some()
                    && (name.starts_with("secret/") || name == TEST_LIST)
        });
        let mut manifest = parse(&files::read_text(&folder.join(MANIFEST), MAX_BYTES)?)?;
        let named =
            redirect(&mut manifest).into_iter().map(|(name, written)| (name, folder.join(written)));
        // A course may name a reference or a template that this machine lacks.
        found.extend(named.filter(|(_, path)| path.is_file() && assignment.package.is_none()));

        let of_package =
            assignment.package.as_ref().map(|it| snapshot_package::read(folder, it)).transpose()?;
        let (mut files, mut bytes) = (of_package.unwrap_or_default(), 0);
        for (name, path) in found {
            let content = files::read_bytes(&path, MAX_BYTES)?;
            bytes += content.len();
            if bytes > MAX_BYTES.as_usize() {
                let why = format!("{} holds more than {MAX_BYTES}", folder.display());
                return Err(Failure::Unusable(why));
            }
            files.insert(name, content);
        }
        Ok(Self { name: assignment.name, files })
    }

    pub fn digests(&self) -> BTreeMap<String, Digest> {
        self.files.iter().map(|(path, content)| (path.clone(), Digest::of_file(content))).collect()
    }

    pub(super) fn manifest(&self) -> Result<String> {
        let content = self.files.get(MANIFEST).map_or(&[][..], Vec::as_slice);
        text::decode(content).ok_or_else(|| Failure::Unusable(format!("{MANIFEST} is not text")))
    }

    /// Writes the snapshot into `folder` as a self-contained assignment. A file that is already
    /// there isn't written again, so that the server can start on a full disk.
    pub(super) fn unpack(&self, folder: &Path) -> Result<()> {
        let mut manifest = parse(&self.manifest()?)?;
        if !snapshot_package::redirect(&mut manifest, &self.files) {
            redirect(&mut manifest);
        }
        let manifest = manifest.to_string();
        for (name, content) in &self.files {
            let content = if name == MANIFEST { manifest.as_bytes() } else { content };
            let path = folder.join(name);
            if !fs::read(&path).is_ok_and(|old| old == content) {
                files::put(&path, content)?;
            }
        }
        Ok(())
    }
}

fn parse(manifest: &str) -> Result<DocumentMut> {
    Ok(manifest.parse().or_unusable(format!("can't read {MANIFEST}"))?)
}

/// Points each path in `manifest` at the snapshot's copy of its file. Returns each new path with
/// the path that it replaced.
fn redirect(manifest: &mut DocumentMut) -> Vec<(String, PathBuf)> {
    let mut moves = Vec::new();
    for key in ["reference", "template", "driver", "support"] {
        let paths: Vec<&mut Value> = match manifest.get_mut(key).and_then(Item::as_value_mut) {
            Some(Value::Array(paths)) => paths.iter_mut().collect(),
            path => path.into_iter().collect(),
        };
        for path in paths {
            let written = PathBuf::from(path.as_str().unwrap_or_default());
            let copy =
                format!("{NAMED}/{key}/{}", written.file_name().unwrap_or_default().display());
            *path = Value::from(&copy);
            moves.push((copy, written));
        }
    }
    moves
}

/// Lists the files below `folder` with their relative paths, except in the server's `data` folder.
fn list(folder: &Path, data: &Path) -> Result<Vec<(String, PathBuf)>> {
    let is_wanted = |entry: &DirEntry| {
        let is_foreign = || {
            entry.file_name() == "target"
                || entry.path().canonicalize().is_ok_and(|real| real == data)
        };
        !(paths::is_hidden(entry.path()) || entry.file_type().is_dir() && is_foreign())
    };
    let walk = WalkDir::new(folder).min_depth(1).max_depth(MAX_DEPTH + 1).follow_links(true);
    let mut found = Vec::new();
    for entry in walk.into_iter().filter_entry(is_wanted) {
        let path = match entry {
            Ok(entry) if entry.file_type().is_dir() => continue,
            Ok(entry) => entry.into_path(),
            // A link that leads nowhere is an error only if it is read.
            Err(why) => match why.path().filter(|path| path.is_symlink()) {
                Some(link) if paths::is_hidden(link) || link.is_dir() => continue,
                Some(link) => link.to_owned(),
                None => Err(why).or_unusable(format!("can't read {}", folder.display()))?,
            },
        };
        found.push((paths::below(folder, &path), path));
    }
    Ok(found)
}
