//! Decodes arguments and encodes results inside the submission's library. The grader has checked
//! each argument against its type, so decoding fails only if the two sides disagree.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::hash::Hash;

use super::wire::{Reader, Tag, Writer};

pub trait Decode: Sized {
    fn decode(input: &mut Reader) -> Option<Self>;
}

pub trait Encode {
    fn encode(&self, out: &mut Writer);
}

fn number(input: &mut Reader) -> Option<u128> {
    input.header().map(|(_, number)| number)
}

fn sequence(tag: Tag, items: impl ExactSizeIterator<Item = impl Encode>, out: &mut Writer) {
    out.header(tag, items.len() as u128);
    for item in items {
        if out.is_over_limit() {
            return;
        }
        item.encode(out);
    }
}

macro_rules! integers {
    ($($ty:ty)*) => {$(
        impl Decode for $ty {
            fn decode(input: &mut Reader) -> Option<Self> {
                let (tag, number) = input.header()?;
                Some(if tag == Tag::Negative { !number } else { number } as Self)
            }
        }

        impl Encode for $ty {
            fn encode(&self, out: &mut Writer) {
                match self.cmp(&0) {
                    Ordering::Less => out.header(Tag::Negative, !*self as u128),
                    _ => out.header(Tag::Natural, *self as u128),
                }
            }
        }
    )*};
}
integers!(i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize);

macro_rules! scalars {
    ($($ty:ty, $tag:ident, $from_number:expr, $to_number:expr;)*) => {$(
        impl Decode for $ty {
            fn decode(input: &mut Reader) -> Option<Self> {
                number(input).and_then($from_number)
            }
        }

        impl Encode for $ty {
            fn encode(&self, out: &mut Writer) {
                out.header(Tag::$tag, $to_number(*self).into());
            }
        }
    )*};
}
scalars! {
    bool, Bool, |number| Some(number == 1), u8::from;
    char, Char, |number| char::from_u32(number as u32), u32::from;
    f32, Single, |number| Some(f32::from_bits(number as u32)), f32::to_bits;
    f64, Double, |number| Some(f64::from_bits(number as u64)), f64::to_bits;
}

impl Decode for String {
    fn decode(input: &mut Reader) -> Option<Self> {
        input.string().map(Self::from)
    }
}

impl Encode for str {
    fn encode(&self, out: &mut Writer) {
        out.text(self);
    }
}

impl Encode for String {
    fn encode(&self, out: &mut Writer) {
        out.text(self);
    }
}

impl<T: Encode> Encode for [T] {
    fn encode(&self, out: &mut Writer) {
        sequence(Tag::List, self.iter(), out);
    }
}

impl<T: Decode, const N: usize> Decode for [T; N] {
    fn decode(input: &mut Reader) -> Option<Self> {
        Vec::decode(input)?.try_into().ok()
    }
}

impl<T: Encode, const N: usize> Encode for [T; N] {
    fn encode(&self, out: &mut Writer) {
        self[..].encode(out);
    }
}

macro_rules! collections {
    ($($ty:ident, $tag:ident, [$($bound:tt)*];)*) => {$(
        impl<T: Decode $($bound)*> Decode for $ty<T> {
            fn decode(input: &mut Reader) -> Option<Self> {
                (0..number(input)?).map(|_| T::decode(input)).collect()
            }
        }

        impl<T: Encode> Encode for $ty<T> {
            fn encode(&self, out: &mut Writer) {
                sequence(Tag::$tag, self.iter(), out);
            }
        }
    )*};
}
collections! {
    Vec, List, [];
    VecDeque, List, [];
    HashSet, Set, [+ Eq + Hash];
    BTreeSet, Set, [+ Ord];
}

/// One entry of a map, which is encoded as its key and its value with no header.
struct MapEntry<'a, K, V>(&'a K, &'a V);

impl<K: Encode, V: Encode> Encode for MapEntry<'_, K, V> {
    fn encode(&self, out: &mut Writer) {
        self.0.encode(out);
        self.1.encode(out);
    }
}

macro_rules! maps {
    ($($ty:ident, [$($bound:tt)*];)*) => {$(
        impl<K: Decode $($bound)*, V: Decode> Decode for $ty<K, V> {
            fn decode(input: &mut Reader) -> Option<Self> {
                (0..number(input)?).map(|_| Some((K::decode(input)?, V::decode(input)?))).collect()
            }
        }

        impl<K: Encode, V: Encode> Encode for $ty<K, V> {
            fn encode(&self, out: &mut Writer) {
                sequence(Tag::Map, self.iter().map(|(key, value)| MapEntry(key, value)), out);
            }
        }
    )*};
}
maps! {
    HashMap, [+ Eq + Hash];
    BTreeMap, [+ Ord];
}

