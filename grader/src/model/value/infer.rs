//! Infers a call's type arguments from its literals. Literals that disagree are
//! left for `check`, which can point at the one that is wrong.

use std::collections::BTreeMap;

use super::literal::Form;
use super::types::Container;
use super::{GivenTypes, Literal, Type};

pub struct Inference<'g> {
    given: &'g GivenTypes,
    bindings: BTreeMap<String, Type>,
}

impl<'g> Inference<'g> {
    pub fn new(given: &'g GivenTypes) -> Self {
        Self { given, bindings: BTreeMap::new() }
    }

    /// Records that `literal` is written where a value of type `ty` is expected.
    pub fn observe(&mut self, ty: &Type, literal: &Literal) {
        match (ty.pointee(), &literal.form) {
            (Type::Param(name), _) => {
                let known = self.bindings.remove(name).unwrap_or(Type::Unknown);
                self.bindings.insert(name.clone(), merge(known, self.natural_type(literal)));
            }
            (ty, Form::List(items)) => self.observe_all(ty.element().into_iter().cycle(), items),
            (Type::Tuple(types), Form::Tuple(items)) => self.observe_all(types, items),
            (Type::Std(_, of), Form::Set(members)) => {
                self.observe_all(of.first().into_iter().cycle(), members)
            }
            (Type::Std(_, of), Form::Map(entries)) => {
                for (key, value) in entries {
                    self.observe_all(of, [key, value]);
                }
            }
            (ty, Form::Variant(path, fields)) => {
                let Some(variant) = self.given.variant(ty, path) else { return };
                self.observe_all(&variant.fields, fields);
            }
            (ty, Form::Record(path, fields)) => {
                let Some(variant) = self.given.variant(ty, path) else { return };
                for (name, ty) in variant.names.iter().flatten().zip(&variant.fields) {
                    let written = fields.iter().filter(|(written, _)| written == name);
                    self.observe_all([ty], written.map(|(_, literal)| literal));
                }
            }
            _ => {}
        }
    }

    pub fn observe_all<'a>(
        &mut self,
        types: impl IntoIterator<Item = &'a Type>,
        literals: impl IntoIterator<Item = &'a Literal>,
    ) {
        for (ty, literal) in types.into_iter().zip(literals) {
            self.observe(ty, literal);
        }
    }

    pub fn argument(&self, param: &str) -> Type {
        self.bindings.get(param).unwrap_or(&Type::Unknown).substitute(&|_| Type::DEFAULT)
    }

    fn common_type<'a>(&self, items: impl IntoIterator<Item = &'a Literal>) -> Type {
        items.into_iter().map(|item| self.natural_type(item)).fold(Type::Unknown, merge)
    }

    fn natural_type(&self, literal: &Literal) -> Type {
        match &literal.form {
            Form::Bool(_) => Type::Bool,
            Form::Int(_, ty) => ty.clone().unwrap_or(Type::DEFAULT),
            Form::Float(_, ty) => ty.clone().unwrap_or(Type::F64),
            Form::Char(_) => Type::Char,
            Form::Str(_) => Type::String,
            Form::List(items) => Type::Std(Container::Vec, vec![self.common_type(items)]),
            Form::Tuple(items) => {
                Type::Tuple(items.iter().map(|item| self.natural_type(item)).collect())
            }
            Form::Set(members) => Type::Std(Container::BTreeSet, vec![self.common_type(members)]),
            Form::Map(entries) => {
                let keys = self.common_type(entries.iter().map(|(key, _)| key));
                let values = self.common_type(entries.iter().map(|(_, value)| value));
                Type::Std(Container::BTreeMap, vec![keys, values])
            }
            Form::Variant(path, _) | Form::Record(path, _) => {
                let parameter = |name: &str| Type::Param(name.into());
                let of_std = [
                    Type::Std(Container::Option, vec![parameter("T")]),
                    Type::Std(Container::Result, vec![parameter("T"), parameter("E")]),
                ];
                let of_std = of_std.into_iter().find(|ty| self.given.variant(ty, path).is_some());
                let Some(ty) = of_std.or_else(|| self.given.type_of(path)) else {
                    return Type::Unknown;
                };
                let mut inner = Self::new(self.given);
                inner.observe(&ty, literal);
                ty.substitute(&|parameter| {
                    inner.bindings.get(&parameter.to_string()).cloned().unwrap_or(Type::Unknown)
                })
            }
        }
    }
}

fn merge(known: Type, seen: Type) -> Type {
    let pairwise =
        |a: Vec<Type>, b: Vec<Type>| a.into_iter().zip(b).map(|(a, b)| merge(a, b)).collect();
    match (known, seen) {
        // `i32` and `f64` are only the defaults for numbers, so a more specific type replaces them.
        (Type::Unknown, seen)
        | (Type::DEFAULT, seen @ (Type::Int(_) | Type::F32 | Type::F64))
        | (Type::F64, seen @ Type::F32) => seen,
        (Type::Tuple(a), Type::Tuple(b)) if a.len() == b.len() => Type::Tuple(pairwise(a, b)),
        (Type::Std(container, a), Type::Std(other, b)) if container == other => {
            Type::Std(container, pairwise(a, b))
        }
        (Type::Given(named, a), Type::Given(other, b)) if named == other => {
            Type::Given(named, pairwise(a, b))
        }
        (Type::Std(Container::BTreeSet, _), map @ Type::Std(Container::BTreeMap, _)) => map,
        (known, _) => known,
    }
}
