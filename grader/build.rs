//! Fingerprints the grader's own source, and lists it for `init`, `handout` and `bundle` to copy.

use std::fmt::Write;
use std::hash::{DefaultHasher, Hasher};
use std::path::PathBuf;
use std::{env, fs, io};

use walkdir::WalkDir;

fn main() -> io::Result<()> {
    let mut files = ["Cargo.toml", "build.rs", "rustfmt.toml"].map(PathBuf::from).to_vec();
    let walk = WalkDir::new("src").follow_links(true).sort_by_file_name().into_iter();
    for entry in walk.filter_entry(|it| !it.file_name().as_encoded_bytes().starts_with(b".")) {
        let entry = entry?;
        if entry.file_type().is_file() {
            files.push(entry.into_path());
        }
    }

    let has = |feature: &str| env::var_os(format!("CARGO_FEATURE_{feature}")).is_some();
    if has("ONLY_CALLS") && !has("STAFF") {
        println!("cargo::rustc-cfg=only_calls");
    }

    let mut hasher = DefaultHasher::new();
    for file in &files {
        hasher.write(&fs::read(file)?);
    }
    println!("cargo::rustc-env=GRADER_FINGERPRINT={:016x}", hasher.finish());

    // A published package has its own lock file, and a workspace has one for all its crates. The
    // file is copied but not fingerprinted, because a change to another crate's dependencies must
    // not discard stored builds.
    let lock_files = ["Cargo.lock", "../Cargo.lock"].map(PathBuf::from);
    files.extend(lock_files.into_iter().find(|lock| lock.exists()));
    let mut list = String::new();
    for file in &files {
        let name = file.strip_prefix("..").unwrap_or(file).to_string_lossy().replace('\\', "/");
        let _ = writeln!(list, "({name:?}, include_str!({:?})),", std::path::absolute(file)?);
        println!("cargo::rerun-if-changed={}", file.display());
    }
    println!("cargo::rerun-if-changed=src");
    let out_dir = PathBuf::from(env::var_os("OUT_DIR").unwrap_or_default());
    fs::write(out_dir.join("own_source.rs"), format!("&[{list}]"))
}
