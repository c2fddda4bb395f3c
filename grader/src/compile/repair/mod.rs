//! Takes what doesn't compile out of a submission. A function first has its body replaced by a
//! stub, so that its callers still compile. If that doesn't help, it is removed. Every line keeps
//! its number.
//!
//! What is left must mean what the student wrote. So a `placeholder` keeps a removed item's name
//! from meaning anything else, and the item's `dependents` are removed too.

mod dependents;
mod item_tokens;
mod macro_entries;
mod placeholder;
#[cfg(test)]
mod tests;
mod trait_impls;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use self::item_tokens::ItemTokens;
use self::trait_impls::AddedMethod;
use super::items::{self, Item, ItemEnd, ItemKind};
use super::names::MARKER;
use crate::model::fault::{Fault, FaultKind, Message};

/// Why repair stubbed or removed an item.
#[derive(Clone, PartialEq)]
pub struct Cause {
    pub kind: FaultKind,
    pub message: Message,
}

impl Cause {
    pub fn breaks_rule(&self) -> bool {
        self.kind == FaultKind::RuleBroken
    }
}

impl From<Cause> for Fault {
    fn from(cause: Cause) -> Self {
        Self::new(cause.kind, cause.message)
    }
}

/// What was done to one item, and why. An item that is not removed has a stub for its body.
pub struct Repair {
    pub is_removed: bool,
    pub causes: Vec<Cause>,
}

pub struct Repairs<'a> {
    original: &'a str,
    /// The items are found only when first needed, since most submissions compile.
    items: Vec<Item>,
    by_item: BTreeMap<usize, Repair>,
    /// The removed items whose placeholders don't compile either.
    without_placeholder: BTreeSet<usize>,
    /// If this is false, a function with an error is removed at once.
    may_stub: bool,
    /// This is part of each marker, so that the files of one build have none in common.
    label: String,
    /// The crate whose `panic!` a stub calls.
    panics_by: &'static str,
    /// Whether a trait's `impl` block may get stubs for the methods that it lacks.
    completes_impls: bool,
    added: Vec<AddedMethod>,
    /// The names of the tests that macros in this file may make.
    test_names: Option<&'a BTreeSet<String>>,
}

/// An error, with its offsets in the repaired text.
pub struct PlacedError<'a> {
    pub offset: usize,
    /// These are the offsets of all places that the message points at.
    pub places: Vec<usize>,
    pub is_defined_twice: bool,
    pub names: Vec<&'a str>,
    pub cause: Cause,
}

/// Text that repair adds to the original.
struct Insertion {
    offset: usize,
    text: String,
    /// If the text is a placeholder and not a stub, this is the index of the item that it replaces.
    placeholder_of: Option<usize>,
}

enum SourcePlace {
    Original(usize),
    /// The offset is in the placeholder of the item with this index.
    Placeholder(usize),
}

impl PlacedError<'_> {
    fn is_about_placeholder(&self) -> bool {
        self.names.iter().any(|name| name.starts_with(MARKER))
    }

    pub fn at(offset: usize, cause: Cause) -> Self {
        Self { offset, places: Vec::new(), is_defined_twice: false, names: Vec::new(), cause }
    }
}

impl<'a> Repairs<'a> {
    pub fn new(original: &'a str) -> Self {
        Self {
            original,
            items: Vec::new(),
            by_item: BTreeMap::new(),
            without_placeholder: BTreeSet::new(),
            may_stub: true,
            label: String::new(),
            panics_by: "std",
            completes_impls: false,
            added: Vec::new(),
            test_names: None,
        }
    }

    pub fn without_stubs(original: &'a str) -> Self {
        Self { may_stub: false, label: "given_".into(), ..Self::new(original) }
    }

    /// Repairs one file of a package. There a stub does run, and fails the test that reaches it.
    pub fn in_package(
        original: &'a str,
        label: String,
        panics_by: &'static str,
        test_names: Option<&'a BTreeSet<String>>,
    ) -> Self {
        Self { label, panics_by, test_names, completes_impls: true, ..Self::new(original) }
    }

    pub fn is_changed(&self) -> bool {
        !self.by_item.is_empty() || !self.added.is_empty()
    }

    /// Yields the marker, the names and the repair of each item that was repaired or added.
    pub fn marked(&self) -> impl Iterator<Item = (String, &[String], &Repair)> {
        let repaired = self
            .by_item
            .iter()
            .map(|(&index, it)| (self.marker(index), &self.items[index].names[..], it));
        repaired
            .chain(self.added_methods().map(|(it, marker, _)| (marker, &it.names[..], &it.repair)))
    }

