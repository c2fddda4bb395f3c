//! An assignment on the server: its terms, its deadline, and which uploads count as work for it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};

use super::{Picture, Result, Snapshot, pictures, stored_source};
use crate::Failure;
use crate::assignment::deadline::{Deadline, Moment, Policy, parse_due};
use crate::assignment::{Assignment, AttemptPolicy, MANIFEST, ManualMark, ServerKeys};
use crate::class::score;
use crate::handin::{Absence, Search};
use crate::model::digest::Digest;
use crate::model::error::{self, Blame, Error};
use crate::model::submission::{self, MAX_FILE_BYTES, Submission};
use crate::model::test::{View, Visibility};
use crate::model::text::count;
use crate::model::tokens;
use crate::model::units::{Bytes, Points};
use crate::os::{files, paths};
use crate::submit::receipt::Standing;

/// The keys of a manifest that no test's result depends on.
const TERMS: [&str; 8] =
    ["title", "due", "late", "attempt", "tokens", "partners", "report", "manual"];

/// One version of an assignment, loaded from a [`Snapshot`].
pub struct HostedAssignment {
    pub(super) assignment: Assignment,
    pub(super) deadline: Deadline,
    /// The manifest as staff wrote it.
    pub(super) manifest: toml::Table,
    /// The digest of each file in the snapshot, by path.
    pub digests: BTreeMap<String, Digest>,
    /// The digest of the whole snapshot, which identifies this version.
    pub version: Digest,
    /// The paths of the original secret tests and reference, of which the snapshot has copies.
    pub(super) originals: Vec<PathBuf>,
    /// A digest that changes with the tests, but not with the deadline or other terms.
    pub tests_digest: Digest,
    /// The handout's Markdown.
    pub handout: Option<String>,
    /// Why nothing can be graded, if that is so. Work can still be handed in.
    pub grading_error: Option<Failure>,
}

/// The source file of an upload.
pub struct ExtractedSource {
    /// The file's path, including any archives that hold it.
    pub path: String,
    /// [`HostedAssignment::files_in`] reads this.
    pub text: String,
}

pub struct Lateness {
    pub standing: Standing,
    pub days: u64,
    /// The late penalty, as in "20%" or "5 points".
    pub penalty: Option<String>,
    /// An explanation for the student.
    pub sentence: String,
}

impl HostedAssignment {
    /// Unpacks `snapshot` below `place` and reads it there. `original` is the folder that the
    /// snapshot was taken of. Nothing is compiled until [`super::GradingConfig::prepare`]. A
    /// mistake in a test doesn't fail the load, but sets `grading_error`.
    pub fn load(snapshot: &Snapshot, place: &Path, original: &Path) -> Result<Self> {
        let digests = snapshot.digests();
        let parts = digests.iter().flat_map(|(path, digest)| [path, digest.as_str()]);
        let version = Digest::of(&Vec::from_iter(parts.chain([&*snapshot.name])));
        let folder = &paths::tidy(place).join(version.as_str()).join(&snapshot.name);
        snapshot.unpack(folder)?;
        let manifest: toml::Table =
            snapshot.manifest()?.parse().or_unusable(format!("can't read {MANIFEST}"))?;

        // Messages name the course's folder, since staff fix a mistake there and not in the copy.
        let in_original = |error: Error| match Failure::from(error) {
            Failure::Unusable(why) => Failure::Unusable(
                why.replace(&*folder.to_string_lossy(), &paths::tidy(original).to_string_lossy()),
            ),
            failure => failure,
        };
        let whole = Assignment::load(folder, View::Student)
            .and_then(|it| Ok((tests_digest(&it, &manifest)?, it)));
        let grading_error = whole.as_ref().err().cloned().map(in_original);
        let (tests_digest, mut assignment) = whole
            .or_else(|_| Assignment::load_manifest(folder).map(|it| (Digest::of(&[]), it)))
            .map_err(in_original)?;
        // The compiler's messages show these paths to students, so only the file names are kept.
        for module in assignment.calls.support.iter_mut().chain(&mut assignment.calls.driver) {
            module.path = module.path.file_name().unwrap_or_default().into();
        }
        let deadline = Deadline::of(&assignment.terms.deadline).map_err(in_original)?;
        let handout = Some(folder.join("handout.md")).filter(|path| path.exists());
        let handout = handout.map(|path| files::read_text(&path, MAX_FILE_BYTES));
        let originals = Assignment::load_manifest(original).map(|it| it.private_files());
        Ok(Self {
            deadline,
            manifest,
            digests,
            version,
            originals: originals.unwrap_or_default(),
            tests_digest,
            handout: handout.transpose().map_err(in_original)?,
            grading_error,
            assignment,
        })
    }

