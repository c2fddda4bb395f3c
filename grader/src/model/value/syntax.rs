//! Reads types from Rust syntax, both in signatures and in the definitions of a course's modules.

use syn::spanned::Spanned;

use super::given::{Definition, GivenTypes, Shape, Variant};
use super::types::{Container, MAX_TUPLE_LENGTH, Type, TypeName};
use crate::model::error::Problem;

/// The names that a type may use, besides the types of `std`.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub parameters: &'a [String],
    pub given: &'a GivenTypes,
}

impl Type {
    pub fn from_syntax(syntax: &syn::Type, scope: Scope) -> Result<Self, Problem> {
        let inner = |syntax: &syn::Type| Self::from_syntax(syntax, scope);
        let unsupported = || {
            Problem::new(syntax.span().byte_range(), "tests can't pass or receive this type").help(
                "they can use numbers, bool, char, strings, slices, arrays, tuples of up to 8, \
                 references, Vec, VecDeque, Box, Rc, Option, Result, Ordering, std's maps and sets, and the \
                 `pub` structs and enums of a support module; a `driver` can pass anything else",
            )
        };
        Ok(match syntax {
            syn::Type::Paren(paren) => inner(&paren.elem)?,
            syn::Type::Slice(slice) => Self::Slice(inner(&slice.elem)?.into()),
            syn::Type::Reference(to) if to.mutability.is_some() => {
                Self::Mut(inner(&to.elem)?.into())
            }
            syn::Type::Reference(to) => Self::Ref(inner(&to.elem)?.into()),
            syn::Type::Tuple(tuple) if tuple.elems.len() <= MAX_TUPLE_LENGTH => {
                Self::Tuple(tuple.elems.iter().map(inner).collect::<Result<_, _>>()?)
            }
            syn::Type::Array(array) => {
                let length = scope.given.length(&array.len).ok_or_else(|| {
                    Problem::new(array.len.span().byte_range(), "tests can't tell this length")
                        .help("write a number, or a support module's constant that is one")
                })?;
                Self::Array(inner(&array.elem)?.into(), length)
            }
            syn::Type::Path(path) if path.qself.is_none() => {
                let last = path.path.segments.last().ok_or_else(unsupported)?;
                let name = last.ident.to_string();
                let mut arguments = Vec::new();
                if let syn::PathArguments::AngleBracketed(angles) = &last.arguments {
                    for argument in &angles.args {
                        match argument {
                            syn::GenericArgument::Type(argument) => {
                                arguments.push(inner(argument)?)
                            }
                            syn::GenericArgument::Lifetime(_) => {}
                            _ => return Err(unsupported()),
                        }
                    }
                }
                if arguments.is_empty() && scope.parameters.contains(&name) {
                    Self::Param(name)
                } else if let Some(definition) = scope.given.find(&path.path, arguments.len()) {
                    match &definition.shape {
                        Shape::Alias(ty) => ty.with(&definition.parameters, &arguments),
                        _ => Self::Given(definition.named.clone().into(), arguments),
                    }
                } else if let Some(container) = Container::named(&name, arguments.len()) {
                    Self::Std(container, arguments)
                } else {
                    Self::scalar(&name).filter(|_| arguments.is_empty()).ok_or_else(unsupported)?
                }
            }
            _ => return Err(unsupported()),
        })
    }

