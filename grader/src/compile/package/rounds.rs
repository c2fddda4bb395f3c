//! Compiles one unit of a package, repairs its files and compiles again, until what is left compiles.
//!
//! The staff's files are repaired like the student's. A test that doesn't compile against the
//! submission gets a stub for its body, and so fails alone.

use std::collections::BTreeMap;

use super::built::{Built, CompileError};
use super::causes::{self, Explainer, Removal};
use super::forbidden::Forbidden;
use super::macros;
use super::sources::{Author, Sources};
use super::unit_folder::UnitFolder;
use crate::assignment::Assignment;
use crate::compile::diagnostic::{Diagnostic, UNSAFE_CODE};
use crate::compile::mir::Mir;
use crate::compile::repair::{Cause, PlacedError, Repairs};
use crate::compile::rounds::{
    DEFINED_TWICE, MAX_ERRORS, MAX_REPAIRED_ITEMS, MAX_ROUNDS, MAX_TIME, remove_stray_bindings,
    unbalanced, unsafe_at,
};
use crate::compile::rules::Breaches;
use crate::compile::{CompileResult, names};
use crate::model::error::{Error, Result};
use crate::model::fault::{Fault, FaultKind};
use crate::model::text::shorten;
use crate::model::tree;

pub struct Rounds<'a> {
    assignment: &'a Assignment,
    folder: &'a UnitFolder<'a>,
    sources: &'a Sources<'a>,
    explainer: Explainer<'a>,
    /// What repair has taken out of the libraries that the unit uses.
    inherited: Vec<Removal>,
    repairs: BTreeMap<&'a str, Repairs<'a>>,
}

enum Next {
    Compile,
    Finish,
    GiveUp(Fault),
}

impl<'a> Rounds<'a> {
    pub fn new(
        assignment: &'a Assignment,
        folder: &'a UnitFolder<'a>,
        sources: &'a Sources<'a>,
        inherited: Vec<Removal>,
    ) -> Self {
        // The 2015 edition has no path to `core`, and a `no_std` crate has none to `std`.
        let panics_by = if folder.unit.edition == "2015" { "std" } else { "core" };
        let repairs = sources.code.iter().enumerate().map(|(number, (path, source))| {
            (
                path.as_str(),
                Repairs::in_package(
                    &source.text,
                    format!("{}_{number}_", folder.number),
                    panics_by,
                    Some(&sources.test_names).filter(|_| source.author == Author::Staff),
                ),
            )
        });
        let explainer = Explainer { unit: folder.unit, sources };
        Self { assignment, folder, sources, explainer, inherited, repairs: repairs.collect() }
    }

    /// Compiles the unit as it is.
    pub fn without_repair(self) -> Result<Built> {
        let result = self.folder.compile()?;
        if result.is_compiled() {
            return self.finish();
        }
        let describe = |error: &Diagnostic| {
            let behind = causes::behind(error, &self.inherited).cloned();
            let line = self.explainer.place(error).map_or(0, |(.., span)| span.line);
            CompileError {
                summary: format!("{} at line {line}", error.code().unwrap_or("an error")),
                is_about_removal: behind.is_some(),
                cause: behind.unwrap_or_else(|| self.explainer.cause(error)),
            }
        };
        let errors = result
            .errors()
            .iter()
            .filter(|it| !it.is_unplaced())
            .take(MAX_ERRORS)
            .map(describe)
            .collect();
        Ok(Built { errors, ..Built::failed(self.give_up(&result)?) })
    }

    pub fn with_repair(mut self) -> Result<Built> {
        for _ in 0..MAX_ROUNDS {
            // Taking out an unclosed quote may bring forbidden words to light, so each round looks.
            if let Some(fault) = self.take_out_forbidden() {
                return Ok(Built::failed(fault));
            }
            let changed = Vec::from_iter(self.repairs.iter().filter(|(_, it)| it.is_changed()));
            if self.folder.compiler.cpu_used()
                > MAX_TIME * self.assignment.compile.limits.cpu_time.0
                || changed.iter().map(|(_, it)| it.repaired().count()).sum::<usize>()
                    > MAX_REPAIRED_ITEMS + self.staffs_items()
            {
                break;
            }
            changed.into_iter().try_for_each(|(path, it)| self.folder.write(path, &it.text()))?;
            let next = match self.folder.compile()? {
                CompileResult::Compiled { warnings } => self.after_success(&warnings)?,
                CompileResult::Errors(errors) if self.work_around(&errors)? => Next::Compile,
                failure => Next::GiveUp(self.give_up(&failure)?),
            };
            match next {
                Next::Compile => {}
                Next::Finish => return self.finish(),
                Next::GiveUp(fault) => return Ok(Built::failed(fault)),
            }
        }
        let first = self.removals().into_iter().flat_map(|it| it.causes).next();
        Ok(Built::failed(Fault::of_too_many_errors(first.map(|cause| cause.message))))
    }

