//! Derives an assignment from its model answer. Nothing is written until all of it has worked.

mod calls;
mod driver;
mod examples;
mod model;
mod own_tests;
mod template;
mod tests;
mod types;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use syn::spanned::Spanned;

use self::driver::Driver;
use self::model::{Model, definition, methods, names_in};
use super::Progress;
use super::crate_root::{CrateRoot, REFERENCE, STUBBED, TEMPLATE};
use super::validate::{self, Check};
use crate::assignment::{self, Assignment, Module, Signature};
use crate::model::error::{Error, Problem, Result};
use crate::model::submission::MAX_FILE_BYTES;
use crate::model::test::View;
use crate::model::value::{Given, Type};
use crate::model::{text, tokens};
use crate::os::machine::Machine;
use crate::os::sandbox::Mode;
use crate::os::{files, paths};
use crate::render::{self, Colour};

#[derive(clap::Args)]
pub struct Request {
    /// The assignment's name. Students hand in NAME.rs
    pub name: String,
    /// The model answer. Its `pub` functions and methods are graded
    #[arg(long, value_name = "FILE")]
    from: PathBuf,
    /// A function or method that students are given, with its body
    #[arg(long, value_name = "FUNCTION")]
    given: Vec<String>,
    /// One that students write, but that gets no test, or none until you write a driver for it
    #[arg(long, value_name = "FUNCTION")]
    skip: Vec<String>,
    /// A module that the model answer reaches as crate::STEM [default: STEM.rs beside it]
    #[arg(long, value_name = "FILE")]
    support: Vec<PathBuf>,
}

pub struct Made {
    /// The new assignment's.
    pub folder: PathBuf,
    pub files: Vec<PathBuf>,
    /// What the author has to know, or to do.
    pub notes: Vec<String>,
}