    /// Gives each of the assignment's types in `syntax` its whole path, so that it needs no import.
    pub fn qualify(syntax: &mut syn::Type, scope: Scope) {
        match syntax {
            syn::Type::Paren(syn::TypeParen { elem, .. })
            | syn::Type::Slice(syn::TypeSlice { elem, .. })
            | syn::Type::Reference(syn::TypeReference { elem, .. }) => Self::qualify(elem, scope),
            syn::Type::Array(array) => {
                Self::qualify(&mut array.elem, scope);
                if let Some(length) = scope.given.length(&array.len) {
                    array.len = syn::parse_quote!(#length);
                }
            }
            syn::Type::Tuple(tuple) => {
                tuple.elems.iter_mut().for_each(|ty| Self::qualify(ty, scope))
            }
            syn::Type::Path(syn::TypePath { path, .. }) => {
                let Some(mut last) = path.segments.last().cloned() else { return };
                let mut count = 0;
                if let syn::PathArguments::AngleBracketed(angles) = &mut last.arguments {
                    for argument in &mut angles.args {
                        if let syn::GenericArgument::Type(argument) = argument {
                            Self::qualify(argument, scope);
                            count += 1;
                        }
                    }
                }
                let is_parameter = scope.parameters.iter().any(|name| last.ident == name);
                if let Some(definition) = scope.given.find(path, count).filter(|_| !is_parameter) {
                    let module = quote::format_ident!("r#{}", definition.named.module);
                    *path = syn::parse_quote!(crate::#module::#last);
                } else if let Some(own) = path.segments.last_mut() {
                    *own = last;
                }
            }
            _ => {}
        }
    }
}

impl GivenTypes {
    /// Reads the definitions from each module's name and text. A module that doesn't parse is
    /// skipped, since the compiler will report the error.
    pub fn read<'a>(modules: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let mut given = Self::default();
        let mut items = Vec::new();
        for (module, text) in modules {
            // Parsing is slow in a debug build, and most support modules have only functions.
            let has_types =
                ["struct", "enum", "type", "const"].iter().any(|word| text.contains(word));
            let file = has_types.then(|| syn::parse_file(text).ok()).flatten();
            for item in file.into_iter().flat_map(|file| file.items) {
                if let syn::Item::Const(constant) = &item {
                    let length = given.length(&constant.expr);
                    given.lengths.extend(length.map(|length| (constant.ident.to_string(), length)));
                } else if let Some(definition) = Definition::declare(module, &item) {
                    given.definitions.push(definition);
                    items.push(item);
                }
            }
        }
        // An alias may use a later alias, and a field any alias, so this takes several passes.
        let aliases = items.iter().filter(|item| matches!(item, syn::Item::Type(_))).count();
        for _ in 0..=aliases {
            for (index, item) in items.iter().enumerate() {
                let shape = given.definitions[index].shape_of(item, &given);
                given.definitions[index].shape = shape.unwrap_or_else(Shape::Unusable);
            }
        }
        given
    }

    /// Evaluates an array's length, which may be a number, a constant, or a product of those.
    fn length(&self, expression: &syn::Expr) -> Option<usize> {
        match expression {
            syn::Expr::Lit(syn::ExprLit { lit: syn::Lit::Int(number), .. }) => {
                number.base10_parse().ok()
            }
            syn::Expr::Path(it) => {
                self.lengths.get(&it.path.segments.last()?.ident.to_string()).copied()
            }
            syn::Expr::Binary(it) if matches!(it.op, syn::BinOp::Mul(_)) => {
                self.length(&it.left)?.checked_mul(self.length(&it.right)?)
            }
            _ => None,
        }
    }

    /// Finds the definition that `path` names and that takes this many type `arguments`.
    fn find(&self, path: &syn::Path, arguments: usize) -> Option<&Definition> {
        let mut segments = path.segments.iter().rev().map(|segment| segment.ident.to_string());
        let (name, module) = (segments.next()?, segments.next());
        self.definitions.iter().find(|it| {
            it.named.name == name
                && it.parameters.len() == arguments
                && module.as_ref().is_none_or(|module| *module == it.named.module)
        })
    }
}

impl Definition {
    /// Makes a definition with a name but no shape yet, so that other definitions can refer to it.
    fn declare(module: &str, item: &syn::Item) -> Option<Self> {
        let (name, generics) = match item {
            syn::Item::Struct(it) => (&it.ident, &it.generics),
            syn::Item::Enum(it) => (&it.ident, &it.generics),
            syn::Item::Type(it) => (&it.ident, &it.generics),
            _ => return None,
        };
        generics.const_params().next().is_none().then(|| Self {
            named: TypeName {
                module: module.to_owned(),
                name: name.to_string(),
                lifetimes: generics.lifetimes().count(),
            },
            parameters: generics.type_params().map(|it| it.ident.to_string()).collect(),
            shape: Shape::Unusable(format!("`{name}` stands for itself")),
        })
    }

    fn shape_of(&self, item: &syn::Item, given: &GivenTypes) -> Result<Shape, String> {
        let (own, parameters) =
            (&self.named.name, [&self.parameters[..], &["Self".into()]].concat());
        let convert = |ty: &syn::Type| {
            let converted = Type::from_syntax(ty, Scope { parameters: &parameters, given });
            converted.map(|ty| ty.with(&["Self".into()], &[self.own_type()])).map_err(|_| {
                let written = ty.span().source_text().unwrap_or_default();
                format!("`{own}` holds `{written}`, which tests can't pass or receive")
            })
        };
        let variant = |name: String, fields: &syn::Fields| {
            let names = fields.iter().flat_map(|field| &field.ident).map(ToString::to_string);
            let names = matches!(fields, syn::Fields::Named(_)).then(|| names.collect());
            let types: Result<_, String> = fields.iter().map(|field| convert(&field.ty)).collect();
            Ok(Variant { name, names, fields: types? })
        };
        match item {
            syn::Item::Type(alias) => convert(&alias.ty).map(Shape::Alias),
            syn::Item::Struct(it) => {
                variant(own.clone(), &it.fields).map(|it| Shape::Variants(vec![it]))
            }
            syn::Item::Enum(it) => {
                let read = |it: &syn::Variant| variant(format!("{own}::{}", it.ident), &it.fields);
                it.variants.iter().map(read).collect::<Result<_, _>>().map(Shape::Variants)
            }
            _ => Ok(Shape::Variants(Vec::new())),
        }
    }
}
