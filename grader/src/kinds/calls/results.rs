//! Stores a submission's test results, so that a regrade runs only the tests that have changed.

use std::collections::HashMap;
use std::fmt::Write;
use std::sync::{Mutex, PoisonError};

use super::judge::TestResult;
use crate::assignment::{Assignment, CallTest};
use crate::model::digest::Digest;
use crate::model::error::Result;
use crate::model::test::View;
use crate::os::cache::Cache;

/// Hashes all that decides a test's result, except the build. Name, points and hint don't count.
pub fn key_of(test: &CallTest, assignment: &Assignment, view: View) -> Digest {
    let mut text = format!(
        "{:?}",
        (test.common.limits, test.comparison, view.shows(test.common.visibility), test.cases.len())
    );
    for case in test.cases.iter().chain(&test.spare_cases) {
        let _ = writeln!(text, "{:?}", (&case.instance, &case.arguments, &case.expected));
    }
    if let Some(checker) = &test.checker {
        let modules = assignment.calls.test_code.iter();
        let code = modules.map(|it| (it.visibility, &it.module.name, &it.module.text));
        let _ = write!(text, "{:?}", (&checker.routines, checker.input, Vec::from_iter(code)));
    }
    Digest::of(&[&text])
}

type ByName = HashMap<String, TestResult>;

fn name_of(test: &Digest, part: &str) -> String {
    format!("{} {part}", test.as_str())
}

/// The stored test results of one compiled submission. Only the staff's grader has a store.
#[cfg_attr(not(feature = "staff"), expect(dead_code))]
pub struct StoredResults<'a> {
    place: Option<(&'a Cache, Digest)>,
    earlier: ByName,
    /// The results that this grading used. Only they are saved, so outdated results are dropped.
    used: Mutex<ByName>,
}

impl<'a> StoredResults<'a> {
    /// Without a store, nothing is kept.
    pub fn open(store: Option<&'a Cache>, build: Option<&Digest>) -> Self {
        let place = store.zip(build.map(|build| Digest::of(&[build.as_str(), "outcomes"])));
        #[cfg(feature = "staff")]
        let earlier =
            place.as_ref().and_then(|(store, key)| store.get_json(key)).unwrap_or_default();
        #[cfg(not(feature = "staff"))]
        let earlier = ByName::new();
        Self { place, earlier, used: Mutex::default() }
    }

    pub fn has(&self, test: &Digest, part: &str) -> bool {
        self.earlier.contains_key(&name_of(test, part))
    }

    /// Returns the stored result, or else calls `run`. `part` tells a test's cases from its spare
    /// cases. An error is never stored.
    pub fn recall(
        &self,
        test: Option<&Digest>,
        part: &str,
        run: impl FnOnce() -> Result<TestResult>,
    ) -> Result<TestResult> {
        let Some(name) = test.map(|key| name_of(key, part)) else { return run() };
        let result = self.earlier.get(&name).cloned().map_or_else(run, Ok)?;
        self.used.lock().unwrap_or_else(PoisonError::into_inner).insert(name, result.clone());
        Ok(result)
    }

    /// Stores the results. Those of the tests that this `setup` leaves out, or runs for another
    /// reader than usual, are kept too.
    #[cfg(feature = "staff")]
    pub fn save(&self, setup: crate::kinds::Setup) {
        let is_partial = setup.selection.public_only || setup.view == View::Staff;
        if let Some(((store, key), used)) = self.place.as_ref().zip(self.used.lock().ok()) {
            let others = self.earlier.iter().filter(|_| is_partial);
            store.put_json(key, &HashMap::<_, _>::from_iter(others.chain(&*used)));
        }
    }
}
