//! Keeps a trait's `impl` block in a package when one of its methods is missing or doesn't fit.
//! That method gets a stub with the trait's signature, so the others can still be tested.

use super::item_tokens::ItemTokens;
use super::{Cause, Insertion, Repair, Repairs, SourcePlace, place};
use crate::compile::items::ItemKind;
use crate::model::fault::FaultKind;
use crate::model::tokens;

/// A stub that was added to an `impl` block.
pub(super) struct AddedMethod {
    block: usize,
    pub names: [String; 1],
    signature: String,
    pub repair: Repair,
}

impl Repairs<'_> {
    /// Adds a stub for each of the `signatures` to the block at `offset` in the repaired text.
    /// Returns false if that can't make the block whole.
    pub fn add_methods(&mut self, offset: usize, signatures: &[String], cause: &Cause) -> bool {
        self.split();
        let SourcePlace::Original(offset) = place(offset, &self.insertions()) else { return false };
        let is_it =
            |&index: &usize| self.items[index].span.contains(&offset) && self.is_trait_impl(index);
        let Some(block) = (0..self.items.len()).rfind(is_it).filter(|&it| !self.is_gone(it)) else {
            return false;
        };
        let mut methods = Vec::new();
        for signature in signatures {
            let mut words = tokens::from(signature, 0).map(|token| &signature[token.span()]);
            let Some(name) = words.find(|word| *word == "fn").and(words.next()) else {
                return false;
            };
            if self.has_added(block, name) {
                return false;
            } else if methods.iter().any(|it: &AddedMethod| it.names == [name]) {
                continue;
            }
            // If the student's own version was removed, then its error is the one to show.
            let own = self
                .removed_methods()
                .find(|&(it, parent)| parent == block && self.items[it].names == [name]);
            let as_misfit = |cause: &Cause| match cause.kind {
                FaultKind::CompileError if cause.message.text.contains("trait") => {
                    Cause { kind: FaultKind::WrongSignature, ..cause.clone() }
                }
                _ => cause.clone(),
            };
            let causes = own.map_or(vec![cause.clone()], |(it, _)| {
                self.by_item[&it].causes.iter().map(as_misfit).collect()
            });
            let repair = Repair { is_removed: false, causes };
            methods.push(AddedMethod {
                block,
                names: [name.into()],
                signature: signature.clone(),
                repair,
            });
        }
        let has_changed = !methods.is_empty();
        self.added.extend(methods);
        has_changed
    }

    /// Removes each block that compiles without one of its methods, since the trait's default would
    /// run in that method's place. Returns whether there were any.
    pub fn remove_incomplete_impls(&mut self) -> bool {
        let is_lost = |&(method, block): &(usize, usize)| {
            !self.items[method].names.iter().any(|it| self.has_added(block, it))
        };
        let lost = Vec::from_iter(self.removed_methods().filter(is_lost));
        lost.iter().for_each(|&(method, block)| self.remove_with(method, vec![block]));
        !lost.is_empty()
    }

    /// Returns the trait's `impl` block that has the method at `index`, if it may yet be completed.
    pub(super) fn completable_block(&self, index: usize) -> Option<usize> {
        let is_method = matches!(self.items[index].kind, ItemKind::Function { .. });
        self.items[index]
            .parent
            .filter(|&it| self.completes_impls && is_method && self.is_trait_impl(it))
    }

    /// Yields each removed method whose block is still there, with that block.
    fn removed_methods(&self) -> impl Iterator<Item = (usize, usize)> {
        let removed = self.by_item.keys().copied().filter(|&index| self.is_removed(index));
        removed
            .filter_map(|index| Some((index, self.completable_block(index)?)))
            .filter(|&(_, block)| !self.is_gone(block))
    }

    fn is_trait_impl(&self, index: usize) -> bool {
        ItemTokens::of(self.original, &self.items[index])
            .impl_header()
            .is_some_and(|it| !it.is_inherent())
    }

    fn has_added(&self, block: usize, name: &str) -> bool {
        self.added.iter().any(|it| it.block == block && it.names == [name])
    }

    /// Yields each added method that is still there, with its marker and its offset in the original.
    pub(super) fn added_methods(&self) -> impl Iterator<Item = (&AddedMethod, String, usize)> {
        let present = self.added.iter().enumerate().filter(|(_, it)| !self.is_gone(it.block));
        present.map(|(number, it)| {
            (it, self.marker(self.items.len() + number), self.items[it.block].span.end - 1)
        })
    }

    pub(super) fn added_insertions(&self) -> impl Iterator<Item = Insertion> {
        self.added_methods().map(|(method, marker, offset)| {
            let text = format!("{} {{{}}}", method.signature, self.stub_body(&marker));
            Insertion { offset, text, placeholder_of: None }
        })
    }
}
