//! A build as it is kept between runs: what was found, the library, and the
//! repaired source from which an optimised one can be made.

use serde::{Deserialize, Serialize};

use super::compiler::QUICK;
use super::library::Library;
use super::shim::{self, Wrapper};
use super::{Build, Builder, Findings};
use crate::model::error::Result;
use crate::model::submission::Submission;
use crate::os::cache::{Cache, Key};

/// The files that repair may have changed.
pub fn sources(builder: &Builder) -> Vec<String> {
    let driver = builder.assignment.driver.iter().map(shim::support_file);
    [shim::SUBMISSION.into(), shim::FILE.into()].into_iter().chain(driver).collect()
}

#[derive(Serialize, Deserialize)]
struct Stored<F> {
    findings: F,
    /// The texts of [`sources`], or nothing if there is no library.
    sources: Vec<String>,
}

/// No test is part of it, apart from the types that tests call functions with.
pub fn key(builder: &Builder, submission: &Submission) -> Key {
    let (machine, assignment) = (builder.machine, builder.assignment);
    // What an unconfined compiler could read must not reach a confined test.
    let settings = format!(
        "{:?}",
        (
            &assignment.rules,
            assignment.partial_credit,
            assignment.edition,
            assignment.compiler,
            machine.sandbox.guards(),
            &submission.path
        )
    );
    let shim = builder.shim.text(|_| Wrapper::Calling);
    let judged = format!("{:?}", Vec::from_iter(assignment.functions.iter().map(|it| &it.judged)));
    let mut parts = vec![
        "build",
        crate::FINGERPRINT,
        &machine.toolchain.version,
        &machine.toolchain.host,
        &settings,
        &shim,
        &judged,
        &submission.text,
    ];
    parts.extend(assignment.modules().map(|support| support.text.as_str()));
    Key::of(&parts)
}

fn library_key(key: &Key) -> Key {
    Key::of(&[key.as_str(), "library"])
}

pub fn get<'a>(builder: &'a Builder<'a>, store: &Cache, key: &Key) -> Result<Option<Build<'a>>> {
    let Some(Stored::<Findings> { findings, sources }) = store.get_json(key) else {
        return Ok(None);
    };
    if sources.is_empty() {
        return Ok(Some(Build { library: None, findings }));
    }
    let Some(compiled) = store.get(&library_key(key)) else { return Ok(None) };
    let workshop = builder.workshop()?;
    workshop.write(QUICK.library(), &compiled)?;
    self::sources(builder)
        .iter()
        .zip(sources)
        .try_for_each(|(name, text)| workshop.write(name, text.as_bytes()))?;
    let mut library = Library::new(builder, workshop);
    library.key = Some(key.clone());
    Ok(Some(Build { library: Some(library), findings }))
}

pub fn put(build: &mut Build, store: &Cache, key: Key) -> Result<()> {
    let mut sources = Vec::new();
    if let Some(library) = &mut build.library {
        store.put(&library_key(&key), &library.workshop.read(&QUICK.library())?);
        for name in &self::sources(library.builder) {
            sources.push(String::from_utf8_lossy(&library.workshop.read(name)?).into_owned());
        }
        library.key = Some(key.clone());
    }
    store.put_json(&key, &Stored { findings: &build.findings, sources });
    Ok(())
}
