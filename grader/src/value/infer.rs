//! Infers a call's type arguments from its literals. Literals that disagree are
//! left for `check`, which can point at the one that is wrong.

use std::collections::BTreeMap;

use super::literal::Form;
use super::types::{Container, IntType};
use super::{Literal, Type};

const DEFAULT: Type = Type::Int(IntType::I32);

#[derive(Default)]
pub struct Inference {
    bound: BTreeMap<String, Type>,
}

impl Inference {
    /// Takes note that `literal` stands where `ty` is wanted.
    pub fn observe(&mut self, ty: &Type, literal: &Literal) {
        match (ty.pointee(), &literal.form) {
            (Type::Param(name), _) => {
                let known = self.bound.remove(name).unwrap_or(Type::Unknown);
                self.bound.insert(name.clone(), merge(known, natural_type(literal)));
            }
            (ty, Form::List(items)) => self.observe_all(ty.element().into_iter().cycle(), items),
            (Type::Tuple(types), Form::Tuple(items)) => self.observe_all(types, items),
            (Type::Std(_, of), Form::Set(members)) => {
                self.observe_all(of[..1].iter().cycle(), members)
            }
            (Type::Std(_, of), Form::Map(entries)) => {
                for (key, value) in entries {
                    self.observe_all(of, [key, value]);
                }
            }
            (ty, Form::Variant(name, fields)) => {
                self.observe_all(ty.variant(name).unwrap_or_default(), fields)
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
        self.bound.get(param).unwrap_or(&Type::Unknown).substitute(&mut |_| DEFAULT)
    }
}

fn natural_type(literal: &Literal) -> Type {
    fn common<'a>(items: impl IntoIterator<Item = &'a Literal>) -> Type {
        items.into_iter().map(natural_type).fold(Type::Unknown, merge)
    }
    match &literal.form {
        Form::Bool(_) => Type::Bool,
        Form::Int(_, ty) => ty.clone().unwrap_or(DEFAULT),
        Form::Float(_, ty) => ty.clone().unwrap_or(Type::F64),
        Form::Char(_) => Type::Char,
        Form::Str(_) => Type::String,
        Form::List(items) => Type::Std(Container::Vec, vec![common(items)]),
        Form::Tuple(items) => Type::Tuple(items.iter().map(natural_type).collect()),
        Form::Set(members) => Type::Std(Container::BTreeSet, vec![common(members)]),
        Form::Map(entries) => {
            let (keys, values): (Vec<_>, Vec<_>) =
                entries.iter().map(|(key, value)| (key, value)).unzip();
            Type::Std(Container::BTreeMap, vec![common(keys), common(values)])
        }
        Form::Variant(name, fields) => match name.as_str() {
            "Ok" => Type::Std(Container::Result, vec![common(fields), Type::Unknown]),
            "Err" => Type::Std(Container::Result, vec![Type::Unknown, common(fields)]),
            _ => Type::Std(Container::Option, vec![common(fields)]),
        },
    }
}

fn merge(known: Type, seen: Type) -> Type {
    let pairwise =
        |a: Vec<Type>, b: Vec<Type>| a.into_iter().zip(b).map(|(a, b)| merge(a, b)).collect();
    match (known, seen) {
        // `i32` and `f64` are only what a number is when nothing says otherwise.
        (Type::Unknown, seen)
        | (DEFAULT, seen @ (Type::Int(_) | Type::F32 | Type::F64))
        | (Type::F64, seen @ Type::F32) => seen,
        (Type::Tuple(a), Type::Tuple(b)) if a.len() == b.len() => Type::Tuple(pairwise(a, b)),
        (Type::Std(container, a), Type::Std(other, b)) if container == other => {
            Type::Std(container, pairwise(a, b))
        }
        (Type::Std(Container::BTreeSet, _), map @ Type::Std(Container::BTreeMap, _)) => map,
        (known, _) => known,
    }
}