pub fn new(request: &Request) -> Result<Made> {
    let (name, module) = (&request.name, request.name.replace('-', "_"));
    if !name.is_ascii()
        || syn::parse_str::<syn::Ident>(&module).is_err()
        || ["lib", "main", "std", "core", "alloc", "driver"].contains(&&*module)
    {
        return Err(Error::Unusable(format!(
            "`{name}` can't be a module's name; choose one such as `word-count`"
        )));
    }
    let course = assignment::course_folder()?.unwrap_or(".".into());
    let folder = format!("tests/{name}");
    if course.join(&folder).exists() {
        return Err(Error::Unusable(format!(
            "nothing was written: there is already a {}",
            paths::tidy(&course.join(&folder)).display()
        )));
    }
    let original = Model::parse(&request.from, &files::read_text(&request.from, MAX_FILE_BYTES)?)?;
    let ungraded = [&request.given[..], &request.skip].concat();
    refuse_unknown_names(&original, &ungraded)?;
    let mut support = support_modules(request, &original, &module, &course)?;
    let models_support = support.len();
    let graded: Vec<_> = original
        .public_functions()
        .filter(|it| !ungraded.iter().any(|name| it.sig.ident == name))
        .collect();

    let mut notes = Vec::new();
    let types_module = format!("{module}_types");
    let moved = types::move_out(&original, &graded, &request.given, &types_module)?;
    let reference = Model::parse(
        &request.from,
        moved.as_ref().map_or(original.text(), |moved| &moved.reference),
    )?;
    let moved_names = moved.as_ref().map(|moved| moved.names.clone()).unwrap_or_default();
    if let Some(moved) = &moved {
        notes.push(format!(
            "Moved to {types_module}.rs, which students are given: {}.",
            Vec::from_iter(moved.names.iter().map(|it| format!("`{it}`"))).join(", ")
        ));
        support.push(Module {
            name: types_module,
            path: PathBuf::new(),
            text: moved.support.clone(),
        });
    }
    let given = Given::read(support.iter().map(|it| (&*it.name, &*it.text)));
    let driver = Driver::of(&reference, &moved_names, &given, &request.given, &request.skip);
    let driver_text = driver.text(&importable(&reference, &module, &support));
    if !driver.left_out.is_empty() {
        notes.push(format!(
            "Students write these, but no test calls them itself: {}. Call them in a driver, or start again with `--given`.",
            driver.left_out.join(", ")
        ));
    }
    let given = Given::read(
        support
            .iter()
            .map(|it| (&*it.name, &*it.text))
            .chain(driver_text.as_deref().map(|text| ("driver", text))),
    );
    let functions = signatures(&original, &graded, &driver, &given)?;

    let reference_path = format!("{REFERENCE}/src/{module}.rs");
    let template = template::of(&reference, &request.given)?;
    let given_functions = template::given_functions(&template)?;
    let mut tree = BTreeMap::from([
        (
            format!("{folder}/assignment.toml"),
            manifest(name, &module, &support, driver_text.is_some(), &functions, &given_functions),
        ),
        (format!("{TEMPLATE}/src/{module}.rs"), template),
        (reference_path.clone(), reference.text().to_owned()),
    ]);
    tree.extend(driver_text.map(|text| (format!("{folder}/support/driver.rs"), text)));
    for Module { name, text, .. } in &support {
        tree.extend(
            [format!("{folder}/support/{name}.rs"), format!("{TEMPLATE}/src/{name}.rs")]
                .map(|path| (path, text.clone())),
        );
    }
    refuse_to_overwrite(&course, &tree, &request.from)?;

    let machine = Machine::open(Mode::Auto, &[])?;
    let own_tests = own_tests::run(
        &original,
        &module,
        &support[..models_support],
        &machine,
        machine.scratch.folder()?.path(),
    )?;
    notes.extend(own_tests::notes(&own_tests));
    let (stage, aligned) = (machine.scratch.folder()?, moved.as_ref().map(|moved| &moved.aligned));
    tree.iter()
        .chain(aligned.map(|text| (&reference_path, text)))
        .try_for_each(|(path, text)| files::put(&stage.path().join(path), text))?;
    let tests = tests::of(&own_tests, &functions, &given, &machine, &stage.path().join(&folder))
        .map_err(|error| match error {
            Error::Unusable(message) => {
                let staged =
                    |path: &str| paths::tidy(&stage.path().join(path)).display().to_string();
                Error::Unusable(
                    message
                        .replace(&staged(&reference_path), &request.from.to_string_lossy())
                        .replace(&staged(&folder), &folder),
                )
            }
            other => other,
        })?;
    notes.extend(tests.untested.iter().map(|name| {
        format!("`{name}` has few cases or none: the model answer took few of the calls that could be made up.")
    }));
    if tests.unconfirmed > 0 {
        notes.push(format!(
            "The test files have {} commented out, since only you can tell whether an input is legal. \
             They count once you uncomment them; a function with no other case has no test until then.",
            text::count(tests.unconfirmed, "case")
        ));
    }
    let test_files = [("public/examples.toml", tests.public), ("secret/more.toml", tests.secret)];
    for (name, text) in test_files.into_iter().filter(|(_, text)| !text.is_empty()) {
        tree.insert(format!("{folder}/{name}"), text);
    }

    tree.iter().try_for_each(|(path, text)| files::put(&course.join(path), text))?;
    declare(&course, &folder, &module, &support)?;
    let shown =
        |path: &String| if course == Path::new(".") { path.into() } else { course.join(path) };
    Ok(Made { folder: shown(&folder), files: tree.keys().map(shown).collect(), notes })
}

/// The checks of `validate` that the assignment in `folder` doesn't pass yet.
pub fn remaining(folder: &Path, progress: Progress) -> Result<Vec<Check>> {
    let checks = Assignment::load(folder, View::Staff)
        .and_then(|assignment| validate::validate(assignment, progress));
    let problem = match checks {
        Ok(checks) => return Ok(checks.into_iter().filter(|it| !it.problems.is_empty()).collect()),
        Err(Error::Unusable(message)) => message,
        Err(error @ Error::Mistake(_)) => render::error(&error, Colour::Off),
        Err(error) => return Err(error),
    };
    let claim = "The assignment can be graded".into();
    Ok(vec![Check { claim, problems: vec![problem], notes: Vec::new() }])
}

