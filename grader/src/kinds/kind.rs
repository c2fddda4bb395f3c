//! What every kind of test must be able to do.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::time::Duration;

use crate::assignment::Assignment;
use crate::assignment::package::BuildSettings;
use crate::compile::incremental;
use crate::model::digest::Digest;
use crate::model::error::Result;
use crate::model::judgement::{Counterexample, Judgement};
use crate::model::submission::Submission;
use crate::model::test::{Selection, Test, View};
use crate::os::cache::Cache;
use crate::os::machine::Machine;
use crate::os::shortcuts::Shortcut;
use crate::os::{jobs, sandbox};

/// What a kind is given before it sees any submission.
#[derive(Clone, Copy)]
pub struct Setup<'a> {
    pub machine: &'a Machine,
    pub assignment: &'a Assignment,
    pub selection: &'a Selection,
    pub view: View,
    /// Builds and results are kept here, so that a regrade repeats only what has changed.
    pub store: Option<&'a Cache>,
    /// Whether the file is likely to be edited and graded again.
    pub expects_edits: bool,
    /// How many compilers may run at once for one submission.
    pub jobs: NonZeroUsize,
}

impl Setup<'_> {
    /// Returns how many compilers the machine has room for, for one submission.
    pub fn compilers(&self) -> usize {
        jobs::that_fit(self.jobs, [self.assignment.compile.limits.memory].into_iter())
    }

    /// Whether the crates of a package may be compiled incrementally.
    pub fn may_keep_state(&self) -> bool {
        self.machine.uses(Shortcut::Incremental) && sandbox::allows_renames()
    }

    /// Returns the cache's key for the incremental state of one `part` of an edited submission.
    pub fn state_key(
        &self,
        submission: &Submission,
        part: &str,
        settings: &BuildSettings,
    ) -> Digest {
        let key = incremental::key(self.machine, self.assignment, submission.path());
        Digest::of(&[key.as_str(), part, &format!("{settings:?}")])
    }
}

/// One kind of test, ready for any submission to one assignment.
pub trait Kind: Send + Sync {
    /// Returns the selected tests of this kind. A [`Session`] knows each by its index here.
    fn tests(&self) -> Vec<&Test>;

    /// Code that doesn't compile is no error here. The tests that need it are judged as not run.
    fn compile<'a>(&'a self, submission: &'a Submission) -> Result<Box<dyn Session + 'a>>;
}

/// Tests one compiled submission. Several threads may judge its tests at once.
pub trait Session: Sync {
    /// Does now what the first tests would otherwise wait for. Several sessions may do that at once.
    fn prepare(&self) -> Result<()> {
        Ok(())
    }

    fn judge(&self, turn: Turn) -> Result<Judgement>;

    /// Guesses how many groups call the code of the test at this index. Their failures may follow
    /// from its failure, so it should be known first.
    fn callers(&self, _test: usize) -> usize {
        0
    }

    /// Returns the groups of this kind's tests, selected or not, in the order of the report.
    /// Finding what they call is slow, so that is done only if `with_callees` is set.
    fn groups(&self, with_callees: bool) -> Result<Vec<Group>>;

    /// Returns the compile errors that cost no test anything.
    fn harmless_errors(&self) -> Vec<String>;

    /// Returns the failed tests that earn follow-through marks, given a judgement for each test.
    fn follow_through(&self, _judgements: &[&Judgement]) -> Result<Vec<Helped>> {
        Ok(Vec::new())
    }

    /// This is called once, with a judgement for each test. It stores what a regrade can use, and
    /// returns the failing cases that may be shown beside secret tests, each with its test's index.
    fn finish(&self, _judgements: &[&Judgement]) -> Result<Vec<(usize, Counterexample)>> {
        Ok(Vec::new())
    }
}

/// A test that passes once the reference's versions of some functions stand in.
pub struct Helped {
    pub test: usize,
    pub by: Vec<String>,
}

/// One run of one test.
#[derive(Clone, Copy)]
pub struct Turn {
    pub test: usize,
    /// The test's own limit, or less if the grading is short of time.
    pub cpu_time: Duration,
    /// Whether the reader may see how the test went. If not, the judgement must have no details.
    pub is_shown: bool,
}

/// The part of a submission that a group of tests exercises, such as one function.
pub struct Group {
    pub name: String,
    /// The line on which the submission defines it.
    pub line: Option<usize>,
    /// The other groups whose code it calls.
    pub callees: BTreeSet<String>,
}

impl Group {
    /// Makes a group that stands for no one function.
    pub fn named(name: &str) -> Self {
        Self { name: name.into(), line: None, callees: BTreeSet::new() }
    }
}
