//! Finds the tests that fail only through another function, by running them again with the
//! reference's version of that one. Nothing of such a run is kept or shown, but whether it passed.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::{Mutex, PoisonError};

use super::builder::Builder;
use super::executor::{CompiledSubmission, TestRun};
use super::scaffold::Scaffold;
use super::tester::CaseTester;
use crate::assignment::{Assignment, CallTest, Module};
use crate::compile::items::{self, Item, ItemKind};
use crate::kinds::{Helped, Setup};
use crate::model::digest::Digest;
use crate::model::error::{Error, Result};
use crate::model::judgement::Judgement;
use crate::model::submission::{MAX_FILE_BYTES, SourceFile};
use crate::model::test::View;
use crate::model::text::blanked;
use crate::model::verdict::Verdict;
use crate::os::{files, jobs};

/// The indices of the functions for which the reference's versions stand in.
type Replaced = BTreeSet<usize>;

/// Which of the failing functions along a chain of calls are replaced.
#[derive(Clone, Copy)]
enum Depth {
    Deepest,
    Nearest,
}

pub struct FollowThrough<'a> {
    pub setup: Setup<'a>,
    pub tester: &'a CaseTester<'a>,
    pub tests: &'a [&'a CallTest],
    /// There is one for each of the `tests`.
    pub judgements: &'a [&'a Judgement],
}

