//! Compiles the reference and the wrong samples into one library, once for a whole class.

use std::collections::BTreeSet;
use std::fmt::Write;

use super::outline::Outline;
use crate::assignment::Assignment;
use crate::compile::items::{Item, ItemKind};
use crate::compile::{BuildDir, Compiler, Target};
use crate::handin::sample;
use crate::kinds;
use crate::kinds::calls::Scaffold;
use crate::model::digest::Digest;
use crate::model::error::{Error, Result};
use crate::model::tokens;
use crate::os::cache::{Cache, GRADER_VERSION};
use crate::os::machine::Machine;

pub const CRATE: &str = "__solutions";

/// Every student's tests are compiled once for each sample. If there are more samples than this, an
/// even spread of them is taken.
const MAX_SAMPLES: usize = 40;

pub const TARGET: Target = Target::Archive { name: CRATE, is_optimised: true };

pub struct Solutions<'a> {
    /// A student's own tests are compiled in this scaffold, against the library.
    pub scaffold: Scaffold<'a>,
    pub library: Vec<u8>,
    /// The reference's public names. A solution's items replace the student's items of these names.
    pub replaced: BTreeSet<String>,
    /// The wrong samples that compile. They are numbered from 1, since the reference is solution 0.
    pub wrong: Vec<WrongSample>,
    pub key: Digest,
}

pub struct WrongSample {
    pub number: usize,
    pub name: String,
}

impl<'a> Solutions<'a> {
    pub fn build(
        machine: &'a Machine,
        assignment: &'a Assignment,
        store: Option<&Cache>,
    ) -> Result<Self> {
        let reference = kinds::reference(assignment)?;
        let samples =
            sample::all(assignment, &reference)?.into_iter().collect::<Result<Vec<_>>>()?;
        let samples: Vec<_> = samples.iter().filter(|sample| sample.is_wrong).collect();
        let taken = samples.len().min(MAX_SAMPLES);
        let samples: Vec<_> = (0..taken)
            .map(|index| {
                samples[index * samples.len() / taken].submission.file(&assignment.exercise.file)
            })
            .collect::<Result<_>>()?;
        let reference = reference.file(&assignment.exercise.file)?.text.clone();
        let texts: Vec<_> =
            [&*reference].into_iter().chain(samples.iter().map(|sample| &*sample.text)).collect();
        let replaced = public_names(&reference);

        let (version, host) = (&machine.toolchain.version, &machine.toolchain.host);
        let setup = ["solutions", GRADER_VERSION, version, host, assignment.fingerprint.as_str()];
        let key = Digest::of(&[&setup[..], &texts].concat());
        let numbers_key = Digest::of(&[key.as_str(), "numbers"]);
        let cached = machine.cache.get(&key).zip(machine.cache.get_json(&numbers_key));
        let (library, numbers) = match cached {
            Some(cached) => cached,
            None => {
                let (library, numbers) = compile_library(machine, assignment, &texts)?;
                machine.cache.put(&key, &library);
                machine.cache.put_json(&numbers_key, &numbers);
                (library, numbers)
            }
        };
        let wrong = |&number: &usize| WrongSample {
            number,
            name: samples[number - 1].path.file_stem().unwrap_or_default().to_string_lossy().into(),
        };
        let scaffold = Scaffold::new(machine, assignment, store)?;
        let wrong = numbers.iter().skip(1).map(wrong).collect();
        Ok(Self { scaffold, library, replaced, wrong, key })
    }
}

