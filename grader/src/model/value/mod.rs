//! Defines the one form that a value has, whether it is written in a test, sent to a worker,
//! compared or shown.

mod check;
mod compare;
mod given;
mod infer;
mod literal;
mod syntax;
#[cfg(test)]
mod tests;
mod types;
pub mod wire;

use std::cmp::Ordering;
use std::fmt;

pub use check::check;
pub use compare::{Comparison, ListDifference};
pub use given::{GivenTypes, Variant};
pub use infer::Inference;
pub use literal::{CallLiteral, Literal};
pub use syntax::Scope;
pub use types::{Container, MAX_TUPLE_LENGTH, Type};

/// A value may nest this deep, so code that walks a value may recurse this far.
pub const MAX_DEPTH: usize = 128;
/// A test's results may hold this many numbers, strings, lists and so on in total.
pub const MAX_PARTS: usize = 2_000_000;

pub const PANIC: &str = "panic";

/// Sets and maps are kept sorted, so that equal values look alike.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Value {
    Bool(bool),
    Int(Int),
    Float(Float),
    Char(char),
    Str(String),
    List(Vec<Value>),
    Tuple(Vec<Value>),
    Set(Vec<Value>),
    Map(Vec<(Value, Value)>),
    Variant(Box<str>, Vec<Value>),
    Record(Box<RecordValue>),
}

/// A struct or a variant whose fields have names.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct RecordValue {
    pub name: String,
    pub names: Vec<String>,
    pub fields: Vec<Value>,
}

/// An integer with the range of both `i128` and `u128`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Int {
    Negative(i128),
    Natural(u128),
}

#[derive(Clone, Copy, Debug)]
pub enum Float {
    Single(f32),
    Double(f64),
}

impl Value {
    /// Returns the expected value of a call that must panic. It is shown as `panic`.
    pub fn panic() -> Self {
        Self::Variant(PANIC.into(), Vec::new())
    }

    /// Returns a size that is roughly in proportion to the value's memory.
    pub fn size(&self) -> usize {
        1 + match self {
            Self::Str(text) => text.len() / size_of::<Self>(),
            Self::List(parts) | Self::Tuple(parts) | Self::Set(parts) => {
                parts.iter().map(Self::size).sum()
            }
            Self::Variant(name, fields) => {
                name.len() / size_of::<Self>() + fields.iter().map(Self::size).sum::<usize>()
            }
            Self::Record(record) => {
                let names: usize = record.names.iter().chain([&record.name]).map(String::len).sum();
                names / size_of::<Self>() + record.fields.iter().map(Self::size).sum::<usize>()
            }
            Self::Map(entries) => {
                entries.iter().map(|(key, value)| key.size() + value.size()).sum()
            }
            _ => 0,
        }
    }

    pub fn set(mut members: Vec<Value>) -> Self {
        members.sort();
        Self::Set(members)
    }

    pub fn map(mut entries: Vec<(Value, Value)>) -> Self {
        entries.sort();
        Self::Map(entries)
    }
}

impl From<i128> for Int {
    fn from(number: i128) -> Self {
        u128::try_from(number).map_or(Self::Negative(number), Self::Natural)
    }
}

impl Float {
    fn widen(self) -> f64 {
        match self {
            Self::Single(number) => number.into(),
            Self::Double(number) => number,
        }
    }
}

/// This total order is for sorting. All NaNs are equal in it, and come last.
impl Ord for Float {
    fn cmp(&self, other: &Self) -> Ordering {
        let (a, b) = (self.widen(), other.widen());
        a.partial_cmp(&b).unwrap_or_else(|| a.is_nan().cmp(&b.is_nan()))
    }
}

impl PartialOrd for Float {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Float {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Float {}

/// Writes the value on one line, in the notation of test files.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Bool(truth) => write!(f, "{truth}"),
            Self::Int(Int::Negative(number)) => write!(f, "{number}"),
            Self::Int(Int::Natural(number)) => write!(f, "{number}"),
            Self::Float(Float::Single(number)) => write!(f, "{number:?}"),
            Self::Float(Float::Double(number)) => write!(f, "{number:?}"),
            Self::Char(character) => write!(f, "{character:?}"),
            Self::Str(text) => write!(f, "{text:?}"),
            Self::List(items) => write!(f, "[{}]", Commas(items)),
            Self::Tuple(items) if items.len() == 1 => write!(f, "({},)", items[0]),
            Self::Tuple(items) => write!(f, "({})", Commas(items)),
            Self::Set(members) => write!(f, "{{{}}}", Commas(members)),
            Self::Map(entries) => {
                let entries: Vec<_> =
                    entries.iter().map(|(key, value)| format!("{key}: {value}")).collect();
                write!(f, "{{{}}}", Commas(&entries))
            }
            Self::Variant(name, fields) if fields.is_empty() => write!(f, "{name}"),
            Self::Variant(name, fields) => write!(f, "{name}({})", Commas(fields)),
            Self::Record(record) if record.fields.is_empty() => write!(f, "{} {{}}", record.name),
            Self::Record(record) => {
                let fields = record.names.iter().zip(&record.fields);
                let fields: Vec<_> =
                    fields.map(|(name, value)| format!("{name}: {value}")).collect();
                write!(f, "{} {{ {} }}", record.name, Commas(&fields))
            }
        }
    }
}

pub struct Commas<'a, T>(pub &'a [T]);

impl<T: fmt::Display> fmt::Display for Commas<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for (index, item) in self.0.iter().enumerate() {
            if index > 0 {
                f.write_str(", ")?;
            }
            item.fmt(f)?;
        }
        Ok(())
    }
}