    /// Counts the staff's repaired items. One missing function may be met by any number of tests.
    fn staffs_items(&self) -> usize {
        let staffs = self
            .repairs
            .iter()
            .filter(|(path, _)| self.sources.code[**path].author == Author::Staff);
        staffs.map(|(_, it)| it.repaired().count()).sum()
    }

    fn finish(self) -> Result<Built> {
        let inputs = self.folder.inputs()?;
        self.folder.install()?;
        let removals =
            self.removals().into_iter().filter(|it| inputs.files.contains(&it.path)).collect();
        Ok(Built { fault: None, errors: Vec::new(), removals, inputs, findings: Vec::new() })
    }

    fn removals(&self) -> Vec<Removal> {
        let of_file = |(path, repairs): (&&str, &Repairs)| {
            let removal =
                |(marker, names, repair): (String, &[String], &crate::compile::repair::Repair)| {
                    Removal {
                        marker,
                        path: path.to_string(),
                        names: names.to_vec(),
                        is_stub: !repair.is_removed,
                        causes: repair.causes.clone(),
                    }
                };
            Vec::from_iter(repairs.marked().map(removal))
        };
        self.repairs.iter().flat_map(of_file).collect()
    }

    /// Returns a fault if something forbidden belongs to no item, and so can't be taken out.
    fn take_out_forbidden(&mut self) -> Option<Fault> {
        let allows_unsafe = self.assignment.compile.rules.allow_unsafe;
        let forbidden = Forbidden { unit: self.folder.unit, sources: self.sources, allows_unsafe };
        let all =
            self.repairs.iter_mut().map(|(path, repairs)| (&self.sources.code[*path], repairs));
        for (source, repairs) in all.filter(|(source, _)| source.author == Author::Student) {
            for round in 0.. {
                let found = forbidden.find(source, &repairs.text());
                let Some(first) = found.first() else { break };
                if round == MAX_ROUNDS || !repairs.take_out(&found) {
                    return Some(first.cause.clone().into());
                }
            }
        }
        None
    }

    /// Takes out the code that has `errors`, and returns whether anything changed.
    fn work_around(&mut self, errors: &[Diagnostic]) -> Result<bool> {
        self.blame_machine(errors)?;
        let removals = [self.removals(), self.inherited.clone()].concat();
        let mut by_file: BTreeMap<&String, Vec<&Diagnostic>> = BTreeMap::new();
        // That error points at the end of the file, and no item there is to blame for it.
        for error in errors.iter().filter(|it| !it.has_code(&[causes::NO_MAIN])) {
            if let Some((path, source, _)) = self.explainer.place(error) {
                let own = by_file.entry(path).or_default();
                own.extend(
                    (source.author == Author::Staff || own.len() < MAX_ERRORS).then_some(error),
                );
            }
        }
        // A syntax error can hide an item that is there, so other errors wait until it is gone.
        let mut has_changed = false;
        for (path, errors) in &by_file {
            has_changed |= self.take_out_unbalanced(path, errors);
        }
        if has_changed {
            return Ok(true);
        }
        let is_students = |path: &String| self.sources.code[path].author == Author::Student;
        if by_file.keys().any(|path| is_students(path)) {
            by_file.retain(|path, _| is_students(path));
        }
        for (path, errors) in by_file {
            has_changed |=
                self.add_missing_methods(path, &errors) || self.take_out(path, &errors, &removals);
        }
        Ok(has_changed || errors.iter().any(|error| self.take_out_macro_calls(error)))
    }

