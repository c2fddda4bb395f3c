//! Files that are held in memory, and their paths, which have `/` between the parts on every system.

use std::collections::BTreeMap;

use super::digest::Digest;

/// The contents of files by their relative paths.
pub type Tree = BTreeMap<String, Vec<u8>>;

pub fn digest<'a>(files: impl IntoIterator<Item = (&'a String, &'a Vec<u8>)>) -> Digest {
    files.into_iter().fold(Digest::of(&[]), |so_far, (path, content)| {
        Digest::of(&[so_far.as_str(), path, Digest::of_file(content).as_str()])
    })
}

/// Returns the path that `path` leads to from `folder`, without detours.
pub fn join(folder: &str, path: &str) -> String {
    let mut parts = Vec::new();
    for part in folder.split('/').chain(path.split(['/', '\\'])) {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            part => parts.push(part),
        }
    }
    parts.join("/")
}

/// Returns the way from `folder` to `path`, which undoes [`join`].
pub fn relative(folder: &str, path: &str) -> String {
    let [folder, path] =
        [folder, path].map(|it| Vec::from_iter(it.split('/').filter(|it| !it.is_empty())));
    let shared = folder.iter().zip(&path).take_while(|(a, b)| a == b).count();
    [&vec![".."; folder.len() - shared], &path[shared..]].concat().join("/")
}

pub fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

pub fn is_rust(path: &str) -> bool {
    path.ends_with(".rs")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn relative_undoes_join() {
        for (folder, path, joined) in [
            ("", "src/lib.rs", "src/lib.rs"),
            ("labs/deck", "src/lib.rs", "labs/deck/src/lib.rs"),
            ("labs/deck", "../shared/a.rs", "labs/shared/a.rs"),
            ("dev", "..", ""),
        ] {
            assert_eq!(
                (join(folder, path), relative(folder, joined)),
                (joined.into(), path.into())
            );
        }
    }
}
