//! Keeps builds between runs. A stored build has its faults, its library, and the repaired source
//! from which an optimised library can be made.

use serde::{Deserialize, Serialize};

use super::build::{Build, sources};
use super::codegen::shim::Wrapper;
use super::faults::Findings;
use super::scaffold::Scaffold;
use crate::compile::Target;
use crate::model::digest::Digest;
use crate::model::error::Result;
use crate::model::submission::SourceFile;
use crate::os::cache::{Cache, GRADER_VERSION};
use crate::os::toolchain::Toolchain;

#[derive(Serialize, Deserialize)]
struct Stored<F> {
    findings: F,
    /// The texts of [`sources`], or nothing if there is no library.
    sources: Vec<String>,
}

/// Takes the build from `store`, or else calls `compile` and stores what that made.
pub fn recall(
    scaffold: &Scaffold,
    store: &Cache,
    submission: &SourceFile,
    compile: impl FnOnce() -> Result<Build>,
) -> Result<Build> {
    let key = key(scaffold, submission);
    if let Some(build) = get(scaffold, store, &key)? {
        return Ok(build);
    }
    let build = compile()?;
    put(scaffold, &build, store, &key)?;
    Ok(Build { key: Some(key), ..build })
}

/// Returns the key of a build. Tests affect the key only through their type arguments, so a changed
/// test needs no new build.
fn key(scaffold: &Scaffold, submission: &SourceFile) -> Digest {
    let (machine, assignment) = (scaffold.machine, scaffold.assignment);
    // The key includes the guards, since an unconfined compiler may have read secrets into a build.
    let (compile, guards) = (&assignment.compile, machine.sandbox.guards());
    let compile = (&compile.rules, compile.partial_credit, compile.edition, compile.limits);
    let settings = format!("{:?}", (compile, guards, &submission.path));
    let shim = scaffold.shim.text(|_| Wrapper::Calling);
    let judged =
        format!("{:?}", Vec::from_iter(assignment.calls.functions.iter().map(|it| &it.judged)));
    let Toolchain { version, host, .. } = &machine.toolchain;
    let mut parts =
        vec!["build", GRADER_VERSION, version, host, &settings, &shim, &judged, &submission.text];
    parts.extend(assignment.calls.modules().map(|support| support.text.as_str()));
    Digest::of(&parts)
}

fn library_key(key: &Digest) -> Digest {
    Digest::of(&[key.as_str(), "library"])
}

fn get(scaffold: &Scaffold, store: &Cache, key: &Digest) -> Result<Option<Build>> {
    let Some(Stored::<Findings> { findings, sources }) = store.get_json(key) else {
        return Ok(None);
    };
    let mut build = Build { dir: None, findings, key: Some(key.clone()) };
    if !sources.is_empty() {
        let Some(library) = store.get(&library_key(key)) else { return Ok(None) };
        let dir = build.dir.insert(scaffold.dir()?);
        dir.write(Target::PLAIN.library(), library)?;
        for (name, text) in self::sources(scaffold).iter().zip(sources) {
            dir.write(name, text)?;
        }
    }
    Ok(Some(build))
}

fn put(scaffold: &Scaffold, build: &Build, store: &Cache, key: &Digest) -> Result<()> {
    let mut sources = Vec::new();
    if let Some(dir) = &build.dir {
        store.put(&library_key(key), &dir.read(&Target::PLAIN.library())?);
        for name in &self::sources(scaffold) {
            sources.push(String::from_utf8_lossy(&dir.read(name)?).into_owned());
        }
    }
    store.put_json(key, &Stored { findings: &build.findings, sources });
    Ok(())
}
