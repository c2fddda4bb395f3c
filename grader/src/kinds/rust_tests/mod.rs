//! Tests that are a cargo package's own `#[test]`s and doc tests.
//!
//! The tests share a process with the submission, and some stand in the student's own files. So the
//! files are [`Given`] their tests back, and the tests' assertions are tied to `std`. Public and
//! secret tests are built apart, each in a [`stage`]. The [`listing`] of the tests comes from
//! building the reference in the same way.

mod changes;
mod command;
mod doc_tests;
#[cfg(feature = "staff")]
pub mod inspection;
mod judge;
pub mod listing;
mod session;
mod stage;

use std::sync::Arc;

use super::{Kind, Session, Setup};
use crate::assignment::Package;
use crate::assignment::package::{BuildSettings, PackageTest};
use crate::compile::package::{Goal, Prebuilt};
use crate::kinds::given::Given;
use crate::model::error::Result;
use crate::model::submission::Submission;
use crate::model::test::{Test, Visibility};

pub struct RustTests<'a> {
    setup: Setup<'a>,
    package: &'a Package,
    tests: Vec<&'a PackageTest>,
    /// There is one for each of the settings and visibilities that the tests have.
    given: Vec<Given<'a>>,
}

impl<'a> RustTests<'a> {
    pub fn new(setup: Setup<'a>, package: &'a Package) -> Result<Self> {
        let tests =
            Vec::from_iter(package.tests.iter().filter(|it| setup.selection.includes(&it.common)));
        let mut given = Vec::new();
        for build in package.list.iter().flat_map(|list| &list.builds) {
            let has = |visibility| {
                tests
                    .iter()
                    .any(|it| it.settings == build.settings && it.common.visibility == visibility)
            };
            let visibilities = Vec::from_iter(
                [Visibility::Public, Visibility::Secret].into_iter().filter(|&it| has(it)),
            );
            if visibilities.is_empty() {
                continue;
            }
            let prebuilt = Arc::new(Prebuilt::new(
                setup.machine,
                package,
                &setup.assignment.folder,
                &build.settings,
                Goal::Test,
            )?);
            let of = |visibility| {
                Given::new(setup.assignment, package, prebuilt.clone(), build, visibility)
            };
            given.extend(visibilities.into_iter().map(of));
        }
        Ok(Self { setup, package, tests, given })
    }

    /// Returns the index in `given` for these tests, if any such test is selected.
    fn stage_of(&self, settings: &BuildSettings, visibility: Visibility) -> Option<usize> {
        self.given.iter().position(|it| it.settings == *settings && it.visibility == visibility)
    }
}

impl Kind for RustTests<'_> {
    fn tests(&self) -> Vec<&Test> {
        self.tests.iter().map(|test| &test.common).collect()
    }

    fn compile<'a>(&'a self, submission: &'a Submission) -> Result<Box<dyn Session + 'a>> {
        Ok(Box::new(session::PackageSession::new(self, submission)))
    }
}