/// Returns the library, and the numbers of the solutions in `texts` that compile.
fn compile_library(
    machine: &Machine,
    assignment: &Assignment,
    texts: &[&str],
) -> Result<(Vec<u8>, Vec<usize>)> {
    // The limit is meant for one submission, but this build optimises many solutions at once.
    let mut limits = assignment.compile.limits;
    limits.cpu_time.0 *= texts.len() as u32;
    let compiler = Compiler::new(machine, assignment.compile.edition, limits);
    let dir = BuildDir::new(machine)?;
    let lines =
        texts.iter().enumerate().map(|(number, text)| write(&dir, assignment, number, text));
    let lines = lines.collect::<Result<Vec<_>>>()?;
    let write_root = |numbers: &[usize]| {
        dir.write(TARGET.root(), String::from_iter(numbers.iter().map(|&it| &*lines[it])))
    };
    let numbers =
        compile_dropping_broken(&compiler, &dir, TARGET, (0..texts.len()).collect(), write_root)?;
    Ok((dir.read(&TARGET.library())?, numbers))
}

fn public_names(reference: &str) -> BTreeSet<String> {
    let outline = Outline::of(reference);
    let is_public = |item: &&Item| {
        item.parent.is_none()
            && item.kind != ItemKind::Import
            && outline.head(item).first() == Some(&"pub")
    };
    outline.items.iter().filter(is_public).filter_map(|item| item.names.first().cloned()).collect()
}

/// Returns the file name of a solution, or of the copy of a student's tests that calls it.
pub fn file(number: usize) -> String {
    format!("__{number}.rs")
}

/// Rewrites each `crate::` in `text` to `crate::__NUMBER::`, and moves no line.
pub fn with_paths_moved(text: &str, number: usize) -> String {
    let (all, mut moved) = (Vec::from_iter(tokens::from(text, 0)), text.to_owned());
    for near in all.windows(3).rev() {
        if near.iter().zip(["crate", ":", ":"]).all(|(token, word)| &text[token.span()] == word) {
            moved.insert_str(near[2].end, &format!("__{number}::"));
        }
    }
    moved
}

/// Declares the module `__NUMBER` on one line. It holds the assignment's module and `rest`.
pub fn declare_module(assignment: &Assignment, number: usize, rest: &str) -> String {
    format!(
        "#[path = \"\"] pub mod __{number} {{ #[path = \"{}\"] pub mod r#{}; {rest} }}",
        file(number),
        assignment.calls.module
    )
}

/// Writes a solution's files, and returns its line of the crate root. Each solution gets its own
/// copy of the support modules, since it may add methods to their types.
fn write(dir: &BuildDir, assignment: &Assignment, number: usize, text: &str) -> Result<String> {
    dir.write(file(number), with_paths_moved(text, number))?;
    let mut support = String::new();
    for module in &assignment.calls.support {
        let file = format!("__{number}_{}.rs", module.name);
        dir.write(&file, with_paths_moved(&module.text, number))?;
        let _ = write!(support, "#[path = \"{file}\"] pub mod r#{};", module.name);
    }
    Ok(declare_module(assignment, number, &support) + "\n")
}

/// Compiles the solutions with these `numbers`, leaves out those that have errors, and returns the
/// rest. The reference must compile. `write_root` must put the Nth of its numbers on line N.
pub fn compile_dropping_broken(
    compiler: &Compiler,
    dir: &BuildDir,
    target: Target,
    mut numbers: Vec<usize>,
    write_root: impl Fn(&[usize]) -> Result<()>,
) -> Result<Vec<usize>> {
    loop {
        write_root(&numbers)?;
        let result = compiler.compile(dir, target)?;
        if result.is_compiled() {
            return Ok(numbers);
        }
        let errors = result.errors();
        let is_broken = |&(index, number): &(usize, usize)| {
            errors.iter().any(|error| {
                error.place_in(&file(number)).is_some()
                    || error.place_in(&target.root()).is_some_and(|place| place.line == index + 1)
            })
        };
        let broken = numbers.iter().copied().enumerate().filter(is_broken);
        let broken: Vec<_> = broken.map(|(_, number)| number).collect();
        if broken.is_empty() || broken.contains(&0) {
            let why = errors.first().map_or(result.to_string(), |it| it.message.clone());
            return Err(Error::Machine(format!("the compiler failed: {why}")));
        }
        numbers.retain(|number| !broken.contains(number));
    }
}
