//! The files in `public/` and `secret/`.

use std::collections::HashMap;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;
use toml::Spanned;

use super::manifest::LimitKeys;
use super::toml_file::{TomlFile, Version};
use super::{Assignment, Case, Instance, Limits, Origin, Signature, Test, View, Visibility};
use crate::cache::Key;
use crate::error::{Blame, Error, Problem, Result, closest};
use crate::paths;
use crate::text::count;
use crate::units::{Bytes, Points, Time};
use crate::value::{CallLiteral, Comparison, Inference, Literal, Type, check, wire};

const DEFAULT_TOLERANCE: f64 = 1e-9;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct FileKeys {
    #[serde(default, rename = "version")]
    _version: Version,
    #[serde(default)]
    test: Vec<TestKeys>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct TestKeys {
    name: Spanned<String>,
    points: Points,
    #[serde(default)]
    extra_credit: bool,
    hint: Option<String>,
    cpu_time: Option<Time>,
    memory: Option<Bytes>,
    stack: Option<Bytes>,
    output: Option<Bytes>,
    #[serde(default)]
    compare: Compare,
    tolerance: Option<Spanned<f64>>,
    cases: Spanned<Vec<CaseKeys>>,
}

#[derive(Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Compare {
    #[default]
    Exact,
    Unordered,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct CaseKeys {
    call: Spanned<String>,
    expect: Spanned<String>,
}

pub(super) fn list(folder: &Path, visibility: Visibility) -> Result<Vec<PathBuf>> {
    let folder = folder.join(visibility.folder());
    let entries = match fs::read_dir(&folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries.and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect()),
    };
    let mut files: Vec<PathBuf> =
        entries.or_unusable(format!("can't read {}", folder.display()))?;
    files.retain(|file| {
        file.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("toml"))
            && !paths::is_hidden(file)
    });
    files.sort();
    Ok(files)
}

/// The tests, and the assignment's fingerprint with them in it.
pub(super) fn read_all(
    assignment: &Assignment,
    limits: Limits,
    view: View,
) -> Result<(Vec<Test>, Key)> {
    let mut fingerprint = assignment.fingerprint.clone();
    let mut tests = Vec::new();
    let mut names: HashMap<String, Origin> = HashMap::new();
    for visibility in [Visibility::Public, Visibility::Secret] {
        for path in list(&assignment.folder, visibility)? {
            let toml = TomlFile::read(&path, view.shows(visibility))?;
            // A failed copy leaves such a file, and its tests would drop out of the score unseen.
            if toml.text().trim().is_empty() {
                return Err(Error::Unusable(format!(
                    "{} is empty; restore it, or delete it",
                    path.display()
                )));
            }
            let stem = path.file_stem().unwrap_or_default().to_string_lossy();
            fingerprint =
                Key::of(&[fingerprint.as_str(), &format!("{visibility:?}/{stem}"), toml.text()]);
            let reader = Reader {
                toml: &toml,
                functions: &assignment.functions,
                stem: &stem,
                visibility,
                limits,
            };
            for keys in toml.parse::<FileKeys>()?.test {
                let origin = toml.origin(keys.name.span());
                let test = reader.test(keys)?;
                if let Some(first) = names.insert(test.name.clone(), origin.clone()) {
                    let message = format!(
                        "duplicate test name `{}`: the first is at {}",
                        test.name,
                        first.place()
                    );
                    return Err(origin.mistake(message));
                }
                tests.push(test);
            }
        }
    }
    Ok((tests, fingerprint))
}

struct Reader<'a> {
    toml: &'a Arc<TomlFile>,
    functions: &'a [Signature],
    stem: &'a str,
    visibility: Visibility,
    limits: Limits,
}

