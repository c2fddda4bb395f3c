use std::collections::{BTreeMap, BTreeSet};

use std::sync::LazyLock;

use fastrand::Rng;

use super::wire::DecodeError;
use super::*;
use crate::runtime::codec::{Decode, Encode};
use crate::runtime::wire::{Reader, Writer};

static GIVEN: LazyLock<GivenTypes> = LazyLock::new(|| {
    GivenTypes::read([(
        "m",
        "pub enum Chain<T> { End, Only(T), Link { r#in: T, next_one: Box<Self> } }",
    )])
});

fn parse_type(text: &str) -> Type {
    Type::from_syntax(
        &syn::parse_str(text).unwrap(),
        Scope { parameters: &["T".into()], given: &GIVEN },
    )
    .unwrap()
}

fn random_type(random: &mut Rng, depth: usize) -> Type {
    const SCALARS: [&str; 10] =
        ["bool", "char", "String", "i8", "i32", "u64", "i128", "u128", "f32", "f64"];
    let choice = if depth == 0 { 0 } else { random.usize(..8) };
    let mut types = |count| (0..count).map(|_| random_type(random, depth - 1)).collect();
    match choice {
        1 => Type::Std(Container::Vec, types(1)),
        2 => Type::Std(Container::Option, types(1)),
        3 => Type::Std(Container::Result, types(2)),
        4 => Type::Std(Container::BTreeSet, types(1)),
        5 => Type::Std(Container::BTreeMap, types(2)),
        6 => Type::Tuple(types(depth - 1)),
        7 => parse_type("Chain<T>").with(&["T".into()], &types(1)),
        _ => Type::scalar(SCALARS[random.usize(..SCALARS.len())]).unwrap(),
    }
}

fn random_value(random: &mut Rng, ty: &Type) -> Value {
    let character =
        |random: &mut Rng| if random.bool() { random.char(..) } else { random.char('\0'..='\x7f') };
    let length = 0..random.usize(..4);
    match ty {
        Type::Bool => Value::Bool(random.bool()),
        Type::Char => Value::Char(character(random)),
        Type::String => Value::Str(length.map(|_| character(random)).collect()),
        Type::F32 => Value::Float(Float::Single(f32::from_bits(random.u32(..)))),
        Type::F64 => Value::Float(Float::Double(f64::from_bits(random.u64(..)))),
        Type::Int(int) => Value::Int(
            Int::from(random.i128(..) >> random.u32(..128))
                .clamp(*int.range().start(), *int.range().end()),
        ),
        Type::Tuple(of) => Value::Tuple(of.iter().map(|ty| random_value(random, ty)).collect()),
        Type::Std(Container::Vec, of) => {
            Value::List(length.map(|_| random_value(random, &of[0])).collect())
        }
        Type::Std(Container::BTreeSet, of) => Value::Set(
            BTreeSet::from_iter(length.map(|_| random_value(random, &of[0]))).into_iter().collect(),
        ),
        Type::Std(Container::BTreeMap, of) => {
            let entries =
                length.map(|_| (random_value(random, &of[0]), random_value(random, &of[1])));
            Value::Map(BTreeMap::from_iter(entries).into_iter().collect())
        }
        _ => {
            let variant = random.choice(GIVEN.variants(ty)).unwrap();
            let fields =
                variant.fields.iter().map(|ty| random_value(random, ty.pointee())).collect();
            match variant.names {
                Some(names) => {
                    Value::Record(RecordValue { name: variant.name, names, fields }.into())
                }
                None => Value::Variant(variant.name.into(), fields),
            }
        }
    }
}

#[test]
fn any_value_survives_the_notation_and_the_wire() {
    let mut random = Rng::with_seed(7);
    for _ in 0..3000 {
        let ty = random_type(&mut random, 4);
        let value = random_value(&mut random, &ty);
        let text = value.to_string();
        assert!(
            GIVEN.admits(&ty, &value) && !GIVEN.admits(&Type::Tuple(vec![ty.clone()]), &value),
            "{text}"
        );
        assert_eq!(check(&Literal::parse(&text).expect(&text), &ty, &GIVEN).expect(&text), value);
        assert_eq!(
            wire::decode(&wire::encode(std::slice::from_ref(&value)), &mut { MAX_PARTS }),
            Ok(value)
        );
    }
}

#[test]
fn the_runtime_reads_and_writes_the_same_bytes_as_the_grader() {
    macro_rules! agree {
        ($($ty:ty),*) => {$(
            let ty = parse_type(stringify!($ty));
            let mut random = Rng::with_seed(11);
            for _ in 0..300 {
                let value = random_value(&mut random, &ty);
                let mut out = Writer::new(usize::MAX);
                <$ty>::decode(&mut Reader(&wire::encode(std::slice::from_ref(&value)))).unwrap().encode(&mut out);
                assert_eq!(wire::decode(&out.bytes, &mut { MAX_PARTS }), Ok(value));
            }
        )*};
    }
    agree!((i8, u128, i128, f32, f64), Vec<Option<(bool, char)>>, BTreeMap<String, Result<(), BTreeSet<i64>>>);
}

#[test]
fn depth_and_size_are_capped_in_literals_and_on_the_wire() {
    let nested = |depth: usize| "[".repeat(depth) + &"]".repeat(depth);
    assert!(Literal::parse(&nested(MAX_DEPTH)).is_ok());
    assert!(Literal::parse(&nested(MAX_DEPTH + 1)).is_err());
    assert!(Literal::parse("[[0; 2000]; 2000]").is_err());

    let deep = (0..MAX_DEPTH).fold(Value::Bool(true), |value, _| Value::List(vec![value]));
    assert_eq!(
        wire::decode(&wire::encode(&[deep]), &mut { MAX_PARTS }),
        Err(DecodeError::TooLarge)
    );
    let three_parts = wire::encode(&[Value::List(vec![Value::Bool(true); 2])]);
    assert!(wire::decode(&three_parts, &mut 3).is_ok());
    assert_eq!(wire::decode(&three_parts, &mut 2), Err(DecodeError::TooLarge));
}

#[test]
fn an_unordered_list_is_compared_as_a_multiset() {
    let list = |numbers: &[i128]| {
        Value::List(numbers.iter().map(|&number| Value::Int(number.into())).collect())
    };
    let unordered = Comparison { unordered: true, tolerance: 1e-9, absolute_tolerance: 0.0 };
    assert!(unordered.accepts(&list(&[1, 1, 2]), &list(&[2, 1, 1])));
    let surplus = unordered.surplus(&list(&[1, 1, 2, 4]), &list(&[2, 3, 1, 2])).unwrap();
    assert_eq!(
        [Value::List(surplus.missing), Value::List(surplus.extra)],
        [list(&[1, 4]), list(&[2, 3])]
    );
    assert!(
        !unordered.accepts(&Value::List(vec![list(&[1, 2])]), &Value::List(vec![list(&[2, 1])]))
    );

    let pair = |number: f64, truth: bool| {
        Value::Tuple(vec![Value::Float(Float::Double(number)), Value::Bool(truth)])
    };
    let rounded = Value::List(vec![pair(0.1 + 0.2, false), pair(0.3, true)]);
    assert!(unordered.accepts(&Value::List(vec![pair(0.3, false), pair(0.3, true)]), &rounded));
}