    pub fn repaired(&self) -> impl Iterator<Item = (&Item, &Repair)> {
        self.by_item.iter().map(|(&index, repair)| (&self.items[index], repair))
    }

    /// Returns why an import or a macro call was removed, if any was. Such an item may have defined
    /// names that we can't know.
    pub fn lost_unknown_names(&self) -> Option<&Cause> {
        let defines_unknown_names = |item: &Item| match item.kind {
            ItemKind::Import => true,
            ItemKind::Invocation => ItemTokens::of(self.original, item).has("!"),
            _ => false,
        };
        let mut lost = self.repaired().filter(|(item, _)| defines_unknown_names(item));
        lost.find_map(|(_, repair)| repair.causes.first())
    }

    pub fn text(&self) -> String {
        let mut bytes = self.original.as_bytes().to_vec();
        let mut blank = |span: Range<usize>| {
            bytes[span].iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ')
        };
        for (item, _) in self.repaired().filter(|(_, repair)| repair.is_removed) {
            blank(item.span.clone());
        }
        self.stubs().for_each(|(_, body)| blank(body));
        for (_, body) in self.stubs() {
            // A body that was cut off may end with a line's end, which has to stay.
            bytes[body.start + self.original[body.clone()].trim_end_matches('\n').len() - 1] = b'}';
        }
        for Insertion { offset, text, .. } in self.insertions().into_iter().rev() {
            bytes.splice(offset..offset, text.into_bytes());
        }
        String::from_utf8_lossy(&bytes).into_owned()
    }

    /// Returns the index and the body of each stubbed function.
    fn stubs(&self) -> impl Iterator<Item = (usize, Range<usize>)> {
        self.by_item.keys().filter_map(|&index| match &self.items[index].kind {
            ItemKind::Function { body, .. } if !self.is_gone(index) => Some((index, body.clone())),
            _ => None,
        })
    }

    /// Returns the stubbed functions whose markers are among `texts`.
    pub fn stubs_among(&self, texts: &BTreeSet<&str>) -> Vec<(&Item, &Repair)> {
        let marked = self.stubs().filter(|(index, _)| texts.contains(self.marker(*index).as_str()));
        marked.map(|(index, _)| (&self.items[index], &self.by_item[&index])).collect()
    }

    /// Returns the stubs and placeholders in the order of the text.
    fn insertions(&self) -> Vec<Insertion> {
        let stub = |(index, body): (usize, Range<usize>)| Insertion {
            offset: body.start,
            text: format!("{{{}", self.stub_body(&self.marker(index))),
            placeholder_of: None,
        };
        let placeholder = |&index: &usize| {
            let mut ancestors = items::ancestors(&self.items, index).skip(1);
            let is_wanted = self.is_removed(index)
                && !ancestors.any(|outer| self.is_removed(outer))
                && !self.without_placeholder.contains(&index)
                && dependents::same_trait_impls(self.original, &self.items, index)
                    .into_iter()
                    .all(|twin| self.is_gone(twin));
            // A placeholder can't stand inside the braces of a `use`, so it goes after the `use`.
            let offset = items::enclosing_imports(&self.items, index)
                .last()
                .map_or(self.items[index].first.start, |import| self.items[import].span.end);
            is_wanted.then(|| Insertion {
                offset,
                text: placeholder::of(self.original, &self.items, index, &self.marker(index)),
                placeholder_of: Some(index),
            })
        };
        let placeholders = self.by_item.keys().filter_map(placeholder);
        let mut all: Vec<_> =
            self.stubs().map(stub).chain(placeholders).chain(self.added_insertions()).collect();
        all.sort_by_key(|insertion| insertion.offset);
        all
    }

    /// Returns the marker of an item's stub or placeholder.
    fn marker(&self, index: usize) -> String {
        format!("{MARKER}{}{index}", self.label)
    }

    /// The marker shows in the IR, which tells what functions reach the stub, and in its panic.
    fn stub_body(&self, marker: &str) -> String {
        format!("::{}::panic!({marker:?})", self.panics_by)
    }

    fn is_removed(&self, index: usize) -> bool {
        self.by_item.get(&index).is_some_and(|repair| repair.is_removed)
    }

    fn is_gone(&self, index: usize) -> bool {
        items::ancestors(&self.items, index).any(|index| self.is_removed(index))
    }

