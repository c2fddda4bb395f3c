//! Finds the uses of `std` that an assignment's rules forbid.

use std::collections::{BTreeSet, HashSet};

use super::ir::Site;
use super::mir::{Body, Mir, Use, last_segment};
use super::path;
use crate::assignment::Assignment;
use crate::model::fault::Message;
use crate::model::position::Position;
use crate::model::submission::SourceFile;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Breach {
    pub position: Option<Position>,
    /// The file as the compiler names it.
    pub file: String,
    path: Vec<String>,
}

/// The uses of forbidden items in each MIR body, whether or not anything calls that body.
pub struct Breaches<'a> {
    mir: &'a Mir,
    by_body: Vec<Vec<Breach>>,
}

impl<'a> Breaches<'a> {
    /// Returns `None` if no body breaks a rule.
    pub fn find(assignment: &Assignment, mir: &'a Mir) -> Option<Self> {
        let is_ours = |body: &Body| body.is_wrapper && body.name().starts_with("__");
        let in_body = |body: &Body| {
            let uses = body.uses.iter().filter(|_| !is_ours(body));
            uses.filter_map(|used| breach(assignment, mir, used)).collect()
        };
        let by_body: Vec<Vec<_>> = mir.bodies.iter().map(in_body).collect();
        by_body.iter().any(|breaches| !breaches.is_empty()).then_some(Self { mir, by_body })
    }

    pub fn all(&self) -> BTreeSet<Breach> {
        self.by_body.iter().flatten().cloned().collect()
    }

    /// Returns the breaches in the code at `sites`, and in the constants that this code names.
    pub fn at(&self, sites: &HashSet<&Site>) -> BTreeSet<Breach> {
        let mut pending: Vec<usize> = sites.iter().flat_map(|site| self.bodies_at(site)).collect();
        let mut seen = BTreeSet::new();
        while let Some(index) = pending.pop() {
            if seen.insert(index) {
                let constants = self.mir.bodies[index].constants.iter();
                pending.extend(constants.flat_map(|path| self.constants_at(path)));
            }
        }
        seen.into_iter().flat_map(|index| self.by_body[index].clone()).collect()
    }

    /// Finds the bodies of `site`. Of several with its name, the first at or after its line wins.
    fn bodies_at(&self, site: &Site) -> Vec<usize> {
        let named = self.matching(|body| {
            body.is_function && body.is_wrapper == site.is_wrapper && body.name() == site.name
        });
        let distance = |&index: &usize| {
            let line = self.mir.bodies[index].line;
            (line < site.line, line.abs_diff(site.line))
        };
        let nearest = named.iter().map(distance).min();
        named.into_iter().filter(|index| Some(distance(index)) == nearest).collect()
    }

    /// Finds the constants at `path`. An associated constant has its trait's path where it is used,
    /// but the path of its `impl` where it is defined.
    fn constants_at(&self, path: &str) -> Vec<usize> {
        let exact = self.matching(|body| !body.is_function && body.path == path);
        let in_impl = |body: &Body| {
            !body.is_function
                && body.path.contains("<impl at ")
                && body.name() == last_segment(path)
        };
        if exact.is_empty() { self.matching(in_impl) } else { exact }
    }

    fn matching(&self, wanted: impl Fn(&Body) -> bool) -> Vec<usize> {
        (0..self.mir.bodies.len()).filter(|&index| wanted(&self.mir.bodies[index])).collect()
    }
}

fn breach(assignment: &Assignment, mir: &Mir, used: &Use) -> Option<Breach> {
    let (rules, callee) = (&assignment.compile.rules, path::plain(&used.path));
    let at = |path| Breach { position: used.position, file: used.file.clone(), path };
    // A forbidden type can do its work through allowed traits: `BTreeSet::from(list).into_iter()`.
    if let Some(ty) = path::std_paths_in(&used.path).find(|ty| rules.denies(ty)) {
        return Some(at(ty));
    }
    let implementor = path::implementor(&used.path).map(last_segment).zip(callee.last());
    let is_allowed = !path::is_std(&callee)
        || rules.allows(&callee)
        || implementor.is_some_and(|(ty, method)| rules.allows_for(ty, method));
    (!is_allowed && !is_own_method(mir, &used.path, &callee)).then(|| at(callee))
}

/// Whether `path` is the student's implementation of a `std` trait's method for their own type.
fn is_own_method(mir: &Mir, path: &str, callee: &[String]) -> bool {
    let Some(ty) =
        path::implementor(path).filter(|ty| ty.contains("::") && !path::is_std(&path::plain(ty)))
    else {
        return false;
    };
    let is_it = |body: &Body| {
        body.path.contains("<impl at ")
            && callee.last().is_some_and(|name| name == body.name())
            && body.header.contains(ty)
    };
    mir.bodies.iter().any(is_it)
}

impl Breach {
    pub fn message(&self, assignment: &Assignment, submission: &SourceFile) -> Message {
        // A method is shown with its type or trait (`Iterator::map`), a function with its path.
        let is_method = |owner: &String| {
            owner.starts_with(char::is_uppercase)
                || ["slice", "str", "array"].contains(&owner.as_str())
        };
        let shown = match &self.path[..] {
            [.., owner, name] if is_method(owner) => format!("{owner}::{name}"),
            whole => whole.join("::"),
        };
        let advice =
            assignment.compile.rules.instead_of(&self.path).unwrap_or("Write this step yourself.");
        let text = format!("This assignment doesn't allow `{shown}`. {advice}");
        Message::quoting(text, submission, self.position)
    }
}
