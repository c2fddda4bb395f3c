//! Reads a test's cases. A case is a call and its expected value.

use std::ops::Range;
use std::sync::Arc;

use serde::Deserialize;
use toml::Spanned;

use super::file::AssignmentFile;
use super::{Assignment, Instance, Origin};
use crate::model::error::{Problem, Result, closest};
use crate::model::text::count;
use crate::model::value::{CallLiteral, Inference, Literal, PANIC, Type, Value, check, wire};

pub struct Case {
    pub instance: Instance,
    pub arguments: Vec<Value>,
    /// This is `None` if the test's checker needs no value, or if `grader bless` is yet to run.
    pub expected: Option<Value>,
    /// If this is set, `expected` is [`Value::panic`].
    pub must_panic: bool,
    /// Whether the call spells out its type arguments.
    pub names_types: bool,
    /// The place of the call, or of the name of the generator that made the case.
    pub origin: Origin,
    /// The span of the expected value, in the same file as `origin`.
    #[cfg_attr(not(feature = "staff"), expect(dead_code))]
    pub expect_span: Option<Range<usize>>,
}

impl Case {
    /// Makes a case from a call that is in no test file.
    pub fn of_call(assignment: &Assignment, call: &str) -> Result<Self> {
        let text = format!("call = {}", serde_json::Value::from(call));
        let toml = Arc::new(AssignmentFile::of("the call".as_ref(), &text));
        CaseReader { on_invalid: OnInvalid::Refuse, toml: &toml, assignment }.read(&toml.parse()?)
    }

    pub fn size(&self) -> usize {
        wire::encode(&self.arguments).len()
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct CaseKeys {
    call: Spanned<String>,
    expect: Option<Spanned<String>>,
}

/// The way to handle an expected value that isn't of its function's type.
#[derive(Clone, Copy, PartialEq)]
pub enum OnInvalid {
    Refuse,
    /// The value is dropped, because `grader bless` is about to replace it.
    #[cfg_attr(not(feature = "staff"), expect(dead_code))]
    Drop,
}

pub(super) struct CaseReader<'a> {
    pub on_invalid: OnInvalid,
    pub toml: &'a Arc<AssignmentFile>,
    pub assignment: &'a Assignment,
}

impl CaseReader<'_> {
    pub fn read(&self, keys: &CaseKeys) -> Result<Case> {
        let given = &self.assignment.calls.given;
        let in_call = |problem| self.toml.mistake_in(&keys.call, problem);
        let in_expect =
            |problem| self.toml.mistake_in(keys.expect.as_ref().unwrap_or(&keys.call), problem);
        let call = CallLiteral::parse(keys.call.get_ref(), given).map_err(in_call)?;
        let written =
            keys.expect.as_ref().map(Spanned::get_ref).filter(|text| !text.trim().is_empty());
        let must_panic = written.is_some_and(|text| text.trim() == PANIC);
        let written = written.filter(|_| !must_panic);
        let expected =
            self.drop_invalid(written.map(|text| Literal::parse(text))).map_err(in_expect)?;
        let instance = self.instance(&call, expected.as_ref()).map_err(in_call)?;
        given
            .within(instance.type_arguments.clone())
            .map_err(|why| in_call(Problem::new(call.function_span.clone(), why)))?;

        let signature = &self.assignment.calls.functions[instance.function];
        let typed = |literal: &Literal, ty: &Type| {
            check(literal, &signature.concrete(ty, &instance), given)
                .map_err(|problem| problem.help(signature.reminder()))
        };
        let arguments = call.arguments.iter().zip(&signature.parameters);
        let arguments: Result<_, Problem> =
            arguments.map(|(literal, ty)| typed(literal, ty)).collect();
        let arguments = arguments.map_err(in_call)?;
        let expected = expected.map(|literal| typed(&literal, &signature.judged));
        Ok(Case {
            arguments,
            expected: self
                .drop_invalid(expected)
                .map_err(in_expect)?
                .or(must_panic.then(Value::panic)),
            must_panic,
            names_types: call.type_arguments.is_some(),
            origin: self.toml.origin(keys.call.span()),
            expect_span: keys.expect.as_ref().map(Spanned::span),
            instance,
        })
    }

    fn drop_invalid<T>(&self, expected: Option<Result<T, Problem>>) -> Result<Option<T>, Problem> {
        expected.filter(|it| it.is_ok() || self.on_invalid == OnInvalid::Refuse).transpose()
    }

    fn instance(
        &self,
        call: &CallLiteral,
        expected: Option<&Literal>,
    ) -> Result<Instance, Problem> {
        let problem = |message: String| Problem::new(call.function_span.clone(), message);
        let functions = &self.assignment.calls.functions;
        let Some(function) = functions.iter().position(|it| it.name == call.function) else {
            let help = match closest(&call.function, functions.iter().map(|it| it.name.as_str())) {
                Some(name) => format!("did you mean `{name}`?"),
                None => "add it to `functions` in assignment.toml".into(),
            };
            return Err(problem(format!("unknown function `{}`", call.function)).help(help));
        };
        let signature = &functions[function];
        let wrong_count = |wanted: usize, given: usize, noun: &str| {
            problem(format!("`{}` takes {}, not {given}", signature.name, count(wanted, noun)))
                .help(signature.reminder())
        };
        if call.arguments.len() != signature.parameters.len() {
            return Err(wrong_count(signature.parameters.len(), call.arguments.len(), "argument"));
        }
        let parameters = &signature.type_parameters;
        let type_arguments = match &call.type_arguments {
            Some(given) if given.len() == parameters.len() => given.clone(),
            Some(given) => return Err(wrong_count(parameters.len(), given.len(), "type argument")),
            None if parameters.is_empty() => Vec::new(),
            None => {
                let mut inference = Inference::new(&self.assignment.calls.given);
                inference.observe_all(&signature.parameters, &call.arguments);
                inference.observe_all([&signature.judged], expected);
                parameters.iter().map(|parameter| inference.argument(parameter)).collect()
            }
        };
        Ok(Instance { function, type_arguments })
    }
}
