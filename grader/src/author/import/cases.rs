//! Takes up folders of `.in` and `.out` files as tests of the package's program.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use toml::Value;

use crate::assignment::package::read_folder;
use crate::model::error::{Error, Result};
use crate::model::test::Visibility;
use crate::model::text;
use crate::model::tree::{self, Tree};
use crate::os::paths;

/// The stem of the test files, by which the public tests' names differ from the secret ones'.
const STEMS: [(Visibility, &str); 2] =
    [(Visibility::Public, "cases"), (Visibility::Secret, "more")];

#[derive(Clone, Default)]
pub struct Cases {
    /// The `.in` and `.out` files, by their paths in the assignment's folder.
    pub files: Tree,
    pub program: String,
    /// The names of the tests that the starter passes, which are then worth nothing.
    pub given: BTreeSet<String>,
}

impl Cases {
    /// Adds the pairs that are below `folder` and aren't `hidden`, and returns whether there were any.
    pub fn add(
        &mut self,
        folder: &Path,
        hidden: &[PathBuf],
        visibility: Visibility,
    ) -> Result<bool> {
        let all = if folder.is_dir() { read_folder(folder, hidden)? } else { Tree::new() };
        let mut found = Tree::new();
        for (name, content) in all.into_iter().filter(|(name, _)| !paths::is_hidden(name.as_ref()))
        {
            let Some(usual) = usual_name(&name) else { continue };
            // Students give these files to their programs, so they are kept as the grader reads them.
            if found
                .insert(usual.clone(), text::plain(&content).map_or(content, String::into_bytes))
                .is_some()
            {
                let shown = paths::tidy(&folder.join(name));
                return Err(Error::Unusable(format!(
                    "{} and a file beside it would both be {usual}",
                    shown.display()
                )));
            }
        }
        for (name, content) in &found {
            let (stem, ending) = name.rsplit_once('.').unwrap_or_default();
            let partner = format!("{stem}.{}", if ending == "in" { "out" } else { "in" });
            let path = format!("{}/{}/{name}", visibility.folder(), stem_of(visibility));
            let shown = paths::tidy(&folder.join(name));
            if !found.contains_key(&partner) {
                return Err(Error::Unusable(format!(
                    "{} has no {} beside it",
                    shown.display(),
                    tree::file_name(&partner)
                )));
            } else if self.files.insert(path, content.clone()).is_some() {
                return Err(Error::Unusable(format!(
                    "{} has the name of a case in another folder",
                    shown.display()
                )));
            }
        }
        Ok(!found.is_empty())
    }

    /// Returns the test files by their paths. Each pair is a test, so that each earns its own point.
    pub fn test_files(&self) -> Vec<(String, String)> {
        let of = |(visibility, stem): (Visibility, &str)| {
            let start = format!("{}/{stem}/", visibility.folder());
            let mut names = Vec::from_iter(
                self.files.keys().filter_map(|it| it.strip_prefix(&start)?.strip_suffix(".in")),
            );
            names.sort_by_key(|name| (tree::parent(name), name.len()));
            let test = |name: &&str| {
                let points = u8::from(!self.given.contains(&format!("{stem}/{name}")));
                let file = format!("{stem}/{name}.in");
                let [name, program, file] = [*name, &*self.program, &*file].map(Value::from);
                format!(
                    "\n[[test]]\nname = {name}\npoints = {points}\nprogram = {program}\ncases_from = {file}\n"
                )
            };
            let text = format!("version = 1\n{}", String::from_iter(names.iter().map(test)));
            (!names.is_empty()).then(|| (format!("{}/{stem}.toml", visibility.folder()), text))
        };
        STEMS.into_iter().filter_map(of).collect()
    }
}

fn stem_of(visibility: Visibility) -> &'static str {
    STEMS.iter().find(|(it, _)| *it == visibility).map_or("", |(_, stem)| stem)
}

/// Returns the name with the ending `.in` or `.out`, if it is a case's. Contests write `.ans` for `.out`.
fn usual_name(name: &str) -> Option<String> {
    let (stem, ending) = name.rsplit_once('.')?;
    match &*ending.to_ascii_lowercase() {
        "in" => Some(format!("{stem}.in")),
        "out" | "ans" => Some(format!("{stem}.out")),
        _ => None,
    }
}
