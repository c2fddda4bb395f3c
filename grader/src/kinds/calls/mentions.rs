//! Guesses from the source's words which functions call which. That is good enough to order the
//! tests by, and unlike the call graph it is quick to read.

use std::collections::{HashMap, HashSet};

use crate::assignment::Signature;
use crate::model::tokens;

/// Returns for each of the `functions` how many of them lead to it, itself included.
pub fn callers(functions: &[Signature], source: &str) -> Vec<usize> {
    let words = Vec::from_iter(tokens::from(source, 0).map(|token| &source[token.span()]));
    let mut mentions = HashMap::<&str, Vec<&str>>::new();
    // Whatever follows `fn NAME`, up to the next `fn`, counts as that function's.
    for part in words.split(|word| *word == "fn").skip(1) {
        let called = part.windows(2).filter(|pair| pair[1] == "(").map(|pair| pair[0]);
        mentions.entry(part.first().unwrap_or(&"")).or_default().extend(called);
    }
    let reached_by = |function: &Signature| {
        let (mut reached, mut pending) = (HashSet::new(), vec![function.name.clone()]);
        while let Some(name) = pending.pop() {
            if let Some(called) = mentions.get(&*name).filter(|_| reached.insert(name.clone())) {
                pending.extend(called.iter().map(ToString::to_string));
            }
        }
        reached
    };
    let reached = Vec::from_iter(functions.iter().map(reached_by));
    functions
        .iter()
        .map(|it| reached.iter().filter(|names| names.contains(&it.name)).count())
        .collect()
}
