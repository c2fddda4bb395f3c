//! The structs, enums and aliases that an assignment gives, which tests can then pass and receive.

use std::collections::{BTreeMap, BTreeSet};

use super::types::{Container, TypeName};
use super::{Float, Type, Value};

/// This limit ends the search through a type that has infinitely many instances, such as
/// `enum Nest<T> { One(T), More(Box<Nest<(T, T)>>) }`.
const MAX_TYPES: usize = 200;

#[derive(Default)]
pub struct GivenTypes {
    pub(super) definitions: Vec<Definition>,
    /// The constants that can be an array's length.
    pub(super) lengths: BTreeMap<String, usize>,
}

pub(super) struct Definition {
    pub named: TypeName,
    pub parameters: Vec<String>,
    pub shape: Shape,
}

pub(super) enum Shape {
    /// A struct counts as an enum with one variant.
    Variants(Vec<Variant>),
    Alias(Type),
    /// Tests can't pass the type, for this reason. That is a mistake only if a signature uses it.
    Unusable(String),
}

#[derive(Clone)]
pub struct Variant {
    /// The name as it is shown, such as `Some`, `Token::Num` or `Point`.
    pub name: String,
    /// The names of the fields, or `None` if the fields are numbered.
    pub names: Option<Vec<String>>,
    pub fields: Vec<Type>,
}

impl GivenTypes {
    pub fn has(&self, name: &str) -> bool {
        self.definitions.iter().any(|it| it.named.name == name)
    }

    /// Returns the type of a literal such as `Token::Num(3)`, with its type parameters left in.
    pub(super) fn type_of(&self, path: &[String]) -> Option<Type> {
        let mut types = self.definitions.iter().map(Definition::own_type);
        types.find(|ty| self.variant(ty, path).is_some())
    }

    /// Whether tests can pass the type of that name.
    pub fn is_usable(&self, module: &str, name: &str) -> bool {
        let named =
            self.definitions.iter().filter(|it| it.named.module == module && it.named.name == name);
        named.map(Definition::own_type).any(|ty| self.within([ty]).is_ok())
    }

    fn definition(&self, named: &TypeName) -> Option<&Definition> {
        self.definitions.iter().find(|it| it.named == *named)
    }

    /// Returns the variants of `ty`, which has none unless it is a struct or an enum like `Option`.
    pub fn variants(&self, ty: &Type) -> Vec<Variant> {
        let plain = |name: &str, fields: &[Type]| Variant {
            name: name.into(),
            names: None,
            fields: fields.to_vec(),
        };
        match ty {
            Type::Std(Container::Ordering, _) => {
                ["Ordering::Less", "Ordering::Equal", "Ordering::Greater"]
                    .map(|name| plain(name, &[]))
                    .into()
            }
            Type::Std(Container::Option, of) => vec![plain("None", &[]), plain("Some", of)],
            Type::Std(Container::Result, of) => vec![plain("Ok", &of[..1]), plain("Err", &of[1..])],
            Type::Given(named, arguments) => match self.definition(named) {
                Some(Definition { parameters, shape: Shape::Variants(variants), .. }) => {
                    let mut variants = variants.clone();
                    for field in variants.iter_mut().flat_map(|variant| &mut variant.fields) {
                        *field = field.with(parameters, arguments);
                    }
                    variants
                }
                _ => Vec::new(),
            },
            _ => Vec::new(),
        }
    }

    /// Finds a variant of `ty`. `path` may leave out the enum's name, or begin with the module's.
    pub fn variant(&self, ty: &Type, path: &[String]) -> Option<Variant> {
        let fits = |variant: &Variant| {
            variant.name.rsplit("::").zip(path.iter().rev()).all(|(own, written)| own == written)
        };
        self.variants(ty).into_iter().find(fits)
    }

    /// Returns the structs and enums that `types` can hold, or why tests can't pass one of them.
    pub fn within(&self, types: impl IntoIterator<Item = Type>) -> Result<BTreeSet<Type>, String> {
        let (mut found, mut pending) = (BTreeSet::new(), Vec::from_iter(types));
        while let Some(ty) = pending.pop() {
            let Type::Given(named, _) = &ty else {
                pending.extend_from_slice(ty.parts());
                continue;
            };
            if let Some(Definition { shape: Shape::Unusable(why), .. }) = self.definition(named) {
                return Err(why.clone());
            }
            if found.len() == MAX_TYPES || ty.size() > MAX_TYPES {
                return Err(format!("`{}` leads to ever more types", named.name));
            }
            if !found.contains(&ty) {
                pending.extend(self.variants(&ty).into_iter().flat_map(|variant| variant.fields));
                found.insert(ty);
            }
        }
        Ok(found)
    }

    /// Whether `value` is of type `ty`. A worker may send a value of any type.
    pub fn admits(&self, ty: &Type, value: &Value) -> bool {
        let ty = ty.pointee();
        let each = |values: &[Value], ty: &Type| values.iter().all(|value| self.admits(ty, value));
        let pairwise = |values: &[Value], types: &[Type]| {
            values.len() == types.len()
                && values.iter().zip(types).all(|(value, ty)| self.admits(ty, value))
        };
        let is_variant = |name: &str, names: Option<&Vec<String>>, fields: &[Value]| {
            self.variants(ty).iter().any(|variant| {
                variant.name == name
                    && variant.names.as_ref() == names
                    && pairwise(fields, &variant.fields)
            })
        };
        match (value, ty) {
            (Value::Bool(_), Type::Bool)
            | (Value::Char(_), Type::Char)
            | (Value::Str(_), Type::String | Type::Str)
            | (Value::Float(Float::Single(_)), Type::F32)
            | (Value::Float(Float::Double(_)), Type::F64) => true,
            (Value::Int(number), Type::Int(int)) => int.range().contains(number),
            (Value::List(items), Type::Array(_, length)) if items.len() != *length => false,
            (Value::List(items), _) => ty.element().is_some_and(|element| each(items, element)),
            (Value::Tuple(items), Type::Tuple(types)) => pairwise(items, types),
            (Value::Set(members), Type::Std(Container::HashSet | Container::BTreeSet, of)) => {
                each(members, &of[0])
            }
            (Value::Map(entries), Type::Std(Container::HashMap | Container::BTreeMap, of)) => {
                entries.iter().all(|(k, v)| self.admits(&of[0], k) && self.admits(&of[1], v))
            }
            (Value::Variant(name, fields), _) => is_variant(name, None, fields),
            (Value::Record(record), _) => {
                is_variant(&record.name, Some(&record.names), &record.fields)
            }
            _ => false,
        }
    }
}

impl Definition {
    pub fn own_type(&self) -> Type {
        let parameters = self.parameters.iter().cloned().map(Type::Param);
        Type::Given(self.named.clone().into(), parameters.collect())
    }
}
