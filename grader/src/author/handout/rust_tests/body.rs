//! Writes the statements of one `#[test]`. A function here returns `None` for a case that plain
//! Rust can't make or judge.

use super::expression::{Expressions, tuple};
use crate::assignment::{CallTest, CallTests, Case, Routine, Signature};
use crate::author::crate_root::identifier;
use crate::model::value::{Commas, Container, Type};

/// The test's own variables, which no parameter's name may hide.
const TAKEN: [&str; 4] = ["actual", "expected", "result", "calls"];

pub struct BodyWriter<'a> {
    pub calls: &'a CallTests,
    pub expressions: &'a Expressions<'a>,
    pub test: &'a CallTest,
}

impl BodyWriter<'_> {
    fn signature(&self) -> &Signature {
        &self.calls.functions[self.test.function]
    }

    fn judged(&self, case: &Case) -> Type {
        self.signature().concrete(&self.signature().judged, &case.instance)
    }

    pub fn of_case(&self, case: &Case) -> Option<Vec<String>> {
        let mut lines = self.call(case)?;
        if case.must_panic {
            return Some(lines);
        }
        match self.checker(case) {
            Some((path, parameters)) => {
                lines.push(format!(
                    "{path}({}).unwrap();",
                    Commas(&self.checked_values(case, parameters)?)
                ));
            }
            None => lines.extend(self.comparison(case)?),
        }
        Some(lines)
    }

    /// Writes a test whose checker gets a list with all the cases.
    pub fn of_all_cases(&self) -> Option<Vec<String>> {
        let (path, [list]) = self.checker(self.test.cases.first()?)? else { return None };
        let (call, mut lines) =
            (list.pointee().element()?, vec!["let mut calls = Vec::new();".to_owned()]);
        for case in &self.test.cases {
            lines.extend(self.call(case).filter(|_| !case.must_panic)?);
            lines.push(format!(
                "let call: {call} = {};",
                tuple(&self.checked_values(case, call.parts())?)
            ));
            lines.push("calls.push(call);".into());
        }
        let all = Type::Std(Container::Vec, vec![call.clone()]);
        lines.push(format!("{path}({}).unwrap();", converted("calls", &all, list)?));
        Some(lines)
    }

    /// Makes the arguments and the call, and leaves what is judged in `actual`.
    fn call(&self, case: &Case) -> Option<Vec<String>> {
        let (signature, mut lines) = (self.signature(), Vec::new());
        let (names, types) = (parameter_names(signature), signature.case_types(&case.instance));
        for ((name, ty), value) in names.iter().zip(&types).zip(&case.arguments) {
            lines.push(format!("let {name}: {ty} = {};", self.expressions.of(value, ty)?));
        }
        let driver = self.calls.driver.as_ref().filter(|_| signature.is_driven);
        let module = identifier(driver.map_or(&self.calls.module, |it| &it.name));
        let call = format!("{module}::{}({})", signature.name, Commas(&names));
        let result = signature.concrete(&signature.result, &case.instance);
        if case.must_panic {
            lines.push(format!("assert_panics(|| {{ let _: {result} = {call}; }});"));
        } else if signature.judged_parameters.is_empty() {
            lines.push(format!("let actual: {result} = {call};"));
        } else {
            lines.push(format!("let result: {result} = {call};"));
            let mut judged = Vec::from_iter(signature.has_result().then(|| "result".to_owned()));
            judged.extend(signature.judged_parameters.iter().map(|&it| names[it].clone()));
            lines.push(format!(
                "let actual = {};",
                if let [only] = &judged[..] { only.clone() } else { tuple(&judged) }
            ));
        }
        Some(lines)
    }

    fn comparison(&self, case: &Case) -> Option<[String; 2]> {
        let (ty, comparison) = (self.judged(case), self.test.comparison);
        let expected = self
            .expressions
            .of(case.expected.as_ref()?, &ty)
            .filter(|_| self.expressions.can_compare(&ty))?;
        let is_unordered = comparison.unordered && ty.pointee().element().is_some();
        let is_hashed =
            |it: &Type| matches!(it, Type::Std(Container::HashMap | Container::HashSet, _));
        let assertion = match self.expressions.holds(&ty, |it| matches!(it, Type::F32 | Type::F64))
        {
            // Floats are compared as they are printed, which needs a fixed order.
            true if is_unordered || self.expressions.holds(&ty, is_hashed) => return None,
            true => format!(
                "assert_close(actual, expected, {:?}, {:?});",
                comparison.tolerance, comparison.absolute_tolerance
            ),
            false if is_unordered => "assert_same_elements(actual.iter(), expected.iter());".into(),
            false => "assert_eq!(actual, expected);".into(),
        };
        Some([format!("let expected: {ty} = {expected};"), assertion])
    }

    fn checker(&self, case: &Case) -> Option<(&str, &[Type])> {
        match self.test.checker.as_ref()?.routines.get(&case.instance)? {
            Routine::Checker { path, parameters } => Some((path, parameters)),
            Routine::Generator { .. } => None,
        }
    }

    /// Returns the arguments, the result and any expected value, as a checker takes them.
    fn checked_values(&self, case: &Case, types: &[Type]) -> Option<Vec<String>> {
        let (of_arguments, [of_result, of_expected @ ..]) =
            types.split_at_checked(case.arguments.len())?
        else {
            return None;
        };
        let literal = |(value, ty)| self.expressions.of(value, ty);
        let (before, after) =
            (case.arguments.iter().zip(of_arguments), case.expected.iter().zip(of_expected));
        let actual = converted("actual", &self.judged(case), of_result);
        before.map(literal).chain([actual]).chain(after.map(literal)).collect()
    }
}

/// Returns the variable `name`, which is of type `from`, as the type `to`.
fn converted(name: &str, from: &Type, to: &Type) -> Option<String> {
    let lends = |owner: &Type, borrowed: &Type| match (owner, borrowed) {
        (Type::String, Type::Ref(to)) => **to == Type::Str,
        (Type::Std(Container::Vec, of), Type::Ref(to)) => **to == Type::Slice(of[0].clone().into()),
        _ => false,
    };
    match (from, to) {
        _ if from == to => Some(name.into()),
        (Type::Mut(owner), _) if lends(owner, to) || *to == Type::Ref(owner.clone()) => {
            Some(format!("&*{name}"))
        }
        _ if lends(from, to) || *to == Type::Ref(from.clone().into()) => Some(format!("&{name}")),
        (Type::Std(Container::Option, of), Type::Std(Container::Option, to))
            if lends(&of[0], &to[0]) =>
        {
            Some(format!("{name}.as_deref()"))
        }
        _ => None,
    }
}

fn parameter_names(signature: &Signature) -> Vec<String> {
    let inputs =
        syn::parse_str::<syn::Signature>(&signature.text).into_iter().flat_map(|it| it.inputs);
    let mut names = inputs.map(|input| match input {
        syn::FnArg::Typed(typed) => match *typed.pat {
            syn::Pat::Ident(it) => {
                Some(it.ident.to_string()).filter(|it| !TAKEN.contains(&it.as_str()))
            }
            _ => None,
        },
        syn::FnArg::Receiver(_) => None,
    });
    (1..=signature.parameters.len())
        .map(|it| names.next().flatten().unwrap_or(format!("argument{it}")))
        .collect()
}
