//! Finds calls for a new assignment's first tests, in the author's own tests or by making them up.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use rustc_lexer::TokenKind::{Dot, Ident, OpenParen};

use crate::assignment::Signature;
use crate::author::syntax::edited;
use crate::model::tokens::{self, Token};
use crate::model::value::{
    CallLiteral, Commas, Container, Float, GivenTypes, Inference, Int, RecordValue, Type, Value,
    Variant, check,
};
use crate::runtime::random::Random;

/// One call is made up for each entry, which gives the length of the call's lists and texts.
const SIZES: [usize; 12] = [3, 0, 1, 2, 5, 8, 4, 3, 6, 8, 2, 5];
const WORDS: [&str; 7] = ["one", "2", "Two", "one", "x", "42", "level"];
const MAX_DEPTH: usize = 8;

/// Returns the calls of `function` in `code` whose arguments are literals or variables set to them.
pub fn written_in(code: &str, function: &Signature, given: &GivenTypes) -> Vec<String> {
    let all: Vec<_> = tokens::from(code, 0).collect();
    let call = |index: usize| {
        let is_call = code[all[index].span()] == function.name
            && all.get(index + 1)?.kind == OpenParen
            && all[..index].last().is_none_or(|before| before.kind != Dot);
        let mut depth = 0;
        let length = all[index + 1..].iter().take_while(|_| is_call).position(|token| {
            depth += i32::from(token.opens()) - i32::from(token.closes());
            depth == 0
        })?;
        let text = with_values(code, &all, index..index + 2 + length);
        let call = CallLiteral::parse(&text, given).ok();
        let call = call.filter(|call| call.arguments.len() == function.parameters.len())?;
        let mut inference = Inference::new(given);
        inference.observe_all(&function.parameters, &call.arguments);
        let types: Vec<_> =
            function.type_parameters.iter().map(|name| inference.argument(name)).collect();
        let fits = |(literal, ty): (_, &Type)| {
            check(literal, &ty.with(&function.type_parameters, &types), given).is_ok()
        };
        call.arguments.iter().zip(&function.parameters).all(fits).then_some(text)
    };
    (0..all.len()).filter_map(call).collect()
}

/// Returns the text of the tokens in `call`, with each variable replaced by the value in its `let`.
fn with_values(code: &str, all: &[Token], call: Range<usize>) -> String {
    let word = |index: usize| all.get(index).map_or("", |token| &code[token.span()]);
    let value = |variable: usize| {
        let is_binding = |&at: &usize| {
            word(at) == word(variable) && ["let", "mut", "for", "|"].contains(&word(at - 1))
        };
        // Only a plain `let` will do, since a `mut` variable may have changed.
        let name = (1..call.start).rfind(is_binding).filter(|at| word(at - 1) == "let")?;
        let mut depth = 0;
        let end = (name..call.start).find(|&at| {
            depth += i32::from(all[at].opens()) - i32::from(all[at].closes());
            depth == 0 && word(at) == ";"
        })?;
        let equals = (name..end).find(|&at| word(at) == "=")?;
        Some(code[all[equals].end..all[end].start].to_owned())
    };
    let start = all[call.start].start;
    let edit = |at: usize| Some((all[at].start - start..all[at].end - start, value(at)?));
    let is_variable =
        |&at: &usize| all[at].kind == Ident && [",", ")", "]", "."].contains(&word(at + 1));
    let edits = call.clone().filter(is_variable).filter_map(edit).collect();
    edited(&code[start..all[call.end - 1].end], edits)
}

/// Makes up calls from the parameters' types alone, so their input may not be legal for `function`.
pub fn made_up(function: &Signature, given: &GivenTypes) -> Vec<String> {
    let Some(types) = function.bounds.iter().map(fitting_type).collect::<Option<Vec<_>>>() else {
        return Vec::new();
    };
    let named = if types.is_empty() { String::new() } else { format!("::<{}>", Commas(&types)) };
    let call = |(round, size): (usize, usize)| {
        let mut generator = ValueGenerator { given, size, random: Random::new(round as u64) };
        let value = |ty: &Type| generator.value(&ty.with(&function.type_parameters, &types), 0);
        let arguments: Vec<_> = function.parameters.iter().map(value).collect::<Option<_>>()?;
        Some(format!("{}{named}({})", function.name, Commas(&arguments)))
    };
    SIZES.into_iter().enumerate().filter_map(call).collect()
}