    /// Takes out the staff's calls of the macro that has `error`. Some errors in a library's macro
    /// show only when a test expands it, and the compiler doesn't say which call did.
    fn take_out_macro_calls(&mut self, error: &Diagnostic) -> bool {
        let place = self.explainer.place(error);
        let name = place.and_then(|(_, source, span)| {
            macros::last_defined(&source.text, span.position().offset(&source.text))
        });
        let Some(name) = name else { return false };
        let students = self.sources.code.values().filter(|it| it.author == Author::Student);
        let names =
            macros::with_callers(name, &Vec::from_iter(students.map(|it| it.text.as_str())));
        let (cause, mut has_changed) = (self.explainer.cause(error), false);
        for (path, repairs) in &mut self.repairs {
            if self.sources.code[*path].author == Author::Staff {
                let calls = macros::calls(&repairs.text(), &names).into_iter();
                has_changed |= repairs
                    .take_out(&Vec::from_iter(calls.map(|it| PlacedError::at(it, cause.clone()))));
            }
        }
        has_changed
    }

    fn take_out_unbalanced(&mut self, path: &str, errors: &[&Diagnostic]) -> bool {
        let (explainer, source) = (&self.explainer, &self.sources.code[path]);
        let cause = |item: &_| {
            let offsets = |error: &Diagnostic| offsets_in(explainer, path, error);
            unbalanced(item, &source.original, errors.iter().map(|it| (*it, offsets(it))), |it| {
                explainer.cause(it).message
            })
        };
        self.repairs.get_mut(path).is_some_and(|repairs| repairs.take_out_unbalanced(cause))
    }

    fn take_out(&mut self, path: &str, errors: &[&Diagnostic], removals: &[Removal]) -> bool {
        let mut placed = Vec::new();
        for error in errors {
            placed.extend(self.explainer.place(error).map(|(.., span)| {
                PlacedError {
                    offset: span.offset,
                    places: offsets_in(&self.explainer, path, error),
                    is_defined_twice: error.has_code(&DEFINED_TWICE),
                    names: error.names(),
                    cause: causes::behind(error, removals)
                        .cloned()
                        .unwrap_or_else(|| self.explainer.cause(error)),
                }
            }));
        }
        self.repairs.get_mut(path).is_some_and(|repairs| repairs.take_out(&placed))
    }

    /// Gives a stub to each `impl` block that lacks a method of its trait.
    fn add_missing_methods(&mut self, path: &str, errors: &[&Diagnostic]) -> bool {
        let mut has_changed = false;
        for error in errors.iter().filter(|error| error.has_code(&["E0046"])) {
            let Some((_, _, block)) = self.explainer.place(error) else { continue };
            let text_of = |name: &str| {
                Some(self.repairs.get(self.explainer.source(name)?.0.as_str())?.text())
            };
            let signatures = error.missing_items(text_of);
            let cause = Cause { kind: FaultKind::Missing, ..self.explainer.cause(error) };
            has_changed |= self
                .repairs
                .get_mut(path)
                .is_some_and(|it| it.add_methods(block.offset, &signatures, &cause));
            // The offsets of the other errors are out of date now.
            if has_changed {
                break;
            }
        }
        has_changed
    }

    /// Checks a unit that compiled, since it may still break a rule or have changed its meaning.
    fn after_success(&mut self, warnings: &[Diagnostic]) -> Result<Next> {
        let (unit, allows_unsafe) = (self.folder.unit, self.assignment.compile.rules.allow_unsafe);
        let mut has_changed = false;
        for (path, repairs) in &mut self.repairs {
            let is_here = |name: &str| unit.path_of(name).as_deref() == Some(path);
            has_changed |= remove_stray_bindings(repairs, warnings, is_here)
                || repairs.remove_incomplete_impls();
        }
        if has_changed {
            return Ok(Next::Compile);
        }
        let mut breaches = self.breaches()?;
        for warning in warnings
            .iter()
            .filter(|it| !allows_unsafe && it.has_code(&[UNSAFE_CODE]))
            .take(MAX_ERRORS)
        {
            if let Some((path, source, span)) =
                self.explainer.place(warning).filter(|it| it.1.author == Author::Student)
            {
                let text = self.repairs[path.as_str()].text();
                breaches.entry(path).or_default().push(unsafe_at(
                    span.offset,
                    &text,
                    &source.original,
                ));
            }
        }
        let mut next = Next::Finish;
        for (path, placed) in breaches {
            if !self.repairs.get_mut(path).is_some_and(|repairs| repairs.take_out(&placed)) {
                return Ok(Next::GiveUp(placed[0].cause.clone().into()));
            }
            next = Next::Compile;
        }
        Ok(next)
    }

