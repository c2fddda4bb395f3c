//! The grader's own source, which is built into it so that courses and handouts can get a copy.

use std::collections::BTreeSet;

use toml_edit::{Array, ArrayOfTables, DocumentMut, Item, Table, value};

use crate::model::error::{Blame, Result};
use crate::model::tree::Tree;

const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/own_source.rs"));

/// The folder of the course that `init` writes. It holds answers, so students' copies omit it.
const STARTER: &str = "src/author/starter/";

/// Returns the starter course's files. Cargo can't package a crate with another crate's manifest
/// inside, so that manifest is stored as `crate.toml`.
pub fn starter() -> Tree {
    let file = |&(path, text): &(&str, &str)| {
        Some((path.strip_prefix(STARTER)?.replace("crate.toml", "Cargo.toml"), text.into()))
    };
    FILES.iter().filter_map(file).collect()
}

/// Which parts of the grader a copy builds.
#[derive(Clone, Copy, PartialEq)]
pub enum Features {
    Staff,
    Student {
        /// Near a deadline, nobody should have to build the part that hands in.
        has_server: bool,
        has_only_calls: bool,
    },
}

/// Cargo's errors for too old a Rust give no advice, but they name a crate or its folder. So a
/// student's workspace begins with an empty crate whose name is the advice.
const ADVICE: &str = "if-rust-is-too-old-run-rustup-update";

/// The course's own crates are built as cargo would by default, for a debugger and with all checks.
const USUAL_PROFILE: &str =
    "debug = true\ndebug-assertions = true\noverflow-checks = true\nincremental = true\n";

/// Returns a workspace with the grader, and `others` as members.
pub fn workspace(others: &[&str], features: Features) -> Result<Tree> {
    let mut members: Vec<_> = ["grader"].into_iter().chain(others.iter().copied()).collect();
    let (mut tree, advice) = (Tree::new(), format!("grader/{ADVICE}"));
    for &(path, text) in FILES {
        let (path, text) = match path {
            "Cargo.toml" => ("grader/Cargo.toml".into(), manifest(text, features)?),
            _ if path.starts_with(STARTER) && features != Features::Staff => continue,
            "Cargo.lock" => (path.into(), lock_file(text, &members)?),
            _ => (format!("grader/{path}"), text.to_owned()),
        };
        tree.insert(path, text.into());
    }
    if features != Features::Staff {
        tree.insert(
            format!("{advice}/Cargo.toml"),
            format!(include_str!("advice.toml"), ADVICE).into(),
        );
        tree.insert(format!("{advice}/lib.rs"), "\n".into());
        members.insert(0, &advice);
    }
    let mut root = format!(
        include_str!("workspace.toml"),
        members = members,
        version = env!("CARGO_PKG_VERSION"),
        license = env!("CARGO_PKG_LICENSE"),
        rust = env!("CARGO_PKG_RUST_VERSION"),
    );
    for name in others {
        root += &format!("\n[profile.dev.package.{name}]\n{USUAL_PROFILE}");
    }
    tree.insert("Cargo.toml".into(), root.into());
    Ok(tree)
}

/// Returns the grader's manifest without its tests, so that `cargo test` runs only the course's.
fn manifest(text: &str, features: Features) -> Result<String> {
    let mut manifest: DocumentMut =
        text.parse().or_machine("can't read the grader's own manifest")?;
    if let Features::Student { has_server, has_only_calls } = features {
        let default = has_server
            .then_some("submit")
            .into_iter()
            .chain(has_only_calls.then_some("only-calls"));
        manifest["features"]["default"] = value(Array::from_iter(default));
        manifest["dependencies"][ADVICE]["path"] = value(ADVICE);
        // One program builds sooner than a library and a program. The library's API goes unused.
        let mut program = Table::from_iter([("name", "grader"), ("path", "src/lib.rs")]);
        program["test"] = value(false);
        manifest["bin"] = ArrayOfTables::from_iter([program]).into();
        manifest.remove("lib");
        manifest["package"]["autolib"] = value(false);
        manifest["package"]["autobins"] = value(false);
        manifest["lints"]["rust"]["unused"] = value("allow");
    } else {
        manifest["lib"] = Table::from_iter([("test", false), ("doctest", false)]).into();
    }
    for key in ["dev-dependencies", "test", "bench"] {
        manifest.remove(key);
    }
    let targets = manifest.get_mut("target").and_then(Item::as_table_mut);
    for (_, target) in targets.into_iter().flat_map(Table::iter_mut) {
        target.as_table_mut().map(|target| target.remove("dev-dependencies"));
    }
    Ok(manifest.to_string())
}

/// Returns the lock file with only the packages that `members` need, at the same versions.
fn lock_file(text: &str, members: &[&str]) -> Result<String> {
    let mut lock: DocumentMut = text.parse().or_machine("can't read the grader's own lock file")?;
    if let Some(packages) = lock.get_mut("package").and_then(Item::as_array_of_tables_mut) {
        // The lock file adds a version to a dependency's name only where the name is ambiguous.
        let is_needed = |package: &Table, needed: &BTreeSet<String>| {
            let [name, version] =
                ["name", "version"].map(|key| package[key].as_str().unwrap_or_default());
            needed.contains(name) || needed.contains(&format!("{name} {version}"))
        };
        let mut needed = BTreeSet::from_iter(members.iter().map(|&name| name.to_owned()));
        let mut known = 0;
        while std::mem::replace(&mut known, needed.len()) < needed.len() {
            let users = packages.iter().filter(|package| is_needed(package, &needed));
            let names = users.filter_map(|it| it.get("dependencies")?.as_array()).flatten();
            let more = Vec::from_iter(names.filter_map(|name| Some(name.as_str()?.to_owned())));
            needed.extend(more);
        }
        packages.retain(|package| is_needed(package, &needed));
    }
    Ok(lock.to_string())
}
