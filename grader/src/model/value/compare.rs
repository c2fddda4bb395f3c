//! Decides whether a result matches the expected value.

use super::Value;

#[derive(Clone, Copy, Debug)]
pub struct Comparison {
    /// The outer list may come in any order.
    pub unordered: bool,
    /// The tolerance for floats. It is relative, except that it is absolute where 0 is expected.
    pub tolerance: f64,
    /// Floats that differ by no more than this always match.
    pub absolute_tolerance: f64,
}

/// The elements that each of two unordered lists has and the other lacks.
#[derive(Clone, Debug, Default)]
pub struct ListDifference {
    pub missing: Vec<Value>,
    pub extra: Vec<Value>,
}

impl Comparison {
    pub fn accepts(self, expected: &Value, actual: &Value) -> bool {
        match self.surplus(expected, actual) {
            Some(surplus) => surplus.missing.is_empty() && surplus.extra.is_empty(),
            None => self.are_equal(expected, actual),
        }
    }

    /// Finds the missing and the extra elements. Returns `None` if their order matters.
    pub fn surplus(self, expected: &Value, actual: &Value) -> Option<ListDifference> {
        let (expected, actual) = match (expected, actual) {
            (Value::List(expected), Value::List(actual)) if self.unordered => (expected, actual),
            (Value::Set(expected), Value::Set(actual)) => (expected, actual),
            _ => return None,
        };
        let (mut expected, mut actual) = (Vec::from_iter(expected), Vec::from_iter(actual));
        expected.sort();
        actual.sort();
        let mut surplus = ListDifference::default();
        let mut actual = actual.into_iter().peekable();
        for wanted in expected {
            while let Some(extra) =
                actual.next_if(|&found| found < wanted && !self.are_equal(wanted, found))
            {
                surplus.extra.push(extra.clone());
            }
            if actual.next_if(|found| self.are_equal(wanted, found)).is_none() {
                surplus.missing.push(wanted.clone());
            }
        }
        surplus.extra.extend(actual.cloned());
        self.pair_up(&mut surplus);
        Some(surplus)
    }

    /// Matches the leftover elements with each other, since rounding can change how floats sort.
    fn pair_up(self, ListDifference { missing, extra }: &mut ListDifference) {
        if missing.len() == extra.len() {
            while let Some(wanted) = missing.last()
                && let Some(partner) = extra.iter().rposition(|found| self.are_equal(wanted, found))
            {
                missing.pop();
                extra.remove(partner);
            }
        }
    }

    fn are_equal(self, expected: &Value, actual: &Value) -> bool {
        let all_equal = |a: &[Value], b: &[Value]| {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| self.are_equal(a, b))
        };
        match (expected, actual) {
            (Value::Float(a), Value::Float(b)) => a == b || self.are_close(a.widen(), b.widen()),
            (Value::List(a), Value::List(b))
            | (Value::Tuple(a), Value::Tuple(b))
            | (Value::Set(a), Value::Set(b)) => all_equal(a, b),
            (Value::Variant(name, a), Value::Variant(other, b)) => name == other && all_equal(a, b),
            (Value::Record(a), Value::Record(b)) => {
                a.name == b.name && all_equal(&a.fields, &b.fields)
            }
            (Value::Map(a), Value::Map(b)) => {
                a.len() == b.len()
                    && a.iter().zip(b).all(|(a, b)| a.0 == b.0 && self.are_equal(&a.1, &b.1))
            }
            _ => expected == actual,
        }
    }

    fn are_close(self, expected: f64, actual: f64) -> bool {
        let scale = if expected == 0.0 { 1.0 } else { expected.abs() };
        expected.is_finite()
            && (expected - actual).abs() <= (self.tolerance * scale).max(self.absolute_tolerance)
    }
}
