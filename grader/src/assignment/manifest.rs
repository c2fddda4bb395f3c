//! Reads and checks an assignment's manifest, `assignment.toml`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;
use toml::Spanned;

use super::calls::CallTests;
use super::file::{AssignmentFile, Version};
use super::module::module_name;
use super::terms::{AttemptPolicy, DeadlineKeys, ManualMark, RawSetting, ServerKeys, Terms};
use super::{
    Assignment, CompileSettings, CompilerLimits, Edition, Exercise, MANIFEST, Module, Rules,
    Signature,
};
use crate::model::digest::Digest;
use crate::model::error::{Error, Problem, Result};
use crate::model::submission::MAX_FILE_BYTES;
use crate::model::test::Limits;
use crate::model::tokens;
use crate::model::units::{Bytes, Points, Time};
use crate::model::value::GivenTypes;
use crate::os::{files, paths};

const DEFAULT_LIMITS: Limits = Limits {
    cpu_time: Time(Duration::from_secs(3)),
    memory: Bytes::mib(512),
    stack: Bytes::mib(64),
    output: Bytes::mib(16),
};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Manifest {
    #[serde(default, rename = "version")]
    _version: Version,
    title: Option<String>,
    file: Spanned<String>,
    #[serde(default)]
    edition: Edition,
    reference: Option<PathBuf>,
    template: Option<PathBuf>,
    #[serde(default)]
    support: Vec<Spanned<String>>,
    driver: Option<Spanned<String>>,
    functions: Spanned<Vec<Spanned<String>>>,
    #[serde(default)]
    judge_mut: Vec<Spanned<String>>,
    given: Option<Vec<String>>,
    #[serde(default)]
    counterexamples: bool,
    #[serde(default)]
    manual: Vec<Spanned<ManualMark>>,
    secret_points: Option<Points>,
    partial_credit: Option<bool>,
    due: Option<Spanned<toml::Value>>,
    late: Option<Spanned<String>>,
    #[serde(default)]
    attempt: AttemptPolicy,
    #[serde(default)]
    tokens: u8,
    #[serde(default)]
    partners: bool,
    #[serde(default)]
    report: bool,
    #[serde(default)]
    limits: LimitKeys,
    #[serde(default)]
    compiler: CompilerLimits,
    rules: Option<Rules>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct LimitKeys {
    pub cpu_time: Option<Time>,
    pub memory: Option<Bytes>,
    pub stack: Option<Bytes>,
    pub output: Option<Bytes>,
}

impl LimitKeys {
    pub fn over(self, defaults: Limits) -> Limits {
        Limits {
            cpu_time: self.cpu_time.unwrap_or(defaults.cpu_time),
            memory: self.memory.unwrap_or(defaults.memory),
            stack: self.stack.unwrap_or(defaults.stack),
            output: self.output.unwrap_or(defaults.output),
        }
    }
}

/// Returns the assignment without its tests, and the default limits for those tests.
pub(super) fn read(folder: &Path) -> Result<(Assignment, Limits)> {
    let toml = AssignmentFile::read(&folder.join(MANIFEST), true)?;
    let manifest: Manifest = toml.parse()?;
    let mistake = |span, message: &str| toml.mistake(Problem::new(span, message));
    let beside = |path: &Path| paths::tidy(&folder.join(path));

    let file = manifest.file.get_ref();
    let module =
        module_name(Path::new(file)).filter(|_| !file.contains(['/', '\\'])).ok_or_else(|| {
            mistake(manifest.file.span(), r#"expected a file name such as "answers.rs""#)
        })?;

    let mut support: Vec<Module> = Vec::new();
    for written in manifest.support.iter().chain(&manifest.driver) {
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
    let texts: Vec<_> =
        support.iter().map(|support| support.text.as_str()).chain([toml.text()]).collect();
    let fingerprint = Digest::of(&texts);
    let driver = manifest.driver.and_then(|_| support.pop());
    if let Some(driver) = &driver
        && let Err(error) = syn::parse_file(&driver.text)
    {
        let problem =
            Problem::new(error.span().byte_range(), format!("the driver doesn't compile: {error}"));
        return Err(AssignmentFile::read(&driver.path, true)?.mistake(problem));
    }

    let mut functions: Vec<Signature> = Vec::new();
    for written in manifest.functions.get_ref() {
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
    if functions.is_empty() {
        return Err(mistake(
            manifest.functions.span(),
            "an assignment needs at least one function",
        ));
    }

    for name in &manifest.judge_mut {
        let function = functions.iter_mut().find(|function| function.name == *name.get_ref());
        if !function.is_some_and(Signature::judge_mutable_arguments) {
            return Err(mistake(
                name.span(),
                "expected one of `functions` that has a `&mut` parameter, and a result with no reference in it",
            ));
        }
    }

    let mut manual: Vec<ManualMark> = Vec::new();
    for mark in manifest.manual {
        let (span, mark) = (mark.span(), mark.into_inner());
        let is_like = |other: &ManualMark| other.name.eq_ignore_ascii_case(&mark.name);
        if !mark.name.contains(char::is_alphanumeric) || manual.iter().any(is_like) {
            return Err(mistake(span, "a mark needs a name of its own"));
        }
        if mark.counts && mark.points == Points::ZERO {
            return Err(mistake(span, "a mark that counts can't be out of 0 points"));
        }
        manual.push(mark);
    }

    let real_folder = folder.canonicalize().unwrap_or_default();
    let name =
        real_folder.file_name().map_or(module.clone(), |name| name.to_string_lossy().into_owned());
    let due = manifest.due.map(|due| RawSetting {
        origin: toml.origin(due.span()),
        text: due.get_ref().as_str().map_or(toml.text()[due.span()].to_owned(), str::to_owned),
    });
    let late = manifest
        .late
        .map(|late| RawSetting { origin: toml.origin(late.span()), text: late.into_inner() });
    let assignment = Assignment {
        fingerprint,
        title: manifest.title.unwrap_or_else(|| name.clone()),
        name,
        folder: paths::tidy(folder),
        exercise: Exercise {
            file: manifest.file.into_inner(),
            module,
            reference: manifest.reference.as_deref().map(beside),
            template: manifest.template.as_deref().map(beside),
            given_functions: manifest.given,
        },
        compile: CompileSettings {
            edition: manifest.edition,
            limits: manifest.compiler,
            rules: manifest.rules.unwrap_or_else(Rules::none),
            partial_credit: manifest.partial_credit.unwrap_or(true),
        },
        calls: CallTests {
            functions,
            support,
            driver,
            given,
            test_code: Vec::new(),
            counterexamples: manifest.counterexamples,
            tests: Vec::new(),
        },
        terms: Terms {
            deadline: DeadlineKeys { due, late, attempt: manifest.attempt },
            server: ServerKeys {
                tokens: manifest.tokens,
                partners: manifest.partners,
                report: manifest.report,
            },
            manual,
        },
        secret_points: manifest.secret_points,
    };
    Ok((assignment, manifest.limits.over(DEFAULT_LIMITS)))
}
