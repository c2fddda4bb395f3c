//! Guesses from the source's words which functions call which. Unlike the call graph, that is quick
//! to read. The guess decides only the order in which tests run.

use std::collections::{HashMap, HashSet};

use crate::assignment::Signature;
use crate::model::tokens;

/// The names that each function of a source seems to call.
pub struct Mentions<'a>(HashMap<&'a str, Vec<&'a str>>);

impl<'a> Mentions<'a> {
    pub fn of(source: &'a str) -> Self {
        let words = Vec::from_iter(tokens::from(source, 0).map(|token| &source[token.span()]));
        let mut mentions = HashMap::<_, Vec<_>>::new();
        // Whatever follows `fn NAME`, up to the next `fn`, counts as that function's.
        for part in words.split(|word| *word == "fn").skip(1) {
            let called = part.windows(2).filter(|pair| pair[1] == "(").map(|pair| pair[0]);
            mentions.entry(*part.first().unwrap_or(&"")).or_default().extend(called);
        }
        Self(mentions)
    }

    /// Returns for each of the `functions` how many of them lead to it, itself included.
    pub fn callers(&self, functions: &'a [Signature]) -> Vec<usize> {
        let reached = Vec::from_iter(functions.iter().map(|it| self.reached_by(&it.name)));
        let count =
            |it: &Signature| reached.iter().filter(|names| names.contains(&*it.name)).count();
        functions.iter().map(count).collect()
    }

    fn reached_by(&self, function: &'a str) -> HashSet<&'a str> {
        let (mut reached, mut pending) = (HashSet::new(), vec![function]);
        while let Some(name) = pending.pop() {
            if reached.insert(name) {
                pending.extend(self.0.get(name).into_iter().flatten());
            }
        }
        reached
    }
}
