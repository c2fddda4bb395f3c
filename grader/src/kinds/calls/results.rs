//! Keeps the outcomes of a submission's tests, so that after a change to one test only that one runs.

use std::collections::HashMap;
use std::fmt::Write;
use std::sync::{Mutex, PoisonError};

use super::judge::Outcome;
use crate::assignment::{Assignment, Test, View};
use crate::model::error::Result;
use crate::os::cache::{Cache, Key};

/// All that decides a test's outcome, apart from the build. Its name, points and hint don't.
pub fn key_of(test: &Test, assignment: &Assignment, view: View) -> Key {
    let mut text = format!(
        "{:?}",
        (test.limits, test.comparison, view.shows(test.visibility), test.cases.len())
    );
    for case in test.cases.iter().chain(&test.spare_cases) {
        let _ = writeln!(text, "{:?}", (&case.instance, &case.arguments, &case.expected));
    }
    if let Some(checker) = &test.checker {
        let code =
            assignment.test_code.iter().map(|it| (it.visibility, &it.module.name, &it.module.text));
        let _ = write!(text, "{:?}", (&checker.routines, checker.sight, Vec::from_iter(code)));
    }
    Key::of(&[&text])
}

type ByName = HashMap<String, Outcome>;

/// Those of one build.
pub struct Outcomes<'a> {
    place: Option<(&'a Cache, Key)>,
    earlier: ByName,
    /// Only these are kept, so that changed tests leave nothing behind.
    used: Mutex<ByName>,
}

impl<'a> Outcomes<'a> {
    /// Without a store, nothing is kept.
    pub fn open(store: Option<&'a Cache>, build: Option<&Key>) -> Self {
        let place = store.zip(build.map(|build| Key::of(&[build.as_str(), "outcomes"])));
        let earlier =
            place.as_ref().and_then(|(store, key)| store.get_json(key)).unwrap_or_default();
        Self { place, earlier, used: Mutex::default() }
    }

    /// `part` tells a test's cases from its spare ones. An error is never kept.
    pub fn recall(
        &self,
        test: Option<&Key>,
        part: &str,
        run: impl FnOnce() -> Result<Outcome>,
    ) -> Result<Outcome> {
        let Some(name) = test.map(|key| format!("{} {part}", key.as_str())) else { return run() };
        let outcome = self.earlier.get(&name).cloned().map_or_else(run, Ok)?;
        self.used.lock().unwrap_or_else(PoisonError::into_inner).insert(name, outcome.clone());
        Ok(outcome)
    }

    /// After a grading that `is_partial`, the other tests' outcomes stay too.
    pub fn save(self, is_partial: bool) {
        if let Some(((store, key), used)) = self.place.zip(self.used.into_inner().ok()) {
            let others = self.earlier.into_iter().filter(|_| is_partial);
            store.put_json(&key, &ByName::from_iter(others.chain(used)));
        }
    }
}
