//! Tries several tests of one function in one worker, since a process costs more than most tests.
//!
//! A batch can only show that a test passes. A test that doesn't pass in it runs alone, and that run
//! decides. All the tests of a batch share less than one test's limits, and code that could carry
//! anything from one call to the next gets no batches, so a pass here is a pass alone too.

use std::collections::HashMap;
use std::iter;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::executor::TestRun;
use super::tester::CaseTester;
use crate::assignment::CallTest;
use crate::model::error::Result;
use crate::run::{Printed, Run};

/// A batch is kept this small because its first panic leaves all its later tests to run alone.
const MAX_TESTS: usize = 32;

#[derive(Default)]
pub struct Batches<'a> {
    all: Vec<Batch<'a>>,
    /// This maps a test's index to that of its batch.
    places: HashMap<usize, usize>,
}

/// Tests with the same function, visibility and limits.
#[derive(Default)]
struct Batch<'a> {
    members: Vec<Member<'a>>,
    has_begun: AtomicBool,
    passes: OnceLock<Result<Passes>>,
}

pub struct Member<'a> {
    pub index: usize,
    pub test: &'a CallTest,
}

/// What each passing test printed, by the test's index.
type Passes = HashMap<usize, Vec<Printed>>;

impl<'a> Batches<'a> {
    pub fn of(tests: impl Iterator<Item = Member<'a>>) -> Self {
        // A checker takes a process for each test anyway, and an expected panic ends its worker.
        let is_plain = |Member { test, .. }: &Member| {
            test.checker.is_none() && test.cases.iter().all(|case| !case.must_panic)
        };
        let mut all = Vec::<Batch>::new();
        for member in tests.filter(is_plain) {
            match all.iter_mut().rfind(|batch| batch.has_room_for(member.test)) {
                Some(batch) => batch.members.push(member),
                None => all.push(Batch { members: vec![member], ..Batch::default() }),
            }
        }
        all.retain(|batch| batch.members.len() > 1);
        let mut places = HashMap::new();
        for (place, batch) in all.iter().enumerate() {
            places.extend(batch.members.iter().map(|member| (member.index, place)));
        }
        Self { all, places }
    }

    /// Returns what the test with this `index` printed, if it passes in its batch. If another job has
    /// begun that batch, this one runs other batches while it waits, and returns their errors too.
    pub fn run_for(&self, index: usize, tester: &CaseTester) -> Result<Option<Vec<Printed>>> {
        let Some(own) = self.places.get(&index).map(|&place| &self.all[place]) else {
            return Ok(None);
        };
        // The others have the same visibility, so that no secret test begins before its turn.
        let visibility = own.first().common.visibility;
        let others = self.all.iter().filter(|it| it.first().common.visibility == visibility);
        for batch in iter::once(own).chain(others) {
            if own.passes.get().is_some() {
                break;
            }
            if !batch.has_begun.swap(true, Relaxed) {
                batch.passes(tester)?;
            }
        }
        Ok(own.passes(tester)?.get(&index).cloned())
    }
}

impl Batch<'_> {
    fn first(&self) -> &CallTest {
        self.members[0].test
    }

    fn has_room_for(&self, test: &CallTest) -> bool {
        let kind = |it: &CallTest| (it.function, it.common.visibility, it.common.limits);
        self.members.len() < MAX_TESTS && kind(self.first()) == kind(test)
    }

    fn passes(&self, tester: &CaseTester) -> Result<&Passes> {
        self.passes.get_or_init(|| self.run(tester)).as_ref().map_err(Clone::clone)
    }

    fn run(&self, tester: &CaseTester) -> Result<Passes> {
        let cases = self.members.iter().flat_map(|member| &member.test.cases);
        let whole = tester.executor.run_briefly(cases, self.first().common.limits)?;
        let (mut results, mut printed) = (whole.results.into_iter(), whole.printed.into_iter());
        let mut passes = Passes::new();
        for &Member { index, test } in &self.members {
            let cases = &test.cases;
            if results.len() < cases.len() {
                break;
            }
            let run = Run {
                results: results.by_ref().take(cases.len()).collect(),
                printed: printed.by_ref().take(cases.len()).collect(),
                stop: None,
                cpu: whole.cpu,
            };
            let result = tester.judge(test, TestRun::new(cases, test.common.limits, false), run)?;
            passes.extend(result.ok().map(|printed| (index, printed)));
        }
        Ok(passes)
    }
}
