//! Implements [`Kind`] and [`Session`] for tests that call a function.

use super::batches::{Batches, Member};
use super::builder::Builder;
use super::executor::{CompiledSubmission, TestRun};
use super::follow_through::FollowThrough;
use super::mentions::Mentions;
use super::results::{self, StoredResults};
use super::test_library::TestLibrary;
use super::tester::CaseTester;
use super::{counterexamples, judge, rust_test, state};
use crate::assignment::{CallTest, Signature};
use crate::kinds::kind::{Group, Helped, Kind, Session, Setup, Turn};
use crate::model::digest::Digest;
use crate::model::error::Result;
use crate::model::judgement::{Counterexample, FailedCase, Judgement};
use crate::model::submission::{SourceFile, Submission};
use crate::model::test::{Limits, Test};
use crate::model::units::Time;
use crate::os::shortcuts::Shortcut;

/// The name under which the result of a test's own cases is stored.
const CASES: &str = "cases";

pub struct Calls<'a> {
    setup: Setup<'a>,
    tests: Vec<&'a CallTest>,
    /// The key of each test's stored results. The list is empty if nothing is stored.
    keys: Vec<Digest>,
    builder: Builder<'a>,
    checkers: Option<TestLibrary<'a>>,
}

struct CallSession<'a> {
    kind: &'a Calls<'a>,
    tester: CaseTester<'a>,
    results: StoredResults<'a>,
    batches: Batches<'a>,
    /// How many functions seem to lead to each one, itself included. It is empty unless the
    /// student is editing, when the first failure should come early.
    callers: Vec<usize>,
}

impl<'a> Calls<'a> {
    pub fn new(setup: Setup<'a>) -> Result<Self> {
        let Setup { machine, assignment, selection, view, store, expects_edits, .. } = setup;
        let tests = Vec::from_iter(
            assignment.calls.tests.iter().filter(|test| selection.includes(&test.common)),
        );
        if let Some(generator) =
            tests.iter().flat_map(|test| &test.generator).find(|it| !it.has_run)
        {
            let help = "`grader handout` and `grader bundle` write its cases out for this one";
            return Err(generator.origin.help("only the staff's grader can run a generator", help));
        }
        let builder = Builder { expects_edits, ..Builder::new(machine, assignment, store)? };
        let has_checkers = tests.iter().any(|test| test.checker.is_some());
        let checkers = has_checkers.then(|| TestLibrary::new(&builder, view)).transpose()?;
        let stored = tests.iter().filter(|_| store.is_some());
        let keys = stored.map(|test| results::key_of(test, assignment, view)).collect();
        Ok(Self { setup, tests, keys, builder, checkers })
    }

    /// Compiles `submission`, for a caller that picks the cases to run by itself.
    pub fn tester(&'a self, submission: &'a SourceFile) -> Result<CaseTester<'a>> {
        let executor = CompiledSubmission::compile(&self.builder, submission)?;
        let (assignment, checkers) = (self.setup.assignment, self.checkers.as_ref());
        Ok(CaseTester { assignment, submission, executor, checkers })
    }

    /// Puts the tests that have to be run into batches, if that can change no result.
    fn batches(&self, tester: &CaseTester, results: &StoredResults) -> Batches<'a> {
        if !self.setup.machine.uses(Shortcut::Batches)
            || !state::is_stateless(&self.builder.scaffold, tester.submission)
        {
            return Batches::default();
        }
        let is_stored = |index| self.keys.get(index).is_some_and(|key| results.has(key, CASES));
        let all = self.tests.iter().enumerate().map(|(index, test)| Member { index, test });
        let can_run = |test: &CallTest| tester.executor.fault(test.function).is_none();
        Batches::of(all.filter(|member| can_run(member.test) && !is_stored(member.index)))
    }
}

impl Kind for Calls<'_> {
    fn tests(&self) -> Vec<&Test> {
        self.tests.iter().map(|test| &test.common).collect()
    }

    fn compile<'a>(&'a self, submission: &'a Submission) -> Result<Box<dyn Session + 'a>> {
        let tester = self.tester(submission.file(&self.setup.assignment.exercise.file)?)?;
        let results = StoredResults::open(self.setup.store, tester.executor.build().key.as_ref());
        let Setup { assignment, expects_edits, .. } = self.setup;
        let callers = expects_edits
            .then(|| Mentions::of(&tester.submission.text).callers(&assignment.calls.functions));
        Ok(Box::new(CallSession {
            kind: self,
            batches: self.batches(&tester, &results),
            tester,
            results,
            callers: callers.unwrap_or_default(),
        }))
    }
}

