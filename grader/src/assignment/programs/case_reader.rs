//! Reads the cases of a program's test, from its keys and from the files that they name.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;

use super::{CasePaths, ProgramCase, Status, case_files};
use crate::assignment::Origin;
use crate::model::error::Result;
use crate::model::test::Visibility;
use crate::model::tree::{self, Tree};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CaseKeys {
    args: Option<Vec<String>>,
    stdin: Option<Content>,
    files: BTreeMap<String, Content>,
    stdout: Option<Content>,
    stderr_has: Option<String>,
    status: Option<Status>,
    writes: BTreeMap<String, Content>,
}

#[derive(Clone, Deserialize)]
#[serde(untagged, deny_unknown_fields, expecting = r#"expected a text, or `{ from = "FILE" }`"#)]
pub enum Content {
    Text(String),
    File { from: String },
}

pub struct CaseReader<'a> {
    /// The assignment's folder.
    pub assignment: &'a Path,
    pub visibility: Visibility,
    /// The test's own keys, which stand for all of its cases.
    pub args: &'a [String],
    pub files: &'a BTreeMap<String, Content>,
    pub is_binary: bool,
}

impl CaseReader<'_> {
    /// Returns a case for each `.in` file that `pattern` matches.
    pub fn pairs(&self, pattern: &str, origin: &Origin) -> Result<Vec<ProgramCase>> {
        let pair = |name: String| {
            let stdout = Some(Content::File { from: case_files::partner(&name) });
            let stdin = Some(Content::File { from: name });
            self.case(&CaseKeys { stdin, stdout, ..CaseKeys::default() }, origin.clone())
        };
        let folder = self.assignment.join(self.visibility.folder());
        case_files::find(&folder, pattern, origin)?.into_iter().map(pair).collect()
    }

    pub fn case(&self, keys: &CaseKeys, origin: Origin) -> Result<ProgramCase> {
        let mut files = self.files.clone();
        files.extend(keys.files.clone());
        let mut contents =
            keys.stdin.iter().chain(&keys.stdout).chain(files.values()).chain(keys.writes.values());
        if contents.any(|it| matches!(it, Content::File { from } if !case_files::is_inside(from))) {
            return Err(origin.mistake("`from` names a file in or below the test file's folder"));
        } else if !has_plain_names(&files) || !has_plain_names(&keys.writes) {
            return Err(origin.mistake(
                r#"a file's name is a path in the case's folder, such as "data/in.txt""#,
            ));
        }
        let paths_of = |files: &BTreeMap<String, Content>| {
            files.iter().filter_map(|(name, it)| Some((name.clone(), self.path(it)?))).collect()
        };
        let read = |content: &Content| self.read(content, &origin);
        let read_all = |files: &BTreeMap<String, Content>| -> Result<Tree> {
            files.iter().map(|(name, it)| Ok((name.clone(), read(it)?))).collect()
        };
        let exists =
            |it: &&Content| self.path(it).is_none_or(|it| self.assignment.join(it).exists());
        Ok(ProgramCase {
            args: keys.args.clone().unwrap_or_else(|| self.args.to_vec()),
            stdin: keys.stdin.as_ref().map(read).transpose()?.unwrap_or_default(),
            files: read_all(&files)?,
            writes: read_all(&keys.writes)?,
            stdout: keys.stdout.as_ref().filter(exists).map(read).transpose()?,
            stderr_has: keys.stderr_has.clone(),
            status: keys.status,
            paths: CasePaths {
                stdin: keys.stdin.as_ref().and_then(|it| self.path(it)),
                stdout: keys.stdout.as_ref().and_then(|it| self.path(it)),
                files: paths_of(&files),
                writes: paths_of(&keys.writes),
            },
            origin,
        })
    }

    /// Returns the path below the assignment's folder, if `content` is a file's.
    fn path(&self, content: &Content) -> Option<String> {
        let Content::File { from } = content else { return None };
        Some(tree::join(self.visibility.folder(), from))
    }

    fn read(&self, content: &Content, origin: &Origin) -> Result<Vec<u8>> {
        match content {
            Content::Text(text) => Ok(text.clone().into()),
            Content::File { from } => {
                let path = self.assignment.join(self.visibility.folder()).join(from);
                if !path.exists() {
                    return Err(origin.mistake(format!("there is no {}", path.display())));
                }
                case_files::read(&path, self.is_binary)
            }
        }
    }
}

/// Whether each of the `files` can be made in a case's folder.
fn has_plain_names(files: &BTreeMap<String, Content>) -> bool {
    files.keys().all(|name| {
        let is_folder_too = files.keys().any(|other| other.starts_with(&format!("{name}/")));
        case_files::is_inside(name) && *name == tree::join("", name) && !is_folder_too
    })
}
