//! What differs between two versions of an assignment, apart from the scores that they give.

use std::collections::{BTreeMap, BTreeSet};

use super::HostedAssignment;
use super::NAMED;
use crate::assignment::package::{PackageTest, TEST_LIST};
use crate::assignment::{CallTest, MANIFEST, ProgramTest};
use crate::kinds::calls::results;
use crate::model::digest::Digest;
use crate::model::test::View;
use crate::model::text::count;
use crate::model::tree;

/// A manifest key, a test or a file that differs. A side that lacks it has an empty text.
pub struct Difference {
    pub subject: String,
    pub before: String,
    pub after: String,
}

/// The text that staff see for a key, a test or a file, and a digest of all that matters in it.
struct Description {
    text: String,
    digest: Digest,
}

type Descriptions = BTreeMap<String, Description>;

impl HostedAssignment {
    /// The manifest's keys come first, then the tests, then the other files.
    pub fn differences_from(&self, earlier: &Self) -> Vec<Difference> {
        let parts = [Self::keys, Self::tests, Self::other_files];
        parts.iter().flat_map(|part| compare(&part(earlier), &part(self))).collect()
    }

    fn keys(&self) -> Descriptions {
        let mut keys = BTreeMap::new();
        let mut pending: Vec<_> =
            self.manifest.iter().map(|(key, value)| (key.clone(), value)).collect();
        while let Some((key, value)) = pending.pop() {
            let text = match value {
                toml::Value::Table(table) => {
                    pending.extend(table.iter().map(|(inner, it)| (format!("{key}.{inner}"), it)));
                    continue;
                }
                // Each manual mark is compared with the earlier one of its name.
                toml::Value::Array(marks) if key == "manual" => {
                    let name = |mark: &toml::Value| {
                        mark.get("name").and_then(|it| it.as_str()).unwrap_or_default().to_owned()
                    };
                    pending
                        .extend(marks.iter().map(|mark| (format!("{key}.{}", name(mark)), mark)));
                    Vec::from_iter(marks.iter().map(name)).join(", ")
                }
                toml::Value::String(text) => text.clone(),
                toml::Value::Datetime(time) => time.to_string(),
                value => serde_json::to_string(value).unwrap_or_default(),
            };
            keys.insert(key, Description { digest: Digest::of(&[&text]), text });
        }
        keys
    }

    fn tests(&self) -> Descriptions {
        let describe = |test: &CallTest| {
            let extra = if test.common.extra_credit { " of extra credit" } else { "" };
            let (kind, cases) = (test.common.visibility.folder(), count(test.cases.len(), "case"));
            let text = format!("{kind}, {cases}, worth {}{extra}", test.common.points);
            let key = results::key_of(test, &self.assignment, View::Staff);
            let hint = test.common.hint.as_deref().unwrap_or_default();
            let digest = Digest::of(&[&text, key.as_str(), hint]);
            (format!("test {}", test.common.name), Description { text, digest })
        };
        // A package's tests have their text in files, which are compared as a whole.
        let in_package = self.assignment.package.iter().flat_map(|it| &it.tests).map(
            |PackageTest { common, .. }| {
                let text = format!(
                    "{}, in {}, worth {}",
                    common.visibility.folder(),
                    common.group,
                    common.points
                );
                (
                    format!("test {}", common.name),
                    Description { digest: Digest::of(&[&text]), text },
                )
            },
        );
        let of_program = |test: &ProgramTest| {
            let (common, cases) = (&test.common, count(test.cases.len(), "case"));
            let text = format!("{}, {cases}, worth {}", common.visibility.folder(), common.points);
            let digest =
                Digest::of(&[test.digest_of_keys.as_str(), test.digest_of_files().as_str()]);
            (format!("test {}", common.name), Description { text, digest })
        };
        let calls = self.assignment.calls.tests.iter().map(describe);
        calls.chain(in_package).chain(self.assignment.programs.iter().map(of_program)).collect()
    }

    fn other_files(&self) -> Descriptions {
        let case_files =
            BTreeSet::from_iter(self.assignment.programs.iter().flat_map(ProgramTest::case_files));
        let is_described = |path: &str| {
            [MANIFEST, TEST_LIST].contains(&path)
                || case_files.contains(path)
                || path.ends_with(".toml") && ["public", "secret"].contains(&tree::parent(path))
        };
        let describe = |(path, digest): (&String, &Digest)| {
            let subject = match path.strip_prefix(NAMED) {
                Some(named) => named.trim_start_matches('/').replacen('/', " ", 1),
                None => format!("file {path}"),
            };
            (subject, Description { text: "present".into(), digest: digest.clone() })
        };
        self.digests.iter().filter(|(path, _)| !is_described(path)).map(describe).collect()
    }
}

fn compare(before: &Descriptions, after: &Descriptions) -> Vec<Difference> {
    let difference = |subject: &String| {
        let [old, new] = [before, after].map(|side| side.get(subject));
        let [before, mut after] =
            [old, new].map(|it| it.map(|it| it.text.clone()).unwrap_or_default());
        if before == after {
            after += ", but edited";
        }
        let is_same = old.map(|it| &it.digest) == new.map(|it| &it.digest);
        (!is_same).then(|| Difference { subject: subject.clone(), before, after })
    };
    let subjects = BTreeSet::from_iter(before.keys().chain(after.keys()));
    subjects.into_iter().filter_map(difference).collect()
}
