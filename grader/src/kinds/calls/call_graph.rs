//! Finds the code that each required function can reach, from the compiler's IR.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::codegen::shim::Shim;
use crate::compile::ir::{self, Site, Symbol};
use crate::compile::names;
use crate::compile::target::CRATE;

/// What a required function calls itself, or through its helpers.
#[derive(Clone, Default)]
#[cfg_attr(feature = "staff", derive(serde::Serialize, serde::Deserialize))]
pub struct Uses {
    /// The indices of the other required functions that are called.
    pub callees: BTreeSet<usize>,
    pub standard_input: bool,
    /// Whether it has a `todo!()`. One in another required function doesn't count.
    pub todo: bool,
}

pub struct CallGraph {
    symbols: Vec<Symbol>,
    /// For each required function, these are the indices of the symbols of its wrapper.
    wrappers: HashMap<usize, Vec<usize>>,
    /// The index of each required function, by its site.
    required: HashMap<Site, usize>,
}

impl CallGraph {
    pub fn read(ir: &str, shim: &Shim) -> Self {
        let symbols = ir::symbols(ir, |path| site_by_path(path, shim));
        let (mut wrappers, mut required) = (HashMap::<_, Vec<_>>::new(), HashMap::new());
        for (number, symbol) in symbols.iter().enumerate() {
            let wrapper = symbol.site.as_ref().filter(|site| site.is_wrapper);
            if let Some(function) = wrapper.and_then(|site| shim.function_at(site.line)) {
                wrappers.entry(function).or_default().push(number);
                let callees = symbol.mentions.iter().filter_map(|&it| symbols[it].site.clone());
                required.extend(callees.map(|site| (site, function)));
            }
        }
        Self { symbols, wrappers, required }
    }

    /// Whether the IR has a wrapper for `function`. A missing wrapper can mean a new IR format.
    pub fn knows(&self, function: usize) -> bool {
        self.wrappers.contains_key(&function)
    }

    fn reached_by(&self, function: usize) -> HashSet<&Site> {
        self.walk(function, |_| true)
    }

    /// Returns the code whose broken rules count against `function`: all that it can reach, except
    /// the code of other required functions.
    pub fn owned_by(&self, function: usize) -> HashSet<&Site> {
        let reached = self.reached_by(function);
        let required = reached.iter().filter_map(|&site| self.required.get(site).copied());
        let others = BTreeSet::from_iter(required.filter(|&other| other != function));
        let others = others.into_iter().flat_map(|other| self.reached_by(other)).collect();
        let mut owned =
            self.walk(function, |site| self.other_function_at(site, function).is_none());
        // Another required function, if generic, may call this one's code, such as a `PartialEq`.
        owned.extend(reached.difference(&others));
        owned
    }

    pub fn uses(&self, function: usize) -> Uses {
        let standard_input = self.symbols_from(function, |_| true).iter().any(|it| it.is_stdin);
        let own =
            self.symbols_from(function, |site| self.other_function_at(site, function).is_none());
        let todo = own.iter().any(|it| it.is_todo);
        Uses { callees: self.called_by(function), standard_input, todo }
    }

    /// Returns the required function at `site`, unless that is `function` itself.
    fn other_function_at(&self, site: &Site, function: usize) -> Option<usize> {
        self.required.get(site).copied().filter(|_| !self.is_called_by_wrapper(site, function))
    }

    /// Returns the other required functions that `function` calls, directly or through its helpers.
    fn called_by(&self, function: usize) -> BTreeSet<usize> {
        let mut called = BTreeSet::new();
        self.walk(function, |site| {
            let other = self.other_function_at(site, function);
            called.extend(other);
            other.is_none()
        });
        called
    }

    /// Whether `site` is `function` itself. With `pub use`, required functions can share a site.
    fn is_called_by_wrapper(&self, site: &Site, function: usize) -> bool {
        let wrappers = self.wrappers.get(&function).into_iter().flatten();
        wrappers
            .flat_map(|&wrapper| &self.symbols[wrapper].mentions)
            .any(|&callee| self.symbols[callee].site.as_ref() == Some(site))
    }

    /// Returns the markers of the stubs that `function` can reach.
    pub fn stubs_reached_by(&self, function: usize) -> BTreeSet<&str> {
        let symbols = self.symbols_from(function, |_| true).into_iter();
        symbols.filter_map(|symbol| symbol.marker.as_deref()).collect()
    }

    fn walk(&self, function: usize, enter: impl FnMut(&Site) -> bool) -> HashSet<&Site> {
        self.symbols_from(function, enter).into_iter().flat_map(|symbol| &symbol.site).collect()
    }

    fn symbols_from(&self, function: usize, mut enter: impl FnMut(&Site) -> bool) -> Vec<&Symbol> {
        let mut pending = self.wrappers.get(&function).cloned().unwrap_or_default();
        let (mut seen, mut reached) = (vec![false; self.symbols.len()], Vec::new());
        while let Some(number) = pending.pop() {
            let symbol = &self.symbols[number];
            if !std::mem::replace(&mut seen[number], true)
                && symbol.site.as_ref().is_none_or(&mut enter)
            {
                reached.push(symbol);
                pending.extend(&symbol.mentions);
            }
        }
        reached
    }
}

/// Makes a site from a function's path, for IR without line tables. That is enough to tell which
/// required functions call each other, but not on which line.
fn site_by_path(path: &str, shim: &Shim) -> Option<Site> {
    let (module, rest) = path.strip_prefix(CRATE)?.strip_prefix("::")?.split_once("::")?;
    let name = rest.split("::<").next()?.to_owned();
    match module {
        names::SHIM => Some(Site { is_wrapper: true, line: shim.line_of(&name)?, name }),
        _ => shim.is_submission(module).then_some(Site { is_wrapper: false, line: 0, name }),
    }
}
