//! Parses the signature of a function that the manifest requires.

use std::collections::BTreeSet;

use quote::ToTokens;
use syn::spanned::Spanned;

use super::Origin;
use crate::model::error::Problem;
use crate::model::value::{GivenTypes, MAX_TUPLE_LENGTH, Scope, Type};

const USE_A_DRIVER: &str = "a function in a `driver` can call it; see the author's guide";

pub struct Signature {
    pub name: String,
    /// The signature as the manifest has it, from `fn` on.
    pub text: String,
    pub type_parameters: Vec<String>,
    /// The traits and types that the bounds of each type parameter name.
    #[cfg_attr(not(feature = "staff"), expect(dead_code))]
    pub bounds: Vec<BTreeSet<String>>,
    pub parameters: Vec<Type>,
    pub result: Type,
    /// The indexes of the `&mut` parameters whose values are judged after the call.
    pub judged_parameters: Vec<usize>,
    /// The type of a case's expected value.
    pub judged: Type,
    /// Whether the driver defines the function, and not the student.
    pub is_driven: bool,
    /// The signature after the name, on one line, with the parameters renamed to `a0`, `a1`, etc.
    pub after_name: String,
    pub origin: Origin,
}

/// A function with concrete types for its type parameters, so that it can be compiled and called.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Instance {
    pub function: usize,
    pub type_arguments: Vec<Type>,
}