    pub fn name(&self) -> &str {
        &self.assignment.name
    }

    pub fn title(&self) -> &str {
        &self.assignment.title
    }

    pub fn file(&self) -> &str {
        &self.assignment.exercise.file
    }

    pub fn is_package(&self) -> bool {
        self.assignment.package.is_some()
    }

    pub fn terms(&self) -> ServerKeys {
        self.assignment.terms.server
    }

    pub fn manual(&self) -> &[ManualMark] {
        &self.assignment.terms.manual
    }

    pub fn picture(&self, path: &str) -> Option<Picture> {
        pictures::find(&self.assignment.folder, path)
    }

    pub fn best_counts(&self) -> bool {
        self.assignment.terms.deadline.attempt == AttemptPolicy::Best
    }

    pub fn has_secret_tests(&self) -> bool {
        self.has_tests(Visibility::Secret)
    }

    pub(super) fn has_tests(&self, visibility: Visibility) -> bool {
        self.assignment.tests().any(|test| test.visibility == visibility)
    }

    /// The maximum for the tests and for the marks that count.
    pub fn max_score(&self) -> Points {
        score::maximum(self.assignment.max_score(), self.manual())
    }

    pub fn due(&self) -> Option<Timestamp> {
        self.deadline.due.as_ref().map(ZonedDateTime::timestamp)
    }

    pub fn refuses_late_work(&self) -> bool {
        self.deadline.policy == Some(Policy::Refused)
    }

    pub fn late_policy(&self) -> String {
        match &self.assignment.terms.deadline.late {
            _ if self.refuses_late_work() => "Late work is refused.".into(),
            Some(penalty) => format!("Late work loses {}.", penalty.text.trim()),
            None => "Late work is accepted, and marked as late.".into(),
        }
    }

    /// Returns a granted extension, unless the deadline has since been moved past it.
    pub fn extension(&self, granted: Option<Timestamp>) -> Option<Timestamp> {
        granted.filter(|&granted| self.due().is_some_and(|due| due < granted))
    }

    /// The deadline of a student who may have an extension.
    pub fn due_with(&self, extension: Option<Timestamp>) -> Option<Timestamp> {
        self.extension(extension).or(self.due())
    }

    /// Whether work that came now would be late.
    pub fn is_past_due(&self, extension: Option<Timestamp>) -> bool {
        self.lateness(Timestamp::now(), extension).standing != Standing::OnTime
    }

    pub fn lateness(&self, received: Timestamp, extension: Option<Timestamp>) -> Lateness {
        let due = self.due_with(extension);
        let days = due.map_or(0, |due| Moment::Exact(received).days_after(&self.zoned(due), None));
        let penalty = self.penalty(days);
        let (standing, sentence) = match days {
            0 => (Standing::OnTime, "On time.".into()),
            _ if self.refuses_late_work() => (
                Standing::Refused,
                "Late, and refused. It is kept, but counts only if staff grant an extension."
                    .into(),
            ),
            _ => {
                let cost = penalty.as_ref().map(|it| format!(" The penalty is {it}."));
                let (days, policy) = (count(days as usize, "day"), self.late_policy());
                (Standing::Late, format!("{days} late. {policy}{}", cost.unwrap_or_default()))
            }
        };
        Lateness { standing, days, penalty, sentence }
    }

    /// Returns the total penalty for being `days` late, as in "20%" or "5 points".
    fn penalty(&self, days: u64) -> Option<String> {
        let policy = self.deadline.policy.filter(|_| days > 0)?;
        let Policy::Penalty { amount, is_percent, is_daily } = policy else { return None };
        let amount = if is_daily { amount * days as f64 } else { amount };
        Some(match Points::nearest(amount) {
            _ if is_percent => format!("{}%", Points::nearest(amount.min(100.0))),
            one if one == Points::nearest(1.0) => "1 point".into(),
            points => format!("{points} points"),
        })
    }

    /// Converts to the deadline's time zone, or to UTC if there is no deadline.
    pub fn zoned(&self, time: Timestamp) -> ZonedDateTime {
        time.to_zoned_datetime(self.deadline.zone().cloned().unwrap_or(TimeZone::UTC))
    }