macro_rules! tuples {
    ($($length:literal: ($($name:ident $index:tt),*))*) => {$(
        impl<$($name: Decode),*> Decode for ($($name,)*) {
            fn decode(input: &mut Reader) -> Option<Self> {
                number(input)?;
                Some(($($name::decode(input)?,)*))
            }
        }

        impl<$($name: Encode),*> Encode for ($($name,)*) {
            fn encode(&self, out: &mut Writer) {
                out.header(Tag::Tuple, $length);
                $(self.$index.encode(out);)*
            }
        }
    )*};
}
tuples! {
    0: ()
    1: (A 0)
    2: (A 0, B 1)
    3: (A 0, B 1, C 2)
    4: (A 0, B 1, C 2, D 3)
    5: (A 0, B 1, C 2, D 3, E 4)
    6: (A 0, B 1, C 2, D 3, E 4, F 5)
    7: (A 0, B 1, C 2, D 3, E 4, F 5, G 6)
    8: (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7)
}

fn variant(name: &str, field: &impl Encode, out: &mut Writer) {
    out.variant(name, 1);
    field.encode(out);
}

impl<T: Decode> Decode for Option<T> {
    fn decode(input: &mut Reader) -> Option<Self> {
        if input.variant()? == "Some" { T::decode(input).map(Some) } else { Some(None) }
    }
}

impl<T: Encode> Encode for Option<T> {
    fn encode(&self, out: &mut Writer) {
        match self {
            Some(field) => variant("Some", field, out),
            None => out.variant("None", 0),
        }
    }
}

impl<T: Decode, E: Decode> Decode for Result<T, E> {
    fn decode(input: &mut Reader) -> Option<Self> {
        if input.variant()? == "Ok" { T::decode(input).map(Ok) } else { E::decode(input).map(Err) }
    }
}

impl<T: Encode, E: Encode> Encode for Result<T, E> {
    fn encode(&self, out: &mut Writer) {
        match self {
            Ok(field) => variant("Ok", field, out),
            Err(field) => variant("Err", field, out),
        }
    }
}

impl Decode for Ordering {
    fn decode(input: &mut Reader) -> Option<Self> {
        Some(match input.variant()? {
            "Ordering::Less" => Self::Less,
            "Ordering::Equal" => Self::Equal,
            _ => Self::Greater,
        })
    }
}

impl Encode for Ordering {
    fn encode(&self, out: &mut Writer) {
        let name = match self {
            Self::Less => "Ordering::Less",
            Self::Equal => "Ordering::Equal",
            Self::Greater => "Ordering::Greater",
        };
        out.variant(name, 0);
    }
}

/// A type that can be decoded behind a pointer: any [`Decode`] type, a slice, or `str`.
pub trait Pointee {
    fn boxed(input: &mut Reader) -> Option<Box<Self>>;
}

impl<T: Decode> Pointee for T {
    fn boxed(input: &mut Reader) -> Option<Box<Self>> {
        T::decode(input).map(Box::new)
    }
}

impl<T: Decode> Pointee for [T] {
    fn boxed(input: &mut Reader) -> Option<Box<Self>> {
        Vec::decode(input).map(Box::from)
    }
}

impl Pointee for str {
    fn boxed(input: &mut Reader) -> Option<Box<Self>> {
        input.string().map(Box::from)
    }
}

// A borrowed argument is leaked, which satisfies any lifetime that a signature can ask for.
macro_rules! pointers {
    ($($ty:ty, $from_box:expr;)*) => {$(
        impl<T: Pointee + ?Sized + 'static> Decode for $ty {
            fn decode(input: &mut Reader) -> Option<Self> {
                Some($from_box(T::boxed(input)?))
            }
        }

        impl<T: Encode + ?Sized> Encode for $ty {
            fn encode(&self, out: &mut Writer) {
                (**self).encode(out);
            }
        }
    )*};
}
pointers! {
    Box<T>, std::convert::identity;
    std::rc::Rc<T>, std::rc::Rc::<T>::from;
    &T, Box::leak;
    &mut T, Box::leak;
}