/// Chooses a type for a type parameter: the type that its `bounds` name, as `AsRef<str>` does, or
/// else `i32`. Returns `None` if that type may not meet the bounds.
fn fitting_type(bounds: &BTreeSet<String>) -> Option<Type> {
    const COMMON: &str = "Clone Copy Debug Default Display Eq FromStr Hash Ord PartialEq PartialOrd Send Sized Sync ToString \
        Add AddAssign Div Mul MulAssign Neg Output Product Rem Sub SubAssign Sum";
    let (named, traits): (Vec<_>, Vec<_>) =
        bounds.iter().partition(|word| Type::scalar(word).is_some());
    let is_met = |word: &&String| {
        COMMON.split(' ').any(|it| it == *word)
            || !named.is_empty() && ["AsRef", "Borrow", "From", "Into"].contains(&word.as_str())
    };
    let ty =
        named.first().and_then(|name| Type::scalar(name)).map_or(Type::DEFAULT, |ty| ty.owned());
    traits.iter().all(is_met).then_some(ty)
}

struct ValueGenerator<'a> {
    given: &'a GivenTypes,
    size: usize,
    random: Random,
}

impl ValueGenerator<'_> {
    /// Returns `None` if a recursive type doesn't end within [`MAX_DEPTH`].
    fn value(&mut self, ty: &Type, depth: usize) -> Option<Value> {
        let (ty, number) = (ty.pointee(), self.random.below(3 * self.size + 1) as u8);
        let length = match depth {
            0 => self.size,
            1 | 2 => self.random.below(self.size.min(3) + 1),
            _ => 0,
        };
        let mut several = |ty: &Type, length: usize| {
            (0..length).map(|_| self.value(ty, depth + 1)).collect::<Option<Vec<_>>>()
        };
        Some(match ty {
            _ if depth > MAX_DEPTH => return None,
            Type::Bool => Value::Bool(number % 2 == 1),
            Type::Char => Value::Char((b'a' + number).into()),
            Type::Int(_) => Value::Int(Int::Natural(number.into())),
            Type::F32 | Type::F64 => Value::Float(Float::Double(f64::from(number) / 2.0)),
            Type::String | Type::Str => {
                let words =
                    (0..if depth == 0 { length } else { 1 }).map(|_| self.random.pick(&WORDS));
                Value::Str(Vec::from_iter(words).join(" "))
            }
            Type::Array(element, length) => Value::List(several(element, *length)?),
            Type::Tuple(parts) => Value::Tuple(self.each(parts, depth)?),
            Type::Std(Container::HashSet | Container::BTreeSet, of) => {
                Value::Set(BTreeSet::from_iter(several(&of[0], length)?).into_iter().collect())
            }
            Type::Std(Container::HashMap | Container::BTreeMap, of) => {
                let entries = several(&of[0], length)?.into_iter().zip(several(&of[1], length)?);
                Value::Map(BTreeMap::from_iter(entries).into_iter().collect())
            }
            _ => match ty.element() {
                Some(element) => Value::List(several(element, length)?),
                None => self.variant(ty, depth)?,
            },
        })
    }

    fn each(&mut self, types: &[Type], depth: usize) -> Option<Vec<Value>> {
        types.iter().map(|ty| self.value(ty, depth + 1)).collect()
    }

    fn variant(&mut self, ty: &Type, depth: usize) -> Option<Value> {
        let mut variants = self.given.variants(ty);
        self.random.shuffle(&mut variants);
        // A recursive type gets a branching variant at the top, and a leaf further down.
        let branches = |variant: &Variant| {
            variant.fields.iter().filter(|field| field.has(&|part| part == ty)).count()
        };
        match depth {
            _ if depth >= self.size.min(3) => variants.sort_by_key(branches),
            0 => variants.sort_by_key(|variant| branches(variant) == 0),
            _ => {}
        }
        let variant = variants.into_iter().next()?;
        let fields = self.each(&variant.fields, depth)?;
        Some(match variant.names {
            Some(names) => Value::Record(RecordValue { name: variant.name, names, fields }.into()),
            None => Value::Variant(variant.name.into(), fields),
        })
    }
}