    fn split(&mut self) {
        if self.items.is_empty() {
            self.items = items::split(self.original);
            let (text, items) = (self.original, &self.items);
            let entries = self.test_names.iter().flat_map(|names| {
                (0..items.len()).flat_map(|it| macro_entries::of(text, items, it, names))
            });
            let entries = Vec::from_iter(entries);
            self.without_placeholder.extend(items.len()..items.len() + entries.len());
            self.items.extend(entries);
        }
    }

    /// Takes out the items whose brackets or quotes don't pair up, and returns whether there were
    /// any. Until they are gone, the places in the compiler's messages are only guesses.
    pub fn take_out_unbalanced(&mut self, cause: impl Fn(&Item) -> Cause) -> bool {
        self.split();
        let is_new = |index: &usize| {
            self.items[*index].ending == ItemEnd::Unbalanced && !self.by_item.contains_key(index)
        };
        let unbalanced: Vec<_> = (0..self.items.len()).filter(is_new).collect();
        for &index in &unbalanced {
            let item = &self.items[index];
            let is_removed = !matches!(item.kind, ItemKind::Function { .. });
            self.record(index, Repair { is_removed, causes: vec![cause(item)] });
        }
        !unbalanced.is_empty()
    }

    /// Stubs or removes the items that have `errors`, and returns whether anything changed.
    pub fn take_out(&mut self, errors: &[PlacedError]) -> bool {
        self.split();
        let insertions = self.insertions();
        // Broken placeholders go first. They may cause the other errors, which otherwise come up
        // again in the next round.
        if self.drop_placeholders(errors, &insertions) {
            return true;
        }
        let items_of = |error| self.items_with(error, &insertions);
        let users: BTreeSet<usize> =
            errors.iter().filter(|it| it.is_about_placeholder()).flat_map(items_of).collect();
        let mut blamed: BTreeMap<usize, Repair> = BTreeMap::new();
        for error in errors {
            let causes = self.root_causes(error, &insertions);
            for index in items_of(error) {
                // A placeholder has the wrong types, so it causes the other errors in its users.
                if users.contains(&index) && !error.is_about_placeholder() {
                    continue;
                }
                let can_stub = matches!(self.items[index].kind, ItemKind::Function { .. })
                    && self.may_stub
                    && !error.is_defined_twice;
                let repair =
                    blamed.entry(index).or_insert(Repair { is_removed: false, causes: Vec::new() });
                repair.is_removed |= !can_stub;
                let new: Vec<_> =
                    causes.iter().filter(|cause| !repair.causes.contains(cause)).cloned().collect();
                repair.causes.extend(new);
            }
        }
        let has_changed = !blamed.is_empty();
        blamed.into_iter().for_each(|(index, repair)| self.record(index, repair));
        has_changed
    }

    /// Drops the placeholders that have errors of their own, and returns whether there were any.
    fn drop_placeholders(&mut self, errors: &[PlacedError], insertions: &[Insertion]) -> bool {
        let mut has_changed = false;
        for error in errors {
            if let SourcePlace::Placeholder(index) = place(error.offset, insertions)
                && self.without_placeholder.insert(index)
            {
                has_changed = true;
                let types = dependents::of_lost_methods(self.original, &self.items, index);
                self.remove_with(index, types);
            }
        }
        has_changed
    }

    fn record(&mut self, index: usize, repair: Repair) {
        // An item that fails again is removed. Its first causes stay, since later errors may be
        // about the stub.
        self.by_item.entry(index).and_modify(|earlier| earlier.is_removed = true).or_insert(repair);
        let (text, items) = (self.original, &self.items);
        let mut dependents = match &items[index].kind {
            ItemKind::Function { body, .. } if !self.is_removed(index) => {
                dependents::of_lost_drop(text, items, body.clone())
            }
            _ => dependents::of_item(text, items, index, |other| self.is_removed(other)),
        };
        dependents.retain(|&other| Some(other) != self.completable_block(index));
        self.remove_with(index, dependents);
    }

    /// Removes `dependents`, for the same causes as the item at `index`.
    fn remove_with(&mut self, index: usize, dependents: Vec<usize>) {
        for dependent in dependents {
            if !self.is_gone(dependent) {
                let causes = self.by_item[&index].causes.clone();
                self.record(dependent, Repair { is_removed: true, causes });
            }
        }
    }

    /// If one of `names` is that of a removed item, returns why the item was removed.
    pub fn causes_behind(&self, names: &[&str]) -> Option<&[Cause]> {
        let removed = || self.by_item.iter().filter(|(_, repair)| repair.is_removed);
        let is_marked = |index: usize| names.contains(&self.marker(index).as_str());
        let is_named =
            |index: usize| self.items[index].names.iter().any(|it| names.contains(&&**it));
        let (_, repair) = removed()
            .find(|(index, _)| is_marked(**index))
            .or_else(|| removed().find(|(index, _)| is_named(**index)))?;
        Some(&repair.causes)
    }

