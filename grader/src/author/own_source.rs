//! The grader's own source, built into it, so that it can pass itself on.

use std::collections::{BTreeMap, BTreeSet};

use toml_edit::{Array, DocumentMut, Item, Table, value};

use crate::model::error::{Blame, Result};
use crate::model::test::View;

/// Files by their paths, which have `/` between their parts.
pub type Tree = BTreeMap<String, Vec<u8>>;

const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/own_source.rs"));

/// The course that `init` writes. It has its answers, so students' copies go without.
const STARTER: &str = "src/author/starter/";

/// The starter course's files. A crate can't be packaged with another's manifest in it, so that has another name.
pub fn starter() -> Tree {
    let file = |&(path, text): &(&str, &str)| {
        Some((path.strip_prefix(STARTER)?.replace("crate.toml", "Cargo.toml"), text.into()))
    };
    FILES.iter().filter_map(file).collect()
}

/// A workspace with the grader as students or staff build it, and `others` as further members.
pub fn workspace(others: &[&str], view: View) -> Result<Tree> {
    let members: Vec<_> = ["grader"].into_iter().chain(others.iter().copied()).collect();
    let mut tree = Tree::new();
    for &(path, text) in FILES {
        let (path, text) = match path {
            "Cargo.toml" => ("grader/Cargo.toml".into(), manifest(text, view)?),
            _ if path.starts_with(STARTER) && view == View::Student => continue,
            "Cargo.lock" => (path.into(), lock_file(text, &members)?),
            _ => (format!("grader/{path}"), text.to_owned()),
        };
        tree.insert(path, text.into());
    }
    let root = format!(
        "[workspace]\nresolver = \"3\"\nmembers = {members:?}\n\n\
         [workspace.package]\nversion = {:?}\nedition = \"2024\"\nlicense = {:?}\nrust-version = {:?}\n\n\
         # The grader builds and starts sooner without debug information.\n\
         [profile.dev]\ndebug = false\n\n[profile.dev.package.sha2]\nopt-level = 3\n",
        env!("CARGO_PKG_VERSION"),
        env!("CARGO_PKG_LICENSE"),
        env!("CARGO_PKG_RUST_VERSION"),
    );
    tree.insert("Cargo.toml".into(), root.into());
    Ok(tree)
}

/// Without the grader's own tests, so that `cargo test` runs the course's.
fn manifest(text: &str, view: View) -> Result<String> {
    let mut manifest: DocumentMut =
        text.parse().or_machine("can't read the grader's own manifest")?;
    if view == View::Student {
        manifest["features"]["default"] = value(Array::new());
    }
    for key in ["dev-dependencies", "test", "bench"] {
        manifest.remove(key);
    }
    for (_, target) in manifest
        .get_mut("target")
        .and_then(Item::as_table_mut)
        .into_iter()
        .flat_map(Table::iter_mut)
    {
        target.as_table_mut().map(|target| target.remove("dev-dependencies"));
    }
    manifest["lib"] = Table::from_iter([("test", false), ("doctest", false)]).into();
    Ok(manifest.to_string())
}

/// The same versions of all that the `members` need, and nothing of the course's other crates.
fn lock_file(text: &str, members: &[&str]) -> Result<String> {
    let mut lock: DocumentMut = text.parse().or_machine("can't read the grader's own lock file")?;
    if let Some(packages) = lock.get_mut("package").and_then(Item::as_array_of_tables_mut) {
        // A dependency is named with its version only where the name alone won't do.
        let is_needed = |package: &Table, needed: &BTreeSet<String>| {
            let [name, version] =
                ["name", "version"].map(|key| package[key].as_str().unwrap_or_default());
            needed.contains(name) || needed.contains(&format!("{name} {version}"))
        };
        let (mut needed, mut known) =
            (BTreeSet::from_iter(members.iter().map(|&name| name.to_owned())), 0);
        while std::mem::replace(&mut known, needed.len()) < needed.len() {
            let lists = packages.iter().filter(|package| is_needed(package, &needed));
            let names =
                lists.filter_map(|package| package.get("dependencies")?.as_array()).flatten();
            let more: Vec<String> =
                names.filter_map(|name| Some(name.as_str()?.to_owned())).collect();
            needed.extend(more);
        }
        packages.retain(|package| is_needed(package, &needed));
    }
    Ok(lock.to_string())
}
