//! The library of an assignment's checkers and generators. It holds no student's code.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::PathBuf;

use super::compiler::{Goal, Verdict, Workshop};
use super::diagnostic::Diagnostic;
use super::harness::{CRATE, PRELUDE};
use super::{Builder, control, driver, glue, shim};
use crate::assignment::{
    Assignment, CompilerLimits, Origin, Routine, TestModule, View, Visibility,
};
use crate::model::error::{Error, Result};
use crate::model::value::{Commas, Type};
use crate::os::cache::Key;
use crate::runtime;

const GOAL: Goal = Goal::Optimised;

pub struct TestLibrary<'a> {
    pub workshop: Workshop<'a>,
    /// Sorted. A routine's number is its place here.
    routines: Vec<Routine>,
}

impl<'a> TestLibrary<'a> {
    /// `view` decides whether an error in secret code is quoted.
    pub fn new(builder: &Builder<'a>, view: View) -> Result<Self> {
        let (machine, assignment) = (builder.machine, builder.assignment);
        let routines = routines(assignment);
        let files = files(assignment, &Vec::from_iter(routines.keys().copied()));
        let edition = assignment.edition.to_string();
        let mut parts = vec![
            "test code",
            &edition,
            crate::FINGERPRINT,
            &machine.toolchain.version,
            &machine.toolchain.host,
        ];
        parts.extend(files.values().map(String::as_str));
        let (key, cache) = (Key::of(&parts), builder.store.unwrap_or(&machine.cache));

        let workshop = Workshop::new(machine, assignment.edition, CompilerLimits::default())?;
        if let Some(library) = cache.get(&key) {
            workshop.write(GOAL.library(), &library)?;
        } else {
            builder.harness.lend(&workshop)?;
            files.iter().try_for_each(|(name, text)| workshop.write(name, text.as_bytes()))?;
            let verdict = workshop.compile(GOAL)?;
            if !matches!(verdict, Verdict::Compiled { .. }) {
                control::build(builder)?;
                let origins = Vec::from_iter(routines.values().copied());
                let errors = if let Verdict::Errors(errors) = &verdict { &errors[..] } else { &[] };
                let shown = if view == View::Staff {
                    verdict.to_string()
                } else {
                    "`--reveal` shows why".into()
                };
                return Err(errors
                    .iter()
                    .find_map(|error| blame(error, assignment, &origins, view))
                    .unwrap_or_else(|| {
                        Error::Machine(format!(
                            "the compiler can't build the checkers and generators: {shown}"
                        ))
                    }));
            }
            cache.put(&key, &workshop.read(&GOAL.library())?);
        }
        Ok(Self { workshop, routines: routines.into_keys().cloned().collect() })
    }

    pub fn path(&self) -> PathBuf {
        self.workshop.path(GOAL.library())
    }

    pub fn number_of(&self, routine: &Routine) -> usize {
        self.routines.partition_point(|other| other < routine)
    }
}

/// Each with a place that names it.
fn routines(assignment: &Assignment) -> BTreeMap<&Routine, &Origin> {
    let mut routines = BTreeMap::new();
    for test in assignment.tests.iter().rev() {
        routines
            .extend(test.generator.iter().map(|generator| (&generator.routine, &generator.origin)));
        if let Some(checker) = &test.checker {
            routines.extend(checker.routines.values().map(|routine| (routine, &checker.origin)));
        }
    }
    routines
}

fn file_of(home: &TestModule) -> String {
    format!("__{}_{}.rs", home.visibility.folder(), home.module.name)
}

/// By name. The root's second line calls the first routine, and so on.
fn files(assignment: &Assignment, routines: &[&Routine]) -> BTreeMap<String, String> {
    let mut root = format!(
        "#![allow(warnings)] extern crate {CRATE}; {PRELUDE} fn __dispatch(number: usize, call: &mut {CRATE}::Call) {{ match number {{\n"
    );
    let mut types = Vec::new();
    for (number, routine) in routines.iter().enumerate() {
        let result = match routine {
            Routine::Checker { path, parameters } => {
                types.extend_from_slice(parameters);
                let argument = |ty: &Type| format!("call.argument::<{}>()", ty.code());
                let arguments: Vec<_> = parameters.iter().map(argument).collect();
                format!("Result<(), String> = {path}({})", Commas(&arguments))
            }
            Routine::Generator { path, result } => {
                types.push(result.clone());
                format!(
                    "{} = {path}(&mut Random::new(call.argument()), call.argument::<usize>())",
                    result.code()
                )
            }
        };
        let _ = writeln!(root, "{number} => {{ let result: {result}; call.result(&result) }}");
    }
    let _ = writeln!(
        root,
        "_ => {{}} }} }} {}\npub use __random::Random; mod __random {{\n{}}}",
        shim::entry(),
        runtime::RANDOM
    );

    let mut files = BTreeMap::new();
    let driver =
        assignment.driver.iter().map(|driver| (driver, driver::types_only(assignment, driver)));
    for (module, text) in assignment.support.iter().map(|it| (it, it.text.clone())).chain(driver) {
        root += &shim::declaration(module);
        files.insert(
            shim::support_file(module),
            text + &glue::codecs(&assignment.given, &types, module),
        );
    }
    for visibility in [Visibility::Public, Visibility::Secret] {
        let _ = writeln!(root, "#[path = \"\"] pub mod {} {{", visibility.folder());
        for home in assignment.test_code.iter().filter(|it| it.visibility == visibility) {
            let _ =
                writeln!(root, "#[path = \"{}\"] pub mod r#{};", file_of(home), home.module.name);
            files.insert(file_of(home), home.module.text.clone());
        }
        root += "}\n";
    }
    files.insert(shim::FILE.into(), root);
    files
}

fn blame(
    error: &Diagnostic,
    assignment: &Assignment,
    origins: &[&Origin],
    view: View,
) -> Option<Error> {
    if let Some(place) = error.place_in(shim::FILE) {
        let help = "it must be `pub`; a checker returns `Result<(), String>`, and a generator takes `(random: &mut Random, size: usize)`";
        return Some(
            origins
                .get(place.line.checked_sub(2)?)?
                .help(format!("this can't be called: {}", error.message), help),
        );
    }
    let (home, place) = assignment
        .test_code
        .iter()
        .find_map(|home| Some((home, error.place_in(&file_of(home))?)))?;
    let mut text =
        if view == View::Staff { error.rendered.clone() } else { error.without("__secret_") };
    for other in &assignment.test_code {
        text = text.replace(&file_of(other), &other.module.path.to_string_lossy());
    }
    for other in assignment.modules() {
        text = text.replace(&shim::support_file(other), &other.path.to_string_lossy());
    }
    let detail =
        if view.shows(home.visibility) { text.trim_end() } else { "`--reveal` shows why." };
    Some(Error::Unusable(format!(
        "{}:{}: this doesn't compile\n{detail}",
        home.module.path.display(),
        place.line
    )))
}
