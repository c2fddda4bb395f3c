//! A function that the manifest requires.

use quote::ToTokens;
use syn::spanned::Spanned;

use super::{Instance, Origin};
use crate::error::Problem;
use crate::value::Type;

pub struct Signature {
    pub name: String,
    /// As the manifest has it, from `fn` on.
    pub text: String,
    pub type_parameters: Vec<String>,
    pub parameters: Vec<Type>,
    pub result: Type,
    /// The `&mut` parameter that stands for the result, where nothing is returned.
    pub judged_parameter: Option<usize>,
    /// On one line, with the parameters named `a0`, `a1` and so on.
    pub declaration: String,
    pub origin: Origin,
}

impl Signature {
    pub fn parse(text: &str, origin: Origin) -> Result<Self, Problem> {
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
        let named = |problem: Problem| Problem {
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

        let mut parameters = Vec::new();
        for (index, input) in syntax.inputs.iter_mut().enumerate() {
            let syn::FnArg::Typed(typed) = input else {
                return Err(refuse(input, "it is a method"));
            };
            parameters.push(Type::from_syntax(&typed.ty, &type_parameters).map_err(named)?);
            let name = quote::format_ident!("a{index}");
            *typed.pat = syn::parse_quote!(#name);
        }
        let result = match &syntax.output {
            syn::ReturnType::Default => Type::Tuple(Vec::new()),
            syn::ReturnType::Type(_, ty) => {
                Type::from_syntax(ty, &type_parameters).map_err(named)?
            }
        };

        let mut mentioned = Vec::new();
        for ty in parameters.iter().chain([&result]) {
            ty.substitute(&mut |parameter| {
                mentioned.push(parameter.to_string());
                Type::Unknown
            });
        }
        if let Some(unused) = syntax
            .generics
            .type_params()
            .find(|parameter| !mentioned.contains(&parameter.ident.to_string()))
        {
            return Err(refuse(
                unused,
                "a type parameter must be part of a parameter or of the result",
            ));
        }

        let mutable: Vec<_> = (0..parameters.len())
            .filter(|&index| matches!(parameters[index], Type::Mut(_)))
            .collect();
        let judged_parameter = match mutable[..] {
            _ if result != Type::Tuple(Vec::new()) => None,
            [] => None,
            [only] => Some(only),
            _ => {
                return Err(refuse(
                    &syntax.ident,
                    "it returns nothing and has several `&mut` parameters",
                ));
            }
        };
        syntax.constness = None;
        Ok(Self {
            text: text[syntax.fn_token.span.byte_range().start..].trim().to_owned(),
            declaration: syntax.to_token_stream().to_string(),
            name,
            type_parameters,
            parameters,
            result,
            judged_parameter,
            origin,
        })
    }

    /// The type of a case's expected value.
    pub fn judged(&self) -> &Type {
        self.judged_parameter.map_or(&self.result, |index| &self.parameters[index])
    }

    /// `ty`, which is part of this signature, as it is in `instance`.
    pub fn concrete(&self, ty: &Type, instance: &Instance) -> Type {
        ty.substitute(&mut |parameter| {
            let index = self
                .type_parameters
                .iter()
                .position(|name| matches!(parameter, Type::Param(it) if it == name));
            index.map_or(Type::Unknown, |index| instance.type_arguments[index].clone())
        })
    }
}
