//! The types that can cross between the grader and a submission.

use std::fmt;
use std::iter::zip;
use std::ops::RangeInclusive;
use std::sync::Arc;

use super::Int;

/// The longest tuple that the runtime can read and write.
pub const MAX_TUPLE_LENGTH: usize = 8;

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
    /// A struct or an enum of the assignment's, with its type arguments.
    Given(Arc<TypeName>, Vec<Type>),
    Param(String),
    /// The type hasn't been inferred yet.
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct TypeName {
    pub module: String,
    pub name: String,
    pub lifetimes: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Container {
    Vec,
    VecDeque,
    Box,
    Rc,
    Option,
    Result,
    HashSet,
    BTreeSet,
    HashMap,
    BTreeMap,
    /// `Ordering` contains nothing, but is listed here with the other types of `std`.
    Ordering,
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
        let unused_bits = 128 - self.bits;
        if self.name.starts_with('i') {
            (i128::MIN >> unused_bits).into()..=(i128::MAX >> unused_bits).into()
        } else {
            Int::Natural(0)..=Int::Natural(u128::MAX >> unused_bits)
        }
    }
}

impl Container {
    pub(super) fn named(name: &str, arguments: usize) -> Option<Self> {
        Some(match (name, arguments) {
            ("Vec", 1) => Self::Vec,
            ("VecDeque", 1) => Self::VecDeque,
            ("Box", 1) => Self::Box,
            ("Rc", 1) => Self::Rc,
            ("Ordering", 0) => Self::Ordering,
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
    /// A type parameter gets this type when nothing else decides it.
    pub const DEFAULT: Self = Self::Int(IntType::I32);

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

    /// Strips references and boxes, because a literal is written without them.
    pub fn pointee(&self) -> &Self {
        match self {
            Self::Ref(to) | Self::Mut(to) => to.pointee(),
            Self::Std(Container::Box | Container::Rc, to) => to[0].pointee(),
            _ => self,
        }
    }

    /// Returns the element type, if values of this type are written in square brackets.
    pub fn element(&self) -> Option<&Self> {
        match self {
            Self::Slice(element) | Self::Array(element, _) => Some(element),
            Self::Std(Container::Vec | Container::VecDeque, element) => Some(&element[0]),
            _ => None,
        }
    }

    /// Returns the types that this type is directly made from.
    pub fn parts(&self) -> &[Self] {
        match self {
            Self::Slice(of) | Self::Array(of, _) | Self::Ref(of) | Self::Mut(of) => {
                std::slice::from_ref(of)
            }
            Self::Tuple(of) | Self::Std(_, of) | Self::Given(_, of) => of,
            _ => &[],
        }
    }

    pub(super) fn size(&self) -> usize {
        1 + self.parts().iter().map(Self::size).sum::<usize>()
    }

    /// Whether this type, or any that it is made from, is `wanted`.
    pub fn has(&self, wanted: &impl Fn(&Self) -> bool) -> bool {
        wanted(self) || self.parts().iter().any(|part| part.has(wanted))
    }

    fn map(&self, mut change: impl FnMut(&Self) -> Self) -> Self {
        match self {
            Self::Slice(of) => Self::Slice(change(of).into()),
            Self::Array(of, length) => Self::Array(change(of).into(), *length),
            Self::Ref(to) => Self::Ref(change(to).into()),
            Self::Mut(to) => Self::Mut(change(to).into()),
            Self::Tuple(of) => Self::Tuple(of.iter().map(change).collect()),
            Self::Std(container, of) => Self::Std(*container, of.iter().map(change).collect()),
            Self::Given(named, of) => Self::Given(named.clone(), of.iter().map(change).collect()),
            _ => self.clone(),
        }
    }

    /// Returns this type with each type parameter and each unknown type passed through `fill`.
    pub fn substitute(&self, fill: &dyn Fn(&Self) -> Self) -> Self {
        match self {
            Self::Param(_) | Self::Unknown => fill(self),
            _ => self.map(|part| part.substitute(fill)),
        }
    }

    /// Returns this type with `arguments` in place of the type `parameters`.
    pub fn with(&self, parameters: &[String], arguments: &[Self]) -> Self {
        self.substitute(&|placeholder| {
            let place = parameters
                .iter()
                .position(|name| matches!(placeholder, Self::Param(it) if it == name));
            place.map_or(placeholder, |place| &arguments[place]).clone()
        })
    }

    /// Maps all types whose values are written alike in a test to one type. For example, `&[&str]`
    /// becomes `Vec<String>`.
    pub fn owned(&self) -> Self {
        match self.pointee().map(Self::owned) {
            Self::Str => Self::String,
            Self::Slice(of) => Self::Std(Container::Vec, vec![*of]),
            Self::Std(Container::VecDeque, of) => Self::Std(Container::Vec, of),
            Self::Std(Container::HashSet, of) => Self::Std(Container::BTreeSet, of),
            Self::Std(Container::HashMap, of) => Self::Std(Container::BTreeMap, of),
            other => other,
        }
    }

    /// Finds the arguments for `parameters` that make this type equal `other` in their owned forms.
    pub fn arguments_for(&self, parameters: &[String], other: &Self) -> Option<Vec<Self>> {
        fn counterpart<'a>(own: &Type, other: &'a Type, name: &str) -> Option<&'a Type> {
            match own {
                Type::Param(it) if it == name => Some(other),
                _ => zip(own.parts(), other.parts()).find_map(|(a, b)| counterpart(a, b, name)),
            }
        }
        let (own, other) = (self.owned(), other.owned());
        let argument =
            |name: &String| counterpart(&own, &other, name).unwrap_or(&Self::DEFAULT).clone();
        let arguments: Vec<_> = parameters.iter().map(argument).collect();
        (own.with(parameters, &arguments) == other).then_some(arguments)
    }

    /// Writes the type for generated code. That code imports nothing and leaks its arguments, so
    /// the assignment's types get full paths and every lifetime is `'static`.
    pub fn code(&self) -> String {
        self.render(true)
    }

    fn render(&self, is_code: bool) -> String {
        let mut parts: Vec<_> = self.parts().iter().map(|part| part.render(is_code)).collect();
        let (inside, lifetime) = (parts.join(", "), if is_code { "'static " } else { "" });
        match self {
            Self::Bool => "bool".into(),
            Self::Char => "char".into(),
            Self::Int(int) => int.name.into(),
            Self::F32 => "f32".into(),
            Self::F64 => "f64".into(),
            Self::String => "String".into(),
            Self::Str => "str".into(),
            Self::Slice(_) => format!("[{inside}]"),
            Self::Array(_, length) => format!("[{inside}; {length}]"),
            Self::Tuple(of) if of.len() == 1 => format!("({inside},)"),
            Self::Tuple(_) => format!("({inside})"),
            Self::Ref(_) => format!("&{lifetime}{inside}"),
            Self::Mut(_) => format!("&{lifetime}mut {inside}"),
            Self::Std(Container::Ordering, _) => "Ordering".into(),
            Self::Std(container, _) => format!("{container:?}<{inside}>"),
            Self::Given(named, _) if is_code => {
                parts.splice(..0, vec![lifetime.into(); named.lifetimes]);
                format!("crate::r#{}::{}<{}>", named.module, named.name, parts.join(", "))
            }
            Self::Given(named, of) if of.is_empty() => named.name.clone(),
            Self::Given(named, _) => format!("{}<{inside}>", named.name),
            Self::Param(name) => name.clone(),
            Self::Unknown => "_".into(),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.render(false))
    }
}
