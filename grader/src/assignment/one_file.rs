//! Reads the keys of a manifest that describe one file of functions, and the modules around it.

use std::path::Path;
use std::sync::Arc;

use toml::Spanned;

use super::calls::CallTests;
use super::file::AssignmentFile;
use super::module::{Module, module_name};
use super::signature::Signature;
use crate::model::error::{Error, Problem, Result};
use crate::model::submission::MAX_FILE_BYTES;
use crate::model::tokens;
use crate::model::value::GivenTypes;
use crate::os::{files, paths};

pub(super) struct OneFileKeys {
    pub file: Spanned<String>,
    /// Without this key, the file is a program.
    pub functions: Option<Spanned<Vec<Spanned<String>>>>,
    pub support: Vec<Spanned<String>>,
    pub driver: Option<Spanned<String>>,
    pub judge_mut: Vec<Spanned<String>>,
    pub counterexamples: bool,
}

/// Returns all that the calls need, but no test yet.
pub(super) fn read(
    folder: &Path,
    toml: &Arc<AssignmentFile>,
    keys: OneFileKeys,
) -> Result<CallTests> {
    let mistake = |span, message: &str| toml.mistake(Problem::new(span, message));
    let beside = |path: &Path| paths::tidy(&folder.join(path));

    let file = keys.file.get_ref();
    let module = module_name(Path::new(file))
        .filter(|_| !file.contains(['/', '\\']))
        .ok_or_else(|| mistake(keys.file.span(), r#"expected a file name such as "answers.rs""#))?;

    let mut support: Vec<Module> = Vec::new();
    for written in keys.support.iter().chain(&keys.driver) {
        let path = beside(written.get_ref().as_ref());
        let is_free = |name: &String| *name != module && support.iter().all(|it| it.name != *name);
        let Some(name) = module_name(written.get_ref().as_ref()).filter(is_free) else {
            let message = r#"a support file needs a name of its own, such as "given.rs""#;
            return Err(mistake(written.span(), message));
        };
        let text = files::read_text(&path, MAX_FILE_BYTES).map_err(|error| match error {
            Error::Unusable(message) => mistake(written.span(), &message),
            other => other,
        })?;
        support.push(Module { name, path, text });
    }
    let given = GivenTypes::read(support.iter().map(|module| (&*module.name, &*module.text)));
    let driver = keys.driver.and_then(|_| support.pop());
    if let Some(driver) = &driver
        && let Err(error) = syn::parse_file(&driver.text)
    {
        let problem =
            Problem::new(error.span().byte_range(), format!("the driver doesn't compile: {error}"));
        return Err(AssignmentFile::read(&driver.path, true)?.mistake(problem));
    }

    let mut functions: Vec<Signature> = Vec::new();
    for written in keys.functions.iter().flat_map(Spanned::get_ref) {
        let mut signature =
            Signature::parse(written.get_ref(), toml.origin(written.span()), &given)
                .map_err(|problem| toml.mistake_in(written, problem))?;
        if functions.iter().any(|other| other.name == signature.name) {
            return Err(mistake(written.span(), &format!("`{}` is listed twice", signature.name)));
        }
        signature.is_driven =
            driver.iter().any(|driver| tokens::signature(&driver.text, &signature.name).is_some());
        functions.push(signature);
    }
    if let Some(key) = keys.functions.filter(|_| functions.is_empty()) {
        return Err(mistake(key.span(), "an assignment needs at least one function"));
    }

    for name in &keys.judge_mut {
        let function = functions.iter_mut().find(|function| function.name == *name.get_ref());
        if !function.is_some_and(Signature::judge_mutable_arguments) {
            return Err(mistake(
                name.span(),
                "expected one of `functions` that has a `&mut` parameter, and a result with no reference in it",
            ));
        }
    }

    let counterexamples = keys.counterexamples;
    Ok(CallTests {
        module,
        functions,
        support,
        driver,
        given,
        counterexamples,
        ..CallTests::default()
    })
}
