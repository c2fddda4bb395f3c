//! Writes a test's values as Rust expressions.

use std::collections::BTreeSet;

use quote::ToTokens;

use crate::assignment::CallTests;
use crate::model::value::{Commas, Container, Type, Value};

pub struct Expressions<'a> {
    calls: &'a CallTests,
    /// The names of the course's types that a test can write, since all their fields are `pub`.
    open: BTreeSet<String>,
    /// The names of those that derive `Debug` and `PartialEq`.
    comparable: BTreeSet<String>,
}

/// How long a temporary value lives that an expression borrows.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    /// In a `let`, even within tuples and arrays, it lives as long as the variable.
    Binding,
    Argument,
}

impl<'a> Expressions<'a> {
    pub fn new(calls: &'a CallTests) -> Self {
        let (mut open, mut comparable) = (BTreeSet::new(), BTreeSet::new());
        let files = calls.modules().filter_map(|module| syn::parse_file(&module.text).ok());
        for item in files.flat_map(|file| file.items) {
            let (name, attributes, is_open) = match item {
                syn::Item::Enum(it) => (it.ident, it.attrs, true),
                syn::Item::Struct(it) => {
                    let is_open =
                        it.fields.iter().all(|it| matches!(it.vis, syn::Visibility::Public(_)));
                    (it.ident, it.attrs, is_open)
                }
                _ => continue,
            };
            let named = |name: &str| {
                Vec::from_iter(attributes.iter().filter(|it| it.path().is_ident(name)))
            };
            let derived = String::from_iter(
                named("derive").iter().map(|it| it.to_token_stream().to_string()),
            );
            open.extend((is_open && named("non_exhaustive").is_empty()).then(|| name.to_string()));
            comparable.extend(
                (derived.contains("Debug") && derived.contains("PartialEq"))
                    .then(|| name.to_string()),
            );
        }
        Self { calls, open, comparable }
    }

    /// Whether `ty` is `wanted`, or holds such a type anywhere, even in a field.
    pub fn holds(&self, ty: &Type, wanted: impl Fn(&Type) -> bool) -> bool {
        let given = self.calls.given.within([ty.clone()]).unwrap_or_default();
        let mut fields =
            given.iter().flat_map(|it| self.calls.given.variants(it)).flat_map(|it| it.fields);
        ty.has(&wanted) || fields.any(|it| it.has(&wanted))
    }

    pub fn can_compare(&self, ty: &Type) -> bool {
        !self.holds(
            ty,
            |it| matches!(it, Type::Given(named, _) if !self.comparable.contains(&named.name)),
        )
    }

    /// Returns the right side of a `let` of type `ty`, unless a test can't make such a value.
    pub fn of(&self, value: &Value, ty: &Type) -> Option<String> {
        self.at(Place::Binding, value, ty)
    }

    fn at(&self, place: Place, value: &Value, ty: &Type) -> Option<String> {
        let argument = |value, ty| self.at(Place::Argument, value, ty);
        let list = |place, values: &[Value], ty| {
            let all = values.iter().map(|it| self.at(place, it, ty)).collect::<Option<Vec<_>>>()?;
            Some(format!("[{}]", Commas(&all)))
        };
        Some(match (value, ty) {
            (_, Type::Ref(to)) if **to == Type::Str => value.to_string(),
            (_, Type::Ref(to)) if place == Place::Binding || is_constant(to) => {
                format!("&{}", self.at(place, value, to)?)
            }
            (_, Type::Mut(to)) if place == Place::Binding && **to != Type::Str => {
                format!("&mut {}", self.at(place, value, to)?)
            }
            (_, Type::Ref(to)) => format!("&*Box::leak({})", self.boxed("Box", value, to)?),
            (_, Type::Mut(to)) => format!("Box::leak({})", self.boxed("Box", value, to)?),
            (_, Type::Std(pointer @ (Container::Box | Container::Rc), to)) => {
                self.boxed(&format!("{pointer:?}"), value, &to[0])?
            }
            (Value::Str(_), Type::String) => format!("String::from({value})"),
            (Value::Float(_), _) => match &*value.to_string() {
                "NaN" => format!("{ty}::NAN"),
                "inf" => format!("{ty}::INFINITY"),
                "-inf" => format!("{ty}::NEG_INFINITY"),
                number => number.into(),
            },
            (Value::List(items), Type::Slice(of) | Type::Array(of, _)) => list(place, items, of)?,
            (Value::List(items), Type::Std(Container::Vec, of)) => {
                format!("vec!{}", list(Place::Argument, items, &of[0])?)
            }
            (Value::List(items) | Value::Set(items), Type::Std(kind, of)) => {
                format!("{kind:?}::from({})", list(Place::Argument, items, &of[0])?)
            }
            (Value::Map(entries), Type::Std(kind, of)) => {
                let entry = |(key, value)| {
                    Some(format!("({}, {})", argument(key, &of[0])?, argument(value, &of[1])?))
                };
                let entries = entries
                    .iter()
                    .map(|(key, value)| entry((key, value)))
                    .collect::<Option<Vec<_>>>()?;
                format!("{kind:?}::from([{}])", Commas(&entries))
            }
            (Value::Tuple(items), Type::Tuple(types)) => tuple(
                &items
                    .iter()
                    .zip(types)
                    .map(|(it, ty)| self.at(place, it, ty))
                    .collect::<Option<Vec<_>>>()?,
            ),
            // Braces suit a variant with no field, whether it is declared as `A` or as `A()`.
            (Value::Variant(name, fields), Type::Given(..)) if fields.is_empty() => {
                self.fields(ty, name, fields).map(|_| format!("{name} {{}}"))?
            }
            (Value::Variant(name, fields), _) if fields.is_empty() => name.to_string(),
            (Value::Variant(name, fields), _) => {
                format!("{name}({})", Commas(&self.fields(ty, name, fields)?))
            }
            (Value::Record(record), _) => {
                let fields =
                    record.names.iter().zip(self.fields(ty, &record.name, &record.fields)?);
                let fields = Vec::from_iter(fields.map(|(name, value)| format!("{name}: {value}")));
                format!("{} {{ {} }}", record.name, Commas(&fields))
            }
            _ => value.to_string(),
        })
    }

    /// Puts a value behind a `pointer`, which is `Box` or `Rc`.
    fn boxed(&self, pointer: &str, value: &Value, to: &Type) -> Option<String> {
        let inside = self.at(Place::Argument, value, to)?;
        Some(match to {
            Type::Str | Type::Slice(_) => format!("{pointer}::<{to}>::from({inside})"),
            _ => format!("{pointer}::new({inside})"),
        })
    }

    fn fields(&self, ty: &Type, variant: &str, values: &[Value]) -> Option<Vec<String>> {
        if matches!(ty, Type::Given(named, _) if !self.open.contains(&named.name)) {
            return None;
        }
        let types = self.calls.given.variants(ty).into_iter().find(|it| it.name == variant)?.fields;
        values.iter().zip(&types).map(|(value, ty)| self.at(Place::Argument, value, ty)).collect()
    }
}

pub fn tuple(parts: &[String]) -> String {
    format!("({}{})", Commas(parts), if parts.len() == 1 { "," } else { "" })
}

/// Whether the compiler makes a constant of a borrowed literal of this type, which lives for ever.
fn is_constant(ty: &Type) -> bool {
    !ty.has(&|it| matches!(it, Type::String | Type::Mut(_) | Type::Std(..) | Type::Given(..)))
}
