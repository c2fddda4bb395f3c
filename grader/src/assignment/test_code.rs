//! Finds the checkers and generators in the `.rs` files of `public/` and `secret/`.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::OnceLock;

use super::calls::{CallTest, Checker, CheckerInput, Generator, Routine};
use super::file::AssignmentFile;
use super::module::{Module, TestModule, module_name};
use super::{Assignment, Instance, Origin, Signature};
use crate::model::digest::Digest;
use crate::model::error::{Error, Problem, Result};
use crate::model::test::{View, Visibility};
use crate::model::tokens;
use crate::model::value::{Commas, GivenTypes, Scope, Type};
use crate::os::paths;

pub(super) fn read_all(assignment: &mut Assignment, view: View) -> Result<()> {
    for visibility in [Visibility::Public, Visibility::Secret] {
        for path in paths::list(&assignment.folder.join(visibility.folder()), "rs")? {
            let Some(name) = module_name(&path) else { continue };
            let file = AssignmentFile::read(&path, view.shows(visibility))?;
            let parts = [assignment.fingerprint.as_str(), visibility.folder(), &name, file.text()];
            assignment.fingerprint = Digest::of(&parts);
            let module = Module { name, path, text: file.text().to_owned() };
            let module = TestModule { visibility, module, file, given: OnceLock::new() };
            assignment.calls.test_code.push(module);
        }
    }
    Ok(())
}

/// A function of the staff's that judges a program's output, where many answers are right.
pub struct OutputChecker {
    /// The checker's name, as the test file spells it.
    pub name: String,
    pub routine: Routine,
    /// It may take the arguments before the input and the output, and the expected output after them.
    pub takes_args: bool,
    pub takes_expected: bool,
    pub origin: Origin,
}

/// The checker or generator that a test names.
pub(super) struct TestFunction<'a> {
    assignment: &'a Assignment,
    name: &'a str,
    /// The place where the test names the function.
    origin: Origin,
    source: &'a TestModule,
    /// The span of the function's signature in `source`.
    span: Range<usize>,
    syntax: syn::Signature,
}

impl<'a> TestFunction<'a> {
    /// Finds `name`, which is `function` or `module::function`. Secret tests may use public code.
    pub fn find(
        assignment: &'a Assignment,
        name: &'a str,
        visibility: Visibility,
        origin: Origin,
    ) -> Result<Self> {
        let mut segments = name.rsplit("::");
        let (function, module, folder) =
            (segments.next().unwrap_or(name), segments.next(), segments.next());
        let within = |wanted: Visibility| -> Vec<_> {
            let sources = assignment.calls.test_code.iter().filter(|it| {
                it.visibility == wanted
                    && module.is_none_or(|module| module == it.module.name)
                    && folder.is_none_or(|folder| folder == wanted.folder())
            });
            sources
                .filter_map(|source| {
                    Some((source, tokens::signature(&source.module.text, function)?))
                })
                .collect()
        };
        let mut sources = within(visibility);
        if sources.is_empty() {
            sources = within(Visibility::Public);
        }
        let (source, span) = match &sources[..] {
            [only] => only.clone(),
            [] => {
                let folders =
                    if visibility == Visibility::Public { "public/" } else { "secret/ or public/" };
                let help = format!("`checks::right` is `pub fn right` in a checks.rs in {folders}");
                return Err(origin.help("there is no such function", help));
            }
            _ => {
                let help = "write `FILE::FUNCTION`";
                return Err(origin.help("several files have such a function", help));
            }
        };
        let syntax = syn::parse_str(&source.module.text[span.clone()]).map_err(|_| {
            source.file.mistake(Problem::new(span.clone(), "this is not a signature"))
        })?;
        Ok(Self { assignment, name, origin, source, span, syntax })
    }

    pub fn visibility(&self) -> Visibility {
        self.source.visibility
    }

