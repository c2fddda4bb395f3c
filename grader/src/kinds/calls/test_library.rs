//! The library of an assignment's checkers and generators. It holds no student's code.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::time::Duration;

use super::builder::Builder;
use super::codegen::glue::{self, PRELUDE};
use super::codegen::shim;
use super::scaffold::Scaffold;
use super::{control, driver};
use crate::assignment::{Assignment, CompilerLimits, Origin, Routine, TestModule};
use crate::compile::diagnostic::Diagnostic;
use crate::compile::names::{self, HARNESS};
use crate::compile::{BuildDir, Compiler, Target};
use crate::model::digest::Digest;
use crate::model::error::{Error, Result};
use crate::model::test::{Limits, View, Visibility};
use crate::model::text::shorten;
use crate::model::units::{Bytes, Time};
use crate::model::value::{Commas, Type, Value, wire};
use crate::os::cache::GRADER_VERSION;
use crate::os::progress;
use crate::run::{EncodedCall, Run, RunRequest, Runner, Stop};
use crate::runtime;

const TARGET: Target = Target::Optimised;
const MAX_REASON_CHARS: usize = 2000;

const LIMITS: Limits = Limits {
    cpu_time: Time(Duration::from_secs(10)),
    memory: Bytes::mib(1024),
    stack: Bytes::mib(256),
    output: Bytes::mib(16),
};

pub struct TestLibrary<'a> {
    runner: Runner<'a>,
    dir: BuildDir,
    /// The routines are sorted, and a routine's number is its index here.
    routines: Vec<Routine>,
}

impl<'a> TestLibrary<'a> {
    /// Compiles the library, or takes it from the cache. `view` says if errors may quote secrets.
    pub fn new(builder: &Builder<'a>, view: View) -> Result<Self> {
        let Scaffold { machine, assignment, .. } = builder.scaffold;
        let (routines, edition) = (routines(assignment), assignment.compile.edition);
        let files = files(assignment, &Vec::from_iter(routines.keys().copied()));
        let (year, toolchain) = (edition.to_string(), &machine.toolchain);
        let mut parts =
            vec!["test code", &year, GRADER_VERSION, &toolchain.version, &toolchain.host];
        parts.extend(files.values().map(String::as_str));
        let (key, cache) = (Digest::of(&parts), builder.store.unwrap_or(&machine.cache));

        let dir = BuildDir::new(machine)?;
        if let Some(library) = cache.get(&key) {
            dir.write(TARGET.library(), library)?;
        } else {
            builder.scaffold.harness.link_into(&dir)?;
            files.iter().try_for_each(|(name, text)| dir.write(name, text))?;
            let compiler = Compiler::new(machine, edition, CompilerLimits::default());
            let result = progress::first_build(|| compiler.compile(&dir, TARGET))?;
            if !result.is_compiled() {
                control::build(&builder.scaffold)?;
                let origins = Vec::from_iter(routines.values().copied());
                let blamed =
                    result.errors().iter().find_map(|it| blame(it, assignment, &origins, view));
                let why =
                    if view == View::Staff { &result.to_string() } else { "`--reveal` shows why" };
                let why = format!("the compiler can't build the checkers and generators: {why}");
                return Err(blamed.unwrap_or(Error::Machine(why)));
            }
            cache.put(&key, &dir.read(&TARGET.library())?);
        }
        let routines = routines.into_keys().cloned().collect();
        Ok(Self { runner: Runner::new(machine), dir, routines })
    }

    /// Makes the `calls` of the checker `name`, and returns the index and the reason of the first that
    /// it rejects. Unless `is_shown` is set, an error won't quote the test.
    pub fn check(
        &self,
        name: &str,
        origin: &Origin,
        calls: Vec<(&Routine, Vec<Value>)>,
        is_shown: bool,
    ) -> Result<Option<(usize, String)>> {
        let checked = self.run(calls)?;
        if let Some(stop) = &checked.stop {
            let (place, how) = (origin.place(), explain(stop, is_shown));
            return Err(Error::Machine(format!(
                "{place}: the checker `{name}` failed, so there is no score. It {how}"
            )));
        }
        Ok(checked.results.iter().enumerate().find_map(|(index, outcome)| {
            let Value::Variant(_, fields) = outcome else { return None };
            // A checker returns a `Result`, and only its `Err` holds a string.
            let [Value::Str(why)] = &fields[..] else { return None };
            Some((index, shorten(why, MAX_REASON_CHARS)))
        }))
    }

