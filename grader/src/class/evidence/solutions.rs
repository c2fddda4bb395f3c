//! The reference and the wrong samples in one library, compiled once for a whole class.

use std::collections::BTreeSet;
use std::fmt::Write;

use super::outline::Outline;
use crate::assignment::{Assignment, sample};
use crate::compile::items::{Item, Kind};
use crate::compile::{BuildDir, Compiler, Target};
use crate::kinds::calls::Scaffold;
use crate::kinds::calls::oracle::reference;
use crate::model::digest::Digest;
use crate::model::error::{Error, Result};
use crate::model::tokens;
use crate::os::cache::{Cache, GRADER_VERSION};
use crate::os::machine::Machine;

pub const CRATE: &str = "__solutions";

/// Each costs every student a copy of their tests. Of more, an even spread is taken.
const MAX_SAMPLES: usize = 40;

pub const TARGET: Target = Target::Archive { name: CRATE, is_optimised: true };

pub struct Solutions<'a> {
    /// A student's own tests are compiled in this scaffold, against the library.
    pub scaffold: Scaffold<'a>,
    pub library: Vec<u8>,
    /// What a solution has in place of a student's own: all that is public in the reference.
    pub replaced: BTreeSet<String>,
    /// Solution 0 is the reference, and these are the rest.
    pub wrong: Vec<Wrong>,
    /// Of all that it was made from.
    pub key: Digest,
}

pub struct Wrong {
    pub number: usize,
    pub name: String,
}

impl<'a> Solutions<'a> {
    pub fn build(
        machine: &'a Machine,
        assignment: &'a Assignment,
        store: Option<&Cache>,
    ) -> Result<Self> {
        let reference = reference(assignment)?.text;
        let samples =
            sample::all(assignment, &reference)?.into_iter().collect::<Result<Vec<_>>>()?;
        let samples: Vec<_> = samples
            .into_iter()
            .filter(|sample| sample.is_wrong)
            .map(|sample| sample.submission)
            .collect();
        let taken = samples.len().min(MAX_SAMPLES);
        let samples: Vec<_> =
            (0..taken).map(|index| &samples[index * samples.len() / taken]).collect();
        let texts: Vec<_> =
            [&*reference].into_iter().chain(samples.iter().map(|sample| &*sample.text)).collect();
        let replaced = public_names(&reference);

        let mut parts = vec![
            "solutions",
            GRADER_VERSION,
            &machine.toolchain.version,
            &machine.toolchain.host,
            assignment.fingerprint.as_str(),
        ];
        parts.extend(&texts);
        let key = Digest::of(&parts);
        let numbers_key = Digest::of(&[key.as_str(), "numbers"]);
        let (library, numbers) = match machine
            .cache
            .get(&key)
            .zip(machine.cache.get_json(&numbers_key))
        {
            Some(cached) => cached,
            None => {
                // The limit is for one submission, and this is many, optimised.
                let mut limits = assignment.compile.limits;
                limits.cpu_time.0 *= texts.len() as u32;
                let (compiler, dir) = (
                    Compiler::new(machine, assignment.compile.edition, limits),
                    BuildDir::new(machine)?,
                );
                let lines = texts
                    .iter()
                    .enumerate()
                    .map(|(number, text)| write(&dir, assignment, number, text));
                let lines = lines.collect::<Result<Vec<_>>>()?;
                let write_root = |numbers: &[usize]| {
                    dir.write(
                        TARGET.root(),
                        String::from_iter(numbers.iter().map(|&number| &*lines[number])),
                    )
                };
                let numbers =
                    compile_most(&compiler, &dir, TARGET, (0..texts.len()).collect(), write_root)?;
                let library = dir.read(&TARGET.library())?;
                machine.cache.put(&key, &library);
                machine.cache.put_json(&numbers_key, &numbers);
                (library, numbers)
            }
        };
        let wrong = |&number: &usize| Wrong {
            number,
            name: samples[number - 1].path.file_stem().unwrap_or_default().to_string_lossy().into(),
        };
        let scaffold = Scaffold::new(machine, assignment, store)?;
        Ok(Self {
            scaffold,
            library,
            replaced,
            wrong: numbers.iter().skip(1).map(wrong).collect(),
            key,
        })
    }
}

fn public_names(reference: &str) -> BTreeSet<String> {
    let outline = Outline::of(reference);
    let is_public = |item: &&Item| {
        item.parent.is_none()
            && item.kind != Kind::Import
            && outline.head(item).first() == Some(&"pub")
    };
    outline.items.iter().filter(is_public).filter_map(|item| item.names.first().cloned()).collect()
}

/// Of a solution, or of the copy of a student's tests that calls it.
pub fn file(number: usize) -> String {
    format!("__{number}.rs")
}

/// `text` as if `crate::__NUMBER` were the crate, with each line where it was.
pub fn rehomed(text: &str, number: usize) -> String {
    let (all, mut moved) = (Vec::from_iter(tokens::from(text, 0)), text.to_owned());
    for near in all.windows(3).rev() {
        if near.iter().zip(["crate", ":", ":"]).all(|(token, word)| &text[token.span()] == word) {
            moved.insert_str(near[2].end, &format!("__{number}::"));
        }
    }
    moved
}

/// The module `crate::__NUMBER`, on one line, with `rest` beside the assignment's own.
pub fn home(assignment: &Assignment, number: usize, rest: &str) -> String {
    format!(
        "#[path = \"\"] pub mod __{number} {{ #[path = \"{}\"] pub mod r#{}; {rest} }}",
        file(number),
        assignment.exercise.module
    )
}

/// Each solution has its own support modules, since it may give their types methods.
fn write(dir: &BuildDir, assignment: &Assignment, number: usize, text: &str) -> Result<String> {
    dir.write(file(number), rehomed(text, number))?;
    let mut support = String::new();
    for module in &assignment.calls.support {
        let file = format!("__{number}_{}.rs", module.name);
        dir.write(&file, rehomed(&module.text, number))?;
        let _ = write!(support, "#[path = \"{file}\"] pub mod r#{};", module.name);
    }
    Ok(home(assignment, number, &support) + "\n")
}

/// Leaves out the numbers whose files, or lines in the crate root, don't compile. The first has to.
/// Line N of the root is that of the Nth number.
pub fn compile_most(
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
        let broken: Vec<_> = numbers
            .iter()
            .copied()
            .enumerate()
            .filter(is_broken)
            .map(|(_, number)| number)
            .collect();
        if broken.is_empty() || broken.contains(&0) {
            return Err(Error::Machine(format!(
                "the compiler failed: {}",
                errors.first().map_or(result.to_string(), |it| it.message.clone())
            )));
        }
        numbers.retain(|number| !broken.contains(number));
    }
}
