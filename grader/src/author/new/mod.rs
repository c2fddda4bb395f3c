//! Derives an assignment from its model answer. Nothing is written until every step has succeeded.

mod calls;
mod driver;
mod examples;
mod first_tests;
mod own_tests;
mod template;
mod types;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use rustc_lexer::TokenKind;
use syn::spanned::Spanned;

use self::driver::DriverWriter;
use super::ProgressFn;
use super::crate_root::{ALLOW_UNUSED, CrateRoot, REFERENCE, TEMPLATE};
use super::syntax::{ParsedFile, is_among, methods, name_of, names_in};
use super::validate::{self, Check};
use crate::assignment::{self, Assignment, Module, Signature};
use crate::model::error::{Error, Problem, Result};
use crate::model::submission::MAX_FILE_BYTES;
use crate::model::test::View;
use crate::model::value::{GivenTypes, Type};
use crate::model::{text, tokens};
use crate::os::machine::Machine;
use crate::os::sandbox::Mode;
use crate::os::{files, paths};

#[derive(clap::Args)]
pub struct NewArguments {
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

pub struct NewAssignment {
    pub folder: PathBuf,
    pub files: Vec<PathBuf>,
    pub notes: Vec<String>,
}

pub fn new(arguments: &NewArguments) -> Result<NewAssignment> {
    let NewArguments { name, from, given: given_functions, skip, .. } = arguments;
    let module = name.replace('-', "_");
    if !name.is_ascii()
        || syn::parse_str::<syn::Ident>(&module).is_err()
        || ["lib", "main", "std", "core", "alloc", "driver"].contains(&&*module)
    {
        let message = format!("`{name}` can't be a module's name; choose one such as `word-count`");
        return Err(Error::Unusable(message));
    }
    let course = assignment::course_folder()?.unwrap_or(".".into());
    let folder = format!("tests/{name}");
    if course.join(&folder).exists() {
        return Err(already_exists(&course.join(&folder)));
    }
    let original = ParsedFile::parse(from, &files::read_text(from, MAX_FILE_BYTES)?)?;
    let ungraded = [&given_functions[..], skip].concat();
    refuse_unknown_names(&original, &ungraded)?;
    let mut support = support_modules(arguments, &original, &module, &course)?;
    let authors_modules = support.len();
    let graded =
        Vec::from_iter(original.public_functions().filter(|it| !is_among(&it.sig, &ungraded)));

    let mut notes = Vec::new();
    let types_module = format!("{module}_types");
    let moved = types::move_out(&original, &graded, given_functions, &types_module)?;
    let reference =
        ParsedFile::parse(from, moved.as_ref().map_or(original.text(), |it| &it.reference))?;
    let moved_names = moved.as_ref().map(|moved| moved.names.clone()).unwrap_or_default();
    if let Some(moved) = &moved {
        let names = Vec::from_iter(moved.names.iter().map(|it| format!("`{it}`"))).join(", ");
        notes.push(format!("Moved to {types_module}.rs, which students are given: {names}."));
        let text = moved.support.clone();
        support.push(Module { name: types_module, path: PathBuf::new(), text });
    }
    let sources = || support.iter().map(|it| (&*it.name, &*it.text));
    let given = GivenTypes::read(sources());
    let driver = DriverWriter::of(&reference, &moved_names, &given, given_functions, skip);
    let driver_text = driver.text(&importable(&reference, &module, &support));
    if !driver.left_out.is_empty() {
        notes.push(format!(
            "Students write these, but no test calls them itself: {}. Call them in a driver, or start again with `--given`.",
            driver.left_out.join(", ")
        ));
    }
    let given =
        GivenTypes::read(sources().chain(driver_text.as_deref().map(|text| ("driver", text))));
    let functions = signatures(&original, &graded, &driver, &given)?;

    let reference_path = format!("{REFERENCE}/src/{module}.rs");
    let template = template::of(&reference, given_functions)?;
    let with_bodies = template::given_functions(&template)?;
    let manifest =
        manifest(name, &module, &support, driver_text.is_some(), &functions, &with_bodies);
    let mut tree = BTreeMap::from([
        (format!("{folder}/assignment.toml"), manifest),
        (format!("{TEMPLATE}/src/{module}.rs"), template),
        (reference_path.clone(), reference.text().to_owned()),
    ]);
    tree.extend(driver_text.map(|text| (format!("{folder}/support/driver.rs"), text)));
    for Module { name, text, .. } in &support {
        tree.insert(format!("{folder}/support/{name}.rs"), text.clone());
        tree.insert(format!("{TEMPLATE}/src/{name}.rs"), text.clone());
    }
    refuse_to_overwrite(&course, &tree, from)?;

    let machine = Machine::open(Mode::Auto, &[])?;
    let examples = examples::of(&original);
    let own_tests =
        own_tests::run(&original, examples, &module, &support[..authors_modules], &machine)?;
    notes.extend(own_tests::notes(&own_tests));
    // Calls are tried on a temporary draft of the assignment, but messages name the real paths.
    let draft = machine.scratch.folder()?;
    let aligned = moved.as_ref().map(|moved| (&reference_path, &moved.aligned_reference));
    for (path, text) in tree.iter().chain(aligned) {
        files::put(&draft.path().join(path), text)?;
    }
    let in_draft = |path: &str| paths::tidy(&draft.path().join(path)).display().to_string();
    let with_real_paths = |error| match error {
        Error::Unusable(message) => {
            let message = message.replace(&in_draft(&reference_path), &from.to_string_lossy());
            Error::Unusable(message.replace(&in_draft(&folder), &folder))
        }
        other => other,
    };
    let tests =
        first_tests::of(&own_tests, &functions, &given, &machine, &draft.path().join(&folder))
            .map_err(with_real_paths)?;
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
    declare_modules(&course, &folder, &module, &support)?;
    let shown =
        |path: &String| if course == Path::new(".") { path.into() } else { course.join(path) };
    Ok(NewAssignment { folder: shown(&folder), files: tree.keys().map(shown).collect(), notes })
}

/// Returns the checks of `validate` that the assignment in `folder` doesn't pass yet.
pub fn failing_checks(folder: &Path, progress: ProgressFn) -> Result<Vec<Check>> {
    let assignment = Assignment::load(folder, View::Staff);
    Ok(match assignment.and_then(|assignment| validate::validate(assignment, progress)) {
        Ok(checks) => checks.into_iter().filter(|check| !check.problems.is_empty()).collect(),
        Err(error) => {
            vec![Check::new("The assignment can be graded", [validate::as_problem(error)?])]
        }
    })
}

fn refuse_unknown_names(model: &ParsedFile, chosen: &[String]) -> Result<()> {
    let mut names = model.defined_names();
    let methods = model.impls().flat_map(|(_, block)| methods(block));
    names.extend(methods.map(|method| method.sig.ident.to_string()));
    match chosen.iter().find(|name| !names.contains(*name)) {
        Some(name) => Err(Error::Unusable(format!("the model answer has no function `{name}`"))),
        None => Ok(()),
    }
}

/// Reads the modules that `--support` names, and any that the model answer reaches by `crate::`.
fn support_modules(
    arguments: &NewArguments,
    model: &ParsedFile,
    own: &str,
    course: &Path,
) -> Result<Vec<Module>> {
    let read = |path: &PathBuf| {
        let name = path.file_stem().unwrap_or_default().to_string_lossy().replace('-', "_");
        Ok(Module { name, path: path.clone(), text: files::read_text(path, MAX_FILE_BYTES)? })
    };
    let mut modules = arguments.support.iter().map(read).collect::<Result<Vec<_>>>()?;
    let all: Vec<_> = tokens::from(model.text(), 0).collect();
    for [first, colon, _, last] in all.windows(4).filter_map(<[_]>::first_chunk) {
        let name = &model.text()[last.span()];
        let is_crate_path = &model.text()[first.span()] == "crate"
            && (colon.kind, last.kind) == (TokenKind::Colon, TokenKind::Ident);
        if !is_crate_path || name == own || modules.iter().any(|it| it.name == name) {
            continue;
        }
        let file = format!("{name}.rs");
        let places = [
            arguments.from.with_file_name(&file),
            arguments.from.with_file_name("support").join(&file),
            course.join(TEMPLATE).join("src").join(&file),
        ];
        match places.iter().find(|path| path.exists()) {
            Some(path) => modules.push(read(path)?),
            // Tests that were written in a crate's root reach its own items by `crate::` too.
            None if model.defined_names().contains(name) => {}
            None => {
                let message = format!("there is no {file} beside the model answer");
                let help = "name the file with `--support`";
                return Err(model.source.mistake(Problem::new(last.span(), message).help(help)));
            }
        }
    }
    Ok(modules)
}

/// Returns the modules that the driver may import from, each with the names that it defines.
fn importable(
    reference: &ParsedFile,
    module: &str,
    support: &[Module],
) -> Vec<(String, BTreeSet<String>)> {
    let mut modules = vec![
        ("std::collections".into(), names_in("BTreeMap BTreeSet HashMap HashSet VecDeque")),
        ("std::cmp".into(), names_in("Ordering")),
        ("std::rc".into(), names_in("Rc")),
        (format!("crate::{module}"), reference.defined_names()),
    ];
    for Module { name, text, .. } in support {
        let items = syn::parse_file(text).map(|file| file.items).unwrap_or_default();
        modules.push((format!("crate::{name}"), items.iter().filter_map(name_of).collect()));
    }
    modules
}

fn signatures(
    model: &ParsedFile,
    graded: &[&syn::ItemFn],
    driver: &DriverWriter,
    given: &GivenTypes,
) -> Result<Vec<Signature>> {
    let mut functions = Vec::new();
    for function in graded {
        let (name, span) = (&function.sig.ident, function.sig.span().byte_range());
        let mistake = |problem: Problem| {
            let instead = format!(
                "`--skip {name}` leaves it without a test, and `--given {name}` gives students its body"
            );
            let help = problem.help.map_or(instead.clone(), |help| format!("{help}\n{instead}"));
            let span = span.start + problem.span.start..span.start + problem.span.end;
            model.source.mistake(Problem::new(span, problem.message).help(help))
        };
        let origin = model.source.origin(span.clone());
        let signature =
            Signature::parse(model.text_of(&function.sig), origin, given).map_err(mistake)?;
        if signature.judged == Type::Tuple(Vec::new()) {
            let name = signature.name;
            let message =
                format!("`{name}` can't be graded: it returns nothing, and changes no argument");
            return Err(mistake(Problem::new(0..span.len(), message)));
        }
        functions.push(signature);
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
        let paths = Vec::from_iter(support.iter().map(|it| format!("support/{}.rs", it.name)));
        text += &format!("support = {paths:?}\n");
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
        let lines =
            function.text.lines().map(|it| it.split("//").next().unwrap_or_default().trim());
        let line = Vec::from_iter(lines).join(" ").replace("( ", "(").replace(", )", ")");
        text += &format!("  {},\n", toml_edit::value(line.trim_end_matches(',')));
    }
    text + "]\n\n[limits]\ncpu_time = \"1s\"\n\n\
            # Without this table any Rust is accepted.\n# [rules]\n# unsafe = false\n# stdout = false\n# deny = [\"std::fs\"]\n"
}

/// Fails if writing `tree` would change an existing file. The model answer is exempt, since it may
/// already be at the reference's path.
fn refuse_to_overwrite(course: &Path, tree: &BTreeMap<String, String>, model: &Path) -> Result<()> {
    for (name, new) in tree {
        let path = course.join(name);
        let is_model =
            name.starts_with(REFERENCE) && path.canonicalize().ok() == model.canonicalize().ok();
        if path.exists() && !is_model && files::read_text(&path, MAX_FILE_BYTES)? != *new {
            return Err(already_exists(&path));
        }
    }
    Ok(())
}

fn already_exists(path: &Path) -> Error {
    let path = paths::tidy(path);
    Error::Unusable(format!("nothing was written: there is already a {}", path.display()))
}

/// Declares the new modules in the reference's and the template's crates, if the course has them.
fn declare_modules(course: &Path, folder: &str, module: &str, support: &[Module]) -> Result<()> {
    for (name, is_template) in [(REFERENCE, false), (TEMPLATE, true)] {
        if !course.join(name).join("Cargo.toml").exists() {
            continue;
        }
        let mut root = CrateRoot::open(&course.join(name), "");
        root.declare(module, if is_template { ALLOW_UNUSED } else { "" });
        for Module { name, .. } in support {
            let place = format!("#[path = \"../../{folder}/support/{name}.rs\"]\n");
            root.declare(name, if is_template { "" } else { &place });
        }
        root.save()?;
    }
    Ok(())
}
