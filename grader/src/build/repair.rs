//! Takes what doesn't compile out of a submission. A function first loses its
//! body, so that its callers still compile; if that doesn't help, it goes whole.
//! Every line keeps its number.

use std::collections::BTreeMap;
use std::ops::Range;

use super::items::{self, Ending, Item, Kind};
use super::users;

/// Put after a body's opening brace. It is never reached: no test runs that could reach it.
const STUB: &str = "::core::panic!()";

/// Why something was taken out.
#[derive(Clone, PartialEq)]
pub struct Cause {
    pub is_unsafe: bool,
    /// For the student.
    pub message: String,
}

pub struct Damage {
    pub is_removed: bool,
    pub causes: Vec<Cause>,
}

pub struct Repairs<'a> {
    original: &'a str,
    /// Found when first needed: most submissions compile.
    items: Vec<Item>,
    damage: BTreeMap<usize, Damage>,
    /// Otherwise a function goes whole at once.
    may_stub: bool,
}

/// An error, placed in the repaired text.
pub struct Complaint<'a> {
    pub offset: usize,
    /// Every place that the message points at.
    pub places: Vec<usize>,
    pub is_defined_twice: bool,
    /// Those that the error is about.
    pub names: Vec<&'a str>,
    pub cause: Cause,
}

impl Complaint<'_> {
    pub fn at(offset: usize, cause: Cause) -> Self {
        Self { offset, places: Vec::new(), is_defined_twice: false, names: Vec::new(), cause }
    }
}

impl<'a> Repairs<'a> {
    pub fn new(original: &'a str) -> Self {
        Self { original, items: Vec::new(), damage: BTreeMap::new(), may_stub: true }
    }

    pub fn without_stubs(original: &'a str) -> Self {
        Self { may_stub: false, ..Self::new(original) }
    }

    pub fn damaged(&self) -> impl Iterator<Item = (&Item, &Damage)> {
        self.damage.iter().map(|(&index, damage)| (&self.items[index], damage))
    }

    pub fn text(&self) -> String {
        let mut bytes = self.original.as_bytes().to_vec();
        let mut blank = |span: Range<usize>| {
            bytes[span].iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ')
        };
        for (item, _) in self.damaged().filter(|(_, damage)| damage.is_removed) {
            blank(item.span.clone());
        }
        let bodies = self.stubbed_bodies();
        bodies.iter().for_each(|body| blank(body.clone()));
        for body in bodies.iter().rev() {
            // A body that was cut off may end with a line's end, which has to stay.
            let last = body.start + self.original[body.clone()].trim_end_matches('\n').len() - 1;
            let (open, close) = if last > body.start { ("{", last) } else { ("", body.start) };
            bytes[close] = b'}';
            bytes.splice(body.start..body.start + open.len(), ["{", STUB].concat().into_bytes());
        }
        String::from_utf8_lossy(&bytes).into_owned()
    }

    fn stubbed_bodies(&self) -> Vec<Range<usize>> {
        let body = |&index: &usize| match &self.items[index].kind {
            Kind::Function { body, .. } if !self.is_gone(index) => Some(body.clone()),
            _ => None,
        };
        self.damage.keys().filter_map(body).collect()
    }

    fn is_gone(&self, index: usize) -> bool {
        let mut lineage = std::iter::successors(Some(index), |&index| self.items[index].parent);
        lineage.any(|index| self.damage.get(&index).is_some_and(|damage| damage.is_removed))
    }

    fn split(&mut self) {
        if self.items.is_empty() {
            self.items = items::split(self.original);
        }
    }

    /// Takes out the items whose brackets or quotes don't pair up, with `cause` for the span
    /// of each. Until they are gone, the compiler can only guess at places. False if there are none.
    pub fn straighten(&mut self, cause: impl Fn(&Item) -> Cause) -> bool {
        self.split();
        let is_new = |index: &usize| {
            self.items[*index].ending == Ending::Lopsided && !self.damage.contains_key(index)
        };
        let lopsided: Vec<_> = (0..self.items.len()).filter(is_new).collect();
        for &index in &lopsided {
            let item = &self.items[index];
            self.inflict(
                index,
                Damage {
                    is_removed: !matches!(item.kind, Kind::Function { .. }),
                    causes: vec![cause(item)],
                },
            );
        }
        !lopsided.is_empty()
    }

