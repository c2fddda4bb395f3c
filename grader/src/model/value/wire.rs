//! Encodes and decodes values on the grader's side. The bytes that it reads come from a submission,
//! so it trusts no length and no depth.

#[cfg(feature = "staff")]
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Float, Int, MAX_DEPTH, RecordValue, Value};
use crate::runtime::wire::{Reader, Tag, Writer};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DecodeError {
    TooLarge,
    Malformed,
}

pub fn encode(values: &[Value]) -> Vec<u8> {
    let mut out = Writer::new(usize::MAX);
    values.iter().for_each(|value| write(value, &mut out));
    out.bytes
}

fn write(value: &Value, out: &mut Writer) {
    let mut sequence = |tag: Tag, items: &[Value]| {
        out.header(tag, items.len() as u128);
        items.iter().for_each(|item| write(item, out));
    };
    match value {
        Value::List(items) => sequence(Tag::List, items),
        Value::Tuple(items) => sequence(Tag::Tuple, items),
        Value::Set(members) => sequence(Tag::Set, members),
        Value::Bool(truth) => out.header(Tag::Bool, (*truth).into()),
        Value::Int(Int::Natural(number)) => out.header(Tag::Natural, *number),
        Value::Int(Int::Negative(number)) => out.header(Tag::Negative, !*number as u128),
        Value::Float(Float::Single(number)) => out.header(Tag::Single, number.to_bits().into()),
        Value::Float(Float::Double(number)) => out.header(Tag::Double, number.to_bits().into()),
        Value::Char(character) => out.header(Tag::Char, (*character).into()),
        Value::Str(text) => out.text(text),
        Value::Map(entries) => {
            out.header(Tag::Map, entries.len() as u128);
            for (key, value) in entries {
                write(key, out);
                write(value, out);
            }
        }
        Value::Variant(name, fields) => {
            out.variant(name, fields.len());
            fields.iter().for_each(|field| write(field, out));
        }
        Value::Record(record) => {
            out.record(&record.name, &Vec::from_iter(record.names.iter().map(String::as_str)));
            record.fields.iter().for_each(|field| write(field, out));
        }
    }
}

/// Reads one value, and subtracts the number of its parts from `parts_left`.
pub fn decode(bytes: &[u8], parts_left: &mut usize) -> Result<Value, DecodeError> {
    let mut decoder = Decoder { input: Reader(bytes), parts_left };
    let value = decoder.value(1)?;
    if decoder.input.0.is_empty() { Ok(value) } else { Err(DecodeError::Malformed) }
}

struct Decoder<'a> {
    input: Reader<'a>,
    parts_left: &'a mut usize,
}

impl Decoder<'_> {
    fn value(&mut self, depth: usize) -> Result<Value, DecodeError> {
        if *self.parts_left == 0 || depth > MAX_DEPTH {
            return Err(DecodeError::TooLarge);
        }
        *self.parts_left -= 1;
        let (tag, number) = self.input.header().ok_or(DecodeError::Malformed)?;
        let value = match tag {
            Tag::Bool => (number < 2).then_some(Value::Bool(number == 1)),
            Tag::Natural => Some(Value::Int(Int::Natural(number))),
            Tag::Negative => {
                i128::try_from(number).ok().map(|number| Value::Int(Int::Negative(!number)))
            }
            Tag::Single => {
                number.try_into().ok().map(|bits| Value::Float(Float::Single(f32::from_bits(bits))))
            }
            Tag::Double => {
                number.try_into().ok().map(|bits| Value::Float(Float::Double(f64::from_bits(bits))))
            }
            Tag::Char => number.try_into().ok().and_then(char::from_u32).map(Value::Char),
            Tag::Str => self.input.text(number).map(|text| Value::Str(text.to_owned())),
            Tag::List => Some(Value::List(self.values(number, depth)?)),
            Tag::Tuple => Some(Value::Tuple(self.values(number, depth)?)),
            Tag::Set => Some(Value::set(self.values(number, depth)?)),
            Tag::Map => {
                let entries =
                    (0..number).map(|_| Ok((self.value(depth + 1)?, self.value(depth + 1)?)));
                Some(Value::map(entries.collect::<Result<_, _>>()?))
            }
            Tag::Variant => Some(Value::Variant(self.name()?.into(), self.values(number, depth)?)),
            Tag::Record => Some(Value::Record(Box::new(RecordValue {
                name: self.name()?,
                names: (0..number).map(|_| self.name()).collect::<Result<_, _>>()?,
                fields: self.values(number, depth)?,
            }))),
        };
        value.ok_or(DecodeError::Malformed)
    }

    /// Reads a name and checks its characters, because names are shown without quotes or escapes.
    fn name(&mut self) -> Result<String, DecodeError> {
        let is_name = |name: &&str| {
            !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || "_:#".contains(c))
        };
        self.input.string().filter(is_name).map(String::from).ok_or(DecodeError::Malformed)
    }

    fn values(&mut self, count: u128, depth: usize) -> Result<Vec<Value>, DecodeError> {
        if count > *self.parts_left as u128 {
            return Err(DecodeError::TooLarge);
        }
        (0..count).map(|_| self.value(depth + 1)).collect()
    }
}

/// Serialises a value as bytes for `#[serde(with)]`, since JSON has no NaN or 128-bit integers.
#[cfg(feature = "staff")]
pub fn serialize<S: Serializer>(value: &Value, serializer: S) -> Result<S::Ok, S::Error> {
    encode(std::slice::from_ref(value)).serialize(serializer)
}

#[cfg(feature = "staff")]
pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Value, D::Error> {
    decode(&Vec::deserialize(deserializer)?, &mut { super::MAX_PARTS })
        .map_err(|_| serde::de::Error::custom("this is no value"))
}