impl FollowThrough<'_> {
    pub fn helped(&self) -> Result<Vec<Helped>> {
        let Setup { machine, assignment, view, .. } = self.setup;
        let Some(path) = &assignment.exercise.reference else { return Ok(Vec::new()) };
        let items = items::split(&self.tester.submission.text);
        let mut failed = BTreeSet::new();
        for test in 0..self.tests.len() {
            if self.may_be_helped(test)? {
                failed.insert(test);
            }
        }
        if self.by_replaced(&failed, Depth::Nearest, &items)?.is_empty() {
            return Ok(Vec::new());
        }
        let text = files::read_text(path, MAX_FILE_BYTES)?;
        if let Some(why) = obstacle(assignment, &text) {
            return Err(Error::Unusable(why));
        }
        // The student's code can't call or include a module whose name it can't know.
        let name = format!("m{}", Digest::of(&[&text, &self.tester.submission.text]).as_str());
        let reference = Module { name: name.clone(), path: path.clone(), text };
        let scaffold = Scaffold::new(machine, assignment, None)?.with_reference(reference);
        let builder = Builder { scaffold, store: None, expects_edits: false };
        let (mut helped, mut tried) = (Vec::new(), HashSet::new());
        // The first try names the slip itself, and not the right functions that it has spoiled.
        for depth in [Depth::Deepest, Depth::Nearest] {
            for (replaced, mut tests) in self.by_replaced(&failed, depth, &items)? {
                tests.retain(|&test| tried.insert((test, replaced.clone())));
                if tests.is_empty() {
                    continue;
                }
                let source = self.source_with(&replaced, &name, &items);
                let by = Vec::from_iter(
                    replaced.iter().map(|&it| assignment.calls.functions[it].name.clone()),
                );
                for test in
                    self.passing(&builder, &source, &tests).map_err(|it| redacted(it, view))?
                {
                    failed.remove(&test);
                    helped.push(Helped { test, by: by.clone() });
                }
            }
        }
        Ok(helped)
    }

    /// Groups the `tests` that have failing callees by those callees.
    fn by_replaced(
        &self,
        tests: &BTreeSet<usize>,
        depth: Depth,
        items: &[Item],
    ) -> Result<BTreeMap<Replaced, Vec<usize>>> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for &test in tests {
            let function = self.tests[test].function;
            let replaced = match depth {
                Depth::Nearest => self.failing_callees(function, items)?,
                Depth::Deepest => self.first_causes(function, items)?,
            };
            groups.entry(replaced).or_default().push(test);
        }
        groups.remove(&Replaced::new());
        Ok(groups)
    }

    /// Follows the failing callees down to those that have none of their own.
    fn first_causes(&self, function: usize, items: &[Item]) -> Result<Replaced> {
        let (mut causes, mut pending) = (Replaced::new(), self.failing_callees(function, items)?);
        // Each callee stands earlier than its caller, so none is looked at twice.
        while let Some(callee) = pending.pop_last() {
            let deeper = self.failing_callees(callee, items)?;
            causes.extend(deeper.is_empty().then_some(callee));
            pending.extend(deeper);
        }
        Ok(causes)
    }

    fn may_be_helped(&self, test: usize) -> Result<bool> {
        let may_blame_callee = match self.judgements[test] {
            Judgement::Failed(..) => true,
            Judgement::NotRun(fault) => {
                fault.through.is_some() && self.setup.assignment.compile.partial_credit
            }
            Judgement::Passed(_) | Judgement::Unfinished => false,
        };
        // The reference's panic could end every call before it reaches its own `todo!()`.
        let CallTest { cases, function, .. } = self.tests[test];
        let only_panics = cases.iter().all(|it| it.must_panic);
        Ok(may_blame_callee && !(only_panics && self.tester.executor.uses(*function)?.todo))
    }

    /// Returns the earlier functions that fail, and that `function` calls, even by way of others.
    fn failing_callees(&self, function: usize, items: &[Item]) -> Result<Replaced> {
        let fails = |callee: usize| {
            let mut own =
                self.tests.iter().zip(self.judgements).filter(|(it, _)| it.function == callee);
            own.any(|(_, it)| !matches!(it.verdict(), Verdict::Passed | Verdict::Unfinished))
        };
        let (mut failing, mut seen, mut pending) =
            (Replaced::new(), BTreeSet::from([function]), vec![function]);
        while let Some(caller) = pending.pop() {
            for callee in
                self.tester.executor.uses(caller)?.callees.into_iter().filter(|&it| seen.insert(it))
            {
                if callee < function
                    && fails(callee)
                    && items.iter().any(|it| self.defines(it, callee))
                {
                    failing.insert(callee);
                } else {
                    pending.push(callee);
                }
            }
        }
        Ok(failing)
    }

    fn defines(&self, item: &Item, function: usize) -> bool {
        let name = self.setup.assignment.calls.functions[function].name.trim_start_matches("r#");
        matches!(item.kind, ItemKind::Function { .. })
            && item.parent.is_none()
            && item.names.iter().any(|it| it == name)
    }

    /// Returns the submission with the `replaced` functions imported from `module`.
    fn source_with(&self, replaced: &Replaced, module: &str, items: &[Item]) -> SourceFile {
        let (submission, functions) =
            (self.tester.submission, &self.setup.assignment.calls.functions);
        let own = items.iter().filter(|item| replaced.iter().any(|&it| self.defines(item, it)));
        let mut text = blanked(&submission.text, own.map(|item| item.span.clone()));
        text.extend(
            replaced
                .iter()
                .map(|&it| format!("\npub use crate::{module}::{};", functions[it].name)),
        );
        SourceFile { text, ..submission.clone() }
    }

    fn passing(
        &self,
        builder: &Builder,
        source: &SourceFile,
        tests: &[usize],
    ) -> Result<Vec<usize>> {
        let CaseTester { assignment, checkers, .. } = *self.tester;
        let executor = CompiledSubmission::compile(builder, source)?;
        let (tester, passed) = (
            CaseTester { assignment, submission: source, executor, checkers },
            Mutex::new(Vec::new()),
        );
        let footprints = tests.iter().map(|&it| self.tests[it].common.limits.footprint());
        jobs::each(tests, jobs::that_fit(self.setup.jobs, footprints), |_, &index| {
            let test = self.tests[index];
            let task = TestRun::new(&test.cases, test.common.limits, false);
            if tester.executor.fault(test.function).is_none() && tester.run(test, task)?.is_ok() {
                passed.lock().unwrap_or_else(PoisonError::into_inner).push(index);
            }
            Ok(())
        })?;
        Ok(passed.into_inner().unwrap_or_else(PoisonError::into_inner))
    }
}

/// Says why the `reference` can't be compiled beside a submission, if it can't.
pub fn obstacle(assignment: &Assignment, reference: &str) -> Option<String> {
    let items = syn::parse_file(reference).ok()?.items;
    let is_own_trait = |path: &syn::Path| {
        items.iter().any(|it| matches!(it, syn::Item::Trait(own) if path.is_ident(&own.ident)))
    };
    items.iter().find_map(|item| {
        let syn::Item::Impl(block) = item else { return None };
        let syn::Type::Path(ty) = &*block.self_ty else { return None };
        let name = ty.path.segments.last()?.ident.to_string();
        let is_shared = !block.trait_.as_ref().is_some_and(|(path, _)| is_own_trait(path));
        (is_shared && assignment.calls.given.has(&name)).then(|| {
            format!("`follow_through` can't be used, since the reference's `impl` for the given type `{name}` would clash with a student's")
        })
    })
}

/// An error of a run with the reference may quote it.
fn redacted(error: Error, view: View) -> Error {
    match error {
        Error::Interrupted => error,
        _ if view == View::Staff => error,
        _ => Error::Machine(
            "the tests can't be run for follow-through marks; `--reveal` shows why".into(),
        ),
    }
}