    /// Returns the causes to show for `error`. If the error is about a removed item, repair caused
    /// it, so the student is shown why that item was removed.
    fn root_causes(&self, error: &PlacedError, insertions: &[Insertion]) -> Vec<Cause> {
        // The compiler may call a stubbed function while it evaluates a constant.
        let is_entered = |item: &Item| {
            let ItemKind::Function { body, .. } = &item.kind else { return false };
            let mut places = error.places.iter().map(|&offset| place(offset, insertions));
            places.any(|place| matches!(place, SourcePlace::Original(it) if body.contains(&it)))
        };
        let of_stub = || {
            let mut stubs = self.repaired().filter(|(_, repair)| !repair.is_removed);
            stubs.find(|(item, _)| is_entered(item)).map(|(_, repair)| &repair.causes[..])
        };
        let of_added = || {
            let SourcePlace::Original(offset) = place(error.offset, insertions) else {
                return None;
            };
            self.added_methods().find(|it| it.2 == offset).map(|(it, ..)| &it.repair.causes[..])
        };
        let root = of_added().or_else(|| self.causes_behind(&error.names)).or_else(of_stub);
        root.map_or_else(|| vec![error.cause.clone()], <[Cause]>::to_vec)
    }

    /// Returns the items that are to blame for `error`.
    fn items_with(&self, error: &PlacedError, insertions: &[Insertion]) -> Vec<usize> {
        let item_at = |&offset: &usize| {
            let SourcePlace::Original(offset) = place(offset, insertions) else { return None };
            // A missing semicolon is noticed at the start of the next item.
            let is_cut_short = |index: &usize| {
                let item = &self.items[*index];
                let next =
                    self.items[index + 1..].iter().find(|next| next.span.start >= item.span.end);
                let noticed = item.span.end
                    ..=next.map_or(self.original.len(), |next| next.first.start.max(item.span.end));
                noticed.contains(&offset)
            };
            let all = 0..self.items.len();
            let around = all.clone().filter(|&index| self.items[index].span.contains(&offset));
            let unfinished = all.filter(|&index| self.items[index].ending == ItemEnd::Missing);
            unfinished.filter(is_cut_short).chain(around.rev()).find(|&index| !self.is_gone(index))
        };
        let others = error.places.iter().filter(|_| error.is_defined_twice);
        let found: BTreeSet<_> = [error.offset].iter().chain(others).filter_map(item_at).collect();
        let (imports, others): (Vec<_>, Vec<_>) =
            found.into_iter().partition(|&index| self.items[index].kind == ItemKind::Import);
        match imports[..] {
            [] => others,
            [first, second] if self.import_the_same(first, second) => vec![second],
            // A definition is more likely what the student meant than an import of the same name.
            _ => imports,
        }
    }

    /// Whether two imports of one name leave no doubt about what it means.
    fn import_the_same(&self, first: usize, second: usize) -> bool {
        let path = |index: usize| {
            let mut path: Vec<&str> = Vec::new();
            for import in items::enclosing_imports(&self.items, index) {
                let words = ItemTokens::of(self.original, &self.items[import]).all;
                let own = words.into_iter().take_while(|word| *word != "{");
                path.splice(..0, own.filter(|word| !["use", ":", ",", ";"].contains(word)));
            }
            path
        };
        let (first, second) = (path(first), path(second));
        // `std` offers many items under two paths. A type error will show if these two differ.
        let is_plainly_std = |path: &[&str]| path.first() == Some(&"std") && !path.contains(&"as");
        first == second || is_plainly_std(&first) && is_plainly_std(&second)
    }
}

/// Returns the type that an `impl` block is for, without spaces, if `item` is such a block.
pub fn self_type(text: &str, item: &Item) -> Option<String> {
    let header = ItemTokens::of(text, item).impl_header()?;
    Some(header.self_type.split(" where").next()?.replace(' ', ""))
}

fn place(mut offset: usize, insertions: &[Insertion]) -> SourcePlace {
    for insertion in insertions {
        match (offset.checked_sub(insertion.offset), insertion.placeholder_of) {
            (None, _) => break,
            (Some(past), _) if past >= insertion.text.len() => offset -= insertion.text.len(),
            (_, Some(item)) => return SourcePlace::Placeholder(item),
            (_, None) => return SourcePlace::Original(insertion.offset),
        }
    }
    SourcePlace::Original(offset)
}