    pub fn checker(self, test: &CallTest) -> Result<Checker> {
        let signature = &self.assignment.calls.functions[test.function];
        let type_parameters: Vec<_> =
            self.syntax.generics.type_params().map(|it| it.ident.to_string()).collect();
        let typed = |input: &syn::FnArg| match input {
            syn::FnArg::Typed(typed) => self.convert(&typed.ty, &type_parameters),
            syn::FnArg::Receiver(_) => Ok(Type::Unknown),
        };
        let own = Type::Tuple(self.syntax.inputs.iter().map(typed).collect::<Result<_>>()?);
        let routines = |input: CheckerInput| {
            let routine = |(instance, _): (&Instance, _)| {
                let wanted = Type::Tuple(input.parameters(signature.case_types(instance)));
                let arguments = own.arguments_for(&type_parameters, &wanted)?;
                let parameters = own.with(&type_parameters, &arguments).parts().to_vec();
                Some((instance.clone(), Routine::Checker { path: self.path(), parameters }))
            };
            let routines = test.instances().map(routine).collect::<Option<BTreeMap<_, _>>>()?;
            (input != CheckerInput::AllCases || routines.len() == 1).then_some((input, routines))
        };
        let (input, routines) = CheckerInput::ALL.into_iter().find_map(routines).ok_or_else(|| {
            let types: Vec<_> = signature.parameters.iter().chain([&signature.judged]).cloned().collect();
            let [one, with_model, all] = CheckerInput::ALL.map(|input| Commas(&input.parameters(types.clone())).to_string());
            self.mistake(
                format!("these parameters don't fit the test `{}`", test.common.name),
                format!("for one case at a time, take ({one})\nwith the model answer's result too, ({with_model})\nfor all cases at once, ({all})"),
            )
        })?;
        Ok(Checker { name: self.name.into(), input, routines, origin: self.origin })
    }

    pub fn output_checker(self) -> Result<OutputChecker> {
        let typed = |input: &syn::FnArg| match input {
            syn::FnArg::Typed(typed) => self.convert(&typed.ty, &[]),
            syn::FnArg::Receiver(_) => Ok(Type::Unknown),
        };
        let parameters = self.syntax.inputs.iter().map(typed).collect::<Result<Vec<_>>>()?;
        let owned = Vec::from_iter(parameters.iter().map(|it| it.owned().to_string()));
        let takes_args = owned.first().is_some_and(|it| it == "Vec<String>");
        let texts = &owned[usize::from(takes_args)..];
        if !(2..=3).contains(&texts.len()) || texts.iter().any(|it| it != "String") {
            return Err(self.mistake(
                "these parameters don't fit a program's test".into(),
                "take (input: &str, output: &str)\n`args: &[String]` may come first, and `expected: &str` last".into(),
            ));
        }
        Ok(OutputChecker {
            name: self.name.into(),
            takes_args,
            takes_expected: texts.len() == 3,
            routine: Routine::Checker { path: self.path(), parameters },
            origin: self.origin,
        })
    }

    pub fn generator(self, function: usize, count: u64, size: u64, seed: u64) -> Result<Generator> {
        let Signature { name, parameters, type_parameters, .. } =
            &self.assignment.calls.functions[function];
        let wanted = match &parameters[..] {
            [only] => only.clone(),
            all => Type::Tuple(all.to_vec()),
        };
        let mismatch = || {
            self.mistake(
                format!("this doesn't make arguments for `{name}`"),
                format!("write `pub fn {}(random: &mut Random, size: usize) -> {}`, with no type parameter", self.syntax.ident, wanted.owned()),
            )
        };
        let result = match &self.syntax.output {
            syn::ReturnType::Type(_, ty)
                if self.syntax.inputs.len() == 2
                    && self.syntax.generics.type_params().next().is_none() =>
            {
                self.convert(ty, &[])?
            }
            _ => return Err(mismatch()),
        };
        let type_arguments = wanted.arguments_for(type_parameters, &result).ok_or_else(mismatch)?;
        Ok(Generator {
            routine: Routine::Generator { path: self.path(), result },
            instance: Instance { function, type_arguments },
            count,
            size,
            seed,
            origin: self.origin,
            has_run: false,
        })
    }

    fn path(&self) -> String {
        let (folder, module) = (self.source.visibility.folder(), &self.source.module.name);
        format!("crate::{folder}::r#{module}::{}", self.syntax.ident)
    }

    fn convert(&self, syntax: &syn::Type, parameters: &[String]) -> Result<Type> {
        let given = self.source.given.get_or_init(|| {
            let modules = [&self.source.module].into_iter().chain(self.assignment.calls.modules());
            GivenTypes::read(modules.map(|module| (&*module.name, &*module.text)))
        });
        Type::from_syntax(syntax, Scope { parameters, given }).map_err(|problem| {
            let span = self.span.start + problem.span.start..self.span.start + problem.span.end;
            self.source.file.mistake(Problem { span, ..problem })
        })
    }

    fn mistake(&self, message: String, help: String) -> Error {
        self.source.file.origin(self.span.clone()).help(message, help)
    }
}

impl CheckerInput {
    const ALL: [Self; 3] = [Self::OneCase, Self::WithModel, Self::AllCases];

    /// Returns the checker's parameter types, given the types of a case's arguments and result.
    fn parameters(self, mut case: Vec<Type>) -> Vec<Type> {
        match self {
            Self::OneCase => {}
            Self::WithModel => case.extend(case.last().cloned()),
            Self::AllCases => {
                case = vec![Type::Ref(Type::Slice(Type::Tuple(case).owned().into()).into())]
            }
        }
        case
    }
}