    pub fn format_time(&self, time: Timestamp) -> String {
        self.zoned(time).strftime("%Y-%m-%d %H:%M:%S %Z").to_string()
    }

    /// Formats a time as the sheets do.
    pub fn rfc3339(&self, time: Timestamp) -> String {
        Moment::Exact(time).show(self.deadline.zone())
    }

    pub fn parse_due(&self, text: &str) -> Result<Timestamp> {
        let zone = self.deadline.zone().unwrap_or(&TimeZone::UTC).clone();
        Ok(parse_due(text, Some(&zone)).map_err(Failure::Unusable)?.timestamp())
    }

    /// Finds the source file in an upload, as `grader class` does in a download. An untouched
    /// template or an unrelated file is refused, since the student can correct that at once.
    pub fn find_work(&self, name: &str, content: &[u8]) -> Result<ExtractedSource> {
        let found = self
            .search(name, content)?
            .finish(None)
            .map_err(|unfound| Failure::Unusable(unfound.why))?;
        if !found.has_functions {
            let (path, name) = (found.path, self.name());
            return Err(Failure::Unusable(format!("none of the functions of {name} is in {path}")));
        }
        if found.is_template {
            return Err(Failure::Unusable(format!(
                "{} is the untouched template: it has no code of yours. Save your work, and check that you chose the right file",
                found.path
            )));
        }
        Ok(ExtractedSource {
            text: stored_source::of(&found.submission(&self.assignment)?, &self.assignment)?,
            path: found.path,
        })
    }

    /// Whether an upload is Rust source, or an archive with some in it.
    pub fn has_source_code(&self, name: &str, content: &[u8]) -> Result<bool> {
        let is_found = self.search(name, content)?.finish(None).map_or_else(
            |unfound| [Absence::Ambiguous, Absence::WrongAssignment].contains(&unfound.absence),
            |found| found.has_functions || found.path.to_lowercase().ends_with(".rs"),
        );
        Ok(is_found || self.is_source_under_another_name(content))
    }

    /// Source is told from a written report that quotes code by how it begins.
    fn is_source_under_another_name(&self, content: &[u8]) -> bool {
        const STARTS: [&str; 14] = [
            "use ", "pub ", "pub(", "fn ", "struct ", "enum ", "const ", "static ", "type ",
            "trait ", "impl", "mod ", "#[", "#![",
        ];
        let text = submission::source_text(content).unwrap_or_default();
        let code = tokens::from(&text, 0).next().map_or("", |token| &text[token.start..]);
        let is_defined = |name: &&str| submission::definition(&text, name).is_some();
        STARTS.iter().any(|start| code.starts_with(start))
            && (self.is_package() || self.assignment.calls.required_names().iter().any(is_defined))
    }

    fn search(&self, name: &str, mut content: &[u8]) -> Result<Search<'_>> {
        let mut search = Search::new(&self.assignment);
        search.add(name, Ok(&mut content))?;
        Ok(search)
    }

    /// Returns the name and the text of each file in a `source` that [`Self::find_work`] gave.
    pub fn files_in(&self, source: &str) -> Vec<(String, String)> {
        stored_source::files(source, &self.assignment)
    }

    pub(super) fn submission(&self, source: &str) -> Result<Submission> {
        Ok(self.assignment.submission_of(self.files_in(source))?)
    }
}

fn tests_digest(assignment: &Assignment, manifest: &toml::Table) -> error::Result<Digest> {
    let mut manifest = manifest.clone();
    manifest.retain(|key, _| !TERMS.contains(&key));
    let mut parts = vec![serde_json::to_string(&manifest).or_machine("can't write JSON")?];
    parts.extend(assignment.calls.modules().map(|module| module.text.clone()));
    parts.extend(assignment.package.iter().map(|package| package.digest().as_str().to_owned()));
    let is_generated = assignment.calls.tests.iter().any(|test| test.generator.is_some());
    let mut files = assignment.test_files(Visibility::Public)?;
    files.extend(assignment.test_files(Visibility::Secret)?);
    let reference = assignment.exercise.reference.clone();
    files.extend(reference.filter(|path| is_generated && path.exists()));
    for file in files {
        parts.push(files::read_text(&file, Bytes::mib(256))?);
    }
    parts.extend(assignment.tests().map(|test| format!("{} {:?}", test.name, test.visibility)));
    Ok(Digest::of(&Vec::from_iter(parts.iter().map(String::as_str))))
}
