//! Fingerprints the grader's own source, and lists it for `handout` and `bundle` to copy.

use std::fmt::Write;
use std::hash::{DefaultHasher, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let mut files = ["Cargo.toml", "build.rs", "rustfmt.toml"].map(PathBuf::from).to_vec();
    add_folder(&mut files, "src".as_ref())?;
    // A package has its own lock file, and a workspace one for all.
    files.extend(
        ["Cargo.lock", "../Cargo.lock"].into_iter().map(PathBuf::from).find(|lock| lock.exists()),
    );
    files.sort();

    let (mut hasher, mut list) = (DefaultHasher::new(), String::new());
    for file in &files {
        hasher.write(&fs::read(file)?);
        let name = file.strip_prefix("..").unwrap_or(file).to_string_lossy().replace('\\', "/");
        let _ = writeln!(list, "({name:?}, include_str!({:?})),", std::path::absolute(file)?);
        println!("cargo::rerun-if-changed={}", file.display());
    }
    println!("cargo::rerun-if-changed=src");
    println!("cargo::rustc-env=GRADER_FINGERPRINT={:016x}", hasher.finish());
    fs::write(
        Path::new(&env::var_os("OUT_DIR").unwrap_or_default()).join("own_source.rs"),
        format!("&[{list}]"),
    )
}

fn add_folder(files: &mut Vec<PathBuf>, folder: &Path) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        match path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b".")) {
            true => {}
            false if path.is_dir() => add_folder(files, &path)?,
            false => files.push(path),
        }
    }
    Ok(())
}