    /// Takes out what one round of the compiler complained of. False if that changed nothing.
    pub fn mend(&mut self, complaints: &[Complaint]) -> bool {
        self.split();
        let bodies = self.stubbed_bodies();
        let mut blamed: BTreeMap<usize, Damage> = BTreeMap::new();
        for complaint in complaints {
            let causes = self.root_causes(complaint, &bodies);
            let culprits = self.culprits(complaint, &bodies);
            for &index in &culprits {
                let can_stub = matches!(self.items[index].kind, Kind::Function { .. })
                    && self.may_stub
                    && !complaint.is_defined_twice;
                let damage =
                    blamed.entry(index).or_insert(Damage { is_removed: false, causes: Vec::new() });
                damage.is_removed |= !can_stub;
                let new: Vec<_> =
                    causes.iter().filter(|cause| !damage.causes.contains(cause)).cloned().collect();
                damage.causes.extend(new);
            }
        }
        let has_changed = !blamed.is_empty();
        blamed.into_iter().for_each(|(index, damage)| self.inflict(index, damage));
        has_changed
    }

    /// Without an item, its name may still mean something: a constant in a pattern becomes
    /// a variable, and `drop` the prelude's. So its users go with it, whether or not they compile.
    fn inflict(&mut self, index: usize, damage: Damage) {
        // Errors in a stub are about our text, so the first ones stand.
        let damage = self
            .damage
            .entry(index)
            .and_modify(|earlier| earlier.is_removed = true)
            .or_insert(damage);
        if !damage.is_removed {
            return;
        }
        let causes = damage.causes.clone();
        for user in users::of(self.original, &self.items, index) {
            let damage = self
                .damage
                .entry(user)
                .or_insert(Damage { is_removed: !self.may_stub, causes: Vec::new() });
            damage.causes.retain(|cause| !causes.contains(cause));
            damage.causes.splice(0..0, causes.clone());
        }
    }

    /// An error about something that was taken out is ours. The student gets the reason why it was.
    fn root_causes(&self, complaint: &Complaint, bodies: &[Range<usize>]) -> Vec<Cause> {
        let is_named =
            |item: &Item| item.names.iter().any(|name| complaint.names.contains(&name.as_str()));
        // A constant can run into a stub while it is being compiled.
        let is_entered = |item: &Item| match &item.kind {
            Kind::Function { body, .. } => {
                complaint.places.iter().any(|&place| body.contains(&original_offset(place, bodies)))
            }
            _ => false,
        };
        let root =
            self.damaged().find(
                |(item, damage)| if damage.is_removed { is_named(item) } else { is_entered(item) },
            );
        root.map_or_else(|| vec![complaint.cause.clone()], |(_, damage)| damage.causes.clone())
    }

    fn culprits(&self, complaint: &Complaint, bodies: &[Range<usize>]) -> Vec<usize> {
        let item_at = |&offset: &usize| {
            let offset = original_offset(offset, bodies);
            // A missing semicolon is noticed at the start of the next item.
            let is_cut_short = |index: &usize| {
                let item = &self.items[*index];
                let next =
                    self.items[index + 1..].iter().find(|next| next.span.start >= item.span.end);
                let noticed = item.span.end
                    ..=next.map_or(self.original.len(), |next| next.first.start.max(item.span.end));
                item.ending == Ending::Missing && noticed.contains(&offset)
            };
            let unfinished =
                self.items.iter().enumerate().filter(|(_, item)| item.ending == Ending::Missing);
            let before = unfinished
                .map(|(index, _)| index)
                .find(|index| is_cut_short(index) && !self.is_gone(*index));
            let around = || {
                self.items.iter().enumerate().rev().filter(|(_, item)| item.span.contains(&offset))
            };
            before.or_else(|| around().map(|(index, _)| index).find(|&index| !self.is_gone(index)))
        };
        let twins = complaint.places.iter().filter(|_| complaint.is_defined_twice);
        let mut culprits: Vec<_> =
            [complaint.offset].iter().chain(twins).filter_map(item_at).collect();
        // A definition is more likely what the student meant than an import of the same name.
        if let Some(&import) =
            culprits.iter().find(|&&index| self.items[index].kind == Kind::Import)
        {
            culprits = vec![import];
        }
        culprits
    }
}

fn original_offset(mut offset: usize, stubbed_bodies: &[Range<usize>]) -> usize {
    for body in stubbed_bodies {
        if offset > body.start {
            offset = offset.saturating_sub(STUB.len()).max(body.start);
        }
    }
    offset
}
