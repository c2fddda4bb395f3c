//! The manifest's `[[group]]`s, which choose tests by name and give them points and limits.

use std::collections::BTreeSet;
use std::num::NonZeroU16;
use std::sync::Arc;

use serde::Deserialize;
use toml::Spanned;

use super::check::{Check, CheckTest};
use super::test_list::{BuildSettings, ListedTest, TestList};
use crate::assignment::CompilerLimits;
use crate::assignment::file::{AssignmentFile, Origin};
use crate::assignment::limit_keys::LimitKeys;
use crate::model::error::{Result, closest};
use crate::model::test::{Limits, Test, Visibility};
use crate::model::units::{Bytes, Points, Time};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GroupKeys {
    name: Spanned<String>,
    tests: Option<Vec<Spanned<String>>>,
    check: Option<Check>,
    points: Option<Points>,
    #[serde(default)]
    scoring: Scoring,
    #[serde(default)]
    after: Vec<Spanned<String>>,
    #[serde(default)]
    extra_credit: bool,
    hint: Option<String>,
    cpu_time: Option<Time>,
    memory: Option<Bytes>,
    stack: Option<Bytes>,
    output: Option<Bytes>,
    repeat: Option<NonZeroU16>,
    #[serde(default)]
    release: bool,
    #[serde(default)]
    features: BTreeSet<String>,
    #[serde(default)]
    editable: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Scoring {
    #[default]
    Each,
    All,
}

pub struct TestGroup {
    /// The group that stands for a manifest without groups has no name. Its tests are reported
    /// under their targets.
    name: Option<String>,
    patterns: Vec<(String, Origin)>,
    /// Without this, each test is worth a point.
    points: Option<Points>,
    needs: Vec<String>,
    extra_credit: bool,
    hint: Option<String>,
    limits: Limits,
    repeat: u16,
    pub settings: BuildSettings,
    origin: Origin,
}

/// A name in some `after`. It may be a program's, so it is checked once all tests have been read.
pub struct Gate {
    pub group: String,
    pub origin: Origin,
}

pub struct PackageTest {
    pub common: Test,
    pub listed: ListedTest,
    pub settings: BuildSettings,
    /// The test is run this often, and every run must pass.
    pub repeat: u16,
}

pub(super) fn read_all(
    written: Option<Vec<Spanned<GroupKeys>>>,
    manifest: &Arc<AssignmentFile>,
    limits: Limits,
    gates: &mut Vec<Gate>,
) -> Result<(Vec<TestGroup>, Vec<CheckTest>)> {
    let everything = || TestGroup {
        name: None,
        patterns: vec![("*".into(), manifest.origin(0..0))],
        points: None,
        needs: Vec::new(),
        extra_credit: false,
        hint: None,
        limits,
        repeat: 1,
        settings: BuildSettings::default(),
        origin: manifest.origin(0..0),
    };
    let Some(written) = written else { return Ok((vec![everything()], Vec::new())) };
    let names = Vec::from_iter(written.iter().map(|group| group.get_ref().name.get_ref().clone()));
    let (mut groups, mut checks) = (Vec::new(), Vec::new());
    for (index, keys) in written.into_iter().map(Spanned::into_inner).enumerate() {
        let (origin, name) = (manifest.origin(keys.name.span()), keys.name.into_inner());
        if name.trim().is_empty() || names[..index].contains(&name) {
            return Err(origin.mistake("a group needs a name of its own"));
        }
        if let Some(own) = keys.after.iter().find(|it| *it.get_ref() == name) {
            return Err(manifest.origin(own.span()).mistake("expected another group's name"));
        }
        gates.extend(
            keys.after
                .iter()
                .map(|it| Gate { group: it.get_ref().clone(), origin: manifest.origin(it.span()) }),
        );
        let own = (keys.scoring == Scoring::All).then(|| name.clone());
        let pattern = |it: Spanned<String>| (it.get_ref().clone(), manifest.origin(it.span()));
        let GroupKeys { cpu_time, memory, stack, output, release, editable, .. } = keys;
        let group = TestGroup {
            name: Some(name),
            patterns: keys.tests.iter().flatten().cloned().map(pattern).collect(),
            points: keys.points,
            needs: keys.after.into_iter().map(Spanned::into_inner).chain(own).collect(),
            extra_credit: keys.extra_credit,
            hint: keys.hint,
            limits: LimitKeys { cpu_time, memory, stack, output }.over(limits),
            repeat: keys.repeat.map_or(1, NonZeroU16::get),
            settings: BuildSettings { features: Vec::from_iter(keys.features), release, editable },
            origin,
        };
        match (keys.tests, keys.check) {
            (Some(_), None) => groups.push(group),
            (None, Some(check)) => checks.push(group.into_check(check)),
            _ => return Err(group.origin.mistake("a group has either `tests` or a `check`")),
        }
    }
    Ok((groups, checks))
}

impl TestGroup {
    fn into_check(self, check: Check) -> CheckTest {
        let name = self.name.unwrap_or_default();
        let common = Test {
            group: name.clone(),
            name,
            visibility: Visibility::Public,
            points: self.points.unwrap_or(Points::nearest(1.0)),
            extra_credit: self.extra_credit,
            needs: self.needs,
            hint: self.hint,
            // The tests with the longest limits start first, and a check takes longer than most.
            limits: Limits { cpu_time: CompilerLimits::default().cpu_time, ..self.limits },
        };
        CheckTest { common, check, settings: self.settings }
    }

    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    pub fn patterns(&self) -> impl Iterator<Item = &str> {
        self.patterns.iter().map(|(pattern, _)| pattern.as_str())
    }

    /// Whether a test of `target` could be in this group. If not, the target needn't compile.
    pub fn may_need(&self, target: &str) -> bool {
        let start = format!("{target}::");
        self.patterns.iter().any(|(pattern, _)| match pattern.split_once('*') {
            Some((fixed, _)) => fixed.starts_with(&start) || start.starts_with(fixed),
            None => pattern.starts_with(&start),
        })
    }

    /// Returns the tests that the patterns match, and fails if one of them matches nothing.
    fn matching<'a>(&self, listed: &[&'a ListedTest]) -> Result<Vec<&'a ListedTest>> {
        for (pattern, origin) in &self.patterns {
            if listed.iter().any(|test| test.matches(pattern)) {
                continue;
            }
            if self.name.is_none() {
                return Err(origin.mistake("the package has no test that `cargo test` would run"));
            }
            let names = Vec::from_iter(listed.iter().map(|test| test.name()));
            let help = match (closest(pattern, names.iter().map(String::as_str)), names.first()) {
                (Some(name), _) => format!("did you mean `{name}`?"),
                (_, Some(name)) => format!("a test's name begins with its target, as in `{name}`"),
                _ => "a test's name begins with `lib::`, `doc::`, `bin-NAME::` or an integration test's name".into(),
            };
            return Err(origin.help("this pattern matches no test", help));
        }
        let is_chosen = |test: &&ListedTest| self.patterns.iter().any(|(it, _)| test.matches(it));
        Ok(listed.iter().copied().filter(is_chosen).collect())
    }
}

