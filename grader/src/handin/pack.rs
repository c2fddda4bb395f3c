//! Packs files into an archive, as `submit` does with a package's.

use crate::assignment::Package;
use crate::model::error::{Blame, Result};
use crate::model::submission::Submission;
use crate::model::tree::Tree;

/// Returns a tar archive of the submission, with a `Cargo.toml` that shows where its package begins.
pub fn of_submission(package: &Package, submission: &Submission) -> Result<Vec<u8>> {
    let starter = &package.starter;
    let mut files = Tree::from_iter(
        submission
            .by_name()
            .iter()
            .map(|(name, file)| (starter.path_of(name), file.text.clone().into())),
    );
    files.insert(
        starter.path_of("Cargo.toml"),
        format!("[package]\nname = {:?}\n", starter.name).into(),
    );
    tar(&files, |_| 0o644).or_machine("can't pack the files")
}

/// `mode` gives each file's permissions by its path.
pub fn tar(tree: &Tree, mode: fn(&str) -> u32) -> std::io::Result<Vec<u8>> {
    let mut tar = tar::Builder::new(Vec::new());
    for (path, content) in tree {
        let mut header = tar::Header::new_gnu();
        header.set_size(content.len() as u64);
        header.set_mode(mode(path));
        // GNU tar warns about a file that is dated 1970.
        header.set_mtime(1_000_000_000);
        tar.append_data(&mut header, path, &content[..])?;
    }
    tar.into_inner()
}