fn refuse_unknown_names(model: &Model, chosen: &[String]) -> Result<()> {
    let names = model.items.iter().filter_map(definition).map(|(name, _)| name);
    let names: Vec<_> = names
        .chain(
            model.impls().flat_map(|(_, block)| methods(block)).map(|it| it.sig.ident.to_string()),
        )
        .collect();
    match chosen.iter().find(|name| !names.contains(name)) {
        Some(name) => Err(Error::Unusable(format!("the model answer has no function `{name}`"))),
        None => Ok(()),
    }
}

/// Those that are named, and those that the model answer's `crate::` paths lead to.
fn support_modules(
    request: &Request,
    model: &Model,
    own: &str,
    course: &Path,
) -> Result<Vec<Module>> {
    let read = |path: &PathBuf| {
        let name = path.file_stem().unwrap_or_default().to_string_lossy().replace('-', "_");
        Ok(Module { name, path: path.clone(), text: files::read_text(path, MAX_FILE_BYTES)? })
    };
    let mut modules = request.support.iter().map(read).collect::<Result<Vec<_>>>()?;
    let all: Vec<_> = tokens::from(model.text(), 0).collect();
    for near in all.windows(4) {
        let [first, .., name] = [0, 1, 2, 3].map(|index| &model.text()[near[index].span()]);
        if first != "crate"
            || near[3].kind != rustc_lexer::TokenKind::Ident
            || near[1].kind != rustc_lexer::TokenKind::Colon
            || name == own
            || modules.iter().any(|it| it.name == name)
        {
            continue;
        }
        let file = format!("{name}.rs");
        let places = [
            request.from.with_file_name(&file),
            request.from.with_file_name("support").join(&file),
            course.join(TEMPLATE).join("src").join(&file),
        ];
        let path = places.iter().find(|path| path.exists());
        // Tests that were written in a crate's root reach its items by such paths.
        let is_own_item = model.items.iter().filter_map(definition).any(|(it, _)| it == name);
        if path.is_none() && is_own_item {
            continue;
        }
        let path = path.ok_or_else(|| {
            model.source.mistake(
                Problem::new(near[3].span(), format!("there is no {file} beside the model answer"))
                    .help("name the file with `--support`"),
            )
        })?;
        modules.push(read(path)?);
    }
    Ok(modules)
}

/// For the driver: each module's path, and the names that it has.
fn importable(
    reference: &Model,
    module: &str,
    support: &[Module],
) -> Vec<(String, BTreeSet<String>)> {
    let defined =
        |items: &[syn::Item]| items.iter().filter_map(definition).map(|(name, _)| name).collect();
    let mut modules = vec![
        ("std::collections".into(), names_in("BTreeMap BTreeSet HashMap HashSet VecDeque")),
        ("std::cmp".into(), names_in("Ordering")),
        ("std::rc".into(), names_in("Rc")),
        (format!("crate::{module}"), defined(&reference.items)),
    ];
    let items =
        |module: &Module| syn::parse_file(&module.text).map(|file| file.items).unwrap_or_default();
    modules.extend(support.iter().map(|it| (format!("crate::{}", it.name), defined(&items(it)))));
    modules
}

fn signatures(
    model: &Model,
    graded: &[&syn::ItemFn],
    driver: &Driver,
    given: &Given,
) -> Result<Vec<Signature>> {
    let mut functions = Vec::new();
    for function in graded {
        let span = function.sig.span().byte_range();
        let parsed = Signature::parse(
            model.written(&function.sig),
            model.source.origin(span.clone()),
            given,
        );
        let parsed =
            parsed.and_then(|signature| match signature.judged == Type::Tuple(Vec::new()) {
                true => Err(Problem::new(
                    0..span.len(),
                    format!(
                        "`{}` can't be graded: it returns nothing, and changes no argument",
                        signature.name
                    ),
                )),
                false => Ok(signature),
            });
        functions.push(parsed.map_err(|problem| {
            let name = &function.sig.ident;
            let instead = format!("`--skip {name}` leaves it without a test, and `--given {name}` gives students its body");
            let help = problem.help.map_or(instead.clone(), |help| format!("{help}\n{instead}"));
            let span = span.start + problem.span.start..span.start + problem.span.end;
            model.source.mistake(Problem::new(span, problem.message).help(help))
        })?);
    }
    for text in &driver.signatures {
        let parsed = Signature::parse(text, model.source.origin(0..0), given);
        functions.push(parsed.map_err(|problem| Error::Unusable(problem.message))?);
    }
    for function in &mut functions {
        function.judge_mutable_arguments();
    }
    if functions.is_empty() {
        let help = if driver.left_out.is_empty() {
            "make what students write `pub`".into()
        } else {
            format!("it takes a driver of your own to call {}", driver.left_out.join(", "))
        };
        return Err(model.source.origin(0..0).help("there is nothing to grade", help));
    }
    Ok(functions)
}