/// Gives each test of the `list` to its group, and returns them with the public tests first.
pub(super) fn assign(
    groups: &[TestGroup],
    list: &TestList,
    runs_ignored: bool,
    has_programs: bool,
) -> Result<Vec<PackageTest>> {
    let (mut tests, mut taken, mut names) = (Vec::new(), BTreeSet::new(), BTreeSet::new());
    for group in groups {
        let builds = list.builds.iter().filter(|build| build.settings == group.settings);
        let listed =
            builds.flat_map(|build| &build.tests).filter(|it| runs_ignored || !it.is_ignored);
        let listed = Vec::from_iter(listed);
        if listed.is_empty() && group.name.is_none() && has_programs {
            continue;
        }
        let mut own = group.matching(&listed)?;
        own.retain(|test| {
            taken.insert((&group.settings.features, group.settings.release, test.name()))
        });
        let sharing =
            own.len() + group.name.as_ref().and_then(|it| list.left_out.get(it)).unwrap_or(&0);
        if sharing == 0 {
            return Err(group
                .origin
                .mistake("this group has no test that isn't in an earlier one"));
        }
        for (index, listed) in own.into_iter().enumerate() {
            let group_name = group.name.clone().unwrap_or_else(|| listed.target.clone());
            let (name, is_first) = (listed.name(), names.insert(listed.name()));
            let common = Test {
                // A group that builds otherwise may run the same test again.
                name: if is_first { name } else { format!("{name} ({group_name})") },
                group: group_name,
                visibility: listed.visibility,
                points: group.points.map_or(Points::nearest(1.0), |all| all.share(index, sharing)),
                extra_credit: group.extra_credit,
                needs: group.needs.clone(),
                hint: group.hint.clone(),
                limits: group.limits,
            };
            let (listed, settings) = (listed.clone(), group.settings.clone());
            tests.push(PackageTest { common, listed, settings, repeat: group.repeat });
        }
    }
    tests.sort_by_key(|test| test.common.visibility == Visibility::Secret);
    Ok(tests)
}
