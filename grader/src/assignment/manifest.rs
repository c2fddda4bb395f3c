//! Reads and checks an assignment's manifest, `assignment.toml`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;
use toml::Spanned;

use super::calls::CallTests;
use super::file::{AssignmentFile, Version};
use super::limit_keys::{DEFAULT_LIMITS, LimitKeys};
use super::one_file::{self, OneFileKeys};
use super::package::{GroupKeys, Package, PackageKeys, ReferenceKey};
use super::terms::{AttemptPolicy, DeadlineKeys, ManualMark, RawSetting, ServerKeys, Terms};
use super::{Assignment, CompileSettings, CompilerLimits, Edition, Exercise, MANIFEST, Rules};
use crate::model::digest::Digest;
use crate::model::error::{Problem, Result};
use crate::model::test::Limits;
use crate::model::units::{Percentage, Points};
use crate::os::paths;

const ONE_FILE_KEYS: [&str; 8] = [
    "file",
    "functions",
    "edition",
    "support",
    "driver",
    "judge_mut",
    "counterexamples",
    "follow_through",
];
const PACKAGE_KEYS: [&str; 6] = ["package", "files", "exclude", "dependencies", "ignored", "group"];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Manifest {
    #[serde(default, rename = "version")]
    _version: Version,
    title: Option<String>,
    file: Option<Spanned<String>>,
    package: Option<Spanned<PathBuf>>,
    files: Option<Spanned<Vec<Spanned<String>>>>,
    #[serde(default)]
    exclude: Vec<PathBuf>,
    #[serde(default)]
    dependencies: toml::Table,
    ignored: Option<bool>,
    network: Option<NetworkKey>,
    #[cfg_attr(only_calls, serde(default, deserialize_with = "ignore"))]
    group: Option<Vec<Spanned<GroupKeys>>>,
    #[serde(default)]
    edition: Edition,
    reference: Option<Spanned<ReferenceKey>>,
    template: Option<PathBuf>,
    #[serde(default)]
    support: Vec<Spanned<String>>,
    driver: Option<Spanned<String>>,
    functions: Option<Spanned<Vec<Spanned<String>>>>,
    #[serde(default)]
    judge_mut: Vec<Spanned<String>>,
    given: Option<Vec<String>>,
    #[serde(default)]
    counterexamples: bool,
    follow_through: Option<Percentage>,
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

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum NetworkKey {
    Loopback,
}

/// Stands in for the large code that reads a key of packages, which a grader for calls refuses anyway.
#[cfg(only_calls)]
fn ignore<'de, D: serde::Deserializer<'de>, T>(value: D) -> Result<Option<Vec<T>>, D::Error> {
    serde::de::IgnoredAny::deserialize(value).map(|_| Some(Vec::new()))
}

/// Returns the assignment without its tests, and the default limits for those tests.
pub(super) fn read(folder: &Path) -> Result<(Assignment, Limits)> {
    let toml = AssignmentFile::read(&folder.join(MANIFEST), true)?;
    let manifest: Manifest = toml.parse()?;
    let mistake = |span, message: &str| toml.mistake(Problem::new(span, message));
    let beside = |path: &Path| paths::tidy(&folder.join(path));

    refuse_keys_of_other_kind(&toml, manifest.package.is_some())?;
    let missing = |key: &str| mistake(0..0, &format!("missing key `{key}`"));
    let limits = manifest.limits.over(DEFAULT_LIMITS);
    let mut exercise = Exercise {
        file: String::new(),
        reference: None,
        template: manifest.template.as_deref().map(beside),
        given_functions: manifest.given,
    };
    let (calls, package) = if let Some(package) = manifest.package {
        if cfg!(only_calls) {
            return Err(toml.origin(package.span()).lacking_feature());
        }
        let Manifest { reference, exclude, dependencies, ignored, group: groups, .. } = manifest;
        let files = manifest.files.ok_or_else(|| missing("files"))?;
        let keys =
            PackageKeys { package, files, reference, exclude, dependencies, ignored, groups };
        let package = Package::read(folder, &toml, keys, limits)?;
        exercise.file = package.files.to_string();
        exercise.template.get_or_insert_with(|| package.starter.folder.clone());
        (CallTests::default(), Some(package))
    } else {
        let file =
            manifest.file.ok_or_else(|| mistake(0..0, "missing key `file`, or `package`"))?;
        exercise.file.clone_from(file.get_ref());
        exercise.reference = match manifest.reference.map(|it| (it.span(), it.into_inner())) {
            Some((_, ReferenceKey::Path(path))) => Some(beside(&path)),
            Some((span, _)) => return Err(mistake(span, "expected the path of a file")),
            None => None,
        };
        let Manifest { functions, support, driver, judge_mut, counterexamples, .. } = manifest;
        let keys = OneFileKeys { file, functions, support, driver, judge_mut, counterexamples };
        let follow_through = manifest.follow_through;
        (CallTests { follow_through, ..one_file::read(folder, &toml, keys)? }, None)
    };
    let texts = calls.modules().map(|module| module.text.as_str()).chain([toml.text()]);
    let fingerprint = Digest::of(&Vec::from_iter(texts));
    // A package's tests share a process with the submission, which `unsafe` could take over.
    let default_rules = || Rules::none().allowing_unsafe(package.is_none());
    let rules = manifest.rules.unwrap_or_else(default_rules);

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
        real_folder.file_name().unwrap_or("assignment".as_ref()).to_string_lossy().into_owned();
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
        exercise,
        compile: CompileSettings {
            edition: manifest.edition,
            limits: manifest.compiler,
            rules,
            partial_credit: manifest.partial_credit.unwrap_or(true),
        },
        calls,
        package,
        programs: Vec::new(),
        has_network: manifest.network.is_some(),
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
    Ok((assignment, limits))
}

fn refuse_keys_of_other_kind(toml: &Arc<AssignmentFile>, is_package: bool) -> Result<()> {
    let (foreign, why) = if is_package {
        (
            &ONE_FILE_KEYS[..],
            "this key is for an assignment with a `file`, and this one has a `package`",
        )
    } else {
        (&PACKAGE_KEYS[..], "this key is for an assignment with a `package`")
    };
    let keys = toml.keys()?;
    let stray = keys.iter().find(|key| foreign.contains(&key.get_ref().as_ref()));
    stray.map_or(Ok(()), |key| Err(toml.origin(key.span()).mistake(why)))
}
