//! The types that can cross between the grader and a submission.

use std::fmt;
use std::ops::RangeInclusive;

use syn::spanned::Spanned;

use super::{Commas, Int};
use crate::error::Problem;

/// The longest tuple that the runtime can read and write.
const LONGEST_TUPLE: usize = 8;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Type {
    Bool,
    Char,
    Int(IntType),
    F32,
    F64,
    String,
    Str,
    Slice(Box<Type>),
    Array(Box<Type>, usize),
    Tuple(Vec<Type>),
    Ref(Box<Type>),
    Mut(Box<Type>),
    Std(Container, Vec<Type>),
    /// A type parameter of a signature.
    Param(String),
    /// Not inferred yet.
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Container {
    Vec,
    VecDeque,
    Box,
    Option,
    Result,
    HashSet,
    BTreeSet,
    HashMap,
    BTreeMap,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct IntType {
    name: &'static str,
    bits: u32,
}

impl IntType {
    pub const I32: Self = Self { name: "i32", bits: 32 };
    pub const U8: Self = Self { name: "u8", bits: 8 };

    fn named(name: &str) -> Option<Self> {
        const NAMES: [&str; 12] = [
            "i8", "i16", "i32", "i64", "i128", "isize", "u8", "u16", "u32", "u64", "u128", "usize",
        ];
        let name = NAMES.into_iter().find(|known| *known == name)?;
        Some(Self { name, bits: name[1..].parse().unwrap_or(usize::BITS) })
    }

    pub fn range(self) -> RangeInclusive<Int> {
        let spare = 128 - self.bits;
        if self.name.starts_with('i') {
            (i128::MIN >> spare).into()..=(i128::MAX >> spare).into()
        } else {
            Int::Natural(0)..=Int::Natural(u128::MAX >> spare)
        }
    }
}

impl Container {
    fn named(name: &str, arguments: usize) -> Option<Self> {
        Some(match (name, arguments) {
            ("Vec", 1) => Self::Vec,
            ("VecDeque", 1) => Self::VecDeque,
            ("Box", 1) => Self::Box,
            ("Option", 1) => Self::Option,
            ("Result", 2) => Self::Result,
            ("HashSet", 1) => Self::HashSet,
            ("BTreeSet", 1) => Self::BTreeSet,
            ("HashMap", 2) => Self::HashMap,
            ("BTreeMap", 2) => Self::BTreeMap,
            _ => return None,
        })
    }
}

impl Type {
    pub fn scalar(name: &str) -> Option<Self> {
        Some(match name {
            "bool" => Self::Bool,
            "char" => Self::Char,
            "f32" => Self::F32,
            "f64" => Self::F64,
            "String" => Self::String,
            "str" => Self::Str,
            _ => Self::Int(IntType::named(name)?),
        })
    }

    /// `params` are the type parameters in scope.
    pub fn from_syntax(syntax: &syn::Type, params: &[String]) -> Result<Self, Problem> {
        let inner = |syntax: &syn::Type| Self::from_syntax(syntax, params);
        let unsupported = || {
            Problem::new(syntax.span().byte_range(), "tests can't pass or receive this type").help(
                "they can use numbers, bool, char, strings, slices, arrays, tuples of up to 8, \
                 references, Vec, VecDeque, Box, Option, Result, and std's maps and sets",
            )
        };
        Ok(match syntax {
            syn::Type::Paren(paren) => inner(&paren.elem)?,
            syn::Type::Slice(slice) => Self::Slice(inner(&slice.elem)?.into()),
            syn::Type::Reference(to) if to.mutability.is_some() => {
                Self::Mut(inner(&to.elem)?.into())
            }
            syn::Type::Reference(to) => Self::Ref(inner(&to.elem)?.into()),
            syn::Type::Tuple(tuple) if tuple.elems.len() <= LONGEST_TUPLE => {
                Self::Tuple(tuple.elems.iter().map(inner).collect::<Result<_, _>>()?)
            }
            syn::Type::Array(array) => {
                let syn::Expr::Lit(syn::ExprLit { lit: syn::Lit::Int(length), .. }) = &array.len
                else {
                    return Err(unsupported());
                };
                Self::Array(
                    inner(&array.elem)?.into(),
                    length.base10_parse().map_err(|_| unsupported())?,
                )
            }
            syn::Type::Path(path) if path.qself.is_none() => {
                let last = path.path.segments.last().ok_or_else(unsupported)?;
                let name = last.ident.to_string();
                let mut arguments = Vec::new();
                if let syn::PathArguments::AngleBracketed(angles) = &last.arguments {
                    for argument in &angles.args {
                        let syn::GenericArgument::Type(argument) = argument else {
                            return Err(unsupported());
                        };
                        arguments.push(inner(argument)?);
                    }
                }
                if let Some(container) = Container::named(&name, arguments.len()) {
                    Self::Std(container, arguments)
                } else if !arguments.is_empty() {
                    return Err(unsupported());
                } else if params.contains(&name) {
                    Self::Param(name)
                } else {
                    Self::scalar(&name).ok_or_else(unsupported)?
                }
            }
            _ => return Err(unsupported()),
        })
    }

    /// What a literal has to supply: references and boxes aren't written.
    pub fn pointee(&self) -> &Self {
        match self {
            Self::Ref(to) | Self::Mut(to) => to.pointee(),
            Self::Std(Container::Box, to) => to[0].pointee(),
            _ => self,
        }
    }

    /// The element type, if this is written in square brackets.
    pub fn element(&self) -> Option<&Self> {
        match self {
            Self::Slice(element) | Self::Array(element, _) => Some(element),
            Self::Std(Container::Vec | Container::VecDeque, element) => Some(&element[0]),
            _ => None,
        }
    }

    /// The fields of this type's variant `name`.
    pub fn variant(&self, name: &str) -> Option<&[Self]> {
        match (self, name) {
            (Self::Std(Container::Option, _), "None") => Some(&[]),
            (Self::Std(Container::Option, of), "Some")
            | (Self::Std(Container::Result, of), "Ok") => Some(&of[..1]),
            (Self::Std(Container::Result, of), "Err") => Some(&of[1..]),
            _ => None,
        }
    }

    /// The same type with each type parameter and unknown passed through `fill`.
    pub fn substitute(&self, fill: &mut impl FnMut(&Self) -> Self) -> Self {
        match self {
            Self::Param(_) | Self::Unknown => fill(self),
            Self::Slice(of) => Self::Slice(of.substitute(fill).into()),
            Self::Array(of, length) => Self::Array(of.substitute(fill).into(), *length),
            Self::Ref(to) => Self::Ref(to.substitute(fill).into()),
            Self::Mut(to) => Self::Mut(to.substitute(fill).into()),
            Self::Tuple(of) => Self::Tuple(of.iter().map(|ty| ty.substitute(fill)).collect()),
            Self::Std(container, of) => {
                Self::Std(*container, of.iter().map(|ty| ty.substitute(fill)).collect())
            }
            _ => self.clone(),
        }
    }
}

/// As Rust writes it.
impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Bool => f.write_str("bool"),
            Self::Char => f.write_str("char"),
            Self::Int(int) => f.write_str(int.name),
            Self::F32 => f.write_str("f32"),
            Self::F64 => f.write_str("f64"),
            Self::String => f.write_str("String"),
            Self::Str => f.write_str("str"),
            Self::Slice(of) => write!(f, "[{of}]"),
            Self::Array(of, length) => write!(f, "[{of}; {length}]"),
            Self::Tuple(of) if of.len() == 1 => write!(f, "({},)", of[0]),
            Self::Tuple(of) => write!(f, "({})", Commas(of)),
            Self::Ref(to) => write!(f, "&{to}"),
            Self::Mut(to) => write!(f, "&mut {to}"),
            Self::Std(container, of) => write!(f, "{container:?}<{}>", Commas(of)),
            Self::Param(name) => f.write_str(name),
            Self::Unknown => f.write_str("_"),
        }
    }
}