impl Session for CallSession<'_> {
    fn judge(&self, turn: Turn) -> Result<Judgement> {
        let test = self.kind.tests[turn.test];
        if let Some(fault) = self.tester.executor.fault(test.function) {
            return Ok(Judgement::NotRun(fault.clone()));
        }
        let Test { limits, visibility, .. } = test.common;
        // Results are stored and reused only for a run with the test's own limit and visibility.
        let is_usual = turn.cpu_time == limits.cpu_time.0
            && turn.is_shown == self.kind.setup.view.shows(visibility);
        let limits = Limits { cpu_time: Time(turn.cpu_time), ..limits };
        let task = TestRun::new(&test.cases, limits, turn.is_shown);
        // The schedule needs the verdict of a hidden test, which its stored result doesn't keep.
        let mut verdict = None;
        let key = self.kind.keys.get(turn.test).filter(|_| is_usual);
        let result = self.results.recall(key, CASES, || {
            let result = match self.batches.run_for(turn.test, &self.tester)? {
                Some(printed) => Ok(printed),
                None => self.tester.run_and_isolate(test, task)?,
            };
            verdict = result.as_ref().err().map(|failure| failure.reason.verdict());
            Ok(if turn.is_shown { result } else { judge::without_details(result) })
        })?;
        Ok(match result {
            Ok(printed) => Judgement::Passed(self.tester.output(&printed)),
            Err(failure) => {
                let describe = || {
                    let case = self.tester.describe(test, &test.cases, &failure)?;
                    let command = rust_test::command(
                        self.tester.assignment,
                        self.tester.submission,
                        test,
                        failure.cases.start,
                    );
                    Result::<_>::Ok(FailedCase { command, ..case })
                };
                let case = turn.is_shown.then(describe).transpose()?;
                Judgement::Failed(verdict.unwrap_or(failure.reason.verdict()), case.map(Box::new))
            }
        })
    }

    fn callers(&self, test: usize) -> usize {
        self.callers.get(self.kind.tests[test].function).copied().unwrap_or_default()
    }

    fn groups(&self, with_callees: bool) -> Result<Vec<Group>> {
        let functions = &self.tester.assignment.calls.functions;
        let group = |(function, signature): (usize, &Signature)| {
            let uses = with_callees.then(|| self.tester.executor.uses(function)).transpose()?;
            let callees = uses.iter().flat_map(|uses| &uses.callees);
            Ok(Group {
                name: signature.name.clone(),
                line: self.tester.submission.definition(&signature.name).map(|it| it.line),
                callees: callees.map(|&it| functions[it].name.clone()).collect(),
            })
        };
        functions.iter().enumerate().map(group).collect()
    }

    fn harmless_errors(&self) -> Vec<String> {
        let errors = &self.tester.executor.build().findings.harmless_errors;
        errors.iter().map(|message| message.text.clone()).collect()
    }

    fn follow_through(&self, judgements: &[&Judgement]) -> Result<Vec<Helped>> {
        let Calls { setup, tests, .. } = self.kind;
        if setup.assignment.calls.follow_through.is_none() {
            return Ok(Vec::new());
        }
        FollowThrough { setup: *setup, tester: &self.tester, tests, judgements }.helped()
    }

    fn finish(&self, judgements: &[&Judgement]) -> Result<Vec<(usize, Counterexample)>> {
        let Setup { assignment, .. } = self.kind.setup;
        let mut found = Vec::new();
        for function in
            (0..assignment.calls.functions.len()).filter(|_| assignment.calls.counterexamples)
        {
            found.extend(self.counterexample(function, judgements)?);
        }
        #[cfg(feature = "staff")]
        self.results.save(self.kind.setup);
        Ok(found)
    }
}

impl CallSession<'_> {
    /// Looks for a counterexample if `function` fails and the reader can see no failing case.
    fn counterexample(
        &self,
        function: usize,
        judgements: &[&Judgement],
    ) -> Result<Option<(usize, Counterexample)>> {
        let Calls { tests, keys, setup, .. } = self.kind;
        let own = (0..tests.len()).filter(|&test| tests[test].function == function);
        let (failed, passed): (Vec<_>, Vec<_>) =
            own.partition(|&test| matches!(judgements[test], Judgement::Failed(..)));
        if failed.is_empty()
            || failed.iter().any(|&test| setup.view.shows(tests[test].common.visibility))
        {
            return Ok(None);
        }
        let candidates = failed.iter().chain(&passed).map(|&test| (tests[test], keys.get(test)));
        let found = counterexamples::find(&self.tester, &self.results, candidates)?;
        Ok(found.map(|(source, counterexample)| {
            let same = failed.iter().find(|&&test| tests[test].common.name == source.common.name);
            (*same.unwrap_or(&failed[0]), counterexample)
        }))
    }
}
