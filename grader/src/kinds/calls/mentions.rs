//! Guesses from the source's words which functions call which. Unlike the call graph, that is quick
//! to read, and sees macros.

use std::collections::{HashMap, HashSet};

use crate::assignment::Signature;
use crate::model::tokens::{self, UNWRITTEN_MACROS};

/// The names that each function or macro of a source seems to call.
pub struct Mentions<'a>(HashMap<&'a str, Vec<&'a str>>);

/// A function or a macro whose end hasn't been reached.
struct Definition<'a> {
    name: &'a str,
    /// How many brackets are open around it.
    depth: usize,
}

impl<'a> Mentions<'a> {
    pub fn of(source: &'a str) -> Self {
        let words = Vec::from_iter(tokens::from(source, 0).map(|token| &source[token.span()]));
        let (mut mentions, mut open) = (HashMap::<_, Vec<_>>::new(), Vec::<Definition>::new());
        let mut depth = 0_usize;
        for start in 0..words.len() {
            match words[start..] {
                ["fn", name, "(" | "<", ..] | ["macro_rules", "!", name, ..] if name != "(" => {
                    open.push(Definition { name, depth });
                }
                ["(" | "[" | "{", ..] => depth += 1,
                [")" | "]", ..] => depth = depth.saturating_sub(1),
                [end @ ("}" | ";"), ..] => {
                    depth = depth.saturating_sub(usize::from(end == "}"));
                    open.pop_if(|innermost| innermost.depth >= depth);
                }
                [name, "(", ..] | [name, "!", "(" | "[" | "{", ..] | [name, ":", ":", "<", ..] => {
                    if let Some(caller) = open.last() {
                        mentions.entry(caller.name).or_default().push(name);
                    }
                }
                _ => {}
            }
        }
        Self(mentions)
    }

    /// Returns for each of the `functions` how many of them lead to it, itself included.
    pub fn callers(&self, functions: &'a [Signature]) -> Vec<usize> {
        let reached =
            Vec::from_iter(functions.iter().map(|it| self.reached_by(&it.name, &|_| true)));
        let count =
            |it: &Signature| reached.iter().filter(|names| names.contains(&*it.name)).count();
        functions.iter().map(count).collect()
    }

    /// Whether `function` has a `todo!()`, itself or in a helper that is none of the `functions`.
    pub fn is_unwritten(&self, functions: &'a [Signature], function: usize) -> bool {
        let own = &functions[function].name;
        let is_own = |name: &str| name == own || functions.iter().all(|it| it.name != name);
        let reached = self.reached_by(own, &is_own);
        UNWRITTEN_MACROS.iter().any(|name| reached.contains(name))
    }

    fn reached_by(&self, function: &'a str, enter: &dyn Fn(&str) -> bool) -> HashSet<&'a str> {
        let (mut reached, mut pending) = (HashSet::new(), vec![function]);
        while let Some(name) = pending.pop() {
            if enter(name) && reached.insert(name) {
                pending.extend(self.0.get(name).into_iter().flatten());
            }
        }
        reached
    }
}