impl Reader<'_> {
    fn test(&self, keys: TestKeys) -> Result<Test> {
        let mistake = |span, message: &str| self.toml.mistake(Problem::new(span, message));
        let name = keys.name.get_ref();
        if name.trim().is_empty() || name.contains(char::is_control) {
            return Err(mistake(keys.name.span(), "a test needs a name, on one line"));
        }
        let tolerance = match keys.tolerance {
            Some(written) if (0.0..=1.0).contains(written.get_ref()) => written.into_inner(),
            Some(written) => {
                return Err(mistake(
                    written.span(),
                    "a tolerance is relative, so it is between 0 and 1",
                ));
            }
            None => DEFAULT_TOLERANCE,
        };

        let mut cases =
            keys.cases.get_ref().iter().map(|case| self.case(case)).collect::<Result<Vec<_>>>()?;
        let first = cases
            .first()
            .ok_or_else(|| mistake(keys.cases.span(), "a test needs at least one case"))?;
        let function = first.instance.function;
        let signature = &self.functions[function];
        if let Some(other) = cases.iter().find(|case| case.instance.function != function) {
            let message = format!(
                "a test exercises one function, and this test began with `{}`",
                signature.name
            );
            return Err(other.origin.mistake(message));
        }
        let unordered = keys.compare == Compare::Unordered;
        if unordered
            && signature.concrete(signature.judged(), &first.instance).pointee().element().is_none()
        {
            return Err(first.origin.mistake(format!(
                "only a list can be unordered, and `{}` gives none",
                signature.name
            )));
        }
        cases.sort_by_cached_key(|case| wire::encode(&case.arguments).len());

        let TestKeys { cpu_time, memory, stack, output, .. } = keys;
        Ok(Test {
            name: format!("{}/{name}", self.stem),
            visibility: self.visibility,
            function,
            points: keys.points,
            extra_credit: keys.extra_credit,
            hint: keys.hint,
            limits: LimitKeys { cpu_time, memory, stack, output }.over(self.limits),
            comparison: Comparison { unordered, tolerance },
            cases,
        })
    }

    fn case(&self, keys: &CaseKeys) -> Result<Case> {
        let in_call = |problem| self.toml.mistake_in(&keys.call, problem);
        let in_expect = |problem| self.toml.mistake_in(&keys.expect, problem);
        let call = CallLiteral::parse(keys.call.get_ref()).map_err(in_call)?;
        let expected = Literal::parse(keys.expect.get_ref()).map_err(in_expect)?;
        let instance = self.instance(&call, &expected).map_err(in_call)?;

        let signature = &self.functions[instance.function];
        let typed = |literal: &Literal, ty: &Type| {
            check(literal, &signature.concrete(ty, &instance))
                .map_err(|problem| problem.help(reminder(signature)))
        };
        let arguments = call
            .arguments
            .iter()
            .zip(&signature.parameters)
            .map(|(literal, ty)| typed(literal, ty));
        Ok(Case {
            arguments: arguments.collect::<std::result::Result<_, _>>().map_err(in_call)?,
            expected: typed(&expected, signature.judged()).map_err(in_expect)?,
            names_types: call.type_arguments.is_some(),
            origin: self.toml.origin(keys.call.span()),
            instance,
        })
    }

    fn instance(
        &self,
        call: &CallLiteral,
        expected: &Literal,
    ) -> std::result::Result<Instance, Problem> {
        let problem = |message: String| Problem::new(call.function_span.clone(), message);
        let Some(function) =
            self.functions.iter().position(|signature| signature.name == call.function)
        else {
            let help = match closest(
                &call.function,
                self.functions.iter().map(|signature| signature.name.as_str()),
            ) {
                Some(name) => format!("did you mean `{name}`?"),
                None => "add it to `functions` in assignment.toml".into(),
            };
            return Err(problem(format!("unknown function `{}`", call.function)).help(help));
        };
        let signature = &self.functions[function];
        let miscounted = |wanted: usize, given: usize, noun: &str| {
            problem(format!("`{}` takes {}, not {given}", signature.name, count(wanted, noun)))
                .help(reminder(signature))
        };
        if call.arguments.len() != signature.parameters.len() {
            return Err(miscounted(signature.parameters.len(), call.arguments.len(), "argument"));
        }
        let type_arguments = match &call.type_arguments {
            Some(given) if given.len() == signature.type_parameters.len() => given.clone(),
            Some(given) => {
                return Err(miscounted(
                    signature.type_parameters.len(),
                    given.len(),
                    "type argument",
                ));
            }
            None if signature.type_parameters.is_empty() => Vec::new(),
            None => {
                let mut inference = Inference::default();
                inference.observe_all(&signature.parameters, &call.arguments);
                inference.observe(signature.judged(), expected);
                signature
                    .type_parameters
                    .iter()
                    .map(|parameter| inference.argument(parameter))
                    .collect()
            }
        };
        Ok(Instance { function, type_arguments })
    }
}

fn reminder(signature: &Signature) -> String {
    format!("the signature is `{}`", signature.text)
}