    /// Calls routines with their arguments, in a process that is confined as a submission's is.
    pub fn run<'r>(
        &self,
        calls: impl IntoIterator<Item = (&'r Routine, Vec<Value>)>,
    ) -> Result<Run> {
        let call = |(routine, arguments): (_, Vec<Value>)| EncodedCall {
            number: self.routines.partition_point(|other| other < routine),
            arguments: wire::encode(&arguments),
        };
        let calls: Vec<_> = calls.into_iter().map(call).collect();
        let library = self.dir.path(TARGET.library());
        self.runner.run(&RunRequest::new(&library, self.dir.user, &calls, LIMITS))
    }
}

/// Says how a routine stopped, in words that follow "it". A panic's message may hold a secret.
pub fn explain(stop: &Stop, is_shown: bool) -> String {
    match stop {
        Stop::Panic { message, .. } if is_shown => format!("panicked: {message}"),
        Stop::Panic { .. } => "panicked; `--reveal` shows how".into(),
        Stop::StackOverflow => format!("used up its {} of stack", LIMITS.stack),
        Stop::OutOfMemory => format!("used up its {} of memory", LIMITS.memory),
        Stop::OutOfTime | Stop::Asleep => format!("didn't finish in {}", LIMITS.cpu_time),
        Stop::OutputLimit(_) => format!("printed more than {}", LIMITS.output),
        Stop::ResultTooLarge => "returned too much".into(),
        Stop::Crash(how) => how.clone(),
        Stop::Killed(how) => format!("was killed ({how})"),
        Stop::NotLoaded(why) => format!("can't be loaded: {why}"),
    }
}

/// Returns the checkers and generators, each with the first place that names it.
fn routines(assignment: &Assignment) -> BTreeMap<&Routine, &Origin> {
    let mut routines = BTreeMap::new();
    for test in assignment.calls.tests.iter().rev() {
        routines
            .extend(test.generator.iter().map(|generator| (&generator.routine, &generator.origin)));
        if let Some(checker) = &test.checker {
            routines.extend(checker.routines.values().map(|routine| (routine, &checker.origin)));
        }
    }
    let checkers = assignment.programs.iter().rev().flat_map(|test| &test.checker);
    routines.extend(checkers.map(|checker| (&checker.routine, &checker.origin)));
    routines
}

fn file_of(home: &TestModule) -> String {
    format!("__{}_{}.rs", home.visibility.folder(), home.module.name)
}

/// Returns the library's source files by name. Line N + 1 of the root calls the Nth routine.
fn files(assignment: &Assignment, routines: &[&Routine]) -> BTreeMap<String, String> {
    let mut root = format!(
        "#![allow(warnings)] extern crate {HARNESS}; {PRELUDE} fn __dispatch(number: usize, call: &mut {HARNESS}::Call) {{ match number {{\n"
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
    let calls = &assignment.calls;
    let driver = calls.driver.iter().map(|it| (it, driver::types_only(assignment, it)));
    for (module, text) in calls.support.iter().map(|it| (it, it.text.clone())).chain(driver) {
        root += &shim::declaration(module);
        let codecs = glue::codecs(&calls.given, &types, module);
        files.insert(names::support_file(module), text + &codecs);
    }
    for visibility in [Visibility::Public, Visibility::Secret] {
        let _ = writeln!(root, "#[path = \"\"] pub mod {} {{", visibility.folder());
        for home in assignment.calls.test_code.iter().filter(|it| it.visibility == visibility) {
            let _ =
                writeln!(root, "#[path = \"{}\"] pub mod r#{};", file_of(home), home.module.name);
            files.insert(file_of(home), home.module.text.clone());
        }
        root += "}\n";
    }
    files.insert(names::ROOT.into(), root);
    files
}

fn blame(
    error: &Diagnostic,
    assignment: &Assignment,
    origins: &[&Origin],
    view: View,
) -> Option<Error> {
    if let Some(place) = error.place_in(names::ROOT) {
        let help = "it must be `pub`; a checker returns `Result<(), String>`, and a generator takes `(random: &mut Random, size: usize)`";
        let origin = origins.get(place.line.checked_sub(2)?)?;
        return Some(origin.help(format!("this can't be called: {}", error.message), help));
    }
    let mut modules = assignment.calls.test_code.iter();
    let (home, place) = modules.find_map(|it| Some((it, error.place_in(&file_of(it))?)))?;
    let mut text =
        if view == View::Staff { error.rendered.clone() } else { error.without("__secret_") };
    for other in &assignment.calls.test_code {
        text = text.replace(&file_of(other), &other.module.path.to_string_lossy());
    }
    for other in assignment.calls.modules() {
        text = text.replace(&names::support_file(other), &other.path.to_string_lossy());
    }
    let detail =
        if view.shows(home.visibility) { text.trim_end() } else { "`--reveal` shows why." };
    let (path, line) = (home.module.path.display(), place.line);
    Some(Error::Unusable(format!("{path}:{line}: this doesn't compile\n{detail}")))
}
