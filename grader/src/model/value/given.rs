//! The structs, enums and aliases that an assignment gives, which tests can then pass and receive.

use std::collections::{BTreeMap, BTreeSet};

use super::types::{Container, Named, Scope};
use super::{Type, Value};

/// A type such as `enum Nest<T> { One(T), More(Box<Nest<(T, T)>>) }` has no end of instances.
const MAX_TYPES: usize = 200;

#[derive(Default)]
pub struct Given {
    definitions: Vec<Definition>,
    /// The constants that can be an array's length.
    lengths: BTreeMap<String, usize>,
}

pub(super) struct Definition {
    pub named: Named,
    pub parameters: Vec<String>,
    pub shape: Shape,
}

pub(super) enum Shape {
    /// A struct has one.
    Variants(Vec<Variant>),
    Alias(Type),
    /// With the reason. That is a mistake only once a signature has the type.
    Unusable(String),
}

#[derive(Clone)]
pub struct Variant {
    /// As it is shown: `Some`, `Token::Num`, `Point`.
    pub name: String,
    /// Absent where the fields are numbered.
    pub names: Option<Vec<String>>,
    pub fields: Vec<Type>,
}

impl Given {
    /// From each module's name and text. One that doesn't parse gives nothing: the compiler will say why.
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
                } else if let Some(definition) = Definition::announce(module, &item) {
                    given.definitions.push(definition);
                    items.push(item);
                }
            }
        }
        // An alias may stand for one that comes later, and fields may have any of them.
        let aliases = items.iter().filter(|item| matches!(item, syn::Item::Type(_))).count();
        for _ in 0..=aliases {
            for (index, item) in items.iter().enumerate() {
                let shape = given.definitions[index].shape_of(item, &given);
                given.definitions[index].shape = shape.unwrap_or_else(Shape::Unusable);
            }
        }
        given
    }

    /// Of a number, a constant, or a product of those.
    pub(super) fn length(&self, expression: &syn::Expr) -> Option<usize> {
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

    /// Whether a module defines a type of that name.
    pub fn has(&self, name: &str) -> bool {
        self.definitions.iter().any(|it| it.named.name == name)
    }

    /// What a path that ends in `name` means, if it is one of these.
    pub(super) fn find(&self, path: &syn::Path, arguments: usize) -> Option<&Definition> {
        let mut segments = path.segments.iter().rev().map(|segment| segment.ident.to_string());
        let (name, module) = (segments.next()?, segments.next());
        self.definitions.iter().find(|it| {
            it.named.name == name
                && it.parameters.len() == arguments
                && module.as_ref().is_none_or(|module| *module == it.named.module)
        })
    }

    /// The type that a literal such as `Token::Num(3)` has, with its type parameters left in.
    pub(super) fn type_of(&self, path: &[String]) -> Option<Type> {
        self.definitions
            .iter()
            .map(Definition::own_type)
            .find(|ty| self.variant(ty, path).is_some())
    }

    /// Whether tests can pass the type of that name.
    pub fn is_usable(&self, module: &str, name: &str) -> bool {
        let named =
            self.definitions.iter().filter(|it| it.named.module == module && it.named.name == name);
        named.map(Definition::own_type).any(|ty| self.within([ty]).is_ok())
    }

    fn definition(&self, named: &Named) -> Option<&Definition> {
        self.definitions.iter().find(|it| it.named == *named)
    }

    /// None unless `ty` is a struct or an enum, such as `Option`.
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
                    let filled = |variant: &Variant| Variant {
                        fields: Vec::from_iter(
                            variant.fields.iter().map(|ty| ty.with(parameters, arguments)),
                        ),
                        ..variant.clone()
                    };
                    variants.iter().map(filled).collect()
                }
                _ => Vec::new(),
            },
            _ => Vec::new(),
        }
    }

    /// `path` may leave out the enum's name, or begin with the module's.
    pub fn variant(&self, ty: &Type, path: &[String]) -> Option<Variant> {
        let fits = |variant: &Variant| {
            variant.name.rsplit("::").zip(path.iter().rev()).all(|(own, written)| own == written)
        };
        self.variants(ty).into_iter().find(fits)
    }

    /// The structs and enums that values of `types` can hold, or why tests can't pass one of them.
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

    /// Whether `value` is of type `ty`. What a worker sends needn't be.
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
            | (Value::Float(super::Float::Single(_)), Type::F32)
            | (Value::Float(super::Float::Double(_)), Type::F64) => true,
            (Value::Int(number), Type::Int(int)) => int.range().contains(number),
            (Value::List(items), Type::Array(_, length)) if items.len() != *length => false,
            (Value::List(items), _) => ty.element().is_some_and(|element| each(items, element)),
            (Value::Tuple(items), Type::Tuple(types)) => pairwise(items, types),
            (Value::Set(members), Type::Std(Container::HashSet | Container::BTreeSet, of)) => {
                each(members, &of[0])
            }
            (Value::Map(entries), Type::Std(Container::HashMap | Container::BTreeMap, of)) => {
                entries
                    .iter()
                    .all(|(key, value)| self.admits(&of[0], key) && self.admits(&of[1], value))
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
    /// With its name, so that others can refer to it, and no shape yet.
    fn announce(module: &str, item: &syn::Item) -> Option<Self> {
        let (name, generics) = match item {
            syn::Item::Struct(it) => (&it.ident, &it.generics),
            syn::Item::Enum(it) => (&it.ident, &it.generics),
            syn::Item::Type(it) => (&it.ident, &it.generics),
            _ => return None,
        };
        generics.const_params().next().is_none().then(|| Self {
            named: Named {
                module: module.to_owned(),
                name: name.to_string(),
                lifetimes: generics.lifetimes().count(),
            },
            parameters: generics.type_params().map(|it| it.ident.to_string()).collect(),
            shape: Shape::Unusable(format!("`{name}` stands for itself")),
        })
    }

    fn own_type(&self) -> Type {
        Type::Given(
            self.named.clone().into(),
            self.parameters.iter().cloned().map(Type::Param).collect(),
        )
    }

    fn shape_of(&self, item: &syn::Item, given: &Given) -> Result<Shape, String> {
        let (own, parameters) =
            (&self.named.name, [&self.parameters[..], &["Self".into()]].concat());
        let convert = |ty: &syn::Type| {
            let converted = Type::from_syntax(ty, Scope { parameters: &parameters, given });
            converted.map(|ty| ty.with(&["Self".into()], &[self.own_type()])).map_err(|_| {
                let written = syn::spanned::Spanned::span(ty).source_text().unwrap_or_default();
                format!("`{own}` holds `{written}`, which tests can't pass or receive")
            })
        };
        let variant = |name: String, fields: &syn::Fields| {
            let names = fields.iter().flat_map(|field| &field.ident).map(ToString::to_string);
            Ok(Variant {
                name,
                names: matches!(fields, syn::Fields::Named(_)).then(|| names.collect()),
                fields: fields
                    .iter()
                    .map(|field| convert(&field.ty))
                    .collect::<Result<_, String>>()?,
            })
        };
        match item {
            syn::Item::Type(alias) => convert(&alias.ty).map(Shape::Alias),
            syn::Item::Struct(it) => {
                variant(own.clone(), &it.fields).map(|it| Shape::Variants(vec![it]))
            }
            syn::Item::Enum(it) => {
                let variants = it
                    .variants
                    .iter()
                    .map(|it| variant(format!("{own}::{}", it.ident), &it.fields));
                variants.collect::<Result<_, _>>().map(Shape::Variants)
            }
            _ => Ok(Shape::Variants(Vec::new())),
        }
    }
}