fn manifest(
    name: &str,
    module: &str,
    support: &[Module],
    has_driver: bool,
    functions: &[Signature],
    given_functions: &[String],
) -> String {
    let mut text = format!(
        "version = 1\ntitle = \"{name}\"\nfile = \"{module}.rs\"\n\
         reference = \"../../{REFERENCE}/src/{module}.rs\"\ntemplate = \"../../{TEMPLATE}/src/{module}.rs\"\n"
    );
    if !support.is_empty() {
        text += &format!(
            "support = {:?}\n",
            Vec::from_iter(support.iter().map(|it| format!("support/{}.rs", it.name)))
        );
    }
    if has_driver {
        text += "driver = \"support/driver.rs\"\n";
    }
    let changing =
        functions.iter().filter(|it| it.has_result() && !it.judged_parameters.is_empty());
    let changing: Vec<_> = changing.map(|it| &it.name).collect();
    if !changing.is_empty() {
        text += &format!(
            "# These are judged by their result, and then their `&mut` arguments.\njudge_mut = {changing:?}\n"
        );
    }
    text += &format!(
        "# The template may have these bodies of the reference, and no other.\ngiven = {given_functions:?}\n"
    );
    text += "# A student who fails only secret tests is shown a generated case that is in none of them.\ncounterexamples = true\nfunctions = [\n";
    for function in functions {
        let lines: Vec<_> = function
            .text
            .lines()
            .map(|line| line.split("//").next().unwrap_or_default().trim())
            .collect();
        let line = lines.join(" ").replace("( ", "(").replace(", )", ")");
        text += &format!("  {},\n", tests::quoted(line.trim_end_matches(',').into()));
    }
    text + "]\n\n[limits]\ncpu_time = \"1s\"\n\n\
            # Without this table any Rust is accepted.\n# [rules]\n# unsafe = false\n# stdout = false\n# deny = [\"std::fs\"]\n"
}

/// The model answer itself may be where the reference goes.
fn refuse_to_overwrite(course: &Path, tree: &BTreeMap<String, String>, model: &Path) -> Result<()> {
    for (name, new) in tree {
        let path = course.join(name);
        let is_model =
            name.starts_with(REFERENCE) && path.canonicalize().ok() == model.canonicalize().ok();
        if path.exists() && !is_model && files::read_text(&path, MAX_FILE_BYTES)? != *new {
            return Err(Error::Unusable(format!(
                "nothing was written: there is already a {}",
                paths::tidy(&path).display()
            )));
        }
    }
    Ok(())
}

/// In the course's two crates, where it has them.
fn declare(course: &Path, folder: &str, module: &str, support: &[Module]) -> Result<()> {
    for (name, is_template) in [(REFERENCE, false), (TEMPLATE, true)] {
        if !course.join(name).join("Cargo.toml").exists() {
            continue;
        }
        let mut root = CrateRoot::of(&course.join(name), "");
        root.declare(module, if is_template { STUBBED } else { "" });
        for Module { name, .. } in support {
            let place = format!("#[path = \"../../{folder}/support/{name}.rs\"]\n");
            root.declare(name, if is_template { "" } else { &place });
        }
        root.save()?;
    }
    Ok(())
}