    /// Returns the uses of `std` that the rules forbid, by the path of the student's file.
    fn breaches(&self) -> Result<BTreeMap<&'a str, Vec<PlacedError<'static>>>> {
        let (mut by_file, root) = (BTreeMap::<_, Vec<_>>::new(), self.folder.unit.root.as_str());
        let is_students = |path: &String| {
            self.sources.code.get(path).is_some_and(|it| it.author == Author::Student)
        };
        if !self.assignment.compile.rules.restrict_std()
            || !self.folder.inputs()?.files.iter().any(is_students)
        {
            return Ok(by_file);
        }
        let text = self.repairs.get(root).map(Repairs::text).unwrap_or_default();
        self.folder.write(&tree::join(tree::parent(root), names::ROOT), &names::self_test())?;
        self.folder
            .write(root, &format!("{text}\n#[path = {:?}] mod {};", names::ROOT, names::SHIM))?;
        let mir = self.folder.mir()?.map_err(|how| {
            Error::Machine(format!("the compiler can't show what the rules need: {how}"))
        })?;
        self.folder.write(root, &text)?;
        let mir = Mir::read_where(&mir, &|name| {
            self.explainer.source(name).is_some_and(|(path, _)| is_students(path))
        })?;
        let all = Breaches::find(self.assignment, &mir).map(|it| it.all()).unwrap_or_default();
        for breach in all.iter().take(MAX_ERRORS) {
            let Some(((path, source), position)) =
                self.explainer.source(&breach.file).zip(breach.position)
            else {
                continue;
            };
            let cause = Cause {
                kind: FaultKind::RuleBroken,
                message: breach.message(self.assignment, &source.original),
            };
            let offset = position.offset(&self.repairs[path.as_str()].text());
            by_file.entry(path.as_str()).or_default().push(PlacedError::at(offset, cause));
        }
        Ok(by_file)
    }

    /// Fails if the compiler couldn't load a crate that was built for it.
    fn blame_machine(&self, errors: &[Diagnostic]) -> Result<()> {
        let is_given =
            |name: &&str| *name == "test" || self.folder.unit.externs.contains_key(*name);
        match errors
            .iter()
            .find(|it| it.is_about_loading_a_crate() && it.names().iter().any(is_given))
        {
            Some(error) => Err(Error::Machine(format!(
                "the compiler can't load a dependency: {}\nDelete the grader's cache, which `grader doctor` names.",
                error.message
            ))),
            None => Ok(()),
        }
    }

    /// Explains a failure that can't be worked around. It fails if the machine may have caused it.
    fn give_up(&self, failure: &CompileResult) -> Result<Fault> {
        let errors = failure.errors();
        self.blame_machine(errors)?;
        if let Some(error) = errors.iter().find(|error| !error.is_unplaced()) {
            let removals = [self.removals(), self.inherited.clone()].concat();
            return Ok(causes::behind(error, &removals)
                .cloned()
                .unwrap_or_else(|| self.explainer.cause(error))
                .into());
        }
        let is_clash = |error: &&Diagnostic| {
            error.message.contains("global_allocator") || error.message.starts_with("couldn't read")
        };
        let line = errors.iter().find_map(Diagnostic::line_that_blames_submission);
        let message = match (failure, line.or(errors.iter().find(is_clash).map(|it| &*it.message)))
        {
            (CompileResult::OverLimit(how), _) => {
                format!("The code is over a limit. Compiling it {how}.")
            }
            (_, Some(line)) => shorten(line.trim(), 500),
            _ => {
                return Err(Error::Machine(format!(
                    "the compiler failed on `{}`, twice: {failure}",
                    self.folder.unit.name
                )));
            }
        };
        Ok(Fault::new(FaultKind::CompileError, message))
    }
}

/// Returns the offset of each place in the file at `path` that `error` points at.
fn offsets_in(explainer: &Explainer, path: &str, error: &Diagnostic) -> Vec<usize> {
    let is_here = |name: &str| explainer.source(name).is_some_and(|(it, _)| it == path);
    error.places_where(is_here).iter().map(|span| span.offset).collect()
}
