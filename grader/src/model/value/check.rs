//! Turns a literal into a value of a given type, or says why it isn't of that type.

use super::literal::Form;
use super::types::Container::{BTreeMap, BTreeSet, HashMap, HashSet};
use super::{Commas, Float, GivenTypes, Literal, RecordValue, Type, Value, Variant};
use crate::model::error::Problem;
use crate::model::text::count;

pub fn check(literal: &Literal, ty: &Type, given: &GivenTypes) -> Result<Value, Problem> {
    let check = |literal: &Literal, ty: &Type| check(literal, ty, given);
    let ty = ty.pointee();
    let problem = |message: String| Problem::new(literal.span.clone(), message);
    let mismatch = || problem(format!("expected `{ty}`, found {}", describe(&literal.form)));
    let each = |items: &[Literal], ty: &Type| {
        items.iter().map(|item| check(item, ty)).collect::<Result<Vec<_>, _>>()
    };
    let pairwise = |items: &[Literal], types: &[Type]| {
        items.iter().zip(types).map(|(item, ty)| check(item, ty)).collect::<Result<Vec<_>, _>>()
    };
    let float = |digits: &str| match ty {
        Type::F32 => digits.parse().map(Float::Single),
        _ => digits.parse().map(Float::Double),
    };
    let value = match (&literal.form, ty) {
        (Form::Int(_, Some(suffix)) | Form::Float(_, Some(suffix)), _) if suffix != ty => {
            return Err(mismatch());
        }
        (Form::Bool(truth), Type::Bool) => Value::Bool(*truth),
        (Form::Char(character), Type::Char) => Value::Char(*character),
        (Form::Str(text), Type::String | Type::Str) => Value::Str(text.clone()),
        (Form::Int(number, _), Type::Int(int)) if int.range().contains(number) => {
            Value::Int(*number)
        }
        (Form::Int(..), Type::Int(_)) => {
            return Err(problem(format!("this number doesn't fit in `{ty}`")));
        }
        (Form::Int(number, _), Type::F32 | Type::F64) => {
            Value::Float(float(&Value::Int(*number).to_string()).map_err(|_| mismatch())?)
        }
        (Form::Float(digits, _), Type::F32 | Type::F64) => {
            Value::Float(float(digits).map_err(|_| problem("this is not a number".into()))?)
        }
        (Form::List(items), Type::Array(_, length)) if items.len() != *length => {
            return Err(mismatch());
        }
        (Form::List(items), _) => Value::List(each(items, ty.element().ok_or_else(mismatch)?)?),
        (Form::Tuple(items), Type::Tuple(types)) if items.len() == types.len() => {
            Value::Tuple(pairwise(items, types)?)
        }
        (Form::Set(members), Type::Std(HashSet | BTreeSet, of)) => {
            Value::set(each(members, &of[0])?)
        }
        (Form::Set(members), Type::Std(HashMap | BTreeMap, _)) if members.is_empty() => {
            Value::Map(Vec::new())
        }
        (Form::Map(entries), Type::Std(HashMap | BTreeMap, of)) => {
            let entry = |(key, value): &(Literal, Literal)| {
                Ok((check(key, &of[0])?, check(value, &of[1])?))
            };
            Value::map(entries.iter().map(entry).collect::<Result<_, _>>()?)
        }
        (Form::Variant(path, _) | Form::Record(path, _), _) => {
            let variant = given.variant(ty, path).ok_or_else(|| match &given.variants(ty)[..] {
                [] => mismatch(),
                all => {
                    let names: Vec<_> = all.iter().map(|variant| variant.name.as_str()).collect();
                    problem(format!("expected one of {}", names.join(", ")))
                }
            })?;
            let wrong_fields =
                || problem(format!("expected the fields of `{}`", outline(&variant)));
            match (&literal.form, &variant.names) {
                (Form::Variant(_, fields), None) if fields.len() == variant.fields.len() => {
                    Value::Variant(variant.name.as_str().into(), pairwise(fields, &variant.fields)?)
                }
                (Form::Record(_, fields), Some(names)) if fields.len() == names.len() => {
                    let field = |(name, ty)| {
                        let written = fields.iter().find(|(written, _)| written == name);
                        check(&written.ok_or_else(wrong_fields)?.1, ty)
                    };
                    let fields = names.iter().zip(&variant.fields).map(field);
                    let fields = fields.collect::<Result<_, _>>()?;
                    let (name, names) = (variant.name.clone(), names.clone());
                    Value::Record(Box::new(RecordValue { name, names, fields }))
                }
                _ => return Err(wrong_fields()),
            }
        }
        _ => return Err(mismatch()),
    };
    if repeats_a_key(&value) {
        return Err(problem("a set or a map can't hold the same key twice".into()));
    }
    Ok(value)
}

/// Formats a variant as its definition has it, with the types of its fields.
fn outline(Variant { name, names, fields }: &Variant) -> String {
    match names {
        Some(names) => {
            let fields = names.iter().zip(fields).map(|(name, ty)| format!("{name}: {ty}"));
            format!("{name} {{ {} }}", Commas(&Vec::from_iter(fields)))
        }
        None if fields.is_empty() => name.clone(),
        None => format!("{name}({})", Commas(fields)),
    }
}

fn repeats_a_key(value: &Value) -> bool {
    match value {
        Value::Set(members) => members.windows(2).any(|pair| pair[0] == pair[1]),
        Value::Map(entries) => entries.windows(2).any(|pair| pair[0].0 == pair[1].0),
        _ => false,
    }
}

fn describe(form: &Form) -> String {
    match form {
        Form::Int(_, Some(ty)) | Form::Float(_, Some(ty)) => format!("`{ty}`"),
        Form::Bool(_) => "a bool".into(),
        Form::Int(..) => "an integer".into(),
        Form::Float(..) => "a float".into(),
        Form::Char(_) => "a char".into(),
        Form::Str(_) => "a string".into(),
        Form::List(items) => format!("a list of {}", count(items.len(), "element")),
        Form::Tuple(items) => format!("a tuple of {}", count(items.len(), "element")),
        Form::Set(_) => "a set".into(),
        Form::Map(_) => "a map".into(),
        Form::Variant(_, fields) if fields.is_empty() => "a name without quotes".into(),
        Form::Variant(..) | Form::Record(..) => "a value of another type".into(),
    }
}