impl Signature {
    pub fn parse(text: &str, origin: Origin, given: &GivenTypes) -> Result<Self, Problem> {
        let visible = |input: syn::parse::ParseStream| {
            input.parse::<syn::Visibility>()?;
            input.parse::<syn::Signature>()
        };
        let mut syntax = syn::parse::Parser::parse_str(visible, text).map_err(|error| {
            Problem::new(error.span().byte_range(), format!("this is not a signature: {error}"))
                .help(r#"one looks like "fn twice(x: i32) -> i32""#)
        })?;
        let name = syntax.ident.to_string();
        let refuse = |part: &dyn Spanned, why: &str| {
            Problem::new(part.span().byte_range(), format!("`{name}` can't be graded: {why}"))
        };
        let name_function = |problem: Problem| Problem {
            message: format!("`{name}` can't be graded: {}", problem.message),
            ..problem
        };

        if syntax.asyncness.is_some()
            || !matches!(syntax.safety, syn::Safety::Default)
            || syntax.abi.is_some()
        {
            return Err(refuse(&syntax, "it must not be `async`, `unsafe` or `extern`"));
        }
        if let Some(parameter) = syntax.generics.const_params().next() {
            return Err(refuse(parameter, "tests can't supply a const parameter"));
        }
        let type_parameters: Vec<_> =
            syntax.generics.type_params().map(|parameter| parameter.ident.to_string()).collect();

        let scope = Scope { parameters: &type_parameters, given };
        let convert = |syntax: &mut syn::Type| {
            let ty = Type::from_syntax(syntax, scope).map_err(name_function)?;
            given.within([ty.clone()]).map_err(|why| refuse(syntax, &why))?;
            Type::qualify(syntax, scope);
            Ok(ty)
        };
        let mut parameters = Vec::new();
        for (index, input) in syntax.inputs.iter_mut().enumerate() {
            let syn::FnArg::Typed(typed) = input else {
                return Err(refuse(input, "it is a method").help(USE_A_DRIVER));
            };
            parameters.push(convert(&mut typed.ty)?);
            let name = quote::format_ident!("a{index}");
            *typed.pat = syn::parse_quote!(#name);
        }
        let result = match &mut syntax.output {
            syn::ReturnType::Default => Type::Tuple(Vec::new()),
            syn::ReturnType::Type(_, ty) => convert(ty)?,
        };

        let is_mentioned = |name: String| {
            let parameter = Type::Param(name);
            parameters.iter().chain([&result]).any(|ty| ty.has(&|part| *part == parameter))
        };
        let unused = syntax.generics.type_params().find(|it| !is_mentioned(it.ident.to_string()));
        if let Some(unused) = unused {
            let why = "a type parameter must be part of a parameter or of the result";
            return Err(refuse(unused, why));
        }

        if parameters.iter().filter(|ty| matches!(ty, Type::Mut(_))).count() >= MAX_TUPLE_LENGTH {
            return Err(refuse(&syntax.ident, "it has too many `&mut` parameters"));
        }
        syntax.constness = None;
        let declaration = syntax.to_token_stream().to_string();
        let mut signature = Self {
            bounds: type_parameters.iter().map(|name| bounds(&syntax.generics, name)).collect(),
            judged: result.clone(),
            text: text[syntax.fn_token.span.byte_range().start..].trim().to_owned(),
            after_name: declaration.replacen(&format!("fn {name}"), "", 1),
            name,
            type_parameters,
            parameters,
            result,
            judged_parameters: Vec::new(),
            is_driven: false,
            origin,
        };
        if !signature.has_result() {
            signature.judge_mutable_arguments();
        }
        Ok(signature)
    }

    pub fn has_result(&self) -> bool {
        self.result != Type::Tuple(Vec::new())
    }

    /// Whether the function has `&mut` arguments that tests could check after the call, but don't.
    /// An argument can't be checked if the result may still borrow from it.
    pub fn has_unjudged_argument(&self) -> bool {
        self.judged_parameters.is_empty()
            && !self.result.has(&|part| matches!(part, Type::Ref(_) | Type::Mut(_)))
            && self.parameters.iter().any(|ty| matches!(ty, Type::Mut(_)))
    }

    /// Makes the `&mut` arguments part of the judged value. They follow the result, in a tuple if
    /// that makes several values. Returns false if there are none to add.
    pub fn judge_mutable_arguments(&mut self) -> bool {
        if !self.has_unjudged_argument() {
            return false;
        }
        self.judged_parameters = (0..self.parameters.len())
            .filter(|&index| matches!(self.parameters[index], Type::Mut(_)))
            .collect();
        let mut types = Vec::from_iter(self.has_result().then(|| self.result.clone()));
        types.extend(self.judged_parameters.iter().map(|&index| self.parameters[index].clone()));
        self.judged = if types.len() == 1 { types.remove(0) } else { Type::Tuple(types) };
        true
    }

    /// Fills in the type arguments of `instance` in `ty`, which is part of this signature.
    pub fn concrete(&self, ty: &Type, instance: &Instance) -> Type {
        ty.with(&self.type_parameters, &instance.type_arguments)
    }

    /// Returns the types of the arguments of a case of `instance`, and then of its expected value.
    pub fn case_types(&self, instance: &Instance) -> Vec<Type> {
        self.parameters.iter().chain([&self.judged]).map(|ty| self.concrete(ty, instance)).collect()
    }

    pub(super) fn reminder(&self) -> String {
        format!("the signature is `{}`", self.text)
    }
}

/// Returns the traits and types in the bounds of `parameter`, without modules or type parameters.
fn bounds(generics: &syn::Generics, parameter: &str) -> BTreeSet<String> {
    let inline = generics.type_params().filter(|it| it.ident == parameter);
    let mut text = Vec::from_iter(inline.map(|it| it.bounds.to_token_stream().to_string()));
    for predicate in generics.where_clause.iter().flat_map(|clause| &clause.predicates) {
        if let syn::WherePredicate::Type(it) = predicate
            && it.bounded_ty.to_token_stream().to_string() == parameter
        {
            text.push(it.bounds.to_token_stream().to_string());
        }
    }
    let is_type = |word: &&str| {
        (word.starts_with(char::is_uppercase) || Type::scalar(word).is_some())
            && generics.type_params().all(|it| it.ident != word)
    };
    let words = text.iter().flat_map(|it| it.split(|c: char| !c.is_alphanumeric() && c != '_'));
    words.filter(is_type).map(String::from).collect()
}
